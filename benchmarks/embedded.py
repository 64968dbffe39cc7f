"""The embedded model: our cost over the bare runtime, and its memory.

    python -m benchmarks.embedded SUITE DATABASE

It asks a few questions of one database in a suite.
"""

import sys
import time
from contextlib import closing
from pathlib import Path

import psutil

from agent_ama.brief.briefer import Briefer
from agent_ama.conversation import Question, Recall
from agent_ama.evaluation.suite import read_suite
from agent_ama.models.choice import choose_model
from agent_ama.models.embedded import runtime as embedded
from agent_ama.models.embedded.adapter_text import adapter_text
from agent_ama.models.embedded.chat_model import plain_messages
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.read_only import Database
from llm import DEFAULT_PROMPT_TOKENS
from prompt import PlainSqlPrompt, TrainedPrompt

TIMED = 4


def time_calls(runtime, prompt, briefs):
    ours = bare = 0
    for brief in briefs:
        request = prompt.request(brief)
        messages, opening = plain_messages(request.messages), request.options["opening"]
        seconds = []
        for is_bare in (False, True):
            runtime._openings.clear()  # So both start from the saved opening alone.
            runtime.prepare(messages[:opening], 0, adapted=True)
            client = runtime._server.client
            plain = {
                "prompt": adapter_text(messages),
                "id_slot": 0,
                "temperature": 0,
                "top_k": 1,
                "n_predict": 256,
            }
            started = time.monotonic()
            if is_bare:
                client.post("/completion", json=plain)
            else:
                runtime.complete(messages, opening=opening, slot=0, start="", stop=[], adapted=True)
            seconds.append(time.monotonic() - started)
        ours, bare = ours + seconds[0], bare + seconds[1]
    print(f"{len(briefs)} calls: {ours:.1f} s, against {bare:.1f} s bare ({ours / bare:.2f} times)")


def main() -> None:
    cases = [case for case in read_suite(Path(sys.argv[1])) if case.database.stem == sys.argv[2]]
    choice = choose_model("local", settings := Settings())
    with (
        closing(Database("data", sqlite_engine(cases[0].database))) as database,
        closing(embedded.Runtime(choice, settings.folder("prompts"))) as runtime,
    ):
        plain = PlainSqlPrompt(database, DEFAULT_PROMPT_TOKENS)
        briefer = Briefer(Profile(database), plain.schema_tokens)
        briefs = [briefer.brief(Question(case.questions[0].text), Recall()) for case in cases[::2]]
        time_calls(runtime, TrainedPrompt(), briefs[-TIMED:])
        resident = max(child.memory_info().rss for child in psutil.Process().children())
        print(
            f"{resident / 1e9:.2f} GB resident, {resident / choice.path.stat().st_size:.2f} times the file"
        )


if __name__ == "__main__":
    main()
