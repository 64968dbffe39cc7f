"""Next week's run keeps the sentences, says what moved, and counts from the new export's day."""

import os
import sqlite3
from contextlib import closing
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest
from groq_mock import query
from helpers import json_lines

from agent_ama.settings import Settings

UNPAID = "FROM invoices_25 WHERE paid = 'No'"
DUE = "SELECT SUM(amount) AS overdue " + UNPAID + " AND due_date < {}"


def invoices(week, name="", days_short=0):
    """One of 100 a day from 1 May 2025 to that week's Monday. Five more are paid each week."""
    days = 54 + 7 * (week - 25) - days_short
    rows = []
    for n in range(days):
        day, paid = date(2025, 5, 1) + timedelta(n), "Yes" if n < 5 * (week - 21) else "No"
        who = ("Acme", "Bolt", "Core", "Dyn")[n % 4]
        rows.append((f"I{n:03}", who, str(day), str(day + timedelta(30)), 100, paid, f"hunter{n}x"))
    header = "invoice_no,customer,invoice_date,due_date,amount,paid,password"
    return write(name or f"invoices_{week}.db", header, rows)


def write(name, header, rows):
    """SQLite opens quicker than CSV."""
    (path := Path(name)).parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    if path.suffix == ".csv":
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return path
    table = path.stem.replace("-", "_")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE {table} ({header})")
        db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)
    os.utime(path, (0, 0))  # A database that has only just been written may still be changing.
    return path


@pytest.fixture
def save(piped, groq):
    def save_them(*turns, db=None):
        groq.script(*(query(t[1], answer=t[2]) for t in turns if not isinstance(t, str)))
        lines = (turn if isinstance(turn, str) else turn[0] for turn in turns)
        done = piped(*lines, "/routine weekly", db=db or invoices(25))
        assert "Saved the routine weekly" in done.stdout
        return done.stdout

    return save_them


@pytest.fixture
def rerun(piped):
    return lambda db, *flags: json_lines(
        piped(flags=["--routine", "weekly", "--json", *flags], db=db)
    )


def kept_runs():
    with closing(sqlite3.connect(Settings().store_path)) as db:
        return [entry for (entry,) in db.execute("SELECT entry FROM runs")]


def figures(answer):
    return [(one["before"], one["now"]) for one in answer["movement"]["figures"]]


def test_the_day_of_the_export_moves_and_each_run_is_set_against_the_last(save, rerun, piped):
    said = save(
        (
            "How much is overdue as of 23 June 2025? That's when I ran the export",
            DUE.format("'2025-06-23'"),
            "As of 23 June, {overdue} is overdue.",
        ),
        (
            "Which invoices should I chase?",
            f"SELECT * {UNPAID} AND due_date < '2025-06-23' ORDER BY 1",
            "{rows} invoices are late, totalling {total amount}.",
        ),
        ("What was invoiced on 23 June 2025?", "SELECT SUM(amount) AS a FROM invoices_25 WHERE invoice_date = '2025-06-23'", "{a}."),
    )  # fmt: skip
    assert said.count("Moves on with the export's day: 23 June 2025.") == 2
    for _ in range(2):
        overdue, late, named = rerun(invoices(26))
        assert overdue["question"] == "How much is overdue?" and figures(overdue) == [(300, 500)]
    assert overdue["answer"].startswith("As of 30 June 2025, 500 is overdue.")
    assert overdue["movement"]["text"] == (
        "Compared with 23 June 2025 (now 30 June 2025), overdue rose by 66.7%, from 300 to 500."
    )
    assert late["answer"].startswith("5 invoices are late, totalling 500.")
    assert late["movement"]["came"] == ["I025", "I026", "I027", "I028", "I029"]
    assert late["movement"]["went"] == ["I020", "I021", "I022"]
    assert "'2025-06-23'" in named["sql"] and not named["movement"]
    done = piped("/run weekly", "/routine again", db=invoices(27))
    assert "from 500 to 700" in done.stdout and "the export's day: 7 July 2025" in done.stdout
    assert len(kept_runs()) == 4 and "hunter" not in "".join(kept_runs())


