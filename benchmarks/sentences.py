"""Put a random wrong figure into true sentences, and count how often it is shown.

    python -m benchmarks.sentences DATA [--seed N] [--rounds N] [--show]

The queries are drawn from the profile of each database in DATA/samples. No model is used. A wrong
figure has the true one's format and is within half of its size, or is another cell of its column.
"""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ama.checks.query_run import QueryRun
from agent_ama.checks.sentence.check import check_sentence
from agent_ama.checks.sentence.grounds import Grounds
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.describe import described
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from agent_ama.sources.query import Query
from agent_ama.vocabulary.names import name_hints
from database import initialize_database

MONTHS = "January February March April May June July August September October November December"


@dataclass(frozen=True)
class Number:
    """`peers` are the other cells that a careless writer might take instead."""

    value: float
    decimals: int = 0
    is_percent: bool = False
    is_german: bool = False
    peers: tuple[float, ...] = ()

    def __str__(self) -> str:
        text = f"{self.value:,.{self.decimals}f}"
        if self.is_german:
            text = text.translate(str.maketrans(",.", ".,"))
        return f"{text}%" if self.is_percent else text

    def wrong(self, chance: random.Random) -> "Number":
        step = 10**-self.decimals
        while True:
            value = abs(self.value + chance.uniform(-1, 1) * max(self.value / 2, 4 * step))
            if self.peers and chance.random() < 0.25:
                value = chance.choice(self.peers)
            if abs(round(value, self.decimals) - self.value) > step * 0.51:
                return replace(self, value=value)


Form = tuple[str, list[Number]]


def _percent(share: float, chance: random.Random, is_german: bool = False) -> Number:
    return Number(abs(share) * 100, chance.choice([0, 0, 1]), is_percent=True, is_german=is_german)


def _number(value: float, peers=(), is_german: bool = False) -> Number:
    return Number(abs(value), 0 if value == int(value) else 2, False, is_german, tuple(peers))


def _ranked(rows, is_whole: bool, chance: random.Random) -> Iterator[Form]:
    """Sentences about (name, amount, records) rows, largest amount first."""
    amounts, counts = [row[1] for row in rows], [row[2] for row in rows]
    (a, x, m), (b, y, _) = (rows[i] for i in sorted(chance.sample(range(len(rows)), 2)))
    first, second = _number(x, amounts), _number(y, amounts)
    yield f"{a} has {{}} and {b} has {{}}.", [first, second]
    yield f"There were {{}} for {a}, against {{}} for {b}.", [first, second]
    yield f"{a} and {b} came to {{}} and {{}} respectively.", [first, second]
    yield f"{a} reached an amount of {{}} from {{}} records.", [first, _number(m, counts)]
    yield f"{a} and {b} together come to {{}}.", [_number(round(x + y, 2))]
    yield f"{a}为{{}}，{b}为{{}}。", [first, second]
    german = [replace(number, is_german=True) for number in (first, second)]
    yield f"Der Wert für {a} liegt bei {{}}, der für {b} bei {{}}.", german
    if x > y > 0:
        yield f"{a} has {{}}, which is {{}} more than {b}.", [first, _number(round(x - y, 2))]
        yield f"The amount for {a} is {{}} higher than for {b}.", [_percent(x / y - 1, chance)]
        yield f"{b} ({{}}) is {{}} below {a}.", [second, _percent(1 - y / x, chance)]
    if amounts[0] > amounts[1] > amounts[2]:
        leaders = [_number(amount, amounts) for amount in amounts[:2]]
        yield f"{rows[0][0]} leads with {{}}, followed by {rows[1][0]} ({{}}).", leaders
    if is_whole:
        total = round(sum(amounts), 2)
        yield f"{a} accounts for {{}} of the total amount.", [_percent(x / total, chance)]
        yield (
            f"{a} has {{}} ({{}}), out of {{}} in all.",
            [first, _percent(x / total, chance), _number(total)],
        )
        yield (
            f"Auf {a} entfallen {{}}, das sind {{}}.",
            [german[0], _percent(x / total, chance, True)],
        )
        yield (
            "The top three make up {} of the amount.",
            [_percent(sum(amounts[:3]) / total, chance)],
        )
        yield (
            "The amounts range from {} to {}.",
            [_number(amounts[-1], amounts), _number(amounts[0], amounts)],
        )
        yield "The total amount is {} across {} groups.", [_number(total), _number(len(rows))]


