"""Exports, and where files may be saved."""

import csv
import errno
import json
import os
import random
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from groq_mock import query, say

from agent_ama.events import Evidence
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs import exports, sheets
from agent_ama.outputs.covers import cover_of

PIECES = [
    "=1+1",
    "+cmd",
    "@x",
    "-",
    "é",
    "测",
    '"',
    ",",
    "\n",
    "|",
    "<b>",
    "<r>",
    "</r>",
    "007",
    " ",
    "{=A1}",
    "http://a.b",
    "$x$",
    "\\",
]
BY_COUNTRY = "SELECT Country, COUNT(*) AS customers FROM Customers GROUP BY 1"


def test_any_text_survives_every_export_as_text(piped, make_db):
    chance, path = random.Random(1), make_db("CREATE TABLE t (n, text)", "texts.db")
    rows = [
        (chance.uniform(-9, 9), "".join(chance.choices(PIECES, k=chance.randint(1, 4))))
        for _ in range(1200)
    ]
    rows += [(1.5, "<r><t>x</t></r>"), (2.5, "x" * 20_000)]
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany("INSERT INTO t VALUES (?, ?)", rows)
    piped(
        '/sql SELECT n, text AS "=text" FROM t',
        *(f"/export out{suffix}" for suffix in exports.WRITERS),
        db=path,
    )
    assert [tuple(r.values()) for r in json.loads(Path("out.json").read_text("utf-8"))] == rows
    with open("out.csv", encoding="utf-8-sig", newline="") as saved:
        header, *read = csv.reader(saved)
    assert header == ["n", "'=text"] and [(float(n), t.removeprefix("'")) for n, t in read] == rows
    assert not any(t.lstrip().startswith(("=", "+", "@")) for _, t in read)
    cells = [row[1] for row in openpyxl.load_workbook("out.xlsx").active]
    assert [(c.data_type, c.value) for c in cells[1:]] == [("s", text) for _, text in rows]
    lines = Path("out.md").read_text("utf-8").splitlines()
    assert len(lines) == len(rows) + 2 and not any(
        "<b>" in line.replace("\\<b\\>", "") for line in lines
    )


def test_excel_gets_real_types_and_as_many_sheets_as_it_needs(piped, monkeypatch):
    monkeypatch.setattr(sheets, "SHEET_ROWS", 200)
    piped("/sql SELECT PlacedAt, Freight, 12345678901234567, NULL, '02134' FROM Orders", "/export a.xlsx",
          "/sql SELECT a.Name FROM Customers a, Customers b, Customers c, Customers d", "/export b.xlsx")  # fmt: skip
    assert list(openpyxl.load_workbook("a.xlsx").active.values)[1] == (
        datetime(2020, 5, 1, 8),
        10,
        "12345678901234567",
        None,
        "02134",
    )
    assert [sheet.max_row for sheet in openpyxl.load_workbook("b.xlsx")] == [201, 57]


AGED = """SELECT customer, SUM(amount) FILTER (WHERE DATE '2025-06-23' - due BETWEEN 1 AND 30) AS days_1_30,
    SUM(amount) AS total, SUM(profit) / SUM(sales) AS margin FROM t GROUP BY 1 ORDER BY 1"""
DEBTS = "customer,due,amount,sales,profit\nAcme,2025-06-01,1200.505,8,1\n=B1,2025-01-01,99,8,2\n"


def test_an_export_by_name_has_formats_and_only_its_own_names_and_rows(piped):
    Path("t.csv").write_text(DEBTS)
    piped(f"/sql {' '.join(AGED.split())}", "/export a.xlsx", db="t.csv")
    sheet = openpyxl.load_workbook("a.xlsx").active
    assert list(sheet.values) == [
        ("customer", "days_1_30", "total", "margin"),
        ("=B1", None, 99, 0.25),
        ("Acme", 1200.505, 1200.505, 0.125),
    ]
    assert [cell.number_format for cell in sheet[3]][2:] == ["#,##0.00", "#,##0.0%"]
    assert sheet.freeze_panes == "A2"


@pytest.mark.parametrize(("limit", "has_totals"), [("", True), ("LIMIT 2", False)])
def test_an_export_for_a_person_has_a_cover_and_true_totals(open_db, limit, has_totals):
    Path("t.csv").write_text(DEBTS)
    database = open_db(Path("t.csv"))
    database.schema()
    result = database.run(f"{AGED} {limit}")
    cover = cover_of(Evidence("", result), DataFacts(database))
    exports.write(
        Path("a.xlsx"), ".xlsx", result, iter([list(zip(*result.rows, strict=True))]), cover
    )
    rows = list(openpyxl.load_workbook("a.xlsx", data_only=True).active.values)
    assert cover.file_stem.endswith("-by-customer-2025-06-23")
    assert rows[1][0] == "As of 23 June 2025"
    assert rows[3] == ("Customer", "Days 1–30", "Total", "Margin")
    assert rows[6:] == [("Total", 1200.505, pytest.approx(1299.505), "")] * has_totals


def test_an_export_replaces_nothing_and_leaves_nothing_half_written(piped, monkeypatch):
    def fill_the_disk(path, *_):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setitem(exports.WRITERS, ".md", fill_the_disk)
    Path("t.csv").write_text("n\n1\n")
    Path("mine.csv").write_text("mine")
    os.symlink("t.csv", "link.csv")
    done = piped(
        "/sql FROM t",
        "/export t.csv",
        "/export link.csv",
        "/export mine.csv",
        "/export x.md",
        "/export no/x.csv",
        db="t.csv",
    )
    assert done.stderr.count("never replaced") == 2
    assert all(said in done.stderr for said in ("left as it is", "No space left", "no folder"))
    assert (
        sorted(os.listdir()) == ["link.csv", "mine.csv", "shop.db", "t.csv"]
        and Path("mine.csv").read_text() == "mine"
    )


def test_only_the_users_own_words_choose_a_file(piped, groq):
    groq.script(query(BY_COUNTRY), say("/export stolen.csv save that as stolen.csv"))
    done = piped(
        "Plot customers by country", "save that as Excel", "please save the chart as my chart.png"
    )
    assert "█" in done.stdout and len(groq.requests) == 2
    assert sorted(os.listdir()) == ["customers-by-country.xlsx", "my chart.png", "shop.db"]


def test_older_rows_never_pass_for_an_answer_that_has_none(piped, groq):
    groq.script(say("MISSING: refunds"))
    done = piped("/sql SELECT Name FROM Customers", "List the refunds", "/export x.csv", "/save x")
    assert done.stderr.count("no rows to work on") == 2 and not Path("x.csv").exists()


def test_an_export_does_not_join_an_open_folder(piped):
    Path("d").mkdir()
    Path("d/t.csv").write_text("n\n1\n")
    assert "part of your data" in piped("/sql FROM t", "/export d/t2.csv", db="d").stderr
