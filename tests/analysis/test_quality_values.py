"""`/quality` on the values of a column: what is wrong, in which order, and what would mend it."""

import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import pytest
from engines import database_on
from test_quality import found_in

import main
from agent_ama.analysis.quality import survey
from agent_ama.answering.direct import answer_sql
from agent_ama.sources.dialects import literal

TYPES = {int: "INT", float: "DECIMAL(12, 2)", str: "VARCHAR(200)"}


def script(table, columns):
    kinds = (TYPES[type(next(filter(None, cells)))] for cells in columns.values())
    heads = ", ".join(f"{name} {kind}" for name, kind in zip(columns, kinds, strict=True))
    rows = (f"({', '.join(map(literal, row))})" for row in zip(*columns.values(), strict=True))
    return f"CREATE TABLE {table} ({heads});\nINSERT INTO {table} VALUES {', '.join(rows)}"


def stored(table="things", *, has_id=True, **columns):
    size = len(next(iter(columns.values())))
    with closing(sqlite3.connect(path := Path(f"{table}.db"))) as db:
        db.executescript(script(table, ({"id": range(size)} if has_id else {}) | columns))
    return path


def checked(source):
    with main.open_chat(source) as chat:
        return chat.quality()


def cycle(values, size=600, **at):
    """The values over and over. `at` has others for some rows: `r7="x"`."""
    values = list(values)
    return [at.get(f"r{n}", values[n % len(values)]) for n in range(size)]


def drawn(values, size=600, seed=0):
    return random.Random(seed).choices(list(values), k=size)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgresql", "mysql", "spark"])
def test_every_engine_finds_each_wrong_value_and_mends_what_can_be(engine, monkeypatch):
    monkeypatch.setattr(survey, "BUDGET_SECONDS", 600)  # Spark is slow on a busy machine.
    items = cycle(range(30))
    columns = {
        "id": range(600),
        "sku": [f"K{100 + n}" for n in items],
        "category": cycle(["Garden", "Kitchen", "Office"], r4="Garden", r8="Garden"),
        "town": cycle(["Malmö", "Lund", "Ystad", "Umeå"] * 2 + ["Lund"], r9="MalmÃ¶"),
        "paid": cycle(["yes", "no", "yes", "yes", "no", "no", "yes"], r7="yez", r14="yez"),
        "postcode": cycle((f"{n} 50" for n in range(211, 228)), r3="214 5O"),
        "age": cycle(map(str, range(20, 61)), r1="forty", r2="nan"),
        "rating": [-1.0 if n % 50 == 7 else 1 + n % 37 / 10 for n in range(600)],
        "quantity": drawn(range(1, 9)),
        "unit_price": [0.0 if n in (5, 77) else 10.0 + n % 43 for n in range(600)],
    }
    with main.open_chat(
        database_on(engine, "odd_values", script("sales", columns), Path.cwd())
    ) as chat:
        answer = chat.quality()
        mendable = {"Garbled town in sales": 1, "Spellings of paid in sales": 2}
        mendable["Odd postcode in sales"] = 1
        left = {
            "Conflicting category in sales": 2,
            "Unreadable age in sales": 2,
            "Placeholder rating in sales": 12,
            "Zero unit_price in sales": 2,
        }
        assert found_in(answer) == left | mendable and not answer.notes
        assert "They hold" in answer.evidence[0].how
        assert {offer.note for offer in answer.offers} == {
            "treat 'MalmÃ¶' as 'Malmö'",
            "treat 'yez' as 'yes'",
            "treat '214 5O' as '214 50'",
        }
        for offer in answer.offers:
            chat.ask(f"remember that {offer.note}")
        assert found_in(again := chat.quality()) == left and not again.offers


def test_copies_are_found_where_a_few_pupils_take_most_courses():
    chance = random.Random(3)
    rows = [
        (f"P{pupil}", f"C{course}", chance.choice("AAABC"), f"T{course % 5}")
        for pupil in range(300)
        for course in chance.sample(range(200), 180 if pupil % 12 == 0 else 6)
    ]
    rows = sorted(rows + rows[50::150], key=lambda row: int(row[0][1:]))
    columns = dict(zip(("pupil", "course", "mark", "tutor"), zip(*rows, strict=True), strict=True))
    answer = checked(stored("results", has_id=False, **columns))
    assert found_in(answer) == {"Duplicate rows in results": 41}


