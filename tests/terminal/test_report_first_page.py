"""The first page says each thing once, and gives no figure that would mislead."""

from datetime import date, timedelta
from pathlib import Path

import docx
import pytest
from test_report_content import quick_pictures  # noqa: F401


def days(count):
    return enumerate(date(2022, 1, 1) + timedelta(n) for n in range(count))


@pytest.fixture
def table(make_db):
    def make(name, columns, rows):
        values = ", ".join(map(str, rows))
        return make_db(f"CREATE TABLE {name} ({columns}); INSERT INTO {name} VALUES {values}")

    return make


@pytest.fixture
def report(piped):
    def paragraphs(db, *queries):
        piped(*(f"/sql {sql}" for sql in queries), "/report r.docx", db=db)
        return [one.text for one in docx.Document("r.docx").element.xpath("//w:p")]

    return paragraphs


def test_a_stored_year_that_is_cut_short_is_not_compared(table, report):
    rows = [(str(day), day.year, 10 * (day.year - 2021)) for _, day in days(850)]
    db = table("orders", "order_date DATE, year_id INT, amount INT", rows)
    sql = (
        "SELECT year_id AS year, SUM(amount) AS revenue, COUNT(*) AS orders FROM orders GROUP BY 1"
    )
    said = report(db, sql)
    assert "1. Revenue rose 100% in 2023, against 2022" in said
    assert "Revenue by year" in said  # The orders have a panel of their own, further on.
    assert any("2024 is incomplete" in line for line in said)


@pytest.mark.parametrize(("out", "sign"), [("debit", 1), ("Paid away", -1)])
def test_money_in_is_not_added_to_money_out(table, report, out, sign):
    rows = [(str(day), *((out, sign * 20) if n % 4 else ("credit", 100))) for n, day in days(200)]
    said = " ".join(report(table("transactions", "date DATE, type TEXT, amount INT", rows)))
    assert "3,000" in said and "5,000" in said
    assert "8,000" not in said and "2,000" not in said


def test_a_shared_filter_is_said_once_and_a_key_that_is_no_word_is_no_noun(table, report):
    rows = [
        (f"E{n:04}", "AB"[n % 2] + "x", str(day), "" if n % 5 else str(day), 10 + n % 2)
        for n, day in days(730)
    ]
    db = table(
        "employees", "EEID TEXT, team TEXT, hire_date DATE, exit_date DATE, salary INT", rows
    )
    staying = "FROM employees WHERE team <> 'Cx'"
    said = report(
        db,
        f"SELECT SUM(salary) AS payroll {staying}",
        f"SELECT team, SUM(salary) AS payroll {staying} GROUP BY 1",
        f"SELECT team, AVG(salary) {staying} GROUP BY 1",
        "SELECT strftime('%Y', hire_date) AS year, COUNT(*) AS hires FROM employees GROUP BY 1",
    )
    assert said[2].startswith("Findings 1, 2 and 3 cover only employees ")
    assert said[3] == "7,665"
    assert not any("Cx" in line for line in said if line[:2] in ("1.", "2.", "3."))
    text = " ".join(said).lower()
    assert "eeids" not in text and "hires hired" not in text and "number of hires" in text


def test_a_top_list_gives_the_largest_moves_of_all_and_who_came_and_went(piped):
    def export(name, **sales):
        rows = (f"{product},{amount}" for product, amount in sales.items())
        Path(name).write_text("\n".join(["product,sales", *rows]))
        return Path(name)

    by_product = "/sql SELECT product, SUM(sales) AS sales FROM week_1 GROUP BY 1 ORDER BY 2 DESC"
    first = export("week_1.csv", Tea=90, Jam=80, Oil=10, Rye=5)
    total = "/sql SELECT SUM(sales) AS sales, MAX(sales) AS best FROM week_1"
    piped(total, f"{by_product} LIMIT 2", by_product, "/routine weekly", db=first)
    second = export("week_2.csv", Tea=91, Jam=20, Oil=150, Rye=5)
    piped(flags=["--routine", "weekly", "--report", "r.docx"], db=second)
    said = " ".join(one.text for one in docx.Document("r.docx").paragraphs)
    assert "moved most for Oil (10 to 150) and Jam (80 to 20)" in said
    assert "1 product joined the top 2: Oil. 1 product left the top 2: Jam." in said
    assert said.count("from 185 to 266") == 1
