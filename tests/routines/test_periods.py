"""A relative period moves on by whole periods of the calendar, and a named one stays."""

import random
from datetime import date, timedelta

import pytest

from agent_ama.conversation import MemoryRecord, Question, Turn
from agent_ama.events import Answer, Evidence, Result
from agent_ama.knowledge import moving
from agent_ama.knowledge.shapes import shape_of
from agent_ama.routines import literals
from agent_ama.routines import timing as deciding
from agent_ama.store.format import decode, encode
from agent_ama.vocabulary.calendar import Period

# Asked on Wednesday 13 January 2027, of data that ends on Sunday 20 December 2026. Run again on
# Monday 15 March, on data that ends on Wednesday 10 February.
THEN, NOW = ("2027-01-13", "2026-12-20"), ("2027-03-15", "2027-02-10")
STAYS, STUCK = "stays", "stuck"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    from agent_ama.settings import Settings
    from database import initialize_database

    folder = tmp_path_factory.mktemp("periods")
    (folder / "t.csv").write_text("sale_date,n,year,month,sold\n2026-01-13,2026,2026,1,text\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AMA_HOME", str(folder / "home"))
        opened = initialize_database([folder / "t.csv"], Settings())
    yield opened
    opened.close()


@pytest.fixture
def later(database, monkeypatch):
    """The last of some questions and queries, as it runs later. Only the two days are made up."""

    def set_days(today, end):
        day = type("Day", (date,), {"today": staticmethod(lambda: date.fromisoformat(today))})
        monkeypatch.setattr(moving, "date", day)
        for module in (moving, deciding, literals):
            monkeypatch.setattr(
                module, "date_range", lambda *_: Period(date.min, date.fromisoformat(end))
            )

    def run(*asked, then=THEN, now=NOW):
        set_days(*then)
        turns = []
        for question, sql in asked:
            sql = sql if sql.startswith("SELECT") else f"SELECT SUM(n) FROM t WHERE {sql}"
            sql = sql.replace("@", "sale_date")
            evidence = Evidence("", Result(sql, (), (), 0))
            answer, day = Answer(question, "answered", "", (evidence,)), date.fromisoformat(then[0])
            turn = Turn(answer, (MemoryRecord(Question(question), sql=sql),), day=day)
            timings = deciding.timings_of(turn, turns, database)
            turns.append(decode(encode(Turn(answer, turn.records, timings=timings)), day))
        set_days(*now)
        timing = turns[-1].timings.get(sql)
        moved, _, _ = moving.brought_up_to_date(sql, timing, shape_of(database), database)
        database.compile(moved)
        if moved == sql:
            return STUCK if timing and timing.is_stuck else STAYS
        return moved.removeprefix("SELECT SUM(n) FROM t WHERE ").replace("sale_date", "@")

    return run


