"""Play a model's replies through the hosted route, and count those that are shown as written.

    python -m benchmarks.replies REPLIES.jsonl DATA_FOLDER

A line has `id`, `data` (a folder of DATA_FOLDER), `question`, `query`, `true`, and either `answer`,
with slots and sent with the query, or `words`, written after the rows. A reply is kept if the check
finds no fault in it at the first try, so that no sentence is dropped and no call is spent on it.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

from agent_ama.answering.workspace import NOT_USED
from benchmarks.cases import play
from main import open_chat
from tests.groq_mock import GroqMock, query, say


def faults_in(case, chat, mock):
    """The model stands by its query, so a doubt about that costs a call but not the reply."""
    if "answer" in case:
        replies = [query(case["query"], answer=case["answer"])]
    else:
        replies = [query(case["query"]), say(case["words"])]
    answer = play(chat, mock, case["question"], replies)
    faults = [step.text for step in answer.steps if step.text.startswith(NOT_USED)]
    return faults if answer.result else ["No rows were shown."]


def main() -> None:
    path, folder = map(Path, sys.argv[1:])
    cases = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    cases.sort(key=lambda case: case["data"])
    tried, kept = Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch, GroqMock() as mock:
        os.environ.update(
            AMA_HOME=scratch, AMA_MODEL="groq", GROQ_API_KEY=mock.key, GROQ_API_BASE=mock.url
        )
        for data, own in groupby(cases, key=lambda case: case["data"]):
            with open_chat(folder / data) as chat:
                for case in own:
                    chat.transcript.resume(None)
                    faults = faults_in(case, chat, mock)
                    truth = "true" if case["true"] else "false"
                    for kind in (truth, f"{truth}, {'slots' if 'answer' in case else 'typed'}"):
                        tried[kind] += 1
                        kept[kind] += not faults
                    if bool(faults) == case["true"]:
                        written = case.get("answer") or case["words"]
                        print(f"{truth}: {case['id']}", written, *faults[:1], sep="\n  ")
    for kind, count in sorted(tried.items(), reverse=True):
        print(f"{kind:14} {kept[kind]:3} of {count:3} kept whole  {kept[kind] / count:6.1%}")


if __name__ == "__main__":
    main()
