"""A heading for an answer that makes sense to someone who did not see the conversation."""

import re

from agent_ama.events import Answer, Result
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.outputs.plain import one_line
from agent_ama.routines.follow_ups import standing_alone
from agent_ama.support.text import stems, topic_words
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.summary import title

MAX_WORDS_OF_A_FRAGMENT = 3
_OF_ANY_FIGURE = stems("total sum average mean count number overall")
_REQUEST = re.compile(
    r"(?i)^(please )?(show|list|give|plot|chart|graph|draw)( me)?( the)? "
    r"|,? (as|in|on) an? [\w ]{0,16}(chart|graph|plot)[.?!]*$"
)


def heading(answer: Answer, facts: DataFacts) -> str:
    """The user's words, unless they are a command or a follow-up. Then, what the query shows."""
    if answer.analysis:
        return _of_an_analysis(answer)
    asked = one_line(answer.question)
    if not answer.result:
        return capitalised(asked)
    if asked.startswith("/") or asked.isdecimal():
        asked = one_line(answer.evidence[-1].title)
    else:
        asked = standing_alone(asked)
        if len(asked.split()) <= MAX_WORDS_OF_A_FRAGMENT and " by " not in asked:
            asked = asked if _says_it_all(asked, answer.result, facts) else ""
    asked = _REQUEST.sub("", asked).rstrip(".")
    return capitalised(
        asked or one_line(title(facts.described(answer.result), facts.query(answer.result)))
    )


def _says_it_all(asked: str, result: Result, facts: DataFacts) -> bool:
    """As "Total sales?" does of a plain total, and "Germany?" or "Average?" never could."""
    shape, named = shape_of(facts.described(result)), topic_words(asked) - _OF_ANY_FIGURE
    is_narrowed = shape.filters or shape.is_cut or any(field.filters for field in shape.fields)
    is_plain = result.source and not (is_narrowed or any(field.is_key for field in shape.fields))
    return bool(is_plain and named and asked.split()[1:] and named <= stems(result.sql or ""))


def _of_an_analysis(answer: Answer) -> str:
    assert answer.analysis
    if answer.analysis.name == "overview":
        return "What the data holds"
    if answer.analysis.name == "quality":
        return one_line(" of ".join(("Data quality", *answer.analysis.arguments[:1])))
    if answer.analysis.name == "insights":
        return "What is most worth knowing"
    if answer.analysis.name in ("compare", "forecast"):
        return one_line(answer.evidence[-1].title)
    ends = answer.evidence[-1].ends if answer.evidence else ()
    if not ends:
        return "What changed"
    measure, colon, _ = answer.evidence[-1].title.partition(":")
    subject = f"{measure}: what" if colon else "What"
    first, last = (side_named(name) for name, _ in (ends[0], ends[-1]))
    return one_line(f"{subject} changed from {first} to {last}")


def side_named(name: str) -> str:
    """As it reads after "from": a stretch of years is "2006–2013"."""
    return re.sub(r"^(\d{4}) to (\d{4})", r"\1–\2", re.sub(r"^The (?=[a-z])", "the ", name))