CASES = """
Sales last month | @ >= '2026-12-01' AND @ < '2027-01-01' | @ >= '2027-02-01' AND @ < '2027-03-01'
Sales last month | @ BETWEEN DATE '2026-12-01' AND DATE '2026-12-31' | @ BETWEEN DATE '2027-02-01' AND DATE '2027-02-28'
Sales last month | @ > '2026-11-30' AND @ <= '2026-12-31 23:59:59' | @ > '2027-01-31' AND @ <= '2027-02-28 23:59:59'
Sales last month | strftime(@, '%Y-%m') = '2026-12' | strftime(@, '%Y-%m') = '2027-02'
Sales last month | CAST(@ AS TEXT) LIKE '2026-12%' | CAST(@ AS TEXT) LIKE '2027-02%'
Sales last month | YEAR(@) = 2026 AND MONTH(@) = 12 AND n <> 2026 | YEAR(@) = 2027 AND MONTH(@) = 2 AND n <> 2026
Sales last month | strftime(@, '%m') = '12' AND strftime(@, '%Y') = '2026' | strftime(@, '%m') = '02' AND strftime(@, '%Y') = '2027'
Sales last month | date_trunc('month', @) = '2026-12-01' | date_trunc('month', @) = '2027-02-01'
Sales last month | @ >= make_date(2026, 12, 1) AND @ < make_date(2027, 1, 1) | @ >= make_date(2027, 2, 1) AND @ < make_date(2027, 3, 1)
Sales last month | @ >= DATE '2027-01-01' - INTERVAL 1 MONTH AND @ < '2027-01-01' | @ >= DATE '2027-03-01' - INTERVAL 1 MONTH AND @ < '2027-03-01'
Sales last month | date_trunc('month', @) = date_trunc('month', DATE '2027-01-13') - INTERVAL 1 MONTH | date_trunc('month', @) = date_trunc('month', DATE '2027-03-15') - INTERVAL 1 MONTH
Sales last month | strftime(@, '%Y-%m') = '2026-11' | strftime(@, '%Y-%m') = '2027-01'
Sales this month | strftime(@, '%Y-%m') = '2026-12' | strftime(@, '%Y-%m') = '2027-02'
Sales this month | @ >= '2027-01-01' | @ >= '2027-03-01'
Umsatz im letzten Monat | @ >= '2026-12-01' AND @ < '2027-01-01' | @ >= '2027-02-01' AND @ < '2027-03-01'
Ventes du mois dernier | strftime(@, '%Y-%m') = '2026-12' | strftime(@, '%Y-%m') = '2027-02'
Sales two months ago | strftime(@, '%Y-%m') = '2026-11' | strftime(@, '%Y-%m') = '2027-01'
Sales in the last 3 months | @ >= '2026-10-01' AND @ < '2027-01-01' | @ >= '2026-12-01' AND @ < '2027-03-01'
Sales in the last 3 months | @ >= '2026-10-13' | @ >= '2026-12-15'
Sales in the last 12 months | @ >= '2026-01-01' AND @ < '2027-01-01' | @ >= '2026-03-01' AND @ < '2027-03-01'
Sales in the last 3 months | strftime(@, '%Y-%m') IN ('2026-10', '2026-11', '2026-12') | strftime(@, '%Y-%m') IN ('2026-12', '2027-01', '2027-02')
Sales last quarter | @ >= '2026-10-01' AND @ < '2027-01-01' | stays
Sales by month last year | @ >= '2026-01-01' AND @ < '2027-01-01' | stays
Sales this year | YEAR(@) = 2026 | YEAR(@) = 2027
Sales this year | year = 2026 | year = 2027
Sales year to date | @ BETWEEN '2027-01-01' AND '2027-01-13' | @ BETWEEN '2027-01-01' AND '2027-03-15'
Sales year to date | @ BETWEEN '2026-01-01' AND '2026-12-20' | @ BETWEEN '2027-01-01' AND '2027-02-10'
YTD against last year | @ BETWEEN '2026-01-01' AND '2026-12-20' OR @ BETWEEN '2025-01-01' AND '2025-12-20' | @ BETWEEN '2027-01-01' AND '2027-02-10' OR @ BETWEEN '2026-01-01' AND '2026-02-10'
YTD against last year | YEAR(@) IN (2025, 2026) AND strftime(@, '%m-%d') <= '12-20' | YEAR(@) IN (2026, 2027) AND strftime(@, '%m-%d') <= '02-10'
Month to date | @ >= '2027-01-01' AND @ <= '2027-01-13' | @ >= '2027-03-01' AND @ <= '2027-03-15'
Last month against the same month last year | strftime(@, '%Y-%m') IN ('2026-12', '2025-12') | strftime(@, '%Y-%m') IN ('2027-02', '2026-02')
Sales in the same month last year | strftime(@, '%Y-%m') = '2026-01' | strftime(@, '%Y-%m') = '2026-03'
Sales last week | @ BETWEEN '2027-01-04' AND '2027-01-10' | @ BETWEEN '2027-03-08' AND '2027-03-14'
Sales last week | @ BETWEEN '2026-12-14' AND '2026-12-20' | @ BETWEEN '2027-02-01' AND '2027-02-07'
Sales last week | YEAR(@) = 2026 AND WEEK(@) = 51 | YEAR(@) = 2027 AND WEEK(@) = 5
Sales this week | @ >= '2027-01-11' AND @ <= '2027-01-13' | @ >= '2027-03-15' AND @ <= '2027-03-15'
Sales in the last 7 days of data | @ BETWEEN '2026-12-14' AND '2026-12-20' | @ BETWEEN '2027-02-04' AND '2027-02-10'
Sales in the last 7 days of data | @ > DATE '2026-12-20' - INTERVAL 7 DAY | @ > DATE '2027-02-10' - INTERVAL 7 DAY
Sales in the last 30 days | @ >= '2026-12-14' | @ >= '2027-02-13'
Sales yesterday | @ = '2027-01-12' | @ = '2027-03-14'
Sales last Friday | @ = '2027-01-08' | @ = '2027-03-12'
Which are overdue? | @ < '2027-01-13' | @ < '2027-03-15'
Sales in December 2026 | @ >= '2026-12-01' AND @ < '2027-01-01' | stays
sales in december | strftime(@, '%Y-%m') = '2026-12' | stays
Umsatz im Dezember | strftime(@, '%Y-%m') = '2026-12' | stays
Sales in Q4 | @ >= '2026-10-01' AND @ < '2027-01-01' | stays
Sales in week 51 | @ BETWEEN '2026-12-14' AND '2026-12-20' | stays
Sales on Black Friday | @ = '2026-11-27' | stays
Sales since 2020 | @ >= '2020-01-01' | stays
Sales since 2020 | @ BETWEEN '2020-01-01' AND '2027-01-13' | @ BETWEEN '2020-01-01' AND '2027-03-15'
Sales from 2020 to last month | @ >= '2020-01-01' AND @ < '2027-01-01' | @ >= '2020-01-01' AND @ < '2027-03-01'
Sales from 1 to 20 December | @ BETWEEN '2026-12-01' AND '2026-12-20' | stays
How does 2026 compare with last year? | YEAR(@) IN (2025, 2026) | stays
This year against 2020 | YEAR(@) IN (2020, 2026) | YEAR(@) IN (2020, 2027)
Sales in March this year | strftime(@, '%Y-%m') = '2026-03' | strftime(@, '%Y-%m') = '2027-03'
Sales in the last 3 months of 2026 | @ >= '2026-10-01' AND @ < '2027-01-01' | stays
Sales since the launch | @ BETWEEN '2026-05-19' AND '2026-12-20' | @ BETWEEN '2026-05-19' AND '2027-02-10'
Sales since we changed prices | @ >= '2026-12-01' | stays
Sales since we changed prices | @ BETWEEN '2026-12-01' AND '2026-12-20' | @ BETWEEN '2026-12-01' AND '2027-02-10'
Sales during the advent promotion | @ BETWEEN '2026-12-01' AND '2026-12-20' | stays
Sales so far since we changed prices | @ >= '2026-12-01' | stays
Sales during the promotion this year | @ BETWEEN '2026-12-01' AND '2026-12-20' | stays
Sales during the last month | strftime(@, '%Y-%m') = '2026-12' | strftime(@, '%Y-%m') = '2027-02'
Sales since the start of this month | @ >= '2027-01-01' | @ >= '2027-03-01'
Sales over Christmas | @ BETWEEN '2026-12-14' AND '2026-12-27' | stays
Sales in the winter campaign | @ >= '2026-12-01' AND @ < '2027-01-01' | stays
Which have expired? | @ < '2027-01-13' | @ < '2027-03-15'
Invoices more than 90 days old | @ < '2026-10-15' | @ < '2026-12-15'
Invoices older than 30 days | @ < '2026-12-14' | @ < '2027-02-13'
Last week vs the week of 2 November | @ BETWEEN '2026-12-14' AND '2026-12-20' OR @ BETWEEN '2026-11-02' AND '2026-11-08' | @ BETWEEN '2027-02-01' AND '2027-02-07' OR @ BETWEEN '2026-11-02' AND '2026-11-08'
Last week vs the week of the sale | @ BETWEEN '2026-12-14' AND '2026-12-20' OR @ BETWEEN '2026-11-23' AND '2026-11-29' | @ BETWEEN '2027-02-01' AND '2027-02-07' OR @ BETWEEN '2026-11-23' AND '2026-11-29'
Last week and the one before | @ BETWEEN '2026-12-14' AND '2026-12-20' OR @ BETWEEN '2026-12-07' AND '2026-12-13' | @ BETWEEN '2027-02-01' AND '2027-02-07' OR @ BETWEEN '2027-01-25' AND '2027-01-31'
Umsatz dieses Jahr | @ >= '2026-01-01' | @ >= '2027-01-01'
Sales last month | year = 2026 AND month = 12 | year = 2027 AND month = 2
Sales last month | year = 2026 AND monthname(@) = 'December' | year = 2027 AND monthname(@) = 'February'
Sales this year | sold LIKE '2026%' | sold LIKE '2027%'
Sales last month | YEAR(@) = 2026 AND substr(sold, 6, 2) = '12' | stuck
Sales last year | YEAR(@) = 2027 - 1 | stuck
Sales this month | year = 2026 AND month = 12 | stuck
Orders over 2026 | n > 2026 | stays
Sales in the last 3 months | YEAR(@) = 2026 AND MONTH(@) BETWEEN 10 AND 12 | stuck
Sales last month | strftime(@, '%m/%Y') = '12/2026' | strftime(@, '%m/%Y') = '02/2027'
Sales last month | strftime(@, '%m/%Y') >= '12/2026' | stuck
Sales last month | strftime(@, '%Y-%d') = '2026-12' | stuck
Sales last week | sold = '2027-W01' | stuck
Sales last month | YEAR(@) * 100 + MONTH(@) = 202612 AND strftime(@, '%w') = '1' | YEAR(@) * 100 + MONTH(@) = 202702 AND strftime(@, '%w') = '1'
Sales this quarter | YEAR(@) || '-Q' || QUARTER(@) = '2026-Q4' | YEAR(@) || '-Q' || QUARTER(@) = '2027-Q1'
Sales last month | epoch(@) >= 1796083200 | stuck
Sales last month | strftime(@, '%Y-%m') = '2023-05' | stuck
"""


