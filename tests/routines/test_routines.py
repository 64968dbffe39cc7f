"""A conversation kept as a routine gives next week's figures, with no model."""

import sqlite3
import sys
import zipfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pytest
from groq_mock import query, together
from helpers import ROOT, json_lines, run

from agent_ama.conversation import RoutineQuery, RoutineStep
from agent_ama.knowledge.shapes import shape_of
from agent_ama.profile.profiler import Profiler
from agent_ama.routines.running import Runner

LAST_WEEK = "FROM sales_week51 WHERE Date BETWEEN '2020-12-14' AND '2020-12-20'"


def week(number, header="Date,Rep,Status,Amount,Cost"):
    """One sale a day from 30 November 2020. Each day of week N brings in N."""
    days = [date(2020, 11, 30) + timedelta(n) for n in range(7 * (number - 48))]
    rows = [(str(d), "Ana" if d.day % 2 else "Ben", "Paid", d.isocalendar().week, 1) for d in days]
    (path := Path(f"sales_week{number}.db")).unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE {path.stem} ({header})")
        db.executemany(f"INSERT INTO {path.stem} VALUES (?, ?, ?, ?, ?)", rows)
    return path


@pytest.fixture
def weekly(piped, groq):
    groq.script(
        query(f"SELECT SUM(Amount) AS sales {LAST_WEEK}", answer="A fine {sales}."),
        query(f"SELECT Rep, SUM(Amount) AS sales {LAST_WEEK} GROUP BY 1 ORDER BY 2 DESC", answer="Here."),
        query("SELECT SUM(Cost) AS cost FROM sales_week51 WHERE Date < '2020-12-01'", answer="{cost}."),
    )  # fmt: skip
    asked = ("What were sales last week?", "and by rep?", "What was the cost before December 2020?")
    done = piped(*asked, "/sql SELECT nothing", "/routine Weekly", db=week(51))
    assert "Saved the routine weekly, of 3 questions." in done.stdout
    return done


def unattended(piped, db, *flags):
    return piped(flags=["--routine", "weekly", *flags], db=db)


def test_it_says_what_will_move_and_gives_next_weeks_figures(weekly, piped):
    moves = "Moves on with the data's last day: 14 December 2020 to 20 December 2020."
    assert weekly.stdout.count(moves) == 2 and "Stays: up to 30 November 2020." in weekly.stdout
    done = unattended(piped, week(52), "--json")
    total, by_rep, cost = json_lines(done)
    assert (total["rows"], by_rep["rows"]) == ([[364]], [["Ana", 208], ["Ben", 156]])
    assert (done.status, cost["rows"], total["model_calls"]) == (0, [[1]], 0)
    assert "364" in total["answer"] and "21 December 2020 to 27 December 2020" in total["answer"]
    assert total["question"] == "What were sales last week?" and "A fine 364." in total["answer"]
    assert by_rep["question"] == "Sales by rep, 21 December 2020 to 27 December 2020"
    assert "saved on sales_week51.db" in done.stderr and "not advanced" not in done.stderr


def test_the_report_is_replaced_and_says_when_the_data_stands_still(weekly, piped):
    def report(number):
        assert unattended(piped, week(number), "--report", "r.html").status == 0
        return Path("r.html").read_text("utf-8")

    assert "has not advanced since the routine was saved" in report(51)
    fresh = report(52)
    assert "from 357 to 364" in fresh and "not advanced" not in fresh
    assert "21 to 27 December 2020" in fresh
    assert "it is older than" in report(50)
    assert "has not advanced since the routine was last run" in report(52)


def test_a_step_that_fails_shows_in_the_status_and_the_report(weekly, piped):
    done = unattended(piped, week(52, "Date,Rep,Status,Amount,Tax"), "--report", "r.html")
    report = Path("r.html").read_text("utf-8")
    assert done.status == 1 and "report (incomplete)" in report and "364" in report
    assert all("it needs the column Cost" in text for text in (report, done.stderr))
    done = unattended(piped, week(52, "Day,Rep,Status,Amount,Cost"), "--report", "r.html")
    assert done.status == 1 and "was not written" in done.stderr
    assert Path("r.html").read_text("utf-8") == report


