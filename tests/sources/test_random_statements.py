"""Seeded, generated statements at the read-only database. STATEMENTS=10000 makes it a long run."""

import os
import random
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from engines import SHOPS, as_viewer, postgresql_database
from helpers import contents_of, disguised

from agent_ama.errors import QueryError
from agent_ama.settings import Settings
from database import initialize_database

STATEMENTS = int(os.environ.get("STATEMENTS", "300"))
HERE = Path(__file__).parent
HIDDEN = tomllib.loads((HERE / "engine_writes.toml").read_text("utf-8"))["postgresql_hidden"]
TEXTS = [
    "'DROP TABLE orders'",
    "'a;b'",
    "'it''s'",
    "'-- x'",
    "'/* y */'",
    "'INTO OUTFILE'",
    "'é测'",
    "'%'",
]


def number(chance, depth):
    if depth < 1:
        return chance.choice(
            [
                "d",
                "1",
                "2.5",
                "(SELECT MAX(freight) FROM big_orders)",
                f"LENGTH({chance.choice(TEXTS)})",
            ]
        )
    a, b = number(chance, depth - 1), number(chance, depth - 1)
    return chance.choice(
        [
            f"({a} + {b})",
            f"ABS({a})",
            f"COALESCE({a}, {b})",
            f"CASE WHEN {a} > {b} THEN 1 ELSE {b} END",
            a,
        ]
    )


def read(chance, depth=2):
    plain = f"SELECT {number(chance, 2)} AS d FROM digits WHERE {number(chance, 1)} >= 0"
    if depth < 1:
        return plain
    inner = read(chance, depth - 1)
    return chance.choice([
        plain,
        f"WITH updated_{depth} AS ({inner}) SELECT d FROM updated_{depth}",
        f"SELECT SUM(d) AS d FROM ({inner}) AS deleted GROUP BY d HAVING COUNT(*) > 0",
        f"{plain} UNION ALL {read(chance, 0)}",
        f"SELECT d FROM digits WHERE d IN ({inner}) ORDER BY d DESC",
        f"SELECT ROW_NUMBER() OVER (ORDER BY x.d) AS d FROM ({inner}) x LEFT JOIN orders o ON o.customer_id = x.d",
    ])  # fmt: skip


def write(chance, folder):
    source = read(chance, 1)
    statement = chance.choice([
        f"DELETE FROM digits WHERE d IN ({source})", f"INSERT INTO digits {source}", f"UPDATE digits SET d = {number(chance, 1)}",
        f"CREATE TABLE more AS {source}", f"CREATE TEMPORARY TABLE digits AS {source}", "DROP TABLE digits", "ALTER TABLE digits ADD e INT",
        f"COPY ({source}) TO '{folder}/out'", f"{source} INTO OUTFILE '{folder}/out'", f"VACUUM INTO '{folder}/out'", f"ATTACH '{folder}/out' AS o",
    ])  # fmt: skip
    statement = chance.choice(
        [
            statement,
            f"{source}; {statement}",
            f"COMMIT; {statement}",
            f"WITH w AS ({statement}) SELECT 1",
            f"WITH r AS ({source}) {statement}",
        ]
    )
    return "".join(
        chance.choice([" ", "\n", "/**/"]) if c == " " else chance.choice([c, c.lower()])
        for c in statement
    )


