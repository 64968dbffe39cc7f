"""`/quality`: each kind of fault with its very rows, and silence on what is only unusual."""

import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import duckdb
import pytest
from engines import address_of, postgresql_database
from helpers import json_lines

from agent_ama.analysis.analyse import analyse
from agent_ama.analysis.quality import survey
from agent_ama.errors import AmaError
from agent_ama.events import Analysis
from agent_ama.profile.profiler import Profile
from agent_ama.sources.dialects import literal

COLUMNS = (
    "order_id INT, ordered DATE, shipped DATE, customer_id INT, region VARCHAR(20), "
    "amount DECIMAL(12, 2), password VARCHAR(20)"
)
FAULTS = {
    "Duplicate rows in orders": 2,
    "Repeated order_id in orders": 2,
    "Extreme amount in orders": 1,
    "Unknown customer_id in orders": 3,
    "Impossible ordered in orders": 1,
    "shipped before ordered in orders": 1,
    "Blank amount in orders": 4,
    "Gaps in ordered in orders": 6,
    "Spellings of region in orders": 3,
}


def clean_orders(seed=0):
    chance = random.Random(seed)
    days = [date(2021, 3, 1) + timedelta(n // 3) for n in range(300)]
    return [
        [
            *(n, day, day + timedelta(2) if chance.random() < 0.9 else None, 1 + n % 12),
            chance.choice(["North", "South", "Central"]),
            *(round(chance.lognormvariate(4, 0.9), 2), "hunter2"),
        ]
        for n, day in enumerate(days)
    ]


def faulty_orders():
    rows = clean_orders()
    rows[10][0] = 11
    rows[20][5] = 5_000_000
    rows[30][3] = rows[31][3] = rows[32][3] = 99
    rows[40][1] = date(1970, 1, 1)
    rows[50][2] = rows[50][1] - timedelta(5)
    for row in rows[60:64]:
        row[5] = None
    rows[70][4], rows[71][4], rows[72][4] = "north", "North ", "Cenrtal"
    return [*rows[:150], *rows[195:], rows[80], rows[81]]


def script(rows, date_mark=""):
    def cell(value):
        return f"{date_mark}'{value}'" if isinstance(value, date) else literal(value)

    values = ", ".join(f"({', '.join(map(cell, row))})" for row in rows)
    return (
        f"CREATE TABLE orders ({COLUMNS});\nINSERT INTO orders VALUES {values};\n"
        "CREATE TABLE customers (customer_id INT);\n"
        f"INSERT INTO customers VALUES {', '.join(f'({n})' for n in range(1, 13))}"
    )


def source_on(engine, rows):
    return source_from(engine, script(rows, "DATE " if engine == "spark" else ""))


def source_from(engine, statements):
    if engine == "postgresql":
        address, admin = postgresql_database("quality", statements)
        admin.close()
        return address
    if engine == "mysql":
        url, pymysql = address_of("TEST_MYSQL", "pymysql")
        at = urlsplit(url)
        login = {"host": at.hostname, "port": at.port, "user": at.username}
        with pymysql.connect(**login, password=at.password, autocommit=True) as db:
            start = "DROP DATABASE IF EXISTS quality;\nCREATE DATABASE quality;\nUSE quality;\n"
            for statement in (start + statements).split(";\n"):
                db.cursor().execute(statement)
        return f"{url}/quality"
    if engine == "spark":
        url, connect = address_of("TEST_SPARK", "pyspark.sql.connect.session")
        spark = connect.SparkSession(url)
        start = "DROP DATABASE IF EXISTS quality CASCADE;\nCREATE DATABASE quality;\nUSE quality;\n"
        for statement in (start + statements).split(";\n"):
            spark.sql(statement).collect()
        return f"{url}/quality"
    path = Path(f"orders.{engine}")
    with closing((duckdb if engine == "duckdb" else sqlite3).connect(path)) as db:
        for statement in statements.split(";\n"):
            db.execute(statement)
        db.commit()
    return path


def found_in(answer):
    return {one.title: one.result.total_rows for one in answer.evidence[:-1]}


@pytest.fixture
def check(open_db):
    return lambda source: analyse(Analysis("quality"), Profile(open_db(source)))


@pytest.fixture
def check_column(check, make_db):
    def check_it(name, cells, table="things"):
        values = ", ".join(f"({n}, {literal(cell)})" for n, cell in enumerate(cells))
        create = f'CREATE TABLE {table} (id INTEGER PRIMARY KEY, "{name}")'
        return check(make_db(f"{create}; INSERT INTO {table} VALUES {values}"))

    return check_it


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgresql", "mysql", "spark"])
def test_every_engine_finds_each_fault_and_gives_an_overview(engine, open_db, monkeypatch):
    monkeypatch.setattr(survey, "BUDGET_SECONDS", 600)  # Spark is slow on a busy machine.
    profile = Profile(open_db(source_on(engine, faulty_orders())))
    answer = analyse(Analysis("quality"), profile)
    (note,) = answer.notes
    assert found_in(answer) == FAULTS and "secrets were not examined" in note
    assert all(one.sql and one.how for one in answer.evidence)
    assert "hunter2" not in repr(answer) and "password" not in repr(answer.evidence)
    assert "with no rows between 19 April 2021 and 5 May 2021" in answer.text
    told = analyse(Analysis("overview"), profile)
    assert "2 tables with 269 rows" in told.text and not told.notes
    assert "to 8 June 2021" in told.text and "to 5,000,000)" in told.text


@pytest.mark.parametrize("seed", range(8))
def test_clean_data_gets_an_all_clear(seed, check):
    answer = check(source_on("sqlite", clean_orders(seed)))
    assert answer.text.startswith("No faults found in 2 tables (312 rows).\nI looked for")


@pytest.mark.parametrize(
    ("common", "rare", "is_one"),
    [
        ("Müller & Söhne", "Mueller and Soehne", True),
        ("Brightside Ltd", "Brightside Limited", True),
        ("Nordic Foods AB", "Nordic Foods", True),
        ("Marketing", "Marketnig", True),
        ("Acme Ltd", "Acme Inc", False),
        ("C++", "C", False),
        ("Grade A", "Grade A-", False),
        ("Region North 1", "Region North 2", False),
        ("Standard plan A", "Standard plan B", False),
        ("Size 1.5", "Size 15", False),
        ("はし", "ばし", False),
    ],
)
def test_what_counts_as_one_name(common, rare, is_one, check_column):
    found = found_in(check_column("client", [common] * 20 + ["Other"] * 20 + [rare]))
    assert found == ({"Spellings of client in things": 1} if is_one else {})


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("fax", [None] + [f"555-{n}" for n in range(40)]),
        ("state", [None, "Ohio", "Utah"] * 20),
        ("amount", [round(1_000 / n**1.5, 2) for n in range(1, 200)]),
        ("profit", [-5, *range(1, 60)]),
        ("valid_to", ["9999-12-31", *(f"2020-01-{n:02}" for n in range(1, 29))]),
        (
            "sold",
            [str(d) for n in range(200) if (d := date(2021, 1, 4) + timedelta(n)).weekday() < 5],
        ),
    ],
)
def test_what_is_only_unusual_is_no_fault(name, cells, check_column):
    assert found_in(check_column(name, cells)) == {}


