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
CREATE TABLE adverts (advert TEXT, results INTEGER, result_type TEXT, spent REAL);
INSERT INTO adverts VALUES ('Reel', 41000, 'reach', 90), ('Card', 12, 'purchases', 140), ('Still', 7, 'purchases', 55);
CREATE TABLE readings (site TEXT, metric TEXT, value REAL);
INSERT INTO readings VALUES ('Alby', 'rain', 14), ('Alby', 'wind', 22), ('Brede', 'rain', 9);
CREATE TABLE feeds (pen TEXT, given REAL, per TEXT);
INSERT INTO feeds VALUES ('A', 4, 'kg'), ('B', 20, 'litres'), ('C', 3, 'kg');
CREATE TABLE shirts (size TEXT, quantity INTEGER, type TEXT, value REAL);
INSERT INTO shirts VALUES ('S', 4, 'polo', 40), ('M', 900, 'tee', 70), ('L', 3, 'polo', 30);
CREATE TABLE takings (details TEXT, net REAL);
INSERT INTO takings VALUES ('Order 1', 35), ('Order 2', 52), ('To bank', -87), ('Order 3', 18);
CREATE TABLE ledger AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1510)
    SELECT iif(i <= 1500, 'Sale', 'Payout') AS type, iif(i <= 1500, 10 + i % 3, -1000) AS amount FROM n;
CREATE VIEW all_receipts AS SELECT ccy, gross FROM receipts;
CREATE VIEW all_payments AS SELECT * FROM wallet;
CREATE VIEW all_drinks AS SELECT * FROM drinks;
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
    "SELECT sum(results) FROM adverts": "differ in result type, such as purchases and reach",
    "SELECT sum(value) FROM readings": "differ in metric",
    "SELECT sum(given) FROM feeds": "such as kg and litres",
    "SELECT sum(coalesce(net, 0)) FROM takings": "net of 105 in positive rows and 87 in negative",
    "SELECT sum(amount) FROM ledger": "16,500 in positive rows and 10,000 in negative ones. The type",
    "SELECT sum(gross) FROM all_receipts": "differ in ccy",
    "SELECT sum(amount) FROM all_payments": "net of 63",
    "SELECT count(*) FROM all_drinks WHERE extras = 'Oat milk'": "makes 1 instead of 4",
}
UNSAID = [
    "SELECT ccy, sum(gross) FROM receipts GROUP BY ccy",
    "SELECT payer, sum(gross) FROM receipts GROUP BY 1",
    "SELECT sum(gross) FROM receipts WHERE ccy = 'USD'",
    "SELECT sum(CASE WHEN ccy = 'USD' THEN gross END) FROM receipts",
    "SELECT sum(gross * fx_rate), sum(gross_usd), sum(guests) FROM receipts",
    "SELECT item, sum(quantity) FROM deliveries GROUP BY item",
    "SELECT sum(cost) FROM deliveries",
    "SELECT sum(spent) FROM adverts",
    "SELECT metric, avg(value) FROM readings GROUP BY 1",
    "SELECT sum(quantity), sum(value) FROM shirts",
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
        "adverts": ["add amounts only within one result_type"],
        "readings": ["add amounts only within one metric"],
        "feeds": ["add amounts only within one per"],
        "takings": ["net is positive or negative, so its sum is a net"],
        "drinks": ["extras is a list with commas: match with LIKE"],
        "issues": ["tag1 to tag2 are one field: search them all"],
    }


PLAYS = """
CREATE TABLE plays (play_time REAL, ms INTEGER, seen_at TEXT);
INSERT INTO plays VALUES (742000000.5, 1720000000000, '1720000000'), (745000000, 1730000000000, '1730000000'),
    (770000000, 1750000000000, '1750000000');
"""


def test_the_year_asked_about_tells_apples_seconds_from_unix_times(make_db, open_db):
    database = open_db(make_db(PLAYS))
    profile, count = Profile(database), "SELECT count(*) FROM plays WHERE "
    for test, origin in {
        "strftime('%Y', play_time, 'unixepoch') = '2024'": "seconds since 2001",
        "strftime('%Y', play_time) = '2024'": "seconds since 2001",
        "play_time BETWEEN '2024-01-01' AND '2024-12-31'": "seconds since 2001",
        "ms LIKE '2024-%'": "milliseconds since 1970",
        "strftime('%Y', seen_at) = '2024'": "seconds since 1970",
        "strftime('%Y', play_time, 'unixepoch') = '1993'": "",
        "strftime('%Y', play_time + 978307200, 'unixepoch') = '2024'": "",
    }.items():
        run = check_and_run(count + test, profile)
        assert (run.result.rows, bool(run.notes)) == (((2,),), bool(origin)), test
        assert origin in " ".join(run.notes)
    (doubt,) = check_and_run("SELECT date(max(play_time), 'unixepoch') FROM plays", profile).doubts
    assert database.run(doubt.rival).rows == (("2025-05-27",),)
    assert "milliseconds since 1970" in profile.schema.table("plays").column("ms").comment


@pytest.mark.parametrize("form", ["${}", "₹{}", "₹ {}", "{} zł", "CHF {}", "kr. {}", "R${}"])
def test_amounts_kept_as_text_are_added_up_whatever_their_currency(make_db, open_db, form):
    amounts = [form.format(n) for n in ("1,200", "900", "1,15,000")] + [f"({form.format(300)})"]
    rows = ", ".join(f"('{amount}')" for amount in amounts)
    database = open_db(
        make_db(f"CREATE TABLE bills (amount TEXT); INSERT INTO bills VALUES {rows}")
    )
    (doubt,) = check_and_run("SELECT sum(amount) FROM bills", Profile(database)).doubts
    assert database.run(doubt.rival).rows == ((116_800,),)


def test_checks_that_ran_out_of_time_say_so(database, monkeypatch):
    monkeypatch.setattr("agent_ama.checks.sql.context.PROBING_SECONDS", -60)
    sql = "SELECT sum(gross) FROM receipts"
    for notes in (check_and_run(sql, Profile(database)).notes, answer_sql(sql, database).notes):
        assert "Not every check on this query could finish in time" in notes[0]


@pytest.mark.parametrize(
    ("figure", "adds_up"),
    [
        ("100.0 * sum(gross_usd) / sum(gross)", False),
        ("round(sum(gross) / count(*), 2)", False),
        ("sum(gross / fx_rate)", True),
        ("sum(gross) / 1000", True),
        ("100.0 * count(*) / sum(count(*)) OVER ()", True),
        ("100.0 * count(*) / (SELECT count(*) FROM receipts)", True),
    ],
)
def test_ratios_have_no_total(database, figure, adds_up):
    profile = Profile(database)
    run = check_and_run(f"SELECT payer, {figure} AS figure FROM receipts GROUP BY 1", profile)
    assert run.result.shape.can_total(1) == adds_up
