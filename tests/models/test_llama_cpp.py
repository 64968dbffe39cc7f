"""The hosted route against a server that we did not write: llama.cpp's, with a real, tiny model."""

import os
import subprocess

import pytest
from helpers import MAIN
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from llama_server import serving

import main
from agent_ama.models.choice import choose_model
from agent_ama.models.hosted import connect
from agent_ama.models.replies import tool_call
from agent_ama.settings import Settings

pytestmark = pytest.mark.download
TINY = "SmolLM2-135M-Instruct"
# The model's own template has no place for tools. This one also insists that roles alternate.
TEMPLATE = """
{%- for m in messages %}
{%- if m.role == 'user' and not loop.first and messages[loop.index0 - 1].role == 'user' %}
{{- raise_exception('Conversation roles must alternate') }}
{%- endif %}
{{- '<|im_start|>' + m.role + '\n' + (m.content or '') }}
{%- if loop.first and tools %}{{ '\nTools: ' + tools | tojson }}{% endif %}
{%- for c in m.tool_calls or [] %}
{{- '<tool_call>\n{"name": "' + c.function.name + '", "arguments": ' + c.function.arguments | tojson + '}\n</tool_call>' }}
{%- endfor %}
{{- '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"""


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    """The one that the embedded model's tests converted, if they have run."""
    root, pattern = tmp_path_factory.getbasetemp(), f"*/models/{TINY}.gguf"
    if not list(root.glob(pattern)):
        settings = os.environ | {"AMA_HOME": str(tmp_path_factory.mktemp("home"))}
        subprocess.run(
            [*MAIN, "--model", f"local:{TINY}"], env=settings, cwd=root, input=b"exit", check=True
        )
    return next(root.glob(pattern))


@pytest.fixture(scope="module")
def running(model_file):
    with serving(model_file, context_tokens=2048, template=TEMPLATE) as settings:
        yield settings


@pytest.fixture(autouse=True)
def pointed_at_it(running, isolated, monkeypatch):
    for name, value in running.items():
        monkeypatch.setenv(name, value)


def ask(path, question="How many bees are there?"):
    with main.open_chat(path, "openai:tiny") as chat:
        return chat.ask(question)


def test_a_question_goes_through_the_loop(make_db, monkeypatch):
    monkeypatch.setenv("AMA_CONTEXT_TOKENS", "2048")
    answer = ask(make_db("CREATE TABLE bees (name); INSERT INTO bees VALUES ('Maya');"))
    assert answer.cause is None and answer.model_calls and answer.prompt_tokens > 500
    assert '"tools"' in [step.text for step in answer.steps if step.kind == "request"][-1]


def test_its_tool_call_is_read_and_taken_back_with_the_result():
    """So small a model calls a tool only after examples, and under the server's grammar."""
    colour = {"type": "object", "properties": {"of": {"enum": ["sky"]}}, "required": ["of"]}
    tools = [{"name": "colour", "description": "A thing's colour.", "parameters": colour}]
    model = connect(choose_model("openai:tiny", Settings()))
    model.preferences["max_tokens"] = 60
    asked = [HumanMessage("Use a tool."), HumanMessage("What colour is the sky?")]
    shown = [AIMessage("", tool_calls=[tool_call("colour", of="sky")]) for _ in range(3)]
    messages = [*(m for example in shown for m in (*asked, example)), *asked]
    reply = model.bind_tools(tools, tool_choice="required").invoke(messages)
    assert (reply.tool_calls[0]["name"], reply.tool_calls[0]["args"]) == ("colour", {"of": "sky"})
    messages += [reply, *(ToolMessage("blue", tool_call_id=c["id"]) for c in reply.tool_calls)]
    assert (
        model.bind_tools(tools).invoke(messages).usage_metadata["input_tokens"]
        > reply.usage_metadata["input_tokens"]
    )
    assert model.takes_steps


def test_a_wrong_key(shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    assert "refused the key" in ask(shop).text


def test_a_request_beyond_its_window(shop):
    assert "set AMA_CONTEXT_TOKENS" in ask(shop, "How many in " + "1 2 3 " * 300).text
