"""Each service's real client against a loopback mock."""

import json
from pathlib import Path

import pytest
from groq_mock import HANG, GroqMock, error, query, rate_limit, say
from helpers import json_lines

import main
from agent_ama.models import retrying

COUNT = "SELECT COUNT(*) AS n FROM Customers"
SERVICES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_KEY", "/chat/completions"),
    "azure": ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "/openai/v1/chat/completions"),
    "ollama": ("OLLAMA_HOST", "OLLAMA_API_KEY", "/api/chat"),
}


class Service(GroqMock):
    def refusal(self, request):
        return None

    def script(self, *replies):
        super().script(
            *(self._as_ollama(r) if self.name == "ollama" and r is not HANG else r for r in replies)
        )

    @staticmethod
    def _as_ollama(reply):
        status, body, headers = reply
        if isinstance(body, bytes):
            return reply
        if status != 200:
            return status, {"error": body["error"]["message"]}, headers
        message = body["choices"][0]["message"]
        for call in message.get("tool_calls", ()):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
        message["content"] = message["content"] or ""
        return (
            200,
            {
                "model": "m",
                "message": message,
                "done": True,
                "done_reason": body["choices"][0]["finish_reason"].replace("tool_calls", "stop"),
                "prompt_eval_count": 100,
                "eval_count": 9,
            },
            {},
        )


@pytest.fixture(params=SERVICES)
def service(request, monkeypatch, groq):
    for name, (_, key, _) in SERVICES.items():
        monkeypatch.setenv(key, f"key-of-{name}")
    with Service() as mock:
        mock.name, mock.key, mock.spec = (
            request.param,
            f"key-of-{request.param}",
            f"{request.param}:m",
        )
        monkeypatch.setenv(SERVICES[mock.name][0], mock.url)
        yield mock


def ask(shop, spec, question="How many customers?"):
    with main.open_chat(shop, spec) as chat:
        return chat.ask(question)


def test_it_answers_and_sends_only_its_own_key(service, shop):
    service.script(query(COUNT), say("There are 4."))
    answer = ask(shop, service.spec)
    assert (answer.text, answer.prompt_tokens, service.paths[0]) == (
        "There are 4.",
        200,
        SERVICES[service.name][2],
    )
    sent = "".join(service.headers).replace(service.key, "")
    assert "key-of" not in sent and GroqMock.key not in sent


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (error(401, "invalid_api_key"), "refused the key"),
        (error(404, "model_not_found", "not found"), "does not offer the model m"),
        (
            error(400, "x", "This model's maximum context length is 2048 tokens"),
            "AMA_CONTEXT_TOKENS",
        ),
        ((200, b"<html>", {}), "makes no sense"),
        ((200, b'{"choices": [{"mess', {"content-length": 999}), "Could not reach"),
        (HANG, "did not answer in time"),
    ],
)
def test_each_failure_gets_one_clear_message(service, shop, monkeypatch, reply, expected):
    monkeypatch.setattr(retrying, "TIMEOUT_SECONDS", 0.2 if reply is HANG else 30)
    service.script(reply)
    assert expected in ask(shop, service.spec).text and len(service.requests) == 1


def test_a_server_without_tool_calls_gets_the_plain_sql_route(service, shop):
    service.script(
        error(400, "x", "m does not support tools"), say(COUNT), say(f"```sql\n{COUNT}\n```")
    )
    answer = ask(shop, service.spec)
    assert answer.text == "There are 4 customers." and "no tool calls" in answer.notes[-1]
    assert not service.requests[-1].get("tools")


