import os
import re
from pathlib import Path

import pytest
from groq_mock import query, say
from helpers import ROOT, json_lines

from agent_ama.terminal.commands.registry import COMMANDS

MANY = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500) SELECT i AS amount, -i AS amount FROM n"
PRICIEST = query(
    "SELECT ProductName FROM Products ORDER BY Price DESC LIMIT 1", answer="It is {ProductName}."
)


def test_help_and_the_manual_list_every_command(piped):
    shown, manual = piped("/help").stdout, (ROOT / "docs" / "usage.md").read_text("utf-8")
    for command in COMMANDS.values():
        assert command.usage in shown
        assert f"| `{command.usage}` | {command.summary} |" in manual.replace(r"\|", "|")


def test_every_command_copes_with_nothing_to_work_on(piped, groq):
    lines = [f"{name}{argument}" for name in COMMANDS for argument in ("", " x", " 1 \x1b[2J[red]")]
    done = piped(*lines)
    assert not groq.requests and "\x1b" not in done.stdout + done.stderr


def test_a_mistyped_command_suggests_the_right_one(piped):
    done = piped("/exprot x.csv", "/plot", "/describe ordrs")
    assert all(f"Did you mean {meant}?" in done.stderr for meant in ("/export", "/chart", "Orders"))
    assert done.status == 1


def test_the_greeting_suggests_three_questions_with_no_model(piped, groq):
    said = piped().stderr
    assert "6 tables, 20 rows" in said and not groq.requests
    assert len(re.findall(r"^  \w.*", said, re.MULTILINE)) == 3


def test_more_and_sort_reach_past_the_rows_that_were_kept(piped):
    shown = piped(f"/sql {MANY}", *["/more"] * 51, "/sort 1 desc", "/export all.csv").stdout
    assert "Rows 1,021 to 1,040 of 1,500." in shown and "1,500   -1,500" in shown
    lines = Path("all.csv").read_text("utf-8-sig").splitlines()
    assert (lines[:2], len(lines)) == (["amount,amount", "1500,-1500"], 1501)


def test_cells_are_shown_as_people_read_them(piped):
    sql = "SELECT 12345 AS order_id, 2020 AS year, 2020 AS quantity, 1234.5 AS v, '' AS t UNION ALL SELECT 7, 2021, 35000, 2, NULL"
    lines = [line.split() for line in piped(f"/sql {sql}").stdout.splitlines()]
    assert ["12345", "2020", "2,020", "1,234.50", '""'] in lines and [
        "7",
        "2021",
        "35,000",
        "2.00",
    ] in lines


def test_an_unnamed_count_or_total_is_headed_in_words(piped):
    figures = 'COUNT(*), SUM(Freight), SUM(Freight)/10, MAX(Freight) AS "Top (GBP)"'
    shown = piped(f"/sql SELECT CustomerID, {figures} FROM Orders GROUP BY 1").stdout
    headings = "CustomerID orders total freight SUM(Freight)/10 Top (GBP)"
    assert headings.split() in [line.split() for line in shown.splitlines()]


def test_why_usage_sent_graph_and_trace(piped, groq):
    status, body, _ = query(
        "SELECT Name FROM Customers WHERE City = 'lyon'", "Look.", answer="It is {Name}."
    )
    groq.script(
        (status, body, {"x-ratelimit-remaining-tokens": "7000", "x-ratelimit-limit-tokens": "8000"})
    )
    done = piped("Who is in lyon?", "/why", "/usage", "/sent", "/graph", flags=["--trace"])
    for part in (
        "respelt_value (repair)",
        "1 model call, 100 prompt tokens",
        "7,000 of 8,000 tokens",
        "+--> tools",
    ):
        assert part in done.stdout
    assert all(message["content"] in done.stdout for message in groq.requests[0]["messages"])
    assert re.search(r"Thought \([\d.]+ s, 100 tokens\): Look\.\nAction: SELECT", done.stderr)


def test_json_mode_prints_nothing_else_on_stdout(piped):
    done = piped(
        "/tables", "/sql SELECT Name FROM Customers", "/sort name", "/help", flags=["--json"]
    )
    assert len(json_lines(done)) == 1 and "Order Lines" in done.stderr


def test_open_switches_data_and_keeps_the_old_on_failure(piped):
    Path("my data.csv").write_text("n\n5\n")
    done = piped(
        "/open nowhere.csv",
        "/sql SELECT MAX(Freight) FROM Orders",
        "/open my data.csv",
        "/sql FROM my_data",
        flags=["--json"],
    )
    assert [line["rows"] for line in json_lines(done)] == [[[40]], [[5]]]


def test_resume_brings_back_the_entity_memory(piped, groq):
    groq.script(PRICIEST, *[say("OFFTOPIC")] * 3)
    piped("Which is the priciest product?")
    piped("Who supplies it?", flags=["--resume"])
    assert "Products.ProductName = 'Château Lumière' (ProductID = 11)" in groq.sent(
        skip_system=True
    )
    assert "priciest" in piped("/threads", "/resume 1", "/new", "Who supplies it?").stdout
    assert "Château" not in groq.sent(skip_system=True)
    piped("Who supplies it?", flags=["--resume", "1", "--hide", "ProductName"])
    assert "Château" not in groq.sent()
    assert piped(flags=["--resume", "9"]).status == 2


def test_two_readings_can_be_settled_after_a_resume(piped, groq):
    groq.script(
        query("SELECT COUNT(*) AS n FROM Customers", answer="{n}."),
        query("SELECT COUNT(*) AS n FROM Orders"),
    )
    piped("How many do we serve?", "/verify")
    piped("2", "save that as csv", flags=["--resume"])
    (saved,) = Path().glob("number-of-orders*.csv")
    assert saved.read_text("utf-8-sig").split() == ["n", "3"] and len(groq.requests) == 2
    assert "no rows" in piped("/export x.csv", flags=["--resume", "--hide", "City"]).stderr


def test_sort_reads_numbers_in_text_and_holds_for_an_export(piped):
    piped(
        "/sql SELECT Weight, printf('%.11000c', 'x') FROM Products WHERE Price > 0; -- all",
        "/sort weight",
        "/export w.csv",
    )
    assert [line.split(",")[0] for line in Path("w.csv").read_text().splitlines()[1:]] == [
        "90",
        "750",
        "1200",
    ]


def test_forget_really_deletes(piped, groq):
    groq.script(PRICIEST)
    piped("Which is the priciest xylophone?", "/forget")
    kept = b"".join(
        path.read_bytes() for path in Path(os.environ["AMA_HOME"]).rglob("*") if path.is_file()
    )
    assert b"xylophone" not in kept and b"Lumi" not in kept


@pytest.mark.parametrize(
    ("typed", "sent", "is_drawn"),
    [
        ("Which songs are on a chart?", "Which songs are on a chart?", False),
        ("Who appears in a graph", "Who appears in a graph", False),
        ("Show customers by country on a chart", "Show customers by country on a chart", True),
        ("Customers by country, as a bar chart", "Customers by country, as a bar chart", True),
        ("plot customers by country", "Show customers by country", True),
    ],
)
def test_words_about_a_chart_never_cut_a_question_short(piped, groq, typed, sent, is_drawn):
    groq.script(query("SELECT Country, COUNT(*) FROM Customers GROUP BY 1"), say(""))
    shown = piped(typed).stdout
    assert groq.requests[0]["messages"][-1]["content"] == sent and ("█" in shown) == is_drawn
