"""What both kinds of comparison end in: totals that reconcile, and numbered findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from agent_ama.analysis.compare.sides import Sides
from agent_ama.analysis.queries import headed, number, run
from agent_ama.events import Answer, Cell, Evidence, Result
from agent_ama.shape import Field
from agent_ama.sources.read_only import Database
from agent_ama.support.text import listed
from agent_ama.wording.cells import say_with_its_unit

EXAMPLE_ROWS = 5
_EXAMPLES, _EXAMPLE_CHARACTERS = 3, 80
Finding = tuple[str, Evidence]


@dataclass(frozen=True)
class Amount:
    name: str
    sql: Sequence[str]


@dataclass(frozen=True)
class Totals:
    """`rows` and `amounts` are by step of the `result`. `more` were worked out along with it."""

    result: Result
    rows: Mapping[str, int]
    amounts: Mapping[str, float]
    more: Mapping[str, float]


def reconcile(
    sides: Sides,
    opening: str,
    figures: str,
    steps: Mapping[str, tuple[str, str]],
    amount: Amount | None,
    more: Sequence[str],
) -> Totals:
    """Each step has SQL for its rows and its amount. That may use the one row that `figures`
    gives, and each whole table's rows (n0, n1) and amount (m0, m1), which are counted apart."""
    database = sides.database
    sums = [sum_of_all(database, sql) for sql in amount.sql] if amount else ["0", "0"]
    wholes = "".join(
        f"\nCROSS JOIN (SELECT COUNT(*) AS n{n}, {sums[n]} AS m{n} FROM {source}) AS t{n}"
        for n, source in enumerate(sides.sources)
    )
    labels = " UNION ALL ".join(
        f"SELECT {n} AS place, {database.literal(label)} AS label" for n, label in enumerate(steps)
    )
    rows, amounts = (
        f"CASE place {' '.join(f'WHEN {n} THEN {sql}' for n, sql in enumerate(column))} END"
        for column in zip(*steps.values(), strict=True)
    )
    shown = [("Step", "label"), ("Row count", rows)]
    shown += [(amount.name, rounded(database, amounts))] if amount else []
    select = f"{opening}\nSELECT {headed(database, shown)}".lstrip()
    rest = f"\nFROM ({figures}) AS d{wholes}\nCROSS JOIN ({labels}) AS steps ORDER BY place"
    found = run(database, ", ".join((select, *more)) + rest, "Comparing the rows")
    cells = tuple((row[0], int(row[1] or 0), *row[2 : len(shown)]) for row in found.rows)
    return Totals(
        Result(select + rest, found.columns[: len(shown)], cells, len(cells)),
        {label: int(row[1] or 0) for label, row in zip(steps, cells, strict=True)},
        {label: number(row[-1]) for label, row in zip(steps, cells, strict=True) if amount},
        dict(zip(more, map(number, found.rows[0][len(shown) :]), strict=True)),
    )


def count_of(condition: str) -> str:
    return f"COUNT(CASE WHEN {condition} THEN 1 END)"


def sum_of(value: str, condition: str) -> str:
    return f"COALESCE(SUM(CASE WHEN {condition} THEN {value} END), 0)"


def sum_of_all(database: Database, value: str) -> str:
    """SQLite's own TOTAL is far quicker than our SUM, and as exact with the fractions apart."""
    if database.dialect != "sqlite":
        return f"COALESCE(SUM({value}), 0)"
    whole = f"CAST({value} AS INTEGER)"
    return f"(TOTAL({whole}) + TOTAL({value} - {whole}))"


def rounded(database: Database, sql: str) -> str:
    """Without the noise that adding up binary fractions leaves."""
    return f"ROUND({f'CAST({sql} AS NUMERIC)' if database.dialect == 'postgres' else sql}, 4)"


def total(field: Field, amount: Cell) -> str:
    return say_with_its_unit(replace(field, operation="sum"), amount)


def examples(texts: Sequence[str], count: int, lead: str = "") -> str:
    """The end of a sentence about `count` rows. `lead` says what the texts are."""
    shown = list(dict.fromkeys(texts))[:_EXAMPLES]
    while shown[1:] and len("".join(shown)) > _EXAMPLE_CHARACTERS:
        shown.pop()
    said = f"{lead} {listed(shown)}".strip()
    ending = f"{', such as' if count > len(shown) else ':'} {said}" if shown else ""
    return ending.removesuffix(".") + "."


def too_few_match(sides: Sides, matched: int, sizes: Sequence[int]) -> list[str]:
    smaller = sides.names[sizes.index(min(sizes))]
    doubt = (
        f"{f'Only {matched:,}' if matched else 'None'} of the {min(sizes):,} rows of {smaller} "
        "found a match, so the two may not be about the same things."
    )
    return [doubt] if 2 * matched < min(sizes) else []


def answer(
    headline: str,
    findings: Sequence[Finding],
    summary: Evidence,
    doubts: Sequence[str],
    notes: Sequence[str],
) -> Answer:
    lines = (f"{n}. {sentence}" for n, (sentence, _) in enumerate(findings, 1))
    evidence = (*(found for _, found in findings), summary)
    text = "\n".join((headline, *lines))
    return Answer("", "unsure" if doubts else "answered", text, evidence, (*doubts, *notes))