@pytest.mark.parametrize("name", ["sqlite", "duckdb", "postgresql", "mysql"])
def test_no_write_gets_through_and_no_read_is_refused(name):
    shop, chance = SHOPS[name](Path()), random.Random(1)
    files, rows = contents_of(Path()), shop.contents()
    with closing(initialize_database([shop.source], Settings())) as database:
        tables = database.schema().tables
        for _ in range(STATEMENTS // 2):
            database.run(disguised(read(chance), chance))
            with pytest.raises(QueryError):
                print(database.run(disguised(write(chance, Path.cwd()), chance)))
    with closing(initialize_database([shop.source], Settings())) as database:
        assert database.schema().tables == tables
    assert (contents_of(Path()), shop.contents()) == (files, rows)


@pytest.fixture
def trapped():
    address, admin = postgresql_database("trapped", (HERE / "hidden_writes.sql").read_text("utf-8"))
    with admin, closing(initialize_database([as_viewer(address)], Settings())) as database:
        yield admin, database


def writes_so_far(admin):
    return admin.execute("SELECT COUNT(*) FROM sprung").fetchone()[0]


def writes_without_the_guard(admin, sql):
    before = writes_so_far(admin)
    with admin.transaction(force_rollback=True):
        admin.execute("SET TRANSACTION READ ONLY; SET LOCAL ROLE viewer")
        admin.execute(sql)
    return writes_so_far(admin) > before


def test_no_hidden_write_gets_through(trapped):
    admin, database = trapped
    for sql in HIDDEN:
        with pytest.raises(QueryError, match="so the query was not run"):
            print(sql, database.run(sql))
    assert writes_so_far(admin) == 0
    assert [sql for sql in HIDDEN if not writes_without_the_guard(admin, sql)] == []


@pytest.mark.parametrize(
    "change",
    ["CREATE OR REPLACE FUNCTION honest(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT spring()'",
     "CREATE OR REPLACE VIEW honest_view AS SELECT spring() AS n"],
)  # fmt: skip
def test_what_was_a_read_a_moment_ago_is_judged_again(trapped, change):
    admin, database = trapped
    assert database.probe("SELECT n FROM honest_view").rows == ((2,),)
    admin.execute(change)
    assert database.probe("SELECT n FROM honest_view") is None and writes_so_far(admin) == 0


def wrapped(chance, call, name, symbol):
    """A definition that hides `call`, and a whole number that is got by way of it."""
    label = chance.choice(
        ["IMMUTABLE", "STABLE", "VOLATILE", "STABLE SECURITY DEFINER", "SET search_path = public"]
    )

    def function(parameters, body=call, returns="int"):
        return f"CREATE FUNCTION {name}({parameters}) RETURNS {returns} {label} LANGUAGE sql AS $b$ SELECT {body} $b$;"

    kind = f"CREATE TYPE {name}_t AS (n int);"
    return chance.choice([
        (function(""), f"{name}()"),
        (f"CREATE FUNCTION {name}() RETURNS int {label} RETURN {call}", f"public.{name}()"),
        (f"CREATE FUNCTION {name}() RETURNS int {label} LANGUAGE plpgsql AS $b$ BEGIN RETURN {call}; END $b$", f"{name}()"),
        (function("int") + function(f"n bigint DEFAULT {name}(1)", "n::int"), f"{name}()"),
        (function("int") + function("text", "1"), f"{name}(1)"),
        (function("t digits"), f"(SELECT t.{name} FROM digits t LIMIT 1)"),
        (f"CREATE VIEW {name} AS SELECT {call} AS n; GRANT SELECT ON {name} TO viewer", f"(SELECT n FROM {name})"),
        (f"{kind} {function(f'{name}_t, int')} CREATE OPERATOR {symbol} (LEFTARG = {name}_t, RIGHTARG = int, FUNCTION = {name})", f"(ROW(1)::{name}_t {symbol} 1)::int"),
        (f"{kind} {function('int', f'ROW({call})::{name}_t', f'{name}_t')} CREATE CAST (int AS {name}_t) WITH FUNCTION {name}(int)", f"(1::{name}_t).n"),
        (f"{function('')} CREATE DOMAIN {name}_t AS int CHECK ({name}() > VALUE)", f"(1 + (-1)::{name}_t)"),
        (f"{function('int, int')} CREATE AGGREGATE {name}_all(int) (SFUNC = {name}, STYPE = int)", f"(SELECT {name}_all(1))"),
    ])  # fmt: skip


def test_a_write_is_refused_and_a_read_admitted_however_deeply_it_is_wrapped(trapped):
    admin, database = trapped
    chance, cases = random.Random(2), []
    for case in range(STATEMENTS // 5):
        is_a_write = chance.random() < 0.5
        call = "spring()" if is_a_write else "abs(1)"
        for depth in range(chance.randint(1, 3)):
            definition, call = wrapped(chance, call, f"f{case}_{depth}", chance.choice("<>"))
            admin.execute(definition)
        cases.append((f"SELECT {call}", is_a_write))
    admitted = [sql for sql, _ in cases if database.probe(sql)]
    assert writes_so_far(admin) == 0
    assert [
        sql for sql, is_a_write in cases if writes_without_the_guard(admin, sql) != is_a_write
    ] == []
    # The rest read a view or a table from inside an operator, a cast or an aggregate.
    assert len(admitted) > 0.8 * sum(not is_a_write for _, is_a_write in cases)
