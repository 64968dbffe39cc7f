"""`/drivers` with no sides given, and what it knows of seasons, records and bands."""

from datetime import date

import pytest
from helpers import json_lines
from ledger import ENGINES, added, by_month, chat_on, entries, is_in, stored

pytestmark = pytest.mark.usefixtures("groq")
ONE_YEAR = {"start": date(2023, 1, 1)}


def spike(row):
    return 4 if row.region == "North" and is_in(row, 2023, 7) else 1


@pytest.mark.parametrize("engine", ENGINES)
def test_a_spike_is_set_against_the_months_around_it(engine):
    rows = entries(factor=spike, **ONE_YEAR)
    with chat_on(rows, engine) as chat:
        answer = chat.drivers(sql=by_month(engine))
    assert answer.text.startswith("There is a spike in July 2023."), answer.text
    assert answer.causes == ({"region": "North"},)
    july = added(rows, lambda row: row.region == "North" and is_in(row, 2023, 7))
    usual = (added(rows, lambda row: row.region == "North") - july) / 11
    assert answer.result.rows[0] == pytest.approx(("North", usual, july, july - usual))


@pytest.mark.parametrize(
    ("factor", "said", "cause"),
    [
        (lambda r: 2 if r.kind == "Tea" and r.sold_on.month > 4 else 1, "a lasting rise from May 2023", {"kind": "Tea"}),
        (lambda r: 1 + r.sold_on.timetuple().tm_yday / 150 * (r.kind == "Jam"), "a steady rise", {"kind": "Jam"}),
        (lambda r: 9 if (r.kind, r.region, r.sold_on.month) == ("Tea", "East", 3) else 1, "a spike in March 2023", {"kind": "Tea", "region": "East"}),
    ],
)  # fmt: skip
def test_the_pattern_and_its_cause(factor, said, cause):
    with chat_on(entries(factor=factor, **ONE_YEAR)) as chat:
        answer = chat.drivers(sql=by_month())
    assert said in answer.text and answer.causes == (cause,)


def test_years_have_no_season():
    rows = entries(
        factor=lambda r: 5 if (r.sold_on.year, r.kind) == (2020, "Tea") else 1,
        start=date(2018, 1, 1),
    )
    with chat_on(rows) as chat:
        answer = chat.drivers(sql=EACH)
    assert answer.text.startswith("There is a spike in 2020.") and answer.causes == (
        {"kind": "Tea"},
    )


def test_a_routine_keeps_to_the_latest_periods(piped):
    db = stored(entries(factor=spike, **ONE_YEAR))
    first = piped(f"/sql {by_month()}", "/drivers", "/routine weekly", flags=["--json"], db=db)
    assert [one["causes"] for one in json_lines(first) if one["causes"]] == [[{"region": "North"}]]
    again = piped("/run weekly", flags=["--json"], db=db)
    assert "in November 2023 to" in json_lines(again)[-1]["answer"]


def test_an_odd_group_is_set_against_the_others():
    rows = entries(factor=lambda r: 5 if (r.region, r.kind) == ("West", "Jam") else 1, **ONE_YEAR)
    with chat_on(rows) as chat:
        answer = chat.drivers(sql="SELECT region, AVG(amount) FROM takings GROUP BY 1")
    assert answer.text.startswith("West is unlike the rest.")
    assert answer.causes == ({"kind": "Jam"},)


def test_a_number_is_tried_in_bands():
    rows = entries(factor=lambda r: 0.1 if r.region == "West" and r.discount > 0.2 else 1)
    with chat_on(rows) as chat:
        answer = chat.drivers(
            "East", "West", sql="SELECT region, AVG(amount) FROM takings GROUP BY 1"
        )
    assert "What stands out is discount 40%" in answer.text


def test_a_fall_that_comes_every_year_is_called_so():
    rows = entries(
        factor=lambda r: {2021: 4, 2022: 3, 2023: 2}[r.sold_on.year] if r.sold_on.month == 9 else 1
    )
    with chat_on(rows) as chat:
        answer = chat.drivers("October 2023", sql=by_month())
    assert "It also fell at this time in each of the 2 years before" in answer.text
    assert "this fall is the smallest" in answer.text
    assert f"October 2022 ({added(rows, lambda row: is_in(row, 2022, 10)):,.2f})" in answer.text


def test_a_short_month_is_the_calendar_and_no_part_of_the_date_is_a_cause():
    with chat_on(entries(**ONE_YEAR)) as chat:
        answer = chat.drivers("February 2023", sql=by_month())
    assert "mostly the calendar: February 2023 has 3 fewer days" in answer.text
    assert not answer.causes


def test_one_record_is_named():
    rows = entries(**ONE_YEAR)
    rows[-5] = rows[-5]._replace(amount=25_000)
    with chat_on(rows) as chat:
        answer = chat.drivers(sql=by_month())
    assert (
        f"of 25,000 in December 2023 makes most or all of that: client {rows[-5].client}"
        in answer.text
    )


YEAR = "SELECT {}SUM(amount) AS s FROM takings WHERE strftime('%Y', sold_on) = '{}'{}"
EACH = "SELECT strftime('%Y', sold_on) + 0 AS y, SUM(amount) AS s FROM takings GROUP BY 1"


@pytest.mark.parametrize(
    "sql",
    [
        f"WITH a AS ({YEAR.format('kind, ', 2022, ' GROUP BY 1')}), b AS ({YEAR.format('kind, ', 2023, ' GROUP BY 1')}) SELECT kind, a.s, b.s FROM a JOIN b USING (kind)",
        f"SELECT ({YEAR.format('', 2023, '')}) AS now, ({YEAR.format('', 2022, '')}) AS was",
        f"WITH t AS ({EACH}) SELECT b.y, b.s - a.s FROM t a JOIN t b ON b.y = a.y + 1",
    ],
)  # fmt: skip
def test_this_year_against_last_however_it_is_written(sql):
    rows = entries(factor=lambda r: 2 if r.kind == "Tea" and r.sold_on.year == 2023 else 1)
    with chat_on(rows) as chat:
        answer = chat.drivers(sql=sql)
    years = [added(rows, lambda row, y=year: row.sold_on.year == y) for year in (2022, 2023)]
    assert [figure for _, figure in answer.evidence[-1].ends] == pytest.approx(years), answer.text
    assert answer.causes == ({"kind": "Tea"},)


def test_two_totals_that_share_rows_are_not_taken_for_two_sides():
    since = "(SELECT SUM(amount) FROM takings WHERE sold_on >= '{}')"
    with chat_on(entries(**ONE_YEAR)) as chat:
        answer = chat.drivers(sql=f"SELECT {since.format('2023-03')}, {since.format('2023-09')}")
    assert answer.status == "failed" and "cannot take that answer apart" in answer.text


def test_an_average_falls_back_on_the_last_months_that_have_one():
    figure = "AVG(CASE WHEN sold_on < '2023-10-01' THEN amount END)"
    with chat_on(entries(**ONE_YEAR)) as chat:
        answer = chat.drivers(sql=by_month(figure=figure))
    assert [name for name, _ in answer.evidence[-1].ends] == ["August 2023", "September 2023"]