def test_a_remembered_day_moves_by_the_files_name_or_as_the_user_says(save, rerun, piped):
    sql = DUE.format("CURRENT_DATE").replace("invoices_25", "invoices_2025_06_23")
    first = invoices(25, "invoices_2025-06-23.db", days_short=10)
    total = "SELECT SUM(amount) AS sales FROM invoices_2025_06_23 WHERE "
    save(
        "this export is as of 23 June 2025",
        ("What is overdue?", sql, "{overdue}."),
        f"/sql {total} strftime('%Y-%m', invoice_date) = strftime('%Y-%m', 'now')",
        ("Due last week", f"{total} due_date BETWEEN '2025-06-16' AND '2025-06-22'", "{sales}, from 16 June to 22 June."),
        db=first,
    )  # fmt: skip
    answer, _, week = rerun(later := invoices(26, "invoices_2025-06-30.db", days_short=3))
    assert (
        answer["rows"] == [[500]] and "30 June 2025, going by the file's name" in answer["answer"]
    )
    piped("this export is as of 2 July 2025", db=later)
    answer, month, _ = rerun(later)
    assert figures(answer) == [(300, 700)] and "Not compared with" in month["movement"]["text"]
    assert week["answer"].startswith("700, from 23 June 2025 to 29 June 2025.")


def test_a_day_that_nothing_moves_is_not_passed_off_as_current(save, rerun, piped):
    asked = "What was overdue when I ran the export, on 3 July 2025?"
    save((asked, DUE.format("'2025-07-03'"), "{overdue} is overdue now."))
    assert rerun("invoices_25.db")[0]["status"] == "answered"
    (answer,) = rerun(later := invoices(26), "--report", "r.html")
    assert (answer["status"], answer["movement"]) == ("unsure", None)
    assert "still as of 3 July 2025" in answer["answer"] and "overdue now" not in answer["answer"]
    assert "perhaps not current" in Path("r.html").read_text("utf-8")
    for path, day in ((invoices(25), 3), (later, 10)):
        os.utime(path, (moment := datetime(2025, 7, day, 12).timestamp(), moment))
    piped("/unsave weekly", db="invoices_25.db")
    save((asked, DUE.format("'2025-07-03'"), "{overdue}."), db="invoices_25.db")
    assert "As of 10 July 2025, going by the day that the file" in rerun(later)[0]["answer"]


def test_a_cut_list_a_new_month_and_hidden_columns_are_not_compared_amiss(save, rerun):
    month = "invoice_date >= '2025-06-01' AND invoice_date <= '2025-06-23'"
    save(
        f"/sql SELECT invoice_no, amount {UNPAID} ORDER BY 1 LIMIT 8",
        ("Invoiced this month so far", f"SELECT SUM(amount) AS sales FROM invoices_25 WHERE {month}", "{sales} in June."),
        "/sql SELECT * FROM invoices_25 WHERE paid = 'No' AND invoice_no < 'I022'",
        "/sql SELECT strftime('%Y-%m', invoice_date) AS month, SUM(amount) AS sales FROM invoices_25 GROUP BY 1",
        "/sql SELECT strftime('%Y-%m', invoice_date) AS month, COUNT(*) FROM invoices_25 GROUP BY 1 ORDER BY 1 DESC LIMIT 1",
    )  # fmt: skip
    assert "I020" not in str(rerun(invoices(26), "--hide", "invoice_no"))
    cut, so_far, emptied, by_month, _ = rerun(invoices(26))
    assert (cut["movement"]["came"], cut["movement"]["went"], figures(cut)) == ([], [], [])
    assert emptied["movement"]["went"] == ["I020", "I021"]
    assert figures(so_far) == figures(by_month) == [(2300, 3000)]
    _, so_far, *_, latest = rerun(invoices(27))
    assert latest["movement"]["text"].startswith("Not compared with June 2025")
    assert so_far["answer"].startswith("700 in July") and not figures(so_far)
    assert "June 2025, which had 30 days to this period's 7" in so_far["movement"]["text"]


