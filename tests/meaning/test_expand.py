"""What `expand` makes of names, values and periods, and of queries that make no sense."""

import random
from contextlib import suppress

import pytest
from grocer import made_up, source_on

import main
from agent_ama.errors import QueryError, ShortQueryError
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.short.expand import expand
from agent_ama.meaning.short.grammar import grammar
from agent_ama.meaning.short.syntax import FUNCTIONS, parse, written
from agent_ama.profile.profiler import Profile

FLIGHTS = """
CREATE TABLE airports (id INTEGER PRIMARY KEY, name TEXT, "Gates #" INT);
CREATE TABLE flights (id INTEGER PRIMARY KEY, origin INT REFERENCES airports, "to" INT REFERENCES airports,
                      "Flight Date" DATE, "order" INT, "Delay (minutes)" INT);
CREATE TABLE crews (id INTEGER PRIMARY KEY, name TEXT, pay INT);
INSERT INTO airports VALUES (1, 'Port of Leith', 4), (2, 'Lyon Nord', 9), (3, 'Lyon Sud', 2);
INSERT INTO flights VALUES (1, 1, 2, '2021-02-03', 7, 30), (2, 1, 3, '2022-02-05', 8, 90),
                           (3, 2, 1, '2022-05-01', 9, 60), (4, 2, 1, NULL, 9, 15);
INSERT INTO crews VALUES (1, 'Red', 5)
"""


@pytest.fixture
def flights(make_db, open_db):
    model = model_of(Profile(open_db(make_db(FLIGHTS))))

    def run(short, preferred=()):
        run.expansion = expand(short, model, preferred)
        return list(model.database.run(run.expansion.sql).rows)

    return run


def test_names_are_plain_words_even_if_they_are_keywords(flights):
    assert flights("SELECT SUM(order), MAX(HOURS(delay_minutes)) WHERE to = 1") == [(18, 1)]
    assert flights('SELECT MAX(gates_no), MIN("Gates #")') == [(9, 2)]


def test_a_month_with_no_year_is_the_datas_latest_and_says_so(flights):
    assert flights("SELECT SUM(delay_minutes) WHERE flight_date = 'February'") == [(90,)]
    assert flights.expansion.notes == ("I took February to mean the latest one: February 2022.",)
    assert flights("SELECT SUM(delay_minutes) WHERE MONTH(flight_date) = 1") == [(None,)]
    assert flights.expansion.notes == ()


@pytest.mark.parametrize(
    ("test", "total"),
    [
        ("MONTH(flight_date) = 2 AND YEAR(flight_date) = 2021", 30),
        ("flight_date = '2021' AND flight_date = 'Q1'", 30),
        ("flight_date BETWEEN 'November' AND 'February'", 90),
        ("flight_date > '2021'", 150),
        ("flight_date = '2021' AND flight_date < 'March'", 30),
        ("MONTHNAME(flight_date) = 'Q2'", 60),
    ],
)
def test_periods_are_read_together(flights, test, total):
    assert flights(f"SELECT SUM(delay_minutes) WHERE {test}") == [(total,)]


def test_rows_with_no_date_are_in_no_period_and_that_is_said(flights):
    assert flights("SELECT YEAR(), SUM(delay_minutes)") == [(2021, 30), (2022, 150)]
    assert flights.expansion.notes == ("Rows with no flight date are left out.",)


def test_an_average_by_period_says_that_empty_ones_do_not_count(flights):
    assert flights("SELECT AVG(SUM(delay_minutes) PER MONTH(flight_date))") == [(60,)]
    assert flights.expansion.notes == ("This leaves out any month for which nothing is recorded.",)
    assert flights("SELECT AVG(SUM(delay_minutes) PER YEAR(flight_date))") == [(90,)]
    assert not flights.expansion.notes


def test_a_value_is_found_by_a_part_of_it(flights):
    assert flights("SELECT gates_no WHERE airports.name = 'leith'") == [(4,)]
    assert flights.expansion.notes == ("I took 'leith' to mean 'Port of Leith'.",)
    assert flights("SELECT SUM(gates_no) WHERE airports.name = 'Lyon'") == [(11,)]
    assert flights.expansion.doubts == ("I took 'Lyon' to mean 'Lyon Nord' and 'Lyon Sud'.",)
    assert flights("SELECT COUNT(airports) WHERE airports.name = 'Oslo'") == [(0,)]
    assert flights.expansion.unknown_values == ((("airports", "name"), "Oslo"),)


