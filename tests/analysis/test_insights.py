"""`/insights`: what was planted, with its figures, and nothing from noise."""

from datetime import date

import pytest
from helpers import json_lines
from ledger import ENGINES, added, chat_on, entries, is_in, stored

pytestmark = pytest.mark.usefixtures("groq")
ONE_YEAR = {"start": date(2023, 1, 1)}


def planted():
    def factor(row):
        in_july = row.region == "North" and is_in(row, 2023, 7)
        return (4 if in_july else 1) * (3 if row.kind == "Jam" else 1)

    rows = entries(factor=factor, **ONE_YEAR)
    return [
        row._replace(churned="Yes") if row.region == "West" and n % 2 else row
        for n, row in enumerate(rows)
    ]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_spike_an_odd_group_and_an_outcome_come_with_their_figures(engine):
    rows = planted()
    with chat_on(rows, engine) as chat:
        answer = chat.insights()
    lines = answer.text.splitlines()
    assert lines[0] == "3 things worth knowing in 1,095 takings, best first:", answer.text
    assert sorted(map(str, answer.causes)) == sorted(
        map(str, [{"region": "North"}, {"kind": "Jam"}, {"region": "West"}])
    )
    july = added(rows, lambda row: row.region == "North" and is_in(row, 2023, 7))
    number = next(n for n, line in enumerate(lines) if "a spike in July 2023" in line)
    assert f"{july:,.0f}, against" in lines[number]
    assert answer.evidence[number - 1].rows[6][1] == pytest.approx(july)
    west = [row.churned == "Yes" for row in rows if row.region == "West"]
    assert f"West, the churn rate is {sum(west) / len(west):.1%}".replace(".0%", "%") in answer.text


@pytest.mark.parametrize("seed", range(5))
def test_noise_gives_nothing(seed):
    with chat_on(entries(seed, **ONE_YEAR)) as chat:
        answer = chat.ask("Anything I should know?")
    assert answer.text.startswith("Nothing stands out in 1,095 takings") and not answer.causes


def test_a_season_is_no_news_but_growth_is():
    rows = entries(
        factor=lambda r: (
            (3 if r.sold_on.month == 12 else 1) * (1 + (r.sold_on - date(2021, 1, 1)).days / 700)
        )
    )
    with chat_on(rows) as chat:
        answer = chat.insights()
    first, last = (added(rows, lambda r, y=year: r.sold_on.year == y) / 12 for year in (2021, 2023))
    assert answer.text.splitlines()[1:] == [
        f"1. Amount shows a steady rise: from {first:,.0f} a month in 2021 to {last:,.0f} a month in 2023."
    ]


def test_a_few_clients_who_are_most_of_the_business():
    rows = entries(factor=lambda r: 60 if r.client in ("Firm 7", "Firm 9") else 1, **ONE_YEAR)
    with chat_on(rows) as chat:
        answer = chat.insights()
    share = added(rows, lambda r: r.client in ("Firm 7", "Firm 9")) / added(rows, lambda r: True)
    assert f"Just 2 of 80 clients make {share:.0%} of amount" in answer.text


def test_rows_shows_a_finding_and_hidden_columns_are_not_tried(piped):
    done = piped(
        "/insights",
        "/rows 1",
        "/insights nope",
        flags=["--json", "--hide", "region"],
        db=stored(planted()),
    )
    found, rows, refused = json_lines(done)
    assert found["causes"] == [{"kind": "Jam"}] and "North" not in done.stdout
    assert rows["rows"] == found["evidence"][0]["rows"] and "no table nope" in refused["answer"]


def test_the_overview_names_the_outcome_and_asks_of_the_main_figure():
    with chat_on(entries(**ONE_YEAR)) as chat:
        answer = chat.overview()
    assert "The outcome seems to be whether churned is Yes." in answer.text
    assert answer.choices[:2] == (
        "Plot the total amount by month",
        "What is the churn rate for each region?",
    )
