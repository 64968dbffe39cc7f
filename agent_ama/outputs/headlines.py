"""What an answer found, in a line: from its checked sentence, or else from its rows."""

import re
from collections.abc import Collection
from dataclasses import replace

from agent_ama.errors import AmaError
from agent_ama.events import Answer, Result
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.outputs.claims import claim_of
from agent_ama.outputs.headings import heading
from agent_ama.outputs.plain import one_line, sentences_of
from agent_ama.outputs.retelling import retold
from agent_ama.outputs.trends import (
    bare_total,
    change_in,
    name_in_time,
    plain_name,
    trend_of,
    when,
    whole_periods,
)
from agent_ama.routines.follow_ups import standing_alone
from agent_ama.shape import Field
from agent_ama.support.text import listed, pluralised, topic_words
from agent_ama.wording.cells import is_number
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.breakdowns import MAX_LISTED
from agent_ama.wording.sentences.filters import MATCHING
from agent_ama.wording.sentences.result_words import ResultWords, is_or_are
from agent_ama.wording.summary import summarise

MAX_CHARACTERS = 105
NEARLY_LEVEL = 0.05
_NO_CLAIM = re.compile(r"(?i)(yes|no|probably|here|this|that|they|i)\b|.*(\bbelow|[:?])$")


def headline(answer: Answer, facts: DataFacts, taken: Collection[str] = ()) -> str:
    """Where nothing short and true can be said, it is what the answer is about.

    A series makes another claim if its first is `taken`.
    """
    try:
        if answer.alternatives:
            said = ""
        elif answer.analysis:
            said = claim_of(answer, facts)
        else:
            said = _of_an_answer(answer, facts, taken)
    except AmaError:  # The answer stands even if the data has since gone.
        said = ""
    return one_line(said) if 0 < len(said) <= MAX_CHARACTERS else heading(answer, facts)


def own_sentence(result: Result, facts: DataFacts) -> str:
    """The first that code would say of it."""
    return sentences_of(summarise(retold(result, facts), facts.query(result)))[0]


def in_the_readers_words(answer: Answer, facts: DataFacts) -> Answer:
    """Code's own sentence, with the query's names and the days covered. A model's stays."""
    result = answer.result
    if answer.analysis or not (result and result.source) or result.code:
        return answer
    try:
        query = facts.query(result)
        plain, own = (summarise(r, query) for r in (facts.described(result), retold(result, facts)))
    except AmaError:  # The answer stands even if the data has since gone.
        return answer
    return replace(answer, text=own) if answer.text == plain else answer


def words_for(result: Result, facts: DataFacts) -> ResultWords:
    return ResultWords(retold(result, facts), facts.query(result), ())


def main_figures(told: ResultWords) -> list[int]:
    """The one that the rows are sorted by comes first, as in code's own sentence."""
    ranking = told.shape.ranking
    filled = [at for at in told.figures if any(is_number(row[at]) for row in told.rows)]
    return sorted(filled, key=lambda at: not ranking or at != ranking.position)


def _starts(field: Field) -> str:
    return max(
        (str(one.values[0] or "") for one in field.filters if one.test == "during"), default=""
    )


def subject_of(told: ResultWords, *, first_only: bool = False) -> str:
    """What some records are, or one figure for each group or period. Else empty."""
    if count_of(told):
        return capitalised(told.narrowing().around(pluralised(told.noun)))
    figures = sorted(main_figures(told))[:1] if first_only else main_figures(told)
    is_plain = told.naming and not (told.shape.are_records or told.group_filters)
    if not (figures and is_plain) or told.narrowing(told.fields[figures[0]]) == MATCHING:
        return ""
    if figures[1:] and (figures[2:] or any(told.fields[at].filters for at in figures)):
        return ""
    kinds = listed(list(dict.fromkeys(map(told.kind, told.naming))))
    is_in_time = told.fields[told.naming[0]].role == "period"
    name = (name_in_time if is_in_time else plain_name)(told, figures[0])
    if figures[1:]:
        name = (
            f"{bare_total(told.name(told.fields[figures[0]]))} and {plain_name(told, figures[1])}"
        )
    if " by " in name:
        return capitalised(f"{name}, for each {kinds}")
    ranking = told.shape.ranking
    end = (
        "first"
        if not ranking or ranking.position != figures[0]
        else "top"
        if ranking.is_descending
        else "bottom"
    )
    is_picked = told.shape.is_cut and not (told.shape.skipped or (ranking and ranking.within))
    some = f": the {end} {len(told.rows):,}" * is_picked
    return capitalised(
        f"{name}{',' * any(one.test != 'filled' for one in told.filters)} by {kinds}{some}"
    )


def _of_an_answer(answer: Answer, facts: DataFacts, taken: Collection[str]) -> str:
    answer = in_the_readers_words(answer, facts)
    first, result = sentences_of(answer.text)[0], answer.result
    if not (result and result.sql):
        return first if _stands_alone(first, answer) else ""
    own = own_sentence(result, facts)
    is_one_row = result.total_rows in (0, 1)
    are_several = sum(not one.is_detail for one in answer.evidence) > 1
    is_whole = _stands_alone(first, answer) and _says_which(first, facts.described(result))
    if first != own and is_whole and not are_several:
        return first
    if result.code or are_several:  # What was found may lie between the results.
        is_labelled = first.startswith(answer.evidence[0].title)
        return first if _stands_alone(first, answer) and not is_labelled else ""
    if is_one_row:
        return own if own.startswith("There ") or (result.rows and re.search(r"\d", own)) else ""
    return _of_rows(words_for(result, facts), answer, facts, taken)


