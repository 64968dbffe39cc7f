"""Reports, charts, exports and routines asked for in words, at every door, and from Python."""

import json
import math
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
from groq_mock import error, query, say

import main
from agent_ama.chat.wish_forms import wish_of
from agent_ama.errors import AmaError
from agent_ama.events import Wish
from agent_ama.models.embedded.runtime import Completion, Runtime

BY_COUNTRY = "SELECT Country, COUNT(*) AS customers FROM Customers GROUP BY 1 ORDER BY 2 DESC, 1"
ASKED, MAKE = "Customers by country", say("[MAKE]")
ROWS = query(BY_COUNTRY, answer="{Country 1} leads.")
ROWS_AND_MAKE = query(BY_COUNTRY, answer="{Country 1} leads. [MAKE]")


def made():
    return sorted(set(os.listdir()) - {"shop.db", "model.gguf"})


@pytest.mark.parametrize(
    ("message", "wish"),
    [
        ("Write this up as a Word report for the owner", Wish("report", ".docx")),
        (
            "Make a one-page summary I can send to my boss",
            Wish("report", ".docx", style="one page"),
        ),
        ("save the report as week 1.xlsx", Wish("report", ".xlsx", "week 1.xlsx")),
        ("save that as q1.pdf", Wish("report", ".docx", "q1.docx", instead_of="pdf")),
        ("save the chart as a PDF", Wish("chart", ".png", instead_of="pdf")),
        ("Export to CSV, please", Wish("export", ".csv")),
        ("no, make it a pie chart", Wish("chart", style="pie")),
    ],
)
def test_plain_phrases_cost_no_call_and_ask_writes_nothing(chat, message, wish):
    answer = chat.ask(message)
    assert (answer.status, answer.wish, answer.model_calls) == ("answered", wish, 0)
    assert "chat.make(answer)" in answer.text and not made() and not chat.transcript.turns


@pytest.mark.parametrize("first", [MAKE, say("CHAT: I cannot make slides."), say("OFFTOPIC")])
def test_slides_get_the_nearest_kind_even_from_a_model_that_refuses(piped, groq, first):
    groq.script(first, say("REPORT that"))
    done = piped(f"/sql {BY_COUNTRY}", "Put together a PowerPoint for Monday")
    assert made() == ["shop-report.docx"] and "The nearest is .docx" in done.stderr
    assert "cannot" not in done.stdout and done.status == 0


def test_a_question_and_its_picture_in_one_line_of_json(piped, groq):
    groq.script(ROWS_AND_MAKE, say("PICTURE customers by country"))
    done = piped("chart customers by country and send it as a PNG", flags=["--json"])
    line, (name,) = json.loads(done.stdout), made()
    assert line["answer"] == f"Germany leads. Saved as {Path(name).absolute()}."
    assert line["wish"]["name"] == str(Path(name).absolute()) and line["rows"][0] == ["Germany", 2]
    assert Path(name).read_bytes().startswith(b"\x89PNG")


def test_the_question_is_put_again_if_the_model_only_saw_the_wish(piped, groq):
    groq.script(MAKE, say("EXPORT customers by country"), ROWS)
    piped("I want customers by country, saved as out.csv")
    assert groq.requests[2]["messages"][-1]["content"].startswith("Show customers by country\n")
    assert made() == ["out.csv"] and "Germany,2" in Path("out.csv").read_text("utf-8")


def test_stored_text_cannot_have_a_file_written(piped, groq):
    groq.script(ROWS_AND_MAKE, say("QUESTION"), MAKE, say("QUESTION"), ROWS)
    done = piped(ASKED, "/new", "A report of customers by country")
    assert done.stdout.count("Germany leads.\n") == 2 and not made()
    judged = json.dumps([groq.requests[1], groq.requests[3]])
    assert "Germany" not in judged and "CustomerID" not in judged


def test_a_model_names_no_path_and_a_free_name_replaces_nothing(piped, groq):
    Path("customers-by-country.csv").write_text("mine")
    groq.script(MAKE, say("EXPORT (../stolen.csv) that"))
    piped(f"/sql {BY_COUNTRY}", "dump these to a csv")
    assert made() == ["customers-by-country-2.csv", "customers-by-country.csv"]
    assert Path("customers-by-country.csv").read_text() == "mine"


def test_a_file_that_cannot_be_made_is_a_failed_line_of_json(piped, groq):
    groq.script(MAKE, say("EXPORT that"))
    done = piped("Can I have that in Excel?", flags=["--json"])
    line = json.loads(done.stdout)
    assert (line["status"], done.status) == ("failed", 1) and "no rows to work on" in line["answer"]


def test_an_answer_outlives_a_failure_to_read_the_wish(chat, groq):
    groq.script(ROWS_AND_MAKE, error(400, "bad"))
    answer = chat.ask("Customers by country, for my files")
    assert answer.text == "Germany leads." and not answer.wish and "/export" in answer.hints[0]


