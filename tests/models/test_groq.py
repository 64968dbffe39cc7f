import json
import random

import pytest
from groq_mock import HANG, GroqMock, completion, error, query, rate_limit, say, unparsed

import main
from agent_ama.events import Step
from agent_ama.models import retrying
from agent_ama.models.typography import plain_prose, plain_sql

COUNT = "SELECT COUNT(*) FROM Customers"


def test_the_default_model_and_the_base_url(chat, groq):
    groq.script(say("OFFTOPIC"))
    chat.ask("hello")
    assert groq.paths == ["/openai/v1/chat/completions"]
    assert groq.requests[0]["model"] == "openai/gpt-oss-120b"
    assert groq.key not in json.dumps(groq.requests)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (error(401, "invalid_api_key"), "GROQ_API_KEY"),
        (error(400, "model_decommissioned"), "retired"),
        (error(404, "model_not_found"), "retired"),
        (error(413, "rate_limit_exceeded", "Request too large ... org_77"), "too large"),
        (
            error(400, "context_length_exceeded", "Please reduce the length of the messages"),
            "too large",
        ),
        (rate_limit(30, "tokens per day (TPD)"), "daily limit"),
        (rate_limit(900), "about 15 min"),
        (error(413, "rate_limit_exceeded", "Too large on tokens per minute (TPM)"), "below 8000"),
        (error(400, None, "Organization org_77 has been restricted"), "--check"),
        (error(403, "forbidden", f"Not for {GroqMock.key}"), "error 403"),
        ((200, b"<html>", {}), "makes no sense"),
        ((200, {"choices": []}, {}), "makes no sense"),
    ],
)
def test_each_failure_gets_one_clear_message(chat, groq, reply, expected):
    groq.script(reply)
    answer = chat.ask("How many customers?")
    assert answer.status == "failed" and expected in answer.text
    assert len(groq.requests) == 1
    assert ("Try again" in answer.text) == (reply[0] == 429)
    assert groq.key not in answer.text and "org_77" not in answer.text


def too_large(kind, limit):
    said = f"Request too large for model `m` on {kind}: Limit {limit}, Requested 7024."
    return error(429, "rate_limit_exceeded", said)


def test_a_limit_on_replies_is_kept_to_at_once_and_from_then_on(chat, groq):
    counted = query("SELECT COUNT(*) AS n FROM Customers", answer="There are {n}.")
    groq.script(too_large("output tokens per minute (OTPM)", 1000), counted, counted)
    *steps, answer = chat.stream("How many customers?")
    assert answer.result.rows == ((4,),) and not any(step.is_wait for step in steps)
    chat.ask("How many customers?")
    assert [request["max_tokens"] for request in groq.requests] == [1024, 750, 750]


def test_a_prompt_over_the_limit_on_input_is_not_sent_again(chat, groq):
    groq.script(too_large("input tokens per minute (ITPM)", 7000))
    assert "waiting will not help" in chat.ask("How many customers?").text


def test_no_network(monkeypatch, shop):
    with GroqMock() as gone:
        monkeypatch.setenv("GROQ_API_KEY", gone.key)
        monkeypatch.setenv("GROQ_API_BASE", gone.url)
    with main.open_chat(shop) as chat:
        assert "Could not reach 127.0.0.1" in chat.ask("How many customers?").text


def test_a_request_times_out(groq, shop, monkeypatch):
    monkeypatch.setattr(retrying, "TIMEOUT_SECONDS", 0.2)
    groq.script(HANG)
    with main.open_chat(shop) as chat:
        assert "did not answer in time" in chat.ask("How many customers?").text


def test_a_rate_limit_counts_down_and_tries_again(chat, groq):
    groq.script(rate_limit(2), query(COUNT), say("There are 4."))
    *steps, answer = chat.stream("How many customers?")
    waits = [step.text for step in steps if isinstance(step, Step) and step.is_wait]
    assert ["in 2 s" in waits[0], "in 1 s" in waits[1], answer.text] == [True, True, "There are 4."]