def test_each_way_to_write_a_period(later):
    cases = [line.split(" | ") for line in CASES.strip().splitlines()]
    got = [(question, sql, later((question, sql))) for question, sql, _ in cases]
    wrong = [one for one, case in zip(got, cases, strict=True) if one[2] != case[2]]
    assert not wrong, "\n".join(map(str, wrong))


DECEMBER, NOVEMBER = (f"strftime(@, '%Y-%m') = '2026-{month}'" for month in (12, 11))
BOTH = "strftime(@, '%Y-%m') IN ('2026-12', '2025-12')"


@pytest.mark.parametrize(
    ("first", "follow_up", "sql", "expected"),
    [
        ("Sales last month", "and the large ones?", f"{DECEMBER} AND n > 5", "'2027-02'"),
        ("Sales in December 2026", "and the large ones?", f"{DECEMBER} AND n > 5", STAYS),
        ("Sales last month", "and the month before?", NOVEMBER, "'2027-01'"),
        ("Sales in December 2026", "and the month before?", NOVEMBER, STAYS),
        ("Sales in December 2026", "and the previous month?", NOVEMBER, STAYS),
        ("Sales in December 2026", "compare with last year", BOTH, STAYS),
        ("Sales last month", "compare with last year", BOTH, "('2027-02', '2026-02')"),
        ("Sales last month", "Sales before we moved", "@ < '2026-12-01'", STAYS),
        ("Sales last month", "Sales during the campaign", f"{DECEMBER} AND n > 5", STAYS),
        ("Sales last month", "and in November?", NOVEMBER, STAYS),
        ("Sales in December 2026", "Large sales last month", f"{DECEMBER} AND n > 5", "'2027-02'"),
    ],
)
def test_a_follow_up_inherits(later, first, follow_up, sql, expected):
    assert expected in later((first, DECEMBER), (follow_up, sql))


