"""Signs, in an English question, that a query answers another one.

Word lists always meet a sentence that they misread. So these are used only for a small model, and
only to lower a candidate's score.
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from agent_ama.brief.briefer import Brief
from agent_ama.events import Result
from agent_ama.profile.values import Match
from agent_ama.sources.query import Query
from agent_ama.support.text import fold, stems, topic_words

_RANGES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_THRESHOLD = re.compile(
    r"\b(?:(?:more|less|greater|higher|lower) than|over|under|above|below) [$€£]?(\d[\d,.]*)\b"
)
_YEAR = re.compile(r"(?i)\b(?:in|during|of|for|since|before|after) ((?:19|20)\d\d)\b")
_RULED_OUT = r"\b(not|instead of|rather than|than|without|e g|such as|like|example)( \w+)? "
_OF_THOSE = re.compile(r"\b(of|among|list|show|count|name) (them|those|these)\b")


def mismatches(query: Query, result: Result, brief: Brief, short: str = "") -> Iterator[str]:
    """Each in words for the user. `short` is the short query that it came from, if any."""
    question = brief.question.text
    for ignored in (*_ignored_values(query, brief), *_ignored_numbers(query, question, short)):
        yield f"The query does not use {ignored} from your question."
    if _ignores_an_average(query, fold(question)):
        yield "The query takes no average."
    if period := _period_grouped_by_day(query, brief):
        yield f"This has a row for each date, not for each {period}."
    if result.rows[1:] and _counts_within_groups(query, brief):
        yield "This gives a figure for each group, not one in all."
    if _drops_the_last_filter(query, brief):
        yield "This covers all rows, not only those of the last answer."


def strays(query: Query, brief: Brief) -> int:
    """The tables and columns that the question names and the query omits, and the text filters
    that the question does not name. Too rough to tell the user, it only breaks ties."""
    question = brief.question.in_full
    said = stems(" ".join([*(turn.question.in_full for turn in brief.recall.turns), question]))
    known = {stored.value for match in brief.matches for stored in match.stored}
    unasked = sum(
        text.name not in known and not stems(text.name) <= said for _, text in query.text_filters()
    )
    return unasked + len((topic_words(question) & brief.profile.words) - stems(query.sql))


def _ignored_values(query: Query, brief: Brief) -> Iterator[str]:
    if _picks_a_row_by_key(query, brief):
        return
    literals = query.tree.find_all(exp.Literal)
    written = [fold(node.name) for node in literals if not node.is_number or len(node.name) > 2]
    # "North America" may be spelt out as a list of countries.
    lists = [test for test in query.tree.find_all(exp.In) if test.expressions[1:]]
    spelt_out = {ref[0] for test in lists if (ref := query.column_ref(test.this))}
    for match in brief.matches:
        words, stored = fold(match.words), match.stored[0]
        is_used = any(text in words or words in text for text in written if text)
        if not is_used and stored.table not in spelt_out and _singles_out(match, brief):
            yield f"'{match.words}'"
    for part in brief.parts_of_names:
        if not any(fold(part.value) in text for text in written):
            yield f"'{part.value}'"


def _picks_a_row_by_key(query: Query, brief: Brief) -> bool:
    """The key may stand for the very thing that the question names."""
    keys = {(fk.table, *fk.columns) for fk in brief.profile.foreign_keys}
    return any(
        equal.expression.is_number
        and ("id" in stems(equal.this.name) or query.column_ref(equal.this) in keys)
        for equal in query.tree.find_all(exp.EQ)
    )


def _singles_out(match: Match, brief: Brief) -> bool:
    """Whether the question plainly asks for this value, rather than happening to hold the word."""
    words, question = fold(match.words), fold(brief.question.text)
    if not match.exact or words not in question or stems(match.words) <= brief.profile.words:
        return False
    # In "Chicago (ORD)" either name will do.
    if re.search(_RULED_OUT + words, question) or f"{match.words} (" in brief.question.text:
        return False
    return match.marked or " " in words or bool(re.search(rf"\b(in|from) {words}\b", question))


def _ignored_numbers(query: Query, question: str, short: str) -> list[str]:
    compares = query.tree.find(*_RANGES)
    # "After 2019" may be written as "from 2020 on", but "in 2019" is never "in 2020".
    steps = (-1, 0, 1) if compares and not short else (0,)
    years = _YEAR.findall(question)
    ignored = [
        y for y in years if not any(str(int(y) + step) in (short or query.sql) for step in steps)
    ]
    # A threshold may come in other units, so only a query that compares nothing has ignored it.
    return ignored if compares else ignored + _THRESHOLD.findall(question)


def _ignores_an_average(query: Query, question: str) -> bool:
    if not re.search(r"\b(average|the mean)\b", question):
        return False
    is_stored = any(re.match("average|avg|mean", word) for word in stems(query.sql))
    return not (is_stored or query.tree.find(exp.Avg, exp.Div) or query.tree.is_star)


def _period_grouped_by_day(query: Query, brief: Brief) -> str | None:
    period = re.search(r"\b(?:by|per|each) (month|year|quarter|week)\b", fold(brief.question.text))
    if not (period and (group := query.tree.args.get("group"))):
        return None
    for key in group.expressions:
        held = brief.profile.column(query.column_ref(key))
        if held.kind == "date" and len({text[8:10] for text in held.texts}) > 2:
            return period[1]
    return None


def _counts_within_groups(query: Query, brief: Brief) -> bool:
    """A question of how many has one answer, and this is a column of counts."""
    select, question = query.tree, fold(brief.question.text)
    if brief.recall.turns or not (question.startswith("how many ") and select.args.get("group")):
        return False
    only_totals = all(output.find(exp.AggFunc) for output in select.selects)
    return only_totals and not re.search(r"\b(each|per|every|by|different)\b", question)


def _drops_the_last_filter(query: Query, brief: Brief) -> bool:
    """A question about "them", asked of the whole table."""
    last = brief.recall.turns[-1] if brief.recall.turns else None
    if not (last and last.filter and _OF_THOSE.search(fold(brief.question.text))):
        return False
    if not {table.name for table in query.tables()} & set(last.tables):
        return False
    wanted = _terms(exp.maybe_parse(last.filter, dialect=query.dialect))
    for entity in last.entities:
        wanted |= {str(entity.value).lower(), str(entity.key[1] if entity.key else "").lower()}
    return not any(wanted & _terms(test) for test in query.tree.find_all(exp.Predicate))


def _terms(condition: exp.Expr) -> set[str]:
    return {node.name.lower() for node in condition.find_all(exp.Literal, exp.Column)} - {""}