@pytest.mark.parametrize(
    "failures",
    [
        [
            error(
                400,
                "tool_use_failed",
                failed_generation=f'{{"name": "sql", "arguments": {{"query": "{COUNT}"}}',
            )
        ],
        [
            error(400, "tool_use_failed", failed_generation='{"query": "SELECT COUNT(*) FROM Cus'),
            query(COUNT),
        ],
        [error(400, "tool_use_failed"), query(COUNT)],
        [unparsed("We need to count them.", "output_parse_failed"), query(COUNT)],
        [unparsed("", None), query(COUNT)],
        [unparsed(COUNT, "output_parse_failed")],
        [unparsed(f'<function=sql_db_query>{{"query": "{COUNT}"}}</function>')],
        [
            unparsed(
                rf"""{{"name": "sql_db_query<|channel|>commentary", "arguments": {{"query": "{COUNT} WHERE Name <> \'x\'"}}}}"""
            )
        ],
        [unparsed('{"query": "SELECT COUNT(*) FROM "Orders", "Bills""}'), query(COUNT)],
        [
            unparsed(
                '{"name": "search_documents", "arguments": {"query": "delete customers policy"}}'
            ),
            query(COUNT),
        ],
        [
            unparsed(
                '{"name": "calculate", "arguments": {"query": "SELECT 1 FROM Orders", "code": "len('
            ),
            query(COUNT),
        ],
    ],
)
def test_a_failed_generation_is_recovered_from(chat, groq, failures):
    groq.script(*failures, say("There are 4."))
    assert chat.ask("How many customers?").result.rows == ((4,),)


def test_every_request_fits_the_free_plan(groq, make_db):
    columns = ", ".join(f"measure_{n} TEXT DEFAULT '{'测量9,' * 40}'" for n in range(25))
    tables = "".join(f"CREATE TABLE area_{n} (id, {columns});" for n in range(150))
    path = make_db(tables + "INSERT INTO area_77 (id) VALUES (1);" * 40)
    with main.open_chat(path) as chat:
        for _ in range(3):
            groq.script(*[query("SELECT * FROM area_77")] * 7)
            assert chat.ask("What is in area 77? " + "Take care. " * 150).status == "answered"
    assert "area_77(id, measure_0" in groq.sent(0)
    for request in groq.requests:
        assert (
            len(json.dumps(request, ensure_ascii=False).encode()) / 3 + request["max_tokens"] < 8000
        )


def test_a_rescued_call_keeps_its_sentence(chat, groq):
    arguments = {"query": "SELECT COUNT(*) AS n FROM Customers", "answer": "We have {n}.", "x": 1}
    groq.script(unparsed(json.dumps({"name": "sql_db_query", "arguments": arguments})))
    assert chat.ask("How many customers?").text == "We have 4."


def test_a_model_that_never_parses_is_given_up_on(chat, groq):
    groq.script(*[unparsed("Hmm", "output_parse_failed")] * 4)
    assert "could not form a query" in chat.ask("How many customers?").text
    assert [request["temperature"] for request in groq.requests] == [0, 0.5, 0.5, 0.5]


@pytest.mark.parametrize(
    "written",
    [
        COUNT.lower(),
        f"`{COUNT};`",
        f"-- Customers\n{COUNT}",
        COUNT.replace(" ", "\u202f"),
        json.dumps({"query": COUNT}),
        f"<tool_call>{json.dumps({'name': 'sql_db_query', 'arguments': {'query': COUNT}})}</tool_call>",
    ],
)
def test_a_reply_that_is_a_bare_query_is_run_even_after_rows(chat, groq, written):
    groq.script(query("SELECT Name FROM Customers"), say(written), say("There are 4."))
    assert chat.ask("How many customers?").result.rows == ((4,),)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT COUNT(*) FROM Orders WHERE PlacedAt >= '2020\u201105\u201115'", 2),
        ("SELECT COUNT(*) FROM Orders WHERE PlacedAt LIKE '2020\u201105%'", 2),
        ("SELECT COUNT(*) FROM Products WHERE ProductName LIKE '%Green\u202fT%'", 1),
        ("SELECT\u00a0SUM(Freight)\u202f\u2212\u202f10 FROM Orders", 60),
    ],
)
def test_typeset_sql_means_what_it_looks_like(chat, groq, sql, rows):
    groq.script(query(sql), say(""))
    answer = chat.ask("How many?")
    assert (answer.status, answer.result.rows) == ("answered", ((rows,),))