def test_names_of_columns_and_rows_move_with_their_periods(later):
    form = (
        "SELECT SUM(n) FILTER (YEAR(@) = {0}) AS sales_{0}, SUM(n) FILTER (YEAR(@) = {1}) "
        "AS sales_{1} FROM t ORDER BY sales_{0}"
    )
    assert later(("This year and last year", form.format(2026, 2025))) == form.format(2027, 2026)
    form = "SELECT '{1}' AS label, SUM(n) FROM t WHERE strftime(@, '%Y-%m') = '{0}'"
    asked = ("Sales last month", form.format("2026-12", "December 2026"))
    assert later(asked) == form.format("2027-02", "February 2027")
    weekly = "SELECT SUM(n) AS dec_14_20 FROM t WHERE @ BETWEEN '2026-12-14' AND '2026-12-20'"
    assert 'AS "1 Feb 2027 to 7 Feb 2027" FROM' in later(("Sales last week", weekly))
    both = (
        "SELECT CASE WHEN @ >= '{}' THEN '{}' ELSE '{}' END, SUM(n) FROM t "
        "WHERE @ BETWEEN '{}' AND '{}' GROUP BY 1"
    )
    old = both.format("2026-12-14", "14-20 Dec", "7-13 Dec", "2026-12-07", "2026-12-20")
    moved = later(("The latest week and the week before", old))
    assert "THEN '1 Feb 2027 to 7 Feb 2027' ELSE '25 Jan 2027 to 31 Jan 2027'" in moved
    by_itself = "SELECT SUM(n) AS sales_2027 FROM t WHERE YEAR(@) = YEAR(CURRENT_DATE)"
    assert later(("Sales this year", by_itself)) == by_itself.replace("sales_2027", "sales")


