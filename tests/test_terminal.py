"""The chat on a real pseudo-terminal, read through a terminal emulator."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import pytest
from groq_mock import HANG, query, rate_limit, say
from helpers import ENDLESS, MAIN

if os.name == "nt":
    pytest.skip("Windows has no pseudo-terminals", allow_module_level=True)

import pexpect
import psutil
import pyte

COUNT = "SELECT COUNT(*) FROM Customers"


class Terminal:
    def __init__(self, *arguments):
        self.screen = pyte.Screen(100, 80)
        self._stream = pyte.Stream(self.screen)
        self.process = pexpect.spawn(
            MAIN[0],
            [MAIN[1], *map(str, arguments)],
            dimensions=(80, 100),
            encoding="utf-8",
            env={**os.environ, "TERM": "xterm"},
        )

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, wanted, at_the_end=False):
        for _ in range(1200):
            if self.text.endswith(wanted) if at_the_end else wanted in self.text:
                return
            with suppress(pexpect.TIMEOUT):
                self._stream.feed(self.process.read_nonblocking(65536, timeout=0.1))
        pytest.fail(f"{wanted!r} never appeared in:\n{self.text}")

    def type(self, line):
        self.wait_for("›", at_the_end=True)
        self.process.sendline(line)
        self.wait_for(f"› {line}")

    def exit_status(self):
        self.process.expect(pexpect.EOF, timeout=60)
        self.process.close()
        return self.process.exitstatus


@pytest.fixture
def terminal():
    started = []
    yield lambda *arguments: started.append(Terminal(*arguments)) or started[-1]
    for one in started:
        one.process.close(force=True)


def test_a_conversation_leaves_only_answers_on_the_screen(terminal, groq, shop):
    groq.script(query(COUNT, "Count them."), say("There are 4 customers."))
    chat = terminal("--db", shop)
    chat.type("How many customers?")
    chat.wait_for(COUNT)
    chat.wait_for("›", at_the_end=True)
    lines = [line.strip() for line in chat.text.partition("› How many customers?")[2].split("\n")]
    assert [line for line in lines if line.strip("─")] == [
        "There are 4 customers.", "COUNT(*)", "4", "How: Number of customers from Customers.", COUNT, "›",
    ]  # fmt: skip
    chat.process.sendeof()
    assert chat.exit_status() == 0


@pytest.mark.parametrize(
    ("reply", "status_line"),
    [
        (query(ENDLESS, "Count for ever."), "Count for ever."),
        (HANG, "Thinking"),
        (rate_limit(100), "trying again in 9"),
    ],
)
def test_ctrl_c_returns_to_a_chat_that_works(terminal, groq, shop, reply, status_line):
    groq.script(reply, query(COUNT), say("There are 4 customers."))
    chat = terminal("--db", shop)
    chat.type("Take your time")
    chat.wait_for(status_line)
    while not groq.requests:
        groq.closing.wait(0.05)
    chat.process.sendintr()
    chat.wait_for("Stopped.")
    chat.type("How many customers?")
    chat.wait_for("There are 4 customers.")
    assert "Take your time" not in groq.sent()
    chat.type("EXIT")
    assert chat.exit_status() == 0


def test_a_killed_chat_leaves_no_query_running(terminal, groq, shop):
    groq.script(query(ENDLESS, "Count for ever."))
    chat = terminal("--db", shop)
    chat.type("Take your time")
    chat.wait_for("Count for ever.")
    helpers = psutil.Process(chat.process.pid).children()
    chat.process.kill(9)
    _, lingering = psutil.wait_procs(helpers, timeout=5)
    assert helpers and all(helper.status() == psutil.STATUS_ZOMBIE for helper in lingering)


def test_the_first_run_offers_to_take_a_key_and_saves_it(terminal, groq, shop, monkeypatch):
    monkeypatch.delenv("GROQ_API_KEY")
    monkeypatch.setenv("HF_ENDPOINT", groq.url)
    chat = terminal("--db", shop)
    chat.wait_for("press Enter to download")
    assert "1.9 GB" in chat.text
    chat.process.sendline(groq.key)
    chat.type("exit")
    assert "on Groq" in chat.text and groq.key not in chat.text
    saved = Path(os.environ["AMA_HOME"], ".env")
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    terminal("--db", shop).wait_for("on Groq")


def test_an_ambiguous_file_gets_a_question(terminal, groq):
    Path("bills.csv").write_text("due\n01/02/2026\n")
    chat = terminal("--db", "bills.csv", "--sql", "FROM bills")
    chat.wait_for("Type 1 or 2:")
    chat.process.sendline("2")
    chat.wait_for("2026-01-02")
