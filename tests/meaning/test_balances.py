"""Stock and other balances, which add up within one date only."""

from datetime import date

import pytest
from firm import STOCK, ask, numbers, write_csv

import main


def test_stock_is_not_added_up_over_its_days(chat, groq):
    answer = ask(chat, groq, "How much stock?", "SELECT SUM(stock) FROM counts")
    latest = sum(row[2] for row in STOCK[-3:])
    assert (answer.status, numbers(answer.alternative)) == ("unsure", [(latest,)])
    assert answer.choices[0] == "Treat stock as a balance, from now on"
    assert numbers(chat.ask("3")) == [(latest,)]
    sql = "SELECT strftime('%Y-%m', counted_on), SUM(stock), COUNT(*) FROM counts GROUP BY 1"
    end_of_may = sum(row[2] for row in STOCK if row[0] == date(2025, 5, 31))
    by_month = ask(chat, groq, "By month?", sql)
    assert numbers(by_month) == [("2025-05", end_of_may, 93), ("2025-06", latest, 42)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT counted_on, SUM(stock) FROM counts GROUP BY 1",
        "SELECT SUM(stock) FROM counts WHERE counted_on = '2025-05-04'",
        "SELECT SUM(stock) / COUNT(DISTINCT counted_on) FROM counts",
    ],
)
def test_the_stock_of_one_day_adds_up(chat, groq, sql):
    answer = ask(chat, groq, "Stock?", sql)
    assert (answer.status, answer.choices) == ("answered", ())


def test_a_balance_that_is_counted_now_and_then_takes_each_things_latest(groq, tmp_path):
    rows = [
        ("2025-01-03", "A", 10),
        ("2025-01-09", "B", 7),
        ("2025-02-20", "A", 4),
        ("2025-03-01", "C", 1),
    ]
    path = write_csv(tmp_path / "held.csv", ("day", "item", "left_over"), rows)
    with main.open_chat(path, notes=["left over is a balance"]) as chat:
        assert numbers(ask(chat, groq, "Left?", "SELECT SUM(left_over) FROM held")) == [(12,)]


def stock_on(day, *items):
    return sum(n for on, item, n in STOCK if str(on) == day and (item in items or not items))


MAY, JUNE = "2025-05-31", "2025-06-14"
MONTH = "strftime('%m', counted_on)"


@pytest.mark.parametrize(
    ("outputs", "true"),
    [
        (f"SUM(CASE WHEN {MONTH} = '05' THEN stock END), SUM(IIF({MONTH} = '06', stock, 0))", (stock_on(MAY), stock_on(JUNE))),
        (f"SUM(CASE {MONTH} WHEN '06' THEN stock ELSE -stock END)", (stock_on(JUNE) - stock_on(MAY),)),
        ("SUM(stock) FILTER (WHERE item = 'Nut'), SUM(stock)", (stock_on(JUNE, "Nut"), stock_on(JUNE))),
        (f"SUM(stock) FILTER (WHERE item = 'Nut' AND {MONTH} = '05')", (stock_on(MAY, "Nut"),)),
        ("1.0 * SUM(CASE WHEN item = 'Nut' THEN stock END) / SUM(stock)", (stock_on(JUNE, "Nut") / stock_on(JUNE),)),
        ("1.0 * SUM(stock) FILTER (WHERE item = 'Nut') / (SELECT SUM(stock) FROM counts)", (stock_on(JUNE, "Nut") / stock_on(JUNE),)),
    ],
)  # fmt: skip
def test_a_balance_within_a_case_or_a_share_takes_its_latest_date(chat, groq, outputs, true):
    sql = f"SELECT {outputs} FROM counts"
    assert numbers(ask(chat, groq, "Stock?", sql).alternative) == [pytest.approx(true)]
    chat.ask("stock is a balance")
    assert numbers(ask(chat, groq, "And now?", sql)) == [pytest.approx(true)]


def test_a_filter_on_anything_but_time_does_not_bring_back_an_old_date(chat, groq):
    chat.ask("stock is a balance")
    assert stock_on(JUNE, "Washer") < 690 < stock_on("2025-05-01", "Washer")
    answer = ask(chat, groq, "In big piles?", "SELECT SUM(stock) FROM counts WHERE stock > 690")
    assert answer.result.rows == ((None,),)


def test_each_things_latest_is_taken_within_each_case(groq, tmp_path):
    rows = [
        ("2025-01-03", "A", 10),
        ("2025-01-09", "B", 7),
        ("2025-01-20", "A", 5),
        ("2025-03-01", "A", 1),
        ("2025-03-02", "C", 1),
    ]
    path = write_csv(tmp_path / "held.csv", ("day", "item", "left_over"), rows)
    sql = "SELECT SUM(CASE WHEN month(day) = 1 THEN left_over END) FROM held"
    with main.open_chat(path, notes=["left over is a balance"]) as chat:
        assert numbers(ask(chat, groq, "Left in January?", sql)) == [(12,)]


def test_a_unit_in_its_name_hides_no_balance_and_its_worth_is_one_too(groq, tmp_path):
    rows = [
        (day, item, n, len(item), n * len(item))
        for day, item, n in STOCK
        if day.day == 1 or day.day == 14
    ]
    names = ("counted_on", "item", "current_stock_kg", "unit_cost", "total_value_inr")
    last = rows[-3:]
    with main.open_chat(write_csv(tmp_path / "held.csv", names, rows)) as chat:
        for at in (2, 4):
            answer = ask(chat, groq, f"{at}?", f"SELECT SUM({names[at]}) FROM held")
            assert numbers(answer.alternative) == [(sum(row[at] for row in last),)]
        assert (
            "I take total_value_inr of held for an amount"
            in chat.ask("total value is an amount").text
        )
