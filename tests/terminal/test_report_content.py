"""What a report says: its first page, what it keeps back, and how the user arranges it."""

import io
import random
import re
from datetime import date, timedelta
from pathlib import Path

import docx
import pytest
from bs4 import BeautifulSoup
from groq_mock import query, say

import main
from agent_ama.arrangement import Arrangement, Choice
from agent_ama.errors import AmaError
from agent_ama.events import Answer
from agent_ama.outputs.reports.cover import title_of
from agent_ama.outputs.reports.instructions import rearranged
from agent_ama.outputs.reports.prose import shortened, without_commands
from agent_ama.outputs.reports.topic import Topic

BY_MONTH = (
    "/sql SELECT strftime('%Y-%m', order_date) AS month, SUM(amount) AS sales, "
    "SUM(profit) AS profit FROM orders GROUP BY 1 ORDER BY 1"
)
MARGIN = "/sql SELECT region, SUM(profit) / SUM(amount) AS margin FROM orders GROUP BY 1"
PROFITS = {"North": 3.1234, "South": -1.2345, "East": 2.2222, "West": 1.1111}


@pytest.fixture
def orders(make_db):
    """An order a day, of 10.1234 in 2022 and twice that since. It ends with `last`."""

    def make(last=date(2023, 12, 31)):
        days = [date(2022, 1, 1) + timedelta(n) for n in range((last - date(2021, 12, 31)).days)]
        regions = list(PROFITS.items())
        rows = ", ".join(
            f"('{day}', '{regions[n % 4][0]}', {10.1234 * (1 + (day.year > 2022))}, "
            f"{regions[n % 4][1]})"
            for n, day in enumerate(days)
        )
        return make_db(
            "DROP TABLE IF EXISTS orders; CREATE TABLE orders (order_date DATE, region TEXT, "
            f"amount REAL, profit REAL); INSERT INTO orders VALUES {rows}"
        )

    return make


@pytest.fixture(autouse=True)
def quick_pictures(monkeypatch):
    """Charts have tests of their own, and take most of a report's time."""
    from PIL import Image

    def save(chart, target, file_format, on_a_page):
        Image.new("1", (11, 4)).save(target, "png")

    monkeypatch.setattr("agent_ama.outputs.charts.image.save", save)


def in_view(name="r.html"):
    page = BeautifulSoup(Path(name).read_text("utf-8"), "html.parser")
    for hidden in page(["details", "style"]):
        hidden.decompose()
    return page


def headings(page):
    return list(dict.fromkeys(h3.text for h3 in page("h3")))


def key_figures(page):
    return [[part.text for part in box] for box in page.select(".figures div")]


def test_the_first_page_stands_alone_with_nothing_for_the_keyboard(piped, orders):
    lines = (BY_MONTH, "/drivers", MARGIN, "/sql SELECT * FROM orders LIMIT 50")
    done = piped(*lines, "/report r.html", db=orders())
    assert "/drivers profit" in done.stdout and "1 answer that added nothing" in done.stdout
    page = in_view()
    assert key_figures(page)[0] == [
        "7,390.08",
        "Sales, 2023",
        "Up 100% on 2022. See the note to finding 1",
    ]
    assert page.dd.text == "1 January 2022 to 31 December 2023"
    first, _, third = headings(page)
    assert first == "1. Sales rose 100% in 2023, against 2022"
    assert third == "3. The North region has the highest margin, 20.6%"
    text = page.get_text("\n")
    assert text.count("South has the lowest, −8.1%.") == 1
    assert not re.search(r"\s/[a-z]|SELECT|\.\d{3}|\d{4}-\d\d|NULL|\w_\w|\s-\d", text)
    assert [img["alt"] for img in page("img") if not img.find_parent(class_="rest")] == [
        "Chart: Sales and profit by month (finding 1)"
    ]


def test_a_part_period_is_never_set_against_a_whole_one(piped, orders):
    sales = BY_MONTH.replace(", SUM(profit) AS profit", "")
    piped(sales, "/report r.html", db=orders(date(2023, 3, 10)))
    page = in_view()
    assert key_figures(page)[0] == ["566.91", "Sales, February 2023", "Up 100% on February 2022"]
    assert "the low 283.46 in February 2022" in page.text
    assert "March 2023 is incomplete" in page.text


