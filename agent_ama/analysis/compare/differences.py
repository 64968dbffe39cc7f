"""SQL for `ama_differences`: the rows of two editions that are gone, added or changed.

For shared column N, `aN` is the old value, `bN` the new one, and `dN` is 1 if they differ.
"""

from agent_ama.analysis.compare.keys import Key
from agent_ama.analysis.compare.sides import Pair, Sides

_SAME = {"sqlite": " IS ", "mysql": " <=> "}
_OLDS = "COUNT(CASE WHEN side = 0 THEN 1 END)"


def differences(sides: Sides, key: Key) -> str:
    """A WITH clause. A row is `unclear` if it could be the counterpart of several."""
    pairs = _joined(sides, key) if _can_join(sides, key) else _left_over(sides, key)
    flags = ", ".join(
        f"{0 if pair in key.replaces else _differs(n, pair)} AS d{n}"
        for n, pair in enumerate(sides.shared)
    )
    every_flag = ", ".join(f"d{n}" for n in range(len(sides.shared)))
    return (
        f"WITH {pairs},\nama_differences AS (SELECT * FROM (SELECT p.*, {flags} "
        f"FROM ama_pairs AS p) AS f WHERE kind <> 'changed' OR 1 IN ({every_flag}))"
    )


def _differs(n: int, pair: Pair) -> str:
    same = f"a{n} = b{n} OR (a{n} IS NULL AND b{n} IS NULL)"
    if pair.is_number and any(column.kind == "number" for column in pair.stored):
        same += f" OR ABS(a{n} - b{n}) < 1e-14 * ABS(a{n})"  # Exports keep 15 digits.
    return f"CASE WHEN {same} THEN 0 ELSE 1 END"


def _can_join(sides: Sides, key: Key) -> bool:
    """SQLite and MariaDB try every pair of rows, unless they have an index or can make one."""
    database = sides.database
    if not key.is_clean or key.is_a_name:
        return False
    if database.dialect not in ("sqlite", "mysql"):
        return True
    return all(
        part.is_as_stored(side)
        and column.type == part.stored[0].type
        and not column.table.table.is_view
        and (database.dialect == "sqlite" or column.name in column.table.table.primary_key[:1])
        for part in key.parts
        for side, column in enumerate(part.stored)
    )


def _joined(sides: Sides, key: Key) -> str:
    (old, new), first = sides.sources, key.parts[0].sql
    on = " AND ".join(" = ".join(part.sql) for part in key.parts)
    values = ", ".join(
        f"{pair.sql[0]} AS a{n}, {pair.sql[1]} AS b{n}" for n, pair in enumerate(sides.shared)
    )
    # Unchanged rows are dropped here, by the engine's quickest test.
    same = _SAME.get(sides.database.dialect, " IS NOT DISTINCT FROM ")
    tests = [
        same.join(pair.sql) for pair in sides.shared if pair not in (*key.parts, *key.replaces)
    ]
    unchanged = " AND ".join((f"{first[1]} IS NOT NULL", *(f"({test})" for test in tests)))
    return (
        f"ama_pairs AS (SELECT CASE WHEN {first[1]} IS NULL THEN 'gone' ELSE 'changed' END "
        f"AS kind, 0 AS unclear, {values} FROM {old} LEFT JOIN {new} ON {on} "
        f"WHERE NOT ({unchanged})\nUNION ALL "
        f"SELECT 'added', 0, {values} FROM {new} LEFT JOIN {old} ON {on} WHERE {first[0]} IS NULL)"
    )


def _left_over(sides: Sides, key: Key) -> str:
    """Equal rows cancel out, copy for copy. Two that are then alone with a key are one thing."""
    numbers = range(len(sides.shared))
    stacked = "\nUNION ALL ".join(
        f"SELECT {side} AS side, "
        + ", ".join(f"{pair.sql[side]} AS v{n}" for n, pair in enumerate(sides.shared))
        + f" FROM {source}"
        for side, source in enumerate(sides.sources)
    )
    shown = ", ".join(f"v{n}" for n in numbers)
    every = ", ".join(f"v{n}" for n in numbers if sides.shared[n] not in key.replaces)
    left = (
        f"ama_both AS ({stacked}),\nama_left AS (SELECT side, {shown} FROM (SELECT t.*, "
        f"ROW_NUMBER() OVER (PARTITION BY {every} ORDER BY side) AS place, "
        f"{_OLDS} OVER (PARTITION BY {every}) AS olds, COUNT(*) OVER (PARTITION BY {every}) "
        "AS copies FROM ama_both AS t) AS c "
        "WHERE (side = 0 AND place + olds > copies) OR (side = 1 AND place > 2 * olds))"
    )
    kind = "WHEN side = 0 THEN 'gone' ELSE 'added' END AS kind"
    if not key.parts:
        values = ", ".join(f"v{n} AS a{n}, v{n} AS b{n}" for n in numbers)
        return f"{left},\nama_pairs AS (SELECT CASE {kind}, 0 AS unclear, {values} FROM ama_left)"
    parts = [f"v{sides.shared.index(part)}" for part in key.parts]
    by_key = f"PARTITION BY {', '.join(key.of(part, sides.database.dialect) for part in parts)}"
    following = ", ".join(f"LEAD(v{n}) OVER ({by_key} ORDER BY side) AS n{n}" for n in numbers)
    paired = f"alike = 2 AND olds = 1 AND ({' OR '.join(f'{v} IS NOT NULL' for v in parts)})"
    values = ", ".join(
        f"v{n} AS a{n}, CASE WHEN side = 0 THEN n{n} ELSE v{n} END AS b{n}" for n in numbers
    )
    return (
        f"{left},\nama_pairs AS (SELECT CASE WHEN {paired} THEN 'changed' {kind}, "
        f"CASE WHEN olds > 0 AND olds < alike AND NOT ({paired}) THEN 1 ELSE 0 END AS unclear, "
        f"{values} FROM (SELECT t.*, {following}, COUNT(*) OVER ({by_key}) AS alike, "
        f"{_OLDS} OVER ({by_key}) AS olds FROM ama_left AS t) AS k "
        f"WHERE side = 0 OR NOT ({paired}))"
    )