def _stands_alone(sentence: str, answer: Answer) -> bool:
    """It does not if it leans on the question, as "Yes, by 4 days" does."""
    if len(sentence) > MAX_CHARACTERS or _NO_CLAIM.match(sentence):
        return False
    names = (name for one in answer.evidence for name in (one.title, *one.columns))
    about = " ".join([answer.question, *names])
    is_whole = standing_alone(sentence) or sentence.lower().startswith(("in ", "for ", "by "))
    return bool(is_whole and topic_words(sentence) & topic_words(about))


def _says_which(sentence: str, result: Result) -> bool:
    """Whether it names the year and the groups of its rows, which the question may have done."""
    for one in shape_of(result).filters:
        if one.test == "during" and all(one.values):
            is_said = bool(re.search(rf"\b({str(one.values[1])[:4]}|this|last)\b", sentence))
        else:
            is_of_a_group = one.test == "is" and one.field and one.field.role == "label"
            wanted = topic_words(" ".join(map(str, one.values))) if is_of_a_group else set()
            is_said = not wanted or bool(wanted & topic_words(sentence))
        if not is_said:
            return False
    return True


def _of_rows(told: ResultWords, answer: Answer, facts: DataFacts, taken: Collection[str]) -> str:
    if told.narrowing() == MATCHING or told.group_filters or told.shape.skipped:
        return ""
    figures, ranking = main_figures(told), told.shape.ranking
    is_ranked = ranking is not None and ranking.position in figures and not ranking.within
    if told.shape.are_records and not (is_ranked and told.shape.is_cut):
        return capitalised(count_of(told))
    if not (figures and told.naming and told.are_distinct) or told.shape.has_totals:
        return ""
    if not is_ranked and _starts(told.fields[figures[0]]):  # This year's, before last year's.
        figures.sort(key=lambda at: _starts(told.fields[at]), reverse=True)
    elif not is_ranked and not answer.question.startswith("/"):
        asked = topic_words(answer.question)
        figures.sort(key=lambda at: not topic_words(told.label(at)) & asked)
    field = told.fields[figures[0]]
    is_one_of_a_pivots = figures[2:] and not (field.subject or field.parts or is_ranked)
    if field.has("running") or is_one_of_a_pivots:
        return ""
    if said := _over_time(told, figures[0], facts, taken):
        return capitalised(said)
    is_whole = not (told.shape.is_cut or told.result.rows_cut)
    is_in_time = any(told.fields[at].role == "period" for at in told.naming)
    if not (is_whole or is_ranked) or (is_in_time and told.naming[1:]):
        return ""
    is_upwards = bool(is_ranked and ranking and not ranking.is_descending)
    return capitalised(_of_groups(told, figures[0], is_whole=is_whole, is_highest=not is_upwards))


def count_of(told: ResultWords) -> str:
    """Empty for a list that is only a look at some rows."""
    narrowing = told.narrowing()
    if told.shape.is_cut or not narrowing or narrowing == MATCHING or not told.shape.are_records:
        return ""
    count = told.result.total_rows
    return f"there {'is' if count == 1 else 'are'} {told.counted(count, told.noun, narrowing)}"


def _over_time(told: ResultWords, at: int, facts: DataFacts, taken: Collection[str]) -> str:
    values = whole_periods(told, at, facts)
    if not values or told.shape.is_cut:
        return ""
    trend = trend_of(told, at, values)
    if trend and trend.is_telling:
        way, _, size = change_in(trend.move).partition(" ")
        verb = {"up": f"rose {size}", "down": f"fell {size}"}.get(way, "did not change")
        name = _with_its_article(name_in_time(told, at, is_dated=True))
        claim = f"{name} {verb} in {trend.now}, against {trend.before}"
        if capitalised(claim) not in taken:
            return claim
    top = [period for period, value in values.items() if value == max(values.values())]
    highest = max(cell for row in told.rows if is_number(cell := row[at]))
    if top[1:] or values[top[0]] != highest:
        return ""
    return f"{_with_its_article(name_in_time(told, at))} peaked {when(top[0])}"


def _with_its_article(name: str) -> str:
    return f"the {name}" if re.match(r"(total )?\w+ (of|rate)\b|average ", name) else name


def _of_groups(told: ResultWords, at: int, *, is_whole: bool, is_highest: bool) -> str:
    field = told.fields[at]
    pairs = [(row, float(cell)) for row in told.rows if is_number(cell := row[at])]
    numbers = [number for _, number in pairs]
    end = max(numbers) if is_highest else min(numbers)
    leaders = [row for row, number in pairs if number == end]
    is_past = told.fields[told.naming[0]].role == "period"
    is_of_one_kind = is_whole and not told.naming[1:] and numbers[1:]
    if is_of_one_kind and max(numbers) - min(numbers) < NEARLY_LEVEL * abs(end):
        name = _with_its_article(plain_name(told, at))
        return f"there is little difference in {name} by {told.kind(told.naming[0])}"
    if leaders[1:] or not (most := told.most(field, is_highest=is_highest)):
        return ""
    # "Dan has the highest share of" would be of the whole, and "Paper has" is no sentence.
    if " that " in told.name(field) or (is_whole and len(numbers) < MAX_LISTED):
        name = _with_its_article(plain_name(told, at))
        which = most.split()[1].replace("most", "highest").replace("fewest", "lowest")
        verb = (
            "is" if name.startswith("the ") else is_or_are(told.name(field).removeprefix("total "))
        )
        return f"{name} {verb} {which} {'in' if is_past else 'for'} {told.introduced(leaders[0])}"
    if bare_total(told.name(field)) != told.name(field):
        most = most.replace("est total ", "est ")
    return f"{told.introduced(leaders[0])} {'had' if is_past else 'has'} {most}"
