"""Figures that the user has defined, or that were guessed."""

import pytest
from firm import DEALS, ask, numbers, write_csv

import main


@pytest.mark.parametrize(
    ("question", "sql", "is_redone"),
    [
        ("Our revenue?", "SELECT SUM(price) FROM deals", True),
        ("And in all?", "SELECT ROUND(SUM(price * quantity), 2) AS total_revenue FROM deals", True),
        ("Revenue?", "SELECT SUM(quantity * price - discount) AS revenue FROM deals", True),
        ("Revenue before discount?", "SELECT SUM(quantity * price) AS revenue FROM deals", False),
        ("Revenue, gross?", "SELECT SUM(quantity * price) AS gross_revenue FROM deals", False),
        ("At what price is our revenue?", "SELECT SUM(quantity * price) FROM deals", False),
        ("Revenue?", "SELECT SUM(quantity * price) AS total FROM deals", True),
        (
            "Revenue if prices stood still?",
            "SELECT SUM(quantity * price) AS revenue FROM deals",
            False,
        ),
        ("Units?", "SELECT SUM(quantity * price) FROM deals", False),
    ],
)
def test_a_figure_under_a_defined_name_is_worked_out_as_defined(
    chat, groq, question, sql, is_redone
):
    chat.ask("revenue is quantity * price - discount")
    gross = sum(deal[3] * deal[4] for deal in DEALS)
    discounts = sum(deal[5] or 0 for deal in DEALS)
    assert numbers(ask(chat, groq, question, sql)) == [(gross - discounts * is_redone,)]


def test_a_guessed_measure_is_defined(chat, groq):
    answer = ask(chat, groq, "Revenue?", "SELECT SUM(price * quantity) FROM deals")
    assert answer.used == ("my guess that revenue means quantity × price",)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Revenue with a tenth on top?", "SUM(quantity * price * 1.1) AS revenue"),
        ("Revenue in thousands?", "SUM(quantity * price / 1000.0) AS revenue"),
        ("Revenue, less the Minis?", "SUM(CASE WHEN product = 'MQ Mini' THEN -1 ELSE 1 END * quantity * price) AS revenue"),
        ("Revenue after discounts?", "SUM(quantity * price - COALESCE(discount, 0)) AS revenue"),
        ("Revenue if we charged a fiver more?", "SUM(quantity * (price + 5)) AS revenue"),
        ("How many did we sell for our revenue?", "SUM(quantity)"),
    ],
)  # fmt: skip
def test_a_variation_that_was_asked_for_is_not_undone(chat, groq, question, value):
    sql = f"SELECT {value} FROM deals"
    as_written = chat.tools.query(sql)["rows"]
    chat.ask("revenue is quantity * price")
    answer = ask(chat, groq, question, sql)
    assert (answer.status, numbers(answer)) == ("answered", [tuple(as_written[0])])


def test_a_definition_outranks_a_column_of_its_name(groq, tmp_path):
    path = write_csv(
        tmp_path / "s.csv", ("quantity", "price", "revenue", "cost"), [(2, 5, 8, 4), (3, 10, 12, 6)]
    )
    with main.open_chat(path, notes=["revenue is quantity * price"]) as chat:
        answer = ask(chat, groq, "Both?", "SELECT SUM(revenue) AS takings, SUM(cost) FROM s")
        assert numbers(answer) == [(40, 10)]
        answer = ask(chat, groq, "Margin?", "SELECT SUM(revenue - cost) / SUM(revenue) FROM s")
        assert numbers(answer) == [(0.5,)]


def test_revenue_goes_by_the_price_that_the_lines_own_value_bears_out(groq, tmp_path):
    rows = [(f"2024-01-{n:02}", n, 30 + n, (30 + n) / 60, n * (30 + n)) for n in range(2, 20)]
    names = ("Shipped", "Quantity", "Pack Price", "Unit Price", "Line Value")
    with main.open_chat(write_csv(tmp_path / "lines.csv", names, rows)) as opened:
        assert "Revenue means quantity × pack price" in opened.overview().text


def test_the_sum_of_a_column_called_total_is_just_the_total(piped, tmp_path):
    path = write_csv(tmp_path / "tills.csv", ("shop", "total"), [("A", 5), ("A", 6), ("B", 2)])
    shown = piped("/sql SELECT shop, SUM(total) FROM tills GROUP BY 1", db=path).stdout
    assert "The total is 11 for shop A" in shown and "total total" not in shown.lower()
