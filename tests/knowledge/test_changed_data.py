"""A saved query gives the figure that it stands for, or says what has changed in its data."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from engines import postgresql_database
from helpers import json_lines
from older_files import QUESTIONS, write_files, write_week

from agent_ama.settings import Settings
from agent_ama.store.store import DataShape, Saved, Store

OLDER = "earlier release"


def restore(sample, then=""):
    script = Path(__file__).with_name(sample).read_text("utf-8")
    with closing(sqlite3.connect(Settings().folder() / "store.db")) as db:
        db.executescript(script.replace("FOLDER", str(Path.cwd().resolve())) + then)


def said(answer):
    return " ".join([answer["answer"], *answer["notes"]])


@pytest.mark.parametrize("is_forgotten", [False, True])
@pytest.mark.parametrize("sample", ["store_of_0_2_0_questions.sql", "store_of_0_3_0.sql"])
def test_what_0_2_0_saved_gives_its_figure_or_says_why_not(piped, sample, is_forgotten):
    write_files("data")
    restore(sample, "DELETE FROM turns;" * is_forgotten)
    done = piped(*(f"/run {name}" for name in QUESTIONS), flags=["--json"], db="data")
    answers = dict(zip(QUESTIONS, json_lines(done), strict=True))
    assert not re.search("(Binder|Conversion|Catalog) Error", done.stdout + done.stderr)
    figures = [answers[name]["rows"] for name in ("untouched", "october", "quarter")]
    assert figures == [[[11]], [[4]], [[4]]]
    # With no answer of then to compare with, a column of months is always spoken of.
    unsettled = ("october", "quarter", "dates") if is_forgotten else ()
    for name, (_, cause) in QUESTIONS.items():
        if name not in unsettled:
            text = said(answers[name])
            assert cause in text and (OLDER in text) == bool(cause), (name, text)


def test_money_on_postgresql_is_spoken_of(piped):
    source, admin = postgresql_database("till", "CREATE TABLE t AS SELECT 1200.5::money AS m")
    admin.close()
    piped("/remember a means b", db=source)
    (identity,) = Store(Settings().store_path).shapes_of_others().values()
    saved = Saved("q", "How much?", "SELECT m FROM t", format=1)
    Store(Settings().store_path, identity).save(DataShape("till", {"t": ["m"]}), saved)
    (answer,) = json_lines(piped("/run q", flags=["--json"], db=source))
    assert answer["rows"] == [[1200.5]] and "m is now given as a number" in said(answer)


def test_what_0_3_0_saved_still_follows_and_has_no_needless_note(piped):
    write_files("data")
    restore("store_of_0_3_0.sql")
    (answer,) = json_lines(piped("/run newer", flags=["--json"], db="data"))
    assert answer["rows"] == [["08:00:00"]] and OLDER not in said(answer)
    for later in (write_week(53), write_week(53, "elsewhere")):
        done = piped("/run last_week", "/run weekly", "/notes", flags=["--json"], db=later)
        assert "takings means amount" in done.stderr
        assert [answer["rows"] for answer in json_lines(done)] == [[[700]], [[700]]]
        assert done.stdout.count("Period: 29 December 2025 to 4 January 2026") >= 2
    assert "has not advanced since the routine was last run" in done.stderr


def week(name, header, *amounts):
    rows = (f"2026-01-0{day},Ana,{amount}" for day, amount in enumerate(amounts, 1))
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join([f"Date,Rep,{header}", *rows]))
    return name


SAVED = {
    "total": "SUM(Amount)",
    "most": "MAX(Amount)",
    "cast": "SUM(Amount::INT)",
    "n": "COUNT(Rep)",
}
TWO, TBC = ("failed", "now Amount and Amount_2"), ("failed", "Amount has 'TBC'")
LATER = {
    ("Amount,Amount", "1,5", "2,7"): {
        "total": TWO,
        "weekly": TWO,
        "n": ("answered", "are 2 records"),
    },
    ("Amount", 5, 9, 10, 11, "TBC", "TBC"): dict.fromkeys(["total", "most", "cast", "weekly"], TBC),
    ("Amount", "", ""): {"total": ("failed", "Amount is blank throughout")},
    ("Amount", "2026-03-04", "2026-03-05"): {"most": ("answered", "now holds dates")},
    ("Amount",): {"weekly": ("failed", "has no rows")},
}


def test_a_column_that_has_changed_is_named(piped):
    lines = [
        line for n, sql in SAVED.items() for line in (f"/sql SELECT {sql} FROM s_1", f"/save {n}")
    ]
    piped(*lines[:2], "/routine weekly", *lines[2:], db=week("s_1.csv", "Amount", 5, 7))
    for later, expected in LATER.items():
        runs = (f"/run {name}" for name in expected)
        answers = json_lines(piped(*runs, flags=["--json"], db=week("s_2.csv", *later)))
        for answer, (status, text) in zip(answers, expected.values(), strict=True):
            assert answer["status"] == status and text in said(answer), answer


def test_a_file_with_no_rows_is_named_as_the_reason(piped):
    piped("/sql SELECT SUM(Amount) FROM s_1", "/routine w", db=week("s_1.csv", "Amount", 5, 7))
    done = piped(flags=["--routine", "w"], db=week("new/s_2.csv", "Amount"))
    assert done.status == 2 and "s_2.csv has a header and no rows" in done.stderr


@pytest.mark.parametrize(("table", "count"), [("sales", 12), ("sales_2026_09", 3)])
def test_a_newer_file_is_said_to_be_left_out_only_if_it_was(piped, table, count):
    def month(number):
        rows = (f"2026-{number:02}-0{day},North,{number}{day}" for day in (1, 2, 3))
        Path(f"f/sales_2026_{number:02}.csv").write_text("\n".join(["date,region,amount", *rows]))

    Path("f").mkdir()
    for number in (7, 8, 9):
        month(number)
    piped(f"/sql SELECT COUNT(*) FROM {table}", "/routine w", db="f")
    month(10)
    (answer,) = json_lines(piped(flags=["--routine", "w", "--json"], db="f"))
    assert answer["rows"] == [[count]]
    assert ("not the newer sales_2026_10" in said(answer)) == (table != "sales")
