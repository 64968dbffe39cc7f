"""The data that `benchmarks.speed` times, made once in a folder."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb

from benchmarks.many_tables import merge

# Arithmetic that both engines do alike. The primes keep the columns independent of one another.
SALES = """
CREATE TABLE customers (customer_id INTEGER PRIMARY KEY, name TEXT, region TEXT);
CREATE TABLE sales (id INTEGER, sold_on DATE, customer_id INTEGER REFERENCES customers (customer_id), channel TEXT, item TEXT, quantity INTEGER, price {money}, weight DOUBLE);
INSERT INTO customers SELECT n, 'Firm ' || n, 'Region ' || (n % 7) FROM ({customers});
INSERT INTO sales SELECT n, {day}, n * 7919 % 19997, 'Channel ' || (n * 31 % 1009 % 4), 'Item ' || (n * 613 % 49999) || CASE WHEN n * 613 % 49999 % 50 = 0 THEN ', large' ELSE '' END, 1 + n % 11 % 5, (500 + n * 389 % 5003) / 100.0, n % 9973 / 7.0 FROM ({sales});
"""
DAYS = "CAST(n * 700.0 / {} AS INTEGER)"


def sales(folder: Path, rows: int, suffix: str) -> Path:
    """A shop with that many sales, as a .db for SQLite or a .duckdb."""
    path = folder / f"sales_{rows}{suffix}"
    if path.exists():
        return path
    draft, days = folder / f"draft{suffix}", DAYS.format(rows)
    draft.unlink(missing_ok=True)
    if suffix == ".db":
        connect, money, day = sqlite3.connect, "REAL", f"DATE(2459945.5 + {days})"
        numbers = "WITH RECURSIVE t(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM t LIMIT {}) SELECT n FROM t"
    else:
        connect, money, day = duckdb.connect, "DECIMAL(10, 2)", f"DATE '2023-01-01' + {days}"
        numbers = "SELECT range AS n FROM range({})"
    script = SALES.format(
        money=money, day=day, customers=numbers.format(19_997), sales=numbers.format(rows)
    )
    if suffix != ".db":  # It would keep an index of every sale.
        script = script.replace(" REFERENCES customers (customer_id)", "")
    with closing(connect(draft)) as db:
        if suffix != ".db":
            db.execute("SET enable_progress_bar = false")
        for statement in script.split(";")[:-1]:
            db.execute(statement)
        db.commit()
    return draft.rename(path)


def many_tables(folder: Path, data: Path) -> Path:
    if not (path := folder / "tables_1000.db").exists():
        merge(data, path)
    return path
