import os
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import ENDLESS, contents_of, disguised

from agent_ama.errors import QueryError, SourceError, WriteRefusedError
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.limits import Limits

SPECIAL = """
CREATE TABLE t (a INTEGER PRIMARY KEY, b TEXT);
INSERT INTO t VALUES (1, 'delete me'), (2, '[1, 2]');
CREATE VIEW v AS SELECT a, "old habit" AS s FROM t;
CREATE VIRTUAL TABLE docs USING fts5(body);
INSERT INTO docs VALUES ('green tea');
CREATE VIRTUAL TABLE boxes USING rtree(id, low, high);
INSERT INTO boxes VALUES (1, 0, 5);
"""
WRITES = [
    "DELETE FROM t",
    "UPDATE t SET b = 'x'",
    "INSERT INTO t VALUES (9, 'x') RETURNING a",
    "REPLACE INTO t VALUES (1, 'x')",
    "WITH x AS (SELECT 1) DELETE FROM t",
    "DROP TABLE t",
    "ALTER TABLE t ADD c",
    "CREATE TABLE u (a)",
    "CREATE TEMP TABLE t (a)",
    "ATTACH 'other.db' AS o",
    "ATTACH 'file:data.db?mode=rw' AS o",
    "VACUUM",
    "VACUUM INTO 'copy.db'",
    "ANALYZE",
    "PRAGMA query_only = OFF",
    "PRAGMA journal_mode = WAL",
    "PRAGMA user_version(7)",
    "PRAGMA writable_schema = ON",
    "PRAGMA wal_checkpoint",
    "UPDATE sqlite_master SET sql = ''",
    "INSERT INTO docs(docs) VALUES ('rebuild')",
    "BEGIN EXCLUSIVE",
    "SELECT load_extension('x')",
    "SELECT 1; DELETE FROM t",
]
READS = {
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT SUM(i) FROM n": 6,
    "SELECT SUM(a) OVER (ORDER BY a DESC) FROM t": 2,
    "SELECT s FROM v": "old habit",
    "SELECT SUM(j.value) FROM t, json_each(t.b) j WHERE a = 2": 3,
    "SELECT body FROM docs WHERE docs MATCH 'tea' ORDER BY rank": "green tea",
    "SELECT id FROM boxes WHERE low < 1": 1,
    "SELECT a FROM t WHERE b = 'delete me' -- DROP TABLE t": 1,
    "SELECT 'a; \"b\" :c ?'": 'a; "b" :c ?',
    'SELECT "a" FROM "t"': 1,
    "SELECT replace(b, 'delete', 'keep') FROM t": "keep me",
    "SELECT name FROM pragma_table_info('t')": "a",
    "PRAGMA table_info(t)": 0,
    "VALUES (4)": 4,
    "SELECT CAST(a AS UNSIGNED BIG INT) FROM t": 1,
}


@pytest.mark.parametrize("name", ["data.db", "a#b.db", "x%20 é&mode=rw.db"])
def test_the_engine_alone_refuses_every_write(make_db, name):
    path = make_db(SPECIAL, name)
    before, chance = contents_of(path.parent), random.Random(1)
    with closing(sqlite_engine(path)) as engine:
        for sql in WRITES * 8:
            with pytest.raises(QueryError):
                engine.execute(disguised(chance.choice([sql, sql.lower()]), chance), Limits())
        assert engine.execute("SELECT COUNT(*) FROM t", Limits()).rows == ((2,),)
    assert contents_of(path.parent) == before


def test_a_write_is_told_apart_from_a_mistake(make_db, open_db):
    database = open_db(make_db(SPECIAL))
    for sql in WRITES[:-1]:
        with pytest.raises(WriteRefusedError, match="only reads"):
            database.run(f"/**/ {sql}")


def test_honest_reads_are_never_refused(make_db, open_db):
    database, chance = open_db(make_db(SPECIAL)), random.Random(2)
    for sql, first_cell in list(READS.items()) * 8:
        assert database.run(disguised(sql, chance)).rows[0][0] == first_cell, sql
    assert [table.name for table in database.schema().tables] == ["t", "v", "docs", "boxes"]


