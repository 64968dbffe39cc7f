"""How often `/drivers` names a planted cause, and how often it claims one where there is none.

    python -m benchmarks.drivers_held_out [--seed 1000] [--cases 200] [--keep FOLDER]

The method was tuned on seeds below 4000. Even seeds have a cause in their last period
and odd seeds have none. A cause counts as named only if the claim holds its values and no others.
"""

import argparse
import os
import random
import re
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from datetime import date, timedelta
from itertools import accumulate, pairwise
from pathlib import Path

from main import open_chat

# Tables: header, line, buyer, item, area. Then two columns each of header, buyer and item, and
# the area's one. No value appears in two columns of a trade, so a value identifies its column.
TRADES = [
    ("orders order_lines clients articles depots", "channel:Web,Phone,Counter,Rep payment:Card,Cash,Account trade:Plumber,Roofer,Joiner,Builder,Painter tier:Gold,Silver,Bronze family:Timber,Fixings,Paint,Tools,Pipe,Glass brand:Acorn,Bolt,Crest,Dune region:North,South,East,West"),
    ("visits treatments patients procedures clinics", "referral:Doctor,Self,Hospital shift:Morning,Afternoon,Evening insurer:Medica,Unity,Vital,Shield age_band:Child,Adult,Senior specialty:Dental,Physio,Optical,Skin,Cardiac complexity:Simple,Moderate,Major district:Harbour,Uptown,Valley,Lakeside,Midland"),
    ("shipments parcels shippers services hubs", "carrier:Swift,Falcon,Atlas,Orbit,Comet booking:Portal,Email,Broker industry:Retail,Pharma,Food,Motor contract:Spot,Annual,Framework mode:Road,Rail,Air,Sea handling:Chilled,Fragile,Ordinary country:France,Spain,Poland,Italy,Sweden,Greece"),
    ("bookings tickets members events branches", "device:Mobile,Desktop,Kiosk source:Search,Social,Direct,Newsletter plan:Basic,Plus,Family,Student language:English,Welsh,Polish genre:Comedy,Drama,Opera,Jazz,Dance hall:Studio,Arena,Garden county:Kent,Devon,Essex,Fife"),
]  # fmt: skip
PERIODS = {
    "week": "date({0}, 'weekday 0', '-6 days')",
    "month": "strftime('%Y-%m', {0})",
    "quarter": "strftime('%Y', {0}) || '-Q' || ((strftime('%m', {0}) + 2) / 3)",
    "year": "strftime('%Y', {0})",
}
PLACES = {"table": (0, 1), "joined": (2, 3, 4, 5, 6)}
NO_CAUSE = ("noise", "volume everywhere", "price everywhere")


