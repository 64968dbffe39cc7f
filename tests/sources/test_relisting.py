"""Parts that list the same things again, and codes that stand directly before the periods."""

import random

import pytest
from test_derived_tables import MONTHS, derived, notes, open_files, rows

__all__ = ["open_files"]
FIRMS = [f"Firma {letter}" for letter in "ABCDEFGHIJKL"]
SUM = "SELECT sum(kwota) FROM dane"


def monthly(header, row):
    """Three months of twelve rows. `row` is given the month, the row's place and a generator."""
    chance = random.Random(1)
    return {
        f"dane_2026_{month:02}": [
            (*header.split(), "kwota"),
            *((*row(month, n, chance), chance.randint(100, 9999)) for n in range(12)),
        ]
        for month in (9, 10, 11)
    }


def day(month, chance):
    return f"2026-{month:02}-{chance.randint(1, 28):02}"


SAME_THINGS = {
    "debtors": monthly("klient", lambda m, n, c: [FIRMS[n]]),
    "two keys": monthly("klient waluta", lambda m, n, c: [FIRMS[n // 2], "EP"[n % 2]]),
    "pipeline": monthly(
        "szansa etap zmiana", lambda m, n, c: [f"S-{100 + n}", c.choice("XYZ"), day(m, c)]
    ),
    "tickets": monthly("sprawa klient zmiana", lambda m, n, c: [n + 1, FIRMS[n // 2], day(m, c)]),
    "payroll": {
        f"dane_2026_{m:02}": [
            ("Employee No", "Name", "Pay date", "kwota"),
            *((100 + n, FIRMS[n], f"2026-{m:02}-28", 2500 + 100 * n) for n in range(12)),
        ]
        for m in (9, 10, 11)
    },
}


@pytest.mark.parametrize("kind", SAME_THINGS)
def test_the_whole_of_the_same_things_is_a_guess_and_says_so(open_files, kind):
    files = SAME_THINGS[kind]
    database = open_files(files)
    assert {table.name for table in database.schema().offered} == {"dane", *files}
    assert rows(database, SUM) == [(sum(row[-1] for t in files.values() for row in t[1:]),)]
    by_hand = f"SELECT sum(kwota) FROM ({' UNION ALL '.join(f'FROM {name}' for name in files)})"
    for sql in (SUM, "SELECT count(*) FROM dane", by_hand):
        said = notes(database, sql)
        assert said.count("The same 12 things are in each") == 1, sql
        assert "overlap" not in said
    assert notes(database, f"{SUM}_2026_11") == ""
    assert notes(database, f"{SUM} WHERE source = 'dane_2026_10'") == ""


def test_figures_for_one_month_at_a_time_get_no_note(open_files):
    rows_of = {
        m: [("firma", "kwota"), *((f, m * n) for n, f in enumerate(FIRMS))] for m in (10, 11)
    }
    database = open_files({f"dane_2026_{month}": table for month, table in rows_of.items()})
    assert "The same 12 things" in notes(database, SUM)
    assert notes(database, "SELECT month, sum(kwota) FROM dane GROUP BY month") == ""
    assert notes(database, f"{SUM} WHERE month = (SELECT max(month) FROM dane)") == ""


def test_the_same_invoices_are_the_same_records_even_with_no_date(open_files):
    unpaid = [("Customer", "Invoice No", "Due"), *((f, 70 + n, 9 * n) for n, f in enumerate(FIRMS))]
    assert derived(open_files({"unpaid_jan": unpaid, "unpaid_feb": unpaid[:-1]})) == []


def test_things_that_come_and_go_are_counted(open_files):
    database = open_files(monthly("klient", lambda m, n, c: [f"Firma {chr(65 + m + n)}"]))
    assert "The same 12 things are in more than one" in notes(database, SUM)


def test_things_that_recur_with_any_date_of_their_own_are_the_same_records(open_files):
    def row(month, n, chance):
        return day(month, chance), f"S-{100 + n}", f"2026-03-{n + 1:02}"

    database = open_files(monthly("zmiana sprawa otwarta", row))
    assert derived(database) == []
    assert "repeats all of the records" in " ".join(database.schema().notes)


@pytest.mark.parametrize(
    "row",
    [
        lambda m, n, c: [f"F-{1000 + 12 * m + n}", FIRMS[n], day(m, c)],
        lambda m, n, c: [1000 + 12 * m + n, FIRMS[n], day(m, c)],
        lambda m, n, c: [n + 1, c.choice(FIRMS), day(m, c)],
        lambda m, n, c: [f"F-{1001 + n}", c.choice(FIRMS), day(m, c)],
    ],
)
def test_new_records_stay_a_sure_whole(open_files, row):
    files = monthly("faktura klient dzien", row)
    database = open_files(files)
    assert [table.name for table in database.schema().offered] == ["dane"]
    assert notes(database, SUM) == ""


def budget(first, months, total=""):
    """Each month holds 1,000 and 2,000. The column before them holds 100 and 200."""
    body = [
        (item, size // 10, *[size] * len(months), *[size * len(months)] * bool(total))
        for item, size in (("Rent", 1000), ("Pay", 2000))
    ]
    return {"plan": [("Item", first, *months, *total.split()), *body]}


@pytest.mark.parametrize(
    ("months", "total", "said"),
    [
        (MONTHS, "Total", ""),
        (MONTHS[3:9], "Total", ""),
        (MONTHS[3:] + MONTHS[:3], "", ""),
        (MONTHS[:6], "", "plan_by_month does not count Centre of plan as a month."),
    ],
)
def test_a_code_before_the_months_is_repeated_for_each(open_files, months, total, said):
    database = open_files(budget("Centre", months, total))
    by_code = "SELECT Centre, sum(value) FROM plan_by_month GROUP BY 1 ORDER BY 1"
    assert rows(database, by_code) == [(100, 1000 * len(months)), (200, 2000 * len(months))]
    assert notes(database, by_code) == said
    assert "repeated for each month" in notes(database, "SELECT sum(Centre) FROM plan_by_month")


@pytest.mark.parametrize(
    "files",
    [
        budget("Jna", MONTHS[1:]),
        budget("Mra", MONTHS[3:6], "Q2"),
        {"plan": "Item,Jna,Feb,Mar,Apr,Total\nRent,50,100,100,100,350\nPay,7,20,20,20,67\n"},
        {"plan": "Item,Jna,Feb,Mar,Apr,Total\nRent,1,100,100,100,301\nPay,1,200,200,200,601\n"},
    ],
)
def test_a_mistyped_first_month_is_no_code(open_files, files):
    database = open_files(files)
    assert derived(database) == []
    assert "Did not make plan_by_month" in " ".join(database.schema().notes)


def test_files_that_are_only_compared_get_no_note_on_adding_them(open_files):
    database = open_files(SAME_THINGS["payroll"])
    one, other = "dane_2026_10", "dane_2026_11"
    totals = [f"SELECT sum(kwota) FROM {table}" for table in (one, other)]
    for sql in (
        f"SELECT count(*) FROM {one} WHERE Name NOT IN (SELECT Name FROM {other})",
        f"SELECT sum(b.kwota - a.kwota) FROM {one} a JOIN {other} b USING (Name)",
        f"SELECT count(*) FROM (FROM {other} EXCEPT ALL FROM {one})",
        " UNION ALL ".join(totals),
    ):
        assert "The same" not in notes(database, sql), sql
    assert "The same 12" in notes(database, f"SELECT ({totals[0]}) + ({totals[1]})")
