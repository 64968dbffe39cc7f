"""Mark the values whose period the data covers only in part."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from agent_ama.outputs.charts.model import Chart, Series
from agent_ama.profile.coverage import PartialPeriod
from agent_ama.shape import Field, Filter
from agent_ama.vocabulary.calendar import Period, spelt

YEAR_DAYS, _SLACK_DAYS = 365, 7
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def year_in(*texts: str) -> int | None:
    years = {year for text in texts for year in _YEAR.findall(text)}
    return int(years.pop()) if len(years) == 1 else None


def year_picked(filters: Sequence[Filter], latest: int | None) -> int | None:
    """The one year that they name, or count back to from the `latest` in the data."""
    of_periods = [one for one in filters if one.field and one.field.role == "period"]
    years = (one.other for one in of_periods if one.test == "is" and _is_a_year(one.field))
    back = [n for n in map(_years_back, filter(None, years)) if n is not None]
    counted = [str(latest - n) for n in back if latest]
    return year_in(*counted, *(str(value) for one in of_periods for value in one.values))


def _is_a_year(field: Field | None) -> bool:
    return field is not None and field.grain == "year"


def _years_back(year: Field) -> int | None:
    if year.sign == "−" and len(year.parts) == 2 and year.parts[1].subject.isdigit():
        return int(year.parts[1].subject) if _years_back(year.parts[0]) == 0 else None
    is_the_latest = year.operation == "highest" or (_is_a_year(year) and year.has("highest"))
    return 0 if is_the_latest and not year.filters else None


def noted_if_uneven(chart: Chart, grain: str, span: Period) -> Chart:
    """For months or quarters that each merge several years."""
    first, last = span.first, span.last
    odd_days = ((last - first).days + 1) % (YEAR_DAYS + 0.25)
    if min(odd_days, YEAR_DAYS - odd_days) < _SLACK_DAYS:
        return chart
    note = (
        f"Each {grain} adds up several years, and some have more days than others: "
        f"the rows run from {spelt(first)} to {spelt(last)}."
    )
    return replace(chart, notes=(note, *chart.notes))


def marked(
    chart: Chart,
    grain: str,
    periods: Sequence[tuple[PartialPeriod, bool]],
    years: dict[str, int | None],
    *,
    is_yearless: bool,
) -> Chart:
    """Each period comes with whether the data cuts it short, rather than the query.

    `years` has the year of each series, for an axis that does not tell it.
    """
    found: dict[str, None] = {}
    periods = [pair for pair in periods if pair[0].period.noun == (grain or "year")]

    def mark(series: Series) -> Series:
        partial = set()
        for cut, is_the_datas in periods:
            for at, value in enumerate(series.values):
                year = (year_in(chart.names[at]) if grain else None) or years.get(series.name)
                if value and _is_at(cut, chart, at, cut.period.first.year if is_yearless else year):
                    partial.add(at)
                    found[_footnote(cut, is_the_datas)] = None
        is_all = not grain and partial
        return Series(series.name + "*" * bool(is_all), series.values, frozenset(partial))

    panels = [replace(panel, series=list(map(mark, panel.series))) for panel in chart.panels]
    # A change between two years is of neither, but is no more complete than they are.
    starred = frozenset(at for panel in panels for one in panel.series for at in one.partial)
    for at, panel in enumerate(panels):
        if grain and not any(years.get(one.name) for one in panel.series) and any(years.values()):
            series = [
                replace(one, partial=frozenset(n for n in starred if one.values[n] is not None))
                for one in panel.series
            ]
            panels[at] = replace(panel, series=series)
    return replace(chart, panels=panels, notes=(*found, *chart.notes))


def _footnote(cut: PartialPeriod, is_the_datas: bool) -> str:
    verb, week = ("ends", "last") if cut.is_at_the_end else ("starts", "first")
    name = f"the {week} week" if cut.period.noun == "week" else cut.period.name
    what = "the data" if is_the_datas else "the period asked for"
    return f"* {name[0].upper()}{name[1:]} is incomplete: {what} {verb} on {spelt(cut.edge)}."


def _is_at(cut: PartialPeriod, chart: Chart, at: int, year: int | None) -> bool:
    place, grain = chart.places[at] if chart.places else None, cut.period.noun
    if isinstance(place, datetime):
        return place.date() == cut.period.first
    if grain == "week":  # Engines number weeks in three ways.
        number = re.findall(r"\d+", chart.names[at])[-1:]
        is_outermost = at == (len(chart.names) - 1 if cut.is_at_the_end else 0)
        is_numbered_so = bool(number) and int(number[0]) in _week_numbers(cut.edge)
        return is_outermost and is_numbered_so and year in (None, cut.edge.year)
    part = {"month": cut.period.first.month, "quarter": (cut.period.first.month + 2) // 3}.get(
        grain
    )
    return year == cut.period.first.year and (grain == "year" or place == part)


def _week_numbers(day: date) -> set[int]:
    return {int(f"{day:%W}"), int(f"{day:%U}"), day.isocalendar().week}
