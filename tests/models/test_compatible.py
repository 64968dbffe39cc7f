"""Services behind OpenAI's interface. Each mock refuses what its users report it to refuse."""

import json
import re
import uuid

import pytest
from groq_mock import GroqMock, completion, error, query, say
from helpers import json_lines

import main
from agent_ama.models import retrying

COUNT = "SELECT COUNT(*) AS n FROM Customers"
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}


def steps(request):
    return [message for message in request["messages"] if message.get("tool_calls")]


def anthropic(request):
    if "temperature" in request:
        return error(400, "invalid_request_error", "`temperature` is deprecated for this model.")
    return None


def gemini(request):
    if any(step["tool_calls"][0].get("extra_content") != SIGNATURE for step in steps(request)):
        said = "Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly"
        return 400, [{"error": {"code": 400, "message": said, "status": "INVALID_ARGUMENT"}}], {}
    return None


def deepseek(request):
    if not all(step.get("reasoning_content") for step in steps(request)):
        return error(
            400,
            "invalid_request_error",
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )
    return None


def openrouter(request):
    if not all(step.get("reasoning_details") for step in steps(request)):
        return error(
            400,
            400,
            "Provider returned error",
            metadata={"raw": "Function call is missing a thought_signature"},
        )
    return None


def mistral_on_vllm(request):
    roles = " ".join(message["role"] for message in request["messages"])
    if re.search("(user|tool) user", roles):
        said = "After the optional system message, conversation roles must alternate user/assistant/user/assistant/..."
        return 400, {"object": "error", "message": said, "code": 400}, {}
    return None


def openai_reasoning(request):
    if "max_tokens" in request:
        return error(
            400,
            "unsupported_parameter",
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
            param="max_tokens",
        )
    if "temperature" in request:
        return error(
            400,
            "unsupported_value",
            "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported.",
            param="temperature",
        )
    return None


def openai_latest(request):
    if "messages" in request and request.get("reasoning_effort") != "none":
        return error(
            400,
            None,
            "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
            param="reasoning_effort",
        )
    return openai_reasoning(request)


@pytest.fixture
def server(monkeypatch):
    with GroqMock() as mock:
        mock.refusal = lambda _: None
        for name in ("OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT"):
            monkeypatch.setenv(name, mock.url)
        for name in ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"):
            monkeypatch.setenv(name, mock.key)
        yield mock
    assert not mock.unscripted


def ask(shop, spec="openai:m"):
    with main.open_chat(shop, spec) as chat:
        return chat.ask("How many customers?")


def reasoned_query(**fields):
    reply = query(COUNT)
    message = reply[1]["choices"][0]["message"]
    if "extra_content" in fields:
        message = message["tool_calls"][0]
    message |= fields
    return reply


@pytest.mark.parametrize(
    ("service", "fields", "refusals"),
    [
        (anthropic, {}, 1),
        (gemini, {"extra_content": SIGNATURE}, 0),
        (deepseek, {"reasoning_content": "Count them."}, 0),
        (openrouter, {"reasoning_details": [{"type": "reasoning.encrypted", "data": "eA=="}]}, 0),
        (mistral_on_vllm, {}, 0),
        (openai_reasoning, {}, 2),
    ],
)
def test_two_turns_with_tools_and_no_refusal_met_twice(server, shop, service, fields, refusals):
    server.refusal = service
    server.script(*[reasoned_query(**fields), say("There are 4.")] * 2)
    with main.open_chat(shop, "openai:m") as chat:
        answers = [chat.ask("How many customers?") for _ in range(2)]
    assert [(a.text, a.notes, a.model_calls) for a in answers] == [("There are 4.", (), 2)] * 2
    assert len(server.requests) == 4 + refusals and server.requests[-1]["tools"]
    assert server.requests[-1]["messages"][-1]["role"] == "tool"


@pytest.mark.parametrize("service", [gemini, deepseek, openrouter])
def test_a_step_with_no_reasoning_to_send_back_is_told_as_text(server, shop, service):
    server.refusal = service
    server.script(say(COUNT), say("There are 4."))
    assert ask(shop).text == "There are 4."
    assert COUNT in server.sent() and server.requests[-1]["tools"]


def test_a_reminder_after_a_tool_result_keeps_the_roles_in_turn(server, shop):
    server.refusal = mistral_on_vllm
    server.script(
        say(COUNT),
        error(500, 500, "Failed to parse tool call arguments as JSON"),
        say("There are 4."),
    )
    assert ask(shop).text == "There are 4." and len(server.requests) == 3
    assert re.fullmatch("[a-zA-Z0-9]{9}", server.requests[-1]["messages"][-1]["tool_call_id"])


def response(*output, status="completed"):
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    body = {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "model": "m",
        "status": status,
        "usage": usage,
    }
    return 200, body | {"output": list(output)}, {}


