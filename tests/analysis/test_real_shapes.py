"""Shapes that real tables have: months with no date, rows in batches, values that are renamed."""

import os
from datetime import date
from pathlib import Path

import pytest
from engines import database_on
from ledger import ENGINES, by_month, chat_on, entries, is_in, stored

import main
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.short.expand import expand

pytestmark = pytest.mark.usefixtures("groq")
MONTHS = [(year, month) for year in (2021, 2022, 2023) for month in range(1, 13)][:34]
ONE_YEAR = {"start": date(2023, 1, 1)}


def fares(year, month, line):
    """October is always low, and the Coast line had one fine March."""
    factor = 5 if (year, month, line) == (2023, 3, "Coast") else 0.6 if month == 10 else 1
    return round((1000 + 7 * ((month * len(line) + year) % 5)) * factor)


def monthly(engine, columns, cells):
    rows = ", ".join(
        f"({cells(*one)}, '{line}', {fares(*one, line)})"
        for one in MONTHS
        for line in ("Coast", "Hill", "Valley", "Moorland")
    )
    script = f"CREATE TABLE fares ({columns}, line VARCHAR(9), revenue INT);\nINSERT INTO fares VALUES {rows}"
    name = f"fares{os.getpid()}_{len(columns)}"
    return main.open_chat(database_on(engine, name, script, Path.cwd()))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_number_such_as_202310_is_a_month(engine):
    sql = "SELECT activity_period, SUM(revenue) AS revenue FROM fares GROUP BY activity_period"
    with monthly(engine, "activity_period INT", lambda y, m: 100 * y + m) as chat:
        text = chat.drivers("2023-10", sql=sql).text
    assert "in September 2023 to" in text and "also fell at this time in each of the 2" in text


def test_a_year_beside_a_months_name_is_searched_and_carried_on():
    sql = "SELECT year, month, SUM(revenue) AS revenue FROM fares GROUP BY 1, 2"
    cells = lambda y, m: f"{y}, '{date(y, m, 1):%B}'"  # noqa: E731
    with monthly("sqlite", "year INT, month TEXT", cells) as chat:
        found, ahead = chat.insights(), chat.forecast(1, sql=sql)
    assert found.causes[0] == {"line": "Coast"} and "a spike in March 2023" in found.text
    assert [row[0] for row in ahead.result.rows] == ["2023-11"]


def test_a_month_with_five_weekly_batches_is_no_rise():
    rows = [
        row for seed in range(8) for row in entries(seed, **ONE_YEAR) if row.sold_on.weekday() == 6
    ]
    with chat_on(rows) as chat:
        answer = chat.drivers("2023-10", sql=by_month())
    assert (
        "mostly the calendar: October 2023 has 1 more day with rows" in answer.text.split("\n")[0]
    )
    assert not answer.causes and not any("31 days" in note for note in answer.notes)


def test_a_value_that_only_got_a_new_name_is_no_cause():
    rows = [
        row._replace(kind="Chai") if row.kind == "Tea" and row.sold_on.month > 6 else row
        for row in entries(factor=lambda r: 1.5 if r.sold_on.month > 6 else 1, **ONE_YEAR)
    ]
    with chat_on(rows) as chat:
        answer = chat.drivers(sql=by_month())
    assert "a lasting rise from July 2023" in answer.text and answer.causes == ()
    assert "In kind, 'Tea' gave way to 'Chai'. That may be only a new name." in answer.notes


def test_a_share_is_told_in_percent_and_its_change_in_points():
    rows = entries(factor=lambda r: 3 if r.kind == "Tea" and is_in(r, 2023, 12) else 1, **ONE_YEAR)
    share = "SUM(CASE WHEN kind = 'Tea' THEN amount ELSE 0 END) / SUM(amount) AS tea_share"
    sql = f"SELECT strftime('%Y-%m', sold_on) AS month, {share} FROM takings GROUP BY 1"
    with chat_on(rows) as chat:
        answer = chat.drivers("2023-12", sql=sql)
    before, after = (100 * row[-1] for row in answer.evidence[0].rows[-2:])
    assert f"rose by {after - before:.1f} points, from {before:.1f}% in November" in answer.text


