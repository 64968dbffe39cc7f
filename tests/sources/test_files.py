"""Files as people save them give the same table as a clean one, or a message naming the cause."""

import csv
import gzip
import io
import json
import os
import random
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from tempfile import mkdtemp

import duckdb
import openpyxl
import pytest
import xlwt
from helpers import contents_of, json_lines, run
from odf import opendocument, table, text

from agent_ama.errors import AmbiguityError, SourceError
from agent_ama.settings import Settings
from agent_ama.sources.files import cache
from agent_ama.sources.files.loader import Loader
from database import initialize_database

HEADER = ["name", "zip", "country", "amount", "day"]
ROWS = [
    ("Müller, Ann", "02134", "NA", 1234.5, date(2024, 1, 15)),
    ("Bo €", "10001", "DE", -99.25, date(2024, 2, 3)),
    ('Cy "C" Neil', "94105", "FR", 7.0, date(2024, 12, 31)),
]
CLEAN = 'name,zip,country,amount,day\n"Müller, Ann",02134,NA,1234.5,2024-01-15\nBo €,10001,DE,-99.25,2024-02-03\n"Cy ""C"" Neil",94105,FR,7,2024-12-31\n'


class Read:
    """The loader that the product's child process runs, called directly to save that start."""

    def __init__(self, content=None, name="t.csv", **options):
        if content is not None:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        folder = Path(mkdtemp(dir=".."))
        self.schema = Loader().load(Path(name), folder, options)
        self.notes = " ".join(self.schema.notes)
        with duckdb.connect(folder / "copy.duckdb") as db:
            self.tables = {
                t.name: [
                    tuple(float(c) if isinstance(c, Decimal) else c for c in row)
                    for row in db.table(t.name).fetchall()
                ]
                for t in self.schema.tables
            }
        self.names = [column.name for column in self.schema.tables[0].columns]
        self.rows = self.tables[self.schema.tables[0].name]


def column(*cells, name="v", delimiter=";", **options):
    return Read(
        "".join(f"x{i}{delimiter}{cell}\n" for i, cell in enumerate((name, *cells))), **options
    )


AMOUNTS = {
    "plain": str,
    "grouped": lambda n: f"{n:,.2f}",
    "european": lambda n: f"{n:,.2f}".translate(str.maketrans(",.", ".,")),
    "french": lambda n: f"{n:,.2f} €".replace(",", "\u00a0").replace(".", ","),
    "accounts": lambda n: f"(${-n:,.2f})" if n < 0 else f"${n:,.2f}",
    "ledger": lambda n: f"{abs(n):.2f}" + ("-" if n < 0 else ""),
    "exponent": lambda n: f"{n:.9E}",
}
DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%d %b %Y",
    "%B %d, %Y",
    "%d-%b-%y",
    "%m/%d/%y",
]


