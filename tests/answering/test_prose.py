"""Replies that rest on no query: fitting ones stand, and none may claim anything new."""

import pytest
from groq_mock import call, query, say

import main
from agent_ama.answering.small_talk import Topic, topic_of

SORRY = "I am Sorry, I only answer questions related to the database"
NO_QUERY = "I could not back an answer with a query"
METHOD = "I added up the freight of every order."


@pytest.fixture
def asked(chat, groq):
    groq.script(query("SELECT SUM(Freight) AS f FROM Orders", answer="Freight comes to {f}."))
    assert chat.ask("What is the total freight?").text == "Freight comes to 70."
    return chat


@pytest.mark.parametrize(
    "reply", [SORRY, "OFFTOPIC", f'"{SORRY.lower()}."', "Why did the hen cross? To eat."]
)
def test_off_topic_gets_the_exact_sentence(asked, groq, reply):
    groq.script(say(reply), say(reply))
    answer = asked.ask("please, tell me a joke")
    assert (answer.status, answer.text) == ("declined", SORRY)


@pytest.mark.parametrize("marker", ["CHAT: ", ""])
@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("thanks!", "You're welcome!"),
        ("Vielen Dank", "Gern geschehen!"),
        ("what does that mean?", METHOD),
        ("Hmm, walk me through it", METHOD),
        ("what could I ask?", "Try these. Which 5 customers spent most in 2020? What sells best?"),
        ("sum up what we found", "We found that freight comes to 70."),
        ("what tables are there?", "There are 6 tables, among them Orders and Products."),
        ("What does the Freight column mean?", "Freight is what it cost to ship an order."),
        ("What is in Orders?", "Orders has OrderID, CustomerID, PlacedAt and Freight."),
    ],
)
def test_a_fitting_reply_stands_with_or_without_its_marker(asked, groq, marker, message, reply):
    groq.script(*[say(marker + reply)] * 2)
    answer = asked.ask(message)
    assert (answer.status, answer.text, answer.result) == ("answered", reply, None)
    assert "Answer: Freight comes to 70." in groq.sent()


@pytest.mark.parametrize("reply", ["OFFTOPIC", "CHAT: Freight is 4,217, up 12%.", ""])
@pytest.mark.parametrize(
    ("message", "fitting"),
    [
        ("ok, thank you", "You are welcome."),
        ("explain that", "the answer was: Freight comes to 70.\nIt was worked out like this:"),
        ("What can I ask?", "You could ask:\nPlot the total revenue"),
        ("Summarise what we've found so far", "- What is the total freight? Freight comes to 70."),
        ("Which tables do we have?", "The database has 6 tables: Suppliers,"),
    ],
)
def test_code_stands_in_for_a_reply_that_does_not_fit(asked, groq, reply, message, fitting):
    groq.script(say(reply))
    answer = asked.ask(message)
    assert answer.status == "answered" and fitting in answer.text and "4,217" not in answer.text


@pytest.mark.parametrize(
    ("question", "claim"),
    [
        ("In my data, have all customers placed orders?", "Yes, all customers have placed orders."),
        ("Thanks. Are the customers in this database loyal?", "Customers keep coming back."),
        ("Has everyone bought something?", "Yes, all customers have placed orders."),
        ("How many customers?", "CHAT: There are 4,217 customers."),
        ("Are there 4,217 customers?", "CHAT: Yes, there are 4,217 customers."),
    ],
)
def test_a_claim_with_no_query_is_sent_back_once_and_never_shown(asked, groq, question, claim):
    groq.script(say(claim), say(claim))
    answer = asked.ask(question)
    assert (answer.status, answer.model_calls) == ("failed", 2) and NO_QUERY in answer.text


def test_a_look_at_the_schema_answers_only_for_the_schema(chat, groq):
    look, claim = (
        call("sql_db_schema", {"table_names": "orders"}),
        say("All customers have orders."),
    )
    groq.script(look, claim, claim, look, say(""), say(""))
    assert NO_QUERY in chat.ask("Have all customers placed orders?").text
    assert chat.ask("describe orders").text == "Orders has 4 columns."