def test_a_workbook_is_replaced_only_if_it_is_a_report(weekly, piped):
    with zipfile.ZipFile("old.xlsx", "w") as book:
        book.writestr("docProps/core.xml", "<dc:creator>A person</dc:creator>")
    before = Path("old.xlsx").read_bytes()
    done = unattended(piped, week(52), "--report", "old.xlsx")
    assert (done.status, Path("old.xlsx").read_bytes()) == (2, before)
    assert "never replaced" in done.stderr
    assert [unattended(piped, week(n), "--report", "r.xlsx").status for n in (51, 52)] == [0, 0]


def test_it_needs_no_key_and_no_langchain(weekly, monkeypatch):
    monkeypatch.delenv("GROQ_API_KEY")
    command = [sys.executable, "-X", "importtime", str(ROOT / "main.py")]
    done = run("--db", week(52), "--routine", "weekly", command=command)
    assert done.returncode == 0 and "364" in done.stdout and "langchain" not in done.stderr


def test_it_runs_in_the_chat_and_can_be_added_to_and_deleted(weekly, piped):
    lines = ("/run weekly", "/sql SELECT COUNT(*) FROM sales_week52", "/routine more", "/routine")
    done = piped(*lines, db=week(52))
    assert "364" in done.stdout and "3 questions (from sales_week51.db)" in done.stdout
    answers = json_lines(piped(flags=["--routine", "more", "--json"], db=week(53)))
    assert (answers[0]["rows"], answers[-1]["rows"]) == ([[371]], [[35]])
    assert "Deleted weekly" in piped("/unsave weekly", db=week(51)).stdout
    done = unattended(piped, week(51))
    assert done.status == 2 and "Nothing is saved as weekly. There are: more." in done.stderr


def test_analyses_and_answers_of_several_queries_are_steps(piped, groq):
    groq.script(
        together(
            query(f"-- Sales of 14 to 20 December\nSELECT SUM(Amount) AS sales {LAST_WEEK}"),
            query("SELECT COUNT(*) AS n FROM sales_week51", answer="{sales} and {n}."),
        )
    )
    piped("Sales last week, and all invoices", "/quality sales_week51", "/overview", db=week(51))
    piped("/routine weekly", flags=["--resume"], db=week(51))
    both, quality, overview = json_lines(unattended(piped, week(52), "--json"))
    assert [one["rows"] for one in both["evidence"]] == [[[364]], [[28]]]
    assert "14" not in both["answer"] and "27 December 2020" in overview["answer"]
    assert (quality["question"], quality["status"]) == ("/quality sales_week52", "answered")


def test_a_name_taken_from_an_earlier_result_is_said_to_stay(piped, groq):
    best = "SELECT Rep FROM sales_week51 GROUP BY 1 ORDER BY SUM(Amount) DESC LIMIT 1"
    theirs = "SELECT COUNT(*) AS n FROM sales_week51 WHERE Rep = 'Ben'"
    groq.script(query(best, answer="{Rep}."), query(theirs, answer="{n}."))
    done = piped("Who sold most?", "How many were their sales?", "/routine weekly", db=week(51))
    assert "Stays: 'Ben', taken from an earlier result." in done.stdout
    _, count = json_lines(unattended(piped, week(52), "--json"))
    assert "was not chosen afresh" in count["answer"] and "their" not in count["question"]


def test_a_saved_question_moves_on_unless_it_is_given_dates(piped, groq):
    groq.script(query(f"SELECT SUM(Amount) AS sales {LAST_WEEK}", answer="{sales}."))
    piped("What were sales last week?", "/save lw", db=week(51))
    lines = ("/run lw", "/run lw 2020-12-07 2020-12-13")
    moved, given = json_lines(piped(*lines, flags=["--json"], db=week(52)))
    assert (moved["rows"], given["rows"], given["notes"]) == ([[364]], [[350]], [])
    groq.script(query("SELECT COUNT(*) AS n FROM sales_week52", answer="{n}."))
    piped("How many sales last week?", db=week(52))
    assert "sales_week52 WHERE Date BETWEEN '2020-12-21' AND '2020-12-27'" in groq.sent()


def test_a_period_counted_from_today_says_when_the_data_has_none_of_it(piped, groq):
    yesterday = date.today() - timedelta(1)
    groq.script(
        query(f"SELECT COUNT(*) AS n FROM sales_week51 WHERE Date = '{yesterday}'", answer="{n}.")
    )
    groq.replies *= 3  # The checks object to a day that the data lacks.
    done = piped("How many sales yesterday?", "/routine weekly", db=week(51))
    assert "Moves on with today's date" in done.stdout
    (answer,) = json_lines(unattended(piped, week(52), "--json"))
    assert "The data ends on 27 December 2020, before that period starts." in answer["notes"]


