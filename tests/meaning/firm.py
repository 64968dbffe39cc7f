"""One small firm, whose deals misspell a product and whose stock is counted every day."""

import csv
import json
from datetime import date, timedelta
from pathlib import Path

from groq_mock import query

PRODUCTS = [("ZX Basic", "ZX", 100), ("ZX Pro", "ZX", 1000), ("MQ Mini", "MQ", 50)]
SOLD = ["ZX Basic", "ZXPro", "MQ Mini"]
DEALS = [
    (f"D{n:03}", SOLD[n % 3], date(2024, 1, 10) + timedelta(20 * n), 1 + n % 2, PRODUCTS[n % 3][2], 5 if n % 4 else None)
    for n in range(27)
]  # fmt: skip
LAST_DAY = DEALS[-1][2]
STOCK = [
    (date(2025, 5, 1) + timedelta(day), item, level + (day * 7 + level) % 11 - day)
    for day in range(45)
    for item, level in (("Bolt", 500), ("Nut", 300), ("Washer", 700))
]
TABLES = {
    "products": ("product VARCHAR(20), series VARCHAR(20), list_price INT", PRODUCTS),
    "deals": (
        "deal_id VARCHAR(9), product VARCHAR(20), closed_on DATE, quantity INT, price INT, discount INT",
        DEALS,
    ),
    "counts": ("counted_on DATE, item VARCHAR(20), stock INT", STOCK),
}
BY_SERIES = (
    "SELECT p.series, SUM(d.price) AS won FROM deals d JOIN products p ON p.product = d.product "
    "GROUP BY p.series ORDER BY won DESC"
)


def write_csv(path, names, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([names, *rows])
    return Path(path)


def as_files(folder):
    folder.mkdir(exist_ok=True)
    for name, (columns, rows) in TABLES.items():
        write_csv(folder / f"{name}.csv", [c.split()[0] for c in columns.split(", ")], rows)
    return folder


def as_sql(*, has_dates):
    def literal(cell):
        if isinstance(cell, date):
            return f"DATE '{cell}'" if has_dates else f"'{cell}'"
        return "NULL" if cell is None else repr(cell)

    for name, (columns, rows) in TABLES.items():
        yield f"CREATE TABLE {name} ({columns})"
        values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        yield f"INSERT INTO {name} VALUES {values}"


def ask(chat, groq, question, sql):
    """A model that writes this query whatever it is told, and leaves the words to code."""
    groq.script(*[query(sql)] * 7)
    answer = chat.ask(question)
    groq.script()
    assert answer.result, answer.text
    return answer


def numbers(answer):
    return [
        tuple(float(c) if isinstance(c, int | float) else c for c in r) for r in answer.result.rows
    ]


def sent(groq):
    return json.dumps(groq.requests[-1]["messages"][1:], ensure_ascii=False)
