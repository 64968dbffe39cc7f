"""Match two kinds of list, such as invoices and payments, and compare their amounts."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ama.analysis.compare.account import (
    EXAMPLE_ROWS,
    Finding,
    Totals,
    answer,
    count_of,
    examples,
    headed,
    reconcile,
    rounded,
    too_few_match,
    total,
)
from agent_ama.analysis.compare.sides import Pair, Sides, so_many
from agent_ama.analysis.queries import quick_sum, run
from agent_ama.events import Answer, Evidence, Result
from agent_ama.support.text import listed, name_key
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import say

_DIFFER = "Amounts differ"


def match_lists(sides: Sides, link: Sequence[Pair]) -> Answer:
    lists = _Lists(sides, link)
    totals, names = lists.totals(), sides.names
    rows, matched, differ = totals.rows, int(totals.more["paired"]), int(totals.more["differ"])
    sizes = [rows[f"All of {name}"] for name in names]
    alone = [rows[f"Only in {name}"] for name in names]
    findings = [lists.unmatched(side, totals) for side in (0, 1) if alone[side]]
    findings += [lists.differing(totals)] if differ else []
    found = [size - unmatched for size, unmatched in zip(sizes, alone, strict=True)]
    headline = " ".join(
        f"{found[side]:,} of {so_many(sizes[side], 'row')} of {names[side]} "
        f"{'has' if found[side] == 1 else 'have'} a match in {names[1 - side]}."
        for side in (0, 1)
    )
    doubts, notes = too_few_match(sides, max(found), sizes), [lists.how]
    if lists.amounts:
        first, second = (lists.said(n, totals.amounts[f"All of {names[n]}"]) for n in (0, 1))
        verdict = f"differ for {differ:,}" if differ else "agree for every match"
        headline += f" The amounts {verdict}, and total {first} against {second}."
        if differ > 2 and 2 * differ > matched:
            doubts.append(f"Most amounts differ, so {listed(lists.amounts)} may not be comparable.")
        notes += [
            f"Several rows of {name} for one {link[0].names[side]} were added up."
            for side, name in enumerate(names)
            if found[side] > matched
        ]
    else:
        notes.append("They have no amounts of one kind to compare.")
    summary = Evidence(f"How {names[0]} and {names[1]} match", totals.result, lists.how)
    return answer(headline, findings, summary, doubts, notes)


def _amounts(sides: Sides) -> Sequence[str]:
    """One of each side: the main sums of money, or else two columns of one name."""
    ours, theirs = sides.amounts(0), sides.amounts(1)
    pairs = [(one, other) for one in ours for other in theirs]
    money = (pair for pair in pairs if all(name_hints(name).may_be_money for name in pair))
    alike = (pair for pair in pairs if name_key(pair[0]) == name_key(pair[1]))
    return next(money, None) or next(alike, ())


class _Lists:
    """`ama_keys` has a row for each key, with each side's number of rows and its amount."""

    def __init__(self, sides: Sides, link: Sequence[Pair]) -> None:
        self.sides, self.link, self.database = sides, link, sides.database
        self.amounts = _amounts(sides)
        by = (listed([pair.names[side] for pair in link]) for side in (0, 1))
        self.how = f"Rows were matched by {' = '.join(dict.fromkeys(by))}"
        if self.amounts:
            one, other = (f"{a} in {n}" for a, n in zip(self.amounts, sides.names, strict=True))
            self.how += f", and {one} was set against {other}"
        self.how += "."
        self.values = [sides.stored(n, name).as_number() for n, name in enumerate(self.amounts)]
        self.keys = [f"k{n}" for n in range(len(link))]
        self.labels = next(
            ((n, t.label) for n, t in enumerate(sides.tables) if t.label and self._can_show(n)),
            (0, []),
        )
        filled = " AND ".join(f"{key} IS NOT NULL" for key in self.keys)
        self.paired = f"n0 > 0 AND n1 > 0 AND {filled}"
        self.change = rounded(self.database, "m1 - m0")
        self.differs = f"{self.paired} AND m0 <> m1 AND {self.change} <> 0"

    def _can_show(self, side: int) -> bool:
        return set(self.sides.tables[side].label) <= set(self.sides.open[side])

    def opening(self, labels: Sequence[str] = ()) -> str:
        def rows(side: int) -> str:
            columns = [f"{pair.sql[side]} AS k{n}" for n, pair in enumerate(self.link)]
            columns.append(f"{self.values[side] if self.values else 0} AS m")
            for n, name in enumerate(labels):
                is_own = side == self.labels[0]
                label = self.sides.stored(side, name).as_text(is_text=False) if is_own else "NULL"
                columns.append(f"{label} AS l{n}")
            return f"SELECT {side} AS side, {', '.join(columns)} FROM {self.sides.sources[side]}"

        keys, adding = ", ".join(self.keys), quick_sum(self.database)
        figures = [
            f"{count_of(f'side = {n}')} AS n{n}, "
            f"COALESCE({adding}(CASE WHEN side = {n} THEN m END), 0) AS m{n}"
            for n in (0, 1)
        ]
        figures += [f"MIN(l{n}) AS l{n}" for n in range(len(labels))]
        return (
            f"WITH ama_keys AS (SELECT {keys}, {', '.join(figures)} "
            f"FROM ({rows(0)}\nUNION ALL {rows(1)}) AS t GROUP BY {keys})"
        )

    def totals(self) -> Totals:
        figures = [f"{count_of(self.paired)} AS paired, {count_of(self.differs)} AS differ"]
        for name in ("n0", "n1", "m0", "m1"):
            figures.append(f"COALESCE(SUM({name}), 0) AS all_{name}")
            figures.append(f"COALESCE(SUM(CASE WHEN {self.paired} THEN {name} END), 0) AS {name}p")
        first, second = self.sides.names
        steps = {
            f"All of {first}": ("all_n0", "all_m0"),
            f"Only in {first}": ("all_n0 - n0p", "m0p - all_m0"),
            f"Matched in {first}": ("n0p", "m0p"),
            **({_DIFFER: ("differ", "m1p - m0p")} if self.amounts else {}),
            f"Matched in {second}": ("n1p", "m1p"),
            f"Only in {second}": ("all_n1 - n1p", "all_m1 - m1p"),
            f"All of {second}": ("all_n1", "all_m1"),
        }
        source = f"(SELECT {', '.join(figures)} FROM ama_keys) AS d"
        amount = self.amounts[0] if self.amounts else ""
        return reconcile(self.database, self.opening(), source, steps, amount, ("paired", "differ"))

    def said(self, side: int, amount: float) -> str:
        return total(self.sides.field(side, self.amounts[side]), amount)

    def unmatched(self, side: int, totals: Totals) -> Finding:
        sides, table = self.sides, self.sides.tables[side]
        name, other = sides.names[side], sides.names[1 - side]
        ours, theirs = ([pair.sql[n] for pair in self.link] for n in (side, 1 - side))
        source = sides.sources[1 - side]
        if self.database.dialect in ("sqlite", "mysql"):  # They would scan again for each row.
            filled = " AND ".join(f"{key} IS NOT NULL" for key in theirs)
            blank = " OR ".join(f"{key} IS NULL" for key in ours)
            known = f"SELECT {', '.join(theirs)} FROM {source} WHERE {filled}"
            where = f"{blank} OR ({', '.join(ours)}) NOT IN ({known})"
        else:
            on = " AND ".join(" = ".join(pair.sql) for pair in self.link)
            where = f"NOT EXISTS (SELECT 1 FROM {source} WHERE {on})"
        columns = ", ".join(sides.stored(side, column).sql for column in sides.open[side])
        order = [f"ABS(COALESCE({value}, 0)) DESC" for value in self.values[side : side + 1]]
        sql = f"SELECT {columns} FROM {sides.sources[side]} WHERE {where}"
        count = totals.rows[title := f"Only in {name}"]
        found = self._first_rows(f"{sql} ORDER BY {', '.join(order + ours)}", count)
        naming = table.label if table.label and self._can_show(side) else []
        naming = naming or [n for n in sides.open[side] if n == table.key]
        naming = naming or [pair.names[side] for pair in self.link]
        texts = [
            " ".join(say(sides.field(side, n), row[sides.open[side].index(n)]) for n in naming)
            for row in found.rows
        ]
        has = "has" if count == 1 else "have"
        sentence = f"{so_many(count, 'row')} of {name} {has} no match in {other}"
        if self.amounts:
            sentence += f", for {self.said(side, totals.amounts[title] * (side or -1))}"
        return sentence + examples(texts, count), Evidence(title, found, self.how)

    def differing(self, totals: Totals) -> Finding:
        sides, (side, labels), count = self.sides, self.labels, totals.rows[_DIFFER]
        naming = [(key, pair.names[side]) for key, pair in zip(self.keys, self.link, strict=True)]
        naming += [(f"l{n}", name) for n, name in enumerate(labels)]
        figures = [
            (rounded(self.database, f"m{n}"), f"{name} {self.amounts[n]}")
            for n, name in enumerate(sides.names)
        ]
        columns = headed(self.database, [*naming, *figures, (self.change, "Difference")])
        found = self._first_rows(
            f"{self.opening(labels)}\nSELECT {columns} FROM ama_keys WHERE {self.differs} "
            f"ORDER BY ABS({self.change}) DESC, {', '.join(self.keys)}",
            count,
        )
        shown = list(enumerate(name for _, name in naming))[-len(labels) :]
        texts = [
            " ".join(say(sides.field(side, name), row[n]) for n, name in shown)
            + f" ({self.said(0, float(row[-3] or 0))} against {self.said(1, float(row[-2] or 0))})"
            for row in found.rows
        ]
        net = totals.amounts[_DIFFER]
        sentence = (
            f"The amounts differ for {so_many(count, 'match')}, with {self.said(1, abs(net))} "
            f"{'less' if net < 0 else 'more'} in {sides.names[1]}"
        )
        return sentence + examples(texts, count), Evidence(_DIFFER, found, self.how)

    def _first_rows(self, sql: str, count: int) -> Result:
        found = run(self.database, f"{sql} LIMIT {EXAMPLE_ROWS}", "Fetching examples")
        return replace(found, sql=sql, total_rows=count)