def _monthly(rows, chance: random.Random) -> Iterator[Form]:
    amounts = [row[1] for row in rows]
    names = [f"{MONTHS.split()[int(row[0][5:]) - 1]} {row[0][:4]}" for row in rows]
    i, j = sorted(chance.sample(range(len(rows)), 2))
    a, b, x, y = names[i], names[j], amounts[i], amounts[j]
    first, second = _number(x, amounts), _number(y, amounts)
    yield f"In {a} the amount was {{}}.", [first]
    if x != y and x > 0:
        verb, word = ("rose", "up") if y > x else ("fell", "down")
        change = _percent(y / x - 1, chance)
        yield (
            f"The amount {verb} from {{}} in {a} to {{}} in {b}, {word} {{}}.",
            [first, second, change],
        )
        yield f"Between {a} and {b} the amount {verb} by {{}}.", [change]
        yield f"Entre {rows[i][0]} et {rows[j][0]}, le montant a varié de {{}}.", [change]
    if j and (before := amounts[j - 1]) not in (0, y):
        word = "up" if y > before else "down"
        yield f"{b} came to {{}}, {word} from {{}}.", [second, _number(before, amounts)]
    if amounts.count(max(amounts)) == 1:
        peak = names[amounts.index(max(amounts))]
        yield f"The amount peaked in {peak} at {{}}.", [_number(max(amounts), amounts)]
    mean = Number(sum(amounts) / len(rows), 1)
    yield "Over the {} months the amount averaged {}.", [_number(len(rows)), mean]


def _one_row(row, chance: random.Random) -> Iterator[Form]:
    whole, part = row
    numbers = [_number(part), _number(whole), _percent(part / whole, chance)]
    yield "{} of {} records match, or {}.", numbers
    yield "Of all records, {} match.", numbers[2:]


def _results(profile: Profile, chance: random.Random) -> Iterator[tuple[QueryRun, list[Form]]]:
    database = profile.database

    def run(sql: str) -> QueryRun:
        query = Query.parse(sql, profile.schema, database.dialect)
        return QueryRun(sql, query, described(database.run(sql), query, model_of(profile)))

    for table in (table for table in profile.schema.tables if not table.is_view):
        held = {c.name: profile.column((table.name, c.name)) for c in table.columns}
        numbers = [
            f"ROUND(SUM(ABS({database.quote(name)})), 2)"
            for name, column in held.items()
            if column.kind in ("integer", "number") and not name_hints(name).is_code
        ]
        for name, column in held.items():
            key, source = database.quote(name), database.quote(table.name)
            amount = chance.choice(["COUNT(*)", *numbers[:4]])
            rest = f"FROM {source} WHERE {key} IS NOT NULL GROUP BY 1 HAVING {amount} > 0"
            is_a_name = all(0 < len(text) < 40 and text[0].isupper() for text in column.texts)
            if column.kind == "text" and column.repeats and is_a_name and len(column.values) > 3:
                limit = chance.choice(["", "", " LIMIT 5"])
                ranked = run(
                    f"SELECT {key}, {amount} AS amount, COUNT(*) AS records {rest} ORDER BY 2 DESC{limit}"
                )
                if len(ranked.result.rows) > 3 and not ranked.result.rows_cut:
                    yield ranked, list(_ranked(ranked.result.rows, not limit, chance))
                value = chance.choice(column.texts).replace("'", "''")
                lone = run(
                    f"SELECT COUNT(*) AS n, SUM(CASE WHEN {key} >= '{value}' THEN 1 ELSE 0 END) AS matching FROM {source}"
                )
                yield lone, list(_one_row(lone.result.rows[0], chance))
            elif column.kind == "date":
                series = run(
                    f"SELECT SUBSTR(CAST({key} AS TEXT), 1, 7) AS month, {amount} AS amount {rest} ORDER BY 1"
                )
                if len(series.result.rows) > 2:
                    yield series, list(_monthly(series.result.rows, chance))


def trials(profile: Profile, chance: random.Random) -> Iterator[tuple[str, str, bool]]:
    """The kind of each sentence tried, its text, and whether it was shown."""
    for run, forms in _results(profile, chance):
        grounds = Grounds(profile, [run])
        for form, numbers in forms:
            variants = [("true sentences", numbers)]
            for index, number in enumerate(numbers):
                kind = "wrong percentages" if number.is_percent else "wrong figures"
                variants.append(
                    (kind, [*numbers[:index], number.wrong(chance), *numbers[index + 1 :]])
                )
            for kind, figures in variants:
                text = form.format(*figures)
                yield kind, text, not check_sentence(text, grounds, saw_rows=True).faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--show", action="store_true", help="print each sentence that is misjudged")
    options = parser.parse_args()
    chance, tried, shown = random.Random(options.seed), Counter(), Counter()
    started = time.monotonic()
    for path in sorted((options.data / "samples").iterdir()):
        with closing(initialize_database([path], Settings())) as database:
            profile = Profile(database)
            for _ in range(options.rounds):
                for kind, text, is_shown in trials(profile, chance):
                    tried[kind] += 1
                    shown[kind] += is_shown
                    if options.show and is_shown != (kind == "true sentences"):
                        print(f"{kind}: {text}")
    for kind, count in sorted(tried.items()):
        print(f"{kind:<18} {shown[kind]:>6,} of {count:>6,} shown  {shown[kind] / count:7.2%}")
    print(f"{time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
