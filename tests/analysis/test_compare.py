"""/compare, through the front door."""

import csv
import random
from collections import Counter

import pytest
from engines import SHOPS, database_on

import main

PEOPLE = ["Ann Ames", "Bob Birch", "Cy Cole", "Di Dean", "Ed East", "Flo Ford", "Gus Gray"]
STAFF = ("staff_no", "name", "dept", "salary")
OLD = [(101 + n, name, ("Sales", "Legal")[n % 2], 1000 * (n + 1)) for n, name in enumerate(PEOPLE)]
NEW = [
    (101, "Ann Ames", "Sales", 1500),
    (102, "Bob Birch", "Sales", 2000),
    *OLD[2:-1],
    (108, "Hal Hart", "Legal", 900),
]


def script(engine="sqlite", **tables):
    """Each table is its columns' definitions, and its rows."""

    def literal(cell):
        if isinstance(cell, str) and cell.startswith("DATE "):
            return cell.removeprefix("DATE " * (engine == "sqlite"))
        return "NULL" if cell is None else repr(cell)

    statements = []
    for name, (columns, rows) in tables.items():
        statements.append(f"CREATE TABLE {name} ({columns})")
        values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        statements += [f"INSERT INTO {name} VALUES {values}"] * bool(rows)
    return ";\n".join(statements)


def checked(chat, *names):
    """The answer, once every query of its evidence has given the same rows again."""
    answer = chat.compare(*names)
    lines = answer.text.split("\n")[1:]
    assert [line.split(".")[0] for line in lines] == [
        str(n + 1) for n in range(len(answer.evidence[:-1]))
    ]
    for evidence in answer.evidence:
        again = chat.profiler().database.run(evidence.sql)
        assert (again.columns, again.total_rows) == (evidence.columns, evidence.result.total_rows)
        assert Counter(evidence.rows) <= Counter(again.rows)
    return answer


def sizes(answer):
    return {evidence.title: evidence.result.total_rows for evidence in answer.evidence[:-1]}


@pytest.fixture
def compare(groq, make_db):
    def run(*names, hide=(), **tables):
        with main.open_chat(make_db(script(**tables)), hide=hide) as chat:
            return checked(chat, *(names or tables))

    return run


def write(path, *rows):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def staff(rows):
    return "staff_no INT, name TEXT, dept TEXT, salary INT", rows


def test_two_files_by_any_of_their_names(groq):
    paths = [write("Staff New.csv", STAFF, *NEW), write("Staff Old.csv", STAFF, *OLD)]
    with main.open_chat(paths) as chat:
        answer = checked(chat)
        assert chat.compare("STAFF OLD.CSV", "Staff New").text == answer.text
        assert "Choose from staff_new and staff_old" in chat.compare("staff_old", "pay").text
    assert answer.status == "answered"
    assert answer.text.split("\n") == [
        "From staff_old (7 rows) to staff_new (7): 1 added, 1 gone, 2 changed and 4 unchanged. The total of salary went from 28,000 to 22,400.",
        "1. 1 row added, with 900 in salary: Hal Hart.",
        "2. 1 row gone, with 7,000 in salary: Gus Gray.",
        "3. 2 rows changed, in 2 columns: Ann Ames and Bob Birch.",
        "4. salary changed for 1 row: Ann Ames (1,000 to 1,500).",
        "5. dept changed for 1 row: Bob Birch (Legal to Sales).",
    ]
    assert answer.evidence[-1].title == "What differs between staff_old and staff_new"
    assert answer.result.rows == (
        ("Before", 7, 28000),
        ("Added", 1, 900),
        ("Gone", 1, -7000),
        ("Changed", 2, 500),
        ("Unchanged", 4, 0),
        ("After", 7, 22400),
    )


def test_the_command_and_the_rows_of_a_finding(piped, make_db):
    db = make_db(script(staff_v10=staff(NEW), staff_v9=staff(OLD), rooms=("room TEXT", [])))
    out = piped("/compare", "/rows 2", "/report differences.html", db=db).stdout
    assert "From staff_v9" in out
    assert "Only in staff_v9: 1 row." in out
    with open("differences.html") as report:
        assert "1 added, 1 gone, 2 changed and 4 unchanged" in report.read()


