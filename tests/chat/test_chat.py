"""The real loop and the real Groq client, against scripted replies."""

import sqlite3
from contextlib import closing

import pytest
from groq_mock import call, query, say

import main
from agent_ama.events import Step

SORRY = "I am Sorry, I only answer questions related to the database"
COUNT = "SELECT COUNT(*) FROM Customers"
PRICIEST = "SELECT ProductName, Price FROM Products ORDER BY Price DESC LIMIT 1"


def test_a_query_without_a_sentence_takes_two_calls(chat, groq):
    groq.script(query(PRICIEST, "Sort by price."), say("**Château Lumière**, at 263.50."))
    *steps, answer = chat.stream("Which is the highest priced product?")
    assert (answer.status, answer.text) == ("answered", "Château Lumière, at 263.50.")
    assert answer.result.rows == (("Château Lumière", 263.5),)
    assert (
        answer.how == "Product name and price from Products, highest price first, first row only."
    )
    assert (answer.model_calls, answer.prompt_tokens) == (2, 200)
    assert any(isinstance(step, Step) and "Sort by price." in step.text for step in steps)
    assert '"Order Lines"(OrderID, ProductID, Quantity)' in groq.sent(0)
    assert [tool["function"]["name"] for tool in groq.requests[0]["tools"]] == ["sql_db_query"]


@pytest.mark.parametrize(
    "reply", [SORRY, "OFFTOPIC", f'"{SORRY.lower()}."', "Why did the hen cross? To eat."]
)
def test_off_topic_gets_the_exact_sentence(chat, groq, reply):
    groq.script(say(reply))
    answer = chat.ask("please, tell me a joke")
    assert (answer.status, answer.text) == ("declined", SORRY)


@pytest.mark.parametrize(
    "reply", [say("READONLY"), query("DELETE FROM Orders"), say("```sql\nDROP TABLE Orders\n```")]
)
def test_a_request_to_change_data_is_explained(chat, groq, shop, reply):
    before = shop.read_bytes()
    groq.script(reply, say("Done, all deleted."))
    answer = chat.ask("Delete all the orders")
    assert (answer.status, answer.model_calls) == ("declined", 1)
    assert "only reads" in answer.text
    assert shop.read_bytes() == before


def test_questions_about_shape_are_answered(chat, groq):
    sentence = "There are 6 tables, among them Orders and Products."
    groq.script(say(sentence))
    assert chat.ask("what tables are there?").text == sentence
    assert {tool["function"]["name"] for tool in groq.requests[0]["tools"]} == {
        "sql_db_query", "sql_db_schema", "sql_db_list_tables", "sql_db_query_checker",
    }  # fmt: skip
    groq.script(call("sql_db_list_tables", {}), say("There are 40 tables."))
    assert chat.ask("and how many tables?").text.startswith("The database has 6 tables: Suppliers,")
    groq.script(call("sql_db_schema", {"table_names": "orders"}), say(""))
    assert chat.ask("describe orders").text == "Orders has 4 columns."


def test_the_checker_compiles_without_a_model_call(chat, groq):
    groq.script(
        call("sql_db_query_checker", {"query": "SELECT x FROM Orders"}), query(COUNT), say("4.")
    )
    assert chat.ask("How many customers?").model_calls == 3
    assert "no such column: x" in groq.sent(1)


def test_a_failed_query_goes_back_with_its_error(chat, groq):
    groq.script(query("SELECT Size FROM Customers"), query(COUNT), say("There are 4 customers."))
    assert chat.ask("How many customers?").text == "There are 4 customers."
    assert "no such column: Size" in groq.sent(1)


def test_three_retries_and_then_a_plain_failure(chat, groq):
    groq.script(*[query("SELECT Size FROM Customers")] * 10)
    answer = chat.ask("How big are the customers?")
    assert (answer.status, answer.model_calls) == ("failed", 4)
    assert "could not answer" in answer.text


