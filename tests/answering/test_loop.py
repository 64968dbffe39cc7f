"""The real loop and the real Groq client, against a capable model's scripted replies."""

from pathlib import Path

import pytest
from groq_mock import call, error, query, say, together
from helpers import json_lines

import main
from agent_ama.events import Step

COUNT = "SELECT COUNT(*) FROM Customers"
PLAIN_COUNT = "There are 4 customers."
PRICIEST = "SELECT ProductName, Price FROM Products ORDER BY Price DESC LIMIT 1"
FREIGHT = "SELECT SUM(Freight) AS freight FROM Orders"
INFLATED = f'{FREIGHT} JOIN "Order Lines" USING (OrderID)'
SHARE = "SELECT SUM(Freight > 15) / COUNT(*) AS share FROM Orders"


def offered(request):
    return {tool["function"]["name"]: tool["function"] for tool in request["tools"]}


def test_a_query_with_its_sentence_takes_one_call_and_one_tool(chat, groq):
    groq.script(query(PRICIEST, "Sort by price.", answer="{ProductName} costs most, at {price}."))
    *steps, answer = chat.stream("Which is the highest priced product?")
    assert (answer.status, answer.text) == ("answered", "Château Lumière costs most, at 263.50.")
    assert (answer.result.rows, answer.notes) == ((("Château Lumière", 263.5),), ())
    assert (answer.model_calls, answer.prompt_tokens) == (1, 100)
    assert any(isinstance(step, Step) and "Sort by price." in step.text for step in steps)
    assert '"Order Lines"(OrderID, ProductID, Quantity)' in groq.sent()
    (tool,) = offered(groq.requests[0]).values()
    assert (tool["name"], list(tool["parameters"]["properties"])) == (
        "sql_db_query",
        ["query", "answer"],
    )


def test_a_query_without_a_sentence_takes_two_calls(chat, groq):
    groq.script(query(PRICIEST), say("**Château Lumière**, at 263.50."))
    answer = chat.ask("Which is the highest priced product?")
    assert (answer.text, answer.model_calls) == ("Château Lumière, at 263.50.", 2)


def test_the_other_tools_are_offered_on_request(chat, groq):
    checker = call("sql_db_query_checker", {"query": "SELECT x FROM Orders"})
    groq.script(say("TOOLS"), checker, query(COUNT), say("There are 4."))
    answer = chat.ask("Wie viele Kunden?")
    assert (answer.text, answer.model_calls) == ("There are 4.", 4)
    assert set(offered(groq.requests[1])) == {
        "sql_db_query", "sql_db_schema", "sql_db_list_tables", "sql_db_query_checker", "calculate",
        "analyse",
    }  # fmt: skip
    assert "no such column: x" in groq.sent(2)


@pytest.mark.parametrize(
    "reply", [say("READONLY"), query("DELETE FROM Orders"), say("```sql\nDROP TABLE Orders\n```")]
)
def test_a_request_to_change_data_is_explained(chat, groq, shop, reply):
    before = shop.read_bytes()
    groq.script(reply)
    answer = chat.ask("Delete all the orders")
    assert (answer.status, answer.model_calls) == ("declined", 1)
    assert "only reads" in answer.text and shop.read_bytes() == before


@pytest.mark.parametrize(
    "reply",
    [
        say(f"Here you go:\n```sql\n{COUNT};\n```"),
        query(f"```sql\n{COUNT}\n```"),
        query(f"```{COUNT}```"),
        query(f'"{COUNT}"'),
        query(f"'{COUNT}';"),
        query(f"-- Customers\n{COUNT}"),
    ],
)
def test_a_query_is_run_out_of_its_wrapping(chat, groq, reply):
    groq.script(reply, say("There are 4."))
    answer = chat.ask("How many customers?")
    assert (answer.result.sql, answer.text) == (COUNT, "There are 4.")


def test_a_failed_query_goes_back_with_its_error_three_times(chat, groq):
    wrong = query("SELECT Size FROM Customers")
    groq.script(wrong, query(COUNT), say("There are 4 customers."), *[wrong] * 4)
    assert chat.ask("How many customers?").text == "There are 4 customers."
    assert "no such column: Size" in groq.sent(1)
    answer = chat.ask("How big are the customers?")
    assert (answer.status, answer.model_calls) == ("failed", 4)
    assert 'looked for "Size", which is not in your data' in answer.text


