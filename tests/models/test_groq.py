import json

import pytest
from groq_mock import HANG, GroqMock, error, query, rate_limit, say

import main
from agent_ama.events import Step
from agent_ama.models import hosted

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
    assert groq.key not in answer.text and "org_77" not in answer.text


def test_no_network(monkeypatch, shop):
    with GroqMock() as gone:
        monkeypatch.setenv("GROQ_API_KEY", gone.key)
        monkeypatch.setenv("GROQ_API_BASE", gone.url)
    with main.open_chat(shop) as chat:
        assert "Could not reach 127.0.0.1" in chat.ask("How many customers?").text


def test_a_request_times_out(groq, shop, monkeypatch):
    monkeypatch.setattr(hosted, "TIMEOUT_SECONDS", 0.2)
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
    ],
)
def test_tool_use_failed_is_recovered_from(chat, groq, failures):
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
