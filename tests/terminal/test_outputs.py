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
from groq_mock import query, say

from agent_ama.outputs import exports, sheets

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
    assert sorted(os.listdir()) == ["my chart.png", "shop.db", "show-customers-by-country.xlsx"]


def test_older_rows_never_pass_for_an_answer_that_has_none(piped, groq):
    groq.script(say("MISSING: refunds"))
    done = piped("/sql SELECT Name FROM Customers", "List the refunds", "/export x.csv", "/save x")
    assert done.stderr.count("no rows to work on") == 2 and not Path("x.csv").exists()


def test_an_export_does_not_join_an_open_folder(piped):
    Path("d").mkdir()
    Path("d/t.csv").write_text("n\n1\n")
    assert "part of your data" in piped("/sql FROM t", "/export d/t2.csv", db="d").stderr