@pytest.mark.parametrize(
    ("reply", "calls", "text"),
    [
        (say(""), 2, "The model gave no usable reply"),
        (say("There are", "length"), 2, "The model gave no usable reply"),
        (say("TOOLS"), 3, "The model gave no usable reply"),
        (call("sql_db_query", "{broken"), 2, "The model gave no usable reply"),
        (call("sql_db_query", {}), 7, "The model gave no usable reply"),
        (call("no_such_tool", {}), 7, "The model gave no usable reply"),
        (call("sql_db_list_tables", {}), 7, "The database has 6 tables"),
        (query(COUNT), 2, PLAIN_COUNT),
        (query(COUNT, answer="There are 4,217."), 2, PLAIN_COUNT),
        (say("There are 4,217 customers."), 2, "I could not back an answer with a query"),
        (query("SELECT 4217"), 4, "a constant is no answer"),
        (query("SELECT MAX(4217) FROM Customers"), 4, "a constant is no answer"),
    ],
)
def test_no_model_can_make_it_loop_or_guess(chat, groq, reply, calls, text):
    groq.script(*[reply] * 9)
    answer = chat.ask("How many customers?")
    assert answer.model_calls == calls and text in answer.text and "217" not in answer.text


@pytest.mark.parametrize(
    "false", ["There are 4,217 customers.", "Yes, there are 4,217.", "There are no customers."]
)
def test_a_false_sentence_gets_one_retry_with_the_reason(chat, groq, false):
    groq.script(query(COUNT), say(false), say("There are 4."), query(COUNT), *[say(false)] * 2)
    assert chat.ask("Are there 4,217 customers?").text == "There are 4."
    assert groq.requests[2]["messages"][-1]["content"].startswith("Your sentence cannot be shown: ")
    answer = chat.ask("Are there 4,217 customers?")
    assert (answer.status, answer.text, answer.model_calls) == ("answered", PLAIN_COUNT, 3)


def test_rows_are_not_lost_when_the_retry_cannot_be_made(chat, groq):
    groq.script(query(COUNT), say("There are 4,217."), error(401, "invalid_api_key"))
    assert chat.ask("Are there many customers?").text == PLAIN_COUNT


@pytest.mark.parametrize("name", ["ASK Chemicals", "MISSING Link", "READONLY Ltd", "CHAT Inc"])
def test_a_sentence_may_start_like_a_marker(groq, make_db, name):
    path = make_db(f"CREATE TABLE t (name, spent); INSERT INTO t VALUES ('{name}', 850), ('B', 1)")
    sentence = f"{name} spent most, with 850."
    groq.script(query("SELECT name, spent FROM t ORDER BY spent DESC LIMIT 1"), say(sentence))
    with main.open_chat(path) as chat:
        answer = chat.ask("Who spent most?")
    assert (answer.status, answer.text, answer.result.rows) == (
        "answered",
        sentence,
        ((name, 850),),
    )


def test_a_cut_result_says_so_to_both(chat, groq):
    many = "SELECT a.Name FROM " + " CROSS JOIN ".join(f"Customers {alias}" for alias in "abcde")
    groq.script(query(many), say(""))
    answer = chat.ask("List every combination")
    assert "1,024" in groq.sent() or "1024" in groq.sent()
    assert "1,024" in answer.text and "first 1,000 rows of 1,024" in answer.notes[-1]


def test_a_doubt_is_put_to_the_model_whose_better_query_replaces_the_first(chat, groq):
    groq.script(query(INFLATED, answer="{freight}."), query(FREIGHT, answer="It is {freight}."))
    answer = chat.ask("What is the total freight of things sold?")
    assert "Check: " in groq.sent(1)
    assert (answer.status, answer.text, answer.notes) == ("answered", "It is 70.", ())
    assert [one.result.sql for one in answer.evidence] == [FREIGHT]


@pytest.mark.parametrize(
    "standing", [query(SHARE, answer="It is {share}."), say("It is 0%."), say("")]
)
@pytest.mark.parametrize("word", ["complete", "finished"])
def test_a_doubt_that_stands_offers_its_rival_and_swaps_nothing(chat, groq, standing, word):
    groq.script(query(SHARE, answer="It is {share}."), standing)
    answer = chat.ask(f"What share of orders are {word}?")
    assert (answer.status, answer.text, answer.result.sql) == ("unsure", "It is 0%.", SHARE)
    assert answer.model_calls == 2 and "fraction" in answer.notes[0]
    assert chat.ask("2").result.rows == ((pytest.approx(2 / 3),),)


def test_the_same_query_after_a_correction_is_pointed_out(chat, groq):
    groq.script(*[query(FREIGHT, answer="{freight}.")] * 4)
    chat.ask("What is the total freight?")
    assert chat.ask("What is the total freight?").notes == ()
    answer = chat.ask("Nein, nur für Frankreich")
    assert (answer.status, answer.model_calls) == ("answered", 2) and "same" in answer.notes[0]


YEARS = [
    f"-- Freight in {year}\nSELECT SUM(Freight) AS y{year} FROM Orders WHERE PlacedAt LIKE '{year}%'"
    for year in (2020, 2021)
]
COMPARISON = "Freight was {y2020} in 2020 and {y2021} in 2021."


