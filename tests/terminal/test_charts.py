"""Which chart a result gets, and that none of them misleads."""

import random
import re
from contextlib import closing
from io import BytesIO
from pathlib import Path

import pytest
import xlsxwriter
from groq_mock import query, say

from agent_ama.answering.direct import answer_sql
from agent_ama.errors import AmaError
from agent_ama.events import Evidence, Result
from agent_ama.meaning.data_facts import DataFacts
from agent_ama.outputs.charts import image
from agent_ama.outputs.charts.excel import ChartData
from agent_ama.outputs.charts.model import FALL, KINDS
from agent_ama.outputs.drawing import planned
from agent_ama.settings import Settings
from agent_ama.terminal import text_chart
from database import initialize_database

# A sale a day in each of three regions, worth 10, 20 and 30, from 1 January 2023 to 10 March 2024.
SALES = """
CREATE TABLE sales (day TEXT, region TEXT, customer INTEGER, amount REAL, budget REAL, currency TEXT);
WITH RECURSIVE d(day) AS (SELECT '2023-01-01' UNION ALL SELECT date(day, '+1 day') FROM d WHERE day < '2024-03-10'),
  r(region, n) AS (VALUES ('East', 1), ('North', 2), ('West', 3))
INSERT INTO sales SELECT day, region, strftime('%d', day), 10 * n, 25, 'EUR' FROM d, r;
"""
REGIONS = ("East", "North", "West")
YEAR, MONTH, BOTH = (f"strftime('{form}', day)" for form in ("%Y", "%m", "%Y-%m"))
BY_REGION = "SELECT region, SUM(amount) AS revenue FROM sales GROUP BY 1"
BY_MONTH = f"SELECT {BOTH} AS month, SUM(amount) AS revenue FROM sales GROUP BY 1"


@pytest.fixture
def sales(make_db):
    return make_db(SALES, "sales.db")


@pytest.fixture
def facts(sales):
    with closing(initialize_database([sales], Settings())) as database:
        database.schema()
        yield DataFacts(database)


@pytest.fixture
def chart(facts):
    def make(sql, kind=None, question=""):
        return planned(question, Evidence("", facts.database.run(sql)), kind, facts)

    return make


def values(panel):
    return {series.name: list(series.values) for series in panel.series}


def test_like_measures_share_an_axis_and_others_get_their_own(chart):
    sql = """SELECT region, SUM(budget) AS budget, SUM(amount) AS actual, SUM(amount) - SUM(budget) AS gap,
        100 * SUM(amount) / SUM(budget) AS used_pct FROM sales WHERE day < '2023-01-11' GROUP BY 1"""
    assert list(map(values, chart(sql).panels)) == [
        {"budget": [250, 250, 250], "actual": [300, 200, 100]},
        {"gap": [50, -50, -150]},
        {"used %": [120, 80, 40]},
    ]
    asked = chart(sql, question="How are we doing against budget?")
    assert [panel.label for panel in asked.panels] == ["budget and actual"]
    assert list(asked.notes) == ["Not drawn: gap and used %."]


@pytest.mark.parametrize(
    "other",
    ["COUNT(*) * 9", "AVG(amount) * 400", "SUM(amount) / 1000"],
)
def test_a_count_an_average_or_another_scale_stays_off_the_axis(chart, other):
    sql = f"SELECT {BOTH} AS month, SUM(amount) AS revenue, {other} AS other FROM sales GROUP BY 1"
    assert all(len(panel.series) == 1 for panel in chart(sql).panels)


