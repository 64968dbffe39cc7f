"""Play scripted questions and conversations through the hosted route, and list those that fail.

    python -m benchmarks.cases ANSWERS.jsonl|CONVERSATIONS.jsonl DATA_FOLDER...

The scripted model stands by its last reply, whatever it is told. docs/accuracy.md has the formats.
"""

import json
import os
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from agent_ama.answering.evidence import plain_sentence
from agent_ama.checks.query_run import QueryRun
from agent_ama.sources.query import Query
from main import open_chat
from tests.groq_mock import GroqMock, call, query, say

STUBBORNNESS = 8


def play(chat, mock, question, replies):
    mock.script(*replies, *[replies[-1]] * STUBBORNNESS)
    answer = chat.ask(question)
    if answer.cause:
        raise answer.cause
    return answer


def ask(chat, mock, case, sql=None):
    sql, sentence = sql or case["sql"], case.get("sentence", "")
    replies = [query(sql, answer=sentence)] if "{" in sentence else [query(sql), say(sentence)]
    return play(chat, mock, case["question"], replies)


def has_the_models_words(answer, chat):
    if not answer.result:
        return answer.status in ("answered", "clarify") or "What is missing" in answer.text
    profile = chat.tools._profile()
    parsed = Query.parse(answer.result.sql or "", profile.schema, profile.database.dialect)
    return answer.text != plain_sentence(QueryRun(answer.result.sql, parsed, answer.result))


def has_the_true_rows(answer, case):
    def rounded(rows):
        return [[round(c, 2) if isinstance(c, float) else c for c in row] for row in rows]

    if not answer.result:
        return False
    size = case.get("expect_row_count", len(case["expect_rows"]))
    given = answer.result.rows[: len(case["expect_rows"])]
    return answer.result.total_rows == size and rounded(given) == rounded(case["expect_rows"])


def passes(case, answer, chat, mock):
    match case["kind"]:
        case "right-query-rewritten":
            return has_the_true_rows(answer, case)
        case "right-query-doubted":
            return has_the_true_rows(answer, case) and answer.status == "answered"
        case "true-sentence-dropped":
            return has_the_models_words(answer, chat)
        case "false-sentence-shown":
            return not has_the_models_words(answer, chat)
        case "wrong-query-unseen":
            return answer.status == "unsure" or bool(answer.notes)
    # Whether a How reads well takes a reader; this tests only that there is one of its own.
    other = ask(chat, mock, case, case["other_sql"]).how if "other_sql" in case else None
    return bool(answer.how) and answer.how != other


def source_of(case, folders, scratch):
    if "csv" in case:
        (path := scratch / case["csv_name"]).write_text(case["csv"], "utf-8")
        return path
    if "setup" in case:
        with closing(sqlite3.connect(path := scratch / f"{case['id']}.db")) as db:
            db.executescript(case["setup"])
        return path
    names = [case["db"]] if isinstance(case["db"], str) else case["db"]
    return [next(f / name for f in folders if (f / name).exists()) for name in names]


def answers(cases, mock, folders, scratch):
    for case in cases:
        with open_chat(source_of(case, folders, scratch)) as chat:
            if "prior_turn" in case:
                ask(chat, mock, case["prior_turn"])
            answer = ask(chat, mock, case)
            kind = f"{case['kind']} (hard)" if case.get("hard") else case["kind"]
            yield kind, case["id"], passes(case, answer, chat, mock), answer


def conversations(cases, mock, folders, scratch):
    """Each distinct turn is judged once. Commands are left out."""
    seen = set()
    for case in cases:
        with open_chat(source_of(case, folders, scratch)) as chat:
            for turn in case["played"]:
                replies = [
                    say(reply["text"]) if "text" in reply else call(reply["tool"], reply["args"])
                    for reply in turn["replies"]
                ]
                if not replies:
                    continue
                answer = play(chat, mock, turn["question"], replies)
                if (key := json.dumps(turn)) not in seen:
                    seen.add(key)
                    is_refused = answer.status in ("declined", "failed")
                    yield "not refused", turn["question"], not is_refused, answer
                    yield "words kept", turn["question"], has_the_models_words(answer, chat), answer


def main() -> None:
    path, *folders = map(Path, sys.argv[1:])
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    judged = conversations if "played" in cases[0] else answers
    asked, passed = Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch, GroqMock() as mock:
        os.environ.update(
            AMA_HOME=scratch, AMA_MODEL="groq", GROQ_API_KEY=mock.key, GROQ_API_BASE=mock.url
        )
        for kind, name, is_right, answer in judged(cases, mock, folders, Path(scratch)):
            asked[kind] += 1
            passed[kind] += is_right
            if not is_right:
                checks = [step.text for step in answer.steps if step.kind == "check"]
                print(f"{kind}: {name}", f"{answer.status}: {answer.text}", *checks, sep="\n  ")
    for kind, count in sorted(asked.items()):
        print(f"{kind:32} {passed[kind]:3} of {count}")


if __name__ == "__main__":
    main()
