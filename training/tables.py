"""Made-up tables, filled with random rows, and opened as a user's data would be."""

import csv
import random
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from agent_ama.settings import Settings
from agent_ama.sources.dialects import SQLITE
from agent_ama.sources.read_only import Database
from database import initialize_database

FIRST_NAMES = """Amara Ben Chloe Dmitri Elena Farid Grace Hugo Ines Jonas Keiko Liam Marta Nadia
Omar Priya Quinn Rosa Sven Tariq Uma Victor Wen Ximena Yusuf Zoe"""
LAST_NAMES = """Abbott Bianchi Costa Dubois Eriksen Fischer Gupta Haddad Ito Jansen Kowalski Lopez
Moreau Novak Okafor Petrov Reyes Sato Tanaka Usman Vargas Walsh Young Zhang"""
FIRMS = """Alder Birchwood Cobalt Dunmore Evergreen Falcon Granite Harbour Ironbridge Juniper
Kestrel Lumen Meridian Nimbus Orchard Pinnacle Quarry Redwood Solstice Tidewater"""
FIRM_KINDS = "Ltd Group Foods Labs Trading GmbH Partners Inc Studio Works"
PLACES = {
    "city": "Leeds,Lyon,Austin,Porto,Denver,Osaka,Toronto,Munich,Perth,Dublin,São Paulo,Kraków",
    "country": "Canada,Germany,France,Japan,Brazil,India,Spain,Kenya,Mexico,Norway,Italy",
}
_TYPES = {bool: "BOOLEAN", int: "INTEGER", float: "NUMERIC", date: "DATE", datetime: "TIMESTAMP"}


@dataclass(frozen=True)
class Table:
    """`columns` pair a name with a kind: see `_cell`. A kind that ends in ? has blanks."""

    name: str
    size: int
    columns: Sequence[tuple[str, str]]


def filled(tables: Sequence[Table], span: tuple[date, date], rng: random.Random) -> dict[str, list]:
    """For each table, its rows. A kind that starts with = is the same on all lines of an order."""
    made: dict[str, list] = {}
    for table in tables:
        rows: list[list] = []
        is_in_lines = any(kind.startswith("=") for _, kind in table.columns)
        pools = {name: _pool(kind.strip("=?"), rng) for name, kind in table.columns}
        for number in range(1, table.size + 1):
            carries_on, row = is_in_lines and rows and rng.random() < 0.6, []
            for name, kind in table.columns:
                if carries_on and kind.startswith("="):
                    row.append(rows[-1][len(row)])
                elif kind.endswith("?") and rng.random() < 0.2:
                    row.append(None)
                elif pool := pools[name]:
                    is_listed_once = len(pool) >= table.size
                    row.append(pool[number - 1] if is_listed_once else rng.choice(pool))
                else:
                    row.append(_cell(kind.strip("=?"), number, row, made, span, rng))
            rows.append(row)
        made[table.name] = rows
    return made


def _pool(kind: str, rng: random.Random) -> list[str]:
    if kind in ("person", "firm"):
        parts = (FIRST_NAMES, LAST_NAMES) if kind == "person" else (FIRMS, FIRM_KINDS)
        return [f"{one} {rng.choice(parts[1].split())}" for one in rng.sample(parts[0].split(), 20)]
    if kind in ("first", "last"):
        return rng.sample((FIRST_NAMES if kind == "first" else LAST_NAMES).split(), 20)
    if kind in PLACES:
        return rng.sample(PLACES[kind].split(","), rng.choice((4, 6, 10)))
    return [value.strip() for value in kind.split(",")] if "," in kind else []


def _cell(
    kind: str, number: int, row: list, made: dict, span: tuple[date, date], rng: random.Random
) -> object:
    if kind == "id":
        return number
    if kind.startswith(">"):  # The last few rows of the parent are left without children.
        return (
            rng.choice(made[kind[1:]][:-2] or [[1]])[0] if kind[1:] in made else rng.randint(1, 5)
        )
    if kind.endswith("#"):
        return f"{kind[:-1]}{1000 + number}"
    if kind in ("clock", "span"):
        hours = rng.randint(7, 20) if kind == "clock" else 0
        return f"{hours:02}:{rng.randint(0, 59):02}:{rng.randint(0, 59):02}"
    if kind == "birth":
        return date(1955, 1, 1) + timedelta(rng.randint(0, 17_000))
    if kind == "bool":
        return rng.random() < 0.4
    if kind == "email":
        name = rng.choice(FIRST_NAMES.split()).lower()
        return f"{name}{number}@example.{rng.choice(('com', 'org'))}"
    if kind in ("date", "time"):
        day = span[0] + timedelta(rng.randint(0, (span[1] - span[0]).days))
        at = datetime(day.year, day.month, day.day) + timedelta(minutes=rng.randint(420, 1260))
        return day if kind == "date" else at
    if kind == "after":
        starts = (cell for cell in row if isinstance(cell, date) and cell.year >= span[0].year)
        start = next(starts, None) or _cell("date", number, row, made, span, rng)
        unit = timedelta(minutes=17) if isinstance(start, datetime) else timedelta(1)
        return start + unit * rng.randint(1, 30)
    low, high = kind.split("..")
    if "." in high:
        return round(rng.uniform(float(low), float(high)), 2)
    return rng.randint(int(low), int(high))


@contextmanager
def opened(
    engine: str, tables: Sequence[Table], rows: dict[str, list], *, has_keys: bool = True
) -> Iterator[Database]:
    """`engine` is csv or sqlite."""
    settings = Settings()
    with tempfile.TemporaryDirectory() as folder:
        settings.home = Path(folder)
        if engine == "csv":
            sources = [f"{folder}/{table.name}.csv" for table in tables]
            for table, path in zip(tables, sources, strict=True):
                with open(path, "w", newline="", encoding="utf-8") as output:
                    header = [name for name, _ in table.columns]
                    csv.writer(output).writerows([header, *rows[table.name]])
        else:
            sources = [f"{folder}/data.sqlite"]
            with closing(sqlite3.connect(sources[0])) as connection, connection:
                _store(connection, tables, rows, has_keys)
        with closing(initialize_database(sources, settings)) as database:
            yield database


def _store(
    cursor: sqlite3.Connection, tables: Sequence[Table], rows: dict[str, list], has_keys: bool
) -> None:
    quoted = SQLITE.quoted
    for table in tables:
        parts = []
        for position, (name, kind) in enumerate(table.columns):
            cell = next(row[position] for row in rows[table.name] if row[position] is not None)
            parts.append(f"{quoted(name)} {_TYPES.get(type(cell), 'TEXT')}")
            is_pointed_at = any(
                k.strip("=?") == f">{table.name}" for t in tables for _, k in t.columns
            )
            if has_keys and not position and (kind == "id" or is_pointed_at):
                parts[-1] += " PRIMARY KEY"
            elif has_keys and kind.startswith(">"):
                parts[-1] += f" REFERENCES {quoted(kind.strip('>?'))}"
        cursor.execute(f"CREATE TABLE {quoted(table.name)} ({', '.join(parts)})")
        cursor.executemany(
            f"INSERT OR IGNORE INTO {quoted(table.name)} VALUES ({', '.join(['?'] * len(parts))})",
            [[str(c) if isinstance(c, date) else c for c in row] for row in rows[table.name]],
        )
