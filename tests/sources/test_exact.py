"""Figures keep their digits from the file to the screen, and SQLite's text is not misread."""

import json
import pickle
import random
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pytest
from helpers import run

from agent_ama.checks.sql.run import check_and_run
from agent_ama.conversation import Turn
from agent_ama.events import Answer, Evidence, Result
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from agent_ama.store.format import decode, encode
from agent_ama.support.exact import as_number
from database import initialize_database

LONG = "12345678901234567.89"
LEDGER = "INSERT INTO t VALUES ('a', 1.10), ('a', 2.20), ('a', -3.30), ('b', 1.10), ('b', 2.20)"


@pytest.fixture(params=["csv", "parquet", "sqlite", "sqlite beside a file"])
def ledger(request, make_db):
    Path("other.csv").write_text("n\n1\n")
    paths = [make_db(f"CREATE TABLE t(account TEXT, amount REAL); {LEDGER}")]
    if request.param in ("csv", "parquet"):
        paths = [f"t.{request.param}"]
        with duckdb.connect() as db:
            db.execute(f"CREATE TABLE t(account TEXT, amount DOUBLE); {LEDGER}")
            db.execute(f"COPY t TO '{paths[0]}'")
    elif request.param != "sqlite":
        paths.append("other.csv")
    database = initialize_database(paths, Settings())
    yield database
    database.close()


def test_money_adds_up_exactly(ledger):
    open_accounts = "SELECT account, SUM(amount) FROM t GROUP BY 1 HAVING SUM(amount) <> 0"
    assert ledger.run(open_accounts).rows == (("b", 3.3),)
    running = "SELECT SUM(amount) OVER (ORDER BY amount) FROM t WHERE account = 'a' ORDER BY amount"
    assert ledger.run(running).rows == ((-3.3,), (-2.2,), (0,))


def test_exact_figures_can_be_multiplied_and_halved(open_db):
    Path("t.csv").write_text("a,b\n98765432123.45,1.01\n1.00,1.02\n")
    (row,) = open_db("t.csv").run("SELECT MAX(a * a), median(b) FROM t").rows
    assert (str(row[0]), row[1]) == (str(Decimal("98765432123.45") ** 2), 1.015)


def test_sqlites_sum_is_otherwise_as_it_was(make_db, open_db):
    chance = random.Random(3)
    cents = [chance.randint(-(10**7), 10**7) for _ in range(2_000)]
    rows = ", ".join(f"({n}, {n / 100})" for n in cents)
    database = open_db(make_db(f"CREATE TABLE t(n, x); INSERT INTO t VALUES {rows}"))
    result = database.run("SELECT Sum(x), sum(n), sum(NULL), sum('2 kg'), 'sum(x)' FROM t")
    assert result.columns[:2] == ("Sum(x)", "sum(n)")
    assert result.rows == ((sum(cents) / 100, sum(cents), None, 4000, "sum(x)"),)
    assert database.run('SELECT "sum(n)" FROM (SELECT sum(n) FROM t)').rows == ((sum(cents),),)
    assert database.run("SELECT sum(1.0 / 3) FROM (SELECT 1)").rows[0][0] == pytest.approx(1 / 3)
    empty_frame = "SELECT sum(n) OVER (ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM t LIMIT 2"
    assert database.run(empty_frame).rows == ((None,), (cents[0],))


def test_a_sum_of_many_rows_is_exact_in_every_group(make_db, open_db):
    rows = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 60000)"
    cells = "i % 2 AS g, 0.1 AS x, iif(i % 3, NULL, 9007199254740993) AS n, iif(i < 9000, 1, '0.1') AS m"
    database = open_db(make_db(f"CREATE TABLE t AS {rows} SELECT {cells} FROM n"))
    result = database.run("SELECT sum(x), sum(n) / 10000, sum(m), sum(x * 1e999) FROM t GROUP BY g")
    assert result.rows == ((3000, pytest.approx(2**53), 7050, float("inf")),) * 2


def test_a_long_decimal_keeps_its_digits_on_screen_and_in_every_export(piped):
    duckdb.sql(f"COPY (SELECT {LONG}::DECIMAL(38, 2) AS amt) TO 't.parquet'")
    exports = [f"/export out.{kind}" for kind in ("csv", "json", "md", "xlsx")]
    done = piped("/sql SELECT amt FROM t", *exports, db="t.parquet")
    assert "12,345,678,901,234,567.89" in done.stdout
    assert all(LONG in Path(f"out.{kind}").read_text("utf-8") for kind in ("csv", "json", "md"))
    assert openpyxl.load_workbook("out.xlsx").active["A2"].value == LONG
    printed = run("--db", "t.parquet", "--json", "--sql", "SELECT amt FROM t").stdout
    assert json.loads(printed, parse_float=Decimal)["rows"] == [[Decimal(LONG)]]