def test_what_cannot_be_compared_is_refused(chat):
    assert "Name two tables" in chat.compare().text
    assert "Both names are of Orders" in chat.compare("orders", "ORDERS").text
    answer = chat.compare("Suppliers", "Bills")
    assert (answer.status, "no id links them" in answer.text) == ("failed", True)


@pytest.mark.parametrize("engine", SHOPS)
def test_every_engine(groq, engine, tmp_path):
    def dated(rows):
        return [(*row, "DATE '2024-03-01'", row[0] % 2 == 0) for row in rows]

    columns = "staff_no INT, name VARCHAR(30), dept VARCHAR(30), salary DECIMAL(9, 2), hired DATE, remote BOOLEAN"
    keyed = columns + ", PRIMARY KEY (staff_no)" * (engine != "spark")
    as_text = ", ".join(f"{name} VARCHAR(30)" for name in (*STAFF, "hired", "remote"))
    tables = {
        "staff_1": (keyed, dated(OLD)),
        "staff_2": (keyed, dated(NEW)),
        "staff_3": (columns, dated([*NEW, NEW[2]])),
        "staff_4": (columns, dated([(n + 101, *row[1:]) for n, row in enumerate(NEW[::-1])])),
        "staff_5": (as_text, [(f"0{n}", who, dept.upper() if n == 103 else dept, f"{pay}.00", "2024-03-01 00:00:00", "no" if n % 2 else "yes") for n, who, dept, pay in OLD]),
        "log_1": ("item VARCHAR(9), amount INT", [("tea", 2), ("tea", 2), ("jam", None), ("tea", 3)]),
        "log_2": ("item VARCHAR(9), amount INT", [("tea", 2), ("jam", None), ("tea", 3), ("tea", 3)]),
        "invoices": ("invoice_no INT, name VARCHAR(30), amount DECIMAL(9, 2)", [(1, "Roof", 0.3), (2, "Door", 20), (3, "Wall", 30), (4, "Gate", 5)]),
        "payments": ("payment_id INT, invoice_no INT, amount DOUBLE PRECISION".removesuffix(" PRECISION" * (engine == "spark")), [(1, 1, 0.1), (2, 1, 0.2), (3, 2, 15), (4, 9, 7), (5, None, 1), (6, 4, 5)]),
    }  # fmt: skip
    with main.open_chat(
        database_on(engine, "editions", script(engine, **tables), tmp_path)
    ) as chat:
        plain, repeated, renumbered, retyped = (
            checked(chat, "staff_1", f"staff_{n}") for n in range(2, 6)
        )
        whole, lists = checked(chat, "log_1", "log_2"), checked(chat, "invoices", "payments")
    assert [row[1:] for row in plain.result.rows] == [
        (7, 28000),
        (1, 900),
        (1, -7000),
        (2, 500),
        (4, 0),
        (7, 22400),
    ]
    assert [row[1] for row in repeated.result.rows] == [7, 2, 1, 2, 4, 8]
    assert "staff_no was renumbered" in renumbered.notes[0]
    assert (sizes(renumbered)["Changes in salary"], sizes(renumbered)["Changes in dept"]) == (1, 1)
    assert sizes(retyped) == {"Changes in dept": 1}
    assert [row[1:] for row in whole.result.rows] == [
        (4, 7),
        (1, 3),
        (1, -2),
        (0, 0),
        (3, 0),
        (4, 8),
    ]
    assert "whole rows were compared" in whole.notes[0]
    assert lists.text.split("\n") == [
        "3 of 4 rows of invoices have a match in payments. 4 of 6 rows of payments have a match in invoices. The amounts differ for 1, and total 55.30 against 28.30.",
        "1. 1 row of invoices has no match in payments, for 30: Wall.",
        "2. 2 rows of payments have no match in invoices, for 8: invoice_no 9 and blank.",
        "3. The amounts differ for 1 match, with 5 less in payments: Door (20 against 15).",
    ]
    assert [row[1:] for row in lists.result.rows] == [
        (4, 55.3),
        (1, -30),
        (3, 25.3),
        (1, -5),
        (4, 20.3),
        (2, 8),
        (6, 28.3),
    ]


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_any_edits_give_what_plain_python_does(groq, engine, tmp_path):
    rng, tables = random.Random(engine), {}

    def row(key):
        return key, rng.choice(("Red", "red", "Blue", None)), rng.choice((None, 0, 1.25, 7, -3))

    for case in range(10):
        old = [row(key) for key in range(rng.randint(15, 30))]
        new = [row(one[0]) if rng.random() < 0.3 else one for one in old if rng.random() < 0.9]
        new += [row(100 + key) for key in range(rng.randint(0, 3))]
        for side, rows in enumerate((old, new)):
            rows += [row(rng.choice((None, 1, 2))) for _ in range(case % 2 * rng.randint(0, 4))]
            rng.shuffle(rows)
            tables[f"t{case}_{side}"] = ("id INT, colour TEXT, amount DOUBLE", rows)
    with main.open_chat(database_on(engine, "edits", script(**tables), tmp_path)) as chat:
        for case in range(10):
            old, new = (Counter(tables[f"t{case}_{side}"][1]) for side in (0, 1))
            gone, added = list((old - new).elements()), list((new - old).elements())
            keys = [Counter(one[0] for one in rows) for rows in (gone, added)]
            pairs = [
                (a, b)
                for a in gone
                for b in added
                if a[0] == b[0] is not None and keys[0][a[0]] == keys[1][a[0]] == 1
            ]
            gone = [one for one in gone if one not in dict(pairs)]
            added = [one for one in added if one not in dict(pairs).values()]
            before, gained, lost, after = (
                sum(one[2] or 0 for one in rows)
                for rows in (old.elements(), added, gone, new.elements())
            )
            answer = checked(chat, f"t{case}_0", f"t{case}_1")
            assert [row[1:] for row in answer.result.rows] == [
                (old.total(), before),
                (len(added), gained),
                (len(gone), -lost),
                (len(pairs), after - before - gained + lost),
                ((old & new).total(), 0),
                (new.total(), after),
            ]
            for at, name in ((1, "colour"), (2, "amount")):
                assert sizes(answer).get(f"Changes in {name}", 0) == sum(
                    a[at] != b[at] for a, b in pairs
                )


