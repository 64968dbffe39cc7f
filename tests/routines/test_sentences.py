"""A kept sentence says what the new rows say, or gives way to code's own."""

import pytest

from agent_ama.checks.sentence.grounds import Grounds
from agent_ama.checks.sentence.lasting import kept_sentences
from agent_ama.checks.sql.run import check_and_run
from agent_ama.conversation import RoutineQuery, RoutineStep
from agent_ama.profile.profiler import Profiler
from agent_ama.routines.sentences import filled_afresh

DATA = """edition,region,sex,month,sales
1,North,F,2025-01-01,500
1,South,M,2025-02-01,300
1,West,M,2025-03-01,120
2,North,F,2025-01-01,200
2,South,M,2025-02-01,700
2,West,M,2025-03-01,150
2,East,M,2025-04-01,90
"""
QUERIES = {
    "ranked": "SELECT region, SUM(sales) AS sales {} GROUP BY 1 ORDER BY 2 DESC",
    "named": "SELECT region, SUM(sales) AS sales {} GROUP BY 1 ORDER BY 1",
    "sexes": "SELECT sex, MAX(sales) AS most {} GROUP BY 1 ORDER BY 2 DESC",
    "months": "SELECT month, SUM(sales) AS sales {} GROUP BY 1 ORDER BY 1",
    "one": "SELECT SUM(sales) AS sales, COUNT(*) AS n, COUNT(DISTINCT region) AS regions {}",
}
# What was written, and what it becomes. With "…" for code's sentence.
CASES = """
ranked | {region} leads with {sales}. | South leads with 700.
ranked | North leads with 500, of 920 in all. | South leads with 700, of 1,140 in all.
ranked | North made 54.3% of sales. | North made 17.5% of sales.
ranked | {region 1} leads, and {region 3} comes last. | South leads, and East comes last.
ranked | They are {region 1}, {region 2} and {region 3}. |
ranked | {region} leads with {sales}. So focus on the north. | South leads with 700.
ranked | {region} leads with a healthy {sales}. |
ranked | Sales came to {total sales}. North made over half. | … Sales came to 1,140.
named | South made {sales 2}. | South made 700.
named | North made the most, {sales 1}. |
named | North made {sales 1}, more than South's {sales 2}. |
sexes | Women made at most {most 1}, and men {most 2}. | Women made at most 200, and men 700.
months | Sales were {sales 3} in {month 3}, after {sales 2} the month before. | Sales were 90 in April 2025, after 150 the month before.
months | Sales were 120 in March. | Sales were 90 in April 2025.
months | Sales fell from {sales 1} in {month 1} to {sales 2} in {month 2}. | Sales fell from 200 in January 2025 to 150 in March 2025.
one | Sales came to 920. | Sales came to 1,140.
one | Sales in 2025 came to {sales}. |
one | Sales came to {sales}, from 3. |
one | Der Umsatz ist 920. |
one | Der Umsatz ist {sales}. | Der Umsatz ist 1,140.
"""


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    from agent_ama.settings import Settings
    from database import initialize_database

    folder = tmp_path_factory.mktemp("sentences")
    (folder / "t.csv").write_text(DATA)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AMA_HOME", str(folder / "home"))
        opened = initialize_database([folder / "t.csv"], Settings())
        made = Profiler(opened)()
    yield made
    opened.close()


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_it_is_filled_afresh(case, profile):
    name, written, expected = (part.strip() for part in case.split("|"))
    then, now = (
        check_and_run(QUERIES[name].format(f"FROM t WHERE edition = {n}"), profile) for n in (1, 2)
    )
    sentences = kept_sentences(written, Grounds(profile, [then], ["How did we do?"]))
    step = RoutineStep("How did we do?", queries=(RoutineQuery(then.sql),), sentences=sentences)
    words, _ = filled_afresh(step, [now], [None], profile)
    if expected.startswith("…"):
        assert words.endswith(expected[1:]) and "South" in words and "half" not in words
    else:
        assert words == expected
