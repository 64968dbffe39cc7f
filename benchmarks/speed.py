"""The speed targets, each as a ratio measured in one run, and every feature through every interface.

    python -m benchmarks.speed DATA FOLDER [PART...] [--rows N] [--tries N] [--postgresql ADDRESS]

DATA is the folder of suites. The data to time is made in FOLDER, once. A PART is one of those in
PARTS. ADDRESS is a database that `benchmarks.drivers_speed` has filled.
The two sides of a ratio take turns, and the best try of each counts.
"""

import argparse
import csv
import json
import os
import sqlite3
import subprocess
import tempfile
import time
from contextlib import chdir, closing
from functools import partial
from pathlib import Path

import duckdb
import psutil
import xlsxwriter

from agent_ama.checks.sql.run import check_and_run
from benchmarks import speed_features
from benchmarks.measure import MAIN, measure
from benchmarks.speed_data import many_tables, sales
from benchmarks.speed_features import BY_MONTH, Terminal, timed
from benchmarks.versus_stock import until_the_prompt
from main import open_chat
from tests.groq_mock import GroqMock, query

ENGINES = {"SQLite": ".db", "DuckDB": ".duckdb"}
EVERYTHING = "SELECT * FROM sales"
GROUPINGS = {
    "count": "SELECT channel, COUNT(*) AS n FROM sales GROUP BY channel",
    "sum": "SELECT channel, SUM(quantity * price) AS revenue FROM sales GROUP BY channel",
    "by month": BY_MONTH,
    "join": "SELECT c.region, SUM(s.price) AS revenue FROM sales s JOIN customers c ON c.customer_id = s.customer_id GROUP BY c.region",
    "top ten": "SELECT customer_id, SUM(quantity) AS sold FROM sales WHERE channel <> 'Channel 1' GROUP BY customer_id ORDER BY sold DESC LIMIT 10",
    "with a rival": "SELECT c.region, COUNT(*) AS n FROM sales s JOIN customers c ON c.customer_id = s.customer_id GROUP BY c.region",
}


def best(tries, *sides):
    """Each side returns its seconds."""
    return [
        min(column) for column in zip(*([s() for s in sides] for _ in range(tries)), strict=True)
    ]


def show(what, ours, bare, more=""):
    print(
        f"  {what:28} {ours:6.2f} s against {bare:6.2f} s: {ours / bare:5.2f} times{more}",
        flush=True,
    )


def connect(source):
    if isinstance(source, str):
        import psycopg

        return closing(psycopg.connect(source))
    if source.suffix == ".db":
        return closing(sqlite3.connect(source))
    return duckdb.connect(source, read_only=True).execute("SET enable_progress_bar = false")


def own_writer(source, target):
    """DuckDB's COPY where it has one. Otherwise the library, fed straight from the cursor."""
    with connect(source) as db:
        if source.suffix == ".duckdb" and target.suffix != ".xlsx":
            db.execute(f"COPY ({EVERYTHING}) TO '{target}'")
            return
        cursor = db.execute(EVERYTHING)
        names = [column[0] for column in cursor.description]
        batches = iter(partial(cursor.fetchmany, 2_000), [])
        if target.suffix == ".xlsx":
            with xlsxwriter.Workbook(target, {"constant_memory": True}) as book:
                sheet = book.add_worksheet()
                for number, row in enumerate(row for batch in batches for row in batch):
                    sheet.write_row(number, 0, row)
            return
        with target.open("w", newline="") as output:
            for batch in batches:
                if target.suffix == ".csv":
                    csv.writer(output).writerows(batch)
                else:
                    output.write(json.dumps([dict(zip(names, row, strict=True)) for row in batch]))


