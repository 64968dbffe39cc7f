import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from groq_mock import GroqMock, Loopback, QuietHandler, error, query, say
from helpers import MAIN, ROOT, json_lines, run

COUNT = "SELECT COUNT(*) FROM Customers"


def test_piped_input_is_read_as_typed_lines(groq, shop):
    groq.script(query(COUNT), say("There are 4 customers."))
    done = run("--db", shop, typed="How many customers?\n\nQuIt\nnever asked\n")
    assert done.returncode == 0 and len(groq.requests) == 2
    assert all(part in done.stdout for part in ("There are 4 customers.", "How: ", COUNT))
    assert all(part in done.stderr for part in ("shop.db", "gpt-oss-120b", "go to 127.0.0.1"))
    assert "Warning" not in done.stderr


def test_ask_and_json_form_one_conversation(groq, shop):
    groq.script(query(COUNT), say("There are 4."), error(401, "invalid_api_key"))
    done = run("--db", shop, "--json", "--ask", "How many customers?", "--ask", "And?")
    first, second = json_lines(done)
    (evidence,) = first.pop("evidence")
    assert evidence.pop("title") == "How many customers?" and evidence.items() <= first.items()
    assert first | {"seconds": 0, "how": ""} == {
        "question": "How many customers?", "status": "answered", "answer": "There are 4.",
        "sql": COUNT, "columns": ["COUNT(*)"], "rows": [[4]], "truncated": False, "total_rows": 1,
        "model_calls": 2, "prompt_tokens": 200, "seconds": 0, "how": "", "choices": [],
        "alternative": None, "sense": "", "causes": [], "movement": None, "wish": None,
        "code": None, "used": [], "notes": [],
    }  # fmt: skip
    assert (second["status"], second["sql"], done.returncode) == ("failed", None, 1)
    assert COUNT in groq.sent()


def test_sql_loads_no_model_and_no_langchain(shop):
    done = run(
        "--db",
        shop,
        "--json",
        "--sql",
        "SELECT 9e999, 1.5",
        command=[MAIN[0], "-X", "importtime", MAIN[1]],
    )
    assert json_lines(done)[0]["rows"] == [["inf", 1.5]]
    assert "langchain" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--sql", "DELETE FROM orders"], 1, "only reads"),
        (["--sql", "SELEC 1"], 1, "syntax error"),
        (["--sql", ""], 1, "empty"),
        (["--db", "nowhere.db"], 2, "There is no file"),
        (["--db", "postgresql://me:swordfish@127.0.0.1:1/x", "--db", "a.csv"], 2, "together"),
        (["--db", "oracle://me:swordfish@127.0.0.1/x"], 2, "postgresql://"),
        (["--db", "postgresql:/me:swordfish@127.0.0.1/x"], 2, "There is no file"),
        (["--read", "dates=any"], 2, "day-first"),
        (["--model", "gpt"], 2, "groq:NAME"),
        (["--model", "groq:x"], 2, "GROQ_API_KEY is not set"),
        (["--model", "local:nowhere.gguf"], 2, "no model file"),
        (["--eval", "nowhere"], 2, "cases.jsonl"),
    ],
)
def test_exit_statuses(arguments, status, message):
    done = run(*arguments)
    assert done.returncode == status and message in done.stderr
    assert "swordfish" not in done.stderr


def test_a_model_that_cannot_load_is_a_failure_to_start(shop):
    Path("bad.gguf").write_text("not a model")
    done = run("--db", shop, "--model", "local:bad.gguf", "--ask", "How many orders?")
    assert done.returncode == 2 and "Could not load" in done.stderr


def test_the_default_is_northwind_here_else_the_demo(make_db):
    waiting = "SELECT COUNT(*) > 1000, SUM(shipped_date IS NULL) < 50 FROM orders"
    assert json_lines(run("--json", "--sql", waiting))[0]["rows"] == [[1, 1]]
    assert os.listdir() == []
    make_db("CREATE TABLE mine (a)", "northwind.db")
    assert run("--sql", "SELECT * FROM mine").returncode == 0


