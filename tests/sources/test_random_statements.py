"""Seeded, generated statements at the read-only database. STATEMENTS=10000 makes it a long run."""

import os
import random
from contextlib import closing
from pathlib import Path

import pytest
from engines import SHOPS
from helpers import contents_of, disguised

from agent_ama.errors import QueryError
from agent_ama.settings import Settings
from database import initialize_database

STATEMENTS = int(os.environ.get("STATEMENTS", "300"))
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
