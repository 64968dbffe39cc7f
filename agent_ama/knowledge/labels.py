"""A column called `sales_2026`, or a row called 'November', must not outlive that period."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations

from sqlglot import exp

from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.sources.splices import Splice, in_place_of
from agent_ama.timing import MovingPeriod, written
from agent_ama.vocabulary.calendar import DAY, MONTH_NAMES, MONTHS_IN

_MONTHS = "|".join([*MONTH_NAMES, *(name[:3] for name in MONTH_NAMES)])
PERIOD = re.compile(
    rf"(?i)(?<![a-z])(?:(?P<name>{_MONTHS})|q(?P<quarter>[1-4])|(?P<week>(?:week|wk|w)[ _]?\d\d?))"
    r"(?![a-z])|(?<!\d)(?P<year>(?:19|20)\d\d)(?:[-_](?P<month>[01]\d))?(?!\d)"
)
Moves = Sequence[tuple[MovingPeriod, MovingPeriod]]


def relabelled(
    query: Query, labels: Sequence[exp.Expr], moves: Moves, database: Database
) -> Iterator[Splice]:
    """Each gets the period that has taken the place of its own, or else names none."""
    order = list(dict.fromkeys(node.name.lower() for node in labels))
    taken = {column.name.lower() for table in query.tables() for column in table.columns}
    taken |= {alias.alias.lower() for alias in query.tree.find_all(exp.Alias)}
    for node in labels:
        bare = " ".join(re.findall(r"[^\W\d_]+", PERIOD.sub(" ", node.name)))
        bare = re.sub(r"(?i)^(in|for|of) | (in|for|of|to)$", "", bare)
        text = (
            _relabelled(node.name, moves)
            or _with_its_days(node.name, bare, moves)
            or (bare if not order[1:] and bare.lower() not in taken else "")
            or f"{bare} period {order.index(node.name.lower()) + 1}".strip()
        )
        if text != node.name:
            quoted = database.literal(text) if node.is_string else database.quote(text)
            yield in_place_of(node, node, quoted)


def dated_labels(query: Query, literals: Sequence[exp.Literal]) -> list[exp.Expr]:
    """The names of columns, and those of `literals` that are shown, which name a period."""
    aliases = {
        alias.alias.lower()
        for alias in query.tree.find_all(exp.Alias)
        if not any(table.column(alias.alias) for table in query.tables())
    }
    names = [n for n in query.tree.find_all(exp.Identifier) if n.name.lower() in aliases]
    shown = {
        n.name for n in literals if isinstance(n.parent, exp.Alias | exp.If | exp.Case | exp.Select)
    }
    labels = [*names, *(node for node in literals if node.is_string and node.name in shown)]
    dated = [node for node in labels if "start" in node.meta and PERIOD.search(node.name)]
    return sorted(dated, key=lambda node: node.meta["start"])


def unfounded_labels(query: Query, literals: Sequence[exp.Literal]) -> list[exp.Expr]:
    """Those that name a period which nothing in the query picks: it was only that of the file."""

    def periods(text: str) -> set[str]:
        return {
            (part["name"] or "")[:3].lower() or part[0].lower() for part in PERIOD.finditer(text)
        }

    labels = dated_labels(query, literals)
    others = (n for n in query.tree.find_all(exp.Identifier, exp.Literal) if n not in labels)
    picked = {period for node in others for period in periods(node.name)}
    if query.tree.find(exp.If, exp.Filter, exp.Pivot):  # It may pick them by number.
        return []
    return [node for node in labels if not periods(node.name) & picked]


def _with_its_days(label: str, bare: str, moves: Moves) -> str:
    """For one such as '7-13 Dec', whose numbers are the first and last day between two edges."""
    numbers = [int(number) for number in re.findall(r"\d+", PERIOD.sub(" ", label))]
    now = {a.day: b.day for old, new in moves for a, b in zip(old.edges, new.edges, strict=True)}
    for first, after in combinations(sorted(now), 2):
        if numbers == [first.day, (after - DAY).day]:
            days = (written(day, "%-d %b %Y") for day in (now[first], now[after] - DAY))
            return f"{bare} {' to '.join(days)}".strip()
    starts = [now[day] for day in now if numbers == [day.day]]
    return f"{bare} {written(starts[0], '%-d %b %Y')}".strip() if len(starts) == 1 else ""


def _relabelled(label: str, moves: Moves) -> str | None:
    """With the period that has taken the place of the one it names; None if that is unclear."""
    parts = list(PERIOD.finditer(label))

    def as_of(part: re.Match[str], day: date) -> str:
        if part["name"]:
            name = day.strftime("%b" if len(part[0]) == 3 else "%B")
            return name.lower() if part[0].islower() else name
        if part["week"]:
            return re.sub(r"\d+", day.strftime("%V"), part[0])
        month = f"{part[0][4]}%m" if part["month"] else ""
        return written(day, f"{part[0][0]}%q" if part["quarter"] else f"%Y{month}")

    has_days = re.search(r"\d", PERIOD.sub("", label))
    is_monthly = any(part["name"] or part["month"] for part in parts)
    for old, new in moves:
        was, now = old.edges[0], new.edges[0]
        if all(as_of(part, was.day).lower() == part[0].lower() for part in parts):
            if was.unit and (has_days or (is_monthly and was.unit not in MONTHS_IN)):
                return None
            return PERIOD.sub(lambda part, day=now.day: as_of(part, day), label)  # type: ignore[misc]
    return None
