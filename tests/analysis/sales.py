"""Seeded sales in three tables, on any engine."""

import os
import random
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import duckdb
from engines import address_of, postgresql_database

from agent_ama.sources.dialects import literal

REGIONS, CHANNELS = ("North", "South", "East", "O'West"), ("Shop", "Web", "Phone")
REVENUE = "SUM(quantity * price)"
MONTH = "SUBSTR(CAST(sold_on AS VARCHAR(10)), 1, 7)"


class Sale(NamedTuple):
    sold_on: date
    customer_id: int
    product_id: int
    channel: str | None
    quantity: int
    price: Decimal | None

    @property
    def region(self):
        return REGIONS[self.customer_id % 4]

    @property
    def amount(self):
        return self.quantity * (self.price or 0)


def sales(seed=0, months=6, rows=600, change=lambda sale: sale):
    """From January 2021. `change` may alter or drop the sales of the last month."""
    chance, made = random.Random(seed), []
    for month in range(1, months + 1):
        days = (date(2021, month + 1, 1) - date(2021, month, 1)).days
        for _ in range(round(chance.gauss(rows, rows**0.5))):
            product = chance.randrange(8)
            sale = Sale(
                date(2021, month, chance.randint(1, days)),
                chance.randrange(120),
                product,
                chance.choice(CHANNELS),
                chance.randint(1, 4),
                Decimal(chance.randint(900, 1100) + 100 * product) / 100,
            )
            made.append(change(sale) if month == months else sale)
    return [sale for sale in made if sale]


def script(rows, engine="sqlite"):
    key = "" if engine == "spark" else " PRIMARY KEY"
    day = "DATE " if engine == "spark" else ""
    escaped = (lambda text: text.replace("''", "\\'")) if engine == "spark" else str

    def values(records):
        def cell(value):
            if isinstance(value, date):
                return f"{day}'{value}'"
            return str(value) if isinstance(value, Decimal) else escaped(literal(value))

        return ", ".join(f"({', '.join(map(cell, record))})" for record in records)

    return [
        f"CREATE TABLE customers (customer_id INT{key}, name VARCHAR(20), region VARCHAR(20), password VARCHAR(20))",
        f"CREATE TABLE products (product_id INT{key}, name VARCHAR(20), category VARCHAR(20))",
        "CREATE TABLE sales (sold_on DATE, customer_id INT, product_id INT, channel VARCHAR(20), quantity INT, price DECIMAL(10, 2))",
        f"INSERT INTO customers VALUES {values((n, f'Firm {n:03}', REGIONS[n % 4], f'hunter{n % 4}') for n in range(120))}",
        f"INSERT INTO products VALUES {values((n, f'Item {n}', ('Tea', 'Cake')[n > 2]) for n in range(8))}",
        f"INSERT INTO sales VALUES {values(rows)}",
    ]


# Files of tests run side by side, on the same servers.
NAME = f"drivers{os.getpid()}"


def stored(rows, engine="sqlite", more=()):
    """What goes after --db."""
    statements = [*script(rows, engine), *more]
    if engine == "postgresql":
        source, admin = postgresql_database(NAME, ";".join(statements))
        admin.close()
        return source
    if engine == "mysql":
        url, pymysql = address_of("TEST_MYSQL", "pymysql")
        at = urlsplit(url)
        login = {"host": at.hostname, "port": at.port, "user": at.username, "password": at.password}
        with pymysql.connect(**login, autocommit=True) as db, db.cursor() as cursor:
            for sql in (
                f"DROP DATABASE IF EXISTS {NAME}",
                f"CREATE DATABASE {NAME}",
                f"USE {NAME}",
                *statements,
            ):
                cursor.execute(sql)
        return f"{url}/{NAME}"
    if engine == "spark":
        url, connect = address_of("TEST_SPARK", "pyspark.sql.connect.session")
        spark = connect.SparkSession(url)
        for sql in (
            f"DROP DATABASE IF EXISTS {NAME} CASCADE",
            f"CREATE DATABASE {NAME}",
            f"USE {NAME}",
            *statements,
        ):
            spark.sql(sql).collect()
        return f"{url}/{NAME}"
    path = Path(f"sales{len(list(Path().glob('sales*')))}.{engine}").resolve()
    with closing((sqlite3 if engine == "sqlite" else duckdb).connect(path)) as db:
        for sql in statements:
            db.execute(sql)
        db.commit()
    return path


def north_halved(sale):
    return None if sale.region == "North" and sale.sold_on.day % 3 else sale


def total(rows, month, keep=lambda sale: True):
    return float(sum(s.amount for s in rows if s.sold_on.month == month and keep(s)))
