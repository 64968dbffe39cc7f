"""What is saved passes to another file only on evidence that it is the same business."""

import os
import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from groq_mock import query
from helpers import MAIN, json_lines

import main
from agent_ama.knowledge.fingerprints import Sample
from agent_ama.knowledge.kinship import Kinship
from agent_ama.knowledge.library import Library
from agent_ama.settings import Settings
from agent_ama.store.store import Store

NOTE = "revenue means amount less the rebate"
SAME, OTHER, IN_DOUBT = Kinship.SAME, Kinship.OTHER, Kinship.IN_DOUBT
OURS, THEIRS = ([f"{stem}{letter}" for letter in "abcdefghijkl"] for stem in ("Ald", "Bry"))
COMMON = {
    "territory": ["North", "South"],
    "paid_up": ["Paid", "Open"],
    "market": [
        "France",
        "Spain",
        "Italy",
        "Chile",
        "Peru",
        "Kenya",
        "India",
        "Japan",
        "Canada",
        "Norway",
    ],
    "ledger": [f"{a} {b}" for a in ("Office", "Travel", "Bank") for b in ("costs", "fees", "tax")],
}


def table(seed, rows=90, **columns):
    chance, columns = random.Random(seed), COMMON | columns
    records = [
        [*(chance.choice(values) for values in columns.values()), chance.randrange(50, 5000)]
        for _ in range(rows)
    ]
    return [[*columns, "amount"], *records]


def write(name, rows):
    (path := Path(name)).parent.mkdir(exist_ok=True)
    if path.suffix == ".csv":
        path.write_text("\n".join(",".join(map(str, row)) for row in rows))
        return path
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"CREATE TABLE sales ({', '.join(rows[0])})")
        db.executemany(f"INSERT INTO sales VALUES ({', '.join('?' * len(rows[0]))})", rows[1:])
    return path


@pytest.fixture
def library(open_db):
    def of(path):
        database = open_db(path)
        return Library(Store(Settings().store_path, database.identity), database)

    return of


def kinship(library):
    return {kind for kind in Kinship if library.others(kind)}


