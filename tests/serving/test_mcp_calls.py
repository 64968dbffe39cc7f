"""An MCP client's time limits: opening, progress, cancellation and waits."""

import asyncio
import json
import os
import socket
from pathlib import Path

import pytest
from groq_mock import HANG, query, rate_limit
from helpers import ENDLESS, MAIN
from mcp import Client, StdioServerParameters

from agent_ama.serving.bounds import bounded

COUNT = query("SELECT COUNT(*) AS n FROM Customers", answer="There are {n}.")


def converse(talk, *flags):
    async def connected():
        arguments = [MAIN[1], "--mcp", *map(str, flags)]
        server = StdioServerParameters(command=MAIN[0], args=arguments, env=dict(os.environ))
        async with asyncio.timeout(100), Client(server) as client:
            await talk(client)

    asyncio.run(connected())


async def text_of(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def cancel(call, once):
    running = asyncio.create_task(call)
    while not once():
        await asyncio.sleep(0.05)
    running.cancel()
    await asyncio.wait([running])


def test_a_cancelled_call_stops_and_leaves_no_trace_and_no_wait_is_long(groq, shop):
    async def talk(client):
        groq.script(HANG)
        await cancel(text_of(client, "ask", question="Who hangs?"), lambda: groq.requests)
        groq.script(rate_limit(2))
        await cancel(text_of(client, "ask", question="Who waits?"), lambda: groq.requests[1:])
        await asyncio.sleep(2.5)
        assert len(groq.requests) == 2

        groq.script(query(ENDLESS))
        await cancel(text_of(client, "ask", question="Who runs on?"), lambda: groq.requests[2:])
        groq.script(rate_limit(25))
        assert "Try again in 25 s" in await text_of(client, "ask", question="How many?")
        groq.script(COUNT)
        answer = json.loads(await text_of(client, "ask", question="How many customers?"))
        assert answer["answer"] == "There are 4." and len(groq.requests) == 5
        assert "Who " not in groq.sent()

    converse(talk, "--db", shop)


def test_it_greets_before_the_opening_ends_and_tells_of_progress():
    messages = []

    async def note(progress, total, message):
        messages.append(message)

    async def talk(client):
        assert len((await client.list_tools()).tools) == 9
        await cancel(client.call_tool("schema", {}, progress_callback=note), lambda: messages)
        assert messages[0] == "Opening the data"

    with socket.create_server(("127.0.0.1", 0)) as silent:
        converse(talk, "--db", f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/shop")


def test_a_fault_of_opening_reaches_the_client_and_can_be_mended():
    async def talk(client):
        refused = await client.call_tool("overview", {})
        assert refused.is_error and "There is no file sales.csv" in refused.content[0].text
        Path("sales.csv").write_text("day,amount\n03/04/2026,5\n05/06/2026,7\n")
        assert "--read sales.dates=" in await text_of(client, "schema")
        Path("sales.csv").write_text("day,amount\n2026-04-03,5\n2026-06-05,7\n")
        total = await text_of(client, "query", sql="SELECT SUM(amount) FROM sales")
        assert json.loads(total)["rows"] == [[12]]

    converse(talk, "--db", "sales.csv")


@pytest.mark.parametrize(("cell", "width"), [(7, 60), ("東京都新宿区" * 20, 1)])
def test_a_reply_that_is_short_in_characters_but_long_in_tokens_is_cut(cell, width):
    reply = {"columns": ["c"] * width, "rows": [[cell] * width] * 200, "truncated": False}
    assert len(json.dumps(reply, ensure_ascii=False)) < 40_000
    assert len(bounded(reply)["rows"]) == 50
