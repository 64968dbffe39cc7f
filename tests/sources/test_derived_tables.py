"""Wholes, long forms and orders: made where they are true, and only there."""

import csv
import random
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import openpyxl
import pytest
from groq_mock import query

import main
from agent_ama.answering.direct import answer_sql
from agent_ama.brief.briefer import Briefer
from agent_ama.errors import AmbiguityError, QueryError
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from agent_ama.vocabulary.periods_in_names import periods_of
from database import initialize_database

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
ORDERS = """Order,Status,Total,Item,Qty
#101,paid,44,Socks,2
#101,,,Scarf,1
#102,refunded,14,Socks,2
#103,paid,67,Scarf,1
#103,,,Hat,2
"""
TAKINGS = {
    "takings_2026_01": "day,till,amount\n2026-01-02,Front,10\n2026-01-31,Back,20\n",
    "takings_2026_02": "day,till,amount\n2026-02-02,Front,1.5\n2026-02-27,Kiosk,2\n",
    "takings_2026_03": "amount,day,till\n100,2026-03-02,\n200,2026-03-09,\n",
}
PLAN = {
    "budget": "Team,Jan 2026,Feb 2026,Mar 2026,Total\nSales,10,10,10,30\nIT,21,21,21,63\n",
    "actuals": "Team,Jan 2026,Feb 2026,Mar 2026,Total\nSales,11,12,,23\nIT,19,25,,44\n",
}


@pytest.fixture
def open_files(tmp_path):
    opened = []

    def open_them(files, **options):
        folder = tmp_path / "shop"
        folder.mkdir(exist_ok=True)
        for name, rows in files.items():
            with (folder / f"{name}.csv").open("w", newline="") as file:
                file.write(rows) if isinstance(rows, str) else csv.writer(file).writerows(rows)
        opened.append(initialize_database([folder], Settings(), **options))
        assert not [note for note in opened[-1].schema().notes if note.startswith("Could not")]
        return opened[-1]

    yield open_them
    for database in opened:
        database.close()


def derived(database):
    return [table.name for table in database.schema().tables if table.is_derived]


def rows(database, sql):
    return [tuple(row) for row in database.run(sql).rows]


def notes(database, sql):
    answer = answer_sql(sql, database)
    assert answer.status == "answered", answer.text
    return " ".join(answer.notes)


def prompt(database, **options):
    return Briefer(Profile(database, **options), 4_000).overview.annotated


def test_parts_form_one_table_and_keep_their_own_names(open_files):
    database = open_files(TAKINGS)
    by_source = "SELECT source, sum(amount) FROM takings GROUP BY 1 ORDER BY 1"
    assert rows(database, by_source) == list(zip(TAKINGS, (30, 3.5, 300), strict=True))
    assert "9 March 2026, so March 2026 is incomplete" in notes(database, by_source)
    assert notes(database, "SELECT sum(amount) FROM takings") == ""
    assert "takings holds all 3 parts" in notes(database, "SELECT sum(amount) FROM takings_2026_01")
    assert notes(database, "SELECT * FROM takings_2026_01") == ""
    assert [s.table for s in Profile(database).values.exactly("kiosk")] == ["takings"]
    assert prompt(database).count("amount") == 1


def test_a_name_in_use_wins_and_a_missing_part_is_named(open_files):
    broken = {"takings_2026_04": 'day,till,amount\n2026-04-01,"Front,3\n2026-04-02,Back,4\n'}
    database = open_files(TAKINGS | broken | {"takings": "note\nclosed\n"})
    assert rows(database, "SELECT * FROM takings") == [("closed",)]
    assert "lacks takings_2026_04.csv" in notes(database, "SELECT sum(amount) FROM takings_all")


def test_no_part_is_left_out_without_a_word(open_files):
    late = {"takings_2026_04_final": "day,till,amount,tips\n2026-04-01,Front,3,1\n"}
    cities = ("rent_boston", "rent_new_york", "rent_austin", "rent_austin_old")
    database = open_files(TAKINGS | late | {name: figures(at) for at, name in enumerate(cities)})
    assert rows(database, "SELECT count(*), sum(tips) FROM takings") == [(7, 1)]
    assert "6 rows came from parts" in notes(database, "SELECT avg(tips) FROM takings")
    assert rows(database, "SELECT count(DISTINCT source) FROM rent") == [(3,)]
    assert "not include the rows of rent_austin_old" in notes(database, "SELECT count(*) FROM rent")


