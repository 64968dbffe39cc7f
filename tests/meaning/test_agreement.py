"""One table goes through the answer, the table, the chart, /drivers, /overview and a routine.

They must agree on what each column is, whatever it is called.
"""

import json
import random
import re
from datetime import date, timedelta

import pytest
from firm import write_csv
from groq_mock import query

NAMES = [
    ("order_date", "sku", "region", "stock", "revenue", "profit"),
    ("modified_date", "order_ref", "branch", "on_hand", "takings", "gain"),
    ("release_date", "isbn", "area", "level", "amount", "earned"),
    ("Datum", "Artikel", "Gebiet", "Lager", "Erlös", "Ertrag"),
    ("päivä", "tuote", "alue", "varasto", "myynti", "voitto"),
]
THINGS = {104548: ("North", 900, 20), 208113: ("South", 400, 30), 730021: ("West", 200, 40)}


def rows():
    """Each thing on each day up to 10 June. Its stock drifts, and its margin is fixed."""
    chance, drift = random.Random(3), dict.fromkeys(THINGS, 0)
    for n in range(161):
        for code, (region, level, margin) in THINGS.items():
            drift[code] += chance.randint(-3, 3)
            sold = 100 * chance.randint(1, 9)
            yield (
                date(2024, 1, 2) + timedelta(n),
                code,
                region,
                level + drift[code],
                sold,
                sold * margin // 100,
            )


ROWS = list(rows())


@pytest.fixture(params=NAMES, ids=lambda names: names[0])
def play(request, piped, groq, tmp_path):
    names = request.param
    path = write_csv(tmp_path / "daily.csv", names, ROWS)
    quoted = dict(
        zip(
            ("day", "code", "region", "stock", "sold", "profit"),
            map('"{}"'.format, names),
            strict=True,
        )
    )

    def play(sql, *commands, sentence=""):
        """What is shown for the question and its commands, and the answer of it as a routine."""
        groq.script(*[query(sql.format(**quoted), answer=sentence)] * 7)
        done = piped("Tell me", *commands, "/routine weekly", db=path)
        groq.script()
        routine = piped(flags=["--routine", "weekly", "--json"], db=path).stdout.splitlines()
        return " ".join((done.stdout + done.stderr).split()), json.loads(routine[0])

    play.names = names
    return play


def test_a_code_is_no_figure(play):
    shown, routine = play(
        "SELECT {code}, SUM({sold}) AS sold FROM daily GROUP BY 1", "/chart", "/overview"
    )
    assert shown.count("104548") >= 2
    assert "104,548" not in shown + routine["answer"]
    assert play.names[1] not in shown.partition("Main measures:")[2].partition(").")[0]


def test_a_margin_has_no_total(play):
    sql = "SELECT {region}, 100.0 * SUM({profit}) / SUM({sold}) AS m FROM daily GROUP BY 1"
    shown, routine = play(sql, "/chart pie", sentence="The overall margin is {total m}%.")
    assert "do not add up to a whole" in shown
    assert "West 40%" in shown
    assert not re.search(r"\b90\b", shown + routine["answer"])  # A port may hold its digits.


def test_a_percentage_that_is_worked_out_for_each_row_is_not_scaled_again(play):
    sql = "SELECT DISTINCT {region}, ROUND(100.0 * ({sold} - {profit}) / {sold}, 1) AS cost_pct FROM daily"
    shown, routine = play(sql)
    assert "North 80%" in shown
    assert "80%" in routine["answer"]


def test_a_balance_is_not_added_up_over_its_days(play):
    sql = "SELECT {region}, SUM({stock}) AS held FROM daily GROUP BY 1"
    shown, routine = play(sql, "1", "/chart pie", "/drivers North South")
    assert "I am not sure" in shown
    assert f"{ROWS[-3][3]:,}" in shown
    assert "do not add up to a whole" in shown
    assert "balance" in shown.rpartition("do not add up to a whole")[2]
    assert routine["status"] == "unsure"


def test_the_last_month_is_incomplete(play):
    sql = "SELECT date_trunc('month', {day}) AS month, SUM({sold}) AS sold FROM daily GROUP BY 1 ORDER BY 1"
    shown, routine = play(sql, "/chart", "/drivers", "/overview")
    note = "The data ends on 10 June 2024, so June 2024 is incomplete."
    assert note in shown
    assert note in routine["notes"]
    assert "Jun 2024*" in shown or "Jun*" in shown
    assert "in April 2024 to" in shown and "in May 2024." in shown
    assert "2 January 2024 to 10 June 2024" in shown
