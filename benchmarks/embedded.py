"""The embedded model: our cost over the bare runtime, its memory, and how often its slots fit.

    python -m benchmarks.embedded SUITE DATABASE

It asks the first questions of one database in a suite. The product never asks this model for a
sentence with slots; here it stands in for a hosted one, with the hosted prompt.
"""

import json
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil

from agent_ama.answering.candidate import Way
from agent_ama.brief.briefer import Briefer
from agent_ama.checks.sql.run import check_and_run
from agent_ama.conversation import Recall
from agent_ama.evaluation.suite import read_suite
from agent_ama.models.choice import choose_model
from agent_ama.models.embedded import runtime as embedded
from agent_ama.models.embedded.chat_model import _plain
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.read_only import Database
from agent_ama.wording.slots import fill
from prompt import system_prompt

TIMED, SLOTTED = 4, 15
CALL_START = '<tool_call>\n{"name": "sql_db_query", "arguments": {"query": "'


def time_calls(runtime, prompt, briefs):
    ours = bare = 0
    for brief in briefs:
        request = prompt.request(brief, Way.FIRST)
        messages, opening, stop = (
            _plain(request.messages),
            request.options["opening"],
            [";", "\n\n"],
        )
        seconds = []
        for is_bare in (False, True):
            runtime._openings.clear()  # So both start from the saved opening alone.
            runtime.prepare(messages[:opening], 0)
            client = runtime._server.client
            plain = {
                "prompt": embedded._render(client, messages),
                "id_slot": 0,
                "stop": stop,
                "temperature": 0,
                "top_k": 1,
                "n_predict": 256,
            }
            started = time.monotonic()
            if is_bare:
                client.post("/completion", json=plain)
            else:
                runtime.complete(messages, opening=opening, slot=0, start="", stop=stop)
            seconds.append(time.monotonic() - started)
        ours, bare = ours + seconds[0], bare + seconds[1]
    print(f"{len(briefs)} calls: {ours:.1f} s, against {bare:.1f} s bare ({ours / bare:.2f} times)")


def count_fits(runtime, prompt, briefs):
    outcomes = Counter()
    for brief in briefs:
        messages = _plain(prompt.request(brief, Way.FIRST).messages)
        start = runtime.complete(
            messages, opening=1, slot=1, start=CALL_START, stop=['",', '"}']
        ).text
        whole = runtime.complete(
            messages, opening=1, slot=1, start=f'{start}", "answer": "', stop=['"}', '",', "\n"]
        ).text
        try:
            arguments = json.loads(whole.partition("\n")[2] + '"}}', strict=False)["arguments"]
        except ValueError:
            outcomes["no usable call"] += 1
            continue
        review = check_and_run(arguments["query"], brief)
        if not review.result or review.hints:
            outcomes["the query needs a second call"] += 1
        else:
            outcomes["fits" if fill(arguments["answer"], review.result) else "does not fit"] += 1
    print(dict(outcomes))


def main() -> None:
    cases = [case for case in read_suite(Path(sys.argv[1])) if case.database.stem == sys.argv[2]]
    choice = choose_model("local", settings := Settings())
    with (
        closing(Database("data", sqlite_engine(cases[0].database))) as database,
        closing(embedded.Runtime(choice, settings.folder("prompts"))) as runtime,
    ):
        plain, react = (system_prompt(database, plain_sql=is_plain) for is_plain in (True, False))
        briefer = Briefer(Profile(database), plain.schema_tokens)
        briefs = [briefer.brief(case.questions[0].text, Recall()) for case in cases[::2]]
        time_calls(runtime, plain, briefs[-TIMED:])
        resident = max(child.memory_info().rss for child in psutil.Process().children())
        print(
            f"{resident / 1e9:.2f} GB resident, {resident / choice.path.stat().st_size:.2f} times the file"
        )
        count_fits(runtime, react, briefs[:SLOTTED])


if __name__ == "__main__":
    main()
