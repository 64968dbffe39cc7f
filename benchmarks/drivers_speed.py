"""/drivers and /insights on many rows, against the engine's own time for plain groupings by the same columns.

    python -m benchmarks.drivers_speed FOLDER [ROWS] [POSTGRESQL_ADDRESS]

The address is that of a database in which the tables may be made.
"""

import sys
import time
from pathlib import Path

import duckdb
import psutil

from main import open_chat

ANSWER = "SELECT DATE_TRUNC('month', sold_on) AS month, SUM(quantity * price) AS revenue FROM sales GROUP BY 1"
TABLES = """
CREATE TABLE customers (customer_id INT PRIMARY KEY, name TEXT, region TEXT, segment TEXT);
CREATE TABLE products (product_id INT PRIMARY KEY, name TEXT, category TEXT);
CREATE TABLE sales (sold_on DATE, customer_id INT, product_id INT, channel TEXT, payment TEXT, quantity INT, price DECIMAL(10, 2));
INSERT INTO customers SELECT n, 'Firm ' || n, 'Region ' || n % 7, 'Segment ' || n % 3 FROM generate_series(0, 19999) t(n);
INSERT INTO products SELECT n, 'Item ' || n, 'Category ' || n % 9 FROM generate_series(0, 499) t(n);
INSERT INTO sales SELECT day, customer, FLOOR(random() * 500), 'Channel ' || FLOOR(random() * 4), 'Payment ' || FLOOR(random() * 3), 1 + FLOOR(random() * 5),
    (5 + random() * 50) * CASE WHEN day >= '2023-12-01' AND customer % 7 = 2 THEN 0.5 ELSE 1 END
FROM (SELECT DATE '2023-01-01' + CAST(FLOOR(n * 365.0 / {rows}) AS INT) AS day, CAST(FLOOR(random() * 20000) AS INT) AS customer FROM generate_series(0, {rows} - 1) t(n)) made
"""
COLUMNS = {
    "": ("channel", "payment"),
    "LEFT JOIN customers USING (customer_id)": ("name", "region", "segment"),
    "LEFT JOIN products USING (product_id)": ("name", "category"),
}
GROUPINGS = [
    ANSWER,
    *(
        f"SELECT DATE_TRUNC('month', sold_on), {column}, SUM(quantity * price) FROM sales {join} WHERE sold_on >= '2023-11-01' GROUP BY 1, 2"
        for join, columns in COLUMNS.items()
        for column in columns
    ),
]
# The same groupings as /insights makes: every month, by each column, with both amounts.
EVERY_MONTH = [
    f"SELECT DATE_TRUNC('month', sold_on), {column}, COUNT(*), SUM(quantity * price), SUM(quantity) FROM sales {join} GROUP BY 1, 2"
    for join, columns in COLUMNS.items()
    for column in columns
    if column != "name"
] + [
    ANSWER,
    "SELECT name, SUM(quantity * price) FROM sales LEFT JOIN customers USING (customer_id) GROUP BY 1",
]
ANALYSES = {
    "/drivers": (lambda chat: chat.drivers(sql=ANSWER), GROUPINGS),
    "/insights": (lambda chat: chat.insights(), EVERY_MONTH),
}


def timed(work):
    started = time.monotonic()
    return work(), time.monotonic() - started


def compare(name, source, connect):
    for analysis, (ask, groupings) in ANALYSES.items():
        measure(f"{analysis}, {name}", source, connect, ask, groupings)


def measure(name, source, connect, ask, groupings):
    with open_chat(source) as chat:
        chat.profiler()
        answer, ours = min((timed(lambda: ask(chat)) for _ in range(2)), key=lambda one: one[1])
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        memory = sum(process.memory_info().rss for process in processes) / 1e6
    assert "Region 2" in str(answer.causes[:1]), answer.text
    sent = [step.text for step in answer.steps if step.kind == "action"]
    with connect() as db:
        plain, same = (
            min(
                timed(lambda some=some: [db.execute(sql).fetchall() for sql in some])[1]
                for _ in range(2)
            )
            for some in (groupings, sent)
        )
    print(
        f"{name}: {ours:.2f} s and {memory:.0f} MB; {ours / plain:.2f} times {len(groupings)} plain groupings ({plain:.2f} s), {ours / same:.2f} times its own {len(sent)} queries ({same:.2f} s)"
    )
    steps = [step.seconds for step in answer.steps if step.kind == "observation"]
    print("  each query:", " ".join(f"{seconds:.2f}" for seconds in steps), flush=True)


def main(folder, rows="10000000", address=""):
    path = Path(folder, f"sales_{rows}.duckdb")
    if not path.exists():
        with duckdb.connect(path) as db:
            db.execute(TABLES.format(rows=rows))
    compare("DuckDB", path, lambda: duckdb.connect(path, read_only=True))
    if address:
        import psycopg

        with psycopg.connect(address, autocommit=True) as db:
            if not db.execute("SELECT to_regclass('sales')").fetchone()[0]:
                db.execute(TABLES.format(rows=rows))
                db.execute("VACUUM ANALYZE")
        compare("PostgreSQL", address, lambda: psycopg.connect(address))


if __name__ == "__main__":
    main(*sys.argv[1:])
