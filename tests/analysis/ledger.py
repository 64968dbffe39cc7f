"""Three years of seeded takings in one table, into which a test plants what it needs."""

import os
import random
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from engines import database_on

import main
from agent_ama.meaning.short.dates import of_dates

ENGINES = ("sqlite", "duckdb", "postgresql", "mysql", "spark")


class Entry(NamedTuple):
    sold_on: date
    region: str
    kind: str
    client: str
    discount: float
    amount: float
    churned: str


def entries(seed=0, factor=lambda entry: 1, start=date(2021, 1, 1), end=date(2023, 12, 31)):
    """Three a day. `factor` scales each amount."""
    chance, made = random.Random(seed), []
    for days in range((end - start).days + 1):
        for _ in range(3):
            entry = Entry(
                start + timedelta(days),
                chance.choice(("North", "South", "East", "West")),
                chance.choice(("Tea", "Cake", "Jam")),
                f"Firm {chance.randrange(80)}",
                chance.choice((0, 0, 0.05, 0.1, 0.4)),
                chance.uniform(80, 120),
                chance.choice(("No", "No", "No", "Yes")),
            )
            made.append(entry._replace(amount=round(entry.amount * factor(entry), 2)))
    return made


def stored(rows, engine="sqlite"):
    day = "DATE " if engine == "spark" else ""
    values = ", ".join(f"({day}'{row[0]}', {str(tuple(row[1:]))[1:]}" for row in rows)
    script = (
        "CREATE TABLE takings (sold_on DATE, region VARCHAR(9), kind VARCHAR(9), client VARCHAR(9), "
        f"discount DECIMAL(4, 2), amount DECIMAL(10, 2), churned VARCHAR(3));\nINSERT INTO takings VALUES {values}"
    )
    # Files of tests run side by side, on the same servers.
    name = f"ledger{os.getpid()}_{len(list(Path().glob('ledger*')))}"
    return database_on(engine, name, script, Path.cwd())


def chat_on(rows, engine="sqlite", **options):
    return main.open_chat(stored(rows, engine), **options)


def by_month(engine="sqlite", figure="SUM(amount)", where=""):
    month = of_dates("MONTH", engine.replace("postgresql", "postgres"), "sold_on")
    return f"SELECT {month} AS month, {figure} AS revenue FROM takings {where} GROUP BY 1"


def added(rows, keep):
    return sum(row.amount for row in rows if keep(row))


def is_in(row, year, *months):
    return row.sold_on.year == year and row.sold_on.month in months