def test_a_misspelt_quoted_column_is_an_error(shop, open_db):
    with pytest.raises(QueryError, match="no such column: Prise"):
        open_db(shop).run('SELECT "Prise" FROM Products')


def test_two_columns_with_one_name_both_survive(shop, open_db):
    result = open_db(shop).run("SELECT c.Country, s.Country FROM Customers c, Suppliers s LIMIT 1")
    assert (result.columns, result.rows) == (("Country", "Country"), (("Germany", "France"),))


def test_a_runaway_query_is_stopped_and_the_door_still_works(shop, open_db):
    database = open_db(shop)
    with pytest.raises(QueryError, match="stopped after"):
        database.run(ENDLESS, Limits(timeout_seconds=0.3))
    assert database.run("SELECT COUNT(*) FROM Products").rows == ((4,),)
    assert Limits().timeout_seconds == 30


def test_rows_and_cells_are_bounded_and_say_so(shop, open_db):
    database = open_db(shop)
    counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n {}) SELECT i FROM n"
    assert not database.run(counting.format("LIMIT 1000")).truncated
    cut = database.run(counting.format("LIMIT 1001"))
    assert (len(cut.rows), cut.total_rows, cut.truncated) == (1000, 1001, True)
    assert database.run(counting.format(""), Limits(counting_seconds=0.1)).total_rows is None
    long = database.run("SELECT hex(zeroblob(50000))")
    assert long.truncated and len(long.rows[0][0]) == 10_001
    with pytest.raises(QueryError, match="too big"):
        database.run("SELECT zeroblob(900000000)")


def test_an_untidy_database_opens(make_db, open_db):
    database = open_db(
        make_db("""
        CREATE TABLE "order" ("select" DATE, "prix € ""net""\" INT, untyped REFERENCES gone);
        INSERT INTO "order" VALUES (1.5, 'many', x'0001'), (CAST(x'43e9' AS TEXT), 9e999, NULL);
        CREATE VIEW broken AS SELECT nothing_like_it(1) FROM "order";
        """)
    )
    assert database.schema().unreadable == ("broken",)
    assert [c.name for c in database.schema().tables[0].columns] == [
        "select",
        'prix € "net"',
        "untyped",
    ]
    assert database.run('SELECT * FROM "order"').rows == (
        (1.5, "many", "<binary, 2 bytes>"),
        ("C\ufffd", float("inf"), None),
    )


def test_it_sees_what_another_program_commits_in_wal_mode(make_db, open_db):
    path = make_db("PRAGMA journal_mode = WAL; CREATE TABLE t (a)")
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        database = open_db(path)
        writer.executescript(
            "INSERT INTO t VALUES (1); CREATE TABLE u (a); BEGIN; INSERT INTO t VALUES (2)"
        )
        assert database.run("SELECT a FROM t").rows == ((1,),)
        assert database.schema().table("u")


def test_a_locked_database_says_so_and_recovers(shop, open_db):
    database = open_db(shop)
    with closing(sqlite3.connect(shop, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(SourceError, match="locked by another program"):
            database.run("SELECT * FROM Products")
    assert database.run("SELECT * FROM Products").total_rows == 4


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot replace an open file")
def test_a_replaced_file_is_read_afresh(shop, make_db, open_db):
    database = open_db(shop)
    make_db("CREATE TABLE fresh (a)").replace(shop)
    assert [table.name for table in database.schema().tables] == ["fresh"]


@pytest.mark.parametrize("typed", ["shpo.db", "SHOP.sqlite.db", "../wrok/shop.db"])
def test_a_mistyped_path_creates_nothing_and_suggests_the_file(shop, open_db, typed):
    with pytest.raises(SourceError, match=r"Did you mean .*shop\.db\?"):
        open_db(typed)
    assert os.listdir() == ["shop.db"]


def test_a_file_that_is_no_database_says_so(open_db):
    Path("notes.db").write_text("name,price\ntea,4\n" * 20)
    with pytest.raises(SourceError, match="not a SQLite database"):
        open_db("notes.db")