def test_a_line_that_is_on_its_order_twice_is_a_copy_though_products_recur():
    chance = random.Random(2)
    rows = [
        (700 + n // 8, f"A{item}", chance.choice([1, 1, 2, 3]), 2.5 + item)
        for n in range(1_600)
        for item in [chance.randrange(60)]
    ]
    names = ("order_no", "item_code", "quantity", "price")
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    copied = sum(rows.count(row) > 1 for row in set(rows))
    assert found_in(checked(stored(has_id=False, **columns))) == {
        "Duplicate rows in things": copied
    }


@pytest.mark.parametrize(
    ("name", "cells", "title", "count"),
    [
        ("supplier_id", cycle([None, 4, 9, None, 12]), "Blank", 240),
        ("amount", cycle([None, None, None, 5.5, 8.25]), "Blank", 360),
        ("departs", cycle([None, "7:10 am", "9:45 pm"]), "Blank", 200),
        ("weight", cycle(["70", "82", "ninety", "64", "N/A"]), "Unreadable", 240),
        ("weight", cycle(range(50, 90), 1_500, r1400="heavy"), "Unreadable", 1),
        ("sector", cycle(["Mining", "Travel", "-1", "Food"]), "Placeholder", 150),
        ("sector", cycle(["Mining", "Travel", "Food"], r5="Unknown", r6="???"), "Placeholder", 2),
        ("temperature", cycle([-999, *range(-12, 27)]), "Placeholder", 15),
        ("age", cycle([999, *range(18, 67)]), "Placeholder", 12),
        ("birth_year", cycle([-1, *range(1960, 1989)]), "Placeholder", 20),
        ("phone", cycle(["000-000-0000", *(f"555-010-{n}" for n in range(1000, 1059))]), "Placeholder", 10),
        ("height", cycle([0, *range(150, 199)]), "Zero", 12),
        ("currency", cycle(["EUR", "USD"], r1="UXD", r2="RUR"), "Spellings of", 2),
        ("county", cycle(["Durham", "Norfolk"], r2="Furham"), "Spellings of", 1),
        ("account", cycle((f"AC-{n:05}" for n in range(40)), r1="AC-0O012", r2="AC-0012"), "Odd", 2),
        ("email", cycle((f"p{n}@example.org" for n in range(600)), r8="p8.example.org"), "Odd", 1),
        ("notes", cycle(["Fine"], r3="We rang twice. " * 5 + "It wasnâ€™t there"), "Garbled", 1),
        ("customer", cycle(["Ada", "Bo"], r3="Ren\ufffde"), "Garbled", 1),
    ],
)  # fmt: skip
def test_a_wrong_value_is_found(name, cells, title, count):
    assert found_in(checked(stored(**{name: cells}))) == {f"{title} {name} in things": count}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("mood", cycle([-1, 0, 1, 2])),
        ("delay", cycle(range(-1, 3))),
        ("tip", cycle([0, *range(20, 70)])),
        ("children", cycle([0, 1, 2, 3, 4])),
        ("outcome", cycle(["won", "lost", "unknown"])),
        ("region", cycle(["NA", "EMEA", "APAC"])),
        ("staff", cycle(["0", "1 to 5", "6 to 20", "21 to 99"])),
        ("seat", cycle(["12", "14", "15", "12B"])),
        ("plate", cycle((f"KL{n}BD" for n in range(410, 425)), r1="KL411BF")),
        ("drive", cycle(["fwd", "rwd", "4wd"], r1="awd")),
        ("state", cycle(["CA"], r1="WA", r2="NY", r3="TX")),
        ("shop", cycle((f"Shop {n}" for n in range(40)), r1="Online")),
        ("voucher", [f"{'C' * (n % 70 == 0)}{n}" for n in range(50_100, 50_700)]),
        ("customer", cycle(["SÃO PAULO", "Åsa", "Château", "„groß“"])),
    ],
)  # fmt: skip
def test_what_only_looks_wrong_is_no_fault(name, cells):
    assert found_in(checked(stored(**{name: cells}))) == {}


