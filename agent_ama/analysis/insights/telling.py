"""Each finding as one sentence, and the table that shows it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_ama.analysis.drivers.comparison import claimed
from agent_ama.analysis.drivers.movements import Movement
from agent_ama.analysis.drivers.scope import Figure, Scope
from agent_ama.analysis.drivers.sentences import amount
from agent_ama.analysis.insights.odd_groups import OddGroup, Reason
from agent_ama.analysis.queries import named_columns, number, shown
from agent_ama.analysis.series.contrast import what_happened
from agent_ama.events import Cause, Evidence, Result
from agent_ama.meaning.nouns import thing_in
from agent_ama.shape import Field, Shape
from agent_ama.support.text import listed, pluralised, singular
from agent_ama.wording.cells import FIGURE, say_roughly
from agent_ama.wording.phrase import capitalised

MIN_CUSTOMERS, FEW_CUSTOMERS, MAX_NAMED = 20, 0.1, 3
WORTH_OF_FEW_CUSTOMERS = 0.45


@dataclass(frozen=True)
class Insight:
    sentence: str
    evidence: Evidence
    worth: float
    causes: tuple[Cause, ...] = ()


def _say(figure: Figure | None, value: float) -> str:
    field = figure.field if figure else FIGURE
    is_small = abs(value) < 1 and field.unit not in ("percent", "fraction")
    return amount(value) if is_small else say_roughly(field, value)


def _average(figure: Figure) -> str:
    is_one = figure.is_an_outcome or figure.name.lower().startswith(("average ", "avg ", "mean "))
    return figure.name if is_one else f"average {figure.name}"


def _is_plural(name: str) -> bool:
    head = re.split(r" (?:of|per|in|to) ", name)[0]
    return singular(head) != head


def _field(figure: Figure | None, scope: Scope, *, adds_up: bool) -> Field:
    if not figure:
        return Field("", "figure", "count", singular(scope.things), additivity="sums")
    field = replace(figure.field, subject=figure.name, parts=(), filters=())
    if adds_up:
        return replace(field, operation="sum", additivity="sums")
    return replace(field, operation="average", additivity="never")


def _shaped(result: Result, *fields: Field) -> Result:
    named = (replace(one, name=name) for one, name in zip(fields, result.columns, strict=True))
    return replace(result, shape=Shape(tuple(named)))


def of_a_movement(found: Movement, scope: Scope) -> Insight:
    figure, part, database = found.figure, found.part, scope.fields.database
    adds_up, noun = not figure or figure.adds_up, scope.periods[0].noun
    name = f"the number of {scope.things}"
    if figure:
        name = figure.name if adds_up else _average(figure)
    (was, now), (before, after) = (_say(figure, x) for x in found.own), found.pools
    was, now = (
        f"{said}{f' a {noun}' * (adds_up and len(pool.places) > 1)}"
        for said, pool in zip((was, now), found.pools, strict=True)
    )
    happened = what_happened(found.pattern, scope.periods)
    figures = f"{now}, against {was} in {before.name}"
    if found.pattern.kind == "trend":
        figures = f"from {was} in {before.name} to {now} in {after.name}"
    shows = "show" if _is_plural(name) else "shows"
    sentence = f"{capitalised(name)} {shows} {happened}: {figures}."
    value, add = figure.sql if figure else "1", "SUM" if adds_up else "AVG"
    outputs, columns = [f"{scope.period} AS p", f"{value} AS x"], [(name, f"{add}(x)")]
    if part:
        rest = " to ".join(_say(figure, x) for x in found.rest)
        sentence = f"For {part.name}, {name} {shows} {happened}: {figures}"
        sentence += f", while the rest went from {rest}."
        outputs.append(f"CASE WHEN {part.condition(database)} THEN 1 ELSE 0 END AS own")
        pairs = (part.label, 1), ("the rest", 0)
        columns = [(label, f"{add}(CASE WHEN own = {n} THEN x END)") for label, n in pairs]
    first, last = scope.periods[0], scope.periods[-1]
    whole = replace(before, periods=scope.periods).condition(scope.date)
    rest = f"({scope.fields.rows(outputs, [whole])}) u GROUP BY p ORDER BY p"
    result = named_columns(database, "Adding up each period", [(noun, "p"), *columns], rest, 1_000)
    period = Field(noun, "period", grain=first.grain, is_key=True)
    result = _shaped(result, period, *[_field(figure, scope, adds_up=adds_up)] * len(columns))
    title = f"{capitalised(name)} by {noun}{f': {part.name} and the rest' if part else ''}"
    how = f"For each {noun} from {first.name} to {last.name}: {name}"
    return Insight(sentence, Evidence(title, result, how), found.worth, claimed(part))


def of_a_group(found: OddGroup, reason: Reason | None, scope: Scope) -> Insight:
    figure, (column,), name = found.figure, found.part.dimensions, _average(found.figure)
    rows = scope.fields.rows([f"{column.sql} AS v", f"{figure.sql} AS x"], [])
    columns = [(column.name, "v"), (scope.things, "COUNT(x)"), (name, "AVG(x)")]
    rest = f"({rows}) u GROUP BY v ORDER BY 3 DESC, 1"
    result = named_columns(scope.fields.database, "Adding up each group", columns, rest, 1_000)
    count, average = _field(None, scope, adds_up=True), _field(figure, scope, adds_up=False)
    result = _shaped(result, Field(column.name, "label", is_key=True), count, average)
    each = f" per {singular(scope.things)}" if figure.adds_up else ""
    verb = "are" if _is_plural(name) else "is"
    cause = reason.part if reason else None
    where = f"; much of the gap is in {cause.name}" if cause else ""
    if reason and reason.is_by_mix:
        theirs, ours = (f"{share:.0%}" for share in reason.shares)
        where = f"; {ours} of its {scope.things} have {reason.part.name}, against {theirs}"
    sentence = (
        f"For {found.part.name}, {name} {verb} {_say(figure, found.own)}{each}, against "
        f"{_say(figure, found.rest)} for the rest{where}."
    )
    evidence = Evidence(
        f"{capitalised(name)} by {column.name}", result, f"For each {column.name}: {name}"
    )
    return Insight(sentence, evidence, found.worth, claimed(found.part, cause))


def of_few_customers(scope: Scope) -> Sequence[Insight]:
    """If a tenth of them make half of the main amount."""
    figure = scope.amount
    if not (figure and (customer := scope.customer)):
        return []
    rows = scope.fields.rows([f"{customer.sql} AS v", f"{figure.sql} AS x"], [])
    totals = (
        f"SELECT v, SUM(x) AS x FROM ({rows}) u WHERE v IS NOT NULL GROUP BY v HAVING SUM(x) > 0"
    )
    ranked = (
        "SELECT v, x, SUM(x) OVER (ORDER BY x DESC, v ROWS UNBOUNDED PRECEDING) AS so_far, "
        f"SUM(x) OVER () AS whole, COUNT(*) OVER () AS everyone FROM ({totals}) g"
    )
    many = pluralised(thing_in(customer.name).lower() or "name")
    columns = [
        (customer.name, "v"),
        (figure.name, "x"),
        ("running share, %", "100 * so_far / whole"),
        (f"of all {many}", "everyone"),
    ]
    rest = f"({ranked}) r WHERE 2 * (so_far - x) < whole ORDER BY so_far"
    result = named_columns(scope.fields.database, f"Ranking the {many}", columns, rest, 1_000)
    everyone, few = number(result.rows[0][-1]) if result.rows else 0, len(result.rows)
    if everyone < MIN_CUSTOMERS or few > FEW_CUSTOMERS * everyone or result.rows_cut:
        return []
    led = listed(
        [f"{shown(v)} ({_say(figure, number(x))})" for v, x, *_ in result.rows[:MAX_NAMED]]
    )
    led = f", led by {led}" if few > MAX_NAMED else f": {led}"
    sentence = (
        f"Just {few:,} of {everyone:,.0f} {many} {'make' if few > 1 else 'makes'} "
        f"{number(result.rows[-1][2]):.0f}% of {figure.name}{led}."
    )
    how = f"The largest {many} by {figure.name}, until they make half of it"
    return [Insight(sentence, Evidence(f"The largest {many}", result, how), WORTH_OF_FEW_CUSTOMERS)]
