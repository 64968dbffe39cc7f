"""What the data holds: its tables, span of time, main measures and links."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from agent_ama.analysis import first_look
from agent_ama.analysis.gist import Gist, importance
from agent_ama.analysis.questions import questions_about, splits_of
from agent_ama.errors import AmaError, QueryError
from agent_ama.events import Analysis, Answer, Cell, Evidence, Result, Step
from agent_ama.meaning.data_model import DataModel, model_of
from agent_ama.meaning.outcomes import outcome_of
from agent_ama.meaning.tables import TableMeaning, own_tables
from agent_ama.profile.profiler import UNREAD, Profile
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database
from agent_ama.sources.schema import Table
from agent_ama.sources.worker import TooSlowError
from agent_ama.support.tasks import report
from agent_ama.support.text import counted, listed
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import show_number
from agent_ama.wording.meanings import measure_line

MAX_TABLES = 100
MAX_NAMED = 4
MAX_SPANS = 2
MAX_LINKED = 6
COUNTED_IF_SLOW = 100_000
_LIMITS = Limits(timeout_seconds=3, counting_seconds=0)


def overview(_: Analysis, profile: Profile) -> Answer:
    """The questions that it suggests are the answer's `choices`."""
    database, schema = profile.database, profile.schema
    if not (tables := own_tables(schema)):
        raise AmaError("There are no tables here. /tables lists any views.")
    notes: list[str] = []
    counts, is_whole = _count(profile, tables, notes)
    sizes = first_look.sizes_in(counts[0].result if counts else None)
    model = model_of(profile)
    gist = Gist(schema, sizes, model)
    # A sheet of order lines goes by its own name, and not by those of the tables made from it.
    names = (one.table.lines.flat if one.table.lines else one.table.name for one in gist.tables)
    main = list(map(model.table, dict.fromkeys(names)))
    spans, ranges = list(_spans(database, main, notes)), _ranges(database, main, notes)
    if unread := [table.name for table in tables if table.name in profile.unread]:
        notes.append(f"No dates or measures are given for {_some(unread)}, as {UNREAD}.")
    lines = [
        _about(profile, tables, main, sizes if is_whole else {}),
        *(first_look.span_in(span.result) for span in spans),
        *map(_measures_line, ranges),
        *dict.fromkeys(_formula_lines(model, main)),
        *_outcome_lines(main),
        *_group_lines(main),
        *_link_lines(profile, main),
    ]
    return Answer(
        "",
        "answered",
        "\n".join(lines),
        (*spans, *ranges, *counts),
        tuple(notes),
        choices=tuple(questions_about(gist)) if first_look.are_suggestions_wanted() else (),
        hints=("/tables lists all the tables.",) if tables[MAX_TABLES:] else (),
    )


def _count(
    profile: Profile, tables: Sequence[Table], notes: list[str]
) -> tuple[list[Evidence], bool]:
    """With whether every row was counted."""
    report(Step("Counting rows"))
    database, linked = profile.database, {table for table, _ in profile.linked}
    chosen = sorted(tables, key=lambda table: table.name not in linked)[:MAX_TABLES]
    if len(chosen) < len(tables):
        notes.append(f"Only {len(chosen)} of the tables were counted.")
    for at_most in (0, COUNTED_IF_SLOW):
        sql = f"{first_look.counting_sql(database, chosen, at_most)}\nORDER BY 2 DESC, 1"
        failures: list[str] = []
        if result := _read(database, sql, "The rows could not be counted", failures):
            how = "The number of rows in each table"
            if at_most:
                how += f", up to {at_most:,}"
                notes.append(f"Counting was slow, so it stopped at {at_most:,} rows in each table.")
            return [Evidence("Tables", result, how)], not at_most and len(chosen) == len(tables)
    notes += failures
    return [], False


def _read(database: Database, sql: str, failure: str, notes: list[str]) -> Result | None:
    try:
        return database.run(sql, _LIMITS)
    except TooSlowError:
        notes.append(f"{failure} in a few seconds.")
    except QueryError:
        notes.append(f"{failure}: a query failed.")
    return None


def _about(
    profile: Profile,
    tables: Sequence[Table],
    main: Sequence[TableMeaning],
    sizes: Mapping[str, int],
) -> str:
    name = re.sub("^the ", "The ", profile.database.name)  # A file's name keeps its capitals.
    has = "have" if " and " in name and len({table.file for table in tables}) > 1 else "has"
    rows = [counted(sum(sizes.values()), "row")] if sizes else []
    if len(tables) == 1:
        size = listed([*rows, counted(len(tables[0].columns), "column")])
        return f"{name} has one table, {tables[0].name}, with {size}."
    size = " with ".join([counted(len(tables), "table"), *rows])
    if len(tables) <= MAX_NAMED or not main:
        return f"{name} {has} {size}: {_some([table.name for table in tables])}."
    names = [meaning.table.name for meaning in main[:MAX_NAMED]]
    return f"{name} {has} {size}. It is mainly about {listed(names)}."