def starts(period, count, rng):
    """The first day of each period, and of the one after."""
    if period == "week":
        first = date(2023, 1, 2) + timedelta(weeks=rng.randrange(80))
        return [first + timedelta(weeks=i) for i in range(count + 1)]
    step = {"month": 1, "quarter": 3, "year": 12}[period]
    first = 2015 * 12 + step * rng.randrange(36 // step)
    return [date(m // 12, m % 12 + 1, 1) for m in range(first, first + step * count + 1, step)]


class Business:
    """Buyers and items. A row is (order, day, buyer, item, quantity, price, seven values)."""

    def __init__(self, rng, has_whales):
        self.rng = rng
        tables, columns = rng.choice(TRADES)
        self.tables = tables.split()
        self.columns = [c.split(":")[0] for c in columns.split()]
        self.values = [c.split(":")[1].split(",") for c in columns.split()]
        self.weights = [[rng.uniform(1, 4) for _ in values] for values in self.values]
        self.level = {v: rng.lognormvariate(0, 0.35) for values in self.values for v in values}
        self.has_lines = rng.random() < 0.4
        self.spread = rng.choice((0.2, 0.5, 0.8))
        self.areas = self.values[6] * 3
        self.buyers = [
            (self.pick(2), self.pick(3), rng.randrange(len(self.areas)))
            for _ in range(rng.choice((150, 600, 2500)))
        ]
        self.items = [
            (self.pick(4), self.pick(5), rng.lognormvariate(3, 0.5))
            for _ in range(rng.choice((40, 120, 400)))
        ]
        self.activity = [rng.lognormvariate(0, 0.8) for _ in self.buyers]
        self.whales = rng.randint(2, 5) if has_whales else 0
        self.whale_size = rng.choice((10, 25, 60))
        total = sum(self.activity)
        for whale in range(self.whales):
            self.activity[whale] = total * rng.uniform(0.002, 0.01)
        self.demand = list(accumulate(rng.lognormvariate(0, 0.7) for _ in self.items))
        self.wobble = rng.choice((0, 0.15, 0.3))  # Each buyer has good and bad periods.
        self.orders = 0

    def pick(self, column):
        return self.rng.choices(self.values[column], self.weights[column])[0]

    def rows(self, count, start, end):
        rng, rows = self.rng, []
        active = list(accumulate(a * rng.lognormvariate(0, self.wobble) for a in self.activity))
        while len(rows) < count:
            self.orders += 1
            day = str(start + timedelta(rng.randrange((end - start).days)))
            [buyer] = rng.choices(range(len(active)), cum_weights=active)
            *traits, area = self.buyers[buyer]
            head = (self.pick(0), self.pick(1), *traits)
            size = rng.lognormvariate(1, self.spread) * self.level[head[0]] * self.level[head[2]]
            size *= self.whale_size if buyer < self.whales else 1
            lines = rng.choice((1, 1, 2, 3, 4, 7)) if self.has_lines else 1
            for item in rng.choices(range(len(self.items)), cum_weights=self.demand, k=lines):
                *kinds, price = self.items[item]
                price *= self.level[kinds[0]] * rng.choice((1, 1, 1, 0.95, 0.9))
                quantity = max(1, round(size * rng.uniform(0.6, 1.4)))
                values = (*head, *kinds, self.areas[area])
                rows.append((self.orders, day, buyer, item, quantity, round(price, 2), values))
        return rows

    def write(self, path, rows):
        """Store the rows, and return the FROM clause that reaches dates and amounts."""
        head, line, buyer, item, area = self.tables
        c = self.columns
        of_head = f"id INTEGER PRIMARY KEY, booked_on DATE, {buyer[:-1]}_id INTEGER REFERENCES {buyer}(id), {c[0]} TEXT, {c[1]} TEXT"
        of_line = f"{item[:-1]}_id INTEGER REFERENCES {item}(id), quantity INTEGER, unit_price REAL, amount REAL"
        heads = {r[0]: (*r[:3], *r[6][:2]) for r in rows}
        lines = [(r[0], *r[3:6], round(r[4] * r[5], 2)) for r in rows]
        tables = {
            f"{area} (id INTEGER PRIMARY KEY, name TEXT, {c[6]} TEXT)": [(i, f"Site {i}", v) for i, v in enumerate(self.areas)],
            f"{buyer} (id INTEGER PRIMARY KEY, name TEXT, {c[2]} TEXT, {c[3]} TEXT, site_id INTEGER REFERENCES {area}(id))": [(i, f"Buyer {i}", *b) for i, b in enumerate(self.buyers)],
            f"{item} (id INTEGER PRIMARY KEY, name TEXT, {c[4]} TEXT, {c[5]} TEXT)": [(i, f"Item {i}", *v[:2]) for i, v in enumerate(self.items)],
        }  # fmt: skip
        if self.has_lines:
            tables[f"{head} ({of_head})"] = list(heads.values())
            tables[f"{line} ({head[:-1]}_id INTEGER REFERENCES {head}(id), {of_line})"] = lines
        else:
            tables[f"{head} ({of_head}, {of_line})"] = [heads[r[0]] + r[1:] for r in lines]
        path.unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as db, db:
            for table, content in tables.items():
                db.execute(f"CREATE TABLE {table}")
                marks = ", ".join("?" * len(content[0]))
                db.executemany(f"INSERT INTO {table.split()[0]} VALUES ({marks})", content)
        return f"{line} l JOIN {head} h ON h.id = l.{head[:-1]}_id" if self.has_lines else head


def figure(rows, measure):
    total = sum(r[4] * r[5] for r in rows)
    units = sum(r[4] for r in rows)
    return {"COUNT(*)": len(rows), "SUM(quantity)": units, "AVG(amount)": total / len(rows)}.get(
        measure, total
    )


def plant(business, rows, span, move, place, measure):
    """Move a tenth or more of the rows by 40% or more, so that the figure moves by 4% or more."""
    rng = business.rng
    for _ in range(60):
        columns = rng.sample(range(7), 2) if place == "two" else [rng.choice(PLACES[place])]
        cause = {c: business.pick(c) for c in columns}

        def is_hit(row, cause=cause):
            return all(row[6][c] == v for c, v in cause.items())

        if not 0.1 <= sum(map(is_hit, rows)) / len(rows) <= 0.4:
            continue
        factor = rng.choice((rng.uniform(0.3, 0.6), rng.uniform(1.4, 2)))
        if move == "price":
            moved = [(*r[:5], round(r[5] * factor, 2), r[6]) if is_hit(r) else r for r in rows]
        elif factor < 1:
            orders = sorted({r[0] for r in rows if is_hit(r)})
            lost = set(rng.sample(orders, round(len(orders) * (1 - factor))))
            moved = [r for r in rows if not (r[0] in lost and is_hit(r))]
        else:
            moved = rows + list(filter(is_hit, business.rows(len(rows) * (factor - 1), *span)))
        if len(moved) >= 2000 and abs(figure(moved, measure) / figure(rows, measure) - 1) >= 0.04:
            return moved, set(cause.values()), factor
    return None


def make(seed, path):
    """Write one data set. Return its kinds, its query, the values of its cause and a note."""
    rng, turn = random.Random(seed), seed // 2
    has_cause = seed % 2 == 0
    move = (("volume", "price", "mix") if has_cause else NO_CAUSE)[turn % 3]
    place = ("table", "joined", "two")[turn // 3 % 3]
    has_whales = rng.random() < (0.15 if has_cause else 0.4)
    measures = ["SUM(amount)", "SUM(amount)", "SUM(quantity * unit_price)"]
    measures += ["COUNT(*)", "SUM(quantity)"] if "volume" in move else ["AVG(amount)"]
    measure = "AVG(amount)" if move == "mix" else rng.choice(measures)
    period = rng.choice(("week", "month", "month", "quarter", "year"))
    days = starts(period, rng.choice((2, 2, 3, 4, 6, 9)), rng)
    spans = list(pairwise(days))
    while True:
        business, size = Business(rng, has_whales), rng.randint(2200, 3600)
        count = size * rng.uniform(0.97, 1.03)
        everywhere = rng.choice((rng.uniform(0.65, 0.9), rng.uniform(1.1, 1.5)))
        last = business.rows(count * (everywhere if move == NO_CAUSE[1] else 1), *spans[-1])
        if move == NO_CAUSE[2]:
            last = [(*r[:5], round(r[5] * everywhere, 2), r[6]) for r in last]
        made = plant(business, last, spans[-1], move, place, measure) if has_cause else (last, set(), 1)  # fmt: skip
        if made and len(made[0]) >= 2000:
            break
    last, cause, factor = made
    earlier = [r for s in spans[:-1] for r in business.rows(size * rng.uniform(0.97, 1.03), *s)]
    source = business.write(path, earlier + last)
    sql = f"SELECT {PERIODS[period].format('booked_on')} AS {period}, {measure} AS figure FROM {source} GROUP BY 1 ORDER BY 1"
    kinds = ["all", f"move: {move}", f"whales: {has_whales}", f"lines: {business.has_lines}"]
    kinds += [f"place: {place}"] if has_cause else []
    note = f"{measure}, {len(spans)} {period}s, {sorted(cause)} x{factor:.2f}"
    return kinds, sql, cause, note


def claimed(text):
    """The values in the claim, or None if no cause is claimed."""
    claim = re.search(r"What stands out is (.*?)[,.:]( |$)", text.partition("\n")[0])
    return claim and set(re.findall(r"(?<= )[A-Z][a-z]+(?: \d+)?", claim[1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--cases", type=int, default=200, help="of each of the two sorts")
    parser.add_argument("--keep", type=Path, help="a folder for the data sets that are missed")
    options = parser.parse_args()
    tried, right = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(AMA_HOME=folder, GROQ_API_KEY="x", GROQ_API_BASE="http://127.0.0.1:1")
        for seed in range(options.seed, options.seed + 2 * options.cases):
            path = Path(folder, f"{seed}.sqlite")
            kinds, sql, cause, note = make(seed, path)
            with open_chat(str(path), model="groq") as chat:
                answer = chat.drivers(sql=sql)
            is_right = answer.status == "answered" and claimed(answer.text) == (cause or None)
            for kind in kinds:
                key = ("cause named" if cause else "no cause claimed", kind)
                tried[key] += 1
                right[key] += is_right
            if not is_right:
                print(seed, *kinds[1:], note, answer.text.partition("\n")[0], sep=" | ", flush=True)
                if options.keep:
                    (options.keep / path.name).write_bytes(path.read_bytes())
                    (options.keep / f"{seed}.sql").write_text(sql)
            path.unlink()
    for key in sorted(tried):
        print(f"{key[0]:18}{key[1]:26}{right[key]:4} of {tried[key]}")


if __name__ == "__main__":
    main()
