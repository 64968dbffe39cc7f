"""Put a suite's cases to the chat, writing each conversation's scores as soon as it ends."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import agent_ama
from agent_ama.chat.chat import Chat
from agent_ama.errors import AmaError, ModelError
from agent_ama.evaluation.reply_cache import ReplyCache
from agent_ama.evaluation.scoring import Score, judge
from agent_ama.evaluation.suite import Case
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.read_only import Database


def results_file(folder: Path, cases: Sequence[Case], setup: str) -> Path:
    """Named after everything that a score depends on, so that a stale one is never resumed."""
    digest = hashlib.sha256(f"{setup} {cases}".encode())
    for path in sorted({case.database for case in cases}):
        digest.update(str(path.stat().st_mtime_ns).encode())
    package, *checkout = map(Path, agent_ama.__path__)
    for path in sorted([*package.rglob("*.py"), *(f for c in checkout for f in c.glob("*.py"))]):
        digest.update(path.read_bytes())
    suite = cases[0].database.absolute().parent.parent.name
    return folder / f"{suite}-{digest.hexdigest()[:12]}.jsonl"


def evaluate(
    cases: Sequence[Case], chat_on: Callable[[Database], Chat], cache: ReplyCache, results: Path
) -> Iterator[Score]:
    """Cases already in `results` are not asked again."""
    done = _read(results)
    for path, group in groupby(cases, key=lambda case: case.database):
        with (
            closing(Database(path.name, sqlite_engine(path))) as database,
            closing(Database(path.name, sqlite_engine(path, quoted_strings=True))) as for_gold,
            chat_on(database) as chat,
        ):
            for case in group:
                if case.id in done:
                    yield from done[case.id]
                    continue
                chat.transcript.resume(None)
                scores = []
                for score in _converse(case, chat, for_gold, cache):
                    scores.append(score)
                    if len(scores) == len(case.questions):
                        _append(results, scores)
                    yield score


def _converse(case: Case, chat: Chat, for_gold: Database, cache: ReplyCache) -> Iterator[Score]:
    for question in case.questions:
        cache.replayed_seconds = 0
        answer = chat.ask(question.text, [question.hint] if question.hint else [])
        if isinstance(answer.cause, ModelError):
            # A bad key or a used-up quota says nothing about accuracy, so it is not scored.
            raise AmaError(f"{answer.text} The same command resumes the evaluation.")
        yield Score(
            case.id,
            question.text,
            next(iter(question.gold), None),
            answer.result.sql if answer.result else None,
            answer.text,
            answer.status,
            *judge(answer, question, for_gold),
            answer.model_calls,
            answer.prompt_tokens,
            round(answer.seconds + cache.replayed_seconds, 2),
        )


def _append(results: Path, scores: list[Score]) -> None:
    with results.open("a", encoding="utf-8") as output:
        output.write(json.dumps({"format": 1, "turns": [asdict(score) for score in scores]}) + "\n")


def _read(results: Path) -> dict[str, list[Score]]:
    results.touch(mode=0o600)
    written = results.read_bytes()
    whole = written[: written.rfind(b"\n") + 1]
    if whole != written:  # A kill left half a line.
        results.write_bytes(whole)
    lines = [[Score(**turn) for turn in json.loads(line)["turns"]] for line in whole.splitlines()]
    return {scores[0].case: scores for scores in lines}
