"""Replay strong models' published queries through the hosted route, and count the alarms.

    python -m benchmarks.replay DATA [--part tune|report] [--show CHECK] [--record FILE]

DATA holds the suites, and `recorded/SUITE.jsonl` with each case's `predictions` by system. The real
Groq client talks to a local mock, which sends the query and stands by it whatever it is told.
A query is right if, run exactly as published, it gives the gold's rows. `--record` writes a line for
each query as it is played, so that `diff` shows what a change to the checks shifts.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

from agent_ama.answering import queries
from agent_ama.chat.chat import Chat
from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.checks.sql.run import check_and_run
from agent_ama.errors import AmaError, QueryError
from agent_ama.evaluation.scoring import judge
from agent_ama.evaluation.suite import Question, part_of, read_suite
from agent_ama.events import Evidence
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.read_only import Database
from main import open_chat
from tests.groq_mock import GroqMock, query, say

FAULTY_GOLD = ("car_1", "flight_2")
PARTS = ("tune", "report")
SENTENCE = "Here is the result."


@dataclass(frozen=True)
class Played:
    part: str
    question: str
    sql: str
    was_right: bool
    is_right: bool
    is_doubted: bool
    is_noted: bool
    findings: tuple[Finding, ...]


def replay(data: Path, parts: Sequence[str], mock: GroqMock) -> Iterator[Played]:
    for recorded in sorted((data / "recorded").glob("*.jsonl")):
        lines = map(json.loads, recorded.read_text("utf-8").splitlines())
        published = {line["id"]: line["predictions"] for line in lines}
        cases = sorted(read_suite(data / recorded.stem), key=lambda case: case.database)
        for path, group in groupby(cases, key=lambda case: case.database):
            if path.stem in FAULTY_GOLD or part_of(path) not in parts:
                continue
            with (
                open_chat(path, store="ignore") as chat,
                closing(Database(path.name, sqlite_engine(path, quoted_strings=True))) as gold,
            ):
                for case in group:
                    for written in published.get(case.id, {}).values():
                        chat.transcript.resume(None)
                        turns = written if isinstance(written, list) else [written]
                        for question, sql in zip(case.questions, turns, strict=True):
                            if sql:  # A system may have given no query.
                                yield play(chat, mock, gold, question, sql, part_of(path))


def play(
    chat: Chat, mock: GroqMock, gold: Database, question: Question, sql: str, part: str
) -> Played:
    runs: list[QueryRun] = []

    def recording(*arguments, **options):
        runs.append(check_and_run(*arguments, **options))
        return runs[-1]

    mock.requests.clear()
    mock.script(query(sql, answer=SENTENCE), *[say(SENTENCE)] * 3)
    with patch.object(queries, "check_and_run", recording):
        answer = chat.ask(question.text, [question.hint] if question.hint else [])
    if answer.cause and not isinstance(answer.cause, AmaError):
        raise answer.cause
    try:
        as_published = (Evidence("", gold.run(sql), ""),)
    except QueryError:
        as_published = ()
    is_doubted = answer.status != "answered"
    return Played(
        part,
        question.text,
        sql,
        was_right=judge(replace(answer, evidence=as_published), question, gold).right,
        is_right=judge(answer, question, gold).right,
        is_doubted=is_doubted,
        is_noted=bool(answer.notes) and not is_doubted,
        findings=runs[0].findings if runs else (),
    )


def share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} ({sum(outcomes) / max(len(outcomes), 1):.1%})"


def print_shares(played: Sequence[Played], parts: Sequence[str]) -> None:
    print("| Part | Right | Made wrong | Doubted | Noted | Wrong | Made right | Doubted or noted |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for part in (*parts, "all"):
        right = [p for p in played if part in (p.part, "all") and p.was_right]
        wrong = [p for p in played if part in (p.part, "all") and not p.was_right]
        cells = (
            part,
            len(right),
            sum(not p.is_right for p in right),
            share([p.is_doubted for p in right]),
            share([p.is_noted for p in right]),
            len(wrong),
            sum(p.is_right for p in wrong),
            share([p.is_doubted or p.is_noted for p in wrong]),
        )
        print(f"| {' | '.join(map(str, cells))} |")


def print_checks(played: Sequence[Played]) -> None:
    fired = Counter(
        (check, kind, p.was_right)
        for p in played
        for check, kind in {(finding.check, finding.kind) for finding in p.findings}
    )
    print("\n| Check | Kind | On right queries | On wrong queries |\n|---|---|--:|--:|")
    for check, kind in sorted({key[:2] for key in fired}):
        print(f"| `{check}` | {kind} | {fired[check, kind, True]} | {fired[check, kind, False]} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=PARTS)
    parser.add_argument("--show", action="append", default=[], help="list one check's firings")
    parser.add_argument("--record", type=Path, default=Path(os.devnull))
    flags = parser.parse_args()
    parts = [flags.part] if flags.part else PARTS
    played = []
    with (
        GroqMock() as mock,
        tempfile.TemporaryDirectory() as home,
        flags.record.open("w", encoding="utf-8", buffering=1) as record,
    ):
        os.environ.update(
            AMA_HOME=home, AMA_MODEL="groq", GROQ_API_KEY=mock.key, GROQ_API_BASE=mock.url
        )
        for each in replay(flags.data, parts, mock):
            played.append(each)
            print(json.dumps(asdict(each), ensure_ascii=False), file=record)
    print_shares(played, parts)
    print_checks(played)
    for each in played:
        facts = [finding.fact for finding in each.findings if finding.check in flags.show]
        if each.was_right and not each.is_right:
            facts.append("A right query was made wrong.")
        if facts:
            print(f"\n{each.question}", each.sql, *facts, sep="\n  ")


if __name__ == "__main__":
    main()
