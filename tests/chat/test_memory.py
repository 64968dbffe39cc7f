import pytest
from groq_mock import query, say

PRICIEST = "SELECT ProductName FROM Products ORDER BY Price DESC LIMIT 1"


def ask(chat, groq, question, sql="SELECT COUNT(*) FROM Orders"):
    """Returns what the model was told beyond the system prompt."""
    groq.script(query(sql), say(""))
    answer = chat.ask(question)
    assert (answer.status, answer.result.sql) == ("answered", sql)
    return groq.sent(-2, skip_system=True)


def test_it_resolves_to_the_last_answer_with_its_key(chat, groq):
    ask(chat, groq, "Which is the highest priced product?", PRICIEST)
    told = ask(chat, groq, "Who supplies it?")
    assert "Products.ProductName = 'Château Lumière' (ProductID = 11)" in told
    assert PRICIEST in told


def test_the_model_is_told_nothing_that_the_user_did_not_say(chat, groq):
    ask(chat, groq, "Orders of 2020?", "SELECT * FROM Orders WHERE PlacedAt LIKE '2020%'")
    told = ask(chat, groq, "Which orders should have shipped by now?")
    told += ask(chat, groq, "How many orders came this year?")
    assert "correct" not in told and "the rows WHERE" not in told


def test_something_named_long_ago_resolves_with_the_prompt_bounded(chat, groq):
    ask(chat, groq, "Which is the highest priced product?", PRICIEST)
    sizes = [len(ask(chat, groq, f"How many orders, take {n}?")) for n in range(10, 40)]
    assert max(sizes[20:]) <= max(sizes[10:20])
    told = ask(chat, groq, "Who supplies that product from earlier?")
    assert "'Château Lumière'" in told and PRICIEST not in told


@pytest.mark.parametrize("correction", ["no, I meant by revenue", "nein, nach revenue"])
def test_a_correction_holds_after_its_turn_has_left_the_history(chat, groq, correction):
    ask(chat, groq, "Who is the top customer?")
    ask(chat, groq, correction)
    for n in range(8):
        told = ask(chat, groq, f"How much freight, take {n}?")
    assert "revenue" not in told
    assert correction in ask(
        chat, groq, "Top customer in France?", "SELECT Name FROM Customers WHERE Country = 'France'"
    )


def test_a_follow_ups_value_is_looked_for_in_the_table_being_discussed(chat, groq):
    ask(chat, groq, "How many suppliers?", "SELECT COUNT(*) FROM Suppliers")
    told = ask(
        chat, groq, "And in France?", "SELECT COUNT(*) FROM Suppliers WHERE Country = 'France'"
    )
    assert "Suppliers.Country = 'France'" in told and "Customers" not in told