def test_a_reply_about_a_table_says_that_no_query_ran(chat, groq):
    groq.script(say("CHAT: Each order belongs to a customer."))
    answer = chat.ask("How do orders relate to customers?")
    assert (answer.status, answer.notes) == ("answered", ("No query was run for this reply.",))


def test_it_says_what_the_data_lacks(chat, groq):
    groq.script(say("MISSING: what products cost to make"))
    answer = chat.ask("What is our profit?")
    assert answer.status == "declined"
    assert (
        answer.text == "The data cannot answer that. What is missing: what products cost to make."
    )


def test_a_database_with_no_tables_opens(groq, make_db):
    groq.script(call("sql_db_list_tables", {}), say(""))
    with main.open_chat(make_db("")) as chat:
        assert chat.ask("what tables are there?").text == "The database has 0 tables."


@pytest.mark.parametrize(
    ("message", "topic"),
    [
        ("Great, thanks a lot!", Topic.THANKS),
        ("That's very helpful", Topic.THANKS),
        ("How did you work that out?", Topic.EXPLANATION),
        ("What kind of questions can I ask about this data?", Topic.SUGGESTIONS),
        ("Can you recap?", Topic.RECAP),
        ("Thanks, and in France?", None),
        ("Sum up the freight", None),
        ("What does status 3 mean?", None),
        ("Explain the drop in June", None),
        ("Which tables were booked today?", None),
        ("good customers", None),
    ],
)
def test_only_a_whole_phrase_is_small_talk(message, topic):
    assert topic_of(message) == topic


def test_a_choice_states_no_figure_that_no_query_gave(chat, groq):
    choices = "Acme (12 orders) | Hull with 4,200 orders | the 4,512 that shipped | in 2019"
    groq.script(say(f"ASK: Which do you mean? | {choices}"))
    assert chat.ask("Show the big orders").choices == ("Acme", "in 2019")


@pytest.mark.parametrize(
    "choices",
    [
        ("Recent (last 30 days)", "Inactive: no order in 90 days", "Jan 1 - Mar 31", "Q2 - 2024"),
        ("Orders over 1,250", "Over 99.99", "the top 5 customers", "at least 3 orders"),
    ],
)
def test_a_choice_may_propose_a_threshold_or_a_period(chat, groq, choices):
    groq.script(say(f"ASK: Which do you mean? | {' | '.join(choices)}"))
    assert chat.ask("Show the big orders").choices == choices


def test_a_currency_that_the_instructions_name_stays(shop, groq):
    groq.script(query("SELECT SUM(Freight) AS f FROM Orders", answer="Freight comes to €{f}."))
    with main.open_chat(shop, instructions="Amounts are in euros.") as chat:
        assert chat.ask("What is the total freight?").text == "Freight comes to €70."


@pytest.mark.parametrize(
    ("question", "sentence", "shown"),
    [
        ("What is the total freight?", "Freight comes to ${f}.", "Freight comes to 70."),
        ("What is the total freight?", "Freight comes to {f} €.", "Freight comes to 70."),
        ("What is the total freight?", "Freight comes to CA${f}.", "Freight comes to 70."),
        ("Total freight, in dollars?", "Freight comes to ${f}.", "Freight comes to $70."),
    ],
)
def test_a_currency_stays_only_if_it_is_known(chat, groq, question, sentence, shown):
    groq.script(query("SELECT SUM(Freight) AS f FROM Orders", answer=sentence))
    assert chat.ask(question).text == shown


def test_a_count_is_not_put_down_to_another_table_and_an_echoed_query_goes(chat, groq):
    sql = "SELECT COUNT(*) AS n FROM Customers"
    count = chat.tools.query(sql)["rows"][0][0]
    right = f"There are {count} customers."
    groq.script(query(sql, answer="There are {n} orders."), say(f"-- title\n{sql}\n{right}"))
    assert chat.ask("How many are there?").text == right