def test_a_missing_month_and_dates_that_are_none(check_column):
    months = [f"{2019 + n // 12}-{n % 12 + 1:02}-01" for n in range(24) if n != 14]
    answer = check_column("month", [*months, "2020-02-30", "2999-01-01"])
    assert found_in(answer) == {"Impossible month in things": 2, "Gaps in month in things": 2}
    assert "between 1 February 2020 and 1 April 2020" in answer.text


def test_a_date_that_a_file_cannot_hold_is_one_finding(check):
    days = [f"2023-02-{n:02}" for n in (*range(1, 29), 30)]
    Path("log.csv").write_text("\n".join(["day,units", *(f"{day},{day[-2:]}1" for day in days)]))
    assert found_in(check("log.csv")) == {"Unreadable day in log": 1}


def test_sales_that_are_alike_by_chance_are_not_duplicates(check):
    chance = random.Random(1)
    lines = [
        f"2022-05-{1 + n // 40:02},{chance.choice(['Tea', 'Coffee', 'Cake'])},{chance.randint(1, 4)}"
        for n in range(1_200)
    ]
    Path("till.csv").write_text("\n".join(["day,item,quantity", *lines]))
    assert found_in(check("till.csv")) == {}


def test_a_table_and_those_made_from_it_give_one_finding(check):
    Path("sales").mkdir()
    for month in (2, 3):
        lines = [f"2022-0{month}-{n:02},{'north' if n == 9 else 'North'},{n}" for n in range(1, 29)]
        Path(f"sales/sales_2022_0{month}.csv").write_text("\n".join(["day,region,amount", *lines]))
    assert found_in(check("sales")) == {"Spellings of region in sales": 2}