def test_a_name_for_the_old_files_period_goes(later):
    sql = "SELECT sold, SUM(n) AS february_sales FROM t GROUP BY 1 ORDER BY february_sales"
    assert later(("Sales by kind", sql)) == sql.replace("february_", "")
    assert later(("Sales", "SELECT SUM(n) AS q1_sales FROM t WHERE sold = 'Q1'")) == STAYS


def test_a_divisor_that_is_the_periods_length_moves_with_it(later):
    form = "SELECT SUM(n) / {} FROM t WHERE @ BETWEEN '{}' AND '{}'"
    for old, new in (("31", "28"), ("31.0", "28.0"), ("1000", "1000")):
        asked = ("Daily sales last month", form.format(old, "2026-12-01", "2026-12-31"))
        assert later(asked) == form.format(new, "2027-02-01", "2027-02-28")


def month(day, back=0):
    for _ in range(back):
        day = day.replace(day=1) - timedelta(1)
    return day.replace(day=1)


def quarter(day):
    return month(day, (day.month - 1) % 3)


def monday(day):
    return day - timedelta(day.weekday())


MEANINGS = {
    "last month": lambda day: (month(day, 1), month(day) - timedelta(1)),
    "the last 6 months": lambda day: (month(day, 6), month(day) - timedelta(1)),
    "last quarter": lambda day: (month(quarter(day), 3), quarter(day) - timedelta(1)),
    "last year": lambda day: (date(day.year - 1, 1, 1), date(day.year - 1, 12, 31)),
    "last week": lambda day: (monday(day) - timedelta(7), monday(day) - timedelta(1)),
    "the last 30 days": lambda day: (day - timedelta(29), day),
    "the year to date": lambda day: (date(day.year, 1, 1), day),
    "the month to date": lambda day: (month(day), day),
    "this week so far": lambda day: (monday(day), day),
    "yesterday": lambda day: (day - timedelta(1),) * 2,
}


def test_whatever_the_day_it_gives_what_asking_afresh_would(later):
    chance, wrong = random.Random(1), []
    for _ in range(400):
        words, meaning = chance.choice(list(MEANINGS.items()))
        near_an_edge = month(date(2024, 1, 1) + timedelta(chance.randrange(900)))
        then = near_an_edge + timedelta(chance.choice([-1, 0, 1, chance.randrange(28)]))
        now = then + timedelta(chance.randrange(500))
        old, new = ("@ BETWEEN '{}' AND '{}'".format(*meaning(day)) for day in (then, now))
        days = [(str(day), str(day - timedelta(chance.randrange(4)))) for day in (then, now)]
        got = later((f"Sales in {words}", old), then=days[0], now=days[1])
        if got != (STAYS if new == old else new):
            wrong.append((words, *days, old, got))
    assert not wrong, "\n".join(map(str, wrong))


# The real table's one row is of 13 January 2026, which is where its data ends.
EXPORTS = """
Overdue as of 13 January | @ < '2026-01-13' | export
Overdue as of 2 January 2026 | @ < '2026-01-02' | stays
I exported this on 20 January. What is over 14 days old? | @ < '2026-01-06' | export
Today is 20 January 2026. Sales this month | @ BETWEEN '2026-01-01' AND '2026-01-20' | export
Was war am 13. Januar 2026 überfällig? Da habe ich den Export gemacht | @ < '2026-01-13' | export
Who is late? | @ < '2026-01-13' | export
What have we exported since 10 January? | @ >= '2026-01-10' | stays
Sales before 13 January | @ < '2026-01-13' | stays
Sales in January, as of 13 January | @ BETWEEN '2026-01-01' AND '2026-01-13' | stuck
"""


@pytest.mark.parametrize("case", EXPORTS.strip().splitlines())
def test_which_date_is_the_exports_day(case, database):
    question, condition, expected = case.split(" | ")
    sql = f"SELECT SUM(n) FROM t WHERE {condition}".replace("@", "sale_date")
    answer = Answer(question, "answered", "", (Evidence("", Result(sql, (), (), 0)),))
    turn = Turn(answer, (MemoryRecord(Question(question), sql=sql),))
    timing = deciding.timings_of(turn, [], database)[sql]
    assert (timing.anchor or (STUCK if timing.is_stuck else STAYS)) == expected
