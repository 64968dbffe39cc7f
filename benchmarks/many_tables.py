"""How often the prompt holds every table that a question needs, in a database of 1,000 tables.

    python -m benchmarks.many_tables DATA [--part tune]

DATA is the folder of suites. Their databases are merged, with up to 300 rows a table, and padded.
"""

import argparse
import random
import re
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from itertools import product
from pathlib import Path

import sqlglot
from sqlglot import exp

from agent_ama.brief.briefer import Briefer
from agent_ama.conversation import Question, Recall
from agent_ama.evaluation.suite import part_of, read_suite
from agent_ama.profile.profiler import Profile
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.read_only import Database
from llm import DEFAULT_PROMPT_TOKENS
from prompt import ReactPrompt

SUITES = ("spider-dev", "defog", "bird-dev", "everyday")
AREAS = "sales hr finance stock fleet legal support marketing billing audit"
THINGS = "account invoice ticket vendor contract asset budget claim campaign shipment visit device"
KINDS = "log history detail summary archive note status type rule"
FIELDS = "name code amount created_on status region owner total description quantity rate email"


def merge(data: Path, target: Path, tables: int = 1_000) -> dict[tuple[str, str], str]:
    """Returns each table's new name. One whose name is taken gets its database's in front."""
    files = {path.stem: path for suite in SUITES for path in sorted(data.glob(f"{suite}/db/*"))}
    names, taken = {}, set()
    with closing(sqlite3.connect(target, isolation_level=None, uri=True)) as db:
        db.execute("PRAGMA synchronous = OFF")
        for stem, path in files.items():
            db.execute("ATTACH ? AS one", (f"{path.absolute().as_uri()}?mode=ro",))
            listing = "SELECT name FROM one.sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
            own = [name for (name,) in db.execute(listing)]
            for name in own:
                names[stem, name.lower()] = f"{stem}_{name}" if name.lower() in taken else name
                taken.add(name.lower())
            for name in own:
                _copy(db, name, {old: new for (of, old), new in names.items() if of == stem})
            db.execute("DETACH one")
        pad(db, tables - len(names))
    return names


def _copy(db: sqlite3.Connection, table: str, names: dict[str, str]) -> None:
    columns = db.execute(
        "SELECT name, type, pk FROM pragma_table_info(?, 'one')", (table,)
    ).fetchall()
    parts = [f'"{name}" {kind}' for name, kind, _ in columns]
    if key := [f'"{name}"' for name, _, is_key in columns if is_key]:
        parts.append(f"PRIMARY KEY ({', '.join(key)})")
    for _, _, parent, column, to, *_ in db.execute(
        "SELECT * FROM pragma_foreign_key_list(?, 'one')", (table,)
    ).fetchall():
        target = f'("{to}")' if to else ""
        parts.append(
            f'FOREIGN KEY ("{column}") REFERENCES "{names.get(parent.lower(), parent)}"{target}'
        )
    db.execute(f'CREATE TABLE main."{names[table.lower()]}" ({", ".join(parts)})')
    db.execute(
        f'INSERT OR IGNORE INTO main."{names[table.lower()]}" SELECT * FROM one."{table}" LIMIT 300'
    )


def pad(db: sqlite3.Connection, count: int) -> None:
    chance = random.Random(1)
    for parts in chance.sample(list(product(AREAS.split(), THINGS.split(), KINDS.split())), count):
        table, fields = "_".join(parts), chance.sample(FIELDS.split(), 6)
        db.execute(f"CREATE TABLE {table} ({table}_id INTEGER PRIMARY KEY, {', '.join(fields)})")
        rows = [[f"{field} {n}" for field in fields] for n in range(3)]
        db.executemany(f"INSERT INTO {table} VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=("tune", "report"), default="report")
    flags = parser.parse_args()
    found: Counter[str] = Counter()
    asked: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        names = merge(flags.data, path := Path(folder, "merged.db"))
        with closing(Database("merged", sqlite_engine(path))) as database:
            briefer = Briefer(
                Profile(database), ReactPrompt(database, DEFAULT_PROMPT_TOKENS).schema_tokens
            )
            for suite in SUITES:
                for case in read_suite(flags.data / suite):
                    if part_of(case.database) != flags.part:
                        continue
                    question, stem = case.questions[0], case.database.stem
                    read = sqlglot.parse_one(
                        question.gold[0], "sqlite", error_level=sqlglot.ErrorLevel.IGNORE
                    ).find_all(exp.Table)
                    needed = {names.get((stem, table.name.lower())) for table in read} - {None}
                    hints = (question.hint,) if question.hint else ()
                    shown = briefer.brief(Question(question.text, hints), Recall()).more_tables
                    asked[suite] += 1
                    found[suite] += needed <= set(re.findall(r'(?m)^"?(.+?)"?\(', shown))
    for suite, count in asked.items():
        print(f"{suite:12} {found[suite]:4} of {count:4}  {found[suite] / count:.1%}")
    print(f"{'all':12} {found.total():4} of {asked.total():4}  {found.total() / asked.total():.1%}")


if __name__ == "__main__":
    main()