def test_two_columns_for_like_periods_are_one_key_figure_with_its_change(piped, orders):
    def years(end):
        sums = (
            f"SUM(CASE WHEN order_date BETWEEN '{y}-01-01' AND '{y}-{end}' THEN amount END)"
            for y in (2023, 2022)
        )
        return f"/sql SELECT {', '.join(sums)} FROM orders"

    piped(years("03-31"), years("12-31"), "/report r.html", db=orders(date(2023, 3, 31)))
    first, *others = key_figures(in_view())
    assert first == ["1,822.21", "Amount in Q1 2023", "Up 100% on Q1 2022"]
    assert not any(change.startswith(("Up", "Down")) for *_, change in others)


def test_a_figure_with_a_doubt_is_no_key_figure(piped, make_db):
    db = make_db(
        "CREATE TABLE products (name TEXT PRIMARY KEY, series TEXT);"
        "CREATE TABLE deals (product TEXT REFERENCES products, amount INT);"
        "INSERT INTO products VALUES ('A 1', 'A'), ('B 1', 'B');"
        "INSERT INTO deals VALUES ('A 1', 5), ('B 1', 7), ('A1', 90), ('A1', 80)"
    )
    sql = "SELECT series, SUM(amount) FROM deals JOIN products ON product = name GROUP BY 1"
    piped(f"/sql {sql}", "/report r.html", db=db)
    assert "left out" in in_view().find(class_="caveat").text and not key_figures(in_view())


def test_a_heading_is_the_checked_sentence_unless_that_leans_on_the_question(piped, groq, orders):
    by_region = "SELECT region, SUM(profit) AS profit FROM orders GROUP BY 1 ORDER BY 2"
    groq.script(
        query(by_region), say("The {region 1} loses money."),
        query(f"{by_region} DESC LIMIT 2"), say("Yes, it does."),
    )  # fmt: skip
    piped("Where do we lose money?", "Does the North earn most?", "/report r.html", db=orders())
    first, second = headings(in_view())
    assert first == "1. The South loses money" and "North region has the highest profit" in second
    assert "Does the North earn most? Yes, it does." in in_view().text


FLIGHTS = (
    "CREATE TABLE flights (year INT, month INT, op_carrier TEXT, pax_count INT, price REAL);"
    "INSERT INTO flights VALUES "
) + ", ".join(
    f"({2023 + n // 12}, {n % 12 + 1}, '{name}', {size * 100_000 * (1 + n // 12)}, {size})"
    for n in range(18)
    for size, name in enumerate(("Aero", "Blue", "Cirrus", "Dove"), 1)
)


def test_figures_go_by_the_querys_names_and_the_months_that_the_data_holds(piped, make_db):
    lines = (
        "/sql SELECT SUM(pax_count) AS passengers, AVG(price) AS fare FROM flights WHERE year = 2024",
        "/sql SELECT op_carrier AS airline, SUM(price) FROM flights GROUP BY 1 ORDER BY 2 DESC LIMIT 3",
        "/sql SELECT year, SUM(pax_count) AS passengers FROM flights GROUP BY 1",
        "/sql SELECT AVG(price) AS total_takings, MAX(price) AS pax_count FROM flights",
    )
    piped(*lines, "/report r.html", db=make_db(FLIGHTS))
    page = in_view()
    assert page.dd.text == "1 January 2023 to 30 June 2024"
    assert key_figures(page)[0][:2] == [
        "12 million",
        "Number of passengers from January to June 2024",
    ]
    assert "The average fare was 2.5" in page.text and "by airline" in page.text
    assert headings(page)[1] == "2. Dove has the highest total price (72)"
    assert not re.search("pax|carrier|takings|nchanged|did not change", page.text)


def test_a_period_that_the_query_finds_is_named_and_a_pattern_is_no_period(piped, orders):
    total = "/sql SELECT SUM(amount) AS revenue FROM orders WHERE "
    month = (
        "strftime('%Y-%m', order_date) = (SELECT strftime('%Y-%m', MAX(order_date)) FROM orders)"
    )
    mondays = "CAST(julianday(order_date) AS INT) % 7 = 6"
    piped(total + month, total + mondays, "/report r.html", db=orders())
    first, second = headings(in_view())
    assert first == "1. Total revenue in December 2023 came to 627.65"
    assert "2022" not in second