@pytest.mark.parametrize(
    "replies",
    [
        [together(query(YEARS[0]), query(YEARS[1], answer=COMPARISON))],
        [query(YEARS[0]), query(YEARS[1], answer=COMPARISON)],
        [query(YEARS[0]), query(YEARS[1]), say("Freight was 30 in 2020 and 40 in 2021.")],
    ],
)
def test_an_answer_rests_on_any_number_of_queries(piped, groq, replies):
    groq.script(*replies)
    (line,) = json_lines(piped("Compare freight in 2020 and 2021", flags=["--json"]))
    assert (line["answer"], line["rows"]) == ("Freight was 30 in 2020 and 40 in 2021.", [[40]])
    assert [(one["title"], one["columns"], one["rows"]) for one in line["evidence"]] == [
        ("Freight in 2020", ["y2020"], [[30]]),
        ("Freight in 2021", ["y2021"], [[40]]),
    ]
    assert ["2020" in one["how"] and "2020" in one["sql"] for one in line["evidence"]] == [
        True,
        False,
    ]


def test_the_screen_why_and_the_report_show_every_result(piped, groq):
    groq.script(together(query(YEARS[0]), query(YEARS[1], answer=COMPARISON)))
    shown, why = piped("Compare the years", "/why", "/report r.html").stdout.split("Thought")
    for place in (shown, why, Path("r.html").read_text("utf-8")):
        for year in (2020, 2021):
            assert f"Freight in {year}" in place and f"AS y{year} FROM Orders" in place


def test_a_title_cannot_carry_a_figure_that_no_query_gave(chat, groq):
    claim = YEARS[0].replace("Freight in 2020", "Freight rose 87% to 4,217")
    groq.script(together(query(claim), query(YEARS[1], answer=COMPARISON)))
    first, second = chat.ask("Compare the years").evidence
    assert (first.title, second.title) == ("Y2020", "Freight in 2021")


def test_the_last_resort_speaks_of_every_result(chat, groq):
    groq.script(together(*map(query, YEARS)), say(""))
    assert chat.ask("Compare the years").text.splitlines() == [
        "Freight in 2020: Total freight for orders placed in 2020 came to 30.",
        "Freight in 2021: Total freight for orders placed in 2021 came to 40.",
    ]


def test_a_doubted_part_is_not_replaced_by_another_part(chat, groq):
    parts = [query(f"-- Freight\n{INFLATED}"), query(f"-- Customers\n{COUNT}")]
    groq.script(*parts, say(""))
    answer = chat.ask("Freight, and customers?")
    assert (answer.status, [one.rows for one in answer.evidence]) == (
        "unsure",
        [((120,),), ((4,),)],
    )


def test_a_near_value_that_the_model_takes_up_is_named(groq, make_db):
    path = make_db("CREATE TABLE trials (phase); INSERT INTO trials VALUES ('Phase II'), ('Pilot')")
    count = "SELECT COUNT(*) AS n FROM trials WHERE phase = 'Phase {}'"
    groq.script(*[query(count.format(n), answer="{n}.") for n in ("II", "III", "III")])
    with main.open_chat(path) as chat:
        swapped, literal = (chat.ask("How many trials are in Phase III?") for _ in range(2))
    assert '"Phase III" is not stored.' in groq.sent(0)
    assert swapped.notes == (
        "'Phase III' is not stored as such, and was taken to mean 'Phase II'.",
    )
    assert literal.text == "0." and "Did you mean 'Phase II'?" in literal.notes[0]


def test_code_replaces_a_failed_sentence_without_another_call(chat, groq):
    groq.script(query(COUNT, answer="There are {total}."))
    answer = chat.ask("How many customers?")
    assert (answer.text, answer.model_calls) == (PLAIN_COUNT, 1)


def test_a_fault_costs_only_its_own_sentence(chat, groq):
    draft = "Hi all,\n\nWe have {}. Thank you for your work.\n\nRegards,\nSam"
    groq.script(query(COUNT), say(draft.format("4 customers")))
    assert chat.ask("Draft a note on our customers").text == draft.format("4 customers")
    groq.script(query(COUNT), say(draft.format("40 customers")))
    answer = chat.ask("Draft a note on our customers")
    assert answer.text == f"Hi all,\n\n{PLAIN_COUNT} Thank you for your work.\n\nRegards,\nSam"
    assert answer.model_calls == 2


def test_advice_goes_with_the_claim_that_it_rested_on(chat, groq):
    advice = say("No. There are 40 customers. You should stop advertising.")
    groq.script(query(COUNT), advice, advice)
    answer = chat.ask("Should we advertise for customers?")
    assert (answer.text, answer.model_calls) == (PLAIN_COUNT, 3)
