"""A report is a document: what goes in it, and that each format holds it safely."""

import base64
import os
import re
import subprocess
import sys
import zipfile
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import docx
import openpyxl
import pytest
from bs4 import BeautifulSoup
from groq_mock import query, say

from agent_ama.chat.findings import findings
from agent_ama.conversation import MemoryRecord, Question, Turn
from agent_ama.events import Answer, Evidence, Result

SUFFIXES = ("html", "docx", "xlsx")
REPORTS = [f"/report r.{suffix}" for suffix in SUFFIXES]
BY_COUNTRY = "SELECT Country, COUNT(*) AS customers FROM Customers GROUP BY 1"
FREIGHT = "SELECT SUM(Freight) AS freight FROM Orders WHERE strftime('%Y', PlacedAt) = '{}'"


def text_of(name):
    if name.endswith("html"):
        return BeautifulSoup(Path(name).read_text("utf-8"), "html.parser").get_text("\n")
    if name.endswith("docx"):
        paragraphs = docx.Document(name).element.xpath("//w:p")
        return "\n".join(paragraph.text for paragraph in paragraphs)
    cells = (cell for sheet in openpyxl.load_workbook(name) for row in sheet.values for cell in row)
    return "\n".join(str(cell) for cell in cells if cell is not None)


def turn(question, sql, status="answered", **more):
    evidence = (Evidence(question, Result(sql, ("n",), ((1,),), 1)),) if sql else ()
    records = (MemoryRecord(Question(question), sql=sql),) if sql else ()
    return Turn(Answer(question, status, "Said.", evidence), records, **more)


@pytest.mark.parametrize(
    ("turns", "kept"),
    [
        ([turn("A", "a"), turn("thanks", None), turn("no, I meant B", "b")], ["b"]),
        ([turn("A", "a"), turn("B", None, "declined"), turn("No, C", "c")], ["a", "c"]),
        ([turn("A", "a"), turn("That's wrong", None, "failed")], []),
        ([turn("A", "a"), turn("No-shows by day", "b"), turn("No. of orders", "c")], ["a", "b", "c"]),
        ([turn("A", "a", "unsure"), turn("2", "b", revises=True), turn("/verify", "b", revises=True)], ["b"]),
        ([turn("A", "a"), turn("B", "b"), turn("A again", "a")], ["b", "a"]),
    ],
)  # fmt: skip
def test_only_what_still_stands_is_a_finding(turns, kept, shop, open_db):
    assert [one.answer.result.sql for one in findings(turns, open_db(shop)).turns] == kept


def test_a_correction_is_told_by_its_words_and_its_query(shop, open_db):
    database = open_db(shop)
    database.schema()
    first = turn("Average weight?", "SELECT AVG(Weight) FROM Products")
    price, count = (
        "SELECT AVG(Price) FROM Products",
        "SELECT COUNT(*) FROM Products WHERE Price > 9",
    )
    cases = [
        ("That should be price, not weight", price, True),
        ("oops, I wanted the price", price, True),
        ("Price, not weight", price, True),
        ("actually, the price", price, True),
        ("No, what is the average price?", price, True),
        ("Actually, what is the average price?", price, False),
        ("Actually, how many cost over 9?", count, False),
        ("Sorry, how many cost over 9?", count, False),
        ("Which should be reordered?", price, False),
        ("Average price of those sold, not returned", price, False),
    ]
    for words, sql, is_one in cases:
        assert bool(findings([first, turn(words, sql)], database).left_out) == is_one, words


def test_corrections_are_named_and_make_no_headings(piped, groq):
    counts = ("Customers", "Suppliers", "Orders WHERE Freight > 15", "Products")
    groq.script(*(query(f"SELECT COUNT(*) AS n FROM {rows}", answer="{n}.") for rows in counts))
    asked = ("How many buyers are there?", "oops, I wanted the suppliers", "and heavy orders?",
             "Actually, how many products are there?")  # fmt: skip
    done = piped(*asked, "/report r.html", "/routine w")
    said = 'Left out "How many buyers are there?", as corrected by "oops, I wanted the suppliers".'
    assert (done.stdout + done.stderr).count(said) == 2
    page = BeautifulSoup(Path("r.html").read_text("utf-8"), "html.parser")
    headings = " ".join(dict.fromkeys(h3.text for h3 in page("h3")))
    assert re.fullmatch(r"1\. .*suppliers.* 2\. .*over 15.* 3\. .*products.*", headings)
    assert not re.search(r"oops|buyers|heavy|Actually|\?", headings)