def test_a_note_that_findings_share_is_given_once(piped, orders):
    by = "/sql SELECT strftime('{}', order_date) AS period, SUM(profit) FROM orders GROUP BY 1"
    piped(by.format("%Y"), by.format("%Y-%m"), "/report r.html", db=orders())
    notes = [note.text for note in in_view()(class_="caveat")]
    assert notes == [
        "These totals are net: negative entries have been taken off. This also holds for finding 2."
    ]


def test_no_change_heads_two_findings(piped, orders):
    by_year = "/sql SELECT strftime('%Y', order_date) AS year, SUM(amount) AS sales FROM orders GROUP BY 1"
    piped(by_year, "/drivers", BY_MONTH, "/report r.html", db=orders())
    page = in_view()
    assert sum("100%" in heading for heading in headings(page)) == 1
    assert key_figures(page)[0][1] == "Sales, 2023" and "chance" not in page.text


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("£14,607,789,799 of 999,999,999", "£14.6 billion of 1 billion"),
        ("from 534,358,141 to 534,078,571.", "from 534.4 million to 534.1 million."),
        ("13,891.16, 8,590.54 and 12,500.5%", "13,891, 8,590.54 and 12,500.5%"),
        ("2,000,000 against 2,000,001", "2,000,000 against 2,000,001"),
    ],
)
def test_large_figures_are_shortened_but_stay_apart(text, short):
    assert shortened(text) == short


STAFF = """CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT, department TEXT, salary INT);
INSERT INTO staff VALUES (1, 'Ada Quill', 'Audit', 91234), (2, 'Bo Reed', 'Audit', 55000),
(3, 'Cy Stone', 'Sales', 40000), (4, 'Di Thorn', 'Sales', 42000)"""


def test_people_go_in_only_if_chosen(piped, make_db):
    lines = (
        "/sql SELECT department, AVG(salary) FROM staff GROUP BY 1",
        "/sql SELECT name, salary FROM staff WHERE salary > 50000",
        "/sql SELECT name, MAX(salary) FROM staff GROUP BY 1",
    )
    reports = ("/report r.html", "/report include 2", "/report named.html")
    assert "without 2 lists of people" in piped(*lines, *reports, db=(db := make_db(STAFF))).stdout
    whole = Path("r.html").read_text("utf-8")
    assert not re.search(r"Quill|Reed|Stone|91,?234", whole) and "There are 2 " in whole
    assert "Ada Quill" in in_view("named.html").text and "Stone" not in in_view("named.html").text
    assert piped("/sql SELECT * FROM staff", "/report alone.html", db=db).status == 0
    assert headings(in_view("alone.html")) == ["1. A list of people"]


def test_with_no_conversation_the_data_is_written_up(piped, orders):
    assert piped("/report r.html", db=orders()).status == 0
    page = in_view()
    assert ["7,390.08", "Amount, 2023", "Up 100% on 2022"] in key_figures(page)
    assert headings(page)[0] == "1. Amount rose 100% in 2023, against 2022"
    assert "(730 rows)" in page.text and "South" in page.text and "fault" in headings(page)[-1]


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def test_at_a_keyboard_the_findings_are_listed_and_the_choice_lasts(
    orders, groq, monkeypatch, capsys
):
    typed = ("drop 2", "drop 9", "order 3", "title 3 Where we earn", "remark For Monday.",
             "one page", "", "", "cancel")  # fmt: skip
    monkeypatch.setattr("sys.stdin", Keyboard("".join(f"{line}\n" for line in typed)))
    total, names = "/sql SELECT SUM(amount) FROM orders", ("r.html", "r.docx", "never.html")
    lines = iter([total, BY_MONTH, MARGIN, *(f"/report {name}" for name in names), "exit"])
    monkeypatch.setattr("agent_ama.terminal.keyboard.typed_lines", lambda *_: lines)
    main.main(["--db", str(orders())])
    shown = "".join(capsys.readouterr())
    assert re.search(r"2 +\(left out\) Sales rose", shown) and "There is no finding 9" in shown
    paragraphs = [paragraph.text for paragraph in docx.Document("r.docx").paragraphs]
    wanted = ["1. Where we earn", "2. Total amount came to 11,085"]
    assert headings(in_view()) == wanted == [text for text in paragraphs if text in wanted]
    assert "For Monday." in paragraphs and not in_view().find(class_="rest")
    assert not Path("never.html").exists()