@pytest.mark.parametrize("service", ["azure"], indirect=True)
def test_azure_with_an_api_version_routes_by_deployment(service, shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    service.script(query(COUNT, answer="{n}."))
    assert ask(shop, "azure:sales").text == "4."
    assert service.paths == ["/openai/deployments/sales/chat/completions?api-version=2024-10-21"]


@pytest.mark.parametrize("service", ["openai"], indirect=True)
def test_a_key_for_openai_itself_does_not_follow_another_address(service, shop, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    Path(".env").write_text(f"OPENAI_BASE_URL={service.url}")
    assert "wants a key" in ask(shop, service.spec).text and service.key not in service.headers[0]


@pytest.mark.parametrize("service", ["openai", "ollama"], indirect=True)
def test_a_small_context_window_keeps_the_question(service, make_db, monkeypatch):
    monkeypatch.setenv("AMA_CONTEXT_TOKENS", "2048")
    path = make_db(
        "".join(f"CREATE TABLE area_{n} (id, width, height, depth);" for n in range(300)), "big.db"
    )
    service.script(say("OFFTOPIC"))
    ask(path, service.spec, "How wide is area 77?")
    assert len(json.dumps(service.requests[0])) / 3 < 2048 - 512 and service.sent().endswith(
        "area 77?"
    )
    assert service.name == "openai" or service.requests[0]["options"]["num_ctx"] == 2048


@pytest.mark.parametrize("service", ["openai"], indirect=True)
def test_fallbacks_take_over_in_order_and_say_so(service, piped, groq):
    groq.script(rate_limit(100))
    service.script(*[query(COUNT, answer="{n}.")] * 2)
    done = piped(
        "How many customers?",
        "How many customers?",
        flags=["--model", "groq", "--model", service.spec, "--json"],
    )
    assert (
        "next model takes over. You have reached Groq's rate limit" in done.stderr
        and len(groq.requests) == 1
    )
    assert all(line["answer"].startswith("4. m on 127.0.0.1") for line in json_lines(done))


@pytest.mark.parametrize("service", ["ollama"], indirect=True)
def test_changing_the_model_keeps_the_conversation(service, piped, groq):
    groq.script(query(COUNT, answer="{n}."))
    service.script(say("OFFTOPIC"))
    assert (
        "m on Ollama"
        in piped("How many customers?", f"/model {service.spec}", "And in Lyon?").stderr
    )
    assert COUNT in service.sent()


@pytest.mark.parametrize("service", ["azure"], indirect=True)
@pytest.mark.parametrize(
    ("copied", "path"),
    [
        ("/openai/deployments/m/chat/completions?api-version=2025-01-01-preview", None),
        ("/openai/responses?api-version=2025-04-01-preview", "/openai/v1/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
    ],
)
def test_azure_takes_the_address_that_its_portal_offers(service, shop, monkeypatch, copied, path):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", service.url + copied)
    service.script(query(COUNT, answer="{n}."))
    assert ask(shop, service.spec).text == "4." and service.paths == [path or copied]


@pytest.mark.parametrize("service", ["ollama"], indirect=True)
def test_ollama_is_told_not_to_think_and_given_room_if_it_must(service, shop):
    service.script(say("", "length"), query(COUNT), say("There are 4."))
    assert ask(shop, service.spec).text == "There are 4."
    assert [(r["think"], r["options"]["num_predict"]) for r in service.requests] == [
        (False, 1024), (False, 7800), (False, 7800)
    ]  # fmt: skip


@pytest.mark.parametrize("service", ["ollama"], indirect=True)
@pytest.mark.parametrize("status", [500, 200])
def test_a_call_that_ollama_cannot_parse_is_rescued(service, shop, status):
    said = (
        f"""error parsing tool call: raw='{{"query":"{COUNT}","answer":"{{n}}."}}}}', err=invalid"""
    )
    service.script((status, json.dumps({"error": said}).encode(), {}))
    assert ask(shop, service.spec).text == "4."


@pytest.mark.parametrize("service", ["ollama"], indirect=True)
def test_a_lasting_fault_of_ones_own_server_is_not_waited_for(service, shop):
    service.script(error(500, "", "model requires more system memory (9.1 GiB) than is available"))
    text = ask(shop, service.spec).text
    assert "more system memory" in text and "again" not in text and len(service.requests) == 1
