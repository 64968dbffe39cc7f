"""A top-N query is run once, with a longer LIMIT, and gives just what it would as written."""

import random

from agent_ama.checks.sql.run import check_and_run
from agent_ama.profile.profiler import Profile


def test_one_run_gives_the_rows_as_written_and_their_ties(make_db, open_db, monkeypatch):
    chance = random.Random(3)
    rows = ", ".join(f"({chance.randrange(15)}, {chance.randrange(3)})" for _ in range(40))
    database = open_db(make_db(f"CREATE TABLE t (team, goals); INSERT INTO t VALUES {rows}"))
    profile, ranking = (
        Profile(database),
        "SELECT team, SUM(goals) AS n FROM t GROUP BY team ORDER BY n DESC",
    )
    everyone = database.run(ranking).rows
    monkeypatch.setattr(database, "probe", None)  # Nothing is left to find out.
    for count in range(1, len(everyone) + 2):
        run = check_and_run(sql := f"{ranking} LIMIT {count};", profile)
        assert run.result == database.run(sql)
        assert set(run.tied) == {row for row in everyone if row[1] == run.result.rows[-1][1]} - set(
            run.result.rows
        )
