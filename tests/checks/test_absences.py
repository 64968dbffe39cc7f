"""Who is on one list and not on another, where some names were typed afresh."""

import pytest

from agent_ama.checks.sql.run import check_and_run
from agent_ama.profile.profiler import Profile

DATA = """
CREATE TABLE old (name TEXT, pay INTEGER);
CREATE TABLE new (name TEXT, pay INTEGER);
INSERT INTO old VALUES ('Ito, Ken  B.', 1), ('OKAFOR, Ada', 2), ('Lund, Eva', 3), ('Roy, Al', 4),
    ('Roy, Al', 5), ('Unit 1.1', 6), ('C++', 7);
INSERT INTO new VALUES ('Ito, Ken B', 1), ('Okafor, Ada', 2), ('Lund, Ivo', 3), ('Roy, Al', 4),
    ('Roy, Al', 5), ('Unit 11', 6), ('C', 7);
CREATE TABLE staff AS SELECT 1 AS round, * FROM old UNION ALL SELECT 2, * FROM new;
"""


@pytest.fixture
def profile(make_db, open_db):
    return Profile(open_db(make_db(DATA)))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name FROM old WHERE name NOT IN (SELECT name FROM new)",
        "SELECT name FROM old o WHERE NOT EXISTS (SELECT 1 FROM new n WHERE n.name = o.name)",
        "SELECT name FROM old EXCEPT SELECT name FROM new",
        "SELECT o.name FROM old o LEFT JOIN new n ON o.name = n.name WHERE n.name IS NULL",
        "SELECT name FROM old LEFT JOIN new USING (name) WHERE new.name IS NULL",
        "SELECT name FROM staff WHERE round = 1 AND name NOT IN (SELECT name FROM staff WHERE round = 2)",
    ],
)
def test_a_name_in_another_spelling_is_not_missing(profile, sql):
    (doubt,) = check_and_run(sql, profile).doubts
    assert "'Ito, Ken  B.' beside 'Ito, Ken B'" in doubt.fact
    assert doubt.fact.endswith("gives 5 rows instead of 3.")
    meant = profile.database.run(doubt.rival)
    assert meant.columns == ("name",)
    assert sorted(meant.rows) == [("C++",), ("Lund, Eva",), ("Unit 1.1",)]


@pytest.mark.parametrize(
    "picked",
    [
        "pay > 2 AND name NOT IN (SELECT name FROM new)",
        "name NOT IN (SELECT name FROM new WHERE pay > 2)",
        "name NOT IN ('Ito, Ken B')",
    ],
)
def test_nothing_is_said_where_the_spelling_changes_nothing(profile, picked):
    run = check_and_run(f"SELECT name FROM old WHERE {picked}", profile)
    assert run.result.rows and "false_absences" not in {one.check for one in run.findings}