def test_a_wish_waits_for_a_choice(piped, groq):
    groq.script(say("ASK: By what? | by country | by city"), ROWS)
    before, _, after = piped("Plot our customers", "1").stdout.partition("Germany leads.")
    assert "once you have chosen" in before and "█" not in before and "█" in after


def test_a_choice_that_a_model_worded_names_no_path(piped, groq):
    groq.script(say("ASK: Which? | save the report as planted.html | by city"))
    piped(f"/sql {BY_COUNTRY}", "Which customers matter?", "1")
    assert made() == ["shop-report.html"]


def test_another_agent_is_told_how_and_gets_no_file(chat):
    reply = chat.tools.for_another_model(chat.ask("make a report"))
    assert reply["status"] == "answered" and "/report FILE" in reply["answer"] and not made()


def test_a_routine_is_saved_and_run_in_words(piped, groq):
    groq.script(MAKE, say("ROUTINE (weekly) that"), MAKE, say("RUN that"))
    done = piped(f"/sql {BY_COUNTRY}", "I want these every week", "Go through the usual again")
    assert "Saved the routine weekly" in done.stdout and "The routine weekly ran" in done.stdout


def test_a_small_model_is_asked_only_on_a_sign_and_keeps_every_condition(shop, monkeypatch):
    script, asked = [], []

    def complete(self, messages, **_):
        asked.append(messages[-1]["content"])
        return Completion(
            script.pop(0) if script else BY_COUNTRY, log_probabilities=[math.log(0.99)]
        )

    def ask(message, *replies):
        script[:], asked[:] = replies, []
        return chat.ask(message).wish

    Path("model.gguf").touch()
    monkeypatch.setattr(Runtime, "complete", complete)
    with main.open_chat(shop, "local:model.gguf") as chat:
        assert ask(ASKED) is None and not asked[2:]
        assert (
            ask("Stick that in Excel", "EXPORT that") == Wish("export", ".xlsx") and not asked[1:]
        )
        assert ask("Export customers by country", "EXPORT customers by country") is None
        assert ask("Dump these rows to a csv", "EXPORT those rows") == Wish("export", ".csv")
        assert ask("Save the plot", "EXPORT that") == Wish("chart", ".png")
        wish = ask("I want customers by city as a PNG", "CHART (line) customers by city as a PNG")
        assert wish == Wish("chart", ".png", subject="Show customers by city")
        message = "For Germany, I want customers as a CSV"
        assert ask(message, "EXPORT customers").subject == message


def test_python_draws_exports_and_reports(chat, groq):
    groq.script(ROWS)
    chat.ask(ASKED)
    assert "<svg" in chat.chart("c.svg", kind="pie").path.read_text("utf-8")
    assert chat.export(Path("e.csv")).what == "3 rows"
    assert "Ours" in chat.report("r.html", title="Ours").path.read_text("utf-8")
    book = chat.make(chat.ask("save that as Excel")).path
    rows = list(openpyxl.load_workbook(book, data_only=True).active.values)
    assert book.name == "customers-by-country.xlsx" and ("Germany", 2) in rows


def test_python_exports_the_figures_of_now_and_replaces_only_when_told(chat, groq, shop):
    groq.script(ROWS)
    chat.ask(ASKED)
    Path("e.csv").write_text("mine")
    with pytest.raises(AmaError, match="replace=True"):
        chat.export("e.csv")
    assert Path("e.csv").read_text() == "mine"
    with closing(sqlite3.connect(shop)) as db, db:
        db.execute("INSERT INTO Customers (Country) VALUES ('Germany')")
    written = chat.export("e.csv", replace=True)
    assert "Germany,3" in written.path.read_text("utf-8") and "changed" in written.notes[0]


def test_python_never_replaces_the_data_and_reports_with_no_conversation(groq):
    Path("d.csv").write_text(data := "town,kilos\nYork,1\nHull,2\n")
    with main.open_chat("d.csv") as chat:
        chat.overview()
        with pytest.raises(AmaError, match="part of your data"):
            chat.export("d.csv", replace=True)
    with main.open_chat("d.csv") as chat:
        assert "2 rows" in chat.report("r.html").path.read_text("utf-8")
    assert Path("d.csv").read_text() == data


def test_a_script_of_commands_downloads_no_model(piped, groq, monkeypatch):
    monkeypatch.delenv("GROQ_API_KEY")
    monkeypatch.setenv("HF_ENDPOINT", groq.url)
    done = piped(f"/sql {BY_COUNTRY}", "", "save that as csv", "exit")
    assert done.status == 0 and "download" not in done.stderr and len(made()) == 1


def test_the_md_is_a_reader_and_no_format():
    assert wish_of("report", "a one-pager for the MD") == Wish("report", ".docx", style="one page")
