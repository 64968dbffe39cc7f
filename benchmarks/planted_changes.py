"""Made-up sales in many shapes, with a cause planted in the last month or with none."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass

import numpy as np

COLUMNS = ("region", "channel", "payment", "promo", "carrier")
TABLES = {
    "flat": """CREATE TABLE sales (sold_on TEXT, customer TEXT, segment TEXT, product TEXT, category TEXT, {own}, quantity INT, price REAL)""",
    "star": """CREATE TABLE customers (customer_id INT PRIMARY KEY, name TEXT, segment TEXT);
        CREATE TABLE products (product_id INT PRIMARY KEY, name TEXT, category TEXT);
        CREATE TABLE sales (sold_on TEXT, customer_id INT REFERENCES customers, product_id INT REFERENCES products, {own}, quantity INT, price REAL)""",
}


@dataclass
class Case:
    """`cause` holds the planted values, and is empty if there is none."""

    sql: str
    cause: set
    kind: str
    is_lumpy: bool
    months: int


class Shop:
    def __init__(self, chance, is_lumpy):
        self.chance = chance
        self.rows = int(chance.choice([2_000, 2_000, 3_000, 6_000]))
        self.months = int(chance.choice([2, 4, 8, 8, 8]))
        self.layout = chance.choice(list(TABLES))
        own = chance.choice(COLUMNS, chance.integers(2, 5), replace=False)
        self.shares = {name: chance.dirichlet([4] * chance.integers(2, 9)) for name in own}
        products, customers = chance.integers(12, 80), chance.integers(150, 1_500)
        self.shares["product"] = _zipf(products, 0.7)
        self.shares["customer"] = _zipf(customers, chance.choice([0, 0.5]))
        self.parents = {
            "category": ("product", chance.integers(0, chance.integers(3, 8), products)),
            "segment": ("customer", chance.integers(0, chance.integers(2, 6), customers + 10)),
        }
        self.drift = 0
        self.prices = chance.lognormal(3, chance.uniform(0.3, 0.9), products).round(2)
        self.large = [
            self._large_customer(customers + n) for n in range(chance.integers(3, 7) * is_lumpy)
        ]

    def _large_customer(self, number):
        """Each has its own region and habits, so that it looks like a change in those."""
        chance = self.chance
        habits = {
            name: chance.choice(len(p), p=p)
            for name, p in self.shares.items()
            if name != "product" and chance.random() < 0.7
        }
        rows = int(self.rows * chance.uniform(0.003, 0.03))
        return habits | {"customer": number}, rows, chance.uniform(0.04, 0.15) * self.rows / rows

    def draw(self, count, habits=None, size=1):
        chance = self.chance
        rows = {name: chance.choice(len(p), count, p=p) for name, p in self.shares.items()}
        rows |= {name: np.full(count, value) for name, value in (habits or {}).items()}
        rows |= {name: of[rows[child]] for name, (child, of) in self.parents.items()}
        rows["quantity"] = np.ceil(chance.geometric(0.35, count) * size)
        rows["price"] = self.prices[rows["product"]] * chance.lognormal(0, 0.15, count)
        return rows

    def month(self, volume=1):
        chance = self.chance
        parts = [self.draw(chance.poisson(self.rows * volume))]
        if self.drift:  # Each value of one column has good months and bad.
            name, shares = next(iter(self.shares.items()))
            luck = 0.7 * chance.lognormal(0, self.drift, len(shares))[parts[0][name]]
            parts = [_picked(parts[0], chance.random(len(luck)) < luck)]
        for habits, rows, size in self.large:
            if chance.random() < 0.6:
                parts.append(
                    self.draw(
                        chance.poisson(rows * volume * chance.lognormal(0, 0.4)), habits, size
                    )
                )
        return _together(parts)


def _zipf(count, power):
    weights = 1 / np.arange(1, count + 1) ** power
    return weights / weights.sum()


def _together(parts):
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _picked(rows, keep):
    return {name: cells[keep] for name, cells in rows.items()}


def _within(rows, target):
    return np.all([rows[name] == value for name, value in target.items()], axis=0)


def _target(shop, width):
    """Values that hold from a tenth to a third of the rows."""
    chance, rows = shop.chance, shop.draw(20_000)
    for _ in range(300):
        chosen = chance.choice([*shop.shares, *shop.parents], width, replace=False)
        row = chance.integers(20_000)
        share = _within(rows, target := {name: rows[name][row] for name in chosen}).mean()
        wider = min((rows[name] == value).mean() for name, value in target.items())
        if 0.1 <= share <= 0.34 and (width == 1 or share < 0.7 * wider):
            return target
    return _target(shop, 1)


def make(path, seed, is_planted):
    chance = np.random.default_rng([seed, is_planted])
    shop = Shop(chance, is_lumpy := bool(chance.random() < 0.4))
    if not is_planted and shop.months == 8 and seed % 4 == 0:
        shop.drift = 0.12
    months = [shop.month(chance.lognormal(0, 0.03)) for _ in range(shop.months - 1)]
    figure, target = "SUM(quantity * price)", {}
    factor = 1 + chance.choice([-1, -1, 1]) * chance.uniform(0.4, 0.7)
    if is_planted:
        kind = chance.choice(["volume", "price", "mix"])
        target = _target(shop, 1 + (chance.random() < 0.35))
        last = shop.month()
        inside = _within(last, target)
        if kind == "price":
            last["price"][inside] *= factor
        elif factor < 1:
            last = _picked(last, ~inside | (chance.random(len(inside)) < factor))
        else:
            more = shop.draw(chance.poisson(shop.rows * (factor - 1)))
            last = _together([last, _picked(more, _within(more, target))])
        if kind == "mix":  # A dearer or cheaper part gains or loses weight in an average.
            figure, level = "AVG(quantity * price)", chance.choice([0.4, 2, 3])
            for rows in (*months, last):
                rows["price"][_within(rows, target)] *= level
    else:
        kind = chance.choice(["noise", "noise", "all volume", "all price"])
        last = shop.month(factor if kind == "all volume" else 1)
        last["price"] *= factor if kind == "all price" else 1
        figure = chance.choice([figure, figure, figure, "AVG(quantity * price)", "COUNT(*)"])
    _write(path, shop, [*months, last])
    sql = f"SELECT strftime('%Y-%m', sold_on) AS month, {figure} AS figure FROM sales GROUP BY 1"
    return Case(
        sql, {f"{name}{value}" for name, value in target.items()}, kind, is_lumpy, shop.months
    )


def _write(path, shop, months):
    own = [name for name in shop.shares if name in COLUMNS]
    is_flat = shop.layout == "flat"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(TABLES[shop.layout].format(own=", ".join(f"{name} TEXT" for name in own)))
        for parent, (child, of) in () if is_flat else shop.parents.items():
            rows = [(n, f"{child}{n}", f"{parent}{value}") for n, value in enumerate(of)]
            db.executemany(f"INSERT INTO {child}s VALUES (?, ?, ?)", rows)
        for number, rows in enumerate(months, 1):
            first = np.datetime64(f"2024-{number:02}")
            length = ((first + 1).astype("M8[D]") - first.astype("M8[D]")).astype(int)
            days = first.astype("M8[D]") + shop.chance.integers(0, length, len(rows["price"]))
            named = ["customer", "segment", "product", "category", *own] if is_flat else own
            cells = [days.astype(str).tolist()]
            cells += [] if is_flat else [rows["customer"].tolist(), rows["product"].tolist()]
            cells += [[f"{name}{value}" for value in rows[name].tolist()] for name in named]
            cells += [rows["quantity"].tolist(), rows["price"].round(2).tolist()]
            db.executemany(
                f"INSERT INTO sales VALUES ({', '.join('?' * len(cells))})",
                zip(*cells, strict=True),
            )
        db.commit()
