"""`/drivers`: the right cause or none, parts that add up, and a reason for what it cannot do."""

import math
import random
from datetime import date
from decimal import Decimal

import pytest
from helpers import json_lines
from sales import MONTH, REVENUE, north_halved, sales, stored, total

import main

BY_MONTH = f"SELECT {MONTH} AS month, {REVENUE} AS revenue FROM sales GROUP BY 1"
JOINED = "sales s JOIN customers c ON c.customer_id = s.customer_id"


@pytest.fixture
def opened(groq):
    """The mock fails the test if a model is called."""
    chats = []

    def open_it(rows, engine="sqlite", more=(), **options):
        chats.append(main.open_chat(stored(rows, engine, more), **options))
        return chats[-1]

    yield open_it
    for chat in chats:
        chat.close()


def first_line(answer):
    assert answer.status == "answered", answer.text
    return answer.text.partition("\n")[0]


def ends(answer):
    assert answer.status == "answered", answer.text
    return [figure for _, figure in answer.evidence[-1].ends]


def test_it_follows_sql_and_names_a_cause_in_a_joined_table(piped):
    rows = sales(change=north_halved)
    done = piped(f"/sql {BY_MONTH}", "/drivers", flags=["--json"], db=stored(rows))
    answer = json_lines(done)[-1]
    north = [total(rows, month, lambda sale: sale.region == "North") for month in (5, 6)]
    assert (answer["status"], answer["model_calls"]) == ("answered", 0)
    assert (
        f"from {total(rows, 5):,.2f} in May 2021 to {total(rows, 6):,.2f} in June"
        in answer["answer"]
    )
    assert "What stands out is customer region North, which fell" in answer["answer"]
    assert answer["rows"][0] == pytest.approx(["North", *north, north[1] - north[0]])
    assert "hunter" not in done.stdout


@pytest.mark.parametrize(
    ("change", "cause", "split", "column"),
    [
        (north_halved, "customer region North", "More sales, or larger ones", "From number"),
        (lambda s: s._replace(price=s.price * 2) if s.product_id < 3 else s, "product category Tea", "Price or quantity", "From price"),
        (lambda s: s._replace(quantity=s.quantity * 2) if s.channel == "Web" else s, "channel Web", "More sales, or larger ones", "From size"),
        (lambda s: s._replace(price=s.price / 2) if (s.channel, s.region) == ("Web", "O'West") else s, "customer region O'West with channel Web", "Price or quantity", "From price"),
    ],
)  # fmt: skip
def test_a_cause_is_named_with_the_way_it_moved(opened, change, cause, split, column):
    answer = opened(sales(change=change)).drivers(sql=BY_MONTH)
    named = first_line(answer).partition("What stands out is ")[2].partition(", which")[0]
    assert sorted(named.split(" with ")) == sorted(cause.split(" with "))
    table = next(one for one in answer.evidence if one.title == split)
    row = dict(zip(table.columns, table.rows[0], strict=True))
    effects = {name: abs(effect) for name, effect in row.items() if name.startswith("From ")}
    assert max(effects, key=effects.get) == column


def test_an_average_that_moves_only_by_its_mix(opened):
    rows = sales(change=lambda s: s if s.product_id < 3 or s.sold_on.day % 3 == 0 else None)
    answer = opened(rows).drivers(sql=f"SELECT {MONTH}, AVG(price) FROM sales GROUP BY 1")
    assert "What stands out is product category Cake" in first_line(answer)
    assert "whose weight went from" in first_line(answer)
    before, after = ends(answer)
    assert sum(row[-3] for row in answer.result.rows) == pytest.approx(after - before, rel=0.2)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda s: s, "No one part stands out by more than chance. The change is within the usual"),
        (lambda s: s._replace(price=s.price * 2), "Everything moved alike"),
    ],
)
def test_no_cause_is_claimed_where_there_is_none(opened, change, said):
    answer = opened(sales(0, change=change)).drivers(sql=BY_MONTH)
    assert said in answer.text.replace("\n", " ") and not answer.causes
    assert "The largest parts, by" in answer.text


def test_a_large_customer_who_comes_and_goes_is_shown_but_not_blamed(opened):
    rows = sales(2)
    large = [s._replace(customer_id=4, quantity=40) for s in rows[::25] if s.sold_on.month % 2]
    answer = opened(rows + large).drivers(sql=BY_MONTH)
    assert "It lies in customer Firm 004" in first_line(answer)
    assert first_line(answer).endswith("Chance alone could do that.") and not answer.causes


