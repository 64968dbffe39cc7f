"""Where a change lies: in parts that chance does not explain, else in a few records or one part."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.analysis.drivers import tables
from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.concentration import bulk_of
from agent_ama.analysis.drivers.context import Context
from agent_ama.analysis.drivers.cube import changes_in
from agent_ama.analysis.drivers.odd_days import odd_days
from agent_ama.analysis.drivers.records import few_records
from agent_ama.analysis.drivers.search import Search
from agent_ama.analysis.drivers.sentences import Wording
from agent_ama.analysis.drivers.survey import Survey
from agent_ama.analysis.queries import number
from agent_ama.events import Evidence, Result

MIN_CHANGE, MIN_USUAL_CHANGE, LARGE_CHANGE = 0.02, 0.15, 0.25
FEW_ROWS, MOST = 60, 0.4


@dataclass(frozen=True)
class Finding:
    """Only `causes` are claimed. `parts` start with them, or with the part that is named."""

    sentence: str
    parts: Result | None = None
    causes: tuple[Part, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    names_nothing: bool = False

    @property
    def cause(self) -> Part | None:
        return self.causes[0] if self.causes else None


def where_it_lies(
    comparison: Comparison, survey: Survey, figures: Sequence[float], context: Context
) -> Finding:
    wording, (before, after) = Wording(comparison), figures[-2:]
    if not survey.columns:
        return Finding(wording.no_cause(None, context.is_usual, bool(survey.skipped)))
    if known := comparison.known_cause:
        parts = tables.parts(comparison, known.dimensions[0], [known])
        if not _is_of_lumps(known, number(parts.rows[0][-1]), comparison, survey):
            return Finding(wording.causes([known], parts), parts, (known,))
    verdict, change = Search(comparison, survey, (before, after)).verdict(), after - before
    is_large = abs(change) > LARGE_CHANGE * abs(before)
    least = MIN_USUAL_CHANGE if context.is_usual else MIN_CHANGE
    is_material = abs(change) > least * abs(before) and not context.by_the_day()
    records = (
        few_records(comparison, survey, change)
        if is_material and not comparison.has_totals
        else None
    )
    if records and ((records.count == 1 and is_large) or not verdict.causes):
        evidence = Evidence(f"The largest {comparison.sale.noun}", records.largest, is_detail=True)
        parts = tables.parts(comparison, verdict.leading, ())
        return Finding(wording.records(records), parts, evidence=(evidence,))
    if verdict.causes:
        parts = tables.parts(comparison, verdict.leading, verdict.causes)
        if not (is_large and _only_follows(comparison, parts, before, after)):
            return Finding(wording.causes(verdict.causes, parts), parts, verdict.causes)
    if is_material and (days := odd_days(comparison, change)):
        evidence = Evidence("The same by day", days.by_day, is_detail=True)
        parts = tables.parts(comparison, verdict.leading, ())
        return Finding(wording.days(days), parts, evidence=(evidence,))
    if is_material and (bulk := bulk_of(comparison, survey, change)):
        parts = tables.parts(comparison, bulk.part.dimensions[0], [bulk.part])
        # Rows that are totals already do not come and go by chance.
        is_sure = survey.is_panel and context.is_far_from_usual
        is_striking = is_large and not context.is_usual and bulk.rows >= FEW_ROWS
        may_be_chance = not (survey.is_panel or is_striking)
        sentence = wording.bulk(bulk, parts, may_be_chance=may_be_chance)
        return Finding(sentence, parts, (bulk.part,) * is_sure)
    parts = tables.parts(comparison, verdict.leading, ())
    denial = wording.no_cause(verdict, context.is_usual, bool(survey.skipped))
    breadth = wording.breadth(survey.whole_columns.values(), change) if is_material else ""
    return Finding(f"{denial} {breadth}".strip(), parts, names_nothing=True)


def _only_follows(comparison: Comparison, parts: Result, before: float, after: float) -> bool:
    """The search leaves out very large customers, with whom a part may lag behind the whole."""
    if comparison.measure.bottom or not comparison.sides.unit:
        return False
    was, now = map(number, parts.rows[0][1:3])
    return was > 0 < before and (now / was - after / before) * (after - before) < 0


def _is_of_lumps(part: Part, change: float, comparison: Comparison, survey: Survey) -> bool:
    """A very large customer who left would pass for a fall in their region."""
    cube = survey.columns.get(part.dimensions[0])
    if not (cube and survey.lumps) or comparison.measure.bottom or part.values[:1] not in cube.keys:
        return False
    without = changes_in(cube, comparison.sides, is_ratio=False)[cube.keys.index(part.values[:1])]
    return bool(change and without / change < MOST)
