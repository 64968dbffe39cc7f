"""Agent-AMA and LangChain's stock SQL agent, side by side against one scripted loopback model.

    python -m benchmarks.versus_stock DATA

DATA is the folder of suites and samples. Tokens are the characters of a question's requests, messages
and tool definitions as JSON, divided by four. Memory is that of all of a program's processes.
"""

import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import pexpect

from benchmarks.many_tables import merge
from benchmarks.measure import MAIN, measure
from tests.groq_mock import GroqMock, call, query, say

STOCK = [sys.executable, str(Path(__file__).with_name("stock_agent.py"))]
QUESTIONS = (
    ("Which is the highest priced product?", "Products", "SELECT ProductName AS a FROM Products ORDER BY UnitPrice DESC LIMIT 1"),
    ("How many customers are in Germany?", "Customers", "SELECT COUNT(*) AS a FROM Customers WHERE Country = 'Germany'"),
    ("Which customer has the most orders?", "Customers, Orders", "SELECT c.CompanyName AS a, COUNT(*) AS n FROM Customers c JOIN Orders o ON o.CustomerID = c.CustomerID GROUP BY c.CustomerID ORDER BY n DESC LIMIT 1"),
    ("What was the total freight in 2017?", "Orders", "SELECT SUM(Freight) AS a FROM Orders WHERE OrderDate LIKE '2017%'"),
)  # fmt: skip
EVERYTHING = (("Show every row", "big", "SELECT * FROM big"),)


def stock_replies(tables, sql):
    checked = call("sql_db_query_checker", {"query": sql}), say(sql)
    looks = call("sql_db_list_tables", {}), call("sql_db_schema", {"table_names": tables})
    return [*looks, *checked, query(sql), say("Here it is.")]


PROGRAMS = {
    "stock": (STOCK, stock_replies),
    "one call": ([*MAIN, "--db"], lambda _, sql: [query(sql, answer="It is {a}.")]),
    "two calls": (
        [*MAIN, "--db"],
        lambda _, sql: [query(sql), say("It is {a}." if " AS a" in sql else "Here they are.")],
    ),
}


def tokens(requests):
    parts = ([request["messages"], request.get("tools", [])] for request in requests)
    return sum(len(json.dumps(p, ensure_ascii=False, separators=(",", ":"))) for p in parts) // 4


def converse(mock, name, database, questions, then=""):
    """Each question's requests, and what the run cost."""
    command, replies = PROGRAMS[name]
    scripts = [replies(tables, sql) for _, tables, sql in questions]
    mock.script(*(reply for script in scripts for reply in script))
    del mock.requests[:], mock.times[:]
    cost = measure(
        [*command, database],
        "".join(f"{q}\n" for q, _, _ in questions) + f"{then}\nexit\n".lstrip(),
    )
    assert len(mock.requests) == sum(map(len, scripts)), f"{name} left its script"
    requests = iter(mock.requests)
    return [list(islice(requests, len(script))) for script in scripts], cost


def until_the_prompt(name, database):
    program, *arguments = PROGRAMS[name][0]
    started = time.monotonic()
    chat = pexpect.spawn(program, [*arguments, str(database)], env=os.environ | {"TERM": "xterm"})
    chat.expect("›".encode())
    seconds = time.monotonic() - started
    chat.close(force=True)
    return seconds


def own_milliseconds(mock, name, database):
    questions = list(islice(cycle(QUESTIONS), 41))
    mock.script(*(r for _, tables, sql in questions for r in PROGRAMS[name][1](tables, sql)))
    typed = "".join(f"{question}\n" for question, _, _ in questions)
    done = subprocess.run(
        [*MAIN, "--json", "--db", database], input=typed, capture_output=True, text=True
    )
    return 1000 * statistics.median(
        json.loads(line)["seconds"] for line in done.stdout.splitlines()[1:]
    )


def figures(mock, name, northwind, merged, big):
    # Every fourth question is the same one, so that the 20th and the 200th can be compared with it.
    count = 20 if name == "stock" else 200
    talk = [QUESTIONS[0], *islice(cycle(QUESTIONS), 2, count + 1)]
    asked, _ = converse(mock, name, northwind, talk)
    yield "Model calls", len(asked[0])
    yield "Prompt tokens on Northwind", tokens(asked[0])
    yield "The 20th question", tokens(asked[19])
    yield "The 200th question", tokens(asked[199]) if asked[20:] else "-"
    waits = []
    for _ in range(3):
        started = time.monotonic()
        asked, _ = converse(mock, name, merged, QUESTIONS[:1])
        waits.append(mock.times[0] - started)
    yield "Tokens, 1,000 tables", tokens(asked[0])
    yield "To first request, 1,000 tables", f"{statistics.median(waits):.2f} s"
    yield (
        "Until the user can type",
        f"{statistics.median(until_the_prompt(name, northwind) for _ in range(5)):.2f} s",
    )
    if name != "one call":
        export = "" if name == "stock" else f"/export {big.with_suffix('.csv')}"
        yield (
            "A million rows, with export",
            f"{converse(mock, name, big, EVERYTHING, export)[1].megabytes:.0f} MB",
        )
    if name != "stock":
        yield "Own time for a question", f"{own_milliseconds(mock, name, northwind):.0f} ms"


def main() -> None:
    data = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, GroqMock() as mock:
        os.environ.update(
            AMA_HOME=folder, AMA_MODEL="groq", GROQ_API_KEY=mock.key, GROQ_API_BASE=mock.url
        )
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Users have compiled modules.
        merge(data, merged := Path(folder, "merged.db"))
        with closing(sqlite3.connect(big := Path(folder, "big.db"))) as db:
            db.execute(
                "CREATE TABLE big AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
                "LIMIT 1000000) SELECT CAST(i AS INT) AS id, CAST('Customer ' || (i % 5000) AS TEXT) AS name, CAST(i / 7.0 AS REAL) AS amount FROM n"
            )
        table = {
            n: dict(figures(mock, n, data / "samples" / "northwind.db", merged, big))
            for n in PROGRAMS
        }
    print(f"{'':32}", *(f"{name:>10}" for name in table))
    for row in table["two calls"]:
        print(f"{row:32}", *(f"{column.get(row, '-'):>10}" for column in table.values()))


if __name__ == "__main__":
    main()