def test_a_large_customer_who_never_left_before_is_the_cause(opened):
    rows = sales(2, months=8)
    large = [s._replace(customer_id=4, quantity=40) for s in rows[::25] if s.sold_on.month < 8]
    assert "What stands out is customer Firm 004" in first_line(
        opened(rows + large).drivers(sql=BY_MONTH)
    )


def test_a_table_of_monthly_totals_is_judged_by_its_earlier_months(groq, make_db):
    chance = random.Random(0)
    rows = ", ".join(
        f"('2021-{month:02}', '{team}', {round(size * chance.gauss(1, 0.02) * (1.5 if (month, team) == (8, 'Legal') else 1))})"
        for month in range(1, 9)
        for team, size in (("Sales", 9000), ("IT", 5000), ("Legal", 2000), ("Post", 1000))
    )
    path = make_db(
        f"CREATE TABLE costs (month TEXT, team TEXT, spent INT); INSERT INTO costs VALUES {rows}"
    )
    with main.open_chat(path) as chat:
        sql = "SELECT month, SUM(spent) FROM costs GROUP BY month"
        assert "What stands out is team Legal, which rose" in first_line(chat.drivers(sql=sql))
        assert "No one part stands out" in first_line(chat.drivers("June", "July", sql=sql))


def test_new_and_lost_customers_are_judged_on_all_the_history(opened):
    absent = {1: {1, 2, 3}, 2: {3}, 3: {4, 5, 6, 7, 8}, 4: {4}}
    rows = [
        s
        for s in sales(months=8, rows=1500)
        if s.sold_on.month not in absent.get(s.customer_id, ())
    ]
    answer = opened(rows).drivers("March", "April", sql=BY_MONTH)
    table = next(one for one in answer.evidence if one.title == "Who came, went and stayed")
    kinds = [("New", 1), ("Came back", 1), ("Lost", 1), ("Away", 1), ("Stayed", 116)]
    assert [row[:2] for row in table.rows] == kinds
    assert table.rows[0][-1] == pytest.approx(total(rows, 4, lambda sale: sale.customer_id == 1))
    assert any("new (1)" in step.text for step in answer.steps) and answer.text.count("\n") < 4


def test_an_incomplete_period_is_left_out_or_compared_like_for_like(opened):
    rows = [sale for sale in sales() if sale.sold_on <= date(2021, 6, 10)]
    chat = opened(rows)
    answer = chat.drivers(sql=BY_MONTH)
    assert ends(answer) == pytest.approx([total(rows, 4), total(rows, 5)])
    assert "June 2021 is left out as incomplete: the data ends on 10 June 2021." in answer.notes
    answer = chat.drivers("June", sql=BY_MONTH)
    assert answer.text.startswith("June 2021 is incomplete")
    assert ends(answer) == pytest.approx(
        [total(rows, 5, lambda s: s.sold_on.day <= 10), total(rows, 6)]
    )


def web(sale):
    return sale.channel == "Web"