def saved(chance, rows):
    """The rows as some program or person might save them."""
    delimiter, amount, day = (
        chance.choice(",;\t|"),
        AMOUNTS[chance.choice(list(AMOUNTS))],
        chance.choice(DATES),
    )
    grid = [HEADER, *([*row[:3], amount(row[3]), row[4].strftime(day)] for row in rows)]
    sometimes = lambda: chance.random() < 0.3  # noqa: E731
    if sometimes():
        grid.append(["Total", "", "", amount(round(sum(row[3] for row in rows), 2)), ""])
    if sometimes():
        grid.insert(2, [""] * 5)
    if sometimes():
        grid = [
            ["Sales report", *[""] * chance.choice((0, 4))],
            *[[]] * chance.randint(0, 1),
            *grid,
        ]
    if sometimes():
        grid += [[], ["Source: the ledger"]]
    if sometimes():
        grid = [["", *row, ""] for row in grid]
    output = io.StringIO(newline="")
    line_end = chance.choice(["\n", "\r\n", "\r"])
    output.write(f"sep={delimiter}{line_end}" * sometimes())
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(output, delimiter=delimiter, lineterminator=line_end, quoting=quoting).writerows(
        grid
    )
    return output.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def test_any_way_of_saving_gives_the_clean_table():
    chance = random.Random(1)
    for _ in range(60):
        more = [
            (
                f"N{n}",
                "00501",
                "US",
                chance.randint(-(10**8), 10**8) / 100,
                date(2020, 1, 1) + timedelta(chance.randint(0, 999)),
            )
            for n in range(chance.randint(0, 5))
        ]
        content = saved(chance, ROWS + more)
        read = Read(content)
        assert (read.names, read.rows) == (HEADER, ROWS + more), content


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12345678901234567", "2"], [12345678901234567, 2]),
        (["12345678901234567890123", "2"], ["12345678901234567890123", "2"]),
        (["12345678901234567", "2.5"], ["12345678901234567", "2.5"]),
        (["007", "12"], ["007", "12"]),
        (["+4930123456", "+3314455667"], ["+4930123456", "+3314455667"]),
        (["12E3", "45E1"], ["12E3", "45E1"]),
        (["yes", "no"], ["yes", "no"]),
        (["12.5%", "7 %"], [0.125, 0.07]),
        (["12%", "7"], ["12%", "7"]),
        (["$5.50", "$ -"], [5.5, 0]),
        (["$5", "€7"], ["$5", "€7"]),
        (["1,23,456.5", "1'000"], [123456.5, 1000]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1.5", "n/a", "#DIV/0!"], [1.5, None, None]),
        (["2024-02-28", "2024-02-31"], ["2024-02-28", "2024-02-31"]),
        (["13/01/2024", "01/13/2024"], ["13/01/2024", "01/13/2024"]),
        (["1/13/55"], [date(1955, 1, 13)]),
        (["1/13/2024 3:04 PM", "2024-01-02"], [datetime(2024, 1, 13, 15, 4), datetime(2024, 1, 2)]),
        (["2024-01-02T03:00:00+02:00", "2024-01-02T03:00:00.5Z"], [datetime(2024, 1, 2, 3), datetime(2024, 1, 2, 3, 0, 0, 500000)]),
    ],
)  # fmt: skip
def test_nothing_is_changed_or_lost(cells, values):
    assert [row[1] for row in column(*cells).rows] == values


@pytest.mark.parametrize(
    ("late", "last", "first"),
    [("1.6", 1.6, 10), ("007", "007", "10"), ("n/a", None, 10), ("1é", "1é", "10")],
)
def test_types_and_encoding_come_from_the_whole_file(late, last, first):
    content = "label,n\n" + "a fairly long label,10\n" * 90_000 + f"z,{late}\nz,10\n"
    rows = Read(content.encode("cp1252")).rows
    assert (len(rows), rows[0][1], rows[-2][1]) == (90_002, first, last)


def test_a_late_date_settles_the_order_of_all():
    assert Read("n,day\n" + "1,01/02/2026\n" * 90_000 + "2,01/31/2026\n").rows[0][1] == date(
        2026, 1, 2
    )


@pytest.mark.parametrize(
    ("content", "option", "value", "last_row"),
    [
        ("a,due\nx,01/02/2026\n", "dates", "month-first", ("x", date(2026, 1, 2))),
        ("a,due\nx,24-01-15\n", "dates", "year-first", ("x", date(2024, 1, 15))),
        ("a;due\nx;１.２３４\n", "decimal", "point", ("x", 1.234)),
        ("a;due\nx;1.234\n", "decimal", "comma", ("x", 1234)),
        ("a;due\nx;1,234\n", "decimal", "comma", ("x", 1.234)),
        ("Size,10,25,50\nSmall,1,2,4\nLarge,4,6,7\n", "header", "1", ("Large", 4, 6, 7)),
    ],
)
def test_real_ambiguity_is_never_guessed(content, option, value, last_row):
    with pytest.raises(AmbiguityError, match=f"--read t.{option}={value}"):
        Read(content)
    assert Read(content, **{option: value}).rows[-1] == last_row