def test_a_secret_among_the_values_is_not_quoted(check_column):
    key = "sk_live_" + "4eC39HqLyjWDarjtT1zdp7dc"
    assert key[8:] not in repr(check_column("label", ["Tea"] * 30 + [key, key, f"{key} "]))


def test_a_sample_and_a_lack_of_time_are_told(check, monkeypatch):
    source = source_on("sqlite", faulty_orders())
    monkeypatch.setattr(survey, "MAX_ROWS_ELSEWHERE", 62)
    answer = check(source)
    assert answer.notes[0].startswith("Only the first 62 rows of orders were checked")
    assert found_in(answer)["Blank amount in orders"] == 2
    monkeypatch.setattr(survey, "BUDGET_SECONDS", 0)
    with pytest.raises(AmaError, match="orders and customers, as the 0 seconds ran out"):
        check(source)


def test_the_rows_of_a_finding_can_be_seen_and_saved(piped):
    typed = ["/sql SELECT * FROM customers", "/quality Orders", "/rows 99", "/rows 4", "/rows 1"]
    source = source_on("sqlite", faulty_orders())
    done = piped(*typed, "/export bad.csv", "/why", db=source, flags=["--json"])
    _, answer, beyond, copies, extreme = json_lines(done)
    assert answer["answer"].startswith("9 things to look at in orders (257 rows), worst first:")
    assert "from 1 to 9" in beyond["answer"] and answer["model_calls"] == 0
    assert [row[0] for row in copies["rows"]] == [80, 81]
    assert extreme["answer"] == "Extreme amount in orders: 1 row."
    assert "5000000" in Path("bad.csv").read_text("utf-8-sig")
    assert answer["evidence"][0]["sql"] in done.stderr
    shown = piped("/quality", db=source).stdout
    assert "SELECT" not in shown and "/rows N shows the rows of finding N" in shown


def test_what_is_hidden_is_not_examined(piped):
    flags = ["--json", "--tables", "orders", "--hide", "amount"]
    done = piped(
        "/quality", "/quality customers", db=source_on("sqlite", faulty_orders()), flags=flags
    )
    answer, refused = json_lines(done)
    left = {title for title in FAULTS if "amount" not in title and "customer" not in title}
    assert {one["title"] for one in answer["evidence"][:-1]} == left
    assert "amount" not in done.stdout and "There is no table customers" in refused["answer"]


def test_a_rare_product_that_always_costs_more_is_no_fault(make_db, open_db):
    chance = random.Random(0)
    rows = [(n, n % 9, round(chance.uniform(10, 40), 2)) for n in range(3_000)]
    rows += [(3_000 + n, 9, 900 + n) for n in range(6)]
    script = (
        "CREATE TABLE products (product_id INT PRIMARY KEY);"
        f"INSERT INTO products VALUES {', '.join(f'({n})' for n in range(10))};"
        "CREATE TABLE items (id INT PRIMARY KEY, product_id INT REFERENCES products, price REAL);"
        f"INSERT INTO items VALUES {str(rows)[1:-1]};"
    )

    def found(name, more=""):
        return analyse(Analysis("quality"), Profile(open_db(make_db(script + more, name)))).text

    assert found("own.db").startswith("No faults found")
    assert "price is extreme in 6 rows" in found(
        "spread.db", "UPDATE items SET product_id = id % 9"
    )