def orders_of(names):
    header, *rows = table(names[0], 3 * len(names), customer=[""])
    return [header, *([*row[:-2], names[n // 3], row[-1]] for n, row in enumerate(rows))]


def one_off(stem):
    return random.Random(stem).sample([f"{stem}{a}{b}" for a in "abcde" for b in "fghij"], 25)


CASES = {
    "next week": ("a/sales_52", {}, {}, SAME),
    "next week, with customers": ("a/sales_52", {"customer": OURS}, {"customer": OURS[3:]}, SAME),
    "a new campaign": ("a/sales_52", {"client": OURS[:3], "promo": ["Yule"]}, {"client": OURS[:3], "promo": ["Sale"]}, SAME),
    "another day": ("a/sales_52", {"weekday": ["Monday"]}, {"weekday": ["Friday"]}, SAME),
    "a week's label": ("a/sales_52", {"run": ["Week 51"]}, {"run": ["Week 52"]}, SAME),
    "other customers beside it": ("a/sales_52", {"customer": OURS[:2]}, {"customer": THEIRS[:2]}, IN_DOUBT),
    "one in common": ("a/sales_52", {"payer": [*OURS, "Cash"]}, {"payer": [*THEIRS, "Cash"]}, IN_DOUBT),
    "numbered names": ("a/sales_52", {"payer": ["Ald 1", "Ald 2"]}, {"payer": ["Bry 1", "Bry 2"]}, IN_DOUBT),
    "another company": ("a/sales_52", {"company": ["Acme"]}, {"company": ["Birch"]}, IN_DOUBT),
    "only common words": ("b/sales_51", {}, {}, IN_DOUBT),
    "only common words, beside it": ("a/export", {}, {}, IN_DOUBT),
    "a few customers": ("b/sales_51", {"customer": OURS[:2]}, {"customer": OURS[:2]}, IN_DOUBT),
    "many customers": ("b/export (3)", {"customer": OURS}, {"customer": OURS}, SAME),
    "other customers": ("b/sales_51", {"customer": OURS}, {"customer": THEIRS}, OTHER),
    "another subject": ("a/refunds", {"customer": OURS}, {"customer": OURS}, OTHER),
}  # fmt: skip


@pytest.mark.parametrize(("name", "old", "new", "expected"), CASES.values(), ids=CASES)
def test_what_is_evidence(library, name, old, new, expected):
    library(write("a/sales_51.db", table(1, **old))).add_notes(NOTE)
    assert b"alda" not in Settings().store_path.read_bytes().lower()
    assert kinship(library(write(f"{name}.db", table(2, **new)))) == {expected}


def test_whole_rows_are_evidence_unless_anyone_could_have_them(library):
    form = [["kwh", "tariff", "peak"], *([name, "Day", 0] for name in OURS)]
    for number, (rows, expected) in enumerate([(table(1), SAME), (form, IN_DOUBT)]):
        Settings().store_path.unlink(missing_ok=True)
        library(write(f"a{number}/sales.db", rows)).add_notes(NOTE)
        assert kinship(library(write(f"b{number}/copy.db", rows))) == {expected}


def test_a_list_that_two_firms_both_have_is_no_evidence(library):
    for seed, folder in enumerate("ab"):
        with closing(sqlite3.connect(write(f"{folder}/books.db", table(seed, 10)))) as db, db:
            db.execute("CREATE TABLE rates (place, vat, since)")
            rates = [(name, 5 + n, 2000) for n, name in enumerate(OURS + THEIRS)]
            db.executemany("INSERT INTO rates VALUES (?, ?, ?)", rates)
    library("a/books.db").add_notes(NOTE)
    assert kinship(library("b/books.db")) == {IN_DOUBT}


@pytest.mark.parametrize(("returning", "expected"), [(0, IN_DOUBT), (3, SAME)])
def test_customers_with_one_order_of_several_lines(library, returning, expected):
    library(write("a/orders_1.db", orders_of(one_off("Ald")))).add_notes(NOTE)
    names = one_off("Bry") + one_off("Ald")[:returning]
    assert kinship(library(write("a/orders_2.db", orders_of(names)))) == {expected}


def invoices(week, column, names):
    header, *rows = table(week, len(names))
    remarks = people(f"Job{'xy'[week % 2]}", len(names))
    return [["invoice_no", "day", "remark", column, *header]] + [
        [f"INV-{week}{n:03}", f"2026-0{week}-{1 + n % 28:02}", remarks[n], names[n], *row]
        for n, row in enumerate(rows)
    ]


def people(stem, count):
    return [stem + "".join(letters) for letters in product("abcdefgh", repeat=3)][:count]


@pytest.mark.parametrize(
    ("column", "count", "returning", "expected"),
    [("customer", 40, 0, IN_DOUBT), ("client_name", 5, 0, IN_DOUBT), ("supplier", 40, 0, IN_DOUBT),
     ("customer", 40, 1, IN_DOUBT), ("customer", 5, 1, SAME), ("customer", 40, 3, SAME),
     ("customer", 40, 35, SAME), ("customer", 400, 10, SAME), ("subject", 40, 0, SAME)],
)  # fmt: skip
def test_names_that_occur_once_disagree_only_if_all_are_new(
    library, column, count, returning, expected
):
    old = people("Ald", count)
    library(write("a/invoices_1.db", invoices(1, column, old))).add_notes(NOTE)
    new = people("Bry", count - returning) + old[count - returning :]
    assert kinship(library(write("a/invoices_2.db", invoices(2, column, new)))) == {expected}


def test_a_fingerprint_of_only_the_commonest_in_any_order_still_serves(open_db):
    def sample(week, names):
        return Sample(open_db(write(f"a/{week}.db", invoices(week, "customer", names))))

    whole = sample(1, people("Ald", 40)).fingerprint()
    old = replace(whole, values={name: sorted(kept[:30]) for name, kept in whole.values.items()})
    assert sample(2, people("Bry", 40)).likeness_to(old).disagreeing == {"customer"}
    assert not sample(4, people("Bry", 35) + people("Ald", 5)).likeness_to(old).disagreeing


@pytest.mark.parametrize("is_same", [True, False])
def test_an_answer_holds_for_the_next_edition(library, is_same):
    first = library(write("a/sales_1.db", table(1)))
    first.add_notes(NOTE)
    library(write("b/sales_2.db", table(2))).settle(first.database.identity, is_same=is_same)
    assert kinship(library(write("b/sales_3.db", table(3)))) == {SAME if is_same else OTHER}
    assert kinship(library(write("c/sales_3.db", table(3)))) == {IN_DOUBT}


def test_a_column_that_is_new_each_time_is_asked_about_once(library):
    def edition(number, venue, payers=OURS):
        return library(write(f"a/gig_{number}.db", table(number, venue=[venue], payer=payers)))

    (first := edition(1, "Hall")).add_notes(NOTE)
    edition(2, "Barn").settle(first.database.identity, is_same=True)
    assert kinship(edition(3, "Dome")) == {SAME}
    stranger = edition(4, "Pier", THEIRS)
    assert kinship(stranger) == {IN_DOUBT}
    stranger.settle(first.database.identity, is_same=False)
    assert kinship(edition(5, "Yard")) == {SAME}


@pytest.fixture
def two_firms(piped):
    saving = (f"/remember {NOTE}", "/sql SELECT COUNT(*) FROM sales", "/save q", "/routine monthly")
    assert piped(*saving, db=write("acme/sales.db", table(1))).status == 0
    return write("birch/sales.db", table(2, rows=70))


def test_a_script_inherits_nothing_in_doubt_until_it_says_so(two_firms, piped):
    routine = ["--routine", "monthly", "--report", "r.html"]
    listed, refused = piped("/notes", "/run", db=two_firms), piped(flags=routine, db=two_firms)
    assert NOTE not in listed.stdout and refused.status == 2
    for done in (listed, refused):
        assert "/inherit FILE" in done.stderr and "acme" not in done.stdout + done.stderr
    assert piped("/inherit acme/none.db", db=two_firms).status == 1
    assert piped("/inherit acme/sales.db", db=two_firms).status == 0
    ran, reported = (
        piped("/run q", flags=["--json"], db=two_firms),
        piped(flags=routine, db=two_firms),
    )
    assert json_lines(ran)[0]["rows"] == [[70]] and reported.status == 0
    assert "acme" not in ran.stdout + ran.stderr + reported.stderr + Path("r.html").read_text(
        "utf-8"
    )
    assert NOTE not in piped("/inherit none", "/notes", db=two_firms).stdout


def test_python_is_told_when_a_note_in_doubt_speaks_of_the_question(two_firms, groq):
    asked = ("SUM(amount)", "COUNT(*)")
    groq.script(*(query(f"SELECT {what} AS n FROM sales", answer="{n}.") for what in asked))
    with main.open_chat(two_firms) as chat:
        touched, other = chat.ask("What is the revenue?"), chat.ask("How many sales are there?")
    assert "rebate" not in groq.sent()
    assert "/inherit FILE" in " ".join(touched.notes) and not other.notes


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
@pytest.mark.parametrize("reply", ["y", "n"])
def test_a_terminal_asks_once(two_firms, piped, reply):
    import pexpect

    chat = pexpect.spawn(MAIN[0], [MAIN[1], "--db", str(two_firms)], encoding="utf-8", timeout=60)
    chat.expect(r"sales.db in the folder acme .*\(y/n\)")
    chat.sendline(reply)
    chat.expect("›")
    chat.close()
    done = piped("/notes", db=two_firms)
    assert (NOTE in done.stdout) == (reply == "y") and "/inherit" not in done.stderr