def test_another_column_settles_an_ambiguous_one():
    assert Read("a;b;c;d\n1.234;0,5;01/02/2026;13/02/2026\n").rows == [
        (1234, 0.5, date(2026, 2, 1), date(2026, 2, 13))
    ]


@pytest.mark.parametrize(
    ("content", "names", "rows", "said"),
    [
        ("a,a,,b\n1,2,3,4\n", ["a", "a_2", "column_3", "b"], [(1, 2, 3, 4)], "1 row"),
        (",v\n0,5\n1,6\n", ["column_1", "v"], [(0, 5), (1, 6)], "2 rows"),
        ("x,1\ny,2\n", ["column_1", "column_2"], [("x", 1), ("y", 2)], "no header"),
        ("shop,2023,2024\nx,15,26\n", ["shop", "2023", "2024"], [("x", 15, 26)], "1 row"),
        ("By:,Ann\nOn:,today\n\na,b\nx,1\n", ["a", "b"], [("x", 1)], "2 rows above"),
        (",2023,,2024,\nshop,in,out,in,out\nx,1,2,3,4\n", ["shop", "2023 in", "2023 out", "2024 in", "2024 out"], [("x", 1, 2, 3, 4)], "1 row"),
        ("a,b\nx,1\ny,2\nz,3\n,6\n", ["a", "b"], [("x", 1), ("y", 2), ("z", 3)], "row of totals"),
        ("a,b\nx,1\ny,2\nEast Total,3\nz,4\nWest Total,4\nGrand Total,7\n", ["a", "b"], [("x", 1), ("y", 2), ("z", 4)], "subtotal"),
        ("a,b\nx,10\ny,20\nSubtotal,30\nColgate Total,7\nz,1\nSubtotal,8\n", ["a", "b"], [("x", 10), ("y", 20), ("Colgate Total", 7), ("z", 1)], "2 rows of totals"),
        ("a,b\nTotal,30\nx,10\ny,20\n", ["a", "b"], [("x", 10), ("y", 20)], "1 row of totals"),
        ("a,b\nx,10\ny,20\nAll regions,30\n", ["a", "b"], [("x", 10), ("y", 20)], "'All regions'"),
        ("a,b,c\nx,TBD,TBD\ny,2,3\nz,4,5\n", ["a", "b", "c"], [("x", "TBD", "TBD"), ("y", "2", "3"), ("z", "4", "5")], "because of 'TBD'"),
        ("a,b,c\nTV,1999,2000\ny,2,3\n", ["a", "b", "c"], [("TV", 1999, 2000), ("y", 2, 3)], "2 rows"),
        ("a,b\nx,1\nNote pad,\n\nGlue,\n", ["a", "b"], [("x", 1), ("Note pad", None), ("Glue", None)], "3 rows"),
        ("a,b,\nx,1,\n,,\ny,2,look\nz,3,\n", ["a", "b", "column_3"], [("x", 1, None), ("y", 2, "look"), ("z", 3, None)], "3 rows"),
        ("# a,b\nx,p\ny,q\n", ["# a", "b"], [("x", "p"), ("y", "q")], "2 rows"),
        ('a\tb\n"Al" Live\t1\n', ["a", "b"], [('"Al" Live', 1)], "1 row"),
        ("a,dob\nx,3/14/45\n", ["a", "dob"], [("x", date(1945, 3, 14))], "two-digit"),
        ("a,dob\nx,12-11-68\ny,6/29/1984\n", ["a", "dob"], [("x", date(1968, 12, 11)), ("y", date(1984, 6, 29))], "two-digit"),
        ("a,b\n,-\nx,－1\n", ["a", "b"], [("x", -1)], "1 row of labels"),
        ("film,b\nUp,1\nTotal Recall,5\n", ["film", "b"], [("Up", 1), ("Total Recall", 5)], "2 rows"),
        ("a,b,c\nx,1,2\ny\n", ["a", "b", "c"], [("x", 1, 2), ("y", None, None)], "2 rows"),
        ("a,b\nx,1\n\ny,2\n", ["a", "b"], [("x", 1), ("y", 2)], "2 rows"),
        ("a,b\nx,1\na,b\ny,2\n", ["a", "b"], [("x", 1), ("y", 2)], "2 rows"),
        ("price\n1,5\n2,25\n", ["price"], [(1.5,), (2.25,)], "1 column"),
        ('a,b\n"two\nlines" ,5" disk\n', ["a", "b"], [("two\nlines", '5" disk')], "1 row"),
        ("a,b\nx,1\ny,2\nz,about 3\n", ["a", "b"], [("x", "1"), ("y", "2"), ("z", "about 3")], "because of 'about 3'"),
    ],
)  # fmt: skip
def test_the_table_is_found_and_what_is_set_aside_is_said(content, names, rows, said):
    read = Read(content)
    assert (read.names, read.rows) == (names, rows) and said in read.notes


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "a,b\n1,2\n3,4\n5,Smith, Ann\n", "Row 4 of t.csv has more cells"),
        ("t.csv", 'a,b\n1,"open\n2,x\n', "Row 2 of t.csv has a double quote"),
        ("t.csv", "a,b\n" + "1,2\n" * 300_000 + '1,"open\n2,x\n', "Row 300,002"),
        ("t.xls", "<html><table>", "web page with no table"),
        ("t.xlsx", "PK\x03\x04 cut short", "damaged"),
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-9], "cut short"),
        ("t.csv.gz", gzip.compress(b"0" * 110_000_000), "past the limit"),
        ("t.json", '[{"a": 1},', "cut short"),
        ("t.jsonl", '{"a": 1}\n{"a": ', "could not be read"),
        ("t.parquet", "nonsense", "could not be read"),
        ("t.pdf", "%PDF", "no kind of file"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "packed",
)
def test_bad_files_name_the_cause(name, content, cause):
    with pytest.raises(SourceError, match=cause):
        Read(content, name)