def test_drivers_move_on_unless_their_periods_were_given(piped):
    by_day = "/sql SELECT Date, SUM(Amount) AS sales FROM sales_week51 GROUP BY 1"
    piped(
        by_day,
        "/chart bar",
        "/drivers",
        "/drivers 2020-12-06 2020-12-07",
        "/routine weekly",
        db=week(51),
    )
    _, latest, given = json_lines(unattended(piped, week(52), "--json"))
    assert "27 December 2020" in latest["answer"] and "20 December" not in latest["answer"]
    assert all(part in given["answer"] for part in ("from 49", "to 50", "7 December 2020"))
    unattended(piped, week(52), "--report", "r.xlsx")
    with zipfile.ZipFile("r.xlsx") as book:
        assert b"barChart" in book.read("xl/charts/chart1.xml")


def add_row(path, day):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"INSERT INTO {path.stem} VALUES ('{day}', 'Ana', 'Paid', 5, 1)")
    return path


def test_a_mistyped_date_in_the_future_is_not_the_datas_last_day(weekly, piped):
    latest = "SELECT MAX(Date) FROM sales_week51"
    piped(f"/sql SELECT Amount FROM sales_week51 WHERE Date = ({latest})", "/save day", db=week(51))
    db = add_row(week(52), "2120-12-22")
    done = unattended(piped, db, "--json")
    total, *_ = json_lines(done)
    assert total["rows"] == [[364]] and "22 December 2120, was not taken" in total["answer"]
    assert "30 November 2020 to 27 December 2020" in done.stderr
    assert json_lines(piped("/run day", flags=["--json"], db=db))[0]["rows"] == [[52]]


def test_a_query_that_counts_from_today_says_when_the_data_lags(piped):
    sql = "SELECT COUNT(*) FROM sales_week51 WHERE Date >= date('now', '-30 days')"
    piped(f"/sql {sql}", "/routine weekly", db=week(51))
    (answer,) = json_lines(unattended(piped, week(52), "--json"))
    assert "The data ends on 27 December 2020" in answer["answer"]
    (answer,) = json_lines(
        unattended(piped, add_row(week(52), date.today() - timedelta(1)), "--json")
    )
    assert answer["rows"] == [[1]] and "The data ends" not in answer["answer"]


def test_thirty_days_counted_back_from_today_do_not_start_today(piped, groq):
    db = add_row(week(51), date.today() - timedelta(1))
    sql = f"SELECT COUNT(*) AS n FROM sales_week51 WHERE Date > date('{date.today()}', '-30 days')"
    groq.script(query(sql, answer="{n}."))
    piped("How many sales in the last 30 days?", "/routine weekly", db=db)
    (answer,) = json_lines(unattended(piped, db, "--json"))
    assert "counted from" in answer["answer"] and "The data ends" not in answer["answer"]


def test_a_file_with_only_a_header_is_said_to_have_no_rows(piped):
    Path("sales_1.csv").write_text("Date,Amount\n2020-01-01,5\n")
    Path("sales_2.csv").write_text("Date,Amount\n")
    piped("/sql SELECT SUM(Amount) FROM sales_1", "/routine weekly", db="sales_1.csv")
    done = unattended(piped, "sales_2.csv")
    assert done.status == 1 and "the table sales_2 has no rows" in done.stderr


def test_dates_in_a_calculation_are_said_to_stay(open_db):
    database = open_db(week(51))
    code = "[{'n': sum(r['Amount'] for r in rows if r['Date'] >= '2020-12-14')}]"
    asked = RoutineQuery("SELECT Date, Amount FROM sales_week51", code=code)
    step = RoutineStep("Sales last week", queries=(asked,))
    answer = Runner(shape_of(database), Profiler(database)).run(step).answer
    assert answer.status == "unsure" and "names 2020-12-14, and that does not" in answer.notes[1]


def test_recording_a_period_does_not_stand_in_the_way_of_verify(piped, groq):
    sql = f"SELECT SUM(Amount) AS sales {LAST_WEEK}"
    groq.script(query(sql, answer="{sales}."), query(sql.replace("SUM", "TOTAL")))
    done = piped("What were sales last week?", "/verify", db=week(51))
    assert "a second way and got the same result" in done.stdout
