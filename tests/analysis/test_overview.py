"""`/overview` and the greeting: what the data holds, with no model."""

from pathlib import Path

import pytest
from helpers import json_lines

import main
from agent_ama.analysis import first_look
from agent_ama.sources.demo import demo_shop


def test_it_tells_sizes_dates_measures_and_links(piped, groq):
    (told,) = json_lines(piped("/overview", flags=["--json"]))
    for fact in (
        "shop.db has 6 tables with 20 rows. It is mainly about Order Lines, Orders",
        "Orders runs from 1 May 2020 to 15 January 2021, by PlacedAt.",
        "Freight in Orders (10 to 40)",
        "Order Lines links to Orders and Products; Orders to Customers",
    ):
        assert fact in told["answer"]
    assert told["rows"][0] == ["Order Lines", 5] and all(one["sql"] for one in told["evidence"])
    assert len(told["choices"]) == 3 and not groq.requests


def test_ids_prices_and_years_are_never_added_up(piped):
    lines = [f"{n},{2020 + n % 3},{('Tea', 'Cake')[n % 2]},{n}.5" for n in range(1, 20)]
    Path("q3.csv").write_text("\n".join(["item_id,year,category,unit_price", *lines]))
    (told,) = json_lines(piped("/overview", db="q3.csv", flags=["--json"]))
    assert "Main measures: unit_price (1.50 to 19.50)." in told["answer"]
    assert told["choices"][0] == "What is the average unit price for each category?"
    assert "total" not in str(told["choices"])


def test_what_is_hidden_is_left_out(piped):
    flags = ["--tables", "Orders,Products", "--hide", "Freight"]
    shown = piped("/overview", flags=flags).stdout
    assert "2 tables with 7 rows" in shown
    assert not any(word in shown.lower() for word in ("freight", "customers", "select"))


def test_only_new_data_is_introduced_at_length(piped):
    first = piped("/overview", "/why")
    assert "Orders runs from 1 May 2020" in first.stderr and "You could ask:" in first.stderr
    assert "You could ask:" in first.stdout and "MIN(PlacedAt)" in first.stdout
    again = piped().stderr
    assert "6 tables, 20 rows" in again and "You could ask:" not in again


def test_suggestions_can_be_switched_off(piped, monkeypatch):
    monkeypatch.setenv("AMA_SUGGESTIONS", "off")
    done = piped("/overview")
    assert "Orders runs from" in done.stderr and "Orders runs from" in done.stdout
    assert "You could ask" not in done.stdout + done.stderr


def test_the_greeting_suggests_what_the_overview_does(groq):
    with main.open_chat(demo_shop(Path.cwd())) as chat:
        database, choices = chat.profiler().database, chat.overview().choices
        sizes = first_look.row_counts(database, first_look.Limits())
        assert tuple(first_look.suggestions(database.schema(), sizes)) == choices
    assert choices == (
        "Plot the total revenue by month",
        "What is the total revenue for each category?",
        "Which 5 customers have the highest total revenue?",
    )


@pytest.mark.parametrize(
    ("header", "first"),
    [
        ("invoice_no,date,region,discount_amount,total", "Plot the total amount by month"),
        ("booking_id,date,region,no_of_children,no_of_adults", "What is the average number of children for each region?"),
        ("employee_id,hire_date,department,grade,salary", "What is the total salary for each department?"),
    ],
)  # fmt: skip
def test_the_first_question_is_of_the_figure_that_the_rows_are_about(groq, header, first):
    lines = [
        f"{n},2023-{1 + n % 9:02}-05,{('East', 'West')[n % 2]},{n % 4},{n * n % 97}"
        for n in range(1, 40)
    ]
    Path("export.csv").write_text("\n".join([header, *lines]))
    with main.open_chat("export.csv") as chat:
        assert chat.overview().choices[0] == first
