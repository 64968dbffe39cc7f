"""Short queries give what plain Python does, on each engine."""

import random
from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import accumulate
from statistics import mean

import pytest
from grocer import ENGINES, made_up, source_on

from agent_ama.errors import QueryError
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.short.expand import expand
from agent_ama.profile.profiler import Profile
from agent_ama.vocabulary.calendar import WEEKDAY_NAMES, add_months, period_around
from agent_ama.wording.failures import reason_for

DATA = made_up()
ORDERS, LINES, CUSTOMERS = DATA["orders"], DATA["order_lines"], DATA["customers"]
CUSTOMER = {row["customer_id"]: row for row in CUSTOMERS}
PRODUCT = {row["product_id"]: row for row in DATA["products"]}
ORDER = {row["order_id"]: row for row in ORDERS}
TODAY = date.today()


def seen_from(order, line=None):
    """An order or a line, with all that it points at."""
    customer = CUSTOMER.get(order["customer_id"], {"name": None, "town": None})
    product = PRODUCT[line["product_id"]] if line else {}
    return {**product, **order, **(line or {}), "town": customer["town"], "who": customer["name"]}


def views_of(table, row, *, with_lines):
    if table == "order_lines":
        return [seen_from(ORDER[row["order_id"]], row)]
    own = [line for line in LINES if line["order_id"] == row["order_id"]]
    return [seen_from(row, line) for line in own] if with_lines else [seen_from(row)]


# Each has its words, whether it needs an order's lines, and what it is in Python.
KEYS = [
    ("status", False, lambda v: v["status"]),
    ("town", False, lambda v: v["town"]),
    ("customers.name", False, lambda v: (v["customer_id"], v["who"])),
    ("category", True, lambda v: v["category"]),
    ("MONTH(order_date)", False, lambda v: f"{v['order_date']:%Y-%m}"),
    ("YEAR()", False, lambda v: v["order_date"].year),
    ("HOUR(picked_at)", False, lambda v: v["picked_at"].hour),
]
TESTS = [
    ("status != 'Void'", False, lambda v: v["status"] != "Void"),
    ("town = 'O''Fallon'", False, lambda v: v["town"] == "O'Fallon"),
    ("category = 'Tea'", True, lambda v: v["category"] == "Tea"),
    ("quantity > 2", True, lambda v: v["quantity"] > 2),
    ("order_date = '2023'", False, lambda v: v["order_date"].year == 2023),
    ("picked_at <= '2022-Q2'", False, lambda v: v["order_date"] < date(2022, 7, 1)),
    ("shipped_on IS NULL", False, lambda v: v["shipped_on"] is None),
]
FIGURES = [
    ("SUM(freight)", "orders", lambda rows: sum(r["freight"] for r in rows)),
    ("AVG(freight)", "orders", lambda rows: mean(r["freight"] for r in rows) if rows else 0),
    ("COUNT(orders)", "orders", len),
    ("SUM(revenue)", "order_lines", lambda rs: sum(r["quantity"] * r["unit_price"] for r in rs)),
    ("COUNT(order_lines)", "order_lines", len),
]


def expected(figures, keys, tests):
    groups = defaultdict(lambda: [[] for _ in figures])
    with_lines = any(needs_lines for _, needs_lines, _ in (*keys, *tests))
    for position, (_, table, _) in enumerate(figures):
        for row in DATA[table]:
            views = views_of(table, row, with_lines=with_lines)
            passing = [view for view in views if all(test(view) for *_, test in tests)]
            for group in {tuple(key(view) for *_, key in keys) for view in passing}:
                groups[group][position].append(row)
    return [
        (
            *(key[-1] if isinstance(key, tuple) else key for key in group),
            *(figure(rows) for (*_, figure), rows in zip(figures, groups[group], strict=True)),
        )
        for group in (list(groups) if keys else [()])
    ]


def plain(rows, figures=0):
    """A figure of no rows may be 0 or blank."""

    def cell(value, is_a_figure):
        value = (value or 0) if is_a_figure else value
        return round(float(value), 2) if isinstance(value, int | float) else value

    return [tuple(cell(v, n >= len(row) - figures) for n, v in enumerate(row)) for row in rows]