def test_next_week_leads_with_what_moved_and_keeps_titles_but_no_remark(piped, orders):
    lines = ("/sql SELECT MIN(amount) FROM orders", "/sql SELECT COUNT(*) FROM orders WHERE profit < 0",
             "/report title 2 Losses", "/report remark 2 I have called them.", "/routine w")  # fmt: skip
    piped(*lines, db=orders(date(2022, 4, 10)))
    piped(flags=["--routine", "w", "--report", "r.html"], db=orders(date(2022, 4, 30)))
    page = in_view()
    value, label, change = key_figures(page)[0]
    assert (value, change) == ("30", "Up 20% since 10 April 2022") and "profit" in label
    assert page.h2.text == "What moved since 10 April 2022"
    assert "from 25 to 30. (Finding 2)" in page.find(class_="bullet").text
    assert headings(page)[1] == "2. Losses" and "called" not in page.text


def test_a_failed_step_is_named_for_the_reader(piped, orders, make_db):
    piped("/sql SELECT COUNT(*) FROM orders", MARGIN, "/routine w", db=(db := orders()))
    make_db("ALTER TABLE orders DROP COLUMN profit")
    assert piped(flags=["--routine", "w", "--report", "r.html"], db=db).status == 1
    page = in_view()
    assert page.h1.text == "W (incomplete)" and "did not run" in page.text
    assert "SELECT" not in page.text


def test_no_secret_comes_in_by_a_write_up_or_by_what_moved(piped, make_db):
    db = make_db(
        "CREATE TABLE tills (password TEXT, region TEXT, amount INT); INSERT INTO tills VALUES "
        "('marmalade', 'North', 5), ('quince', 'South', 70), ('quince', 'South', 9)"
    )
    by_secret = "/sql SELECT password, SUM(amount) FROM tills GROUP BY 1"
    piped("/report own.html", by_secret, "/routine w", db=db)
    make_db("UPDATE tills SET password = 'damson', amount = 50 WHERE amount = 5")
    piped(flags=["--routine", "w", "--report", "r.html"], db=db)
    for name in ("own.html", "r.html"):
        assert not re.search("marmalade|quince|damson", Path(name).read_text("utf-8"))


def follow(*lines):
    arrangement = Arrangement()
    for line in lines:
        choices = arrangement.choices or [Choice(at) for at in range(4)]
        topics = [Topic(c, Answer("", "answered", ""), "", number=c.answer + 1) for c in choices]
        arrangement = rearranged(arrangement, topics, line)
    return arrangement


@pytest.mark.parametrize(
    ("lines", "kept"),
    [
        (["drop 2", "Remove 3"], [1, 4]),
        (["drop 1-3", "keep 2"], [2, 4]),
        (["only 4, 1"], [4, 1]),
        (["order 3 and 2", "first 4"], [4, 3, 2, 1]),
    ],
)
def test_a_finding_keeps_its_number_while_it_is_moved(lines, kept):
    assert [one.answer + 1 for one in follow(*lines).choices if not one.is_dropped] == kept


def test_words_belong_to_a_finding_only_after_its_number():
    assert follow("title 2024 in brief").title == "2024 in brief"
    assert follow("remark: 3 shops shut").remark == "3 shops shut"
    assert follow('title 3 "Up 5%"').choices[2].title == "Up 5%"


def test_whatever_is_typed_no_finding_is_lost():
    chance = random.Random(1)
    words = ("drop", "only", "order", "title", "remark", "sql", "0", "2", "9", "-", "to", ":", "²")
    for _ in range(500):
        try:
            choices = follow(" ".join(chance.choices(words, k=chance.randint(1, 4)))).choices
        except AmaError:
            continue
        assert sorted(one.answer for one in choices) in ([], [0, 1, 2, 3])


@pytest.mark.parametrize(
    ("note", "kept"),
    [
        ("It has no column pay; /describe shows the columns now.", "It has no column pay."),
        ("It is old. For another figure, add its name: /drivers profit", "It is old."),
        ("The page '/pricing' is 5 / 7 of all.", "The page '/pricing' is 5 / 7 of all."),
    ],
)
def test_an_older_note_loses_only_its_command(note, kept):
    assert without_commands(note) == kept


def test_a_title_takes_only_the_words_of_a_name_that_say_something():
    names = ("data_call_center_202411152242.csv", "crm", "Sales FINAL v2.xlsx", "export.csv")
    names += ("staff_old.csv and staff_new.csv",)
    titles = ["Call center report", "CRM report", "Sales report", "Report", "Staff report"]
    assert list(map(title_of, names)) == titles
