"""`/drivers`: from an answer's query to an answer that says where its change lies."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from sqlglot import exp

from agent_ama.analysis.drivers import tables
from agent_ama.analysis.drivers.choice import choose_sides, periods_and_groups, timeline_of
from agent_ama.analysis.drivers.comparison import Comparison, Part, claimed
from agent_ama.analysis.drivers.context import Context
from agent_ama.analysis.drivers.dating import dating_of
from agent_ama.analysis.drivers.dimensions import Dimension, dimensions_of, quantity_of, sale_of
from agent_ama.analysis.drivers.earlier_years import earlier_years
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.finding import where_it_lies
from agent_ama.analysis.drivers.odd_group import odd_group
from agent_ama.analysis.drivers.odd_periods import odd_periods
from agent_ama.analysis.drivers.remarks import hints, remarks, some
from agent_ama.analysis.drivers.sentences import Wording
from agent_ama.analysis.drivers.subject import refusal, subject_of
from agent_ama.analysis.drivers.survey import Survey
from agent_ama.analysis.queries import number
from agent_ama.errors import QueryError
from agent_ama.events import Analysis, Answer, Evidence, Result, Step
from agent_ama.profile.profiler import UNREAD, Profile
from agent_ama.support.tasks import report
from agent_ama.wording.phrase import capitalised

MAX_DIMENSIONS = 60
FEW_ROWS, TIMES_AS_MANY = 20_000, 10
NO_PART = "over all the periods, which no one part leads."


def explain(analysis: Analysis, profile: Profile) -> Answer:
    try:
        comparison = _comparison(analysis, profile)
        tried = replace(comparison, dimensions=comparison.dimensions[:MAX_DIMENSIONS])
        answer = _explained(tried)
        if comparison.sides.is_a_trend and not answer.causes:  # The latest change may have one.
            latest = explain(replace(analysis, keeps_to_the_latest=True), profile)
            trend = comparison.sides.pattern.removesuffix(".")
            return replace(latest, notes=(f"{trend} {NO_PART}", *latest.notes))
    except QueryError as error:
        raise refusal(f"the database would not run a query for it ({error})") from error
    if tried != comparison:
        count = len(comparison.dimensions)
        cut = f"Only the nearest {MAX_DIMENSIONS} of {count} columns were tried."
        return replace(answer, notes=(*answer.notes, cut))
    return answer


def _comparison(analysis: Analysis, profile: Profile) -> Comparison:
    words = " ".join(analysis.arguments).split()
    subject, said = subject_of(analysis.sql, words, profile.database)
    fields = Fields(subject, profile)
    for source in fields.sources:
        if source.table.name in profile.unread and not source.via:
            raise refusal(f"for {source.table.name}, {UNREAD}", "Start again, and try once more.")
    if "interval" in fields.types_in(subject.figure) and not subject.figure.find(
        exp.Extract, exp.TimeToUnix
    ):
        raise refusal(f"{subject.name} is a length of time", "Ask for it in hours or days.")
    dated = dating_of(fields)
    sale = sale_of(fields, dated.source if dated else None)
    dimensions = dimensions_of(fields, sale)
    timeline = cache(partial(timeline_of, fields, dated)) if dated else None
    (times, keys), odd, cause = periods_and_groups(fields), None, None
    if not (said or subject.columns):
        if times and timeline and not analysis.keeps_to_the_latest:
            odd, cause = odd_periods(timeline(), dimensions, sale) or (None, None)
        elif not times and len(keys) == 1:
            odd = odd_group(fields, keys[0])
    sides = odd or choose_sides(fields, timeline, dimensions, said)
    usable = tuple(
        one
        for one in sorted(dimensions, key=lambda one: one.is_a_band)
        if one.origins.isdisjoint(sides.made_of) and not (sides.unit and one.is_of_the_calendar)
    )
    has_totals = bool(
        sides.unit and timeline and timeline().has_totals and not subject.measure.is_count
    )
    if has_totals:  # Its numbers are figures of the period too, so rows move between their values.
        usable = tuple(one for one in usable if not _is_of_a_figure(one, fields))
    return Comparison(
        fields, sides, usable, sale, quantity_of(fields), known_cause=cause, has_totals=has_totals
    )


def _is_of_a_figure(column: Dimension, fields: Fields) -> bool:
    roles = (fields.model.column(ref).role for ref in column.origins)
    return column.is_a_band or "measure" in roles


def _explained(comparison: Comparison) -> Answer:
    sides, wording, subject = comparison.sides, Wording(comparison), comparison.fields.subject
    name, how = capitalised(subject.name), [*subject.how(), sides.how]
    if sides.are_pooled and not comparison.measure.bottom:
        how.append(f"Each side is the average for one {sides.unit or 'group'}")
    totals = tables.totals(comparison)
    figures, rows = _figures(comparison, totals)
    title = f"{name} by {sides.unit or 'group'}"
    evidence = [Evidence(title, totals, "\n".join(how), is_detail=True)]
    searched = replace(comparison, is_small=sum(rows) <= FEW_ROWS)
    survey, context = Survey(searched, sum(rows)), Context(comparison, figures)
    found = where_it_lies(searched, survey, figures, context)
    evidence += found.evidence
    calendar, is_seasonal = "" if found.causes else context.by_the_day(), False
    if years := earlier_years(comparison, found.cause):
        row = found.parts.rows[0] if found.parts and found.cause else None
        own = (number(row[1]), number(row[2])) if row else None
        is_seasonal, season = context.season(years, found.cause, own)
        calendar = f"{calendar} {season}"
        evidence.append(Evidence("The same periods in earlier years", years.result, is_detail=True))
    usual = context.usual() if not is_seasonal and (context.is_usual or not found.causes) else ""
    details = (
        [wording.mix_and_rate(found.parts)] if found.parts and comparison.measure.bottom else []
    )
    for title, result, method, sentence in _splits(comparison, survey, found.cause):
        evidence.append(Evidence(title, _adding_up(result, figures), method, is_detail=True))
        details.append(sentence)
    if found.parts:
        by = found.parts.columns[0].lower()
        tried = [one.name for one in comparison.dimensions if one in survey.columns]
        how += [f"Split by {by}", f"Columns tried: {some(tried)}"]
        ends = tuple(zip((capitalised(s.name) for s in sides.pair), figures[-2:], strict=True))
        parts = _adding_up(found.parts, figures)
        evidence.append(Evidence(f"{name}: the change by {by}", parts, "\n".join(how), ends=ends))
    for sentence in details[1:]:  # /why has them.
        report(Step(sentence, kind="check"))
    opening = [sides.warning, sides.pattern, wording.headline(*figures[-2:]), *subject.filters()]
    opening.append(wording.coverage(rows))
    first, second = found.sentence, f"{calendar} {usual}".strip()
    if found.names_nothing and (is_seasonal or context.by_the_day()):  # That is then the finding.
        first, second = calendar.strip(), f"{found.sentence} {usual}".strip()
    lines = [
        " ".join(filter(None, (*opening, first))),
        second,
        wording.largest(found.parts) if found.parts else "",
        *details[:1],
    ]
    text, notes = "\n".join(filter(None, lines)), dict.fromkeys(remarks(comparison, survey))
    answer = Answer("/drivers", "answered", text, tuple(evidence), tuple(notes))
    return replace(answer, causes=claimed(*found.causes), hints=tuple(hints(comparison, survey)))


def _figures(comparison: Comparison, totals: Result) -> tuple[list[float], list[float]]:
    """The figure of each period in order, and how many rows each side has."""
    sides = comparison.sides
    found = {row[0]: row for row in totals.rows}
    rows = [found.get(capitalised(side.name)) for side in (*sides.earlier, *sides.pair)]
    for side, row in zip(sides.pair, rows[-2:], strict=True):
        if not any(rows[-2:]) or (comparison.measure.bottom and (not row or row[-1] is None)):
            raise refusal(f"it has no figure for {side.name}", "Name other periods or groups.")
    figures = [number(row[-1]) if row else 0 for row in rows]
    if not all(map(math.isfinite, figures)):
        raise refusal("one of its figures is infinite")
    return figures, [number(row[1]) if row else 0 for row in rows[-2:]]


def _splits(
    comparison: Comparison, survey: Survey, cause: Part | None
) -> Iterator[tuple[str, Result, str, str]]:
    """The other ways to cut a total's change: each with its title, its method and its sentence."""
    measure, wording, noun = comparison.measure, Wording(comparison), comparison.sale.noun
    if measure.bottom or comparison.sides.are_pooled:
        return
    if not (measure.is_count or comparison.has_totals) and not (survey.columns and survey.is_panel):
        result = tables.number_and_size(comparison, cause)
        method = (
            f"The change in the number of {noun}, at their earlier average size; the rest is size"
        )
        few, many = sorted(map(number, result.rows[0][1:3]))
        # With far more or fewer, they are hardly the same kind of thing.
        if few < many <= TIMES_AS_MANY * few:
            sentence = wording.number_and_size(result, cause)
            yield f"More {noun}, or larger ones", result, method, sentence
    if comparison.quantity:
        result = tables.price_and_quantity(comparison, cause)
        method = "Quantity is valued at the earlier average price, and price at the later quantity"
        if all(result.rows[0][1:3]):  # With none on one side, there is no price to compare.
            yield "Price or quantity", result, method, wording.price_and_quantity(result, cause)
    if customer := next((one for one in survey.columns if one.is_customer), None):
        result = tables.customers(comparison, customer)
        before, after = (side.name for side in comparison.sides.pair)
        method = f"By whether each {customer.name} has rows in {after}, in {before}, or in both"
        method += ", and at any other time" * bool(comparison.sides.spans)
        if result.rows[1:]:
            yield "Who came, went and stayed", result, method, wording.customers(result)


def _adding_up(result: Result, figures: Sequence[float]) -> Result:
    """They fail to only if the data changed between two queries."""
    before, after = figures[-2:]
    changes = [number(row[-1]) for row in result.rows]
    scale = max(abs(before), abs(after), *map(abs, changes))
    if not math.isclose(math.fsum(changes), after - before, abs_tol=1e-7 * scale):
        raise refusal("its parts did not add up, so the data may be changing", "Try again.")
    return result
