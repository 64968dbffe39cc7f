"""How the loop treats a small model's replies. Only the text that llama.cpp writes is scripted."""

import math
import os
from pathlib import Path

import pytest

import main
from agent_ama.models.embedded.runtime import Completion, Runtime

COUNT = "SELECT COUNT(*) FROM Customers"


@pytest.fixture
def ask(shop, monkeypatch, request):
    monkeypatch.setenv("HF_ENDPOINT", os.environ["GROQ_API_BASE"])
    Path("rules.md").write_text(
        "# Returns\nGoods go back within 45 days.\n# Heavy orders\nFreight over 15 is heavy."
    )
    docs = getattr(request, "param", ())
    script, prompts = [], []

    def complete(self, messages, *, start, **_):
        prompts.append(messages[-1]["content"])
        text, probability = script.pop(0) if isinstance(script[0], tuple) else (script.pop(0), 0.9)
        opening = "```sql\n" if start.startswith("```") else ""
        return Completion(opening + text, log_probabilities=[math.log(probability)])

    def ask_it(question, *replies):
        script[:] = replies
        answer = chat.ask(question)
        assert not script and answer.cause is None
        return answer

    monkeypatch.setattr(Runtime, "complete", complete)
    Path("model.gguf").touch()
    with main.open_chat(shop, "local:model.gguf", docs=docs) as chat:
        ask_it.prompts, ask_it.chat = prompts, chat
        yield ask_it


def test_two_ways_that_agree_give_a_sentence_built_from_the_rows(ask):
    answer = ask(
        "How many customers?", f"Use Customers\n{COUNT}", "SELECT COUNT(Name) FROM Customers"
    )
    assert (answer.status, answer.text) == ("answered", "There are 4 customers.")


def test_of_two_that_agree_the_fuller_is_shown(ask):
    answer = ask(
        "How many customers, and from where?",
        COUNT,
        "SELECT COUNT(*), COUNT(DISTINCT Country) FROM Customers",
    )
    assert (answer.status, answer.result.rows) == ("answered", ((4, 3),))


def test_two_ways_that_differ_are_both_shown(ask):
    answer = ask("How many customers?", COUNT, "SELECT COUNT(*) FROM Orders")
    assert (answer.status, answer.alternative.text) == ("unsure", "There are 3 orders.")


def test_an_error_goes_back_once_and_a_lone_result_is_unsure(ask):
    answer = ask("How many customers?", "SELECT x FROM Orders", "SELECT y FROM Orders", COUNT)
    assert "no such column: x" in ask.prompts[1]
    assert (answer.status, answer.result.rows) == ("unsure", ((4,),))


def test_a_wavering_refusal_is_second_guessed_and_a_firm_one_is_not(ask):
    assert ask("How many customers?", ("OFFTOPIC", 0.7), COUNT, COUNT).status == "answered"
    assert ask("Tell me a joke", "OFFTOPIC").status == "declined"
    assert "ages" in ask("How old are the customers?", ("MISSING: ages", 0.9)).text


def test_an_overruled_refusal_that_names_only_a_value_stays_unsure(ask):
    in_berlin = f"{COUNT} WHERE City = 'Berlin'"
    assert (
        ask("What is the population of Berlin?", "OFFTOPIC", in_berlin, in_berlin).status
        == "unsure"
    )
    assert list(ask.chat.verify())[-1].status == "unsure"


def test_a_request_to_change_data_is_never_answered_with_rows(ask):
    assert "only reads" in ask("Delete all the orders").text
    replies = [("OFFTOPIC", 0.2), "SELECT * FROM Orders", "Use Orders\nDELETE FROM Orders"]
    assert "only reads" in ask("Get rid of the orders", *replies).text


def test_shape_questions_use_the_toolkit(ask):
    assert ask("Name the sheets", "TABLES").text.startswith("The database has 6 tables")
    assert ask("Describe Orders", "COLUMNS OrderID, Freight").text == "Orders has 4 columns."
    assert ask("Tell me about Orders", "COLUMNS Orders").text == "Orders has 4 columns."


