"""A small shop with every trap for a join: blanks, namesakes, parents with no children, gaps."""

import random
from datetime import date, datetime, timedelta

from engines import database_on

ENGINES = ("sqlite", "duckdb", "postgresql", "mysql", "spark")
TYPES = {
    "customers": "customer_id INT, name VARCHAR(30), town VARCHAR(30)",
    "products": "product_id INT, name VARCHAR(30), category VARCHAR(30), price INT",
    "orders": "order_id INT, customer_id INT, order_date DATE, shipped_on DATE, "
    "picked_at TIMESTAMP, packed_at TIMESTAMP, status VARCHAR(30), freight INT",
    "order_lines": "order_id INT, product_id INT, quantity INT, unit_price INT",
    "tickets": "ticket_id INT, customer_id INT, refund INT",
}
TOWNS = ("Port of Leith", "Lyon", "O'Fallon")


def made_up(seed=1):
    rng = random.Random(seed)
    customers = [(n, f"Firm {min(n, 11)}", rng.choice((*TOWNS, None))) for n in range(1, 13)]
    products = [(n, f"Item {n}", ("Tea", "Jam", "Oil")[n % 3], 3 * n) for n in range(1, 10)]
    orders = []
    for number in range(1, 91):
        day = date(
            rng.choice((2022, 2023)), rng.choice((1, 2, 3, 5, 6, 11, 12)), rng.randint(1, 28)
        )
        day = date.today() - timedelta(rng.randint(0, 100)) if number > 75 else day
        shipped = day + timedelta(rng.randint(0, 500)) if number % 7 else None
        picked = datetime(day.year, day.month, day.day, rng.randint(6, 18), rng.randint(0, 59))
        packed = picked + timedelta(minutes=rng.randint(5, 3000))
        customer = rng.choice((*range(1, 9), 11, 12)) if number % 30 else None
        status = rng.choice(("Paid", "Open", "Void"))
        orders.append((number, customer, day, shipped, picked, packed, status, rng.randint(1, 9)))
    lines = [
        (number, rng.randint(1, 8), rng.randint(1, 4), rng.randint(2, 30))
        for number in range(1, 91)
        for _ in range(rng.randint(1, 4) if number % 11 else 0)
    ]
    tickets = [(n, rng.choice((1, 2, 3, 9)), rng.randint(1, 50)) for n in range(1, 16)]
    rows = dict(zip(TYPES, (customers, products, orders, lines, tickets), strict=True))
    return {
        table: [dict(zip(_names(table), row, strict=True)) for row in rows[table]] for table in rows
    }


def _names(table):
    return [part.split()[0] for part in TYPES[table].split(", ")]


def _literal(cell, engine):
    if isinstance(cell, date):
        kind = "TIMESTAMP" if isinstance(cell, datetime) else "DATE"
        return f"'{cell}'" if engine == "sqlite" else f"{kind} '{cell}'"
    if isinstance(cell, str):
        return "'{}'".format(cell.replace("'", "\\'" if engine == "spark" else "''"))
    return "NULL" if cell is None else str(cell)


def source_on(engine, data, folder):
    script = []
    for table, rows in data.items():
        values = (", ".join(_literal(cell, engine) for cell in row.values()) for row in rows)
        script.append(f"CREATE TABLE {table} ({TYPES[table]})")
        script.append(f"INSERT INTO {table} VALUES ({'), ('.join(values)})")
    return database_on(engine, "store", ";\n".join(script), folder)
