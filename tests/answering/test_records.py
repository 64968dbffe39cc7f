"""The records behind an answer are exactly those that its figures were made of."""

import random
import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import pytest

from agent_ama.answering import record_groups
from agent_ama.answering.records import records_sql
from agent_ama.errors import AmaError
from agent_ama.settings import Settings
from agent_ama.sources.dialects import literal
from agent_ama.sources.query import Query
from database import initialize_database

TABLES = """
CREATE TABLE shops (shop_id INTEGER PRIMARY KEY, name TEXT, city TEXT, password TEXT);
CREATE TABLE sales (sale_id INTEGER PRIMARY KEY, shop_id INTEGER REFERENCES shops (shop_id),
    sold_on DATE, code TEXT, rate DOUBLE, amount BIGINT);
INSERT INTO shops VALUES (1, 'O''Neill', 'Cork', 'a'), (2, 'Twin', 'Lyon', 'b'), (3, 'Twin', NULL, 'c'),
    (4, 'Back\\slash', 'Cork', 'd'), (5, 'Empty', 'Oslo', 'e');
"""


def sales():
    chance = random.Random(5)
    for number in range(1, 41):
        yield (
            number,
            chance.choice([1, 1, 2, 3, 4, None]),
            f"{chance.choice([2020, 2021])}-0{chance.randint(1, 3)}-1{chance.randint(0, 1)}",
            chance.choice(["007", "7", "x' OR 1=1 --", "", None]),
            chance.choice([0.1, 0.1 + 0.2, 0.3, 1 / 3, None]),
            2**number,  # So that a sum tells which rows went into it.
        )


SALES = list(sales())


def opened(folder, engine, **options):
    path = folder / f"sales.{engine}"
    rows = ", ".join(f"({', '.join(map(literal, sale))})" for sale in SALES)
    script = f"{TABLES} INSERT INTO sales VALUES {rows};"
    if engine == "sqlite":
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    else:
        with closing(duckdb.connect(path)) as connection:
            connection.execute(script)
    return closing(initialize_database([path], Settings(), **options))