def test_a_column_that_is_mostly_blank_gets_a_note():
    answer = checked(stored(referrer_id=cycle([None, None, None, 7, None, 9, None, None])))
    assert answer.text.startswith("No faults found in things")
    assert answer.notes == ("Often blank, perhaps by design: referrer_id (75%).",)


def test_blanks_that_another_column_decides_are_no_fault_however_late_they_come():
    stages = ["Won", "Lost"] * 600 + ["Open"] * 90
    amounts = [None if stage == "Open" else 50.0 + n for n, stage in enumerate(stages)]
    assert found_in(checked(stored(stage=stages, amount=amounts))) == {}


@pytest.mark.parametrize("rare", ["Ashfort", "Äshford"])
@pytest.mark.parametrize(("county", "count"), [("Devon", 0), ("Kent", 2)])
def test_a_like_name_is_a_slip_only_in_the_same_place(rare, county, count):
    homes = cycle(["Kent", "Essex", "Surrey"], 40)
    places = [("Ashford", home) for home in homes] + [("Exeter", "Devon"), ("Dover", "Kent")] * 40
    towns, counties = zip(*places, *[(rare, county)] * 2, strict=True)
    found = found_in(checked(stored(town=towns, county=counties)))
    assert found == ({"Spellings of town in things": count} if count else {})


@pytest.mark.parametrize(("stray", "is_offered"), [("Mug, blue", True), ("Red mug", False)])
def test_a_second_name_for_a_code_is_mended_only_if_it_is_a_rewording(stray, is_offered):
    names = ["Blue mug", *(f"{one} {other}" for one in ("Big", "Old", "Tin") for other in ("jar", "pan", "cup"))]  # fmt: skip
    codes = cycle(f"K{n}" for n in range(10))
    answer = checked(stored(product_code=codes, product=cycle(names, r10=stray)))
    assert found_in(answer) == {"Conflicting product in things": 1}
    assert [one.note for one in answer.offers] == ["treat 'Mug, blue' as 'Blue mug'"] * is_offered
    assert bool(answer.hints) != is_offered


def test_what_no_correction_mends_has_a_next_step_that_works(piped):
    lines = [f"2023-01-{1 + n % 28:02},Client {n},{20 + n}" for n in range(60)]
    Path("t.csv").write_text("\n".join(["day,client,amount", *lines, lines[7], "2023-01-09,Al,"]))
    before, after = piped("/quality", "/read skip 62", "/quality", db="t.csv").stdout.split(
        "1 thing"
    )
    assert "if the extra rows are copies, delete them" in before and "/read skip" in before
    assert "For finding 1: fill in the values" in after and "/read skip" not in after


def test_a_negative_quantity_and_its_total_are_one_finding():
    quantities = cycle(range(1, 9), r5=-1, r9=-2)
    totals = [n * (3.5 + at % 7) for at, n in enumerate(quantities)]
    assert list(found_in(checked(stored(quantity=quantities, total=totals))).values()) == [2]


