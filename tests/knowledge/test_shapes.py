"""Notes and saved questions follow data to its next edition, and go to no other."""

from pathlib import Path

import pytest
from groq_mock import query
from helpers import json_lines

from agent_ama.knowledge.shapes import has_its_columns
from agent_ama.store.store import DataShape

SALES = "Invoice No,Date,Customer,Region,Rep,Amount,Cost,Status"
NOTE = "net sales means amount without cancelled invoices"


def shape(name, *tables):
    return DataShape(name, {f"{name}{n}": columns.split(",") for n, columns in enumerate(tables)})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (("sales_week51.xlsx", SALES), ("export (3).csv", SALES), True),
        (("sales.csv", SALES), ("a.csv", ",".join(reversed(SALES.upper().split(",")))), True),
        (("sales.csv", SALES), ("a.csv", f"{SALES},Tax,Channel"), True),
        (("sales.csv", SALES), ("a.csv", SALES.replace(",Cost", "")), True),
        (("takings_nov.csv", "date,amount"), ("takings_dec.csv", "date,amount"), True),
        (
            ("2026-11.csv", "date,rep,branch,amount"),
            ("2026-12.csv", "date,rep,branch,amount"),
            True,
        ),
        (("expenses.csv", "id,name,date,amount"), ("gifts.csv", "id,name,date,amount"), False),
        (("data1.csv", "id,name,date,amount"), ("data2.csv", "id,name,date,amount"), False),
        (("sales_1.csv", SALES), ("sales_2.csv", "Date,Region,Amount,Target,Owner"), False),
        (("sales.csv", SALES), ("bills.csv", "Invoice No,Date,Supplier,Amount,Status"), False),
        (("shop.db", SALES, "sku,shelf,bin,stock,lot,depot"), ("sales.csv", SALES), False),
    ],
)
def test_what_counts_as_the_same_shape(old, new, expected):
    assert has_its_columns(shape(*old), shape(*new)) == expected


def csv(name, header="Rep,Customer,Cost,Amount", *rows):
    Path(name).write_text("\n".join([header, *(rows or ["Ana,Acme,1,5", "Ben,Bolt,2,7"])]))
    return name


def saved(piped, db, sql, name="q"):
    assert piped(f"/sql {sql}", f"/save {name}", db=db).status == 0


def rerun(piped, db, *flags):
    return json_lines(piped("/run q", flags=["--json", *flags], db=db))[0]


def test_a_note_reaches_the_model_only_for_data_like_its_own(piped, groq):
    piped(f"/remember {NOTE}", db=csv("w1.csv"))
    for table, header in (("w2", "Amount,Cost,Customer,Rep"), ("gifts", "id,name,date,Amount")):
        groq.script(query(f"SELECT COUNT(*) AS n FROM {table}", answer="{n}."))
        done = piped("How many net sales?", "/notes", db=csv(f"{table}.csv", header))
        signs = (NOTE in groq.sent(), "(from w1.csv)" in done.stdout, "From w1.csv" in done.stderr)
        assert signs == (table == "w2",) * 3


def test_a_script_changes_nothing_that_was_saved_on_other_data(piped):
    piped(
        "/remember a means b", "/remember c means d", "/sql SELECT 1", "/save q", db=csv("w1.csv")
    )
    lines = ("/remember c means d", "/notes edit 2 a means z", "/notes delete 2", "/unsave q")
    done = piped(*lines, "/notes delete 1", db=csv("w2.csv"))
    assert done.status == 1 and done.stderr.count("saved on w1.csv, and was kept") == 3
    assert "The same note from w1.csv still holds" in done.stderr
    listed = piped("/notes", "/run", db="w1.csv").stdout.split()
    assert " ".join(listed) == "1 a means b 2 c means d q Run my query"


def test_of_two_with_one_name_its_own_wins_and_then_the_newer(piped):
    saved(piped, csv("w1.csv"), "SELECT SUM(Amount) FROM w1")
    saved(piped, csv("w2.csv"), "SELECT SUM(Cost) FROM w2")
    assert [rerun(piped, csv(f"w{n}.csv"))["rows"] for n in (1, 2, 3)] == [[[12]], [[3]], [[3]]]
    assert "The one from w1.csv now takes its place" in piped("/unsave q", db="w2.csv").stdout


