"""`/forecast`: seasons, unfinished periods, targets, ranges that hold, and refusals."""

from datetime import date
from pathlib import Path

import numpy as np
import pytest
from groq_mock import call, query
from helpers import json_lines
from ledger import ENGINES, added, by_month, chat_on, entries, is_in, stored

import main
from agent_ama.analysis.forecast.method import outlook
from agent_ama.analysis.phrases_ahead import ahead_in

pytestmark = pytest.mark.usefixtures("groq")
ROWS = entries(factor=lambda row: 2 if row.sold_on.month == 12 else 1, end=date(2023, 10, 15))
A_DAY = 300


@pytest.mark.parametrize("engine", ENGINES)
def test_it_allows_for_the_season_and_the_unfinished_month(engine):
    with chat_on(ROWS, engine) as chat:
        answer = chat.forecast(2, by_month(engine))
    assert answer.result.columns == ("month", "forecast", "low", "high"), answer.text
    assert [row[0] for row in answer.result.rows] == ["2023-10", "2023-11", "2023-12"]
    for (_, likely, low, high), days in zip(answer.result.rows, (31, 30, 62), strict=True):
        assert low < likely < high and likely == pytest.approx(days * A_DAY, rel=0.04)
    so_far = added(ROWS, lambda row: is_in(row, 2023, 10))
    assert f"October 2023 has {so_far:,.2f} so far" in answer.text and "seasons" in answer.text


@pytest.mark.parametrize(("target", "verdict"), [("100k", "Probably yes"), ("130,000", "Probably not"), ("50000", "It is there already")])  # fmt: skip
def test_a_target_needs_no_model_and_no_earlier_answer(target, verdict):
    with chat_on(ROWS) as chat:
        answer = chat.ask(f"Will we hit {target} this year?")
    so_far = added(ROWS, lambda row: row.sold_on.year == 2023)
    assert answer.text.startswith(verdict) and f"it has {so_far:,.0f}" in answer.text
    assert answer.result.rows[0][:2] == (2023, pytest.approx(so_far + 108 * A_DAY, rel=0.01))


def test_it_learns_from_before_the_answers_filter_and_never_from_after_it():
    where = "WHERE sold_on >= '2023-01-01' AND sold_on < '2023-04-01' AND kind <> 'Jam'"
    with chat_on(ROWS) as chat:
        answer = chat.forecast(9, by_month(where=where))
    assert (answer.evidence[0].rows[0][0], answer.evidence[0].rows[-1][0]) == ("2021-01", "2023-03")
    assert answer.result.rows[-1][:2] == ("2023-12", pytest.approx(62 * A_DAY * 2 / 3, rel=0.15))
    assert "Jam" in answer.notes[0]


def test_each_group_and_a_sheet_that_is_monthly_already():
    lines = [
        f"{2020 + n // 12},{n % 12 + 1},{shop},{size}"
        for n in range(14)
        for shop, size in (("A", 50), ("B", 7))
    ]
    Path("shops.csv").write_text("\n".join(["year,month,shop,staff", *lines]))
    with main.open_chat("shops.csv") as chat:
        answer = chat.forecast(1, "SELECT year, month, shop, staff FROM shops")
    assert answer.result.rows == (("2021-03", "A", 50, 50, 50), ("2021-03", "B", 7, 7, 7))


@pytest.mark.parametrize(
    ("periods", "sql", "status", "said"),
    [
        (3, by_month(where="WHERE sold_on < '2021-05-01'"), "declined", "takes 6 whole months of history, and this has 4"),
        (90, by_month(), "declined", "Ask for fewer periods"),
        (0, by_month(), "failed", "Give a number of periods"),
        (3, "SELECT region FROM takings", "failed", "not a figure by period"),
    ],
)  # fmt: skip
def test_what_it_will_not_forecast(periods, sql, status, said):
    with chat_on(ROWS) as chat:
        answer = chat.forecast(periods, sql)
    assert answer.status == status and said in answer.text


def test_the_range_holds_about_four_times_in_five():
    chance, held = np.random.default_rng(1), []
    for _ in range(150):
        series = 500 + np.cumsum(chance.normal(0, 5, 54)) + chance.normal(0, 10, 54)
        found = outlook(series[:48], 6, 12)
        for weights in (*np.eye(6), np.ones(6)):
            likely, margin = found.total(weights)
            held.append(abs(weights @ series[48:] - likely) <= margin)
    assert 0.74 < np.mean(held) < 0.88


def test_in_words_a_model_gives_only_the_figure_so_far(groq):
    groq.script(query(by_month(), answer="Here."))
    with chat_on(ROWS) as chat:
        answer = chat.ask("Forecast revenue for the next two quarters")
    assert [row[0] for row in answer.result.rows] == ["2023-10-01", "2024-01-01", "2024-04-01"]
    assert answer.model_calls == 1 and "Show revenue by month" in str(groq.requests[0])


def test_a_model_may_call_it(groq):
    groq.script(call("analyse", {"kind": "forecast", "query": by_month(), "of": "1 month"}))
    with chat_on(ROWS) as chat:
        assert chat.ask("Where will takings be heading?").result.rows[-1][0] == "2023-11"


def test_it_is_drawn_reported_and_kept(piped):
    db = stored(ROWS)
    shown = piped(
        f"/sql {by_month()}", "/forecast", "/report r.html", "/routine ahead", db=db
    ).stdout
    page = Path("r.html").read_text()
    assert "actual" in shown and "Revenue will likely be about" in page and "<img" in page
    again = json_lines(piped("/run ahead", flags=["--json"], db=db))[-1]
    assert again["columns"][1:] == ["forecast", "low", "high"] and len(again["rows"]) == 4


@pytest.mark.parametrize(
    ("question", "meant"),
    [
        ("forecast", ("", ())),
        ("The board wants 5 million for the year. Are we going to make it?", ("", ("target", "5000000", "year"))),
        ("Predict orders in Germany over the next 6 weeks", ("orders in Germany", ("6", "week"))),
        ("What will our sales be next year?", ("sales", ("year",))),
        ("Our target for the year is 750,000. Will we hit it?", ("", ("target", "750000", "year"))),
        ("Are we on track for $1.2 million in revenue this quarter?", ("revenue", ("target", "1200000", "quarter"))),
        ("will we reach 5000 orders by the end of the year", ("orders", ("target", "5000", "year"))),
        ("Forecast vs actual by month", None),
        ("What will profit be next year if prices rise 5%?", None),
        ("Which orders will ship next week?", None),
    ],
)  # fmt: skip
def test_the_ways_of_asking(question, meant):
    found = ahead_in(question)
    assert (found and (found.subject, found.arguments)) == meant


def test_under_private_another_model_is_told_no_figure_of_an_analysis():
    rows = entries(factor=lambda row: 5 if row.kind == "Jam" else 1, start=date(2023, 1, 1))
    by_kind = by_month(figure="kind, SUM(amount)") + ", 2"
    with chat_on(rows, private=True) as chat:
        for answer in (chat.forecast(1, by_kind), chat.insights()):
            assert "Jam" in answer.text
            told = chat.tools.for_another_model(answer)
            assert "Jam" not in str(told) and not told["rows"]