def test_a_workbook_gives_each_sheet_with_dates_and_merged_cells():
    book = openpyxl.Workbook()
    for row in (["Sales report"], [], HEADER, *ROWS, ["Total", None, None, 1142.25]):
        book.active.append(row)
    book.active.merge_cells("A1:E1")
    sheet = book.create_sheet("Q1 Targets")
    for row in (
        ["region", "plan", None],
        [None, "low", "high"],
        ["East", 1.234, 2],
        [None, 3.456, 4],
    ):
        sheet.append(row)
    for merged in ("A1:A2", "B1:C1", "A3:A4"):
        sheet.merge_cells(merged)
    book.create_sheet("Blank")
    book.save("My Sales.xlsx")
    assert Read(name="My Sales.xlsx").tables == {
        "my_sales": ROWS,
        "q1_targets": [("East", 1.234, 2), ("East", 3.456, 4)],
    }


def test_a_formula_gives_its_result_and_one_without_is_refused():
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    book.active.append([2, "=A2*2"])
    book.save("fresh.xlsx")
    with pytest.raises(SourceError, match="never calculated"):
        Read(name="fresh.xlsx")
    with zipfile.ZipFile("fresh.xlsx") as fresh, zipfile.ZipFile("t.xlsx", "w") as calculated:
        for part in fresh.namelist():
            content = fresh.read(part)
            for empty in (b"<v></v>", b"<v/>", b"<v />"):
                content = content.replace(empty, b"<v>4</v>")
            calculated.writestr(part, content)
    assert Read(name="t.xlsx").rows == [(2, 4)]


