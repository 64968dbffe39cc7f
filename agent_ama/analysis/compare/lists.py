"""Match two kinds of list, such as invoices and payments, and compare their amounts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from agent_ama.analysis.compare.account import (
    EXAMPLE_ROWS,
    Amount,
    Finding,
    Totals,
    answer,
    count_of,
    examples,
    reconcile,
    rounded,
    sum_of_all,
    too_few_match,
    total,
)
from agent_ama.analysis.compare.sides import Pair, Sides
from agent_ama.analysis.queries import headed, quick_sum, run
from agent_ama.events import Answer, Evidence, Result
from agent_ama.support.text import counted, listed, name_key, stems
from agent_ama.vocabulary.column_words import STATES
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import say

_DIFFER = "Amounts differ"
_TELLING_SHARE = 0.2
_TOLD = 10  # More than any names can score.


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
        f"{found[side]:,} of {counted(sizes[side], 'row')} of {names[side]} "
        f"{'has' if found[side] == 1 else 'have'} a match in {names[1 - side]}."
        for side in (0, 1)
    )
    doubts, notes = too_few_match(sides, max(found), sizes), [lists.how]
    if lists.amounts:
        first, second = (lists.said(n, totals.amounts[f"All of {names[n]}"]) for n in (0, 1))
        verdict = f"differ for {differ:,}, and " if differ else "agree for every match, and "
        headline += f" The amounts {verdict if matched else ''}total {first} against {second}."
        if differ > 2 and 2 * differ > matched:
            doubts.append(f"Most amounts differ, so {listed(lists.amounts)} may not be comparable.")
        notes += [
            f"Several rows of {name} for one {link[0].names[side]} were added up."
            for side, name in enumerate(names)
            if found[side] > matched
        ]
        notes += sides.mixed_units(lists.amounts)
        notes += [
            f"Every row of {table.table.name} counts, whatever its {name}."
            for table in sides.tables[1:]
            for name in table.groups
            if stems(name) & STATES
        ]
    else:
        notes.append("They have no amounts of one kind to compare.")
    summary = Evidence(f"How {names[0]} and {names[1]} match", totals.result, lists.how)
    return answer(headline, findings, summary, doubts, notes)


def _amounts(sides: Sides) -> Sequence[str]:
    """One of each side: two sums of money, two of one name, or money and what may be money.

    An invoice has a net, a tax and a gross. The one that is paid shares its figures.
    """

    def likelihood(names: Sequence[str]) -> int:
        hints = list(map(name_hints, names))
        money = sum(hint.may_be_money for hint in hints)
        if any(t.column(n).basis == "user" for t, n in zip(sides.tables, names, strict=True)):
            return _TOLD
        is_counted = any(hint.is_quantity or hint.is_count or hint.time_unit for hint in hints)
        return 2 * (name_key(names[0]) == name_key(names[1])) + (0 if is_counted else money**2)

    def agreement(names: Sequence[str]) -> float:
        both = zip(sides.tables, names, strict=True)
        ours, theirs = ({*filter(None, table.held(name).values)} for table, name in both)
        share = len(ours & theirs) / max(len(ours), len(theirs), 1)
        return share if share >= _TELLING_SHARE else 0

    pairs = filter(likelihood, product(sides.amounts(0), sides.amounts(1)))
    return max(pairs, key=lambda names: (agreement(names), likelihood(names)), default=())


class _Lists:
    def __init__(self, sides: Sides, link: Sequence[Pair]) -> None:
        self.sides, self.link, self.database = sides, link, sides.database
        self.amounts = _amounts(sides)
        for pair in link:
            pair.loosen()
        by = (listed([pair.names[side] for pair in link]) for side in (0, 1))
        self.how = f"Rows were matched by {' = '.join(dict.fromkeys(by))}"
        self.how += ", whatever its capitals and spaces" * any(pair.is_loose for pair in link)
        if self.amounts:
            one, other = (f"{a} in {n}" for a, n in zip(self.amounts, sides.names, strict=True))
            self.how += f", and {one} was set against {other}"
        self.how += "."
        self.values = [sides.stored(n, name).as_number() for n, name in enumerate(self.amounts)]
        self.keys = [f"k{n}" for n in range(len(link))]
        self.change = rounded(self.database, "m1 - m0")
        self.differs = f"m0 <> m1 AND {self.change} <> 0"

    def _label(self, side: int) -> list[str]:
        return [name for name in self.sides.tables[side].label if name in self.sides.open[side]]

    def matches(self, labelled: int | None = None) -> str:
        """A row for each key that both have: each side's rows and amount, and one side's label."""

        def by_key(side: int) -> str:
            keys, value = [pair.sql[side] for pair in self.link], [*self.values, "0", "0"][side]
            names = self._label(side) if side == labelled else []
            labels = [self.sides.stored(side, name).as_text(is_text=False) for name in names]
            count, rest = "1", self.sides.sources[side]
            if not self.sides.is_primary_key(side, self.link):
                count, value = "COUNT(*)", f"{quick_sum(self.database)}({value})"
                labels = [f"MIN({label})" for label in labels]
                rest += f" GROUP BY {', '.join(str(n + 1) for n in range(len(keys)))}"
            columns = [f"{sql} AS {name}" for sql, name in zip(keys, self.keys, strict=True)]
            columns += [f"{count} AS n{side}", f"COALESCE({value}, 0) AS m{side}"]
            columns += [f"{label} AS l{n}" for n, label in enumerate(labels)]
            return f"(SELECT {', '.join(columns)} FROM {rest}) AS g{side}"

        on = " AND ".join(f"g0.{key} = g1.{key}" for key in self.keys)
        return f"{by_key(0)}\nJOIN {by_key(1)} ON {on}"

    def totals(self) -> Totals:
        figures = ["COUNT(*) AS paired", f"{count_of(self.differs)} AS differ"]
        for side in (0, 1):
            figures.append(f"COALESCE({quick_sum(self.database)}(n{side}), 0) AS found{side}")
            figures.append(f"{sum_of_all(self.database, f'm{side}')} AS sum{side}")
        first, second = self.sides.names
        steps = {
            f"All of {first}": ("n0", "m0"),
            f"Only in {first}": ("n0 - found0", "sum0 - m0"),
            f"Matched in {first}": ("found0", "sum0"),
            **({_DIFFER: ("differ", "sum1 - sum0")} if self.amounts else {}),
            f"Matched in {second}": ("found1", "sum1"),
            f"Only in {second}": ("n1 - found1", "m1 - sum1"),
            f"All of {second}": ("n1", "m1"),
        }
        query = f"SELECT {', '.join(figures)} FROM {self.matches()}"
        amount = Amount(self.amounts[0], self.values) if self.amounts else None
        return reconcile(self.sides, "", query, steps, amount, ("paired", "differ"))

    def said(self, side: int, amount: float) -> str:
        return total(self.sides.field(side, self.amounts[side]), amount)

    def unmatched(self, side: int, totals: Totals) -> Finding:
        sides = self.sides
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
        naming = self._label(side) or [pair.names[side] for pair in self.link]
        lead = "" if self._label(side) else listed(naming)
        texts = [
            " ".join(say(sides.field(side, n), row[sides.open[side].index(n)]) for n in naming)
            for row in found.rows
        ]
        has = "has" if count == 1 else "have"
        sentence = f"{counted(count, 'row')} of {name} {has} no match in {other}"
        if self.amounts:
            sentence += f", for {self.said(side, totals.amounts[title] * (side or -1))}"
        return sentence + examples(texts, count, lead), Evidence(title, found, self.how)

    def differing(self, totals: Totals) -> Finding:
        sides, count = self.sides, totals.rows[_DIFFER]
        side = int(not self._label(0) and bool(self._label(1)))
        labels, keys = self._label(side), [f"g{side}.{key}" for key in self.keys]
        naming = [(pair.names[side], key) for key, pair in zip(keys, self.link, strict=True)]
        naming += [(name, f"l{n}") for n, name in enumerate(labels)]
        figures = [
            (f"{name} {self.amounts[n]}", rounded(self.database, f"m{n}"))
            for n, name in enumerate(sides.names)
        ]
        columns = headed(self.database, [*naming, *figures, ("Difference", self.change)])
        found = self._first_rows(
            f"SELECT {columns} FROM {self.matches(side)} WHERE {self.differs} "
            f"ORDER BY ABS({self.change}) DESC, {', '.join(keys)}",
            count,
        )
        shown = list(enumerate(name for name, _ in naming))[-len(labels) :]
        texts = [
            " ".join(say(sides.field(side, name), row[n]) for n, name in shown)
            + f" ({self.said(0, float(row[-3] or 0))} against {self.said(1, float(row[-2] or 0))})"
            for row in found.rows
        ]
        lead = "" if labels else listed([name for name, _ in naming])
        net = totals.amounts[_DIFFER]
        sentence = (
            f"The amounts differ for {count:,} {'match' if count == 1 else 'matches'}, with "
            f"{self.said(1, abs(net))} {'less' if net < 0 else 'more'} in {sides.names[1]}"
        )
        return sentence + examples(texts, count, lead), Evidence(_DIFFER, found, self.how)

    def _first_rows(self, sql: str, count: int) -> Result:
        found = run(self.database, f"{sql} LIMIT {EXAMPLE_ROWS}", "Fetching examples")
        return replace(found, sql=sql, total_rows=count)
