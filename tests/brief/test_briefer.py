import random

import pytest

from agent_ama.brief.briefer import Briefer
from agent_ama.conversation import Question, Recall
from agent_ama.profile.profiler import Profile


@pytest.fixture
def profile(shop, open_db):
    return Profile(open_db(shop))


def found(profile, question):
    return [match.stored[0].value for match in profile.values.look_up(question)]


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("customers in munchen", ["München"]),
        ("what does chateau lumiere cost?", ["Château Lumière"]),
        ("orders from spree makrt", ["Spree Markt"]),
        ("who buys from Kyoto?", ["Kyoto Leaf"]),
        ("which products are discontinued?", ["yes"]),
        ("how many orders are there in all?", []),
        ("who has the password hunter2?", []),
    ],
)
def test_values_are_found_as_people_type_them(profile, question, values):
    assert found(profile, question) == values


def test_any_one_slip_in_a_long_name_is_forgiven(profile):
    chance, name = random.Random(1), "rice crackers"
    for _ in range(100):
        at = chance.choice([i for i in range(1, len(name) - 1) if " " not in name[i : i + 2]])
        slip = chance.choice([name[at + 1] + name[at], name[at + 1], "x" + name[at : at + 2]])
        assert found(profile, f"price of {name[:at]}{slip}{name[at + 2 :]}") == ["Rice Crackers"]


def test_the_overview_gives_lists_ranges_and_inferred_joins(profile):
    text = Briefer(profile, 2400).overview.annotated
    assert "Country ['Brazil', 'France', 'Germany']" in text
    assert "PlacedAt ['2020-05-01 08:00:00' to '2021-01-15']" in text
    assert '"Order Lines".ProductID = Products.ProductID' in text
    assert "hunter2" not in text


def test_a_large_table_is_indexed_once_not_for_each_question(make_db, open_db):
    database = open_db(
        make_db("""CREATE TABLE visits AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n
        LIMIT 30000) SELECT CASE i WHEN 29999 THEN 'Tromsø' ELSE 'Oslo' END AS town FROM n""")
    )
    briefer = Briefer(Profile(database), 2400)
    database.run = None
    assert (
        briefer.brief(Question("visits to tromso"), Recall()).matches[0].stored[0].value == "Tromsø"
    )


def test_a_schema_too_large_for_the_prompt_is_pruned_to_the_question(make_db, open_db):
    padding = "".join(f"CREATE TABLE filler_{n} (id, alpha, beta, gamma);" for n in range(300))
    path = make_db(f"""{padding} CREATE TABLE pilots (id PRIMARY KEY, surname);
        CREATE TABLE planes (id PRIMARY KEY, seats);
        CREATE TABLE assigned (who REFERENCES pilots, what REFERENCES planes);""")
    brief = Briefer(Profile(open_db(path)), 1000).brief(
        Question("Which pilots fly planes?"), Recall()
    )
    assert all(f"{name}(" in brief.more_tables for name in ("pilots", "planes", "assigned"))
    assert "filler" not in brief.more_tables