def test_after_the_data_changes_old_figures_do_not_pass_for_new(piped):
    def write(last):
        days = [f"2020-{month}-{day:02},1" for month in (10, 11) for day in range(1, 31)]
        Path("t.csv").write_text("\n".join(["day,amount", *days[: 30 + last]]))

    write(10)
    by_month = "SELECT strftime(day, '%Y-%m') AS month, SUM(amount) FROM t GROUP BY 1 ORDER BY 1"
    lines = ("/sql SELECT MIN(amount) FROM t", "/sql SELECT SUM(amount) FROM t", f"/sql {by_month}")
    piped(*lines, db="t.csv")
    piped("/report same.html", flags=["--resume"], db="t.csv")
    assert "to 40\n" in text_of("same.html") and "have changed" not in text_of("same.html")
    write(30)
    done = piped("/chart", "/report r.html", flags=["--resume"], db="t.csv")
    assert re.search(r"Nov 2020 +30 ", done.stdout) and "have changed" in done.stdout
    text = text_of("r.html")
    assert "to 60\n" in text and "to 40\n" not in text and "to 30 November 2020" in text
    assert text.count("The figures have changed since this was asked") == 2
    hidden = piped(flags=["--resume", "--hide", "amount"], db="t.csv")
    assert "go into no report" in hidden.stderr


def test_secrets_are_withheld_from_a_report(piped, make_db):
    db = make_db(
        "CREATE TABLE staff (name TEXT, bonus INT, password TEXT, card_number TEXT, note TEXT);"
        "INSERT INTO staff VALUES ('Ada', 5, 'hunter2', '4111111111111111', 'password: tulip99'),"
        "('Bo', 7, 'letmein', '5555555555554444', 'fine');"
    )
    lines = ("/sql SELECT * FROM staff", "/sql SELECT password, bonus FROM staff")
    lines += ("/report include 1 2", "/routine w")
    assert "card numbers withheld" in piped(*lines, *REPORTS, db=db).stdout
    piped(flags=["--routine", "w", "--report", "again.html"], db=db)
    for name in ("r.html", "r.docx", "r.xlsx", "again.html"):
        text = text_of(name)
        assert all(part in text for part in ("Ada", "fine", "card number is withheld"))
        assert not any(part in text for part in ("hunter2", "letmein", "4111", "5555", "tulip99"))


def all_of(name):
    """With the document's properties, the sheets' names, and the charts' text and data."""
    if name.endswith("html"):
        page = Path(name).read_text("utf-8")
        pictures = [
            base64.b64decode(found).decode() for found in re.findall(r'base64,([^"]+)', page)
        ]
        drawn = re.findall(r"<!-- (.*?) -->|>([^<]+)</text>", "".join(pictures))
        return f"{re.sub(r'base64,[^>]+', '', page)} {drawn}".lower()
    with zipfile.ZipFile(name) as package:
        parts = [package.read(part).decode() for part in package.namelist() if part.endswith("xml")]
    return " ".join(parts).lower()


USERS = """name,region,password,pin,card_number,spent,memo
Ann,North,tulip-garden,48213,4111111111111111,120,fine
Bob,South,Marmalade,77315,5500005555555559,80,was told tulip-garden
Cy,South,North,48213,5500005555555559,5,fine
"""
BY = "/sql SELECT {}, SUM(spent) FROM users WHERE name <> 'Cy' GROUP BY 1"


