"""Agent-AMA inside other programs: the Python API, MCP and OpenTelemetry."""

import asyncio
import json
import os
import re
import runpy
from pathlib import Path

import pytest
from groq_mock import Loopback, QuietHandler, call, query, say
from helpers import MAIN, ROOT
from langchain_groq import ChatGroq
from mcp import Client, StdioServerParameters
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import main

COUNT = "SELECT COUNT(*) AS n FROM Customers"


def test_the_callers_own_model_tools_and_instructions(groq, shop):
    def exchange_rate(currency: str) -> float:
        """Dollars for one unit of the currency."""
        return 1.25

    groq.script(call("exchange_rate", {"currency": "GBP"}), say("A pound is 1.25 dollars."))
    with main.open_chat(
        shop, ChatGroq(model="own"), tools=[exchange_rate], instructions="Be brief."
    ) as chat:
        answer = chat.ask("What is a pound worth?")
    assert (answer.status, answer.text, answer.used) == (
        "answered",
        "A pound is 1.25 dollars.",
        ("the tool exchange_rate",),
    )
    assert groq.requests[0]["model"] == "own" and "Be brief." in groq.sent()


def test_instructions_from_a_file(piped, groq):
    Path("rules.txt").write_text("Our year starts in April.")
    groq.script(say("OFFTOPIC"))
    piped("hello", flags=["--prompt", "rules.txt"])
    assert "Our year starts in April." in groq.sent()


def test_the_caller_can_stop_before_a_query_runs_or_steer(chat, groq):
    groq.script(query(COUNT), say("never asked"))
    steps = chat.stream("How many customers?")
    assert next(step for step in steps if step.kind == "action").text == COUNT
    steps.close()

    groq.script(query(COUNT), query(f"{COUNT} WHERE Country = 'France'", answer="{n}."))
    for event in chat.stream("How many customers?"):
        if getattr(event, "kind", "") == "action" and event.text == COUNT:
            chat.steer("Only those in France.")
    assert (event.text, event.model_calls, len(groq.requests)) == ("1.", 2, 3)
    assert [step.kind for step in event.steps].count(
        "observation"
    ) == 1 and "Only those in France." in groq.sent()


def test_the_autogen_example(groq, shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", groq.key)
    monkeypatch.setenv("OPENAI_BASE_URL", groq.url)
    groq.script(
        call("schema", {}),
        call("query", {"sql": "DELETE FROM Orders"}),
        call("query", {"sql": COUNT}),
        say("Four."),
    )
    example = runpy.run_path(str(ROOT / "examples" / "autogen_agent.py"))
    assert asyncio.run(example["answer"](str(shop), "How many customers?")) == "Four."
    assert all(part in groq.sent() for part in ("Customers(CustomerID", "only reads", "[[4]]"))


def test_the_manuals_python_examples_run(groq, shop):
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text("utf-8"), re.DOTALL
    )
    for example in examples:
        groq.script(*[query(COUNT, answer="There are {n}.")] * 3)
        exec(example, {})
    assert len(examples) > 1 and len(groq.requests) >= len(examples)


@pytest.mark.parametrize("private", [False, True])
def test_mcp_serves_schema_query_and_ask(groq, shop, private):
    arguments = [
        MAIN[1],
        "--db",
        str(shop),
        "--mcp",
        "--hide",
        "Country",
        *(["--private"] if private else []),
    ]
    groq.script(query("SELECT Name FROM Customers WHERE CustomerID = 23", answer="It is {Name}."))

    async def converse():
        async with Client(
            StdioServerParameters(command=MAIN[0], args=arguments, env=dict(os.environ))
        ) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
                "schema",
                "query",
                "ask",
                "drivers",
                "overview",
                "quality",
                "insights",
                "forecast",
                "compare",
            }
            calls = [
                ("schema", {}),
                ("query", {"sql": "SELECT * FROM Customers"}),
                ("query", {"sql": "DROP TABLE Orders"}),
                ("ask", {"question": "Who is customer 23?"}),
            ]
            return [await client.call_tool(*one) for one in calls]

    schema, rows, write, answer = results = asyncio.run(converse())
    texts = [result.content[0].text for result in results]
    assert (
        "Orders(OrderID" in texts[0] and write.is_error and not (schema.is_error or rows.is_error)
    )
    assert ["Odile" in texts[i] for i in (1, 3)] == [not private] * 2 and json.loads(texts[3])[
        "status"
    ] == "answered"
    assert (
        not re.search("Germany|hunter2" + ("|Lyon" if private else ""), "".join(texts))
        and not answer.is_error
    )


def test_spans_go_to_a_configured_endpoint_only_with_trace(piped, groq, monkeypatch):
    bodies = []

    class Collector(QuietHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["content-length"])))
            self.reply(200, b"", {})

    groq.script(*[query(COUNT, answer="{n}.")] * 2)
    with Loopback(Collector) as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        piped("How many customers?")
        assert not bodies
        piped("How many customers?", flags=["--trace"])
    spans = ExportTraceServiceRequest.FromString(bodies[0]).resource_spans[0].scope_spans[0].spans
    assert [span.name for span in spans] == [
        "chat",
        "execute_tool",
        "invoke_agent",
    ] and b"ustomers" not in bodies[0]


def served(source, *calls):
    async def converse():
        arguments = [MAIN[1], "--db", str(source), "--mcp"]
        server = StdioServerParameters(command=MAIN[0], args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            return [await client.call_tool(*one) for one in calls]

    return asyncio.run(converse())


def test_mcp_with_no_model_analyses_and_downloads_nothing(shop, tmp_path):
    by_year = (
        "SELECT strftime('%Y', PlacedAt) AS year, SUM(Freight) AS freight FROM Orders GROUP BY 1"
    )
    huge = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000) SELECT i, printf('%.3000c', 'x') FROM n"
    asked, *results = served(
        shop,
        ("ask", {"question": "How many orders?"}),
        ("overview", {}),
        ("quality", {"table": "Products"}),
        ("drivers", {"sql": by_year}),
        ("query", {"sql": huge}),
    )
    assert asked.is_error and "GROQ_API_KEY" in asked.content[0].text
    assert not list((tmp_path / "home").rglob("models/*"))
    overview, quality, drivers, rows = (json.loads(one.content[0].text) for one in results)
    assert "Orders" in overview["answer"] and "Products" in quality["answer"]
    assert "Freight rose by 33%, from 30 in " in drivers["answer"]
    assert rows["truncated"] and rows["total_rows"] == 5000 and "first 50 rows" in rows["cut"]
    assert len(results[-1].content[0].text) < 50_000


def test_rows_that_lose_their_notes_to_a_secret_say_so(groq, make_db):
    rows = "('hunter2', 5, 'USD'), ('hunter2', 700, 'JPY'), ('hunter2', 8, 'EUR')"
    source = make_db(
        "CREATE TABLE sales (password TEXT, amount REAL, currency TEXT);"
        f"INSERT INTO sales VALUES {rows}"
    )
    sql = "SELECT password, SUM(amount) AS total FROM sales GROUP BY 1"
    groq.script(*[query(sql, answer="It is {total}.")] * 3)
    with main.open_chat(source) as chat:
        replies = chat.tools.query(sql), chat.tools.for_another_model(chat.ask("Total?"))
    for reply in replies:
        assert reply["rows"] == [["(withheld)", 713]] and "hunter2" not in str(reply)
        assert "has notes on these rows" in reply["notes"][0]