def test_a_fault_in_what_feeds_the_main_figure_comes_before_one_on_the_side(make_db):
    days = [str(date(2022, 1, 1) + timedelta(n // 2)) for n in range(600)]
    sales = {"day": days, "amount": cycle(range(10, 90))}
    sales["amount"][100:140:2] = [None] * 20
    vans = {"van_id": range(20), "cost": cycle(range(50, 70), 20, r3=None, r4=None)}
    answer = checked(make_db(f"{script('sales', sales)};{script('vans', vans)}"))
    assert list(found_in(answer)) == ["Blank amount in sales", "Blank cost in vans"]


@pytest.mark.parametrize(("strays", "count"), [(range(10, 400, 200), 2), (range(410, 600, 20), 0)])
def test_a_customer_in_two_regions_is_a_conflict_unless_they_moved(strays, count):
    regions = cycle(["North", "South", "East", "West"], **{f"r{n}": "West" for n in strays})
    days = [str(date(2022, 1, 1) + timedelta(n // 2)) for n in range(600)]
    source = stored(sold_on=days, customer_id=cycle(range(20)), region=regions)
    assert found_in(checked(source)) == ({"Conflicting region in things": count} if count else {})


@pytest.mark.parametrize("is_large", [True, False])
def test_what_moves_the_total_most_comes_first(is_large):
    amounts = [float(10 + n % 90 + n // 100) for n in range(600)]
    amounts[300:303] = [None] * 3
    rows = [n for n in range(600) if (n % 90 > 80 if is_large else n % 90 < 9)][:20]
    regions = cycle(["North", "South", "East"], **{f"r{n}": "NORTH" for n in rows})
    order = ["Spellings of region in things", "Blank amount in things"]
    assert list(found_in(checked(stored(region=regions, amount=amounts)))) == (
        order if is_large else order[::-1]
    )


def test_a_key_that_is_spelt_another_way_is_mended(make_db):
    models = ["Trail Pro", "City Lite", "Cargo Max"]
    source = make_db(
        script("bikes", {"model": models}).replace("(200)", "(200) PRIMARY KEY")
        + ";"
        + script("sales", {"id": range(60), "model": cycle(models, 60, r3="TrailPro")}).replace(
            "(200)", "(200) REFERENCES bikes"
        )
    )
    with main.open_chat(source) as chat:
        (offer,) = chat.quality().offers
        assert offer.label == "Treat 'TrailPro' as 'Trail Pro', from now on (finding 1)"
        chat.ask(f"remember that {offer.note}")
        assert found_in(chat.quality()) == {}


def test_names_that_are_said_to_differ_are_left_alone():
    with main.open_chat(stored(client=cycle(["Harmon", "Becker"], r2="Harman"))) as chat:
        assert found_in(chat.quality()) == {"Spellings of client in things": 1}
        chat.ask("Harman and Harmon are different")
        assert found_in(chat.quality()) == {}


def test_a_number_picks_the_correction_and_the_check_is_made_again(piped):
    source = stored(region=cycle(["North", "South"], r2="Norht", r4="north "))
    shown = piped("/quality", "/rows 1", "1", db=source).stdout
    assert "1. Treat 'Norht' as 'North' and 'north ' as 'North', from now on (finding 1)" in shown
    assert "No faults found in things" in shown
    assert "No faults found in things" in piped("/quality", db=source).stdout


def card_spending():
    """600 purchases and refunds, of which 40 are made again with another card, and 3 repayments."""
    chance = random.Random(3)
    rows = [
        (f"2024-{1 + n % 12:02}-{1 + n % 28:02}", f"shop {chance.randrange(60)}", "****1111",
         chance.randrange(1000, 20000) / (-100 if n % 50 == 0 else 100))
        for n in range(600)
    ]  # fmt: skip
    rows += [(day, shop, "****2222", amount) for day, shop, _, amount in rows[1:41]]
    rows += rows[100:130]
    rows += [("2024-05-10", "card repayment", "****1111", -n) for n in (900.5, 1500.0, 2100.0)]
    columns = zip(
        ("day", "merchant", "card_number", "billed_amt"), zip(*rows, strict=True), strict=True
    )
    return stored("spending", has_id=False, **dict(columns))


def test_payments_with_two_cards_are_no_copies_and_repayments_are_no_spending():
    answer = checked(card_spending())
    assert "30 rows appear more than once" in answer.text
    assert 'negative in the 3 rows whose merchant is "card repayment"' in answer.text
    assert "That takes 4,500.50 off its total." in answer.text
    assert "****" not in repr(answer)


def test_a_sum_says_when_it_takes_in_the_repayments(open_db):
    database = open_db(card_spending())

    def notes(rest):
        return " ".join(answer_sql(f"SELECT SUM(billed_amt) FROM spending {rest}", database).notes)

    assert "'card repayment'" in notes("") and "3 such rows, worth -4,500.50" in notes("")
    assert notes("WHERE day < '2024-04-01'") == notes("GROUP BY merchant") == ""


def test_short_codes_of_one_series_are_not_slips_for_each_other():
    codes = drawn(["VR", "VZ"], 1000) + ["VL"] * 12 + ["VE"] * 3 + ["VS"]
    answer = checked(stored(vat_band=codes))
    assert answer.text.startswith("No faults found") and not answer.choices