def test_a_long_decimal_is_a_float_to_programs_and_survives_the_store():
    number = pickle.loads(pickle.dumps(as_number(Decimal(LONG))))
    assert json.loads(json.dumps(number)) == float(LONG)
    result = Result("SELECT amt", ("amt", "x"), ((number, 0.1),), 1)
    answer = Answer("q", "answered", "a", (Evidence("t", result),))
    kept = decode(encode(Turn(answer, (), None)), date.today())
    assert repr(kept.answer.result.rows) == f"(({LONG}, 0.1),)"


MIXED = """
CREATE TABLE c(name TEXT COLLATE NOCASE, zip TEXT, price NUMERIC, fee TEXT, spare REAL, day TEXT);
INSERT INTO c VALUES ('Ann', '02134', 1.5, '1.50', NULL, '2024-01-05'),
    ('bob', '9', 2, '2', NULL, ''), ('Cy', '10', '', '', NULL, NULL), ('Di', '1', 'ask', '1', NULL, NULL);
CREATE VIEW dear AS SELECT name FROM c WHERE price = 2;
"""


def test_a_sqlite_file_answers_the_same_beside_another_file(make_db, open_db):
    Path("other.csv").write_text("n\n1\n")
    alone = open_db(path := make_db(MIXED))
    beside = initialize_database([path, "other.csv"], Settings())
    for sql in (
        "SELECT SUM(price), SUM(fee), SUM(spare), MAX(zip), MAX(day) FROM c",
        "SELECT zip FROM c WHERE name = 'ANN'",
        "SELECT * FROM dear",
    ):
        assert beside.run(sql).rows == alone.run(sql).rows, sql
    assert "leaves out 1 row" in check_and_run("SELECT SUM(price) FROM c", Profile(beside)).notes[0]
    beside.close()


STORED = """
CREATE TABLE v(seen_at INTEGER, visit_time INTEGER, bytes INTEGER, month TEXT, worked TEXT, placed TEXT, amount TEXT);
INSERT INTO v VALUES
    (1741000000000, 13385473600000000, 1741000000, 'Jan-25', '9:45', '2025-01-31 20:00:00-08:00', '5.00 DR'),
    (1741500000000, 13385473700000000, 1741500000, 'Feb-25', '12:00', '2025-02-02 09:00:00-08:00', '2.00 CR');
"""


def test_the_model_is_told_what_a_sqlite_column_holds(make_db, open_db):
    (table,) = open_db(make_db(STORED)).schema().tables
    holds = ["milliseconds since 1970", "microseconds since 1601", "", "months", "durations", "local", "amounts"]  # fmt: skip
    for column, start in zip(table.columns, holds, strict=True):
        assert column.comment.startswith(start) and bool(column.comment) == bool(start), column


@pytest.mark.parametrize(
    ("sql", "doubt"),
    [
        ("SELECT bytes FROM v ORDER BY month DESC LIMIT 1", "true order"),
        ("SELECT SUM(worked) FROM v", "added up"),
        ("SELECT SUM(amount) FROM v", "CR or DR"),
        ("SELECT COUNT(*) FROM v WHERE strftime('%m', placed) = '02'", "to UTC"),
        ("SELECT COUNT(*) FROM v WHERE date(placed) = '2025-02-01'", "to UTC"),
        ("SELECT COUNT(*) FROM v WHERE strftime('%Y', placed) = '2025'", ""),
        ("SELECT bytes FROM v WHERE month = 'Jan-25' ORDER BY placed", ""),
    ],
)
def test_a_query_that_misreads_sqlites_text_is_doubted(make_db, open_db, sql, doubt):
    doubts = check_and_run(sql, Profile(open_db(make_db(STORED)))).doubts
    assert any(doubt in found.fact for found in doubts) if doubt else not doubts


def test_durations_can_be_added_up_and_an_answer_counts_what_is_left_out(open_db):
    Path("t.csv").write_text("who,worked,pay\na,26:00:00,5\nb,7:30:00,***\nc,0:15:00,7\n")
    profile = Profile(open_db("t.csv"))
    assert check_and_run("SELECT SUM(worked) FROM t", profile).result.rows == (("33:45:00",),)
    assert "leaves out 1 row" in check_and_run("SELECT SUM(pay) FROM t", profile).notes[0]
    assert not check_and_run("SELECT SUM(pay) FROM t WHERE who = 'a'", profile).notes


def test_the_text_beside_a_column_is_hidden_or_withheld_with_it(open_db):
    Path("t.csv").write_text("who,pay,pin\na,5,1234\nb,<77,Abcx\nc,7,4321\nd,9,1111\n")
    assert "pin_text" in Profile(open_db("t.csv")).secrets["t"]
    done = run("--db", "t.csv", "--hide", "pay", "--json", "--sql", "SELECT * FROM t")
    assert json.loads(done.stdout)["columns"] == ["who", "pin", "pin_text"]