@pytest.mark.parametrize(
    ("sql", "question"),
    [
        (f"SELECT {MONTH} AS month, {YEAR} AS year, SUM(amount) FROM sales GROUP BY 1, 2", ""),
        (f"SELECT {YEAR} AS year, {MONTH} AS month, SUM(amount) FROM sales GROUP BY 1, 2", "2024 vs 2023"),
        (BY_MONTH, "This year against last year"),
        (f"""SELECT {MONTH} AS month, SUM(CASE WHEN {YEAR} = '2023' THEN amount END) AS last_year,
            SUM(CASE WHEN {YEAR} = '2024' THEN amount END) AS this_year FROM sales GROUP BY 1""", ""),
    ],
)  # fmt: skip
def test_years_lie_over_one_another_and_only_the_incomplete_month_is_marked(chart, sql, question):
    drawn = chart(sql, question=question)
    before, now = drawn.panels[0].series
    assert drawn.starred_names[:4] == ["Jan", "Feb", "Mar*", "Apr"]
    assert (before.values[:4], before.partial) == ([1860, 1680, 1860, 1800], set())
    assert (now.values[:4], now.partial) == ([1860, 1740, 600, None], {2})
    assert drawn.notes == ("* March 2024 is incomplete: the data ends on 10 March 2024.",)


@pytest.mark.parametrize(
    ("period", "last"),
    [
        (f"{BOTH} AS month", "Mar 2024*"),
        (f"{YEAR} AS year", "2024*"),
        (f"{YEAR} || '-Q' || (({MONTH} + 2) / 3) AS quarter", "Q1 2024*"),
        ("strftime('%Y-%W', day) AS week", "2024-10"),  # The data ends on a Sunday.
        ("day", "2024-03-10"),
    ],
)
def test_the_last_period_is_starred_if_incomplete(chart, period, last):
    *_, before, name = chart(f"SELECT {period}, SUM(amount) FROM sales GROUP BY 1").starred_names
    assert name == last and "*" not in before


@pytest.mark.parametrize(
    ("period", "where", "starred", "note"),
    [
        (BOTH, "s.day >= '2023-10-20' AND s.day < '2024-02-01'", ["Oct 2023*"], "the period asked for starts on 20 October 2023"),
        (BOTH, "day >= '2023-10-01' AND day < '2024-02-01' AND region = 'East'", [], None),
        (MONTH, "day >= (SELECT date(MAX(day), 'start of month', '-4 months') FROM sales)", ["Mar 2024*"], "the data ends on 10 March 2024"),
        (BOTH, "'2023-10-20' <= strftime('%Y-%m-%d', day) AND day < '2024-02-01'", ["Oct 2023*"], "starts on 20 October 2023"),
        (BOTH, "day < '2024-02-01' AND region IN (SELECT region FROM sales WHERE day > '2023-11-15')", [], None),
        (MONTH, "day BETWEEN '2023-02-15' AND '2024-02-14'", [], None),
        (MONTH, f"{MONTH} <= '02'", [], None),
        (MONTH, "day >= '2023-01-01'", [], "the rows run from 1 January 2023 to 10 March 2024"),
        (MONTH, "1 = 1", [], "the rows run from 1 January 2023 to 10 March 2024"),
    ],
)  # fmt: skip
def test_months_that_a_filter_cuts_or_that_name_no_year(chart, period, where, starred, note):
    drawn = chart(f"SELECT {period} AS month, SUM(amount) FROM sales s WHERE {where} GROUP BY 1")
    assert [name for name in drawn.starred_names if "*" in name] == starred
    assert [note in one for one in drawn.notes] == ([True] if note else [])


CUTOFF = "WITH c AS (SELECT date(MAX(day), '-26 days') AS cutoff FROM sales)"
MONTHLY = f"SELECT {BOTH} AS month, SUM(amount) FROM"


