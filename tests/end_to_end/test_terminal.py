"""The chat on a real pseudo-terminal, read through a terminal emulator."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import pytest
from groq_mock import HANG, query, rate_limit, say
from helpers import ENDLESS, MAIN, contents_of

if os.name == "nt":
    pytest.skip("Windows has no pseudo-terminals", allow_module_level=True)

import pexpect
import psutil
import pyte

COUNT = "SELECT COUNT(*) FROM Customers"


class Terminal:
    def __init__(self, *arguments, columns=100):
        self.screen = pyte.Screen(columns, 80)
        self._stream = pyte.Stream(self.screen)
        self.process = pexpect.spawn(
            MAIN[0],
            [MAIN[1], *map(str, arguments)],
            dimensions=(80, columns),
            encoding="utf-8",
            env={**os.environ, "TERM": "xterm"},
        )

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, wanted, at_the_end=False):
        for _ in range(600):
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
    yield lambda *arguments, **size: started.append(Terminal(*arguments, **size)) or started[-1]
    for one in started:
        one.process.close(force=True)
        assert "Traceback" not in one.text, one.text


def test_a_conversation_leaves_only_answers_on_the_screen(terminal, groq, shop):
    groq.script(query(COUNT, "Count them."), say("There are 4 customers."))
    chat = terminal("--db", shop)
    chat.type("How many customers?")
    chat.wait_for(COUNT)
    chat.wait_for("›", at_the_end=True)
    lines = [line.strip() for line in chat.text.partition("› How many customers?")[2].split("\n")]
    assert [line for line in lines if line.strip("─")] == [
        "There are 4 customers.", "customers", "4", "How:  The number of customers", COUNT, "›",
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


def test_completion_history_search_and_pasting(terminal, groq, shop):
    groq.script(query(COUNT, answer="There are {COUNT(*)}."))
    chat = terminal("--db", shop)
    chat.wait_for("You could ask:")
    chat.wait_for("›", at_the_end=True)
    chat.process.send("/descri\t")
    chat.wait_for("› /describe")
    chat.process.send(" suppliers\r")
    chat.wait_for("Suppliers has 3 columns")
    chat.process.send("\x1b[200~How many\ncustomers?\x1b[201~\r")
    chat.wait_for("There are 4.")
    assert groq.sent().endswith("How many customers?")
    chat.type("/open postgresql://me:swordfish@127.0.0.1:1/x")
    chat.type("exit")
    chat.exit_status()
    assert b"swordfish" not in Path(os.environ["AMA_HOME"], "store.db").read_bytes()

    again = terminal("--db", shop)
    again.wait_for("›", at_the_end=True)
    again.process.send("Compa\t")
    again.wait_for("› CompanyName")
    again.process.send("\x15\x12descr")
    again.wait_for("/describe suppliers")


def test_an_export_asks_before_replacing(terminal, groq, shop):
    Path("out.csv").write_text("mine")
    chat = terminal("--db", shop)
    chat.type(f"/sql {COUNT}")
    chat.type("/export out.csv")
    chat.wait_for("Replace it? (y/n)")
    assert Path("out.csv").read_text() == "mine"
    chat.process.sendline("y")
    chat.wait_for("Saved 1 row")


def test_a_kill_in_mid_turn_loses_no_finished_turn(terminal, groq, shop):
    groq.script(query(COUNT, answer="There are {COUNT(*)}."), HANG)
    chat = terminal("--db", shop)
    chat.type("How many customers?")
    chat.type("Take your time")
    chat.wait_for("Thinking")
    chat.process.kill(9)
    terminal("--db", shop, "--resume").wait_for("There are 4.")


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_a_wide_result_keeps_every_figure_whole(terminal, shop, monkeypatch, columns):
    monkeypatch.setenv("NO_COLOR", "1")
    figures = ", ".join(f"Freight * 100000 + {n} AS total_{n}" for n in range(9))
    sql = f"SELECT OrderID, {figures}, printf('%.150c', 'x') AS long FROM Orders"
    chat = terminal("--db", shop, "--sql", sql, columns=columns)
    chat.wait_for("How:")
    assert all(f"4,000,00{n}" in chat.text for n in range(9))
    assert {cell.fg for line in chat.screen.buffer.values() for cell in line.values()} == {
        "default"
    }


def test_what_is_forgotten_is_not_written_again_on_the_way_out(terminal, groq):
    Path("t.csv").write_text("name,amount\nZebulon,1\nAnn,2\n")
    chat = terminal("--db", "t.csv")
    chat.type("/forget all")  # While the profile is still being made.
    chat.wait_for("(y/n)")
    chat.process.sendline("y")
    chat.wait_for("conversations stay")
    chat.type("exit")
    assert chat.exit_status() == 0
    kept = contents_of(Path(os.environ["AMA_HOME"]))
    assert [path for path, held in kept.items() if b"Zebulon" in held] == []


@pytest.mark.parametrize("is_whole", [False, True])
def test_how_and_the_sql_take_five_lines_and_why_has_the_rest(
    terminal, groq, shop, monkeypatch, is_whole
):
    monkeypatch.setenv("AMA_FULL_HOW", str(int(is_whole)))
    sql = """WITH spent AS (SELECT CustomerID, SUM(Freight) AS freight, COUNT(*) AS orders
        FROM Orders WHERE PlacedAt >= '2020-01-01' GROUP BY CustomerID)
        SELECT c.Name, s.freight, s.orders, s.freight / s.orders AS each_order
        FROM spent s JOIN Customers c USING (CustomerID)
        WHERE c.Country IN ('Germany', 'France') ORDER BY s.freight DESC, c.City"""
    chat = terminal("--db", shop, columns=60)
    chat.wait_for("›", at_the_end=True)
    chat.process.sendline(f"/sql {' '.join(sql.split())}")
    chat.wait_for("How:")
    chat.wait_for("›", at_the_end=True)
    working = [line for line in chat.text.partition("How:")[2].splitlines()[:-1] if line]
    assert (len(working) == 5) != is_whole
    assert working[-1].endswith("c.City" if is_whole else "/why has the rest.")
    chat.type("/why")
    chat.wait_for("Outcome")
    chat.wait_for("›", at_the_end=True)
    assert "c.City" in chat.text.rpartition("How:")[2]