@pytest.mark.parametrize(
    "stored", ["Jean\u2011Luc", "Jean\u202fLuc", "Jean\u00a0Luc", "Jean\u2013Luc"]
)
def test_a_value_that_is_stored_typeset_is_still_found(groq, make_db, stored):
    path = make_db(
        f"""CREATE TABLE crew ("first\u00a0name" TEXT); INSERT INTO crew VALUES ('{stored}'), ('Will');"""
    )
    groq.script(
        query(f"""SELECT COUNT(*) FROM crew WHERE "first\u00a0name" = '{stored}'"""), say("")
    )
    with main.open_chat(path) as chat:
        assert chat.ask("How many are called Jean Luc?").result.rows == ((1,),)


@pytest.mark.parametrize(
    ("sql", "sentence"),
    [
        ("SELECT AVG(Freight > 15) AS share FROM Orders", "{share}\u202f% of orders cost more."),
        ("SELECT DATE(MIN(PlacedAt)) AS d FROM Orders", "The first was on 2020\u201101\u201105."),
        ("SELECT SUM(Freight) AS n FROM Orders", "Freight came to \u201170."),
        ("SELECT SUM(Freight) AS n FROM Orders", "Freight came to \u201370."),
    ],
)
def test_a_typeset_sentence_is_judged_as_its_plain_form(chat, groq, sql, sentence):
    said = []
    for form in (sentence, sentence.translate(str.maketrans("\u202f\u2011\u2013", " --"))):
        groq.script(query(sql, answer=form), say(form), say(form))
        said.append(chat.ask("What about orders?").text)
    assert said[0] == said[1] and "-70" not in said[0] and "2020-01-05" not in said[0]


def test_plain_text_ranges_and_thousands_are_left_alone():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices("ab 1-'\"{}[]`\n%,.", k=20))
        assert plain_prose(text) == plain_sql(text) == text
    for text in ("2019\u20132020", "{low}\u2013{high}", "1\u202f234,5", "{Unit\u00a0price}"):
        assert plain_prose(text) == text


@pytest.mark.parametrize(
    "mark", ["【1†L3-L5】", "【1†source】", " [1, 2]", " [1-2]", "[^1]", "【1】【2】"]
)
def test_each_form_of_citation_is_read(groq, shop, tmp_path, monkeypatch, mark):
    monkeypatch.setenv("HF_ENDPOINT", groq.url)  # It has no search model, so keywords are used.
    handbook = tmp_path / "handbook.md"
    handbook.write_text(
        "# Returns\nReturns are taken for 30 days.\n\n# Returns abroad\nReturns from abroad cost extra."
    )
    groq.script(say(f"Returns are taken for 30 days{mark}."))
    with main.open_chat(shop, docs=handbook) as chat:
        answer = chat.ask("How long are returns taken for?")
    assert (answer.status, answer.text) == ("answered", "Returns are taken for 30 days.")


def test_a_citation_of_the_rows_is_not_shown(chat, groq):
    groq.script(query(COUNT), say("There are 4 customers【sql_db_query†L1-L2】."))
    assert chat.ask("How many customers?").text == "There are 4 customers."


def test_reasoning_goes_back_with_the_result(chat, groq):
    first = query(COUNT)
    first[1]["choices"][0]["message"]["reasoning"] = "Count the rows."
    groq.script(first, say("There are 4."))
    assert chat.ask("How many customers?").text == "There are 4."
    assert groq.requests[1]["messages"][-2]["reasoning"] == "Count the rows."


def test_a_reply_spent_on_reasoning_gets_what_is_left_of_the_minute(chat, groq):
    cut = completion({"content": "", "reasoning": "Let me think"}, "length")
    groq.script(cut, query(COUNT), say("There are 4."), cut, cut)
    assert chat.ask("How many customers?").text == "There are 4."
    assert [request["max_tokens"] for request in groq.requests] == [1024, 7800, 1024]
    assert "used up its reply on reasoning" in chat.ask("And orders?").text


def test_a_model_that_does_not_reason_is_told_to_only_once(groq, shop):
    groq.script(query(COUNT), say("There are 4."))
    with main.open_chat(shop, "groq:llama-3.3-70b-versatile") as chat:
        assert chat.ask("How many customers?").text == "There are 4."
    assert ["low" in request.values() for request in groq.requests] == [True, False, False]
