"""/compare on many rows, against the engine's own time for plain joins that find the same rows.

python -m benchmarks.compare_speed FOLDER [ROWS]
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import psutil

from main import open_chat

NUMBERS = {
    "duckdb": "SELECT n FROM range({rows}) t(n)",
    "sqlite": "WITH RECURSIVE t(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM t LIMIT {rows}) SELECT n FROM t",
}
COLUMNS = (
    "invoice_no INTEGER{key}, name TEXT, region TEXT, status TEXT, quantity INTEGER, amount DOUBLE"
)
TABLES = """
CREATE TABLE invoices_old ({columns});
CREATE TABLE invoices_new ({columns});
CREATE TABLE payments (payment_id INTEGER{key}, invoice_no INTEGER, paid DOUBLE);
INSERT INTO invoices_old SELECT n, 'Job ' || n, 'Region ' || (n % 7), 'Open', 1 + n % 5, n % 997 + 0.25 FROM ({numbers});
INSERT INTO invoices_new SELECT invoice_no + CASE WHEN invoice_no % 100 = 1 THEN {rows} ELSE 0 END, name, region,
    CASE WHEN invoice_no % 50 = 2 THEN 'Paid' ELSE status END, quantity, amount + CASE WHEN invoice_no % 100 = 3 THEN 5 ELSE 0 END FROM invoices_old;
INSERT INTO payments SELECT ROW_NUMBER() OVER (), invoice_no, amount FROM invoices_new
"""
ALONE = "FROM {} a LEFT JOIN {} b ON a.invoice_no = b.invoice_no WHERE b.invoice_no IS NULL"
CHANGES = [
    f"a.{name} IS DISTINCT FROM b.{name}"
    for name in ("name", "region", "status", "quantity", "amount")
]
# For each set of rows: where they come from, and what is added up.
JOINS = {
    "invoices_new": [
        (ALONE.format("invoices_old", "invoices_new"), "a.amount"),
        (ALONE.format("invoices_new", "invoices_old"), "a.amount"),
        (
            f"FROM invoices_old a JOIN invoices_new b ON a.invoice_no = b.invoice_no WHERE {' OR '.join(CHANGES)}",
            "b.amount - a.amount",
        ),
    ],
    "payments": [
        (ALONE.format("invoices_old", "payments"), "a.amount"),
        (ALONE.format("payments", "invoices_old"), "a.paid"),
        (
            "FROM invoices_old a JOIN (SELECT invoice_no, SUM(paid) AS paid FROM payments GROUP BY 1) b ON a.invoice_no = b.invoice_no WHERE paid <> amount",
            "paid - amount",
        ),
    ],
}
COUNTING, FETCHING = "SELECT COUNT(*), SUM({1}) {0}", "SELECT * {0} ORDER BY ABS({1}) DESC LIMIT 5"


def timed(work):
    """With the CPU seconds that it took, in this process and the engine's."""

    def used():
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before = used()
    return work(), used() - before


def time_of(db, queries):
    return timed(lambda: [db.execute(sql).fetchall() for sql in queries])[1]


def measure(engine, path, connect, rows):
    with open_chat(path) as chat:
        chat.profiler()
        chat.compare("invoices_old", "nothing")  # Imports are no part of the time.
        for other, joins in JOINS.items():
            answer, ours = timed(lambda other=other: chat.compare("invoices_old", other))
            assert [one.result.total_rows for one in answer.evidence[:2]] == [rows // 100] * 2, (
                answer.text
            )
            with closing(connect()) as db:
                counting, fetching = (
                    time_of(db, [form.format(*join) for join in joins])
                    for form in (COUNTING, FETCHING)
                )
            memory = [p.memory_info().rss / 1e6 for p in psutil.Process().children(recursive=True)]
            steps = [step.seconds for step in answer.steps if step.kind == "observation"]
            print(
                f"{engine}, {other}: {ours:.2f} CPU s, {ours / (counting + fetching):.2f} times the plain joins that count and fetch ({counting + fetching:.2f} s), {ours / counting:.2f} times those that only count"
            )
            print(
                f"  {sum(memory):.0f} MB in the engine's process; each query, by the clock:",
                *(f"{s:.2f}" for s in steps),
                flush=True,
            )


def main(folder, rows="1000000"):
    for engine, connect in {"duckdb": duckdb.connect, "sqlite": sqlite3.connect}.items():
        path, key = Path(folder, f"invoices_{rows}.{engine}"), " PRIMARY KEY" * (engine == "sqlite")
        if not path.exists():
            numbers = NUMBERS[engine].format(rows=rows)
            script = TABLES.format(
                columns=COLUMNS.format(key=key), key=key, numbers=numbers, rows=rows
            )
            with closing(connect(path)) as db:
                for statement in script.split(";\n"):
                    db.execute(statement)
                db.commit()
        options = {"read_only": True} if engine == "duckdb" else {}
        measure(engine, path, lambda: connect(path, **options), int(rows))  # noqa: B023


if __name__ == "__main__":
    main(*sys.argv[1:])
