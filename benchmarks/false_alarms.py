"""Run every check over the gold queries of some suites, and count how often each one fires.

    python -m benchmarks.false_alarms SUITE... [--show CHECK]

No model is used. Gold queries are taken to be right, so any firing counts against the check.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

from sqlglot import exp

from agent_ama.brief.briefer import Briefer
from agent_ama.checks.finding import QueryRun
from agent_ama.checks.sql import run as review
from agent_ama.checks.sql.names import is_lost
from agent_ama.conversation import MemoryRecord, Recall
from agent_ama.evaluation.suite import read_suite, sample
from agent_ama.profile.profiler import Profile
from agent_ama.sources.dialects import literal
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database
from agent_ama.support.compare import holds
from agent_ama.wording.how import how
from agent_ama.wording.summary import summarise


def with_single_quotes(sql: str, database: Database) -> str:
    query = Query.parse(sql, database.schema(), database.dialect)
    columns = query.tree.find_all(exp.Column) if query else ()
    for text in {c.name for c in columns if query and not c.table and is_lost(query, c)}:
        sql = sql.replace(f'"{text}"', literal(text))
    return sql


def reviewed_gold(suite: Path) -> Iterator[tuple[str, str, QueryRun, bool]]:
    """Each question, its gold query, the review, and whether repairs changed the rows."""
    for path, cases in groupby(sample(read_suite(suite), None, 0), lambda case: case.database):
        with closing(Database(path.name, sqlite_engine(path))) as database:
            briefer = Briefer(Profile(database), 2_400)
            for case in cases:
                for position, question in enumerate(case.questions):
                    earlier = tuple(MemoryRecord(q.text) for q in case.questions[:position])
                    brief = briefer.brief(question.with_hint, Recall(earlier))
                    for gold in question.gold:
                        sql = with_single_quotes(gold, database)
                        outcome = review.check_and_run(sql, brief)
                        changed = False
                        if outcome.result and outcome.query:
                            how(outcome.query), summarise(outcome.result, outcome.query)
                            rows = database.run(sql).rows if outcome.sql != sql else None
                            changed = rows is not None and not holds(
                                outcome.result.rows, rows, ordered=False
                            )
                        yield question.with_hint, sql, outcome, changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--show", action="append", default=[], help="list one check's firings")
    flags = parser.parse_args()
    checks = (*review.IF_IT_DOES_NOT_COMPILE, *review.BEFORE_RUNNING, *review.AFTER_RUNNING)
    counts: dict[str, Counter[str]] = defaultdict(Counter, {c.__name__: Counter() for c in checks})
    total = 0
    for suite in flags.suites:
        for question, sql, outcome, changed in reviewed_gold(suite):
            total += 1
            fired = {finding.check: finding for finding in outcome.findings}
            if outcome.error:
                counts["(refused)"]["doubt"] += 1
                print(f"refused: {outcome.error}: {sql}")
            for check, finding in fired.items():
                kind = (
                    "changing repair"
                    if finding.kind in ("repair", "guess") and changed
                    else finding.kind
                )
                counts[check][kind] += 1
                if check in flags.show:
                    print(f"{check} [{kind}] {question!r}", sql, finding.advice, sep="\n  ")
    kinds = ("doubt", "changing repair", "repair", "nudge", "note")
    print(f"{total} gold queries\n\n| check | {' | '.join(kinds)} | false alarms |")
    for check, count in counts.items():
        rate = (count["doubt"] + count["changing repair"]) / total
        print(f"| `{check}` | {' | '.join(str(count[kind]) for kind in kinds)} | {rate:.2%} |")


if __name__ == "__main__":
    main()
