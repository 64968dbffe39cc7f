import random
import tomllib
from pathlib import Path

import pytest

from agent_ama.brief.briefer import Briefer
from agent_ama.checks.grounding.sentence import ungrounded
from agent_ama.checks.sql import run as review
from agent_ama.checks.sql.run import check_and_run
from agent_ama.conversation import Entity, MemoryRecord, Recall
from agent_ama.profile.profiler import Profile
from agent_ama.wording.how import how
from agent_ama.wording.summary import summarise

CASES = tomllib.loads(Path(__file__).with_name("sql_cases.toml").read_text("utf-8"))["case"]
COUNT = "SELECT COUNT(*) FROM Customers"
FREIGHT = "SELECT Name, SUM(Freight) FROM Customers JOIN Orders USING (CustomerID) GROUP BY 1"


@pytest.fixture
def brief(shop, open_db):
    briefer = Briefer(Profile(open_db(shop)), 2400)

    def make(question="What happened?", after=None):
        named = (Entity("Customers", "Name", "Spree Markt"),)
        recall = (
            Recall(
                (MemoryRecord("Before", filter=after, tables=("Customers",), entities=named),),
                refers_back=True,
            )
            if after
            else Recall()
        )
        return briefer.brief(question, recall)

    return make


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("fires", "quiet"))
def test_query_checks(brief, case):
    outcome = check_and_run(
        case["sql"], brief(case.get("ask", "What happened?"), case.get("after"))
    )
    assert (
        {f"{f.check} {f.kind}" for f in outcome.findings} == {case["fires"]}
        if "fires" in case
        else not outcome.findings
    )
    if "rows" in case:
        assert [list(row) for row in outcome.result.rows] == case["rows"]
    if not case.get("fires", "").endswith(("repair", "guess")):
        assert outcome.sql == case["sql"]


def test_every_check_has_a_case():
    checks = (*review.IF_IT_DOES_NOT_COMPILE, *review.BEFORE_RUNNING, *review.AFTER_RUNNING)
    on_sqlite = [
        c for c in checks if c.__module__ != review.portability.__name__
    ]  # See test_engines.
    assert {c.__name__ for c in on_sqlite} == {c["fires"].split()[0] for c in CASES if "fires" in c}


def test_no_mangled_query_breaks_the_checks(brief):
    chance, asked = random.Random(1), brief("How many customers in Berlin?")
    words = [word for case in CASES for word in case["sql"].split()]
    ran = 0
    for _ in range(1500):
        sql = chance.choice(CASES)["sql"].split()
        at = chance.randrange(1, len(sql))
        sql[at : at + chance.randint(0, 1)] = chance.choices(words, k=chance.randint(0, 1))
        outcome = check_and_run(" ".join(sql), asked)
        assert outcome.result or outcome.error
        if outcome.query:
            ran += bool(how(outcome.query) and summarise(outcome.result, outcome.query))
    assert ran > 200


@pytest.mark.parametrize(
    ("sql", "sentence", "faults"),
    [
        (COUNT, "There are four customers.", []),
        (COUNT, "There are ninety-three customers.", ["ninety-three"]),
        (COUNT, "There is 1 customer.", ["1"]),
        (COUNT, "There are 4 customers, thousands of them happy.", ["thousands"]),
        (FREIGHT, "Chez Odile leads with $40.00, 10 more than Alpenhof, or 57.1% of 70.", []),
        (FREIGHT, "Chez Odile leads with 45.", ["45"]),
        (FREIGHT, "Chez Odile leads with -40.", ["-40"]),
        (FREIGHT, "Spree Markt leads with 40.", ["Spree", "Markt", "Spree Markt"]),
        (FREIGHT, "Acme leads with 40.", ["Acme"]),
        ("SELECT COUNT(*), '4217' FROM Customers", "There are 4,217.", ["4,217"]),
        ("SELECT COUNT(*) * 0 + 4217 FROM Customers", "There are 4,217.", ["4,217"]),
        ("SELECT MAX(PlacedAt) FROM Orders", "It was on January 15, 2021.", []),
        ("SELECT MAX(PlacedAt) FROM Orders", "It was on 2021-12-15.", ["2021-12-15"]),
        ("SELECT SUM(Freight) * 17637 FROM Orders", "About 1,200,000, or 1.23 million.", []),
        ("SELECT SUM(Freight) * 17637 FROM Orders", "It is 1,200,000.", ["1,200,000"]),
    ],
)
def test_sentences_are_traced(brief, sql, sentence, faults):
    assert ungrounded(sentence, brief(), [check_and_run(sql, brief())]) == faults


def test_any_formatting_of_a_true_figure_passes_and_no_false_one_does(brief, make_db):
    chance = random.Random(2)
    for _ in range(100):
        value = chance.uniform(100, 1e7)
        outcome = [
            check_and_run(
                f"SELECT MIN(Freight) / 10 * {value} * 2 / 2.0 + 0.001 FROM Orders", brief()
            )
        ]
        style = chance.choice(["{:,.2f}", "{:.0f}", "${:,.1f}", "€{:.2f}"])
        assert not ungrounded(f"It is {style.format(value + 0.001)}.", brief(), outcome)
        assert ungrounded(
            f"It is {style.format(value * chance.uniform(1.02, 3))}.", brief(), outcome
        )


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        (
            "SELECT Country, COUNT(*) n FROM Customers WHERE City NOT LIKE 'B%' GROUP BY 1 HAVING n > 0 ORDER BY n DESC LIMIT 3",
            "Country and number of customers from Customers, where city does not start with 'B', for each "
            "country, only where number of customers is over 0, highest number of customers first, first 3 rows only.",
        ),
        (
            "SELECT Name FROM Customers WHERE CustomerID NOT IN (SELECT CustomerID FROM Orders WHERE PlacedAt >= '2021-01-01')",
            "Customer name from Customers, where customer id is not among (customer id from Orders, where "
            "placed at is on or after '2021-01-01').",
        ),
        (
            "SELECT COUNT(*) FROM Customers c LEFT JOIN Orders o ON o.CustomerID = c.CustomerID AND o.PlacedAt = c.City",
            "Number of rows from Customers and Orders, keeping rows with no match, where placed at is city.",
        ),
        (
            "SELECT AVG(Price) AS total_profit FROM Products WHERE Price IS NOT NULL",
            "Average price from Products, where price is not blank.",
        ),
    ],
)
def test_how_is_read_off_the_sql(brief, sql, words):
    assert how(check_and_run(sql, brief()).query) == words


def test_a_name_in_full_finds_its_initials(make_db, open_db):
    database = open_db(
        make_db("CREATE TABLE t (country); INSERT INTO t VALUES ('UK'), ('USA'), ('France')")
    )
    sql = "SELECT * FROM t WHERE country NOT IN ('United States', 'United Kingdom')"
    outcome = check_and_run(sql, Briefer(Profile(database), 2400).brief("Who is abroad?", Recall()))
    assert outcome.result.rows == (("France",),) and "'UK'" in outcome.notes[1]