@pytest.fixture(params=ENGINES)
def rows_of(request, open_db, tmp_path):
    model = model_of(Profile(open_db(source_on(request.param, DATA, tmp_path))))

    def run(short):
        return plain(model.database.run(expand(short, model).sql).rows)

    run.engine, run.database = request.param, model.database
    return run


def test_no_join_repeats_or_drops_a_figure(rows_of):
    rng = random.Random(rows_of.engine)
    for _ in range(10 if rows_of.engine == "spark" else 80):
        parts = [
            rng.sample(kind, rng.randint(kind is FIGURES, 2)) for kind in (FIGURES, KEYS, TESTS)
        ]
        figures, keys, tests = ([words for words, *_ in part] for part in parts)
        short = (
            f"SELECT {', '.join([*keys, *figures])}" + " WHERE " * bool(tests) + " AND ".join(tests)
        )
        got, wanted = (plain(rows, len(figures)) for rows in (rows_of(short), expected(*parts)))
        assert Counter(got) == Counter(wanted), short


def totals(key, value=lambda order: order["freight"], orders=ORDERS):
    found = Counter()
    for order in orders:
        found[key(order)] += value(order)
    return found


def between(first, last):
    return [(sum(first <= order["order_date"] <= last for order in ORDERS),)]


def growth_by_month():
    by_month = totals(lambda o: o["order_date"].replace(day=1))
    for month in sorted(month for month in by_month if month.year == 2023):
        before = by_month.get(add_months(month, -1)) if month.month > 1 else None
        growth = before and 100 * (by_month[month] - before) / before
        yield f"{month:%Y-%m}", by_month[month], growth


def biggest_customer(status):
    own = [order for order in ORDERS if order["customer_id"] and order["status"] == status]
    return max(totals(lambda order: order["customer_id"], orders=own).values())


def moving_by_week():
    days = [order["order_date"] for order in ORDERS if f"{order['order_date']:%Y-%m}" == "2022-11"]
    weeks = Counter(period_around(day, "week") for day in days)
    for week, count in weeks.items():
        yield str(week.first), count, mean(filter(None, (count, weeks[week.previous()])))


def whole_months(start, end):
    return 12 * (end.year - start.year) + end.month - start.month - (end.day < start.day)