@pytest.mark.parametrize(
    ("sql", "starred"),
    [
        (f"{CUTOFF} {MONTHLY} sales, c WHERE day <= cutoff AND region = 'East'", ["Feb 2024*"]),
        (f"{CUTOFF} {MONTHLY} sales s JOIN c ON s.day <= c.cutoff", ["Feb 2024*"]),
        (f"{CUTOFF} {MONTHLY} sales s LEFT JOIN c ON s.day <= c.cutoff", ["Mar 2024*"]),
        (f"WITH c AS (SELECT day AS last FROM sales WHERE day = '2023-06-12' LIMIT 1) {MONTHLY} sales, c WHERE day <= last", ["Jun 2023*"]),
        (f"WITH t AS (SELECT * FROM sales WHERE day >= '2023-03-15') {MONTHLY} t WHERE day < '2023-06-10'", ["Mar 2023*", "Jun 2023*"]),
        (f"{MONTHLY} sales WHERE (day < '2023-06-10' AND region = 'East') OR (day < '2023-06-10' AND amount > 25)", ["Jun 2023*"]),
        (f"{MONTHLY} sales WHERE day < '2023-06-10' OR region = 'South'", ["Jun 2023*"]),
        (f"{MONTHLY} sales WHERE day < '2023-02-15' OR day BETWEEN '2024-01-01' AND '2024-02-14'", ["Feb 2023*", "Feb 2024*"]),
        (f"{MONTHLY} sales WHERE day < '2023-07-01' AND (strftime('%w', day) = '1' OR strftime('%w', day) = '4')", []),
        (f"{MONTHLY} sales WHERE day < '2023-07-01' AND (customer < 10 OR region = 'South')", []),
    ],
)  # fmt: skip
def test_a_cutoff_is_seen_through_joins_steps_and_alternatives(chart, sql, starred):
    assert [name for name in chart(f"{sql} GROUP BY 1").starred_names if "*" in name] == starred


def test_a_change_on_an_incomplete_month_is_marked_too(chart):
    drawn = chart(
        f"""WITH m AS (SELECT {MONTH} AS month,
        SUM(amount) FILTER (WHERE day >= '2023-01-01' AND day < '2024-01-01') AS was,
        SUM(amount) FILTER (WHERE day >= '2024-01-01' AND day < '2025-01-01') AS now FROM sales GROUP BY 1)
        SELECT *, 100 * (now - was) / was AS change_pct FROM m"""
    )
    marks = [[one.partial for one in panel.series] for panel in drawn.panels]
    assert marks == [[set(), {2}], [{2}]]


def test_each_cohort_has_a_line(chart):
    drawn = chart(
        """SELECT column1 AS cohort, column2 AS months_since, column3 AS cohort_size, column4 AS retention_pct
        FROM (VALUES ('2023-02', 0, 50, 100), ('2023-01', 0, 80, 100), ('2023-01', 2, 80, 45),
        ('2023-01', 1, 80, 60), ('2023-02', 1, 50, 70))"""
    )
    assert (drawn.kind, drawn.names) == ("line", ["0", "1", "2"])
    assert list(map(values, drawn.panels)) == [
        {"Jan 2023": [100, 60, 45], "Feb 2023": [100, 70, None]}
    ]


def test_months_across_become_an_axis_and_a_sheets_currency_its_unit(piped):
    Path("plan.csv").write_text(
        "Budget 2026 (EUR)\n\nTeam,Jan 2026,Feb 2026,Mar 2026\nSales,10,20,30\nIT,5,5,8\n"
    )
    shown = piped("/sql FROM plan", "/chart", '/sql SELECT Team, "Mar 2026" AS budget FROM plan', "/chart",
                  '/sql SELECT Team, "Mar 2026" / 1000 AS cost FROM plan', "/chart", db="plan.csv").stdout  # fmt: skip
    assert "● Sales   ■ IT" in shown and "Budget (EUR) by team" in shown and "Cost by team" in shown


def test_a_pie_of_the_largest_shows_the_rest_too(chart):
    for sql in (f"{BY_REGION} ORDER BY 2 DESC LIMIT 2", f"{BY_REGION} HAVING revenue > 5000",
                f"WITH r AS ({BY_REGION}) SELECT region, revenue FROM r ORDER BY 2 DESC LIMIT 2"):  # fmt: skip
        drawn = chart(sql, "pie")
        assert drawn.names == ["West", "North", "All others"]
        assert drawn.panels[0].known == [13050, 8700, 4350]


