"""Match two editions on a key, and check that the matched rows are the same things."""

from dataclasses import replace

from agent_ama.analysis.compare.account import (
    Amount,
    count_of,
    reconcile,
    rounded,
    sum_of,
    too_few_match,
)
from agent_ama.analysis.compare.differences import differences
from agent_ama.analysis.compare.keys import Key, find_key, label_of
from agent_ama.analysis.compare.sides import Sides
from agent_ama.analysis.queries import run
from agent_ama.checks.sql.renumbered import are_too_many, name_different_things

CHANGED = "kind = 'changed'"
_NAMES_COMPARED = 5_000
_WORTH_A_LOOK = 0.01
_MIN_TRAITS, _MAX_TRAITS = 3, 30


class Match:
    """The figures of one way to match. `changes` counts the changed rows of each shared column."""

    def __init__(self, sides: Sides, key: Key) -> None:
        self.sides, self.key, self.opening = sides, key, differences(sides, key)
        shared, amounts = sides.shared, sides.amounts(1)
        by_name = {pair.name: pair for pair in shared if pair.is_measure}
        by_old_name = {pair.names[0]: pair for pair in by_name.values()}
        self.amounts = [by_name[name] for name in amounts if name in by_name] or [
            by_old_name[name] for name in sides.amounts(0) if name in by_old_name
        ]
        self.label = label_of(sides, (*key.parts, *key.replaces))
        more = self._more()
        self.totals = reconcile(
            sides,
            self.opening,
            self._figures(more),
            {
                "Before": ("n0", "m0"),
                "Added": ("added", "gained"),
                "Gone": ("gone", "-lost"),
                "Changed": ("changed", "moved"),
                "Unchanged": ("n0 - gone - changed", "0"),
                "After": ("n1", "m1"),
            },
            Amount(self.amounts[0].name, self.amounts[0].sql) if self.amounts else None,
            list(more),
        )
        self.rows = self.totals.rows
        self.matched = self.rows["Changed"] + self.rows["Unchanged"]
        self.changes = {pair: self.count(f"c{n}") for n, pair in enumerate(shared)}

    def count(self, name: str) -> int:
        return int(self.totals.more[name])

    def _more(self) -> dict[str, str]:
        shared = self.sides.shared
        more = {f"c{n}": count_of(f"{CHANGED} AND d{n} = 1") for n in range(len(shared))}
        for n in map(shared.index, self.amounts):
            more[f"s{n}"] = rounded(self.sides.database, sum_of(change_in(n), CHANGED))
        traits = [
            f"d{n}" for n, p in enumerate(shared) if not (p.is_measure or p in self.key.parts)
        ][:_MAX_TRAITS]
        most = max(_MIN_TRAITS, len(traits) // 2 + 1)
        return more | {
            "unclear_rows": count_of("unclear = 1"),
            "renamed": count_of(self._is_renamed()),
            "unlike": count_of(f"{CHANGED} AND {' + '.join(traits) or 0} >= {most}"),
        }

    def _is_renamed(self) -> str:
        flags = " + ".join(f"d{self.sides.shared.index(pair)}" for pair in self.label)
        return f"{CHANGED} AND {flags or 0} > 0"

    def _figures(self, more: dict[str, str]) -> str:
        n = self.sides.shared.index(self.amounts[0]) if self.amounts else None
        old, new, change = ("0",) * 3 if n is None else (f"a{n}", f"b{n}", change_in(n))
        figures = more | {kind: count_of(f"kind = '{kind}'") for kind in ("added", "gone")}
        figures |= {
            "changed": count_of(CHANGED),
            "gained": sum_of(new, "kind = 'added'"),
            "lost": sum_of(old, "kind = 'gone'"),
            "moved": sum_of(change, CHANGED),
        }
        columns = ", ".join(f"{sql} AS {name}" for name, sql in figures.items())
        return f"SELECT {columns} FROM ama_differences"

    def strangers(self) -> int:
        """About how many matched rows are other things: by their names, or else by most columns."""
        renamed = self.count("renamed")
        if not (self.label and self.is_notable(renamed)):
            return self.count("unlike")
        at = [self.sides.shared.index(pair) for pair in self.label]
        names = ", ".join(f"{side}{n}" for side in "ab" for n in at)
        sql = f"{self.opening}\nSELECT {names} FROM ama_differences WHERE {self._is_renamed()}"
        sql += f" LIMIT {_NAMES_COMPARED}"
        rows = run(self.sides.database, sql, "Comparing names", _NAMES_COMPARED).rows
        different = sum(
            any(old and new and name_different_things(old, new) for old, new in parts)
            for parts in (zip(row[: len(at)], row[len(at) :], strict=True) for row in rows)
        )
        return round(renamed * different / max(len(rows), 1))

    def is_notable(self, rows: int) -> bool:
        return rows >= max(2, _WORTH_A_LOOK * self.matched)

    def too_few(self) -> list[str]:
        return too_few_match(self.sides, self.matched, (self.rows["Before"], self.rows["After"]))


def change_in(n: int) -> str:
    # The 0.0 keeps MySQL from refusing a fall in an unsigned column.
    return f"COALESCE(b{n}, 0.0) - COALESCE(a{n}, 0.0)"


def best_match(sides: Sides) -> tuple[Match, Match | None, list[str]]:
    """The match to go by; one that shows how the ids changed, if they did; and the doubts."""
    first = Match(sides, find_key(sides))
    strangers, key = first.strangers(), first.key
    unmatched = min(first.rows["Gone"], first.rows["Added"]) if first.too_few() else 0
    is_suspect = first.is_notable(max(strangers, unmatched, first.count("renamed")))
    is_an_id = any(part.is_id for part in key.parts)
    if is_an_id and is_suspect and (other := find_key(sides, key.parts)).parts:
        trial = Match(sides, other)
        moved = max(trial.changes[part] for part in key.parts)
        is_sound = not are_too_many(trial.count("unlike"), trial.matched)
        if is_sound and trial.is_notable(moved) and 2 * moved >= max(strangers, unmatched):
            second = Match(sides, replace(other, replaces=key.parts))
            is_sure = other.is_a_name and other.parts[0].names[0] in sides.tables[0].label
            doubt = f"The ids have changed, and matching by {other.name} instead is a guess."
            return second, trial, [doubt] * (not is_sure) + second.too_few()
    doubts = first.too_few()
    if are_too_many(strangers, first.matched):
        doubts.append(
            f"{key.name} may not mean the same in both: {strangers:,} of the {first.matched:,} "
            "matched rows look like different things, and nothing else matches them better."
        )
    return first, None, doubts