def cases():
    shipped = [order for order in ORDERS if order["shipped_on"]]
    by_status, by_year = totals(lambda o: o["status"]), totals(lambda o: o["order_date"].year)
    known = [order for order in ORDERS if order["customer_id"]]
    by_customer = totals(lambda o: o["customer_id"], orders=known)
    counts = Counter(order["customer_id"] for order in known)
    average = {s: mean(o["freight"] for o in ORDERS if o["status"] == s) for s in by_status}
    pairs = totals(lambda o: (o["order_date"].year, o["status"]))
    refunds = Counter()
    for ticket in DATA["tickets"]:
        refunds[ticket["customer_id"]] += ticket["refund"]
    years, whole = sorted(by_year), sum(by_status.values())
    last = {
        unit: period_around(TODAY, unit).previous() for unit in ("week", "month", "quarter", "year")
    }
    return {
        "SELECT status, SHARE(SUM(freight))": [(s, n, 100 * n / whole) for s, n in by_status.items()],
        "SELECT BAND(freight, 5, 10), SHARE(COUNT(orders))": [
            (name, n, 100 * n / 90)
            for name, n in totals(lambda o: "under 5" if o["freight"] < 5 else "5 to under 10", lambda _: 1).items()
        ],
        "SELECT status, SHARE(COUNT(DISTINCT orders.customer_id))": [
            (status, n, 100 * n / len(counts))
            for status, n in Counter(s for s, _ in {(o["status"], o["customer_id"]) for o in known}).items()
        ],
        "SELECT COUNT(customers) HAVING MAX(order_date) < '20 days ago'": [(sum(
            max(o["order_date"] for o in known if o["customer_id"] == n) < TODAY - timedelta(20) for n in counts
        ),)],
        "SELECT COUNT(orders) WHERE shipped_on > order_date + 99 AND order_date < TODAY - 9": [(sum(
            (o["shipped_on"] - o["order_date"]).days > 99 and (TODAY - o["order_date"]).days > 9 for o in shipped
        ),)],
        "SELECT CHANGE(MAX(SUM(freight) PER customers), status = 'Open', status = 'Paid')": [(
            biggest_customer("Paid") - biggest_customer("Open"),
        )],
        "SELECT AVG(SUM(freight) PER customers, status = 'Void')": [(
            mean(totals(lambda o: o["customer_id"], orders=[o for o in known if o["status"] == "Void"]).values()),
        )],
        "SELECT status, SUM(freight) HAVING SUM(freight) < AVG(SUM(freight) PER status)": [
            pair for pair in by_status.items() if pair[1] < whole / 3
        ],
        "SELECT COUNT(DISTINCT orders.customer_id) HAVING COUNT(orders) BETWEEN 0 AND 7": [
            (sum(counts[n] <= 7 for n in CUSTOMER),)
        ],
        "SELECT COUNT(customers) WHERE refund > 0 HAVING COUNT(orders) = 0": [(len(refunds.keys() - counts.keys()),)],
        "SELECT status, SHARE(SUM(freight)) WHERE status = 'Open'": [
            ("Open", by_status["Open"], 100 * by_status["Open"] / whole)
        ],
        "SELECT YEAR(order_date), CHANGE(SUM(freight)) WHERE order_date = '2023'": [
            (2022, by_year[2022], None), (2023, by_year[2023], by_year[2023] - by_year[2022])
        ],
        "SELECT COUNT(orders) WHERE MONTHNAME(order_date) BETWEEN 'November' AND 'February'": [
            (sum(order["order_date"].month in (11, 12, 1, 2) for order in ORDERS),)
        ],
        "SELECT SUM(freight) WHERE status IN (SELECT status, SUM(freight) ORDER BY 2 DESC LIMIT 1)": [
            (max(by_status.values()),)
        ],
        "SELECT WEEK(order_date), MOVING(COUNT(orders), 2) WHERE order_date = '2022-11'": list(moving_by_week()),
        "SELECT COUNT(customers) WHERE tickets IS NOT NULL AND orders IS NULL": [(len(refunds.keys() - counts.keys()),)],
        "SELECT SHARE(SUM(freight), status = 'Paid')": [(100 * by_status["Paid"] / whole,)],
        "SELECT SHARE(COUNT(customers), HAS(tickets))": [(100 * len(refunds) / 12,)],
        "SELECT MONTH(order_date), GROWTH(SUM(freight)) WHERE order_date = '2023'": list(growth_by_month()),
        "SELECT GROWTH(SUM(freight), order_date = '2022', order_date = '2023')": [
            (100 * by_year[2023] / by_year[2022] - 100,)
        ],
        "SELECT YEAR(order_date), RUNNING(SUM(freight))": list(
            zip(years, map(by_year.get, years), accumulate(map(by_year.get, years)), strict=True)
        ),
        "SELECT AVG(SUM(freight) PER customers)": [(mean(by_customer.values()),)],
        "SELECT MAX(COUNT(orders) PER WEEK(order_date))": [
            (max(totals(lambda o: o["order_date"].isocalendar()[:2], lambda _: 1).values()),)
        ],
        "SELECT MIN(SUM(freight) PER QUARTER(picked_at))": [
            (min(totals(lambda o: period_around(o["order_date"], "quarter")).values()),)
        ],
        "SELECT AVG(DAYS(order_date, shipped_on)), SUM(MONTHS(order_date, shipped_on)), SUM(YEARS(order_date, shipped_on))": [(
            mean((o["shipped_on"] - o["order_date"]).days for o in shipped),
            sum(whole_months(o["order_date"], o["shipped_on"]) for o in shipped),
            sum(whole_months(o["order_date"], o["shipped_on"]) // 12 for o in shipped),
        )],
        "SELECT AVG(HOURS(picked_at, packed_at))": [
            (mean((o["packed_at"] - o["picked_at"]).total_seconds() / 3600 for o in ORDERS),)
        ],
        "SELECT BAND(freight, 3, 7), COUNT(orders)": list(totals(
            lambda o: "under 3" if o["freight"] < 3 else "3 to under 7" if o["freight"] < 7 else "7 or more",
            lambda _: 1,
        ).items()),
        "SELECT BAND(freight, 4), COUNT(orders)": list(totals(lambda o: o["freight"] // 4 * 4, lambda _: 1).items()),
        "SELECT YEAR(order_date), status, SUM(freight) ORDER BY 3 DESC LIMIT 1 PER YEAR(order_date)": [
            (*pair, n) for pair, n in pairs.items() if n == max(pairs[pair[0], s] for s in by_status)
        ],
        "SELECT COUNT(orders) WHERE freight > AVG(freight)": [(sum(o["freight"] > whole / 90 for o in ORDERS),)],
        "SELECT COUNT(orders) WHERE freight > AVG(freight PER status)": [
            (sum(o["freight"] > average[o["status"]] for o in ORDERS),)
        ],
        "SELECT status, SUM(freight) HAVING SUM(freight) > AVG(SUM(freight))": [
            pair for pair in by_status.items() if pair[1] > whole / 3
        ],
        "SELECT COUNT(customers) HAVING COUNT(orders) > 8": [(sum(n > 8 for n in counts.values()),)],
        "SELECT customers.name, COUNT(orders) HAVING COUNT(orders) < 8": [
            (c["name"], counts[n]) for n, c in CUSTOMER.items() if counts[n] < 8
        ],
        "SELECT customers.name WHERE NOT HAS(orders, status = 'Void')": [
            (c["name"],) for n, c in CUSTOMER.items()
            if not any(o["customer_id"] == n and o["status"] == "Void" for o in ORDERS)
        ],
        "SELECT customers.name, SUM(freight), SUM(refund) WHERE customers.name LIKE 'firm%'": [
            (c["name"], by_customer[n], refunds[n]) for n, c in CUSTOMER.items() if by_customer[n] or refunds[n]
        ],
        "SELECT COUNT(orders) WHERE WEEKDAY(order_date) IN ('Saturday', 'Sunday')": [
            (sum(WEEKDAY_NAMES[o["order_date"].weekday()][0] == "S" for o in ORDERS),)
        ],
        "SELECT WEEKDAY(order_date), COUNT(orders) ORDER BY 1 LIMIT 1": [(
            "Monday", sum(not o["order_date"].weekday() for o in ORDERS)
        )],
        "SELECT COUNT(orders) WHERE order_date = 'last 30 days'": between(TODAY - timedelta(30), TODAY),
        **{
            f"SELECT COUNT(orders) WHERE picked_at = 'last {unit}'": between(period.first, period.last)
            for unit, period in last.items()
        },
        "SELECT COUNT(*) FROM orders o JOIN customers c ON c.customer_id = o.customer_id WHERE o.order_date = '2022'": [
            (sum(order["order_date"].year == 2022 for order in known),)
        ],
    }  # fmt: skip


def test_each_kind_of_figure(rows_of):
    for short, wanted in cases().items():
        # SQLite numbers its weekdays, and the table names them.
        got = [tuple("Monday" if cell == "1" else cell for cell in row) for row in rows_of(short)]
        assert Counter(got) == Counter(plain(wanted)), short


def test_a_query_that_fails_gets_a_reason_in_plain_words(rows_of):
    for sql, said in (
        ("SELECT shoe_size FROM customers", 'looked for "shoe_size"'),
        ("SELECT name FROM customers WHERE COUNT(*) > 1", "single rows with totals"),
    ):
        with pytest.raises(QueryError) as failure:
            rows_of.database.run(sql)
        assert said in reason_for(str(failure.value)), failure.value
