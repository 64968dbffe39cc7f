"""The words and SQL that fill a pattern's slots, for one question about one made-up database."""

import calendar
import random
import re
from dataclasses import dataclass, field

from training import date_sql
from training.themes import Column, Dataset

_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 8: "8", 10: "ten"}
_TERMS = ("key", "priority", "gold", "notable", "headline", "tier-one", "watchlist", "major")


@dataclass(frozen=True)
class Filter:
    words: str
    sql: str
    column: Column


def plural(noun: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith(("s", "ch")) else "s")


@dataclass
class Slots:
    """Slots are filled when first asked for, by the method that lists them. A LookupError means
    that the data has nothing to fill one with."""

    data: Dataset
    rng: random.Random
    filled: dict[str, str] = field(default_factory=dict)
    filters: list[Filter] = field(default_factory=list)
    taken: list[Column] = field(default_factory=list)
    is_series: bool = False

    def __getitem__(self, slot: str) -> str:
        if slot in ("f", "g", "u"):
            return "".join(f" {one.words}" for one in self.filters)
        if slot in ("W", "AND"):
            tests = " AND ".join(one.sql for one in self.filters)
            return f" {'WHERE' if slot == 'W' else slot} {tests}" if tests else ""
        if slot not in self.filled:
            self.refill(slot)
        return self.filled[slot]

    def refill(self, slot: str) -> None:
        names, fill = next(pair for pair in _FILLERS.items() if slot in pair[0].split())
        self.filled |= dict(zip(names.split(), map(str, fill(self)), strict=True))

    def _take(self, *roles: str) -> Column:
        free = [c for c in self.data.having(*roles) if c not in self.taken]
        self.taken.append(column := self.rng.choice(free))
        return column

    def _said(self, column: Column) -> str:
        return self.rng.choice(column.spoken)

    def _typed(self, value: str) -> str:
        return value.lower() if self.rng.random() < 0.4 else value

    def table(self) -> tuple:
        return "«from»", "«all»", self.data.table_name, self.data.row, plural(self.data.row)

    def measure(self) -> tuple:
        rng, having, rows = self.rng, self.data.having, plural(self.data.row)
        options = [(f"number of {rows}", "COUNT(*)", "")]
        for column in having("sum", "qty", "cost"):
            total = rng.choice(("total ", "total ", "")) + self._said(column)
            options += [(total, f"SUM({column})", "")] * 2
        column = rng.choice(having("sum", "qty", "price", "avg"))
        for one in (column, *having("avg")):
            word = rng.choice(("average", "average", "mean", "avg"))
            options.append((f"{word} {self._said(one)}", f"AVG({one})", ""))
        if having("price"):
            product = f"SUM({having('qty')[0]} * {having('price')[0]})"
            words = rng.choice(("revenue", "total revenue", "income", "turnover"))
            options += [(words, product, "revenue")] * 3
        if having("cost"):
            options.append(("profit", f"SUM({having('sum')[0]} - {having('cost')[0]})", "profit"))
        words, sql, alias = rng.choice(options)
        return words, f"{sql} AS {alias}" if alias else sql, alias or sql

    def number(self) -> tuple:
        column = self._take("sum", "qty", "price", "avg")
        middle = f"MEDIAN({column})"
        if self.data.dialect == "postgres":
            middle = f"PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {column})"
        return self._said(column), column, middle, self._round(column)

    def amount(self) -> tuple:
        column = self._take("sum", "qty")
        return self._said(column), column, self._round(column) * 3

    def _round(self, column: Column) -> int:
        low, high = map(float, column.kind.rstrip("?").split(".."))
        return int(float(f"{self.rng.uniform(low, (low + high) / 2) + 1:.1g}"))

    def group(self, *roles: str) -> tuple:
        words = self._said(column := self._take(*roles))
        return words, plural(words), column, re.sub(r"\W", "_", words)

    def category(self) -> tuple:
        words, _, column, alias = self.group("by", "of")
        one, other = self.rng.sample(self.data.values(column), 2)
        return words, column, alias, self._typed(one), f"'{one}'", self._typed(other), f"'{other}'"

    def condition(self, *roles: str) -> tuple:
        column = self._take(*(roles or ("state", "flag")))
        if column.role == "flag":
            yes, no = self.data.truths(column)
            return self._said(column), f"{column} = {yes}", f"{column} = {no}"
        value = self.rng.choice(self.data.values(column))
        return value.lower(), f"{column} = '{value}'", f"{column} != '{value}'"

    def dates(self) -> tuple:
        day, dialect = self.data.having("date")[0], self.data.dialect
        unit = self.rng.choice(("month", "month", "month", "year", "year", "quarter", "week"))
        units = (date_sql.period(one, day, dialect) for one in (unit, "month", "weekday"))
        return day, unit, *units, calendar.month_name[self.rng.randint(1, 12)]

    def years(self) -> tuple:
        day, (first, last) = self.data.having("date")[0], self.data.span
        year = self.rng.choice(range(first.year + 1, last.year + 1))
        tests = (date_sql.in_year(y, day, self.data.dialect) for y in (year, year - 1))
        return year, year - 1, *tests

    def duration(self) -> tuple:
        start, end = self.data.having("date")[0], self.data.having("end")[0]
        unit = "days" if start.kind == "date" else self.rng.choice(("hours", "minutes"))
        taken = date_sql.between(start, end, unit, self.data.dialect)
        return start.spoken[0], end.spoken[0], end, unit, taken

    def count(self) -> tuple:
        number = self.rng.choice(list(_NUMBERS))
        return self.rng.choice((number, number, _NUMBERS[number])), number

    def jargon(self) -> tuple:
        term, letters = self.rng.choice(_TERMS), "".join(self.rng.sample("BCGKMPQRTVWX", 3))
        return term, term.capitalize(), letters, self.rng.choice(self.data.lacking)

    def new_filter(self, *, may_be_dated: bool = True, like: Column | None = None) -> Filter:
        rng, data = self.rng, self.data
        free = data.having("by", "of", "who", "state", "flag", "sum", "avg")
        free = [c for c in free if c not in self.taken]
        dated = [c for c in data.having("date") if may_be_dated and c not in self.taken]
        column = like or rng.choice(dated if dated and rng.random() < 0.5 else free)
        self.taken.append(column)
        if column.role == "date":
            period = date_sql.some_period(
                column, data.span, data.dialect, rng, is_long=self.is_series
            )
            return Filter(*period, column)
        said = self._said(column)
        if column.role in ("sum", "avg"):
            words, sign = rng.choice(
                (("over", ">"), ("above", ">"), ("under", "<"), ("of at least", ">="))
            )
            limit = self._round(column)
            return Filter(f"with {said} {words} {limit}", f"{column} {sign} {limit}", column)
        rows = plural(data.row)
        if column.role == "flag":
            word, truth = rng.choice(list(zip(("", "not "), data.truths(column), strict=True)))
            return Filter(f"among those that are {word}{said}", f"{column} = {truth}", column)
        value, other = rng.sample(data.values(column), 2)
        typed, luck = self._typed(value), rng.random()
        if luck < 0.12:
            words = rng.choice(("excluding", "apart from", "not counting"))
            return Filter(f"{words} {typed}", f"{column} != '{value}'", column)
        if luck < 0.2:
            words = f"for {typed} or {self._typed(other)}"
            return Filter(words, f"{column} IN ('{value}', '{other}')", column)
        forms = [f"for {typed}", f"where the {said} is {typed}", f"for the {typed} {said}"]
        if column.role == "state":
            forms = [f"for {value.lower()} {rows}", f"with {said} {typed}"]
        elif column.kind in ("city", "country"):
            forms = [f"in {typed}", f"for {typed}"]
        return Filter(rng.choice(forms), f"{column} = '{value}'", column)


_FILLERS = {
    "F ALL table row rows": Slots.table,
    "K": lambda slots: slots.data.having("key")[:1] or [slots.data.having("date")[0]],
    "m M O": Slots.measure,
    "x X MEDIAN limit": Slots.number,
    "s S big": Slots.amount,
    "s2 S2 big2": Slots.amount,
    "d ds D d_": lambda slots: slots.group("by", "of", "who", "state"),
    "e es E e_": lambda slots: slots.group("who"),
    "c C c_ v V v2 V2": Slots.category,
    "is IS IS_NOT": Slots.condition,
    "T p P MONTH WEEKDAY month": Slots.dates,
    "y y0 IN_Y IN_Y0": Slots.years,
    "started ended END unit TAKEN": Slots.duration,
    "n N": Slots.count,
    "term Term abbreviation lacking": Slots.jargon,
}
