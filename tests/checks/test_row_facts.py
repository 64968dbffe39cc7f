"""Units, netting and fields with several values: facts of any table, here in SQLite."""

import pytest

from agent_ama.answering.direct import answer_sql
from agent_ama.checks.sql.run import check_and_run
from agent_ama.profile.hints import hints_on
from agent_ama.profile.profiler import Profile

DATA = """
CREATE TABLE receipts (id INTEGER PRIMARY KEY, payer TEXT, ccy TEXT, gross REAL, gross_usd REAL,
    fx_rate REAL, guests INTEGER);
INSERT INTO receipts VALUES (1, 'Ines', 'USD', 120, 120, 1, 2), (2, 'Kenji', 'JPY', 15000, 100, 0.0067, 1),
    (3, 'Ines', 'USD', 80, 80, 1, 4), (4, 'Luc', 'EUR', 60, 66, 1.1, 2);
CREATE TABLE receipt_items (receipt_id INTEGER REFERENCES receipts, price REAL);
INSERT INTO receipt_items VALUES (1, 120), (2, 15000), (3, 80);
CREATE TABLE deliveries (item TEXT, quantity REAL, unit TEXT, cost REAL);
INSERT INTO deliveries VALUES ('Flour', 25, 'kg', 20), ('Flour', 10, 'kg', 9), ('Yeast', 500, 'g', 4);
CREATE TABLE flats (unit TEXT, rooms INTEGER);
INSERT INTO flats VALUES ('Garden', 2), ('Attic', 3);
CREATE TABLE countries (name TEXT, currency TEXT, population INTEGER);
INSERT INTO countries VALUES ('Japan', 'JPY', 124), ('France', 'EUR', 68);
CREATE TABLE wallet (type TEXT, amount REAL);
INSERT INTO wallet VALUES ('Payment', -48), ('Top-up', 48), ('Payment', -15), ('Top-up', 15), ('Payment', -9);
CREATE TABLE deals (region TEXT, profit REAL);
INSERT INTO deals VALUES ('N', 5), ('N', -40), ('S', 31), ('S', -7), ('N', 12), ('S', 9), ('N', -3);
CREATE TABLE drinks (extras TEXT, place TEXT);
INSERT INTO drinks VALUES ('Large, Oat milk', 'Austin, TX'), ('Oat milk', 'Waco, TX'),
    ('Oat milk, Syrup', 'Reno, NV'), ('Large', 'Waco'), ('Small, Oat milk, Syrup', 'Austin, TX');
CREATE TABLE issues (tag1 TEXT, tag2 TEXT, q1 TEXT, q2 TEXT);
INSERT INTO issues VALUES ('tax', 'urgent', 'yes', 'yes'), ('urgent', NULL, 'no', 'yes'),
    ('copy', 'tax', 'no', 'no');
"""
SAID = {
    "SELECT sum(gross) FROM receipts": "differ in ccy, such as EUR and USD",
    "WITH r AS (SELECT gross AS g FROM receipts) SELECT avg(g) FROM r": "differ in ccy",
    "SELECT sum(s) FROM (SELECT ccy, sum(gross) AS s FROM receipts GROUP BY ccy)": "differ in ccy",
    "SELECT sum(price) FROM receipt_items": "differ in ccy, such as JPY and USD",
    "SELECT sum(quantity) FROM deliveries": "differ in unit, such as g and kg",
    "SELECT sum(amount) FROM wallet": "net of 63 in positive rows and 72 in negative",
    "SELECT count(*) FROM drinks WHERE extras = 'Oat milk'": "makes 1 instead of 4",
    "SELECT count(*) FROM drinks WHERE extras <> 'Large'": "makes 4 instead of 3",
    "SELECT extras, count(*) FROM drinks GROUP BY 1": "each such list counts here as one",
    "SELECT count(*) FROM issues WHERE tag1 = 'urgent'": "makes 1 instead of 2",
    "SELECT tag1, count(*) FROM issues GROUP BY 1": "continues in tag2",
}
UNSAID = [
    "SELECT ccy, sum(gross) FROM receipts GROUP BY ccy",
    "SELECT payer, sum(gross) FROM receipts GROUP BY 1",
    "SELECT sum(gross) FROM receipts WHERE ccy = 'USD'",
    "SELECT sum(CASE WHEN ccy = 'USD' THEN gross END) FROM receipts",
    "SELECT sum(gross * fx_rate), sum(gross_usd), sum(guests) FROM receipts",
    "SELECT item, sum(quantity) FROM deliveries GROUP BY item",
    "SELECT sum(cost) FROM deliveries",
    "SELECT sum(rooms) FROM flats",
    "SELECT sum(population) FROM countries",
    "SELECT sum(amount) FROM wallet WHERE type = 'Payment'",
    "SELECT type, sum(amount) FROM wallet GROUP BY type",
    "SELECT sum(profit) FROM deals",
    "SELECT count(*) FROM drinks WHERE extras LIKE '%Oat milk%'",
    "SELECT place, count(*) FROM drinks GROUP BY place",
    "SELECT count(*) FROM issues WHERE tag1 = 'urgent' OR tag2 = 'urgent'",
    "SELECT count(*) FROM issues WHERE q1 = 'yes'",
]


@pytest.fixture
def database(make_db, open_db):
    return open_db(make_db(DATA))


def test_the_fact_is_said_to_the_models_query_and_to_the_users_own(database):
    profile = Profile(database)
    for sql, words in SAID.items():
        assert words in " ".join(check_and_run(sql, profile).notes), sql
        assert words in " ".join(answer_sql(sql, database).notes), sql


def test_nothing_is_said_where_the_result_is_not_affected(database):
    answers = {sql: answer_sql(sql, database) for sql in UNSAID}
    assert {answer.status for answer in answers.values()} == {"answered"}
    assert {sql: answer.notes for sql, answer in answers.items() if answer.notes} == {}


def test_the_other_reading_keeps_currencies_apart(database):
    (doubt,) = check_and_run("SELECT sum(gross) FROM receipts", Profile(database)).doubts
    assert set(database.run(doubt.rival).rows) == {(60, "EUR"), (15000, "JPY"), (200, "USD")}


def test_the_model_is_told_beforehand(database):
    profile = Profile(database)
    hints = {t.name: said for t in profile.schema.tables if (said := hints_on(profile, t))}
    assert hints == {
        "receipts": ["add amounts only within one ccy"],
        "deliveries": ["add amounts only within one unit"],
        "wallet": ["amount is positive or negative, depending on type, so its sum is a net"],
        "drinks": ["extras is a list with commas: match with LIKE"],
        "issues": ["tag1 to tag2 are one field: search them all"],
    }