def test_every_format_gives_the_same_table():
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    old, sheet = xlwt.Workbook(), table.Table(name="Sheet1")
    page = old.add_sheet("Sheet1")
    for r, row in enumerate([HEADER, *ROWS]):
        sheet.addElement(line := table.TableRow())
        for c, cell in enumerate(row):
            page.write(r, c, cell, xlwt.easyxf(num_format_str="D-MMM-YY" if c == 4 else "General"))
            line.addElement(box := table.TableCell(valuetype="string"))
            box.addElement(text.P(text=str(cell)))
    old.save("t.xls")
    book = opendocument.OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(sheet)
    book.save("t.ods")
    Path("clean.csv").write_text(CLEAN, "utf-8")
    duckdb.sql("COPY (FROM 'clean.csv') TO 't [1].parquet'")
    forms = {
        "t.xls": None, "t.ods": None, "t [1].parquet": None, "t.CSV.gz": gzip.compress(CLEAN.encode()),
        "t.json": json.dumps(records, default=str).encode("utf-16"),
        "wrapped.json": json.dumps({"count": 3, "data": records}, default=str),
        "t.jsonl.gz": gzip.compress("\n".join(json.dumps(r, default=str) for r in records).encode()),
    }  # fmt: skip
    for name, content in forms.items():
        read = Read(content, name)
        assert (read.names, read.rows) == (HEADER, ROWS), name


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('[{"id": 12345678901234567890123, "t": "a, 12345678901234567890 "}]', [("12345678901234567890123", "a, 12345678901234567890")]),
        ('{"a": {"0": "x", "1": "y"}, "b": {"0": 1, "1": 2}}', [("x", 1), ("y", 2)]),
        ('{"u1": {"n": 1}, "u2": {"n": 2}}', [("u1", 1), ("u2", 2)]),
        ('[{"order": 1, "items": [{"n": 2}]}]', [(1, '[{"n":2}]')]),
    ],
)  # fmt: skip
def test_json_keeps_its_rows_and_digits(content, rows):
    assert Read(content, "t.json").rows == rows


def test_nested_json_becomes_columns():
    read = Read(
        '[{"a": {"b": 1.234}, "tags": ["x"], "m": 1}, {"a": {"b": 2.5}, "m": "z"}]', "t.json"
    )
    assert (read.names, read.rows) == (
        ["a_b", "tags", "m"],
        [(1.234, '["x"]', "1"), (2.5, None, "z")],
    )


def test_a_folder_and_a_sqlite_file_can_be_joined_and_none_is_touched(shop):
    Path("more").mkdir()
    Path("more/City-Regions.csv").write_text("city;region\nLyon;South\n")
    Path("more/orders.csv").write_text("n\n1\n")
    Path("more/broken.json").write_text("{")
    before = contents_of(Path())
    sql = "SELECT region, SUM(Freight), MAX(year(PlacedAt)) FROM shop_Orders JOIN Customers USING (CustomerID) JOIN city_regions USING (city) GROUP BY 1"
    done = run("--db", shop, "--db", "more", "--json", "--sql", sql)
    assert json_lines(done)[0]["rows"] == [["South", 40, 2021]]
    assert "Left out: broken.json" in done.stderr and contents_of(Path()) == before


def test_a_changed_file_is_read_again_and_an_unchanged_one_is_not(open_db):
    Path("t.csv").write_text("n\n1\n")
    database, copies = open_db("t.csv"), Path(os.environ["AMA_HOME"], "files")
    made = {path: path.stat().st_ino for path in copies.iterdir()}
    assert open_db("t.csv").run("FROM t").rows == ((1,),)
    assert made == {path: path.stat().st_ino for path in copies.iterdir()}
    Path("t.csv").write_text("n\n2\n")
    assert database.run("FROM t").rows == ((2,),) and len(list(copies.iterdir())) == 3
    for path in copies.iterdir():
        path.write_text("damaged")
    assert open_db("t.csv").run("FROM t").rows == ((2,),)


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("n\n1\n")
        initialize_database([name], Settings()).close()
    assert len(list(Path(os.environ["AMA_HOME"], "files").glob("*.duckdb"))) == 1


def test_a_script_is_told_how_to_settle_an_ambiguity():
    Path("t.csv").write_text("due\n01/02/2026\n")
    done = run("--db", "t.csv", "--sql", "FROM t")
    assert (
        done.returncode == 2
        and "column due" in done.stderr
        and "--read t.dates=day-first" in done.stderr
    )
    done = run("--db", "t.csv", "--read", "t.dates=day-first", "--json", "--sql", "FROM t")
    assert json_lines(done)[0]["rows"] == [["2026-02-01"]]