def _spans(
    database: Database, main: Sequence[TableMeaning], notes: list[str]
) -> Iterator[Evidence]:
    dated = [(meaning.table.name, meaning.event_date) for meaning in main if meaning.event_date]
    foremost = {meaning.table.name for meaning in main[:MAX_NAMED]}
    for table, column in [pair for pair in dated if pair[0] in foremost][:MAX_SPANS] or dated[:1]:
        report(Step(f"Finding the dates of {table}"))
        sql = first_look.span_sql(database, table, column)
        result = _read(database, sql, f"The dates of {table} could not be read", notes)
        if result and first_look.span_in(result):
            yield Evidence(f"Dates of {table}", result, f"The earliest and latest {column}")


def _ranges(database: Database, main: Sequence[TableMeaning], notes: list[str]) -> list[Evidence]:
    """No totals: whether a column may be added up is for a question and its checks to find."""
    named = [
        (meaning.table, name)
        for meaning in main
        for name in sorted(meaning.measures, key=importance, reverse=True)
        if importance(name)[0] and len(meaning.held(name).values) != 1
    ]
    others = [
        (meaning.table, name)
        for meaning in main[:1]
        for name in sorted(meaning.measures, key=lambda name: not name_hints(name).is_amount)
        if len(meaning.held(name).values) > 1 and (name_hints(name).is_amount or not named)
    ]
    quote, selects = database.quote, []
    for table, name in islice(dict.fromkeys([*named, *others]), MAX_NAMED):
        column = first_look.number_sql(database, table, name)
        label = database.literal(f"{name} in {table.name}" if main[1:] else name)
        selects.append(
            f"SELECT {label} AS {quote('Measure')}, MIN({column}) AS {quote('Lowest')}, "
            f"AVG({column}) AS {quote('Average')}, MAX({column}) AS {quote('Highest')} "
            f"FROM {quote(table.name)}"
        )
    if not selects:
        return []
    report(Step("Measuring"))
    sql = "\nUNION ALL ".join(selects)
    if not (result := _read(database, sql, "The main measures could not be read", notes)):
        return []
    # That a column holds numbers does not make it what the data is about.
    title = "Main measures" if named else "Numbers"
    return [Evidence(title, result, "The lowest, average and highest value of each")]


def _measures_line(ranges: Evidence) -> str:
    def extent(lowest: Cell, highest: Cell) -> str:
        start = "always" if lowest == highest else f"{show_number(lowest)} to"
        return f"{start} {show_number(highest)}"

    said = [f"{name} ({extent(lowest, highest)})" for name, lowest, _, highest in ranges.rows]
    return f"{ranges.title}: {listed(said)}."


def _formula_lines(model: DataModel, main: Sequence[TableMeaning]) -> Iterator[str]:
    for meaning in main[:MAX_NAMED]:
        for measure in model.measures(meaning.table.name):
            if measure.note or measure.columns[1:]:
                yield measure_line(measure)


def _outcome_lines(main: Sequence[TableMeaning]) -> Iterator[str]:
    for meaning in main[:MAX_NAMED]:
        if outcome := outcome_of(meaning):
            where = f" in {meaning.table.name}" if main[1:] else ""
            yield f"The outcome{where} seems to be whether {outcome.column} is {outcome.value}."


def _group_lines(main: Sequence[TableMeaning]) -> list[str]:
    split = [(meaning.table.name, groups) for meaning in main if (groups := splits_of(meaning))]
    return [f"{table} can be split by {_some(groups, 'or')}." for table, groups in split[:1]]


def _link_lines(profile: Profile, main: Sequence[TableMeaning]) -> list[str]:
    parents: dict[str, dict[str, None]] = defaultdict(dict)
    offered = {table.name for table in profile.schema.offered}
    for key in profile.foreign_keys:
        if key.parent != key.table and key.table in offered:
            parents[key.table][key.parent] = None
    names = [meaning.table.name for meaning in main if meaning.table.name in parents]
    links = [
        f"{name} {'to' if position else 'links to'} {_some(list(parents[name]))}"
        for position, name in enumerate(names[:MAX_LINKED])
    ]
    more = "; and so on" if len(parents) > len(links) else ""
    return [f"{'; '.join(links)}{more}."] if links else []


def _some(names: Sequence[str], conjunction: str = "and") -> str:
    rest = len(names) - MAX_NAMED
    return listed([*names[:MAX_NAMED], f"{rest} more"] if rest > 1 else names, conjunction)