def test_a_period_that_lacks_its_last_day_says_so():
    rows = [row for row in entries(end=date(2023, 9, 29), **ONE_YEAR) if row.sold_on.weekday() < 5]
    with chat_on(rows) as chat:
        notes = chat.drivers(sql=by_month()).notes
        pace = chat.forecast("target 200000 year", sql=by_month()).text
    assert "The data ends on 29 September 2023; September 2023 is taken as whole." in notes
    assert "Up to 29 September 2023 it has" in pace


def test_revenue_is_the_stored_total_where_that_takes_off_a_discount():
    lines = (f"{n // 2},2024-0{n % 9 + 1}-01,2,10,{20 if n % 2 else 15}" for n in range(40))
    Path("sold.csv").write_text("\n".join(["order_no,sold_on,qty,price,line_total", *lines]))
    with main.open_chat("sold.csv") as chat:
        sql = expand("SELECT SUM(revenue)", model_of(chat.profile())).sql
        assert chat.tools.query(sql)["rows"] == [[700]]


def test_dates_may_be_written_as_20140624t000000():
    Path("homes.csv").write_text("date,price\n20140624T000000,5\n20140701T093000,7\n")
    with main.open_chat("homes.csv") as chat:
        found = chat.tools.query("SELECT SUM(price) FROM homes WHERE month(date) = 7")
    assert found["rows"] == [[7]]


def test_a_gap_of_mix_is_put_down_to_the_dear_kind_that_there_is_more_of():
    rows = [
        row._replace(kind="Jam", amount=row.amount * 9)
        if row.discount == 0.4 and (row.region == "West" or row.sold_on.day == 1)
        else row._replace(kind="Tea")
        for row in entries(**ONE_YEAR)
    ]
    with chat_on([row._replace(discount=0) for row in rows]) as chat:
        answer = chat.drivers(sql="SELECT region, AVG(amount) FROM takings GROUP BY 1")
    assert answer.text.startswith("West is unlike") and answer.causes == ({"kind": "Jam"},)


def test_open_deals_are_no_part_of_the_win_rate():
    stages = {
        "Ames": ["Won", "Lost"],
        "Birch": ["Won", "Lost", "Open", "Open"],
        "Cole": ["Won"] * 9 + ["Lost"],
    }
    rows = [f"{agent},{some[n % len(some)]}" for agent, some in stages.items() for n in range(200)]
    Path("deals.csv").write_text("\n".join(["agent,deal_stage", *rows]))
    with main.open_chat("deals.csv") as chat:
        assert "Cole, the win rate is 90%, against 50% for the rest" in chat.insights().text


def test_a_few_large_records_are_named_together():
    rows = entries(**ONE_YEAR)
    rows += [
        rows[-40]._replace(client=name, amount=size)
        for name, size in (("Abel", 5000), ("Bain", 4000))
    ]
    with chat_on(rows) as chat:
        text = chat.drivers("2023-12", sql=by_month()).text
    assert (
        "Just 2 takings in December 2023 make" in text and "Abel (5,000) and Bain (4,000)" in text
    )


def test_a_new_high_is_not_usual_because_a_small_month_once_tripled():
    factors = {6: 0.05, 7: 0.15, 8: 0.2, 9: 0.6, 10: 0.8, 11: 1, 12: 2.2}
    with chat_on(entries(factor=lambda r: factors.get(r.sold_on.month, 0.05), **ONE_YEAR)) as chat:
        text = chat.drivers("2023-12", sql=by_month()).text
    assert "larger than any of the 6 moves" in text and "the highest in 8 months" in text


def test_a_part_that_only_held_up_better_is_no_cause_of_a_fall():
    factor = lambda r: 1 if not is_in(r, 2023, 12) else 0.9 if r.kind == "Tea" else 0.3  # noqa: E731
    with chat_on(entries(factor=factor, **ONE_YEAR)) as chat:
        assert {"kind": "Tea"} not in chat.drivers("2023-12", sql=by_month()).causes


def test_two_days_of_storm_are_the_fall():
    storm = (date(2023, 10, 29), date(2023, 10, 30))
    rows = entries(factor=lambda r: 0.01 if r.sold_on in storm else 1, **ONE_YEAR)
    with chat_on(rows) as chat:
        text = chat.drivers("2023-08", "2023-10", sql=by_month()).text
    assert "Just 2 days make" in text and "29 October 2023" in text and "30 October 2023" in text