def exports(run):
    for engine, suffix in ENGINES.items():
        source = sales(run.folder, run.rows // 10, suffix)
        for kind in (".csv", ".json", ".xlsx"):
            target = Path(f"out{kind}")

            def afresh(write, target=target):
                target.unlink(missing_ok=True)
                return write()

            with Terminal(source) as terminal:
                terminal.type(f"/sql {EVERYTHING}")
                sides = (
                    partial(afresh, partial(terminal.type, f"/export {target}")),
                    partial(afresh, partial(timed, own_writer, source, target)),
                )
                seconds = best(1 if kind == ".xlsx" else run.tries, *sides)
            show(f"{engine} to {kind}", *seconds)
        for rows in (run.rows // 50, run.rows // 10):
            lines = [
                f"/sql {EVERYTHING} LIMIT {rows}",
                f"/export {engine}{rows}.csv",
                f"/export {engine}{rows}.json",
            ]
            cost = measure([*MAIN, "--db", source], "\n".join(lines))
            print(f"  {engine}, {rows:,} rows: {cost.megabytes:.0f} MB at most")


def grouping(run):
    """The query with its checks; and a whole question, with a scripted model's reply."""
    sources = {engine: sales(run.folder, run.rows, suffix) for engine, suffix in ENGINES.items()}
    for engine, source in (
        sources | ({"PostgreSQL": run.postgresql} if run.postgresql else {})
    ).items():
        with open_chat(source, store="ignore") as chat, connect(source) as db:

            def ask(sql):
                run.mock.script(*[query(sql, answer="Here they are.")] * 3)
                answer = chat.ask(f"What does query {time.monotonic_ns()} give?")
                assert answer.result, answer.text

            ask("SELECT COUNT(*) AS n FROM customers")
            for name, sql in GROUPINGS.items():
                checked, bare, whole = best(
                    run.tries,
                    partial(timed, check_and_run, sql, chat.profiler()),
                    partial(timed, lambda sql=sql: db.execute(sql).fetchall()),
                    partial(timed, ask, sql) if engine == "DuckDB" else float,
                )
                more = f"; the question {whole:.2f} s" if whole else ""
                show(f"{engine}, {name}", checked, bare, more)


def reopening(run):
    def until_the_request(*flags):
        run.mock.script(query("SELECT COUNT(*) AS n FROM sqlite_master", answer="{n}."))
        del run.mock.times[:]
        started = time.monotonic()
        command = [*MAIN, *flags, "--ask", "How many customers are in Region 3?"]
        subprocess.run(command, capture_output=True)
        return run.mock.times[0] - started

    sources = {
        "The demo shop": [],
        "1,000 tables": ["--db", many_tables(run.folder, run.data)],
        **{
            f"{e}, {run.rows:,} rows": ["--db", sales(run.folder, run.rows, s)]
            for e, s in ENGINES.items()
        },
    }
    sides = [partial(until_the_request, *flags) for flags in sources.values()]
    sides[0]()
    first, again = best(1, *sides), best(run.tries, *sides)
    for name, once, later in zip(sources, first, again, strict=True):
        print(f"  {name:28} first {once:5.2f} s, again {later:5.2f} s: {later - again[0]:+.2f} s")


def scripts(run):
    source = run.data / "samples" / "northwind.db"
    sql = "SELECT ShipCountry, SUM(Freight) AS freight FROM Orders GROUP BY 1"
    run.mock.script(query(sql, answer="Here it is."))
    measure(
        [*MAIN, "--db", source], "What is the freight by country?\n/save freight\n/routine weekly"
    )
    for flags in (
        ["--ask", "/run freight"],
        ["--routine", "weekly"],
        ["--routine", "weekly", "--report", "r.html"],
    ):
        command = [*MAIN, "--db", source, *flags]
        ours = partial(timed, partial(subprocess.run, command, capture_output=True, check=True))
        seconds = best(run.tries, ours, partial(until_the_prompt, "stock", source))
        imports = subprocess.run([MAIN[0], "-X", "importtime", *command[1:]], capture_output=True)
        show(" ".join(flags[:3]), *seconds, f"; LangChain loaded: {b'langchain' in imports.stderr}")


PARTS = {
    "exports": exports,
    "grouping": grouping,
    "reopening": reopening,
    "scripts": scripts,
    "features": speed_features.features,
    "mcp": speed_features.mcp_sizes,
}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=lambda given: Path(given).absolute())
    parser.add_argument("folder", type=lambda given: Path(given).absolute())
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--postgresql")
    run = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Users have compiled modules.
    for part in run.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch), GroqMock() as run.mock:
            os.environ.update(
                AMA_HOME=f"{scratch}/home",
                AMA_MODEL="groq",
                GROQ_API_KEY=run.mock.key,
                GROQ_API_BASE=run.mock.url,
            )
            print(f"{part} (load {psutil.getloadavg()[0]:.1f})", flush=True)
            PARTS[part](run)


if __name__ == "__main__":
    main()
