"""The part of `benchmarks.speed` that times each feature in a chat that is already open."""

import asyncio
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager, chdir

from mcp import Client, StdioServerParameters

from benchmarks.measure import MAIN
from benchmarks.speed_data import many_tables, sales
from main import open_chat
from tests.groq_mock import query

BY_MONTH = "SELECT SUBSTR(CAST(sold_on AS TEXT), 1, 7) AS month, SUM(quantity * price) AS revenue FROM sales GROUP BY 1 ORDER BY 1"
QUESTION = "What is the revenue by month?"
LINES = (
    QUESTION, "/why", "/sent", "/verify", "/chart", "/chart c.png", "/save monthly", "/rows 1", "/more",
    "/sort price", "/run monthly", "/drivers", "/overview", "/quality", "/report r.html", "/report r.docx",
    "/report r.xlsx", "/routine all", "/run all", f"/sql {BY_MONTH}", "/tables", "/describe sales",
    "/remember Revenue is quantity times price", "/notes", "/threads", "/new", "/resume",
)  # fmt: skip
# The same features for programs: a method or tool, and its arguments.
CALLS = {
    QUESTION: ("ask", {"question": QUESTION}),
    "/drivers": ("drivers", {}),
    "/overview": ("overview", {}),
    "/quality": ("quality", {}),
    f"/sql {BY_MONTH}": ("query", {"sql": BY_MONTH}),
    "/tables": ("schema", {}),
}
WARM_UP = "How many customers are there?"


def timed(work, *arguments, **named):
    started = time.monotonic()
    work(*arguments, **named)
    return time.monotonic() - started


class Terminal(subprocess.Popen):
    """A chat on a pipe. A line is done when the `/usage` that follows it has been answered."""

    def __init__(self, source, *flags):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        super().__init__([*MAIN, "--db", source, *flags], text=True, **pipes)
        self._said = []
        self.type("")

    def type(self, line):
        started = time.monotonic()
        print(line, "/usage", sep="\n", file=self.stdin, flush=True)
        while "Since the start" not in (said := self.stdout.readline()):
            assert said, self._said[-20:]
            self._said.append(said)
        return time.monotonic() - started

    def __exit__(self, *_):
        self.communicate()
        assert self.returncode == 0, "".join(self._said)


@asynccontextmanager
async def mcp_client(source):
    arguments = [MAIN[1], "--db", str(source), "--mcp"]
    async with Client(
        StdioServerParameters(command=MAIN[0], args=arguments, env=dict(os.environ))
    ) as client:
        yield client


def in_the_terminal(source, *flags):
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        Terminal(source, *flags) as terminal,
    ):
        terminal.type(WARM_UP)
        seconds = {line: terminal.type(line) for line in LINES}
        terminal.type("/unsave monthly\n/unsave all\n/notes delete 1")
    return seconds


def in_python(source):
    with open_chat(source) as chat:
        chat.ask(WARM_UP)
        return {
            line: timed(getattr(chat, name, None) or getattr(chat.tools, name), **arguments)
            for line, (name, arguments) in CALLS.items()
        }


async def over_mcp(source):
    seconds = {}
    async with mcp_client(source) as client:
        await client.call_tool("ask", {"question": WARM_UP})
        for line, (name, arguments) in CALLS.items():
            started = time.monotonic()
            reply = await client.call_tool(name, arguments)
            assert not reply.is_error, reply
            seconds[line] = time.monotonic() - started
    return seconds


def features(run):
    interfaces = {
        "terminal": in_the_terminal,
        "--json": lambda source: in_the_terminal(source, "--json"),
        "Python": in_python,
        "MCP": lambda source: asyncio.run(over_mcp(source)),
    }
    for rows, suffix in ((2_000, ".db"), (run.rows // 10, ".db"), (run.rows, ".duckdb")):
        source, table = sales(run.folder, rows, suffix), defaultdict(dict)
        for name, through in interfaces.items():
            count = query("SELECT COUNT(*) AS n FROM customers", answer="{n}.")
            run.mock.script(count, *[query(BY_MONTH, answer="Here it is.")] * 2)
            for line, seconds in through(source).items():
                table[line][name] = f"{seconds:.2f}"
        print(f"  {source.name:24}", *(f"{name:>9}" for name in interfaces))
        for line, found in table.items():
            print(
                f"  {line[:22]:24}",
                *(f"{found.get(name, ''):>9}" for name in interfaces),
                flush=True,
            )


def mcp_sizes(run):
    async def sizes(source, calls):
        async with mcp_client(source) as client:
            for what, (name, arguments) in calls.items():
                text = (await client.call_tool(name, arguments)).content[0].text
                print(f"  {what:20} {len(text):>7,} characters, ending: {text[-130:]!r}")

    wide = ", ".join(f"REPEAT(item, 2000) AS c{n}" for n in range(300))
    calls = {
        "Every row": ("query", {"sql": "SELECT * FROM sales"}),
        "Wide, long rows": ("query", {"sql": f"SELECT {wide} FROM sales LIMIT 50"}),
    }
    asyncio.run(sizes(sales(run.folder, run.rows, ".duckdb"), calls))
    calls = {f"{name} of 1,000 tables": (name, {}) for name in ("schema", "overview", "quality")}
    asyncio.run(sizes(many_tables(run.folder, run.data), calls))