ROWS = sales(3, rows=150)
MAY, JUNE = total(ROWS, 5), total(ROWS, 6)
BEST = max(range(1, 7), key=lambda month: total(ROWS, month))
WEB = [total(ROWS, 5, web), total(ROWS, 6, web)]
COUNTS = [sum(s.sold_on.month == month for s in ROWS) for month in (5, 6)]
BUYERS = [len({s.customer_id for s in ROWS if s.sold_on.month == month}) for month in (5, 6)]
REGION = [
    sum(total(ROWS, m, lambda s, r=r: s.region == r) for m in range(1, 7))
    for r in ("North", "South")
]
QUARTERS = [sum(total(ROWS, m) for m in months) for months in ((1, 2, 3), (4, 5, 6))]
SHAPES = [
    (BY_MONTH, "", [MAY, JUNE]),
    (BY_MONTH, "march 2021 vs 2021-05", [total(ROWS, 3), MAY]),
    (BY_MONTH, "Q1 Q2", QUARTERS),
    (BY_MONTH, "quarters", QUARTERS),
    (BY_MONTH, "north South", REGION),
    (f"{BY_MONTH} ORDER BY 2 DESC LIMIT 1", "", [total(ROWS, BEST - 1), total(ROWS, BEST)]),
    (f"SELECT region, {REVENUE} FROM {JOINED} GROUP BY region", "", [MAY, JUNE]),
    (f"SELECT region, {REVENUE} FROM {JOINED} WHERE region IN ('North', 'South') GROUP BY 1", "", REGION),
    (f"SELECT {REVENUE} FROM sales WHERE channel = 'Web' AND sold_on LIKE '2021-06%'", "", WEB),
    (f"SELECT {MONTH} m, {REVENUE} FROM sales WHERE m IN ('2021-02', '2021-05') GROUP BY m", "", [total(ROWS, 2), MAY]),
    (f"SELECT {MONTH} m, {REVENUE} FROM sales WHERE sold_on < '2021-06-15' GROUP BY m", "", [total(ROWS, 4), MAY]),
    (f"SELECT {MONTH}, SUM(CASE WHEN channel = 'Web' THEN quantity * price ELSE 0 END) FROM sales GROUP BY 1", "", WEB),
    (f"SELECT {MONTH}, ROUND({REVENUE} / 1000, 1) AS thousands FROM sales GROUP BY 1", "", [MAY / 1000, JUNE / 1000]),
    (f"SELECT {MONTH}, {REVENUE} AS revenue, COUNT(*) AS all_sales FROM sales GROUP BY 1", "all sales", COUNTS),
    (f"SELECT {MONTH}, COUNT(DISTINCT customer_id) FROM sales GROUP BY 1", "", BUYERS),
    (f"SELECT {MONTH}, {REVENUE} / COUNT(DISTINCT customer_id) FROM sales GROUP BY 1", "", [MAY / BUYERS[0], JUNE / BUYERS[1]]),
    (f"SELECT {MONTH}, 100 * (1 - SUM(quantity * price) FILTER (WHERE channel = 'Web') / {REVENUE}) FROM sales GROUP BY 1", "", [100 - 100 * WEB[0] / MAY, 100 - 100 * WEB[1] / JUNE]),
    (f"WITH t AS (SELECT {MONTH} AS m, quantity * price AS a FROM sales) SELECT m, SUM(a) FROM t GROUP BY m", "", [MAY, JUNE]),
    (f"WITH t AS (SELECT {MONTH} AS m, channel, {REVENUE} AS r FROM sales GROUP BY 1, 2) SELECT m, r, r - LAG(r) OVER (ORDER BY m) FROM t WHERE channel = 'Web'", "", WEB),
    (f"SELECT m, AVG(r) FROM (SELECT {MONTH} AS m, customer_id, {REVENUE} AS r FROM sales GROUP BY 1, 2) GROUP BY m", "", [MAY / BUYERS[0], JUNE / BUYERS[1]]),
    (f"SELECT channel, SUM(CASE WHEN {MONTH} = '2021-05' THEN quantity * price END) AS may, SUM(CASE WHEN {MONTH} = '2021-06' THEN quantity * price END) AS june FROM sales GROUP BY 1", "", [MAY, JUNE]),
]  # fmt: skip


def test_the_answers_own_measure_and_filters_are_kept(opened):
    chat = opened(ROWS)
    for sql, between, expected in SHAPES:
        answer = chat.drivers(*between.split(), sql=sql)
        assert answer.status == "answered", (sql, answer.text)
        assert ends(answer) == pytest.approx(expected), sql
        for evidence in answer.evidence:  # Each table is just what its query gives.
            assert chat.profiler.database.run(evidence.sql).rows == evidence.rows


def test_a_filter_is_in_the_sentence(opened):
    sql = BY_MONTH.replace("GROUP", "WHERE channel = 'Web' GROUP")
    assert "Only where channel is 'Web'." in first_line(opened(ROWS).drivers(sql=sql))


def test_what_cannot_be_taken_apart_gets_the_reason(opened):
    chat = opened(ROWS)
    assert "no figure to work on yet" in chat.drivers().text
    for sql, between, reason in [
        ("SELECT * FROM sales", "", "it has no total, count or average"),
        (f"SELECT {MONTH}, MAX(price) FROM sales GROUP BY 1", "", "comes from one row"),
        (f"SELECT {MONTH}, MEDIAN(price) FROM sales GROUP BY 1", "", "is not a total"),
        (f"{BY_MONTH} UNION ALL SELECT 'all', 1", "", "not one plain query"),
        ("SELECT region, COUNT(*) FROM customers GROUP BY 1", "", "its rows have no date"),
        ("SELECT SUM(absent) FROM sales", "", "no such column"),
        (BY_MONTH, "2019-05 2019-06", "has nothing for May 2019"),
        (BY_MONTH, "2021 June", "overlap"),
        (BY_MONTH, "Atlantis Lemuria", "cannot find two periods or groups"),
    ]:
        answer = chat.drivers(*between.split(), sql=sql)
        assert answer.status == "failed" and reason in answer.text, answer.text


