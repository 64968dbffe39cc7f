"""How the loop treats a small model's replies. Only the text that llama.cpp writes is scripted."""

import os
import sqlite3
from contextlib import closing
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
        return Completion(opening + text, first_token_probability=probability)

    def ask_it(question, *replies):
        script[:] = replies
        answer = chat.ask(question)
        assert not script and answer.cause is None
        return answer

    monkeypatch.setattr(Runtime, "complete", complete)
    Path("model.gguf").touch()
    with main.open_chat(shop, "local:model.gguf", docs=docs) as chat:
        ask_it.prompts = prompts
        yield ask_it


def test_two_ways_that_agree_give_a_sentence_built_from_the_rows(ask):
    answer = ask(
        "How many customers?", f"Use Customers\n{COUNT}", "SELECT COUNT(Name) FROM Customers"
    )
    assert (answer.status, answer.text) == ("answered", "The number of customers is 4.")


def test_of_two_that_agree_the_fuller_is_shown(ask):
    answer = ask(
        "How many customers, and from where?",
        COUNT,
        "SELECT COUNT(*), COUNT(DISTINCT Country) FROM Customers",
    )
    assert (answer.status, answer.result.rows) == ("answered", ((4, 3),))


def test_two_ways_that_differ_are_both_shown(ask):
    answer = ask("How many customers?", COUNT, "SELECT COUNT(*) FROM Orders")
    assert (answer.status, answer.alternative.text) == ("unsure", "The number of orders is 3.")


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
    assert ask("/verify").status == "unsure"


def test_a_request_to_change_data_is_never_answered_with_rows(ask):
    assert "only reads" in ask("Delete all the orders").text
    replies = [("OFFTOPIC", 0.2), "SELECT * FROM Orders", "Use Orders\nDELETE FROM Orders"]
    assert "only reads" in ask("Get rid of the orders", *replies).text


def test_shape_questions_use_the_toolkit(ask):
    assert ask("What tables are there?", "TABLES").text.startswith("The database has 6 tables")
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


@pytest.fixture
def with_payments(shop):
    with closing(sqlite3.connect(shop)) as db:
        db.executescript(
            "CREATE TABLE Payments (Amount REAL); INSERT INTO Payments VALUES (5), (7)"
        )


def test_revenue_is_not_off_topic_where_payments_are_kept(with_payments, ask):
    total = "SELECT SUM(Amount) FROM Payments"
    answer = ask("What is our revenue?", "OFFTOPIC", total, total)
    assert (answer.status, answer.used) == (
        "answered",
        ("my assumption that revenue means SUM(Payments.Amount)",),
    )
