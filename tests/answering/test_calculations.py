"""A calculation may type labels and the user's own figures, and no others."""

import pytest
from groq_mock import call, say

import main

YEARS = "SELECT year, SUM(sales) AS sales FROM sales GROUP BY 1 ORDER BY 1"
MONTHS = "SELECT month, sales FROM sales ORDER BY 1"
BY_YEAR = "s = {r['year']: r['sales'] for r in rows}\n"
BY_MONTH = "s = {r['month']: r['sales'] for r in rows}\n"


@pytest.fixture
def ask(groq, make_db):
    path = make_db(
        "CREATE TABLE sales (year INT, month TEXT, sales INT); INSERT INTO sales VALUES "
        "(2014, '2014-01', 400), (2014, '2014-02', 600), (2015, '2015-01', 500), (2015, '2015-02', 750)"
    )

    def ask_it(sql, code, question="What will sales be?"):
        groq.script(
            call("calculate", {"query": sql, "code": code}), say("Here it is."), say("Here it is.")
        )
        with main.open_chat(path) as chat:
            return chat.ask(question)

    return ask_it


@pytest.mark.parametrize(
    ("sql", "code", "rows"),
    [
        (YEARS, "p = [r['sales'] for r in rows if r['year'] < 2015]\n{'growth': rows[-1]['sales'] / p[0]}", [(1.25,)]),
        (YEARS, BY_YEAR + "{'year': 2016, 'sales': s[2015] ** 2 / s[2014]}", [(2016, 1562.5)]),
        (YEARS, BY_YEAR + "{'period': 'Q1 2016', 'sales': s[2015] / 4}", [("Q1 2016", 312.5)]),
        (MONTHS, BY_MONTH + "[{'month': m, 'sales': s[p] * 2} for m, p in [('2016-01', '2015-01'), ('2016-02', '2015-02')]]",
         [("2016-01", 1000), ("2016-02", 1500)]),
        (MONTHS, BY_MONTH + "{'day': '2016-01-31', 'sales': s['2015-01'] * 2}", [("2016-01-31", 1000)]),
        (MONTHS, "[{'over': n, 'months': sum(r['sales'] > n for r in rows)} for n in (450, 700)]", [(450, 3), (700, 1)]),
        (MONTHS, "{'months': len(rows)}", [(4,)]),
        ("SELECT month FROM sales", "{'months': len({r['month'] for r in rows})}", [(4,)]),
    ],
)  # fmt: skip
def test_code_that_uses_the_rows_runs(ask, sql, code, rows):
    assert list(ask(sql, code).evidence[0].result.rows) == rows


def test_the_users_target_and_assumption_may_stand_beside_the_result(ask):
    code = BY_YEAR + "{'target': 32000, 'growth': 0.2, 'gap': 32000 - s[2015] * 1.2}"
    answer = ask(YEARS, code, "If sales grow 20%, how far are we from our target of 32k?")
    assert answer.evidence[0].result.rows == ((32000, 0.2, 30500),)


@pytest.mark.parametrize(
    "code",
    [
        "{'sales': 32000}",
        "{'year': 2016, 'months': 7}",
        BY_YEAR + "{'last': s[2015], 'next': 1563}",
        BY_YEAR + "{'last': s[2015], 'note': 'Expect 1563 next'}",
        "[{'year': r['year'], 'sales': r['sales'], 'next': n + 1} for r, n in zip(rows, [1300, 1562])]",
        "[1300, 1563, len(rows)]",
    ],
)
def test_a_figure_typed_as_the_answer_is_refused(ask, code):
    answer = ask(YEARS, code, "Will sales reach 32,000?")
    assert answer.status == "failed" and "a constant is no answer" in answer.text