def test_a_key_that_leads_to_two_rows_is_not_followed(opened):
    more = (
        "CREATE TABLE channels (channel TEXT, team TEXT)",
        "INSERT INTO channels VALUES ('Web', 'A'), ('Web', 'B'), ('Shop', 'A'), ('Phone', 'B')",
        "CREATE TABLE sold (sold_on DATE, channel TEXT REFERENCES channels (channel), quantity, price)",
        "INSERT INTO sold SELECT sold_on, channel, quantity, price FROM sales",
    )
    answer = opened(ROWS, more=more).drivers(sql=BY_MONTH.replace("sales", "sold"))
    assert ends(answer) == pytest.approx([MAY, JUNE])
    assert answer.hints == ("Not tried, as it would count some rows twice: channel team.",)


def test_hidden_columns_are_not_tried(opened):
    answer = opened(sales(change=north_halved), hide="region").drivers(sql=BY_MONTH)
    assert "Columns tried" in answer.how
    assert "North" not in str(answer.as_json()) and "region" not in str(answer.as_json())


def untidy(seed):
    """Returns, blanks, keys that lead nowhere, and values on one side only."""
    chance = random.Random(seed)

    def spoil(sale):
        faults = [
            {"price": None},
            {"channel": None},
            {"quantity": -2},
            {"quantity": 0},
            {"customer_id": 500 + seed},
            {"price": Decimal("9999.99")},
        ]
        return sale._replace(**chance.choice(faults)) if chance.random() < 0.08 else sale

    def last(sale):
        return north_halved(
            sale._replace(channel="Fair") if sale.channel == "Phone" and seed % 2 else sale
        )

    rows = sales(seed, months=4, rows=chance.choice([40, 400]), change=last)
    return [*map(spoil, rows), rows[0]._replace(sold_on=date(2021, 4, 30))]


MEASURES = (
    REVENUE,
    "AVG(price)",
    f"{REVENUE} / NULLIF(SUM(quantity), 0)",
    "COUNT(DISTINCT customer_id)",
    "COUNT(*)",
)


def explanations(chat, measures, month=MONTH):
    return [
        chat.drivers(sql=f"SELECT {month} AS month, {m} AS figure FROM sales GROUP BY 1")
        for m in measures
    ]


@pytest.mark.parametrize("seed", range(6))
def test_the_parts_always_add_up(opened, seed):
    chat = opened(untidy(seed))
    for measure, answer in zip(MEASURES, explanations(chat, MEASURES), strict=True):
        truth = chat.tools.query(
            f"SELECT 1.0 * {measure} FROM sales WHERE sold_on >= '2021-03' GROUP BY {MONTH}"
        )
        (before,), (after,) = truth["rows"]
        assert ends(answer) == pytest.approx([before, after])
        for table in (one for one in answer.evidence if one.columns[-1] == "Change"):
            assert math.fsum(row[-1] for row in table.rows) == pytest.approx(
                after - before, abs=1e-9
            )
            effects = [n for n, name in enumerate(table.columns) if name.startswith("From ")]
            for row in table.rows if effects else ():
                assert math.fsum(row[n] for n in effects) == pytest.approx(row[-1], abs=1e-9)


@pytest.mark.parametrize("engine", ["duckdb", "postgresql", "mysql", "spark"])
def test_every_engine_gives_the_same(opened, engine):
    month = {"mysql": "DATE_FORMAT(sold_on, '%Y-%m')"}.get(engine, "DATE_TRUNC('month', sold_on)")
    measures = MEASURES[:2] if engine == "spark" else MEASURES
    for seed in range(1 if engine == "spark" else 3):
        rows = untidy(seed)
        theirs = explanations(opened(rows, engine), measures, month)
        for ours, other in zip(explanations(opened(rows), measures), theirs, strict=True):
            assert (other.text, other.notes) == (ours.text, ours.notes)
            for one, same in zip(ours.evidence, other.evidence, strict=True):
                assert list(same.rows) == [pytest.approx(row, abs=1e-7) for row in one.rows]