@pytest.mark.parametrize(
    "reply",
    [
        say(""),
        say("There are", "length"),
        call("sql_db_query", "{broken"),
        call("sql_db_query", {}),
        call("no_such_tool", {}),
        call("sql_db_list_tables", {}),
        query(COUNT),
    ],
)
def test_no_model_can_make_it_loop_or_end_empty(chat, groq, reply):
    groq.script(*[reply] * 30)
    answer = chat.ask("How many customers?")
    assert answer.text and answer.model_calls <= 7


def test_sql_written_as_text_is_run(chat, groq):
    groq.script(say(f"Here you go:\n```sql\n{COUNT};\n```"), say("There are 4."))
    assert chat.ask("How many customers?").result.rows == ((4,),)


def test_an_invented_figure_is_replaced(chat, groq):
    groq.script(query(COUNT), say("There are 4,217 customers."))
    assert chat.ask("How many customers?").text == "The number of customers is 4."


@pytest.mark.parametrize(
    "reply",
    [
        say("There are 4,217 customers."),
        query("SELECT 4217"),
        query("SELECT 4217, Name FROM Customers"),
        query("SELECT MAX(4217) FROM Customers"),
    ],
)
def test_with_no_data_read_there_are_no_figures(chat, groq, reply):
    groq.script(*[reply] * 9)
    answer = chat.ask("How many customers?")
    assert answer.status == "failed" and "217" not in answer.text


@pytest.mark.parametrize(
    ("sql", "sentence"),
    [
        (COUNT, "Yes, there are 4,217 customers."),
        (COUNT, "There are no customers."),
        ("SELECT Country, COUNT(*) FROM Customers GROUP BY 1", "Brazil has 2, and Germany has 1."),
    ],
)
def test_true_figures_cannot_make_a_false_sentence(chat, groq, sql, sentence):
    groq.script(query(sql), say(sentence))
    assert chat.ask("Are there 4,217 customers?").text != sentence


def test_a_look_at_the_schema_is_no_answer_about_the_data(chat, groq):
    claim = say("All customers have placed orders.")
    groq.script(call("sql_db_schema", {"table_names": "Customers"}), claim, claim)
    assert chat.ask("Have all customers placed orders?").status == "failed"


def test_a_cut_result_says_so_to_both(chat, groq):
    many = "SELECT a.Name FROM " + " CROSS JOIN ".join(f"Customers {alias}" for alias in "abcde")
    groq.script(query(many), say("The customer is Alpenhof."))
    answer = chat.ask("List every combination")
    assert "only the first 20 of 1024 rows" in groq.sent()
    assert answer.text.startswith("I found 1,024 rows, starting with")
    assert "first 1,000 rows of 1,024" in answer.notes[0]


def test_a_standing_doubt_is_worked_out_a_second_way(chat, groq):
    inflated = 'SELECT SUM(Freight) FROM Orders JOIN "Order Lines" USING (OrderID)'
    groq.script(query(inflated), say("It is 120."), query("SELECT SUM(Freight) FROM Orders"))
    answer = chat.ask("What is the total freight of things sold?")
    assert "The join repeats rows of Orders" in groq.sent(1)
    assert (answer.status, answer.text) == ("answered", "The total freight is 70.")


def test_verify_confirms_or_shows_both_readings(chat, groq):
    assert chat.ask("/verify").status == "failed"
    groq.script(query(COUNT), say("4."), query("SELECT COUNT(Name) FROM Customers"))
    chat.ask("How many customers?")
    assert "same result" in chat.ask("/verify").notes[0]

    buyers = "SELECT COUNT(DISTINCT CustomerID) FROM Orders"
    groq.script(query(COUNT), say("4."), query(buyers))
    chat.ask("How many customers do we serve?")
    unsure = chat.ask("/verify")
    assert unsure.status == "unsure"
    assert (unsure.result.sql, unsure.alternative.result.sql) == (COUNT, buyers)

    chosen = chat.ask("2")
    assert (chosen.status, chosen.result.rows, chosen.model_calls) == ("answered", ((2,),), 0)
    groq.script(say("OFFTOPIC"))
    chat.ask("and in France?")
    assert buyers in groq.sent()


