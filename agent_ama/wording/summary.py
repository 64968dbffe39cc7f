"""A sentence and a heading built from the rows alone, so that they cannot say what those do not."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_ama.events import Result, Row
from agent_ama.meaning.plain_fields import shape_of
from agent_ama.meaning.total_rows import grouped_by, total_rows
from agent_ama.sources.listings import list_tables
from agent_ama.sources.query import Query
from agent_ama.sources.schema import Schema
from agent_ama.support.faults import report_fault
from agent_ama.support.text import counted, listed, pluralised
from agent_ama.wording.heading import heading
from agent_ama.wording.phrase import capitalised
from agent_ama.wording.sentences.breakdowns import breakdown
from agent_ama.wording.sentences.filters import MATCHING
from agent_ama.wording.sentences.labels import column_labels
from agent_ama.wording.sentences.lists import amounts, listing
from agent_ama.wording.sentences.one_row import one_row
from agent_ama.wording.sentences.rankings import top_rows
from agent_ama.wording.sentences.result_words import ResultWords

MAX_NAMED_TABLES = 30
_MAX_COLUMNS_OF_FIGURES = 3


def summarise(result: Result, query: Query | None, tied: Sequence[Row] = ()) -> str:
    """`tied` are rows that a limit left out, though they rank level with the last."""
    if result.sql is None and not result.code:
        return _summarise_schema(result)
    try:
        sentence = _sentence(ResultWords(_without_totals(result), query, tied)).strip()
    except Exception as error:  # The rows stand, whatever shape the words stumble on.
        report_fault(error)
        return "The result is below."
    # A value such as "Acme Inc." brings its own full stop, and one such as "eBay" its own capitals.
    sentence = re.sub(r"(?<!\.)\.\.(?=$| )", ".", sentence)
    return capitalised(sentence) if sentence.split()[0].islower() else sentence


def _without_totals(result: Result) -> Result:
    """A total is no group, and would be the highest of them."""
    shape = shape_of(result)
    totals = total_rows(shape, result.rows)
    if not totals or len(totals) == len(result.rows):
        return result
    rows = tuple(row for number, row in enumerate(result.rows) if number not in totals)
    count = None if result.rows_cut else len(rows)
    keys = grouped_by(shape) if shape.has_totals else ()
    fields = [replace(one, is_key=one.is_key or at in keys) for at, one in enumerate(shape.fields)]
    shape = replace(shape, fields=tuple(fields), has_totals=False)
    return replace(result, rows=rows, total_rows=count, shape=shape)


def _sentence(told: ResultWords) -> str:
    if not told.rows:
        return _nothing(told)
    if told.result.total_rows == 1 and all(cell is None for cell in told.rows[0]):
        (first, *others), is_merged = told.fields, not told.shape.are_records
        if is_merged and first.subject and first.is_figure and not others:
            return f"there is no {told.figure_of(first)}."
        return "The data has no value for that."
    if not (sentence := _of_its_figures(told)):
        return listing(told)
    if told.group_filters:
        said = told.words(told.group_filters)
        if told.result.rows_cut or told.shape.is_cut or not told.rows[1:]:
            return f"among {said.around(pluralised(told.row_noun))}, {sentence}"
        groups = told.counted(len(told.rows), told.row_noun, said)
        has_its_total = "%)" in sentence or " came to " in sentence
        return f"among the {groups}, {sentence}{'' if has_its_total else amounts(told)}"
    return sentence


def _of_its_figures(told: ResultWords) -> str:
    """The first form that fits the shape. Empty for a list of things."""
    shape, ranking = told.shape, told.shape.ranking
    if ranking and ranking.kept and shape.is_cut and (sentence := top_rows(told, ranking)):
        return sentence
    if told.result.total_rows == 1:
        return "" if _only_names_it(told) else one_row(told)
    is_by_group = not shape.are_records
    is_sorted_by_a_figure = ranking is not None and ranking.position in told.figures
    is_a_small_table = len(told.fields) <= _MAX_COLUMNS_OF_FIGURES and not told.filters
    are_figures = is_by_group or is_sorted_by_a_figure or is_a_small_table
    is_a_list = shape.are_records and told.filters and amounts(told)
    return breakdown(told) if are_figures and told.are_distinct and not is_a_list else ""


def _only_names_it(told: ResultWords) -> bool:
    """The name of the one customer in France is a list of one. That customer's city is a fact."""
    if told.figures or len(told.naming) < len(told.fields):
        return False
    return not told.shape.are_records or told.kind(told.naming[0]) == told.noun


def _nothing(told: ResultWords) -> str:
    said = told.narrowing()
    is_of_records = told.shape.are_records and told.shape.noun not in ("", "record")
    if is_of_records and said and said != MATCHING and not told.shape.skipped:
        return f"there are no {said.around(pluralised(told.noun))}."
    return "Nothing in the data matches that."


def cut_notice(result: Result) -> list[str]:
    notices = ["Very long values are cut short."] if result.cells_cut else []
    if result.rows_cut:
        total = f" of {result.total_rows:,}" if result.total_rows else "; there are more"
        notices.append(f"This result is cut to its first {len(result.rows):,} rows{total}.")
    return notices


def _summarise_schema(result: Result) -> str:
    if not _lists_tables(result):
        tables = list(dict.fromkeys(str(row[0]) for row in result.rows))
        verb = "has" if len(tables) == 1 else "have"
        named = listed(tables) if len(tables) <= MAX_NAMED_TABLES else counted(len(tables), "table")
        return f"{named} {verb} {counted(len(result.rows), 'column')}."
    tables, views = ([str(r[0]) for r in result.rows if r[1] == kind] for kind in ("table", "view"))
    names = f": {listed(tables)}" if 0 < len(tables) <= MAX_NAMED_TABLES else ""
    also = f" It also has {counted(len(views), 'view')}." if views else ""
    return f"The database has {counted(len(tables), 'table')}{names}.{also}"


def _lists_tables(result: Result) -> bool:
    return result.columns == list_tables(Schema(())).columns


def title(result: Result, query: Query | None) -> str:
    """A short heading for one result among several, such as "Revenue by month, 2017"."""
    if result.sql is None and not result.code:
        return "Tables" if _lists_tables(result) else "Columns"
    labels = column_labels(result, query, prefer_aliases=True)
    return heading(result, query, labels)