@pytest.mark.parametrize(
    ("sql", "kind", "reason"),
    [
        ("SELECT region, SUM(amount - budget) FROM sales GROUP BY 1", "pie", "negative"),
        ("SELECT region, AVG(amount) AS x FROM sales GROUP BY 1", "pie", "do not add up"),
        ("SELECT region, SUM(amount) / COUNT(*) AS x FROM sales GROUP BY 1", "pie", "do not add up"),
        ("WITH m AS (SELECT region, MAX(amount) AS x FROM sales GROUP BY 1) SELECT * FROM m", "pie", "do not add up"),
        ("SELECT region, COUNT(DISTINCT customer) FROM sales GROUP BY 1", "pie", "overlap"),
        (f"SELECT region, revenue FROM ({BY_REGION} LIMIT 2)", "pie", "only some"),
        ("SELECT region, SUM(budget) AS budget, SUM(amount) AS actual FROM sales GROUP BY 1", "stacked", "not parts"),
        (f"SELECT {YEAR} AS year, region, AVG(amount) FROM sales GROUP BY 1, 2", "stacked", "do not add up"),
        (f"SELECT {YEAR} AS year, region, SUM(amount) FROM sales GROUP BY 1, 2 LIMIT 5", "shares", "only some"),
        (BY_REGION, "stacked", "second breakdown"),
        (BY_REGION, "line", "dates or periods"),
    ],
)  # fmt: skip
def test_a_kind_that_would_mislead_is_refused(chart, sql, kind, reason):
    with pytest.raises(AmaError, match=reason):
        chart(sql, kind)


def test_shares_come_to_a_hundred_in_each_bar(chart):
    drawn = chart(f"SELECT {YEAR} AS year, region, SUM(amount) FROM sales GROUP BY 1, 2", "shares")
    shares = {name: [round(v, 1) for v in each] for name, each in values(drawn.panels[0]).items()}
    assert shares == {"East": [16.7, 16.7], "North": [33.3, 33.3], "West": [50, 50]}


def test_a_waterfall_runs_from_one_end_to_the_other(facts):
    steps = Result("SELECT 1", ("part", "was", "change"), (("North", 9, -150), ("West", 1, 30)), 2)
    drawn = planned("", Evidence("", steps, ends=(("May", 100), ("June", -20))), None, facts)
    assert drawn.names == ["May", "North", "West", "June"]
    assert [bar[:3] for bar in drawn.falls()] == [
        (0, 100, "100"), (-50, 100, "-150"), (-50, -20, "+30"), (-20, 0, "-20")
    ]  # fmt: skip
    tall = planned("", Evidence("", steps, ends=(("May", 9000), ("June", 8880))), None, facts)
    assert tall.notes == ["Only the change is drawn: from 9,000 (May) to 8,880 (June)."]
    assert [bar[:3] for bar in tall.falls()] == [
        (-150, 0, "-150"), (-150, -120, "+30"), (-120, 0, "-120")
    ]  # fmt: skip
    fall = planned("", Evidence("", steps, ends=(("May", 420), ("June", 300))), None, facts)
    assert (fall.falls()[0][:2], fall.falls()[-1][:2]) == ((0, 420), (0, 300))


def test_a_line_is_broken_where_rows_are_missing(chart):
    drawn = chart(
        "SELECT day, SUM(amount) FROM sales WHERE day < '2023-01-05' OR day = '2023-02-01' GROUP BY 1"
    )
    assert drawn.stretches(drawn.panels[0].series[0]) == [[0, 1, 2, 3], [4]]


@pytest.mark.parametrize(
    ("sql", "kind", "drawn"),
    [
        (BY_REGION, "", "West   13,050 ███"),
        (BY_REGION, "pie", "West   13,050  50.0% ███"),
        (BY_REGION, "waterfall", "Total   26,100 ███"),
        (BY_MONTH, "", "Mar 2024*"),
        (f"SELECT {YEAR} AS year, region, SUM(amount) FROM sales GROUP BY 1, 2", "stacked bars", "▓ 3,650 ▓"),
        ("SELECT NULLIF(amount, 10) AS a, customer * 1.5 AS b FROM sales", "", "Left out 435 rows"),
        ("SELECT amount FROM sales", "", "10 to 11  435"),
        ("SELECT region, -SUM(amount) AS loss FROM sales GROUP BY 1", "", "-13,050 ▒▒"),
    ],
)  # fmt: skip
def test_each_kind_is_drawn_and_saved(piped, sales, sql, kind, drawn):
    done = piped(f"/sql {sql}", f"/chart {kind}", "/chart c.svg", db=sales)
    assert drawn in done.stdout and done.status == 0 and "<svg" in Path("c.svg").read_text("utf-8")