def test_a_key_in_dot_env_as_windows_saves_it(groq, shop, monkeypatch):
    monkeypatch.delenv("GROQ_API_KEY")
    Path(".env").write_bytes(f'\ufeffGROQ_API_KEY="{groq.key}"\r\nnot a setting\r\n'.encode())
    groq.script(say("OFFTOPIC"))
    done = run("--db", shop, "--ask", "hello")
    assert (done.returncode, done.stderr) == (0, "")


def test_inherited_tracing_sends_nothing(groq, shop, monkeypatch):
    with GroqMock() as tracer:
        for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING", "LANGSMITH_GATEWAY"):
            monkeypatch.setenv(name, "true")
        monkeypatch.setenv("LANGSMITH_ENDPOINT", tracer.url)
        monkeypatch.setenv("LANGSMITH_API_KEY", "x")
        groq.script(query(COUNT), say("4."))
        assert run("--db", shop, "--ask", "How many customers?").returncode == 0
        assert tracer.paths == []


@pytest.mark.parametrize("private", [False, True])
def test_langsmith_is_sent_to_only_on_request_and_never_in_private(
    groq, shop, monkeypatch, private
):
    bodies = []

    class Tracer(QuietHandler):
        def do_GET(self):
            self.reply(200, b"{}", {})

        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers.get("content-length", 0))))
            self.do_GET()

    with Loopback(Tracer) as tracer:
        monkeypatch.setenv("AMA_LANGSMITH", "true")
        monkeypatch.setenv("LANGSMITH_ENDPOINT", tracer.url)
        monkeypatch.setenv("LANGSMITH_API_KEY", "x")
        groq.script(query(f"{COUNT}", answer="{COUNT(*)}."))
        done = run("--db", shop, "--ask", "How many?", *(["--private"] if private else []))
    assert done.returncode == 0 and bool(bodies) != private


def test_text_stays_text_even_on_an_ascii_terminal(shop, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = run(
        "--db", shop, "--sql", "SELECT char(27) || '[2J[bold]é:smile:' AS \"[red]x\" FROM Orders"
    )
    assert "\x1b" not in done.stdout
    assert "\\x1b[2J[bold]?:smile:" in done.stdout and "[red]x" in done.stdout


def test_a_wide_result_names_the_columns_it_has_no_room_for(shop):
    columns = ", ".join(f"Freight * 100000 AS total_{n}" for n in range(90))
    shown = run("--db", shop, "--sql", f"SELECT {columns} FROM Orders").stdout
    assert "4,000,000" in shown and "No room for these columns" in shown


def test_the_wheel_holds_one_package_that_runs_the_same_chat(groq, shop, tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").iterdir())) as wheel:
        wheel.extractall(tmp_path / "site")
    assert sorted(os.listdir(tmp_path / "site"))[0::2] == ["agent_ama"]
    assert [path.name for path in (tmp_path / "site").rglob("*.gguf")] == ["sql-adapter.gguf"]
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    groq.script(query(COUNT), say("There are 4."))
    done = run(
        "--db",
        shop,
        "--ask",
        "How many customers?",
        command=[sys.executable, "-m", "agent_ama.main"],
    )
    assert "There are 4." in done.stdout


def test_an_editable_install_starts(groq, shop, tmp_path, monkeypatch):
    """Such an install puts the checkout on the path, and runs this entry point."""
    (entry,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"].values()
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    groq.script(query(COUNT), say("There are 4."))
    start = f"import pkgutil, sys; sys.exit(pkgutil.resolve_name({entry!r})())"
    done = run("--db", shop, "--ask", "How many customers?", command=[sys.executable, "-c", start])
    assert done.returncode == 0 and "There are 4." in done.stdout


def test_a_script_of_commands_fetches_no_model(shop, monkeypatch):
    with GroqMock() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        done = run("--db", shop, "--json", "--ask", f"/sql {COUNT}")
    assert (json_lines(done)[0]["rows"], done.stderr) == ([[4]], "")
