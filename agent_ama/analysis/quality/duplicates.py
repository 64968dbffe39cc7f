"""Rows that are there twice, and keys that stand for more than one row."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import comb, prod, sqrt

from agent_ama.analysis.quality.scan import Fault, Scan, examples, rows
from agent_ama.events import Cell, Result
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.tables import TableMeaning
from agent_ama.support.text import counted, name_key, spoken, unique_names

UNIQUE_SHARE = 0.8
UNIQUE_SHARE_IF_UNSURE = 0.95
MIN_COLUMNS_BESIDE_A_KEY = 3
_COLUMNS_WEIGHED = 8
_MIN_PAIRS = 10
_MOST_BY_CHANCE = 0.05


def find(scan: Scan) -> Iterator[Fault]:
    meaning = scan.meaning
    names, primary, key = list(meaning.kinds), meaning.table.primary_key, meaning.key
    is_told_apart = key is not None and bool(primary or not _repeated(scan, key))
    if not (primary or is_told_apart):
        yield from _copies(scan, names, "")
    elif key and _says_much([name for name in names if name != key], meaning):
        yield from _copies(scan, [name for name in names if name != key], key)
    for name in names:
        if name == key and not is_told_apart:
            yield from _shared_key(scan, name, UNIQUE_SHARE if meaning.is_its_id(name) else 0.9)
        elif name != key and name not in primary and _is_another_key(meaning, name):
            yield from _shared_key(scan, name, UNIQUE_SHARE_IF_UNSURE)


def _says_much(names: Sequence[str], meaning: TableMeaning) -> bool:
    """Two copies of a film in one shop are alike but for their numbers, and rightly so."""
    varied = [name for name in names if len(meaning.held(name).values) > 1]
    facts = [
        n
        for n in varied
        if n not in meaning.links and (n not in meaning.dates or n == meaning.event_date)
    ]
    # Accounts that were opened in one minute and have spent nothing are not one account.
    says_who_or_what = any(
        meaning.column(n).role not in ("measure", "date", "flag") for n in varied
    )
    return len(varied) >= MIN_COLUMNS_BESIDE_A_KEY and len(facts) > 1 and says_who_or_what


def _is_another_key(meaning: TableMeaning, name: str) -> bool:
    if name in meaning.links or (meaning.table.lines and meaning.table.lines.key == name):
        return False
    is_a_product = name_key(name) == "sku" and not meaning.event_date
    is_a_person = spoken(name) in ("email", "e mail", "email address") and not meaning.amount
    return meaning.is_its_id(name) or is_a_product or is_a_person


def _repeated(scan: Scan, name: str) -> bool:
    column = scan.quote(name)
    sql = f"SELECT 1 FROM {scan.source} GROUP BY {column} HAVING COUNT(*) > 1 LIMIT 1"
    return bool(scan.run(sql).rows)


def _compared(scan: Scan, name: str) -> tuple[str, str]:
    """What to group a column by, and how to show it then. Not every type can be compared."""
    if scan.meaning.kinds[name] in ("integer", "number", "date"):
        return scan.quote(name), scan.quote(name)
    if scan.database.dialect == "mysql":
        return scan.exact(name), f"MIN({scan.quote(name)}) AS {scan.quote(name)}"
    return scan.exact(name), f"{scan.exact(name)} AS {scan.quote(name)}"


def _copies(scan: Scan, names: Sequence[str], key: str) -> Iterator[Fault]:
    groups, shown = zip(*(_compared(scan, name) for name in names), strict=True)
    copies = scan.quote(unique_names([*names, key, "copies"])[-1])
    first = [f"MIN({scan.text(key)}) AS {scan.quote(key)}"] if key else []

    def alike(also: Sequence[str]) -> str:
        return (
            f"SELECT {', '.join([*first, *shown])}, COUNT(*) AS {copies} "
            f"FROM {scan.source_with(also)} "
            f"GROUP BY {', '.join([*groups, *map(scan.exact, also)])} HAVING COUNT(*) > 1"
        )

    by_chance = _pairs_by_chance(scan, names)
    is_of_lines = _has_quantities_sold(scan)
    if by_chance > _MOST_BY_CHANCE * scan.size and not is_of_lines:
        return
    # Payments with two cards are not copies. A secret is named only if it tells rows apart.
    secrets = sorted(scan.profile.secrets.get(scan.name, ()))
    sql, stricter = alike(()), alike(secrets)
    if secrets and _tally(scan, sql, copies) != _tally(scan, stricter, copies):
        sql = stricter
    but = f" apart from {key}" if key else ""

    def say(found: Result) -> str:
        verb = "appears" if found.total_rows == 1 else "appear"
        how = f", with another {key} each time" if key else ""
        return f"{rows(found)} {verb} more than once{how}{scan.which(found)}."

    left_out = (
        len({*scan.meaning.kinds, *secrets}) < len(scan.meaning.table.columns)
        or scan.database.is_restricted
    )
    how = f"Rows that are the same in every column{' checked' if left_out else ''}{but}"
    fault = scan.fault("Duplicate rows", f"{sql} ORDER BY {copies} DESC, 1", how, [], say)
    is_a_line_again = is_of_lines and fault.count <= _MOST_BY_CHANCE * scan.size
    if is_a_line_again or _is_beyond_chance(fault.count, by_chance):
        yield fault


def _tally(scan: Scan, sql: str, copies: str) -> list[Cell]:
    return scan.totals(["COUNT(*)", f"SUM({copies})"], f"({sql}) AS found")


def _has_quantities_sold(scan: Scan) -> bool:
    """On the lines of an invoice, a second of one thing raises the quantity and adds no line."""
    measures = model_of(scan.profile).measures(scan.name)
    return any(measure.operation == "distinct" for measure in measures)


def _is_beyond_chance(found: int, expected: float) -> bool:
    """Generous to chance, whose estimate is rough."""
    return found > 3 * expected + 6 * sqrt(expected)


def _pairs_by_chance(scan: Scan, names: Sequence[str]) -> float:
    """How many pairs of rows would be alike by accident, as two sales of one coffee are.

    Each column agrees as often as it does, in the sample, where the column that it most
    depends on agrees.
    """
    samples = [sample for name in names if (sample := scan.meaning.held(name).sample)]
    distinct = list(dict.fromkeys(zip(*samples, strict=False)))
    if len(distinct) < 2:
        return scan.size
    columns = sorted(zip(*distinct, strict=True), key=_pairs)[:_COLUMNS_WEIGHED]
    shares = []
    for position, column in enumerate(columns):
        given = [
            (_pairs(list(zip(column, other, strict=True))) + 0.5) / pairs
            for other in columns[:position]
            if (pairs := _pairs(other)) >= _MIN_PAIRS
        ]
        shares.append(min(1, max(given, default=(_pairs(column) + 0.02) / comb(len(distinct), 2))))
    chance = min([prod(shares), *_if_kept_apart(columns, shares)])
    # Where rows come in order of date, only those near each other can be alike.
    partners = len(distinct) if any(map(_is_in_order, columns)) else scan.size
    return chance * scan.size * partners / 2


def _if_kept_apart(columns: Sequence[Sequence[Cell]], shares: Sequence[float]) -> Iterator[float]:
    """The chance again, if the first column avoids another, as a pupil takes each course once.

    Were it not so, rows would often agree in those two and differ in the rest.
    """
    pairs = _pairs(columns[0])
    for position in range(1, len(columns) if pairs >= _MIN_PAIRS else 0):
        rest = prod(share for at, share in enumerate(shares) if at not in (0, position))
        if rest <= 0.5:
            near_misses = _pairs(list(zip(columns[0], columns[position], strict=True)))
            yield shares[0] * (near_misses + 0.5) / pairs * rest / (1 - rest)


def _pairs(cells: Sequence[object]) -> int:
    return sum(comb(count, 2) for count in Counter(cells).values())


def _is_in_order(cells: Sequence[Cell]) -> bool:
    return 2 < len(set(cells)) > 0.8 * sum(a != b for a, b in pairwise(cells))


def _shared_key(scan: Scan, name: str, unique_share: float) -> Iterator[Fault]:
    """Exact copies have a finding of their own, so each counts here as one row."""
    column = scan.quote(name)
    filled = f"TRIM({scan.text(name)}) <> ''"
    sql = f"SELECT COUNT(DISTINCT {scan.exact(name)}), COUNT(*) FROM {scan.source} WHERE {filled}"
    keys, total = (int(cell or 0) for cell in scan.run(sql).rows[0])
    if keys == total or keys < unique_share * total:
        return
    key = scan.meaning.key
    groups = (_compared(scan, n)[0] for n in scan.meaning.kinds if n == name or n != key)
    repeated = (
        f"SELECT {scan.exact(name)} FROM {scan.source} WHERE {filled} "
        f"GROUP BY {scan.exact(name)} HAVING COUNT(*) > 1"
    )
    versions = (
        f"SELECT MIN({scan.text(name)}) AS {column} FROM {scan.source} "
        f"WHERE {scan.exact(name)} IN ({repeated}) GROUP BY {', '.join(groups)}"
    )
    shared = (
        f"SELECT {scan.exact(name)} FROM ({versions}) AS versions "
        f"GROUP BY {scan.exact(name)} HAVING COUNT(*) > 1"
    )
    yield scan.fault(
        f"Repeated {name}",
        scan.rows_where(f"{scan.exact(name)} IN ({shared})", column),
        f"Rows that have the same {name} as another, but differ from it",
        [name],
        lambda found: (
            f"{counted(found.total_rows or 0, 'different row')} share their {name} with another "
            f"(such as {examples(found, name)})."
        ),
    )