def test_a_column_of_dates_in_one_part_and_numbers_in_another_keeps_both(open_files):
    database = open_files({"log_1": "at,n\n2026-01-05,1\n", "log_2": "at,n\n7,2\n"})
    assert rows(database, 'SELECT "at" FROM log ORDER BY n') == [("2026-01-05",), ("7",)]


def invoices(numbers, status="open"):
    days = [(f"INV-{n}", date(2026, 1, 1) + timedelta(n), status, 10 + n) for n in numbers]
    return [("Invoice No", "Date", "Status", "Amount"), *days]


def test_a_later_export_that_repeats_an_earlier_one_is_not_added_to_it(open_files):
    database = open_files({"week51": invoices(range(8)), "week52": invoices(range(11), "paid")})
    assert derived(database) == []
    assert "repeats all of the records of week51" in prompt(database)
    assert "twice" in notes(database, "SELECT sum(Amount) FROM (FROM week51 UNION ALL FROM week52)")


def test_parts_that_share_even_a_few_records_are_not_added_up(open_files):
    database = open_files({"bank_1": invoices(range(10)), "bank_2": invoices(range(8, 20))})
    assert derived(database) == []
    both = "SELECT sum(Amount) FROM (FROM bank_1 UNION ALL FROM bank_2)"
    assert "bank_2 repeats some of the records of bank_1" in notes(database, both)


def figures(seed):
    return [("product", "amount"), *((name, seed * 7 + at) for at, name in enumerate("ABC"))]


@pytest.mark.parametrize(
    ("names", "wholes"),
    [
        ("sales_leeds sales_york sales_hull", ["sales"]),
        ("cash_in cash_out", []),
        ("доходы расходы", []),
        ("fy26_budget fy26_actuals fy26_forecast", []),
        ("north south", ["shop"]),
        ("jan feb mar summary", ["shop"]),
        ("budget_2025 budget_2026 actuals_2025 actuals_2026", ["actuals", "budget"]),
        ("fy26_budget fy26_actuals", []),
        ("acme_customers acme_suppliers", []),
        ("prices prices_old", []),
        ("milk milk_by_farm", []),
        ("sales_daily sales_monthly", []),
        ("stock_jan stock_feb", []),
        ("report_v1 report_v2", []),
    ],
)
def test_the_same_columns_are_not_enough(open_files, names, wholes):
    database = open_files({name: figures(at) for at, name in enumerate(names.split())})
    assert derived(database) == wholes