@pytest.mark.parametrize("start", [101, 5001])
def test_renumbered_rows_are_matched_by_name(compare, start):
    moved = [(start + n, *row[1:]) for n, row in enumerate([(0, "Abe Abel", "Legal", 5), *OLD])]
    answer = compare(old=staff(OLD), new=staff(moved))
    assert answer.status == "answered"
    assert sizes(answer) == {"Only in new": 1, "Renumbered staff_no": 7}
    assert "1 added, 0 gone, 0 changed and 7 unchanged" in answer.text
    assert answer.notes == ("Rows were matched by name, as staff_no was renumbered.",)


def test_rows_with_no_name_are_matched_by_other_ids_after_renumbering(compare):
    columns = "row_id INT, order_no TEXT, town TEXT, carrier TEXT, state TEXT, sku TEXT"
    rows = [(f"O{n // 2}", f"T{n % 5}", f"C{n % 3}", f"S{n % 4}", f"K{n % 7}") for n in range(30)]
    old, new = ([(n, *row) for n, row in enumerate(some, 1)] for some in (rows, rows[1:]))
    answer = compare(old=(columns, old), new=(columns, new))
    assert answer.status == "unsure"
    assert sizes(answer) == {"Only in old": 1, "Renumbered row_id": 29}


def test_respelt_names_are_no_renumbering(compare):
    answer = compare(old=staff(OLD), new=staff([(n, who.upper(), *rest) for n, who, *rest in OLD]))
    assert (answer.status, sizes(answer)) == ("answered", {"Changes in name": 7})


def test_ids_that_stand_for_other_things_are_doubted(compare):
    others = [(n, f"Zu Wu{who[::-1]}", *rest) for n, who, *rest in OLD]
    answer = compare(old=staff(OLD), new=staff(others))
    assert (answer.status, "staff_no may not mean the same" in answer.notes[0]) == ("unsure", True)


