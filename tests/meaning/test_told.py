"""What the user says of their data, and the doubts that offer to have it said."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest
from firm import BY_SERIES, LAST_DAY, STOCK, as_files, as_sql, ask, numbers, sent, write_csv
from groq_mock import query, say
from helpers import contents_of

import main

SAME = "ZXPro and ZX Pro are the same product"
READ_AS = "'ZXPro' is read as 'ZX Pro' in product of deals."


@pytest.mark.parametrize(
    ("said", "understood"),
    [
        (f"remember that {SAME}", READ_AS),
        ("zx pro and 'zxpro' are the same", READ_AS),
        (f"{SAME}. Fix that from now on", READ_AS),
        ("From now on, treat ZXPro as ZX Pro", READ_AS),
        ("ZXPro is a typo for ZX Pro.", READ_AS),
        ("quantity is a code", "I take quantity of deals for a code"),
        ("treat price and discount as rates", "price of deals and discount of deals for a rate"),
        ("No, the stock column is a balance, not an amount", "stock of counts for a balance"),
        ("counts.item links to products.product", "link item of counts to product of products"),
        ("product in products matches item in counts", "link item of counts to product of prod"),
        ("revenue is quantity × price − discount", "Revenue is quantity × price − discount"),
        ("net = quantity times list price less discount", "added up over deals and products"),
        ("our year starts in April", "from 1 April"),
        ("Our financial year ends on 30 June", "from 1 July"),
        ("the fiscal year runs from October to September", "from 1 October"),
        ("this export is as of 23 June", "Today is taken to be 23 June 2025"),
        ("this export is as of 3 May 2025", "not used, as the data runs on past that day"),
    ],
)
def test_a_statement_is_understood_with_no_model(chat, said, understood):
    answer = chat.ask(said)
    assert (answer.status, answer.model_calls) == ("answered", 0)
    assert understood in answer.text


@pytest.mark.parametrize(
    "said",
    [
        "Is stock a balance?",
        "what is quantity × price",
        "ZXPro should be ZX Pro",
        "count deals as MQ Mini",
        "colour is a code",
        "margin is discount / price",
        "cost means list price",
        "how many deals close from now on",
        "our year starts on 6 April",
    ],
)
def test_anything_else_goes_to_the_model(chat, groq, said):
    groq.script(say("READONLY"))
    assert chat.ask(said).model_calls == 1
    assert not chat.profiler.database.corrections.items


def test_a_model_can_restate_it_but_only_the_user_can_keep_it(chat, groq):
    groq.script(say("REMEMBER: our year starts in April"))
    answer = chat.ask("Unser Geschäftsjahr beginnt im April")
    assert answer.choices == ("Remember that our year starts in April",)
    assert chat.profiler.database.corrections.year_starts == 1
    assert "from 1 April" in chat.ask("1").text
    assert chat.profiler.database.corrections.year_starts == 4


@pytest.mark.parametrize("pick", ["1", "Fix that from now on"])
def test_a_join_that_loses_records_offers_the_near_spelling(chat, groq, firm, pick):
    before = contents_of(firm.parent)
    answer = ask(chat, groq, "Won by series?", BY_SERIES)
    assert answer.status == "unsure"
    assert answer.notes == (
        "9 deals, worth 9,000, are left out, as their product ('ZXPro') is not in the list of "
        "products. That list has 'ZX Pro'.",
    )
    assert answer.choices == ("Treat 'ZXPro' as 'ZX Pro', from now on", "Keep them apart")
    again = chat.ask(pick)
    assert (again.status, again.model_calls, again.choices) == ("answered", 0, ())
    assert numbers(again) == [("ZX", 9900), ("MQ", 450)]
    assert [one.question for one in chat.transcript.findings()] == ["Won by series?"]
    assert contents_of(firm.parent) == before


def test_an_offer_can_be_picked_after_resuming(groq, firm):
    with main.open_chat(firm, store="write") as chat:
        ask(chat, groq, "Won by series?", BY_SERIES)
    with main.open_chat(firm, store="write") as later:
        later.transcript.resume(chat.transcript.thread)
        assert numbers(later.ask("1"))[0] == ("ZX", 9900)


def test_values_that_are_kept_apart_are_not_offered_again(chat, groq):
    ask(chat, groq, "Won by series?", BY_SERIES)
    answer = chat.ask("2")
    assert (answer.status, answer.choices, numbers(answer)[0]) == ("answered", (), ("ZX", 900))
    assert "9 deals, worth 9,000, are left out" in answer.notes[0]


@pytest.mark.parametrize(
    ("sql", "told"),
    [
        (f"{BY_SERIES.replace('GROUP', 'WHERE d.quantity = 2 GROUP')}", "5 deals, worth 5,000"),
        ("SELECT series, COUNT(*) FROM products JOIN deals USING (product) GROUP BY 1", "9 deals"),
        (
            "SELECT SUM(price) FROM deals WHERE product IN (SELECT product FROM products WHERE series = 'ZX')",
            "makes 900 instead of 9,900",
        ),
        (BY_SERIES.replace("JOIN", "LEFT JOIN"), "'ZXPro'"),
        (BY_SERIES.replace("GROUP", "WHERE p.series = 'MQ' GROUP"), None),
        (BY_SERIES.replace("GROUP", "WHERE d.price < 500 GROUP"), None),
    ],
)
def test_only_the_records_that_were_asked_for_count_as_lost(chat, groq, sql, told):
    answer = ask(chat, groq, "How much?", sql)
    assert answer.status == ("unsure" if told else "answered")
    assert told in answer.notes[0] if told else not answer.notes


@pytest.mark.parametrize(("change", "notes"), [("", 1), (";ALTER TABLE deals DROP quantity", 0)])
def test_a_price_counts_once_for_each_deal_unless_deals_have_quantities(
    groq, make_db, change, notes
):
    sql = "SELECT SUM(p.list_price) FROM deals d JOIN products p ON p.product = d.product"
    with main.open_chat(make_db(";".join(as_sql(has_dates=False)) + change)) as chat:
        chat.ask(SAME)
        answer = ask(chat, groq, "At list price?", sql)
    assert (numbers(answer), answer.status, len(answer.notes)) == ([(10350,)], "answered", notes)


def test_either_spelling_finds_the_rows_of_both(groq, tmp_path):
    rows = [("Leeds", 1), ("Leeds ", 2), ("Leds", 4), ("York", 8)]
    with main.open_chat(write_csv(tmp_path / "sales.csv", ("city", "amount"), rows)) as chat:
        assert "in this chat" in chat.ask("Leds is really Leeds").text
        for city in ("Leds", "Leeds"):
            found = chat.tools.query(f"SELECT SUM(amount) FROM sales WHERE city = '{city}'")
            assert found["rows"] == [[7]]


@pytest.mark.parametrize(
    ("written", "listed"),
    [("NJ\n", "NJ"), ("new york", "New York"), ("Save as  Draft", "Save as Draft"),
     ("Smith; Son and Co. Ltd", "Smith, Son and Co. Ltd"), ("O'Briens", "O'Brien's")],
)  # fmt: skip
def test_any_spelling_that_is_offered_can_be_picked(groq, make_db, written, listed):
    path = make_db(
        "CREATE TABLE kinds (kind TEXT PRIMARY KEY); CREATE TABLE sales (kind TEXT REFERENCES kinds)"
    )
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany("INSERT INTO kinds VALUES (?)", [(listed,), ("Other",)])
        db.executemany("INSERT INTO sales VALUES (?)", [(listed,), (written,), (written,)])
    for pick, count in (("1", 3), ("2", 1)):
        with main.open_chat(path) as chat:
            ask(chat, groq, "How many?", "SELECT COUNT(*) FROM sales JOIN kinds USING (kind)")
            again = chat.ask(pick)
            assert (again.status, numbers(again)) == ("answered", [(count,)])


def test_a_correction_holds_for_every_command_and_can_be_deleted(piped, firm):
    piped(f"remember that {SAME}", f"/sql {BY_SERIES}", "/routine weekly", db=firm)
    for flags in (
        ["--sql", BY_SERIES],
        ["--routine", "weekly"],
        ["--hide", "discount", "--sql", BY_SERIES],
    ):
        done = piped(flags=[*flags, "--json"], db=firm)
        assert json.loads(done.stdout)["rows"][0] == ["ZX", 9900]
        assert json.loads(done.stdout)["used"] == [f'your correction "{SAME}"']
    done = piped("/sql SELECT product FROM deals", "/export all.csv", "/quality", "/notes", db=firm)
    assert "ZXPro" not in (firm.parent / "all.csv").read_text("utf-8")
    assert "leads to nothing" not in done.stdout
    assert READ_AS in done.stdout
    piped("/notes export shared.md", "/notes delete 1", db=firm)
    assert '["ZX", 900]' in piped(flags=["--sql", BY_SERIES, "--json"], db=firm).stdout
    flags = ["--notes", "shared.md", "--sql", BY_SERIES, "--json"]
    assert '["ZX", 9900]' in piped(flags=flags, db=firm).stdout


def test_a_report_gives_an_earlier_answer_as_it_is_after_a_correction(piped, firm):
    piped(f"/sql {BY_SERIES}", SAME, "/report after.html", db=firm)
    assert "9,900" in (firm.parent / "after.html").read_text("utf-8")


def test_next_weeks_export_inherits_a_spelling_but_not_its_date(piped, tmp_path):
    first, second = as_files(tmp_path / "june"), as_files(tmp_path / "july")
    with (second / "deals.csv").open("a") as file:
        file.write("D100,ZXPro,2025-07-04,1,1000,\n")
    piped(SAME, "this export is as of 23 June", db=first)
    done = piped(
        f"/sql {BY_SERIES}", "/sql SELECT MAX(CURRENT_DATE) FROM deals", flags=["--json"], db=second
    )
    by_series, today = map(json.loads, done.stdout.splitlines())
    assert (by_series["rows"][0], today["rows"]) == (["ZX", 10900], [[str(date.today())]])


def test_what_was_said_last_holds(chat):
    for month in ("April", "July", "April"):
        chat.ask(f"our year starts in {month}")
    assert chat.profiler.database.corrections.year_starts == 4


def test_a_private_chat_sends_no_corrected_value(groq, firm):
    with main.open_chat(firm, private=True) as chat:
        ask(chat, groq, "Won by series?", BY_SERIES)
        picked = chat.ask("1")
        ask(chat, groq, "And the product with most deals?", "SELECT MAX(product) FROM deals")
        assert "ZX" not in json.dumps(groq.requests)
        assert "ZX" not in json.dumps(chat.tools.for_another_model(picked))


def test_only_a_plain_name_for_a_code_speaks_against_its_total(groq, tmp_path):
    path = write_csv(
        tmp_path / "s.csv", ("who", "zip", "citation_num"), [("a", 7, 3), ("b", 90, 41)]
    )
    with main.open_chat(path) as chat:
        assert "codes do not add up" in ask(chat, groq, "Zip?", "SELECT SUM(zip) FROM s").notes[0]
        assert not ask(chat, groq, "Cited?", "SELECT SUM(citation_num) FROM s").notes


def test_a_code_is_not_added_up(chat, groq):
    chat.ask("price is a code")
    answer = ask(chat, groq, "Total?", "SELECT SUM(price) FROM deals")
    assert (answer.status, answer.choices) == ("unsure", ())
    assert "1000" in ask(chat, groq, "Highest?", "SELECT DISTINCT price FROM deals").text


@pytest.mark.parametrize("today", ["'now'", f"'{date.today()}'"])
def test_days_counted_to_today_on_old_data_get_a_note(chat, groq, today):
    sql = f"SELECT CAST(MIN(julianday({today}) - julianday(closed_on)) AS INT) AS days FROM deals"
    answer = ask(chat, groq, "Days since the last deal?", sql)
    assert answer.status == "answered"
    assert answer.notes[0].startswith("The data ends on 13 June 2025, but this counts up to today")
    assert numbers(chat.ask("1")) == [((STOCK[-1][0] - LAST_DAY).days,)]


def test_a_told_link_reaches_the_model_and_the_checks(groq, make_db):
    path = make_db(
        "CREATE TABLE staff (badge TEXT, team TEXT); CREATE TABLE jobs (done_by TEXT, fee INT);"
        "INSERT INTO staff VALUES ('a', 'X'), ('b', 'Y');"
        "INSERT INTO jobs VALUES ('a', 1), ('a', 2), ('q', 4), ('r', 8)"
    )
    with main.open_chat(path) as chat:
        chat.ask("jobs.done_by links to staff.badge")
        sql = "SELECT team, SUM(fee) FROM jobs JOIN staff ON badge = done_by GROUP BY 1"
        answer = ask(chat, groq, "Fees by team?", sql)
    assert "jobs.done_by = staff.badge" in groq.requests[0]["messages"][0]["content"]
    assert answer.notes[0].startswith("2 jobs, worth 12, are left out")


def test_a_note_that_code_cannot_act_on_goes_with_the_tables_that_it_touches(chat, groq):
    chat.ask("remember that Washer counts leave out the ones in the van")
    chat.ask("remember that a big deal means a price over 500")
    ask(chat, groq, "What is the lowest stock?", "SELECT MIN(stock) FROM counts")
    assert "in the van" in sent(groq)
    chat.transcript.resume(None)
    groq.script(query("SELECT COUNT(*) AS n FROM deals", answer="{n}."))
    chat.ask("How many deals?")
    assert "Hint" not in sent(groq)


def test_ids_that_were_numbered_afresh_are_doubted(groq, tmp_path):
    names = ["Ann Ames", "Bob Birch", "Cy Cole", "Di Dean", "Ed East", "Flo Ford"]
    paths = [
        write_csv(tmp_path / f"{file}.csv", ("staff_no", "name", "pay"), rows)
        for file, rows in {
            "old": [(101 + n, name, 10 + n) for n, name in enumerate(names)],
            "new": [(101 + n, name, 9 + n) for n, name in enumerate(["Abe Abel", *names])],
            "same": [(101 + n, ", ".join(name.split()[::-1]), 20) for n, name in enumerate(names)],
        }.items()
    ]
    sql = "SELECT COUNT(*) FROM old a JOIN {} b ON a.staff_no = b.staff_no WHERE a.pay <> b.pay"
    with main.open_chat(paths) as chat:
        answer = ask(chat, groq, "Whose pay changed?", sql.format('"new"'))
        assert (answer.status, numbers(answer.alternative)) == ("unsure", [(0,)])
        assert "all 6 matched rows differ in name" in answer.notes[0]
        assert ask(chat, groq, "And in the other?", sql.format("same")).status == "answered"


def test_records_that_carry_a_name_show_that_their_list_was_numbered_afresh(groq, tmp_path):
    names = ["Air fryer", "Blender", "Cooker", "Dryer"]
    sales = [(1 + n % 4, names[n % 4], 10 * n) for n in range(12)]
    paths = [
        write_csv(tmp_path / "vendas.csv", ("id_produto", "nome_produto", "valor"), sales),
        write_csv(
            tmp_path / "novos.csv",
            ("id_produto", "nome_produto", "marca"),
            zip(range(1, 5), names[::-1], "WXYZ", strict=True),
        ),
        write_csv(
            tmp_path / "velhos.csv",
            ("id_produto", "nome_produto", "marca"),
            zip(range(1, 5), names, "ZYXW", strict=True),
        ),
    ]
    sql = (
        "SELECT SUM(valor) FROM vendas v JOIN {} p ON p.id_produto = v.id_produto WHERE marca = 'Z'"
    )
    with main.open_chat(paths) as chat:
        answer = ask(chat, groq, "Z?", sql.format("novos"))
        assert (answer.status, numbers(answer.alternative)) == ("unsure", [(120,)])
        assert ask(chat, groq, "As before?", sql.format("velhos")).status == "answered"


@pytest.mark.parametrize(("key", "listed"), [("id_produto", "id_produto"), ("ware", "nr_art")])
def test_a_join_loses_nothing_unseen_whatever_its_columns_are_called(groq, tmp_path, key, listed):
    paths = [
        write_csv(tmp_path / "vendas.csv", (key, "valor"), [(1 + n % 4, 10) for n in range(12)]),
        write_csv(tmp_path / "produtos.csv", (listed, "marca"), [(1, "A"), (2, "B"), (3, "A")]),
    ]
    sql = (
        f"SELECT marca, SUM(valor) FROM vendas v JOIN produtos p ON p.{listed} = v.{key} GROUP BY 1"
    )
    with main.open_chat(paths) as chat:
        answer = ask(chat, groq, "By brand?", sql)
    assert answer.status == "unsure" and answer.notes[0].startswith(
        "3 vendas, worth 30, are left out"
    )


@pytest.mark.parametrize(
    ("test", "true"),
    [("LOWER(city) = 'leds'", 7), ("city LIKE 'Led%'", 7), ("UPPER(city) <> 'LEDS'", 8), ("city NOT LIKE 'Led%'", 8)],
)  # fmt: skip
def test_any_test_for_a_merged_spelling_finds_both(groq, tmp_path, test, true):
    rows = [("Leeds", 1), ("Leeds", 2), ("Leds", 4), ("York", 8)]
    with main.open_chat(write_csv(tmp_path / "sales.csv", ("city", "amount"), rows)) as chat:
        assert "'Leds' is read as 'Leeds'" in chat.ask("Leeds and Leds are the same").text
        assert numbers(
            ask(chat, groq, "There?", f"SELECT SUM(amount) FROM sales WHERE {test}")
        ) == [(true,)]


def test_a_note_on_hidden_data_reaches_no_model(chat, groq, firm):
    ask(chat, groq, "Won by series?", BY_SERIES)
    chat.ask("1")
    chat.ask("net is price - discount")
    with main.open_chat(firm, store="write", hide=["product", "deals.discount"]) as narrow:
        ask(narrow, groq, "How should I treat the net of ZX deals?", "SELECT SUM(price) FROM deals")
    assert "ZXPro" not in sent(groq) and "discount" not in sent(groq)


def test_describe_says_what_each_column_is_and_why(piped, firm):
    shown = " ".join(piped("quantity is a code", "/describe", db=firm).stdout.split())
    assert "Each row is one deal, dated by closed_on." in shown
    assert "product points to products, but not in 9 rows, such as ZXPro (nearly ZX Pro)." in shown
    assert "quantity int a code you said so" in shown
    assert "stock int a balance the same things are listed for each counted_on" in shown


def test_a_view_shows_the_corrected_value_too(groq, firm):
    with closing(sqlite3.connect(firm)) as db:
        db.execute("CREATE VIEW large AS SELECT product FROM deals WHERE price > 500")
    with main.open_chat(firm, notes=[SAME]) as chat:
        assert chat.tools.query("SELECT DISTINCT product FROM large")["rows"] == [["ZX Pro"]]