def test_another_kind_is_asked_for_in_words_and_costs_no_call(piped, groq, sales):
    groq.script(query(BY_MONTH), say("It is steady."), say("MISSING: pies"))
    done = piped("Plot revenue by month", "make it a pie chart", "as a line instead", "bars instead, please",
                 "save the chart as c.png", "Show me pies", db=sales)  # fmt: skip
    line, pie, again, bars = done.stdout.split("Revenue (EUR) by month\n")[1:]
    assert line == again and "●" in line and "7.1%" in pie and re.search(r"Mar 2024\* +600 ░", bars)
    assert len(groq.requests) == 3 and Path("c.png").read_bytes().startswith(b"\x89PNG")


def test_any_result_is_drawn_or_refused_with_a_reason(facts):
    chance, drawn = random.Random(5), set()
    makers = {
        "month": lambda: f"202{chance.randint(3, 4)}-{chance.randint(1, 12):02}",
        "day": lambda: f"2024-02-{chance.randint(1, 31):02}",
        "year": lambda: chance.randint(2022, 2024),
        "quarter": lambda: chance.randint(0, 4),
        "week": lambda: f"2024-{chance.randint(1, 20):02}",
        "cohort": lambda: f"Jan 202{chance.randint(0, 4)}",
        "name": lambda: chance.choice(["", "_a", "$x$", "=A1", "测\x00", "<r>x</r>", "x" * 99, 4]),
        "kind": lambda: chance.choice("abcdefghijklmnop"),
        "amount": lambda: chance.choice([0, 1e-7, 5, 12.5, 1e15, float("inf")]),
        "cost": lambda: chance.uniform(-9, 99),
        "sales": lambda: chance.randint(0, 99),
        "zero": lambda: 0,
    }
    for _ in range(500):
        names = chance.choices(list(makers), k=chance.randint(1, 4))
        rows = tuple(
            tuple(None if chance.random() < 0.1 else makers[name]() for name in names)
            for _ in range(chance.choice((1, 2, 3, 5, 8, 70)))
        )
        evidence = Evidence("", Result(None, tuple(names), rows, len(rows)))
        try:
            drawing = planned("", evidence, chance.choice((None, None, *KINDS)), facts)
        except AmaError:
            continue
        lines = list(text_chart.draw(drawing, 80, is_plain=False))
        assert lines[1:] and not any("\x00" in line.plain for line in lines)
        with xlsxwriter.Workbook(BytesIO(), {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            for native, _ in ChartData(book, sheet).charts(drawing):
                sheet.insert_chart(0, 0, native)
        if drawing.kind not in drawn:
            image.save(drawing, BytesIO(), "svg")
        drawn.add(drawing.kind)
    assert drawn == set(KINDS)


WINTER = "FROM sales WHERE day >= '2023-11-01' GROUP BY 1"


@pytest.mark.parametrize("order", ["MIN(day)", "1", "2 DESC"])
def test_months_without_a_year_run_on_across_its_end(chart, order):
    drawn = chart(f"SELECT {MONTH} AS month, SUM(amount) AS revenue {WINTER} ORDER BY {order}")
    assert drawn.starred_names == ["Nov 2023", "Dec 2023", "Jan 2024", "Feb 2024", "Mar 2024*"]
    assert values(drawn.panels[0]) == {"revenue": [1800, 1860, 1860, 1740, 600]}


def test_weeks_and_stored_months_run_on_too_but_seasons_keep_the_calendar(chart):
    weeks = chart(f"SELECT 0 + strftime('%W', day) AS week, SUM(amount) {WINTER}")
    assert weeks.names[7:11] == ["51", "52", "1", "2"]
    stored = (
        "SELECT column1 AS month, column2 AS cost FROM (VALUES ('Nov', 5), ('Dec', 6), ('Jan', 7))"
    )
    assert chart(stored).names == ["Nov", "Dec", "Jan"]
    seasons = chart(f"SELECT {MONTH} AS month, SUM(amount) FROM sales GROUP BY 1 ORDER BY 2")
    assert seasons.names[:3] == ["Jan", "Feb", "Mar"]


@pytest.mark.parametrize("name", ["'Total'", "'All regions'", "'Gesamt'", "NULL"])
@pytest.mark.parametrize("kind", [None, "pie"])
def test_a_total_is_no_category_whatever_it_is_called(chart, name, kind):
    drawn = chart(f"{BY_REGION} UNION ALL SELECT {name}, SUM(amount) FROM sales", kind)
    assert sorted(drawn.names) == ["East", "North", "West"]


def test_a_rollup_is_named_in_the_table_and_left_out_of_the_sentence_and_the_chart(piped):
    Path("t.csv").write_text("firm,amount\nEast,10\nWest,25\n,5\n")
    sql = "SELECT firm, SUM(amount) AS amount FROM t GROUP BY ROLLUP (firm)"
    told, drawn = piped(f"/sql {sql}", "/chart pie", db="t.csv").stdout.split("Amount by firm")
    assert "is 25 for West, 10 for East and 5 for (no firm)" in told
    assert re.search(r"Total +40", told) and "40" not in drawn and "62.5%" in drawn


def test_a_firm_called_total_is_drawn(chart):
    sql = (
        "SELECT column1 AS firm, column2 AS sales FROM (VALUES ('Total', 9), ('BP', 5), ('Eni', 1))"
    )
    assert chart(sql).names == ["Total", "BP", "Eni"]


def test_a_pivots_total_is_no_series(chart):
    parts = ", ".join(f"SUM(amount) FILTER (WHERE region = '{r}') AS {r}" for r in REGIONS)
    drawn = chart(f"SELECT {YEAR} AS year, {parts}, SUM(amount) AS total FROM sales GROUP BY 1")
    assert [panel.legend for panel in drawn.panels] == [list(REGIONS)]


def test_the_measure_that_was_asked_about_is_drawn_alone_and_its_losses_are_red(chart):
    sql = "SELECT region, SUM(budget) AS sales, SUM(amount - 15) AS profit FROM sales GROUP BY 1"
    drawn = chart(sql, question="Where do we make a profit?")
    assert list(map(values, drawn.panels)) == [{"profit": [6525, 2175, -2175]}]
    assert [drawn.shade(drawn.panels[0], 0, at) == FALL for at in range(3)] == [False, False, True]


def test_a_cohorts_size_is_only_the_base_of_its_retention(chart):
    sql = """WITH sizes AS (SELECT COUNT(*) AS customers FROM sales WHERE day < '2023-01-11')
        SELECT IIF(region = 'West', '2023-02', '2023-01') AS cohort, customer AS months_since, customers, COUNT(*) AS back
        FROM sales, sizes WHERE day < '2023-04-01' AND customer IN (1, 31) GROUP BY 1, 2, 3"""
    (panel,) = chart(sql, question="How many customers return?").panels
    assert panel.figures(panel.known) == ["20.0%", "13.3%", "10.0%", "6.7%"]


@pytest.mark.parametrize("signs", [(1,), (1, -1)])
def test_a_long_tail_does_not_crush_a_histogram(facts, signs):
    chance = random.Random(1)
    rows = tuple((chance.choice(signs) * chance.lognormvariate(4, 1.6),) for _ in range(900))
    drawn = planned("", Evidence("", Result(None, ("sales",), rows, len(rows))), None, facts)
    counts, start = drawn.panels[0].known, float(drawn.names[-1].split()[0].replace(",", ""))
    assert sum(counts) == 900 and max(counts) < 600
    assert counts[-1] == sum(value >= start for (value,) in rows)


def test_an_axis_says_what_a_percentage_is_of(chart):
    drawn = chart("SELECT region, 100 * AVG(customer > 9) AS percent FROM sales GROUP BY 1")
    assert drawn.panels[0].label.startswith("share of sales that have")


def test_a_histogram_states_its_middle(chart):
    drawn = chart("SELECT amount FROM sales WHERE day >= '2024-01-01'")
    assert drawn.finding == "Amount: 20 or less for 67% of sales from 2024 on"


def test_a_kind_that_is_lacking_gets_the_nearest_and_says_so(chart):
    drawn = chart(BY_REGION, "funnel")
    assert drawn.names == ["West", "North", "East"]
    assert drawn.notes == ("There is no funnel chart, so this is drawn as bars.",)


def test_a_daily_axis_has_the_year(chart):
    drawn = chart("SELECT day, SUM(amount) FROM sales WHERE day LIKE '2023-05-1%' GROUP BY 1")
    image.save(drawn, picture := BytesIO(), "svg")
    assert picture.getvalue().count(b"<!-- 2023 -->") > 2


def test_a_figure_is_not_stacked_on_one_that_includes_it(chart):
    form = "SELECT region, {}, SUM(amount - budget / 9) AS profit FROM sales GROUP BY 1"
    with pytest.raises(AmaError, match="may include the other"):
        chart(form.format("SUM(amount) AS revenue"), "stacked")
    parts = chart(form.format("SUM(budget) AS cost").replace(" / 9", " * 0"), "stacked")
    assert list(values(parts.panels[0])) == ["cost", "profit"]


def test_a_fraction_is_drawn_as_the_percentage_that_it_is_called(chart):
    form = "SELECT region, {} SUM(amount) / SUM(budget) AS pct_used FROM sales GROUP BY 1"
    assert values(chart(form.format("")).panels[0]) == {"% used": [120, 80, 40]}
    assert values(chart(form.format("100 *")).panels[0]) == {"% used": [120, 80, 40]}


def test_a_mistyped_date_in_the_future_does_not_hide_an_incomplete_month(piped, groq, make_db):
    slip = "INSERT INTO sales (day, amount) VALUES ('2124-03-01', 1);"
    sql = BY_MONTH.replace("GROUP", "WHERE day < '2025-01-01' GROUP")
    note = "data ends on 10 March 2024"
    assert note in piped(f"/sql {sql}", "/chart", db=make_db(SALES + slip, "a.db")).stdout
    groq.script(query(sql, answer="Here."))
    small = make_db(f"{SALES} DELETE FROM sales WHERE region <> 'East'; {slip}", "b.db")
    assert note in piped("Revenue by month", db=small).stdout


@pytest.mark.parametrize("year", ["2024", "(SELECT MAX(year_id) FROM sales)"])
def test_a_month_that_is_stored_beside_its_date_is_marked_and_noted(make_db, open_db, year):
    parts = f"""ALTER TABLE sales ADD month_id INTEGER; ALTER TABLE sales ADD year_id INTEGER;
        UPDATE sales SET month_id = {MONTH}, year_id = {YEAR};"""
    database = open_db(make_db(SALES + parts))
    before = "2023" if year == "2024" else f"{year} - 1"
    sql = f"""SELECT month_id AS month, SUM(CASE WHEN year_id = {year} THEN amount END) AS this_year,
        SUM(CASE WHEN year_id = {before} THEN amount END) AS last_year FROM sales GROUP BY 1"""
    answer = answer_sql(sql, database)
    assert answer.notes == ("The data ends on 10 March 2024, so March 2024 is incomplete.",)
    drawn = planned("", answer.evidence[0], None, DataFacts(database))
    assert drawn.starred_names[:4] == ["Jan", "Feb", "Mar*", "Apr"]
    marks = {one.name: one.partial for one in drawn.panels[0].series}
    assert marks == {"this year": {2}, "last year": set()}
    earlier = "SELECT month_id, SUM(amount) FROM sales WHERE year_id = 2023 GROUP BY 1"
    answer = answer_sql(earlier, database)
    assert not (answer.notes or planned("", answer.evidence[0], None, DataFacts(database)).notes)