def test_lists_with_nothing_in_common_are_doubted(compare):
    answer = compare(old=staff(OLD[:3]), new=staff(OLD[3:]))
    assert (answer.status, "None of the 3 rows of old" in answer.notes[0]) == ("unsure", True)


def test_a_repeated_key_that_cannot_be_paired_is_doubted(compare):
    answer = compare(old=staff(OLD), new=staff([*OLD[1:], (*OLD[0][:3], 1), (*OLD[0][:3], 2)]))
    assert (answer.status, sizes(answer)) == ("unsure", {"Only in new": 2, "Only in old": 1})
    assert "3 rows could not be paired" in answer.notes[0]


def test_a_key_of_two_columns(compare):
    rows = [(shop, item, 5) for shop in ("Leeds", "York") for item in ("tea", "jam", "oil")]
    columns = "shop TEXT, item TEXT, quantity INT"
    answer = compare(old=(columns, rows), new=(columns, [*rows[:-1], ("York", "oil", 8)]))
    assert "York oil (5 to 8)" in answer.text
    assert answer.notes == ("Rows were matched by shop and item.",)


def test_a_key_that_only_the_first_rows_bear_out_is_not_used(compare):
    rows = [(day, f"item {n}", 1) for day in ("2024-01-01", "2024-01-02") for n in range(1100)]
    columns = "day TEXT, item TEXT, quantity INT"
    answer = compare(old=(columns, rows), new=(columns, [*rows[:-1], (*rows[-1][:2], 2)]))
    assert answer.notes == ("Rows were matched by day and item.",)


def test_columns_that_are_respelt_or_on_one_side(compare):
    new = (
        '"Staff No" INT, NAME TEXT, Salary REAL, room TEXT',
        [(n, who, pay, "A") for n, who, _, pay in OLD],
    )
    answer = compare(old=staff(OLD), new=new)
    assert answer.text.endswith("hold the same 7 rows, in the columns compared.")
    assert answer.notes[1:] == (
        "Only in old, so not compared: dept.",
        "Only in new, so not compared: room.",
        "Taken for one column: staff_no = Staff No, name = NAME and salary = Salary.",
    )


def test_blanks_and_the_noise_of_fractions_are_no_changes(compare):
    columns = "id INT, remark TEXT, amount REAL"
    answer = compare(
        old=(columns, [(1, "", 0.1 + 0.2), (2, None, None), (3, "x", None)]),
        new=(columns, [(1, None, 0.3), (2, None, None), (3, "x", 0)]),
    )
    assert answer.text.split("\n")[1:] == ["1. amount changed for 1 row: 3 (blank to 0)."]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ([], [], "are both empty"),
        ([], OLD, "7 added, 0 gone"),
        (OLD, [], "0 added, 7 gone"),
        (OLD, OLD, "hold the same 7 rows."),
    ],
)
def test_empty_and_identical_tables(compare, old, new, said):
    answer = compare(old=staff(old), new=staff(new))
    assert (answer.status, said in answer.text) == ("answered", True)


def test_secret_and_hidden_columns_are_never_read(groq, make_db):
    columns = "id INT, name TEXT, password TEXT, wage INT"
    tables = script(
        old=(columns, [(1, "Ann", "hunter2", 71), (2, "Bob", "letmein", 72)]),
        new=(columns, [(1, "Ann", "hunter3", 73), (3, "Cy", "sesame", 74), (2, "Bob", "x", 72)]),
    )
    views = [
        f"CREATE VIEW v_{name} AS SELECT id, name, password AS word FROM {name}"
        for name in ("old", "new")
    ]
    path = make_db(";".join((tables, *views)))
    with main.open_chat(path, hide="wage") as chat:
        answer = checked(chat, "old", "new")
    with main.open_chat(path) as chat:
        of_views = checked(chat, "v_old", "v_new")
    assert sizes(answer) == {"Only in new": 1}
    assert "may show a secret" in of_views.text
    everything = f"{answer.as_json()} {answer.steps} {of_views.as_json()}"
    assert not any(word in everything for word in ("password", "wage", "hunter", "sesame"))
    assert "may hold secrets were not compared" in answer.notes[-1]