def text(words):
    content = [{"type": "output_text", "text": words, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "content": content}


@pytest.mark.parametrize("spec", ["openai:m", "azure:m"])
def test_a_model_that_takes_tools_only_by_responses_is_asked_there(server, piped, spec):
    server.refusal = openai_latest
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"}
    called = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "sql_db_query"}
    server.script(
        response(thought, called | {"arguments": json.dumps({"query": COUNT})}),
        response(text("There are 4\u202fcustomers.")),
    )
    done = piped("How many customers?", "/sent", flags=["--model", spec, "--json"])
    assert json_lines(done)[0]["answer"] == "There are 4 customers." and not done.status
    last = server.requests[-1]
    assert server.paths[-1].endswith("/responses") and last["store"] is False
    assert [item.get("type") for item in last["input"][-3:]] == [
        "reasoning",
        "function_call",
        "function_call_output",
    ]
    assert "function_call_output" in done.stderr


def test_a_cut_response_is_not_shown(server, shop):
    server.refusal = openai_latest
    server.script(*(response(text("CHAT: You can"), status="incomplete") for _ in range(2)))
    assert "no usable reply" in ask(shop).text


def test_azures_older_route_turns_reasoning_off_to_keep_tools(server, shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    server.refusal = openai_latest
    server.script(query(COUNT, answer="{n}."))
    assert ask(shop, "azure:m").text == "4." and server.requests[-1]["tools"]


@pytest.mark.parametrize(
    "cut", [{"content": None, "reasoning_content": "Hmm"}, {"content": "<think>Hmm, SELECT"}]
)
def test_a_model_that_thinks_at_length_gets_room_from_then_on(server, shop, cut):
    server.script(completion(cut, "length"), query(COUNT), say("Counted.</think>There are 4."))
    assert ask(shop).text == "There are 4."
    assert [request["max_tokens"] for request in server.requests] == [1024, 8192, 8192]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            (
                400,
                [
                    {
                        "error": {
                            "code": 400,
                            "message": "API key not valid. Please pass a valid API key.",
                        }
                    }
                ],
                {},
            ),
            "refused the key",
        ),
        (error(402, "invalid_request_error", "Insufficient Balance"), "credit"),
        (error(429, "insufficient_quota", "You exceeded your current quota"), "credit"),
        (error(400, "invalid_request_error", "Your credit balance is too low"), "credit"),
        ((200, {"error": {"code": 402, "message": "Insufficient credits"}}, {}), "credit"),
        (error(400, 400, "m is not a valid model ID"), "does not offer"),
        (error(400, "content_filter", "The response was filtered"), "content filter"),
        (say("There", "content_filter"), "content filter"),
        (say("There", "content_filter: RECITATION"), "content filter"),
        (
            (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, {}),
            "content filter",
        ),
        (
            (403, b"<html><style>p {}</style><p>Blocked by policy</p></html>", {}),
            "(error 403: Blocked by policy)",
        ),
        # None of these says that tools as such are refused.
        (
            error(400, None, "Invalid schema for function 'x': unsupported keyword"),
            "Invalid schema",
        ),
        (
            error(400, 400, "Unknown name \"default\" at 'tools[0].function_declarations[0]'"),
            "Unknown name",
        ),
        (error(400, None, "Unsupported parameter: 'tools[0].function.strict'"), "strict"),
    ],
)
def test_a_lasting_fault_is_named_and_not_retried(server, shop, reply, expected):
    server.script(reply)
    answer = ask(shop)
    assert expected in answer.text and "again" not in answer.text and len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        ((200, {"error": {"code": 502, "message": "Provider returned error"}}, {}), 1),
        (say("There are", "error"), 1),
        (error(529, "overloaded_error", "Overloaded"), 1),
        (
            (
                429,
                [
                    {
                        "error": {
                            "code": 429,
                            "message": "You exceeded your current quota. Please retry in 2.5s.",
                        }
                    }
                ],
                {},
            ),
            3,
        ),
    ],
)
def test_a_passing_fault_is_waited_out(server, shop, monkeypatch, reply, seconds):
    pauses = []
    monkeypatch.setattr(retrying, "pause", pauses.append)
    server.script(reply, query(COUNT, answer="{n}."), *[reply] * 4)
    assert (ask(shop).text, sum(pauses)) == ("4.", seconds)
    assert "Try again" in ask(shop).text


@pytest.mark.parametrize(
    "refusal",
    [
        error(404, 404, "No endpoints found that support tool use."),
        error(
            400,
            400,
            '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
        ),
        error(500, 500, "tools param requires --jinja flag"),
        error(400, None, "`tool calling` is not supported with this model"),
        error(400, 400, "Function calling is not enabled for models/m"),
        error(400, None, "Unsupported parameter: 'tools'."),
    ],
)
def test_every_answer_says_when_the_model_took_no_tools(server, shop, refusal):
    server.refusal = lambda request: refusal if request.get("tools") else None
    server.script(*[say(COUNT)] * 4)
    with main.open_chat(shop, "openai:m") as chat:
        for _ in range(2):
            answer = chat.ask("How many customers?")
            assert answer.result.rows == ((4,),) and "takes no tool calls" in answer.notes[-1]