def test_of_two_links_the_one_that_is_named_is_taken_and_else_it_is_a_doubt(flights):
    assert flights("SELECT to.name, SUM(delay_minutes) WHERE origin.gates_no = 4") == [
        ("Lyon Sud", 90),
        ("Lyon Nord", 30),
    ]
    assert not flights.expansion.doubts
    flights("SELECT airports.name, SUM(delay_minutes)")
    assert "two ways from flights to airports" in flights.expansion.doubts[0]


def test_growth_runs_forwards_and_an_average_of_totals_is_of_the_groups(flights):
    backwards = "SELECT GROWTH(SUM(delay_minutes), flight_date = '2022', flight_date = '2021')"
    assert flights(backwards) == [(400,)]
    above = "SELECT order HAVING SUM(delay_minutes) > (SELECT AVG(SUM(delay_minutes)))"
    assert flights(above) == [(8, 90), (9, 75)]


def test_a_top_few_go_by_their_figure_though_its_position_is_miscounted(flights):
    top = "SELECT to.gates_no, to.name, SUM(delay_minutes) ORDER BY 2 DESC LIMIT 1"
    assert flights(top) == [(2, "Lyon Sud", 90)]


def test_an_id_comes_with_its_name(flights):
    assert flights("SELECT origin, SUM(delay_minutes) ORDER BY 2 DESC LIMIT 1") == [
        ("Port of Leith", 1, 120)
    ]


SHEET = """
CREATE TABLE sales (sale_id INTEGER PRIMARY KEY, client_id TEXT, client_name TEXT,
                    product_id TEXT, product_name TEXT, amount INT);
INSERT INTO sales VALUES (1, 'C1', 'Ash', 'P1', 'Tea', 5), (2, 'C1', 'Ash', 'P1', 'Chai', 6),
                         (3, 'C2', 'Ash', 'P2', 'Jam', 7)
"""


def test_on_one_sheet_an_id_comes_with_its_name_unless_it_has_two(make_db, open_db):
    model = model_of(Profile(open_db(make_db(SHEET))))
    clients, products = (
        model.database.run(expand(f"SELECT {key}, SUM(amount)", model).sql).rows
        for key in ("client_id", "product_id")
    )
    assert (clients, products) == ((("Ash", "C1", 11), ("Ash", "C2", 7)), (("P1", 11), ("P2", 7)))
    assert model.table("sales").label == []


def test_a_name_in_two_tables_is_a_doubt_unless_one_is_preferred(flights):
    assert len(flights("SELECT name")) == 3 and flights.expansion.passed_over == ("crews",)
    assert flights("SELECT name", ["crews"]) == [("Red",)] and not flights.expansion.doubts
    assert flights("SELECT name WHERE pay > 1") == [("Red",)] and not flights.expansion.doubts


@pytest.mark.parametrize(
    ("short", "reason"),
    [
        ("SELECT AVG(shoe_size)", 'nothing called "shoe size"'),
        ("SELECT crews.name, SUM(delay_minutes)", "no link between flights and crews"),
        ("SELECT MONTH(), SUM(pay)", "no dates in crews"),
        ("SELECT COUNT(flights) WHERE flight_date = 'Easter'", '"Easter" as a period'),
        ("SELECT GROWTH(SUM(delay_minutes))", "what to break that down by"),
        ("SELECT crews.name, GROWTH(SUM(pay))", "which periods to compare"),
        ("SELECT YEAR(), RUNNING(AVG(delay_minutes))", "does not add up"),
        ("SELECT AVG(order) HAVING SUM(delay_minutes) > 5", "which things must pass"),
        ("SELECT SHARE(COUNT(flights), delay_minutes)", "garbled"),
        ("SELECT 100 * SUM(pay) / SUM(pay)", "garbled"),
        ("SELECT order, SUM(delay_minutes) ORDER BY 2 LIMIT 1 PER order", "what to rank"),
        ("DELETE FROM flights", "garbled"),
        ("SELECT SUM(delay_minutes) ORDER BY 4", "garbled"),
    ],
)
def test_what_cannot_be_expanded_has_a_plain_reason(flights, short, reason):
    with pytest.raises(ShortQueryError, match=reason):
        flights(short)