@pytest.mark.parametrize(
    "lines",
    [
        [line for key in ("password", "card_number", "pin") for line in (BY.format(key), "/drivers")],
        [BY.format("upper(left(password, 5))"), "/drivers", "/quality", "/overview", "/sql FROM users"],
        [
            "/sql PIVOT (SELECT password, spent FROM users) ON password USING SUM(spent)",
            "/sql PIVOT users ON left(password, 5) USING SUM(spent) GROUP BY region",
            "/sql SELECT SUM(spent) FILTER (password = 'tulip-garden') AS tulip_garden FROM users",
            "/sql SELECT region, COUNT(*) FROM users WHERE password LIKE 'Marma%' OR pin = 48213 GROUP BY 1",
            "/sql WITH g(p) AS (VALUES ('Marmalade')) SELECT name FROM users JOIN g ON p = password",
            "/sql SELECT memo, SUM(spent) FROM users GROUP BY 1",
        ],
    ],
)  # fmt: skip
def test_no_secret_reaches_a_report_whatever_made_the_text(piped, lines):
    Path("users.csv").write_text(USERS)
    by_region = "/sql SELECT region, SUM(spent) FROM users GROUP BY 1"
    count = sum(line != "/drivers" for line in lines)  # Some of those are refused.
    done = piped(*lines, by_region, f"/report include 1-{count}", *REPORTS, db="users.csv")
    assert done.status == 0 and done.stdout.count("card numbers withheld") == 3
    for suffix in SUFFIXES:
        text = all_of(f"r.{suffix}")
        assert not re.findall(r"tulip|marma|\b(?:48,?213|77,?315)\b|4111111|5500005", text)
        assert "is 120 for north and 85 for south" in text


def test_a_secret_in_a_question_or_past_the_first_rows_is_withheld(piped, groq):
    rows = "".join(f"item {n},{n},Marmalade\n" for n in range(1_100))
    Path("t.csv").write_text(f"label,spent,password\n{rows}paid 4111111111111111,9999,x\n")
    sql = "SELECT COUNT(*) AS n FROM t WHERE password = 'Marmalade'"
    groq.script(query(sql, answer="{n} use Marmalade."))
    piped(
        "How many people use marmalade?",
        "/sql SELECT label, spent FROM t",
        "/report r.xlsx",
        db="t.csv",
    )
    text = all_of("r.xlsx")
    assert "1,100 use (withheld)" in text and "marmalade" not in text and "4111111" not in text


def test_a_failed_step_shows_no_secret_and_nothing_hidden(piped, make_db):
    db = make_db("CREATE TABLE t (name, password, wage); INSERT INTO t VALUES ('Ann', '$.a', 7)")
    lines = ("/sql SELECT COUNT(*) FROM t WHERE json_extract('{}', substr(password, 1, 3))",
             "/sql SELECT COUNT(*) FROM t", "/sql SELECT name FROM t WHERE wage = 7", "/routine w")  # fmt: skip
    piped(*lines, db=db)
    make_db("UPDATE t SET password = 'quince'")
    flags = ["--routine", "w", "--report", "r.html"]
    assert "'qui'" in piped(flags=flags, db=db).stderr
    assert "may quote a secret" in text_of("r.html") and "qui" not in text_of("r.html")
    assert piped(flags=[*flags, "--hide", "wage"], db=db).status == 1
    assert "2 of 3 questions" in text_of("r.html") and "wage" not in all_of("r.html")


def test_a_conversation_becomes_a_document_in_each_format(piped, groq):
    groq.script(
        query(FREIGHT.format(2019)), say("There is none."),
        query(FREIGHT.format(2020), answer="Freight came to {freight}."),
        query(FREIGHT.format(2021), answer="Then it was {freight}."),
        say("MISSING: refunds"),
    )  # fmt: skip
    done = piped("What was the freight in 2019?", "no, I meant 2020", "and for 2021?", "/rows",
                 "List the refunds", "/sql SELECT nonsense", f"/sql {BY_COUNTRY}", *REPORTS)  # fmt: skip
    assert done.stdout.count("Saved a report of 3 findings") == 3
    for suffix in SUFFIXES:
        text = text_of(f"r.{suffix}")
        order = ["Shop freight report", "1 May 2020 to 15 January 2021", "shop.db", "December 2020 came to 30",
                 "January 2021 came to 40", "2 in Germany, 1 in Brazil and 1 in France"]  # fmt: skip
        places = list(map(text.index, order))
        assert places == sorted(places) and text.count("2 in Germany, 1 in Brazil") == 1
        assert (BY_COUNTRY in text) == (suffix != "docx")
        assert not any(word in text for word in ("2019", "meant", "refunds", "nonsense", "Then it"))


def test_an_unsure_answer_is_marked_and_gives_both_readings(piped, groq):
    groq.script(
        query("SELECT COUNT(*) AS n FROM Customers", answer="We serve {n}."),
        query("SELECT COUNT(*) AS n FROM Orders", answer="{n}."),
    )
    piped(f"/sql {BY_COUNTRY}", "How many do we serve?", "/verify", *REPORTS)
    for suffix in SUFFIXES:
        text = text_of(f"r.{suffix}")
        assert text.count("Not certain") == 1
        assert re.search(r"Not certain.*We serve 4\..*\b3 orders\.", text, re.DOTALL)