def test_lists_are_linked_by_their_values_whatever_the_names(compare):
    answer = compare(
        invoices=("number TEXT, total REAL", [(f"INV-{n}", n) for n in range(101, 109)]),
        bank=(
            "line INT, details TEXT, received REAL",
            [(n, f"INV-{101 + n // 2}", (101 + n // 2) / 2) for n in range(14)],
        ),
    )
    assert (answer.status, sizes(answer)) == ("answered", {"Only in invoices": 1})
    assert "agree for every match" in answer.text
    assert "Several rows of bank for one details were added up." in answer.notes


def test_lists_that_are_both_numbered_from_one_are_not_linked(compare):
    answer = compare(
        rooms=("id INT, floor TEXT, seats INT", [(n, "first", 4) for n in range(1, 9)]),
        vans=("id INT, make TEXT, miles INT", [(n, "Ford", 9) for n in range(1, 9)]),
    )
    assert answer.status == "failed"


def test_a_first_column_of_codes_is_the_key_though_names_change(compare):
    columns = "ticker TEXT, name TEXT, filer INT"
    old = [(f"T{who[:2].upper()}", f"{who} Inc", 900 + 37 * n) for n, who in enumerate(PEOPLE)]
    answer = compare(old=(columns, old), new=(columns, [("TAN", "Zenith Inc", 900), *old[1:]]))
    assert (sizes(answer), answer.notes) == (
        {"Changes in name": 1},
        ("Rows were matched by ticker.",),
    )
    assert "total" not in answer.text


def test_lists_that_share_only_their_names_are_matched_by_those(compare):
    answer = compare(
        members=("surname TEXT, town TEXT, phone TEXT", [(who, "York", "") for who in PEOPLE]),
        guests=("surname TEXT, diet TEXT, seat TEXT", [(who, "", "A") for who in PEOPLE[1:]]),
    )
    assert (answer.status, sizes(answer)) == ("answered", {"Only in members": 1})


def test_a_link_is_found_by_a_word_of_the_tables_name(compare):
    answer = compare(
        raw_orders=("id INT, town TEXT, day TEXT", [(n, "York", "Mon") for n in range(1, 9)]),
        raw_payments=("id INT, order_id INT, way TEXT", [(n, n + 2, "card") for n in range(1, 7)]),
    )
    assert sizes(answer) == {"Only in raw_orders": 2}


def test_payments_are_set_against_the_amount_that_they_pay(compare):
    invoices = [(f"INV-{n}", 10 * n, 12 * n, ("EUR", "USD")[n % 2]) for n in range(1, 9)]
    payments = [(n, f"INV-{n}", 12 * n, ("Sent", "Held")[n % 2]) for n in range(2, 9)]
    answer = compare(
        invoices=("invoice_no TEXT, amount INT, gross INT, currency TEXT", invoices),
        payments=(
            "payment_id INT, invoice_no TEXT, amount INT, status TEXT",
            [(1, "inv-1 ", 11, "Sent"), *payments],
        ),
    )
    assert answer.evidence[0].rows == (("INV-1", 12, 11, -1),)
    assert answer.notes == (
        "Rows were matched by invoice_no, whatever its capitals and spaces, and gross in invoices was set against amount in payments.",
        "The totals of gross take no account of currency, which differs from row to row.",
        "Every row of payments counts, whatever its status.",
    )


def test_the_user_can_say_which_columns_are_the_amounts(groq, make_db):
    tables = script(
        orders=("order_no INT, town TEXT, asked INT", [(n, "York", 5 + n % 2) for n in range(8)]),
        loads=("load_id INT, order_no INT, got INT", [(n, n, 5) for n in range(8)]),
    )
    with main.open_chat(make_db(tables)) as chat:
        assert sizes(chat.compare("orders", "loads")) == {}
        chat.ask("asked and got are amounts")
        assert sizes(checked(chat, "orders", "loads")) == {"Amounts differ": 4}