@pytest.fixture(scope="module", params=["sqlite", "duckdb"])
def database(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AMA_HOME", str(folder / "home"))
        with opened(folder, request.param) as database:
            yield database


def behind(database, sql, row=None, result=None):
    query = Query.parse(sql, database.schema(), database.dialect)
    return database.run(records_sql(query, result or database.run(sql), row, database))


def column(result, name):
    return [row[result.columns.index(name)] for row in result.rows]


KEYS = ["s.code", "s.rate", "s.rate * 3", "s.sold_on", "SUBSTR(CAST(s.sold_on AS TEXT), 1, 7)", "h.name", "h.city", "h.shop_id", "s.sale_id % 3", "s.rate > 0.2", "COALESCE(h.city, 'none')"]  # fmt: skip
FILTERS = ["", "WHERE s.sale_id > 7", "WHERE s.code = '7' OR s.rate > 0.2", "WHERE h.city IS NOT NULL", "WHERE s.amount > (SELECT MIN(amount) FROM sales)"]  # fmt: skip
ENDINGS = ["", "HAVING COUNT(*) > 3", "ORDER BY n DESC LIMIT 2", "ORDER BY total LIMIT 3 OFFSET 1"]
WRAPPERS = [
    "{}",
    "{}",
    "WITH g AS ({}) SELECT n, total FROM g WHERE n > 1",
    "SELECT * FROM ({}) AS g ORDER BY n LIMIT 2",
    "WITH g AS ({}), r AS (SELECT *, RANK() OVER (ORDER BY n DESC) AS place FROM g) SELECT n, total FROM r WHERE place <= 2",
    "WITH g AS ({}) SELECT SUM(n) AS n, SUM(total) AS total FROM g WHERE g.n > 2",
]


def grouped_query(chance):
    keys = chance.sample(KEYS, chance.randint(1, 2))
    shown = keys[: chance.randint(0, len(keys))]
    named = [chance.choice([key, f"k{n}", str(n + 1)]) for n, key in enumerate(shown)]
    outputs = "".join(f"{key} AS k{n}, " for n, key in enumerate(shown))
    return chance.choice(WRAPPERS).format(
        f"SELECT {outputs}COUNT(*) AS n, SUM(s.amount) AS total FROM sales s "
        f"{chance.choice(['JOIN', 'LEFT JOIN'])} shops h ON h.shop_id = s.shop_id {chance.choice(FILTERS)} "
        f"GROUP BY {', '.join(named + keys[len(shown) :])} {chance.choice(ENDINGS)}"
    )


def test_the_records_have_the_count_and_the_sum_of_their_row(database, monkeypatch):
    chance = random.Random(1)
    for _ in range(60):
        sql = grouped_query(chance)
        monkeypatch.setattr(record_groups, "MAX_NAMED_GROUPS", chance.choice([0, 99]))
        if not sql.startswith(("SELECT s", "SELECT h", "SELECT C")):
            # With a tie at the limit of a subquery, no two runs need agree.
            sql = sql.replace("n DESC LIMIT", "n DESC, total LIMIT")
        result = database.run(sql)
        counts, totals = ([cell or 0 for cell in column(result, name)] for name in ("n", "total"))
        found = column(behind(database, sql, None, result), "amount")
        assert (len(found), sum(found)) == (sum(counts), sum(totals)), sql
        for row in chance.sample(range(len(counts)), min(2, len(counts))):
            found = column(behind(database, sql, row, result), "amount")
            assert (len(found), sum(found)) == (counts[row], totals[row]), (sql, row)


JOINED = "sales s JOIN shops h ON h.shop_id = s.shop_id"
# A query, a row, and the condition on `sales` that its records meet.
EXACT = [
    ("SELECT SUM(CASE WHEN code = '7' THEN 1 ELSE 0 END) FROM sales", None, "code = '7'"),
    ("SELECT SUM(CASE WHEN code = '7' THEN amount ELSE 0 END) FROM sales", 0, "code = '7'"),
    ("SELECT COUNT(*) FILTER (WHERE rate > 0.2) FROM sales WHERE shop_id = 1", 0, "rate > 0.2 AND shop_id = 1"),
    ("SELECT COUNT(CASE WHEN rate > 0.2 THEN code END) FROM sales", 0, "rate > 0.2 AND code IS NOT NULL"),
    ("SELECT COUNT(code) FROM sales", None, "code IS NOT NULL"),
    ("SELECT AVG(CASE WHEN code = '7' THEN amount ELSE 0 END) FROM sales", 0, "1 = 1"),
    ("SELECT 100.0 * SUM(CASE WHEN code = '7' THEN 1 ELSE 0 END) / COUNT(*) FROM sales", 0, "1 = 1"),
    ("SELECT code, COUNT(*) FROM sales WHERE code LIKE '%7' GROUP BY 1 ORDER BY 1", 0, "code = '007'"),
    ("SELECT sale_id % 2 AS odd, COUNT(*) FROM sales WHERE odd = 1 GROUP BY odd", 0, "sale_id % 2 = 1"),
    ("SELECT DISTINCT shop_id FROM sales WHERE shop_id > 0 ORDER BY 1", 1, "shop_id = 2"),
    ("SELECT COUNT(*) FROM sales HAVING COUNT(*) > 99", None, "1 = 0"),
    ("SELECT DISTINCT * FROM sales WHERE shop_id = 2", None, "shop_id = 2"),
    ("SELECT (SELECT SUM(amount) FROM sales WHERE shop_id = 2) / 2", 0, "shop_id = 2"),
    ("SELECT h.name, COUNT(s.sale_id) FROM shops h LEFT JOIN sales s ON s.shop_id = h.shop_id GROUP BY h.shop_id, h.name ORDER BY 2", 0, "1 = 0"),
    ("WITH t AS (SELECT shop_id AS shop, amount * 2 AS twice FROM sales WHERE rate > 0.2) SELECT shop, SUM(twice) FROM t WHERE shop > 0 GROUP BY 1 ORDER BY 1", 0, "rate > 0.2 AND shop_id = 1"),
    ("WITH t(shop, n) AS (SELECT shop_id, COUNT(*) FROM sales GROUP BY 1) SELECT h.city, t.n FROM shops h JOIN t ON t.shop = h.shop_id WHERE h.city = 'Lyon'", None, "shop_id = 2"),
    ("WITH t AS (SELECT shop_id, COUNT(*) AS n FROM sales GROUP BY 1) SELECT h.name, t.n FROM shops h LEFT JOIN t ON t.shop_id = h.shop_id WHERE h.city = 'Oslo'", 0, "1 = 0"),
    ("WITH t AS (SELECT shop_id, COUNT(*) AS n FROM sales GROUP BY 1) SELECT h.name, t.n FROM shops h LEFT JOIN t ON t.shop_id = h.shop_id", None, "shop_id IS NOT NULL"),
    ("SELECT shop_id, SUM(amount) * 1.0 / SUM(SUM(amount)) OVER () FROM sales GROUP BY 1", None, "1 = 1"),
    ("SELECT 'a', COUNT(*) FROM sales WHERE shop_id = 1 UNION ALL SELECT 'b', COUNT(*) FROM sales WHERE shop_id = 2", 1, "shop_id = 2"),
    ("SELECT code FROM sales WHERE shop_id = 3", None, "shop_id = 3"),
    ("SELECT code, amount AS paid FROM sales ORDER BY 2 DESC LIMIT 3", None, "sale_id > 37"),
    ("SELECT rate, amount + 1 AS more FROM sales ORDER BY more LIMIT 3 OFFSET 2", 1, "sale_id = 4"),
    ("SELECT * FROM sales ORDER BY sale_id", 4, "sale_id = 5"),
    (f"SELECT * FROM {JOINED} WHERE s.sale_id > 30 AND s.shop_id = 1", None, "sale_id > 30 AND shop_id = 1"),
    ("SELECT 'same' FROM sales ORDER BY sale_id", 6, "sale_id = 7"),
    ("SELECT amount, RANK() OVER (ORDER BY amount DESC) AS place FROM sales ORDER BY place", 2, "sale_id = 38"),
    ("SELECT amount FROM (SELECT amount, ROW_NUMBER() OVER (ORDER BY amount) AS place FROM sales) t WHERE place = 2", 0, "sale_id = 2"),
]  # fmt: skip


@pytest.mark.parametrize(("sql", "row", "condition"), EXACT)
def test_the_records_are_the_stored_ones(database, sql, row, condition):
    expected = database.run(f"SELECT sale_id FROM sales WHERE {condition} ORDER BY 1")
    assert sorted(column(behind(database, sql, row), "sale_id")) == column(expected, "sale_id")


def test_group_by_all(database):
    sql = "SELECT year(sold_on) AS y, shop_id, COUNT(*) AS n FROM sales GROUP BY ALL ORDER BY ALL"
    if database.dialect == "sqlite":
        sql = "SELECT strftime('%Y', sold_on), shop_id, COUNT(*) FROM sales WHERE shop_id GROUP BY 1, 2"
    expected = [sale[0] for sale in SALES if sale[1] == 2 and sale[2] < "2021"]
    assert sorted(column(behind(database, sql, 1), "sale_id")) == expected


def test_a_count_of_groups_has_those_groups_behind_it(database):
    sql = "SELECT COUNT(*) FROM (SELECT shop_id, COUNT(*) AS n FROM sales GROUP BY 1) t WHERE n > 5"
    records = behind(database, sql)
    assert records.columns == ("shop_id", "n") and len(records.rows) == database.run(sql).rows[0][0]


def test_rows_are_found_by_their_values_after_the_user_sorts_them(database):
    sql = "SELECT SUM(amount) FROM sales GROUP BY code ORDER BY 1"
    result = database.run(sql)
    backwards = replace(result, rows=result.rows[::-1])
    assert sum(column(behind(database, sql, 0, backwards), "amount")) == result.rows[-1][0]


def test_the_columns_are_the_finest_tables_and_those_used_of_the_others(database):
    sql = f"SELECT h.city, SUM(s.amount * s.rate) AS fee FROM {JOINED} GROUP BY h.city, h.shop_id"
    assert behind(database, sql).columns == (
        "sale_id", "shop_id", "sold_on", "code", "rate", "amount", "city", "fee",
    )  # fmt: skip
    assert behind(database, "SELECT COUNT(*) FROM shops").columns == ("shop_id", "name", "city")


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_hidden_columns_stay_hidden(tmp_path, engine):
    with opened(tmp_path, engine, hide=["rate"]) as database:
        records = behind(
            database, "SELECT code, COUNT(*) FROM sales WHERE code = '7' GROUP BY 1", 0
        )
    assert records.columns == ("sale_id", "shop_id", "sold_on", "code", "amount")
    assert len(records.rows) == sum(sale[3] == "7" for sale in SALES)


TOTALS = "SELECT shop_id, SUM(amount) AS total FROM sales GROUP BY 1"
REFUSED = [
    ("SELECT shop_id, SUM(SUM(amount)) OVER (ORDER BY shop_id) FROM sales GROUP BY 1", 1, "other rows"),
    (f"SELECT * FROM (SELECT total - LAG(total) OVER (ORDER BY shop_id) AS up FROM ({TOTALS}) t) u WHERE up > 0", None, "other rows"),
    (f"WITH a AS ({TOTALS}), b AS ({TOTALS}) SELECT a.total, b.total FROM a JOIN b ON a.shop_id = b.shop_id", 0, "side by side"),
    ("SELECT shop_id FROM shops EXCEPT SELECT shop_id FROM sales", 0, "compares the rows"),
    (f"{TOTALS} UNION ALL {TOTALS}", None, "Try one row"),
    (f"{TOTALS} UNION ALL {TOTALS}", 0, "just one of the queries"),
    ("SELECT name, (SELECT COUNT(*) FROM sales s WHERE s.shop_id = h.shop_id) FROM shops h", 0, "query of its own"),
    ("SELECT DISTINCT COUNT(*) FROM sales GROUP BY sale_id", 0, "several groups"),
    ("SELECT code FROM sales ORDER BY RANDOM() LIMIT 1", None, "at random"),
    ("SELECT CAST(code AS BLOB), COUNT(*) FROM sales WHERE code = '7' GROUP BY 1", 0, "cannot be written"),
    ("SELECT 1", None, "no table"),
    (TOTALS, 9, "no row 10"),
]  # fmt: skip


@pytest.mark.parametrize(("sql", "row", "reason"), REFUSED)
def test_what_cannot_be_exact_is_refused(database, sql, row, reason):
    with pytest.raises(AmaError, match=reason):
        behind(database, sql, row)


def test_a_key_that_was_cut_short_is_not_taken_for_the_value(make_db, open_db):
    text = "x" * 10_001
    script = f"CREATE TABLE t (id, note); INSERT INTO t VALUES (1, '{text}a'), (2, '{text}b')"
    database = open_db(make_db(script))
    with pytest.raises(AmaError, match="cannot be written"):
        behind(database, "SELECT note, COUNT(*) FROM t GROUP BY 1", 0)
    assert column(behind(database, "SELECT note FROM t ORDER BY id", 1), "id") == [2]