def test_text_stays_text_in_each_format(piped):
    texts = ["=1+1", "<script>alert(1)</script>", "<r><t>x</t></r>", "=Sheet1!A1", "$\\x$ &amp;"]
    rows = ", ".join(f"('{text}', {n})" for n, text in enumerate(texts, 1))
    sql = (
        'SELECT column1 AS "=A!B1 <img src=x>", column2 AS amount '
        f"FROM (VALUES {rows}, (char(1, 27, 65535), 9))"
    )
    assert piped(f"/sql {sql}", "/report sql", "/report remark <b>=2+2</b>", *REPORTS).status == 0
    for suffix in SUFFIXES:
        lines = text_of(f"r.{suffix}").splitlines()
        assert {*texts, "\\x01\\x1b\\uffff", sql, "<b>=2+2</b>"} <= {*lines}
    page = BeautifulSoup(Path("r.html").read_text("utf-8"), "html.parser")
    assert not page.find(["script", "link"]) and not page.select("p b")
    assert [img["src"][:18] for img in page("img")] == ["data:image/svg+xml"]
    for name in ("r.docx", "r.xlsx"):
        with zipfile.ZipFile(name) as package:
            parts = [
                ElementTree.fromstring(package.read(n))
                for n in package.namelist()
                if n.endswith(".xml")
            ]
        formulas = [f.text for part in parts for f in part.iterfind(".//{*}f")]
        assert all(formula.startswith("'Chart data'!") for formula in formulas)


def test_excel_has_numbers_dates_and_the_chosen_chart(piped):
    piped(f"/sql {BY_COUNTRY}", "/chart pie",
          "/sql SELECT substr(PlacedAt, 1, 7) AS month, date(PlacedAt) AS day, Freight FROM Orders",
          "/report r.xlsx")  # fmt: skip
    _, countries, days, _, data = openpyxl.load_workbook("r.xlsx")
    kinds = [type(chart).__name__ for sheet in (countries, days) for chart in sheet._charts]
    assert kinds == ["PieChart", "LineChart"]
    assert ("Germany", 2) in [row[:2] for row in countries.values]
    assert (datetime(2020, 5, 1), datetime(2020, 5, 31), 20) in [row[:3] for row in days.values]
    assert ("Germany", 2) in [row[at : at + 2] for row in data.values for at in range(len(row))]


def test_a_cut_table_says_so(piped):
    piped(
        "/sql SELECT a.Name FROM Customers a, Customers b, Customers c, Customers d, Customers e, Orders",
        *REPORTS,
    )
    for suffix, rows in zip(SUFFIXES, ("200", "10", "1,000"), strict=True):
        assert f"The table shows the first {rows} of 3,072 rows." in text_of(f"r.{suffix}")


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("make a report I can send to my boss", "shop-report.docx"),
        ("Can you write me an Excel report for the board?", "shop-report.xlsx"),
        ("save this as a Word document", "shop-report.docx"),
        ("save this as a report", "shop-report.docx"),
        ("save the report as week 1.xlsx", "week 1.xlsx"),
    ],
)
def test_a_report_is_asked_for_in_words(piped, words, name):
    piped(f"/sql {BY_COUNTRY}", words)
    assert "is highest for Germany" in text_of(name)


def test_a_report_of_something_is_a_question(piped, groq):
    groq.script(query(BY_COUNTRY), say("Germany leads."))
    assert "Germany leads." in piped("Give me a report of customers by country").stdout
    assert os.listdir() == ["shop.db"]


def test_only_the_format_in_hand_is_loaded(shop):
    program = (
        "import main, sys; main.main(sys.argv[1:]);"
        "print({'docx', 'matplotlib', 'langchain', 'xlsxwriter'} & {*sys.modules})"
    )
    flags = ["--db", shop, "--ask", f"/sql {BY_COUNTRY}", "--ask", "/report r.xlsx"]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run(
        [sys.executable, "-c", program, *flags], env=environment, capture_output=True, text=True
    )
    assert done.stdout.endswith("{'xlsxwriter'}\n")