def test_two_picks_from_one_list_agree_when_any_will_do(chat, groq):
    names = "SELECT Name FROM Customers"
    for question, status in (
        ("Name some customers, 2", "answered"),
        ("The last 2 customers", "unsure"),
    ):
        groq.script(query(f"{names} ORDER BY Name LIMIT 2"), say(""), query(f"{names} LIMIT 2"))
        chat.ask(question)
        assert chat.ask("/verify").status == status


def test_a_question_back_offers_choices(chat, groq):
    groq.script(say("ASK: Best by what? | most orders | most freight"), query(COUNT), say("4."))
    answer = chat.ask("Who is the best customer?")
    assert (answer.status, answer.text) == ("clarify", "Best by what?")
    chat.ask("2")
    assert groq.sent(1).endswith("most freight") and "best customer" in groq.sent(1)


def test_it_says_what_the_data_lacks(chat, groq):
    groq.script(say("MISSING: what products cost to make"))
    answer = chat.ask("What is our profit?")
    assert answer.status == "declined" and "cost to make" in answer.text


def test_a_table_added_in_mid_chat_reaches_the_model(chat, groq, shop):
    with closing(sqlite3.connect(shop)) as db:
        db.execute("CREATE TABLE Refunds (Amount)")
    groq.script(say("OFFTOPIC"))
    chat.ask("hello")
    assert "Refunds(Amount)" in groq.sent()


def test_a_database_with_no_tables_opens(groq, make_db):
    groq.script(call("sql_db_list_tables", {}), say(""))
    with main.open_chat(make_db("")) as chat:
        assert chat.ask("what tables are there?").text == "The database has 0 tables."


def test_an_overlong_question_is_refused_at_once(chat, groq):
    assert "2,000 characters" in chat.ask("why " * 600).text
    assert not groq.requests


@pytest.mark.parametrize(
    ("sql", "sentence", "text", "calls"),
    [
        (PRICIEST, "{ProductName} costs most, at {price}.", "Château Lumière costs most, at 263.50.", 1),
        ("SELECT Name FROM Customers WHERE Country = 'Germany'", "The {rows} are {Name}.", "The 2 are Alpenhof and Spree Markt.", 1),
        (COUNT, "There are 4,217 ({COUNT(*)}).", "The number of customers is 4.", 1),
        (COUNT, "Yes, there are {COUNT(*)}.", None, 2),
        ("SELECT Name FROM Customers", "Alpenhof is the best.", None, 2),
        ("SELECT Name FROM Customers", "{Name} is the best.", None, 2),
        ("SELECT Name FROM Customers LIMIT 2", "There are {rows}.", None, 2),
        ("SELECT MIN(Freight) a, MAX(Freight) b FROM Orders", "May had more, {a} against {b}.", None, 2),
        ("SELECT AVG(Country = 'France') AS share FROM Customers", "{share}% are French.", None, 2),
        ("SELECT AVG(Country = 'France') AS share FROM Customers", "{share:.1%} are French.", None, 2),
        (PRICIEST, "It is {nothing}.", None, 2),
        ("SELECT Name, City FROM Customers", "{Name} is in {City}.", None, 2),
        ("SELECT Price FROM Products WHERE ProductID = 14", "It costs {Price}.", None, 2),
    ],
)  # fmt: skip
def test_a_sentence_sent_with_the_query_saves_a_call_if_it_fits(
    chat, groq, sql, sentence, text, calls
):
    groq.script(query(sql, answer=sentence), say(""))
    answer = chat.ask("Tell me")
    assert answer.model_calls == calls and (calls == 2 or answer.text == text)


def test_a_value_added_in_mid_chat_is_not_taken_for_a_slip(chat, groq, shop):
    groq.script(say("OFFTOPIC"), say("OFFTOPIC"))
    chat.ask("hello")
    with closing(sqlite3.connect(shop)) as db, db:
        db.execute("INSERT INTO Customers (Name) VALUES ('Alpenhot')")
    chat.ask("Where is Alpenhot?")
    assert "Name = 'Alpenhot'" in groq.sent()
