import json
import random
from pathlib import Path

import pytest
from groq_mock import error, query, say
from helpers import json_lines, run

from agent_ama.answering.direct import answer_sql
from agent_ama.evaluation.scoring import judge
from agent_ama.evaluation.suite import Question, part_of, read_suite, sample
from agent_ama.support.compare import holds

TURNS = [
    ("Who is in Lyon?", 'SELECT Name FROM Customers WHERE City = "Lyon"'),
    ("List the freight, highest first", "SELECT Freight FROM Orders ORDER BY Freight DESC"),
    ("Tell me a joke", None),
]
REPLIES = [
    query("SELECT City, Name FROM Customers WHERE City = 'Lyon'"),
    say("Chez Odile."),
    query("SELECT Freight FROM Orders"),
    say(""),
    say("OFFTOPIC"),
]


@pytest.fixture
def suite(shop):
    Path("suite/db").mkdir(parents=True)
    shop.rename("suite/db/shop.sqlite")
    cases = [
        {"id": n, "db": "shop", "turns": [{"question": q, "sql": s}]}
        for n, (q, s) in enumerate(TURNS)
    ]
    Path("suite/cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    return Path("suite")


def test_a_run_scores_resumes_and_replays(groq, suite):
    groq.script(*REPLIES[:2], error(401, "invalid_api_key"))
    assert "resumes" in run("--eval", suite).stderr

    groq.script(*REPLIES[2:])
    (summary,) = json_lines(run("--eval", suite, "--json"))
    counts = [summary[name]["count"] for name in ("right", "strict", "misleading", "answered")]
    assert counts == [2, 1, 1, 2] and summary["right_in_any_order"]["count"] == 3
    assert [round(summary["right"][end], 2) for end in ("low", "high")] == [0.21, 0.94]

    Path(summary["results"]).unlink()
    asked = len(groq.requests)
    assert "66.7% (2 of 3)" in run("--eval", suite).stdout
    assert len(groq.requests) == asked


def test_a_bad_line_is_named(suite):
    with (suite / "cases.jsonl").open("a") as cases:
        cases.write('\n{"id": 9}')
    assert "Line 4" in run("--eval", suite).stderr


def test_a_sample_is_seeded_and_nested(suite):
    cases = read_suite(suite)
    assert sample(cases, 2, seed=5) == sample(cases, 2, seed=5)
    assert set(sample(cases, 1, seed=5)) < set(sample(cases, 2, seed=5))


def test_rows_match_whatever_the_column_order_but_not_when_one_differs():
    chance = random.Random(1)
    for _ in range(200):
        wanted = [
            tuple(chance.randint(0, 3) for _ in range(3)) for _ in range(chance.randint(1, 6))
        ]
        order = chance.sample(range(4), 4)
        rows = [tuple((*row, "extra")[i] for i in order) for row in wanted]
        assert holds(rows, wanted, ordered=True)
        assert holds(chance.sample(rows, len(rows)), wanted, ordered=False)
        assert not holds(rows, [*wanted[1:], (9, 9, 9)], ordered=False)


@pytest.mark.parametrize(
    ("gold", "given", "right"),
    [
        ("Name FROM Customers ORDER BY Country", "Name FROM Customers ORDER BY Country, Name DESC", True),
        ("Name FROM Customers ORDER BY Country", "Name FROM Customers ORDER BY Country DESC", False),
        ("Name FROM Customers ORDER BY Country, Name", "Name FROM Customers ORDER BY Country, Name DESC", False),
        ("Country, COUNT(*) n FROM Customers GROUP BY 1 ORDER BY n", "COUNT(*), Country FROM Customers GROUP BY 2 ORDER BY 1, 2 DESC", True),
        ("Country, COUNT(*) FROM Customers GROUP BY 1 ORDER BY 2", "Country, COUNT(*) FROM Customers GROUP BY 1 ORDER BY 1 DESC", False),
    ],
)  # fmt: skip
def test_rows_that_tie_may_come_in_another_order(shop, open_db, gold, given, right):
    database = open_db(shop)
    answer = answer_sql(f"SELECT {given}", database)
    judgement = judge(answer, Question("?", (f"SELECT {gold}",)), database)
    assert (judgement.right, judgement.right_in_any_order) == (right, True)


@pytest.mark.parametrize(("hints", "is_sent"), [("given", True), ("notes", True), ("none", False)])
def test_hints_and_halves(piped, groq, suite, hints, is_sent):
    turn = {"question": "Who is local?", "sql": TURNS[0][1], "hint": "local means City = 'Lyon'"}
    (suite / "cases.jsonl").write_text(json.dumps({"id": 1, "db": "shop", "turns": [turn]}))
    groq.script(*REPLIES[:2])
    database, half = suite / "db" / "shop.sqlite", part_of(Path("shop.sqlite"))
    done = piped(db=database, flags=["--eval", suite, "--hints", hints, "--part", half, "--json"])
    assert json_lines(done)[0]["right"]["count"] == 1 and ("local means" in groq.sent()) == is_sent
    other = ({"tune", "report"} - {half}).pop()
    assert "no questions" in piped(db=database, flags=["--eval", suite, "--part", other]).stderr
