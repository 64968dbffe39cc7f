"""Turns, readings and choices, with the real loop and the real Groq client."""

import sqlite3
from contextlib import closing

import pytest
from groq_mock import query, say, together

COUNT = "SELECT COUNT(*) AS n FROM Customers"
BUYERS = "SELECT COUNT(DISTINCT CustomerID) AS n FROM Orders"


def verified(chat):
    return list(chat.verify())[-1]


def test_verify_confirms_an_answer(chat, groq):
    assert verified(chat).text.startswith("Only a query that the model has just written")
    groq.script(query(COUNT, answer="{n}."), query("SELECT COUNT(Name) FROM Customers"))
    chat.ask("How many customers?")
    answer = verified(chat)
    assert (answer.status, answer.text, answer.model_calls) == ("answered", "4.", 1)
    assert answer.notes == ("I worked it out a second way and got the same result.",)


def test_verify_shows_both_readings_and_the_chosen_one_is_remembered(chat, groq):
    groq.script(query(COUNT, answer="{n}."), query(BUYERS), say("OFFTOPIC"))
    chat.ask("How many customers do we serve?")
    unsure = verified(chat)
    assert [one.result.rows for one in unsure.readings] == [((4,),), ((2,),)]
    assert unsure.status == "unsure"
    chosen = chat.ask("2")
    assert (chosen.status, chosen.result.rows, chosen.model_calls) == ("answered", ((2,),), 0)
    chat.ask("and in France?")
    assert BUYERS in groq.sent() and COUNT not in groq.sent()


@pytest.mark.parametrize("second", ["OFFTOPIC", "READONLY", ""])
def test_a_second_way_that_finds_nothing_confirms_nothing(chat, groq, second):
    groq.script(query(COUNT, answer="{n}."), say(second))
    chat.ask("How many customers?")
    answer = verified(chat)
    assert (answer.status, answer.text) == ("unsure", "4.")
    assert answer.notes == ("I could not confirm this by working it out a second way.",)


def test_thanks_do_not_change_the_subject(chat, groq):
    groq.script(query(COUNT, answer="{n}."), say("CHAT: A pleasure."), query(BUYERS))
    chat.ask("How many customers do we serve?")
    chat.ask("Lovely, thanks")
    assert verified(chat).alternative.result.rows == ((2,),)


def test_a_question_back_offers_choices(chat, groq):
    groq.script(say("ASK: Best by what? | most orders | most freight"), query(COUNT, answer="{n}."))
    answer = chat.ask("Who is the best customer?")
    assert (answer.status, answer.text) == ("clarify", "Best by what?")
    assert answer.choices == ("most orders", "most freight")
    assert chat.ask("2").text == "4."
    assert groq.sent().endswith("most freight") and "best customer" in groq.sent()


def test_changes_to_the_data_in_mid_chat_reach_the_model(chat, groq, shop):
    groq.script(say("OFFTOPIC"), say("MISSING: where it is"))
    assert chat.ask("hello").status == "declined"
    with closing(sqlite3.connect(shop)) as db, db:
        db.execute("INSERT INTO Customers (Name) VALUES ('Alpenhot')")
    assert chat.ask("Where is Alpenhot?").text.endswith("What is missing: where it is.")
    assert "Name = 'Alpenhot'" in groq.sent()

    with closing(sqlite3.connect(shop)) as db:
        db.execute("CREATE TABLE Refunds (Amount)")
    groq.script(query("SELECT COUNT(*) AS n FROM Refunds", answer="{n}."))
    assert chat.ask("How many refunds?").text == "0." and "Refunds(Amount)" in groq.sent()


def test_an_overlong_question_is_refused_at_once(chat, groq):
    assert chat.ask("why " * 600).text == "Type a question of at most 2,000 characters."
    assert not groq.requests


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("Did visits to https://shop.example:8080/cart come from ann@example.com?", None),
        ("Is https://shop.example:8080, or ann@example.com, a customer?", None),
        ("Use mysql://me:s3cret@host/db for ann@example.com", "Use mysql://me:…@host/db for ann@example.com"),
        ("Use mysql://me:p@ss/w0rd@host:3306/db", "Use mysql://me:…@host:3306/db"),
        ("Use mysql://me:1234@host/db", "Use mysql://me:…@host/db"),
        ("Use mysql://me:two words@host/db", "Use mysql://me:…@host/db"),
    ],
)  # fmt: skip
def test_only_the_password_is_taken_out_of_a_question(chat, groq, typed, sent):
    groq.script(say("OFFTOPIC"))
    assert (
        chat.ask(typed).question == groq.requests[0]["messages"][-1]["content"] == (sent or typed)
    )


BY_COUNTRY = "SELECT Country, COUNT(*) AS n FROM Customers GROUP BY 1"
SUPPLIERS = query("-- Suppliers\nSELECT COUNT(*) AS s FROM Suppliers")
BOTH = together(SUPPLIERS, query(f"-- Customers\n{COUNT}", answer="{s} suppliers, {n} customers."))


@pytest.mark.parametrize(
    ("first", "second", "note"),
    [
        (query(COUNT, answer="{n}."), COUNT.lower(), "the very same query"),
        (query(BY_COUNTRY, answer="Here they are."), "SELECT DISTINCT Country FROM Customers", "others were not checked"),
        (BOTH, "SELECT COUNT(Name) FROM Customers", "agrees on Customers. The rest was not checked"),
    ],
)  # fmt: skip
def test_verify_claims_no_more_than_it_checked(chat, groq, first, second, note):
    groq.script(first, query(second))
    chat.ask("How many are there?")
    assert note in verified(chat).notes[-1]


def test_a_follow_up_is_told_of_every_query(chat, groq):
    groq.script(BOTH, say("OFFTOPIC"))
    chat.ask("How many of each?")
    chat.ask("And in France?")
    assert f"SELECT COUNT(*) AS s FROM Suppliers\n{COUNT}\nAnswer: 2 suppliers" in groq.sent()


def test_a_summary_passes_off_no_doubted_or_rejected_figure_as_fact(chat, groq):
    inflated = query('SELECT SUM(Freight) AS f FROM Orders JOIN "Order Lines" USING (OrderID)')
    groq.script(inflated, say(""), *[say("CHAT: Freight comes to 120.")] * 2)
    assert chat.ask("What is the freight?").status == "unsure"
    assert chat.ask("sum up").notes == ("Not all of the earlier answers were certain.",)
    assert chat.ask("2").result.rows == ((70,),)
    assert not chat.ask("sum up").text.startswith("Freight comes to 120")
