import random

import pytest

from agent_ama.answering.candidate import Candidate, Ending
from agent_ama.answering.vote import vote
from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.sources.query import Query

DOUBT = Finding("doubt", "It may be wrong.")


@pytest.fixture
def database(shop, open_db):
    return open_db(shop)


@pytest.fixture
def candidate(database):
    def make(sql, confidence=0.7, *findings):
        query = Query.parse(sql, database.schema(), database.dialect)
        run = QueryRun(sql, query, database.run(sql), findings=findings)
        return Candidate(Ending.ROWS, runs=(run,), confidence=confidence)

    return make


def shown(outcome):
    return outcome.is_sure, [reading.main.result.rows[0][0] for reading in outcome.readings]


def test_it_stops_drawing_as_soon_as_it_is_sure(candidate, database):
    drawn = iter([candidate(f"SELECT {n}") for n in (1, 2, 1, 3)])
    assert shown(vote(drawn, database)) == (True, [1])
    assert len(list(drawn)) == 1


@pytest.mark.parametrize(
    ("ballots", "outcome"),
    [
        ([(1, 1)], (True, [1])),
        ([(1, 0.7)], (False, [1])),
        ([(1, 0.7), (2, 0.7)], (False, [1, 2])),
        ([(1, 0.7, DOUBT), (2, 0.7)], (False, [2, 1])),
        ([(1, 0.7, DOUBT), (1, 0.7, DOUBT)], (False, [1])),
        ([(1, 0.7, DOUBT), (2, 0.45), (2, 0.7)], (True, [2])),
        ([(1, 1, DOUBT), (2, 0)], (False, [1, 2])),
    ],
)
def test_findings_and_confidence_are_weighed(candidate, database, ballots, outcome):
    candidates = [candidate(f"SELECT {value}", *rest) for value, *rest in ballots]
    assert shown(vote(candidates, database)) == outcome


@pytest.mark.parametrize(
    ("one", "other", "agree"),
    [
        ("SELECT Name FROM Customers", "SELECT City, Name FROM Customers ORDER BY 1", True),
        ("SELECT Name FROM Customers LIMIT 1", "SELECT Name FROM Customers ORDER BY random() LIMIT 2", True),
        ("SELECT Name FROM Customers LIMIT 2", "SELECT Name FROM Customers ORDER BY 1 DESC LIMIT 2", False),
        ("SELECT Name FROM Customers LIMIT 2", "SELECT City FROM Customers LIMIT 2", False),
    ],
)  # fmt: skip
def test_what_counts_as_the_same_result(candidate, database, one, other, agree):
    assert vote([candidate(one), candidate(other)], database).is_sure == agree


def test_a_sure_vote_never_shows_a_doubted_query(candidate, database):
    chance, sure = random.Random(1), 0
    pool = [
        candidate(f"SELECT {value}", confidence, *findings)
        for value in (1, 2, 3)
        for confidence in (0, 0.45, 0.7, 1)
        for findings in ((), (DOUBT,))
    ]
    for _ in range(300):
        outcome = vote(chance.choices(pool, k=chance.randint(1, 5)), database)
        if outcome.is_sure:
            sure += 1
            (reading,) = outcome.readings
            assert not reading.doubts
    assert 50 < sure < 250