def test_only_the_tables_name_changes_in_the_query(piped):
    form = "WITH t2 AS (SELECT {1}.Amount AS t1, 't1' AS s FROM {0}) SELECT SUM(t1), MAX(s) FROM t2"
    saved(piped, csv("t1.csv"), form.format('"t1"', "t1"))
    answer = rerun(piped, csv("t2.csv", "Amount,Rep,Customer,Cost,Tax", "9,Ana,Acme,1,0"))
    assert (answer["sql"], answer["rows"]) == (form.format("main.t2", "t2"), [[9, "t1"]])
    assert answer["used"] == ["your saved question q (from t1.csv)"]


def test_sqlite_files_with_renamed_tables_and_other_columns(piped, make_db):
    def made(n, sales="rep, sold, cost, amount", reps="rep, team", row="1, '2020-01-05', 2, 3"):
        return make_db(
            f"CREATE TABLE sales{n} ({sales}); INSERT INTO sales{n} VALUES ({row}), ({row});"
            f"CREATE TABLE reps{n} ({reps}); INSERT INTO reps{n} (rep, team) VALUES (1, 'A');",
            f"{n}.db",
        )

    sql = 'SELECT team, substr(sold, 1, 7) AS month, SUM("cost") FROM sales1 JOIN reps1 USING (rep)'
    saved(piped, made(1), f"{sql} GROUP BY team, month")
    wider = made(
        2, "month, rep, sold, cost, amount", "rep, team, cost", "random(), 1, '2020-02-05', 4, 3"
    )
    assert rerun(piped, wider)["rows"] == [["A", "2020-02", 8]]
    answer = rerun(piped, made(3, "rep, sold, tax, amount"))
    assert answer["status"] == "failed" and "needs the column cost" in answer["answer"]


def test_a_derived_table_follows_and_a_namesake_month_does_not_pass_for_another(piped):
    for folder, months in (
        ("f1", ("jan", "feb")),
        ("f2", ("feb", "mar")),
        ("f3", ("jan", "feb", "mar")),
    ):
        Path(folder).mkdir()
        for month in months:
            csv(f"{folder}/sales_{month}.csv", "Rep,Customer,Cost,Amount", f"Ana,{month},1,5")
    saved(piped, "f1", "SELECT SUM(Amount) FROM sales_jan")
    assert "the table sales_jan, which is not in f2" in rerun(piped, "f2")["answer"]
    assert "and not the newer sales_mar" in rerun(piped, "f3")["answer"]
    for year in (2020, 2021):
        header = f"Branch,Jan {year},Feb {year},Mar {year},Apr {year}"
        csv(f"budget_{year}.csv", header, f"Leeds,1,2,3,{year}", "York,0,0,0,0")
    long_form = piped("/tables", db="budget_2020.csv").stdout.split()[-3]
    assert long_form != "budget_2020"
    saved(piped, "budget_2020.csv", f"SELECT COUNT(*) FROM {long_form}")
    answer = rerun(piped, "budget_2021.csv")
    assert answer["rows"] == [[8]] and "2021" in answer["sql"]


def test_what_is_hidden_stays_hidden(piped, groq):
    saved(piped, csv("w1.csv"), "SELECT SUM(Cost) FROM w1")
    assert rerun(piped, csv("w2.csv"), "--hide", "Rep")["rows"] == [[3]]
    assert (
        "Cost, which is not in w2.csv, or is hidden"
        in rerun(piped, "w2.csv", "--hide", "Cost")["answer"]
    )


def test_it_follows_to_the_tables_that_are_shown(piped, shop):
    saved(piped, shop, "SELECT MAX(Price) FROM Products")
    copy = Path("next.db")
    copy.write_bytes(shop.read_bytes())
    assert rerun(piped, copy, "--tables", "Products")["rows"] == [[263.5]]
