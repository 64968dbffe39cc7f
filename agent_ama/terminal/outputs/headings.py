"""A heading for an answer that makes sense to someone who did not see the conversation."""

import re

from agent_ama.events import Answer
from agent_ama.terminal.outputs.data_facts import DataFacts
from agent_ama.terminal.outputs.plain import one_line
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.summary import title

MAX_WORDS_OF_A_FRAGMENT = 3
_LEANS_ON_THE_LAST = re.compile(
    r"(?i)^(and|but|or|also|now|then|just|only|no|nope|sorry|oops|actually|ok|okay|i meant?|i said"
    r"|what about|how about|by|for|in|without|excluding|that|not)\b(?![-.] ?\w)"
    r"|\b(those|these|them|it|instead|the same|the rest|that one|he|she|his|her)\b"
    r"|\b(of|for|split|break|sort|is|was|does|did|in) that\b"
)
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
    elif _LEANS_ON_THE_LAST.search(asked) or len(asked.split()) <= MAX_WORDS_OF_A_FRAGMENT:
        is_plain = " by " in asked and not _LEANS_ON_THE_LAST.search(asked)
        asked = asked if is_plain else ""
    asked = _REQUEST.sub("", asked).rstrip(".")
    return capitalised(asked or one_line(title(answer.result, facts.query(answer.result))))


def _of_an_analysis(answer: Answer) -> str:
    assert answer.analysis
    if answer.analysis.name == "overview":
        return "What the data holds"
    if answer.analysis.name == "quality":
        return one_line(" of ".join(("Data quality", *answer.analysis.arguments[:1])))
    ends = answer.evidence[-1].ends if answer.evidence else ()
    if not ends:
        return "What changed"
    measure, colon, _ = answer.evidence[-1].title.partition(":")
    subject = f"{measure}: what" if colon else "What"
    return one_line(f"{subject} changed from {ends[0][0]} to {ends[-1][0]}")