def test_the_figures_go_with_their_conversation_data_or_routine(save, rerun, piped):
    save(f"/sql SELECT SUM(amount) {UNPAID}")
    rerun(invoices(26))
    piped("/forget 1", db="invoices_25.db")
    assert len(kept_runs()) == 1 and figures(*rerun(invoices(27))) == [(3600, 3800)]
    piped("/forget all", db="invoices_26.db")
    assert len(kept_runs()) == 1
    piped("/unsave weekly", db="invoices_25.db")
    assert not kept_runs()


def test_saving_it_again_keeps_its_sentences_its_last_run_and_its_arrangement(save, rerun, piped):
    owed = ("What are we owed?", f"SELECT SUM(amount) AS owed {UNPAID}", "We are owed {owed}.")
    save(owed, "/sql SELECT COUNT(*) FROM invoices_25", "/report title 1 Cash to come")
    lines = ("/run weekly", "/sql SELECT MAX(amount) FROM invoices_26")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("agent_ama.terminal.commands.routine.claim", lambda _, name, __: name)
        piped(*lines, "/routine weekly", db=invoices(26))
    answer, _, added = rerun(invoices(26), "--report", "r.html")
    assert answer["answer"] == "We are owed 3,600." and figures(answer) == [(3400, 3600)]
    assert not added["movement"] and "Cash to come" in Path("r.html").read_text("utf-8")


def test_another_branch_has_figures_of_its_own(rerun, piped):
    def takings(name, first, amount):
        days = (date(2025, 6, first) + timedelta(n) for n in range(7))
        return write(name, "till_date,takings", [(str(day), amount) for day in days])

    piped(
        "/sql SELECT SUM(takings) FROM shop_1", "/routine weekly", db=takings("w1/shop_1.db", 2, 1)
    )
    for name, first, amount in (("w2/shop_2.db", 9, 5), ("w2/shop_1.db", 9, 2)):
        piped("/inherit w1/shop_1.db", db=takings(name, first, amount))
    assert rerun("w2/shop_2.db")[0]["movement"] is None
    (answer,) = rerun("w2/shop_1.db")
    assert figures(answer) == [(7, 14)] and answer["movement"]["before"] == "2 to 8 June 2025"


def test_compare_takes_the_latest_two_editions(rerun, piped):
    for week in (25, 26):
        invoices(week, f"all/invoices_{week}.csv")
    piped("/compare", "/routine weekly", db="all")
    invoices(27, "all/invoices_27.csv")
    (answer,) = rerun("all")
    assert answer["question"] == "/compare invoices_26 invoices_27"
    assert "7 added, 0 gone, 5 changed" in answer["answer"]


def test_a_target_is_said_to_be_last_years_and_its_forecast_is_compared(rerun, piped):
    def sales(days):
        rows = [(str(date(2023, 1, 1) + timedelta(n)), 10 + n % 7) for n in range(days)]
        return write("sales.db", "sale_date,amount", rows)

    by_month = (
        "/sql SELECT strftime('%Y-%m', sale_date) AS month, SUM(amount) FROM sales GROUP BY 1"
    )
    piped(by_month, "/forecast target 5,000 year", "/routine weekly", db=sales(700))
    (move,) = rerun(sales(710))[1]["movement"]["figures"]
    assert move["name"] == "forecast for 2024" and move["now"] == pytest.approx(366 * 13, rel=0.02)
    later = rerun(sales(800))[1]
    assert "given for 2024" in later["answer"] and "2025" in later["answer"]
    assert not later["movement"]


def test_people_are_matched_by_name_if_their_ids_were_numbered_afresh(rerun, piped):
    def staff(names):
        return write("staff.db", "id INTEGER PRIMARY KEY,name", list(enumerate(names.split(), 1)))

    piped("/sql SELECT id, name FROM staff", "/routine weekly", db=staff("Ana Ben Cleo Dev"))
    moved = rerun(staff("Ben Cleo Dev Eli"))[0]["movement"]
    assert (moved["came"], moved["went"]) == (["Eli"], ["Ana"]) and "Eli" not in moved["summary"]