@pytest.mark.parametrize(
    ("sheets", "total"),
    [
        ({"Jan": 10, "Feb": 11}, 64),
        ({"Leeds": 10, "York": 11, "Hull": 13}, 104),
        ({"Leeds": 1, "York": 2, "Hull": 4, "Acme": 7}, 21),
        ({"Owed to us": 10, "We owe": 11}, None),
        ({"Einnahmen": 10, "Ausgaben": 11}, None),
        ({"Table 1": 10, "Table 2": 11}, None),
        ({"Population": 90_000, "Inflation": 2, "Rainfall": 700}, None),
    ],
)
def test_sheets_form_a_whole_only_if_they_are_its_parts(open_db, sheets, total):
    book = openpyxl.Workbook()
    for title, size in sheets.items():
        sheet = book.create_sheet(title)
        for row in [("item", "amount"), ("Tea", size), ("Jam", 2 * size + size // 11)]:
            sheet.append(row)
    book.save("book.xlsx")
    database = open_db("book.xlsx")
    sums = [rows(database, f"SELECT sum(amount) FROM {name}") for name in derived(database)]
    assert sums == ([[(total,)]] if total else [])


def payments(who, *days):
    return [("day", "name", "amount"), *((f"2026-01-{d:02}", f"{who} {d}", d) for d in days)]


@pytest.mark.parametrize("names", ["paid cancelled", "sent received", "donations grants_paid"])
def test_two_sheets_of_other_records_are_not_combined(open_db, names):
    book = openpyxl.Workbook()
    for name in names.split():
        sheet = book.create_sheet(name)
        for row in payments(name, 1, 5, 9):
            sheet.append(row)
    book.save("book.xlsx")
    assert derived(open_db("book.xlsx")) == []


def test_likely_parts_stay_in_the_prompt_and_a_sum_names_those_it_added(open_files):
    database = open_files({name: payments(name, 1, 5) for name in ("north", "south", "east")})
    assert {t.name for t in database.schema().offered} == {"north", "south", "east", "shop"}
    assert rows(database, "SELECT sum(amount) FROM shop") == [(18,)]
    expected = {
        "SELECT sum(amount) FROM shop": "east, north and south",
        "SELECT count(*) FROM shop WHERE source <> 'east'": "of north and south,",
        "SELECT sum(n) FROM (SELECT source, count(*) n FROM shop GROUP BY 1)": "east, north and",
    }
    for sql, words in expected.items():
        assert words in notes(database, sql), sql
    for sql in (
        "SELECT source, sum(amount) FROM shop GROUP BY 1",
        "SELECT sum(amount) FROM shop WHERE source = 'east'",
        "SELECT * FROM shop",
    ):
        assert notes(database, sql) == "", sql


def test_dates_that_follow_one_another_join_parts_of_any_name(open_files):
    database = open_files({"early": payments("a", 1, 5), "late": payments("b", 6, 9)})
    assert rows(database, "SELECT sum(amount) FROM shop") == [(21,)]
    assert len(database.schema().offered) == 3
    assert "early and late" in notes(database, "SELECT sum(amount) FROM shop")


def test_records_with_no_date_that_are_in_two_parts_are_noted(open_files):
    members = [(f"Member {n}", 10 + n) for n in range(17)]
    header = [("name", "fee")]
    database = open_files({"list_1": header + members[:10], "list_2": header + members[7:]})
    assert "overlap: 3 rows" in notes(database, "SELECT sum(fee) FROM list")


def test_the_same_rent_each_month_is_no_repeated_record(open_files):
    months = {name: [*figures(at), ("Rent", 500)] for at, name in enumerate(("jan", "feb"))}
    database = open_files(months)
    assert rows(database, "SELECT sum(amount) FROM shop") == [(1027,)]
    assert "overlap" not in notes(database, "SELECT sum(amount) FROM shop")


FEBRUARY = "Date,Cash\n01/02/2026,1\n03/02/2026,2\n"


@pytest.mark.parametrize(("day", "first"), [("13/01", "2026-02-01"), ("01/13", "2026-01-02")])
def test_a_file_with_the_same_header_settles_the_order_of_dates(open_files, tmp_path, day, first):
    database = open_files({"feb": FEBRUARY, "jan": f"Date,Cash\n{day}/2026,4\n"})
    assert rows(database, "SELECT min(Date)::TEXT FROM feb") == [(first,)]
    (tmp_path / "shop" / "jan.csv").unlink()
    with pytest.raises(AmbiguityError):
        open_files({})


@pytest.mark.parametrize(
    "others",
    [
        {"bank": "Date,Paid\n13/01/2026,4\n"},
        {"jan": "Date,Cash\n13/01/2026,4\n", "mar": "Date,Cash\n03/13/2026,4\n"},
    ],
)
def test_another_header_or_files_that_disagree_settle_nothing(open_files, others):
    with pytest.raises(AmbiguityError, match=r"feb\.csv"):
        open_files({"feb": FEBRUARY} | others)


def test_actuals_that_stop_early_are_not_set_against_a_whole_year_unnoticed(open_files):
    database = open_files(PLAN)
    assert derived(database) == ["actuals_by_month", "budget_by_month"]
    assert "no figures for Mar 2026" in prompt(database)
    assert "compare, never add" in prompt(database)
    assert "only to Feb 2026" in notes(database, "SELECT sum(Total) FROM actuals")
    assert notes(database, 'SELECT sum("Jan 2026") FROM actuals') == ""
    both = "SELECT sum(b.value), sum(a.value) FROM budget_by_month b {} actuals_by_month a USING (Team, month)"
    assert "stops at February 2026" in notes(database, both.format("LEFT JOIN"))
    assert notes(database, both.format("JOIN")) == ""
    unpivot = 'SELECT sum(v) FROM actuals UNPIVOT (v FOR m IN ("Feb 2026", "Mar 2026"))'
    assert rows(database, unpivot) == [(37,)]


def test_cells_with_no_figure_are_still_counted_in_a_derived_table(open_files):
    rain = [("Place", 2023, 2024), *((f"Town {n}", 700 + n, 800 + n) for n in range(9))]
    files = {
        "rain": [("Site", 2023, 2024), *rain[1:], ("Hull", "***", "***")],
        "wet_week1": rain[:6],
        "wet_week2": rain[:1] + rain[6:],
    }
    files["wet_week2"].append(("York", 650, "***"))
    database = open_files(files)
    assert "leaves out 2 rows" in notes(database, "SELECT avg(value) FROM rain_by_year")
    assert notes(database, "SELECT avg(value) FROM rain_by_year WHERE Site <> 'Hull'") == ""
    assert "leaves out 1 row " in notes(database, "SELECT sum(value) FROM wet_by_year")
    assert notes(database, "SELECT sum(value) FROM wet_by_year WHERE year = 2023") == ""


def test_actuals_may_also_be_a_column_or_some_of_the_rows(open_files):
    months = list(enumerate(MONTHS, 1))
    columns = [
        (name, 100, 90 + n if n < 10 else "", 5 if n in (2, 6) else "") for n, name in months
    ]
    kinds = [("Budget", f"2026-{n:02}-01", 100) for n, _ in months]
    kinds += [("Actual", f"2026-{n:02}-01", 90) for n, _ in months[:9]]
    database = open_files(
        {
            "plan": [("Month", "Budget", "Actual", "Refund"), *columns],
            "ledger": [("Kind", "Period", "Amount"), *kinds],
        }
    )
    assert "after September" in notes(database, "SELECT sum(Budget), sum(Actual) FROM plan")
    assert notes(database, "SELECT sum(Budget), sum(Refund) FROM plan") == ""
    assert notes(database, "SELECT sum(Budget), sum(Actual) FROM plan WHERE Month = 'May'") == ""
    by_kind = "SELECT Kind, sum(Amount) FROM ledger WHERE month(Period) <= {} GROUP BY 1"
    assert "stop at September 2026" in notes(database, by_kind.format(12))
    assert notes(database, by_kind.format(9)) == ""
    assert "such as Actual and Budget" in notes(database, "SELECT sum(Amount) FROM ledger")


@pytest.mark.parametrize(
    ("names", "unit", "orders"),
    [
        ("2023|2024", "year", [(2023, 0, 0), (2024, 0, 0)]),
        ("pop2020|2021 [YR2021]", "year", [(2020, 0, 0), (2021, 0, 0)]),
        ("2011-12|2012-13", "year", [(2011, 0, 0), (2012, 0, 0)]),
        ("2011-12|2012-01", "month", [(2011, 12, 0), (2012, 1, 0)]),
        ("Dec-25|Jan-26", "month", [(2025, 12, 0), (2026, 1, 0)]),
        ("März|Okt", "month", [(0, 3, 0), (0, 10, 0)]),
        ("01/01/2026|01/02/2026", "month", [(2026, 1, 0), (2026, 2, 0)]),
        ("Q4 2025|2026Q1", "quarter", [(2025, 4, 0), (2026, 1, 0)]),
        ("1/22/20|1/23/20", "date", [(2020, 1, 22), (2020, 1, 23)]),
    ],
)
def test_periods_are_read_from_names(names, unit, orders):
    found = periods_of([*names.split("|"), "Market", "Total"]).values()
    assert [(period.unit, period.order) for period in found] == [(unit, order) for order in orders]


def test_ordinary_tables_get_no_new_ones(open_files):
    pick = random.Random(1).randint
    day = date(2026, 1, 1)
    database = open_files(
        {
            "survey": [("who", "Q1", "Q2", "Q3", "Q4"), ("Ann", 1, 5, 3, 2), ("Bo", 2, 4, 4, 1)],
            "grid": [("size", "500", "1000", "2000", "2050"), ("S", 1, 2, 3, 7), ("M", 2, 3, 4, 8)],
            "visits": [
                ("customer_id", "city", "day", "spent"),
                *((n // 3, f"Town {n // 3}", day + timedelta(n), pick(1, 99)) for n in range(40)),
            ],
            "journal": [
                ("entry_no", "account", "debit", "credit"),
                *(r for n in range(9) for r in ((n, "Rent", n + 5, ""), (n, "Bank", "", n + 5))),
            ],
            "casting": [
                ("actor_id", "film_id", "last_update"),
                *((n * n // 90, n, day + timedelta(n * n // 900)) for n in range(60)),
            ],
            "billed": [*invoices(range(20)), *invoices(range(3))[1:]],
        }
    )
    assert derived(database) == []


def test_queries_on_a_table_of_lines_say_what_they_miss(open_files):
    repeated = ORDERS.replace("#101,,", "#101,paid,44").replace("#103,,", "#103,paid,67")
    database = open_files({"web": ORDERS, "till": repeated.replace("Qty", "Units")})
    expected = {
        "SELECT count(*) FROM web": "makes 5 instead of 3",
        "WITH w AS (FROM web) SELECT count(*) FROM w": "makes 5 instead of 3",
        "SELECT sum(Qty) FROM web WHERE Status = 'paid'": "makes 3 instead of 6",
        "SELECT Item, sum(Total) FROM web GROUP BY 1": "credited to the item on its first line",
        "SELECT sum(Total) FROM till": "makes 236 instead of 125",
        "SELECT sum(Total) FROM till WHERE Item = 'Hat'": "credited to the item",
        'SELECT Item, sum(Total) FROM web_by_order JOIN web_lines USING ("Order") GROUP BY 1': "credited",
    }
    for sql, words in expected.items():
        assert words in notes(database, sql), sql
    for sql in (
        'SELECT count(DISTINCT "Order") FROM web',
        "SELECT count(*) FROM web WHERE Status = 'paid'",
        "SELECT Status, sum(Total) FROM web GROUP BY 1",
        "SELECT Item, sum(Qty), count(*) FROM web GROUP BY 1",
        'SELECT sum(Total) FROM (SELECT DISTINCT "Order", Total FROM till)',
        "SELECT sum(Total), count(*) FROM till_by_order",
    ):
        assert notes(database, sql) == "", sql


def test_an_order_may_give_even_its_id_only_on_its_first_line(open_files):
    lines = [("Invoice No", "Date", "Total", "Item", "Qty")]
    for n in range(2500):
        lines.append((1000 + n, date(2026, 1, 1) + timedelta(n // 9), 30 + n % 50, "Tea", 1))
        lines += [("", "", "", "Jam", 2)] * (n % 3)
    database = open_files({"export": lines})
    per_invoice = 'SELECT sum(Qty) FROM invoice_lines WHERE "Invoice No" = 3498'
    assert rows(database, per_invoice) == [(5,)]
    assert rows(database, "SELECT count(*) FROM invoices") == [(2500,)]
    assert "instead of 2,500" in notes(database, "SELECT count(*) FROM export")
    assert "makes 1 instead of 5" in notes(database, per_invoice.replace("invoice_lines", "export"))


def test_a_field_that_varies_only_beyond_the_sample_stays_with_the_lines(open_files):
    lines = [
        (
            f"#{1000 + n // 2}",
            date(2026, 1, 1) + timedelta(n // 100),
            "late" if n == 3999 else "",
            n,
        )
        for n in range(4000)
    ]
    lines = [(key, day, mark or f"rep {int(key[1:]) % 7}", n) for key, day, mark, n in lines]
    database = open_files({"export": [("Order", "Day", "Rep", "Price"), *lines]})
    assert rows(database, "SELECT count(*) FROM order_lines WHERE Rep = 'late'") == [(1,)]


@pytest.mark.parametrize(
    ("hide", "refused"),
    [
        ("takings_2026_01.till", "SELECT till FROM takings"),
        ("takings.till", "SELECT till FROM takings_2026_02"),
        ("web.Total", "SELECT Total FROM orders"),
        ("orders.Total", "SELECT Total FROM web"),
        ("budget.Jan 2026", "SELECT value FROM budget_by_month"),
        ("budget_by_month.value", 'SELECT "Feb 2026" FROM budget'),
    ],
)
def test_a_hidden_column_is_hidden_in_every_form(open_files, hide, refused):
    database = open_files(TAKINGS | PLAN | {"web": ORDERS}, hide=[hide])
    with pytest.raises(QueryError, match=r"not found|no such table"):
        database.run(refused)


def test_nothing_is_said_of_a_table_that_is_left_out(open_files):
    database = open_files(TAKINGS | PLAN, tables=["takings_2026_01,budget"])
    assert [table.name for table in database.schema().offered] == ["budget", "takings_2026_01"]
    assert notes(database, "SELECT sum(amount) FROM takings_2026_01") == ""
    assert "actuals" not in prompt(database)
    with pytest.raises(QueryError, match="no such table"):
        database.run("SELECT * FROM takings")


def test_no_value_reaches_a_private_prompt_and_a_secret_stays_one(open_files):
    cards = "day,memo\n2026-02-01,4111111111111111\n2026-02-02,5555555555554444\n"
    memos = [("day", "memo"), *(("2026-01-05", f"memo {n}") for n in range(1500))]
    database = open_files(PLAN | {"web": ORDERS, "paid_1": memos, "paid_2": cards})
    assert Profile(database).secrets["paid"] == ["memo"]
    text = prompt(database, private=True)
    assert "orders(" in text
    assert not any(value in text for value in ("Socks", "#101", "Sales", "4111", "2026-0"))


def test_the_model_is_told_of_the_empty_months_and_the_answer_says_so(open_files, groq, tmp_path):
    open_files(PLAN)
    sql = "SELECT sum(b.Total) AS planned, sum(a.Total) AS spent FROM budget b JOIN actuals a USING (Team)"
    groq.script(query(sql, answer="We spent {spent} of {planned}."))
    with main.open_chat(tmp_path / "shop") as chat:
        answer = chat.ask("How are we doing against budget?")
    assert answer.result.rows == ((93, 67),)
    assert "only to Feb 2026" in " ".join(answer.notes)
    assert "no figures for Mar 2026" in str(groq.requests[0])


def test_what_was_derived_is_kept_with_the_copies(open_files):
    open_files(TAKINGS)
    (saved,) = Settings().folder("files").glob("*.derived")
    written = saved.stat().st_mtime_ns
    assert rows(open_files({}), "SELECT count(*) FROM takings") == [(6,)]
    assert saved.stat().st_mtime_ns == written
    Path(saved).write_bytes(b"damaged")
    assert rows(open_files({}), "SELECT count(*) FROM takings") == [(6,)]


@pytest.mark.parametrize("seed", range(4))
def test_a_table_that_is_split_widened_or_flattened_comes_back(open_files, seed):
    chance = random.Random(seed)
    months = range(1, chance.randint(4, 12) + 1)
    shops = ["Leeds", "York", "Hull"]
    clean = [(s, f"2026-{m:02}-01", chance.randint(11, 999)) for m in months for s in shops]
    split = chance.choice([1, 0])
    files = {}
    for row in clean:
        part = files.setdefault(f"till_{row[split][:7].lower()}", [("shop", "day", "takings")])
        part.append(row)

    heading = chance.choice(["{name} 2026", "2026-{m:02}", "{name}-26", "2026-{m:02}-01"])
    headings = [heading.format(name=MONTHS[m - 1], m=m) for m in range(1, 13)]
    files["wide"] = [("shop", *headings, "Total")]
    for shop in shops:
        own = [amount for name, _, amount in clean if name == shop]
        files["wide"].append((shop, *own, *[""] * (12 - len(own)), sum(own)))

    days = [str(date(2026, 1, 1) + timedelta(chance.randrange(99))) for _ in range(25)]
    orders = [
        (f"A-{100 + n}", d, chance.choice(shops), chance.randint(5, 500))
        for n, d in enumerate(days)
    ]
    lines, files["flat"] = [], [("Ref", "Placed", "Shop", "Charged", "Item", "Qty")]
    for order in orders:
        for at, item in enumerate(
            chance.sample(["Jam", "Tea", "Oil", "Nut"], chance.randint(1, 4))
        ):
            lines.append((order[0], item, chance.randint(1, 3)))
            own = order if seed % 2 or not at else (order[0], "", "", "")
            files["flat"].append((*own, *lines[-1][1:]))

    database = open_files(files)
    assert Counter(rows(database, "SELECT shop, day, takings FROM till")) == Counter(clean)
    assert Counter(rows(database, "SELECT * FROM wide_by_month")) == Counter(clean)
    assert Counter(rows(database, "SELECT * FROM entries")) == Counter(orders)
    assert Counter(rows(database, "SELECT * FROM entry_lines")) == Counter(lines)