def test_a_list_of_totals_that_grew_is_no_business_that_did():
    rows = [
        f"{year}-{month:02},Model {n},{100 + (n * month) % 7}"
        for year, month in MONTHS[:14]
        for n in range(30 if (year, month) == (2022, 2) else 10)
    ]
    Path("cars.csv").write_text("\n".join(["sale_month,model,quantity", *rows]))
    with main.open_chat("cars.csv") as chat:
        text = chat.drivers(sql="SELECT sale_month, SUM(quantity) FROM cars GROUP BY 1").text
        assert not chat.insights().causes
    assert (
        "in February 2022" in text
        and "from 10 to 30 rows a month, so it may only cover more" in text
    )


def test_a_value_that_took_in_anothers_rows_did_not_grow_by_them():
    rows = [
        row._replace(kind="Cake") if row.kind == "Tea" and row.sold_on.month > 11 else row
        for row in entries(factor=lambda r: 1.4 if r.sold_on.month > 11 else 1, **ONE_YEAR)
    ]
    with chat_on(rows) as chat:
        answer = chat.drivers("2023-12", sql=by_month())
    assert not answer.causes and "'Tea' gave way to 'Cake'" in " ".join(answer.notes)


def test_a_firm_called_total_that_is_paid_alike_twice_is_no_total():
    paid = [("Abel", 10), ("Total Gas", 70), ("Total Gas", 70), ("Bain", 25), ("Cole", 31)]
    rows = [f"2024-01-0{n},{name},{amount}" for n, (name, amount) in enumerate(paid, 1)]
    Path("paid.csv").write_text("\n".join(["paid_on,supplier,amount", *rows]))
    with main.open_chat("paid.csv") as chat:
        found = chat.tools.query("SELECT SUM(amount) FROM paid")
    assert found["rows"] == [[206]] and not found.get("notes")


def test_why_after_a_rate_beside_its_parts_explains_the_rate(piped):
    rows = entries(factor=lambda r: 3 if r.kind == "Tea" and is_in(r, 2023, 12) else 1, **ONE_YEAR)
    tea = "SUM(CASE WHEN kind = 'Tea' THEN amount ELSE 0 END)"
    sql = f"SELECT strftime('%Y-%m', sold_on) AS month, COUNT(*) AS n, {tea} / SUM(amount) AS tea_part FROM takings GROUP BY 1"
    shown = piped(f"/sql {sql}", "Why did it go up in December?", db=stored(rows)).stdout
    assert "Tea part rose by" in shown


def test_a_newcomer_in_a_far_busier_month_is_no_new_name_for_another():
    rows = entries(**ONE_YEAR)
    december = [row for seed in (1, 2, 3) for row in entries(seed, start=date(2023, 12, 1))]
    rows += [row._replace(kind="Pie") if row.kind == "Tea" else row for row in december]
    with chat_on(rows) as chat:
        answer = chat.drivers("2023-12", sql=by_month())
    assert answer.status == "answered" and not any("gave way" in note for note in answer.notes)


def test_a_city_that_left_a_band_of_prices_is_no_fall_in_that_band():
    rows = [
        f"{year}-{month:02},City {n},{size * (0.7 if is_last else 1):.0f},{age - 30 * (is_last and n == 9)}"
        for year, month in MONTHS[:10]
        for n in range(10)
        for is_last, size, age in [(month == 10, 900 if n == 9 else 100 + month, 20.5 + 5 * n)]
    ]
    Path("homes.csv").write_text("\n".join(["sale_month,city,sales,median_age", *rows]))
    with main.open_chat("homes.csv") as chat:
        answer = chat.drivers("2021-10", sql="SELECT sale_month, SUM(sales) FROM homes GROUP BY 1")
    assert "all 10 fell" in answer.text and "median age" not in answer.text.lower()


def test_a_label_that_began_to_be_filled_in_is_no_cause():
    rows = [
        row._replace(kind=None) if (row.sold_on.month == 11) != (row.sold_on.day == 1) else row
        for row in entries(start=date(2023, 11, 1))
    ]
    lines = [f"{row.sold_on},{row.kind or ''},{row.amount}" for row in rows]
    Path("paid.csv").write_text("\n".join(["paid_on,kind,amount", *lines]))
    with main.open_chat("paid.csv") as chat:
        answer = chat.drivers(
            sql="SELECT date_trunc('month', paid_on), SUM(amount) FROM paid GROUP BY 1"
        )
    assert answer.status == "answered" and answer.causes == ()