@pytest.mark.parametrize("ask", ["rules.md"], indirect=True)
def test_a_passage_is_quoted_or_joins_the_question(ask):
    answer = ask("What is the refund window?", "RULES", "returns", "Passage 1")
    assert "within 45 days" in answer.text and answer.used == ("rules.md, Returns",)
    heavy = "SELECT COUNT(*) FROM Orders WHERE Freight > 15"
    answer = ask("How many orders are heavy?", "RECORDS", "Passage 1", heavy, heavy)
    assert "Hint: Freight over 15" in ask.prompts[-1] and answer.used == ("rules.md, Heavy orders",)
    assert ask("How many customers?", "RECORDS", COUNT, COUNT).used == ()


def test_a_rival_query_wins_only_beside_one_that_the_model_wrote(ask):
    share = "SELECT SUM(Freight > 15) / COUNT(*) FROM Orders"
    right = "SELECT AVG(Freight > 15) FROM Orders"
    answer = ask("What share of orders are heavy?", share, right)
    assert (answer.status, answer.result.sql, answer.notes) == ("answered", right, ())
    answer = ask("What share of orders are heavy?", share, share)
    assert answer.status == "unsure" and answer.notes[0].startswith("Adjusted for this: ")
    assert [one.result.rows for one in answer.readings] == [((pytest.approx(2 / 3),),), ((0,),)]


def test_a_near_value_is_never_counted_in_place_of_an_absent_one(ask):
    sql = f"{COUNT} WHERE Country = 'Frence'"
    answer = ask("How many customers are in Frence?", sql, sql)
    assert (answer.result.rows, answer.alternatives) == (((0,),), ())
    assert "Did you mean 'France'?" in answer.notes[0]


@pytest.mark.parametrize(
    ("question", "sql", "reservation"),
    [
        ("How many customers are in Berlin?", COUNT, "does not use 'Berlin'"),
        ("How many orders in 2020?", "SELECT COUNT(*) FROM Orders WHERE PlacedAt LIKE '2021%'", "does not use 2020"),
        ("Which products cost more than 50?", "SELECT ProductName FROM Products", "does not use 50"),
        ("What is the average freight?", "SELECT Freight FROM Orders", "takes no average"),
        ("Freight by month", "SELECT PlacedAt, SUM(Freight) FROM Orders GROUP BY 1", "not for each month"),
        ("How many countries have customers?", f"{COUNT} GROUP BY Country", "not one in all"),
    ],
)  # fmt: skip
def test_wording_lowers_the_score_and_changes_no_query(ask, question, sql, reservation):
    answer = ask(question, sql, sql)
    assert (answer.status, answer.result.sql) == ("unsure", sql) and reservation in answer.notes[-1]


def test_a_follow_up_is_told_only_what_it_points_at(ask):
    german = "SELECT COUNT(*) FROM Customers WHERE Country = 'Germany'"
    everyone, orders = "SELECT Name FROM Customers", "SELECT COUNT(*) FROM Orders"
    ask("How many customers are in Germany?", german, german)
    answer = ask("List them", everyone, everyone)
    assert "the rows WHERE Country = 'Germany'" in ask.prompts[-1]
    assert answer.status == "unsure" and "not only those of the last answer" in answer.notes[0]
    ask("How many customers are in Germany?", german, german)
    ask("Which orders should have shipped by now?", orders, orders)
    ask("How many customers are in Germany?", german, german)
    ask("How many orders came this year?", orders, orders)
    assert "Last answer" not in ask.prompts[-1] and "Earlier" not in ask.prompts[-1]


def test_small_talk_needs_no_model(ask):
    ask("How many customers?", COUNT, COUNT)
    assert ask("Thanks!").text.startswith("You are welcome.")
    assert "There are 4 customers." in ask("sum up what we found").text