def test_figures_of_two_dated_tables_each_go_by_their_own_dates(make_db, open_db):
    script = """
        CREATE TABLE clients (id INTEGER PRIMARY KEY, name TEXT);
        CREATE TABLE visits (client INT REFERENCES clients, day DATE, fee INT, is_late TEXT);
        CREATE TABLE payments (client INT REFERENCES clients, paid_on DATE, amount INT);
        INSERT INTO clients VALUES (1, 'Ann');
        INSERT INTO visits VALUES (1, '2023-05-01', 10, 'Yes'), (1, '2024-05-01', 20, 'No');
        INSERT INTO payments VALUES (1, '2024-06-01', 7), (1, '2025-06-01', 9)
    """
    model = model_of(Profile(open_db(make_db(script))))
    for short, rows in (
        ("SELECT YEAR(day), SUM(fee), SUM(amount)", ((2023, 10, 0), (2024, 20, 7), (2025, 0, 9))),
        ("SELECT SUM(fee), SUM(amount) WHERE day = '2024'", ((20, 7),)),
        (
            "SELECT SHARE(SUM(fee), is_late = 'No'), SUM(is_late) WHERE is_late = 'No'",
            ((200 / 3, 0),),
        ),
    ):
        assert model.database.run(expand(short, model).sql).rows == rows


def test_the_users_measure_is_a_column(make_db):
    with main.open_chat(make_db(FLIGHTS), notes=["penalty is order × delay minutes"]) as chat:
        model = model_of(chat.profile())
        assert model.database.run(expand("SELECT SUM(penalty)", model).sql).rows == ((1605,),)


NAMES = ["orders", "customers", "tickets", "name", "town", "status", "freight", "revenue", "refund",
         "order_date", "category", "quantity", "customer_id", "orders.*", "*", "TODAY"]  # fmt: skip


def any_expression(rng, depth):
    luck = rng.random()
    if depth == 0 or luck < 0.3:
        return rng.choice([*NAMES, "1", "'2022'", "'Paid'"])
    parts = [any_expression(rng, depth - 1) for _ in range(rng.choice((0, 1, 1, 1, 2, 3)))]
    if luck < 0.75 or len(parts) < 2:
        per = f" PER {rng.choice(NAMES)}" if rng.random() < 0.1 else ""
        return f"{rng.choice(FUNCTIONS + FUNCTIONS[:3] * 4)}({', '.join(parts)}{per})"
    return f"{parts[0]} {rng.choice(['=', '>', '/', '-', 'OR', 'AND'])} {parts[1]}"


def test_nonsense_is_refused_in_words_and_never_crashes(open_db, tmp_path):
    model, rng = (
        model_of(Profile(open_db(source_on("sqlite", made_up(), tmp_path)))),
        random.Random(1),
    )
    expanded = 0
    for _ in range(1_500):
        short = "SELECT " + ", ".join(any_expression(rng, 2) for _ in range(rng.randint(1, 3)))
        for word in ("WHERE", "HAVING", "ORDER BY", "LIMIT 2 PER"):
            short += f" {word} {any_expression(rng, 2)}" if rng.random() < 0.25 else ""
        with suppress(QueryError):
            expanded += bool(expand(short, model).sql)
    assert expanded > 150


@pytest.mark.parametrize(
    "short",
    [
        "SELECT a, AVG(SUM(b) PER DAY(c), d) WHERE e IS NOT NULL AND f NOT IN ('PER', 'x''y')",
        "SELECT a, COUNT(DISTINCT b, c != 1) ORDER BY 2 DESC LIMIT 1 PER a",
        "SELECT a WHERE b IN (SELECT b ORDER BY SUM(c) LIMIT 1 PER d) AND YEARS(e, TODAY) > 3",
    ],
)
def test_a_short_query_is_written_as_it_was_read(short):
    assert written(parse(short, ())) == short


@pytest.mark.parametrize(
    ("start", "root"),
    [
        ("SELECT SUM(net", '("" | "_sales") rest'),
        ("SELECT a WHERE b = 'Ly", "text rest"),
        ("SELECT SUM(", "word? rest"),
        ("SELECT SUM(gross", ""),
    ],
)
def test_the_grammar_goes_on_from_the_middle_of_a_word(start, root):
    rules = grammar(["sales"], ["net", "net_sales"], start)
    assert rules.partition("\n")[0].removeprefix("root ::= ") == root
