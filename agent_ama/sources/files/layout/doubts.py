"""What an answer must say of a sheet's table: rows in doubt, and what was left out of it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

from agent_ama.sources.dialects import DUCKDB, literal
from agent_ama.sources.files.layout.rows import Row, fits, usual_kinds
from agent_ama.sources.files.layout.sheet_table import (
    MAYBE_HEADING,
    MAYBE_NOTE,
    MAYBE_STATISTIC,
    MAYBE_TOTAL,
    MAYBE_WRAPPED,
    SHARE,
    WORKED_OUT,
    SheetTable,
)
from agent_ama.sources.files.layout.totals import NEARLY, is_an_average, total_label
from agent_ama.sources.files.load_context import LoadContext
from agent_ama.sources.files.references import written_rows
from agent_ama.sources.schema import Caveat
from agent_ama.support.text import counted, shorten, spoken
from agent_ama.vocabulary.column_words import THINGS

_COUNTS_TWICE = "A sum that includes such rows counts some figures twice; /aside shows them."
_DOUBTS = {
    MAYBE_TOTAL: f"This includes {{rows}} that may be the total of other rows. {_COUNTS_TWICE}",
    SHARE: f"This includes {{rows}} already counted in the row above. {_COUNTS_TWICE}",
    WORKED_OUT: f"This includes {{rows}} with a balance or result of other rows. {_COUNTS_TWICE}",
    MAYBE_HEADING: "This includes {rows} with no figures, which may be headings and no records.",
    MAYBE_STATISTIC: "This includes {rows} that may be an average, count or limit of the others.",
    MAYBE_NOTE: "This includes {rows} with only text, which may be a note under the table.",
    MAYBE_WRAPPED: "This includes {rows} with only text, which may belong to the row above.",
}
_WHOLES = ("Total", "Grand Total", "All", "Overall")
_WHOLE_PLACES = ("World", "Global", "European Union", "OECD")
LABEL_COLUMNS, FIGURE_COLUMNS, FAR_LARGER = 4, 12, 1.8
LARGE_BLOCK, FEW_PARTS, MAX_TELLING_COLUMNS = 3, 3, 20
Columns = Mapping[int, str]


def caveats_on(
    context: LoadContext, name: str, table: SheetTable, columns: Columns
) -> Iterator[Caveat]:
    """`columns` are the names as they were loaded."""
    yield from _rows_in_doubt(context, name, table, columns)
    yield from _records_set_aside(table)
    yield from _unproven_totals(table, columns)
    yield from _columns_apart(table, columns)
    if table.layout.is_guessed:
        row = table.layout.levels[-1].number
        yield Caveat(
            f"Row {row} of the sheet is taken for the names of the columns, and is not counted. "
            f"If that is right, type /read {{table}} header {row}; if it is a record, header 0."
        )
    for caveat in table.caveats:
        yield Caveat(caveat.text, tuple(columns[c] for c in caveat.columns if c in columns))
    is_settled = table.kept or context.options(name).get("totals") == "keep"
    if MAYBE_TOTAL not in table.doubts.values() and not is_settled and _may_name_a_whole(table):
        yield from _named_as_wholes(context, name)


def _rows_in_doubt(
    context: LoadContext, name: str, table: SheetTable, columns: Columns
) -> Iterator[Caveat]:
    """Such rows are told by their labels as those were loaded, and by more cells if need be."""
    if not table.doubts:
        return
    labels = {table.label, *(c for row in table.doubts for c in _label_columns(row))} & {*columns}
    for told_by in (sorted(labels), sorted({*labels, *list(columns)[:MAX_TELLING_COLUMNS]})):
        cells = (f"coalesce({DUCKDB.quoted(columns[c])}::VARCHAR, '')" for c in told_by)
        key = " || '|' || ".join(cells) or "''"
        loaded = context.fetch(f"SELECT {key} FROM {DUCKDB.quoted(name)}")
        keys = {row: text for row, (text,) in zip(table.records, loaded, strict=False)}
        doubted = {keys[row] for row in table.doubts}
        if sum(text in doubted for text in keys.values()) == len(table.doubts):
            break
    for reason in dict.fromkeys(table.doubts.values()):
        own = {keys[row] for row, why in table.doubts.items() if why == reason}
        listing = ", ".join(map(literal, sorted(own)))
        yield Caveat(_DOUBTS[reason], (), f"{key} IN ({listing})")


def _label_columns(row: Row) -> list[int]:
    return [column for column in row.filled if row.kinds[column] != "number"][:2]


def _records_set_aside(table: SheetTable) -> Iterator[Caveat]:
    """Titles and notes have a cell or two. Rows with more may be records that were missed."""
    usual = usual_kinds(table.records)

    def could_be_a_record(row: Row) -> bool:
        if row.is_name_and_value or total_label(row):
            return False
        kinds = zip(row.kinds, usual, strict=False)
        return len(row.filled) > 2 or (bool(row.filled[1:]) and any(fits(*pair) for pair in kinds))

    aside = [row for row, why in table.aside.items() if why in ("title", "note")]
    rows = list(filter(could_be_a_record, aside))
    if len(rows) >= LARGE_BLOCK and not table.layout.is_fenced:
        numbers = shorten(written_rows(row.number for row in rows if row.number > 0), 40)
        yield Caveat(
            f"This leaves out {counted(len(rows), 'row')} of the sheet ({numbers or 'its last'}) "
            "that were taken for titles or notes. /aside shows them, and /read brings them back."
        )


def _unproven_totals(table: SheetTable, columns: Columns) -> Iterator[Caveat]:
    """A total that does not add up may show a misreading; one that does may do so by chance."""
    if not (figures := table.figures) or not table.records:
        return
    for row, parts in table.totals.items():
        if not total_label(row) or table.aside.get(row) != "total":
            continue
        place = f"row {row.number}" if row.number > 0 else "the last row"
        given = {c: v for c, v in zip(figures.columns, figures.of(row), strict=True) if v}
        if not parts and table.is_whole and not is_an_average(row):
            sums = dict(zip(figures.columns, figures.sums(table.records), strict=False))
            off = [c for c, v in given.items() if not math.isclose(v, sums[c], rel_tol=NEARLY)]
            text = f"The sheet's own total in {place} is left out, and is not the sum of its rows."
        elif len(table.totals) == 1 and _could_be_a_record(row, parts, list(given.values())):
            off = list(given)
            text = (
                f"This leaves out {place} of the sheet, as the total of the rows above it. "
                f"If it is a record, type /read {{table}} keep {row.number}."
            )
        else:
            continue
        if names := tuple(columns[column] for column in off if column in columns):
            yield Caveat(text, names, when="added")
            return


def _could_be_a_record(total: Row, parts: Sequence[Row], figures: Sequence[float]) -> bool:
    """Shell 10, BP 20, Total 30: it lacks nothing, and one round figure proves little."""
    is_a_name = total.first.istitle() and total.first.isalpha()
    is_like_its_parts = 0 < len(parts) <= FEW_PARTS and parts[0].filled == total.filled
    return is_a_name and is_like_its_parts and len(figures) == 1 and figures[0] % 5 == 0


def _columns_apart(table: SheetTable, columns: Columns) -> Iterator[Caveat]:
    """After an empty column come labels and figures again, as in a second table of equal length."""
    if not table.figures or table.layout.is_fenced:
        return
    usual = table.figures.usual[: table.width]
    for start in range(2, len(usual) - 1):
        if usual[start - 1] or start - 1 in columns or usual[start] != "text":
            continue
        labels = Counter(row.cells[start] for row in table.records)
        are_labels = "" not in labels and max(labels.values()) == 1
        if are_labels and "number" in usual[:start] and "number" in usual[start:]:
            text = (
                "An empty column parts {table} in two. If those are two tables, their rows have "
                "nothing to do with each other, and /read {table} range parts them."
            )
            yield Caveat(text, tuple(name for c, name in columns.items() if c >= start))
            return


def _may_name_a_whole(table: SheetTable) -> bool:
    """Spares a query for each small file."""
    if not table.is_whole:
        return True
    cells = {cell for row in table.records for _, cell in row.words}
    return not cells.isdisjoint(_spellings(_WHOLES + _WHOLE_PLACES))


def _spellings(words: Sequence[str]) -> list[str]:
    return [*words, *map(str.upper, words)]


def _named_as_wholes(context: LoadContext, name: str) -> Iterator[Caveat]:
    """Rows called Total or World, anywhere in a table however long, that dwarf the rest."""
    table = DUCKDB.quoted(name)
    described = [(DUCKDB.quoted(c), kind) for c, kind, *_ in context.fetch(f"DESCRIBE {table}")]
    texts = [column for column, kind in described if kind == "VARCHAR"][:LABEL_COLUMNS]
    figures = [c for c, kind in described if kind.startswith(("BIGINT", "DOUBLE", "DECIMAL"))]
    if not (texts and figures):
        return
    words = {column: _words_for_a_whole(column) for column in texts}
    # An IN of so many words would be planned as a join.
    looks = ", ".join(f"bool_or(list_contains([{words[c]}], {c}))" for c in texts)
    for column in compress(texts, context.fetch(f"SELECT {looks} FROM {table}")[0]):
        test = f"{column} IN ({words[column]})"
        larger = " OR ".join(
            f"avg(abs({c})) FILTER ({test}) > {FAR_LARGER} * avg(abs({c})) FILTER (NOT {test})"
            for c in figures[-FIGURE_COLUMNS:]
        )
        if context.fetch(f"SELECT {larger} FROM {table}")[0][0]:
            text = "This includes {rows} named as a whole, such as Total or World, which may hold "
            yield Caveat(f"{text}other rows. A sum with those counts some figures twice.", (), test)


def _words_for_a_whole(column: str) -> str:
    wholes = _WHOLES if THINGS.search(spoken(column.strip('"'))) else _WHOLES + _WHOLE_PLACES
    return ", ".join(map(literal, _spellings(wholes)))
