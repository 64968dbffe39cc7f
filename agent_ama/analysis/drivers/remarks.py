"""What the reader must know besides: above all, when a change may be one of the data alone."""

from collections.abc import Iterator, Sequence
from itertools import islice

from agent_ama.analysis.drivers.comparison import Comparison
from agent_ama.analysis.drivers.cube import Sum
from agent_ama.analysis.drivers.survey import Survey
from agent_ama.checks.sql.as_written import notes_on
from agent_ama.profile.profiler import UNREAD
from agent_ama.support.text import counted, fold, listed, spoken

MAX_NAMED_COLUMNS = 10
NOTABLE_SHIFT = 0.1
MIN_ROWS_RESPELT = 20


def some(names: Sequence[str]) -> str:
    more = len(names) - MAX_NAMED_COLUMNS
    return listed([*names[:MAX_NAMED_COLUMNS], f"{more} more"] if more > 1 else names)


def remarks(comparison: Comparison, survey: Survey) -> Iterator[str]:
    subject = comparison.fields.subject
    yield from comparison.sides.notes
    yield from _blank_amounts(comparison, survey)
    yield from list(_respellings(survey)) or islice(_handovers(comparison, survey), 1)
    yield from _levels(comparison)
    # The answer's own groups may have kept apart what is added together here, such as currencies.
    yield from notes_on(subject.total_sql(), comparison.fields.profile)
    grouped_by = {ref for key in subject.keys for ref in comparison.fields.stored_in(key)}
    are_its_groups = subject.groups_shown(subject.keys) and grouped_by <= comparison.sides.made_of
    if subject.is_narrowed and not are_its_groups:
        yield "This covers all rows that pass the answer's filters, not only the groups it showed."


def hints(comparison: Comparison, survey: Survey) -> Iterator[str]:
    reasons: dict[str, list[str]] = {}
    for dimension, reason in survey.skipped.items():
        reasons.setdefault(reason, []).append(dimension.name)
    yield from (f"Not tried, as {why}: {some(names)}." for why, names in reasons.items())
    reached = dict.fromkeys(source.table.name for source in comparison.fields.sources)
    if unread := [name for name in reached if name in comparison.fields.profile.unread]:
        yield f"Not tried, as {UNREAD}: the columns of {some(unread)}."
    if others := comparison.fields.subject.others:
        yield f"For another figure of the answer, add its name: /drivers {others[0]}"


def _blank_amounts(comparison: Comparison, survey: Survey) -> Iterator[str]:
    measure, (before, after) = comparison.measure, comparison.sides.pair
    if measure.bottom or measure.is_count or not survey.columns:
        return
    total = next(iter(survey.columns.values())).total
    rows, empty = total[:, Sum.N], total[:, Sum.N] - total[:, Sum.SIZES]
    if rows.all() and abs(empty[1] / rows[1] - empty[0] / rows[0]) > NOTABLE_SHIFT:
        yield (
            f"The amount is blank or zero in {counted(int(empty[1]), 'row')} of {rows[1]:,.0f} for "
            f"{after.name}, against {empty[0]:,.0f} of {rows[0]:,.0f} for {before.name}."
        )


def _respellings(survey: Survey) -> Iterator[str]:
    for dimension, cube in survey.columns.items():
        rows = cube.sums[..., Sum.N]
        large = [
            (key[0], counts)
            for key, counts in zip(cube.keys, rows / rows.sum(axis=0).clip(1), strict=True)
            if isinstance(key[0], str) and counts.max() > MIN_ROWS_RESPELT / rows.sum(axis=0).max()
        ]
        gone = {fold(text): text for text, shares in large if shares[1] < shares[0] / 2}
        for text, shares in large:
            if shares[0] < shares[1] / 2 and (old := gone.get(fold(text))) and fold(text):
                yield (
                    f"In {dimension.name}, '{old}' gave way to '{text}'. That may be only a new "
                    "spelling."
                )


def _handovers(comparison: Comparison, survey: Survey) -> Iterator[str]:
    for dimension, cube in survey.columns.items() if comparison.sides.unit else ():
        rows, turns = cube.sums[..., Sum.N], cube.turns(comparison)
        ended, began = rows[:, 0] * (turns < 0) * (rows[:, 1] == 0), rows[:, 1] * (turns > 0)
        if min(ended.max() / rows[:, 0].sum(), began.max() / rows[:, 1].sum()) > NOTABLE_SHIFT:
            old, new = (cube.part(int(some.argmax())).label for some in (ended, began))
            yield f"In {dimension.name}, '{old}' gave way to '{new}'. That may be only a new name."


def _levels(comparison: Comparison) -> Iterator[str]:
    fields, measure = comparison.fields, comparison.measure
    sides = comparison.sides
    is_one_date = sides.unit in ("", "day") or (sides.is_monthly and sides.unit == "month")
    if measure.bottom or is_one_date or measure.is_count or not (sides.spans or sides.pattern):
        return
    for ref in sorted(fields.stored_in(measure.top.value)):
        if fields.model.adding(ref).additivity == "not over time":
            yield (
                f"The {spoken(ref[1])} column seems to be a balance or a running total. If so, "
                "adding it up over several dates counts the same amounts again."
            )
