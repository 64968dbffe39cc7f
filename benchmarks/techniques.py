"""What each technique gains with the embedded model, added one at a time.

    python -m benchmarks.techniques SUITE --sample N [--only NAME]

It uses the `report` half of a suite of single questions, and the reply cache of `--eval`.
"""

import argparse
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

from langchain_core.messages import AIMessage, HumanMessage

from agent import create_custom_agent
from agent_ama.answering.candidate import Way
from agent_ama.answering.compose import decide
from agent_ama.chat.chat import Chat
from agent_ama.checks.sql import run as review
from agent_ama.evaluation.reply_cache import ReplyCache
from agent_ama.evaluation.scoring import judge
from agent_ama.evaluation.suite import part_of, read_suite, sample
from agent_ama.models.choice import choose_model
from agent_ama.models.fallbacks import Runner
from agent_ama.profile.profiler import Profiler
from agent_ama.settings import Settings
from agent_ama.sources.engine import sqlite_engine
from agent_ama.sources.read_only import Database
from agent_ama.wording.excerpt import excerpt
from llm import close_llm, create_llm
from memory import create_memory
from prompt import system_prompt


class Trial:
    """Each public method answers one question with some of the techniques."""

    def __init__(self, llm, database):
        self._llm, self._memory = llm, create_memory()
        self._prompt = system_prompt(database, plain_sql=True)
        self._agent = create_custom_agent(llm, Profiler(database), self._memory, self._prompt)

    def _once(self, brief, way=Way.FIRST, may_retry=False):
        return decide(brief, self._agent.work_out(brief, way, may_retry=may_retry), None)[0]

    def _unchecked(self, brief, way):
        with patch.multiple(review, IF_IT_DOES_NOT_COMPILE=(), BEFORE_RUNNING=(), AFTER_RUNNING=()):
            return self._once(brief, way)

    def no_look_up(self, question):
        return self._unchecked(replace(self._agent.brief(question), matches=()), Way.FIRST)

    def plain_prompt(self, question):
        return self._unchecked(self._agent.brief(question), Way.SECOND)

    def full_prompt(self, question):
        return self._unchecked(self._agent.brief(question), Way.FIRST)

    def checks(self, question):
        return self._once(self._agent.brief(question))

    def retry(self, question):
        return self._once(self._agent.brief(question), may_retry=True)

    def second_way(self, question):
        answer = Chat([Runner("", lambda _: self._agent)], self._memory, None).ask(question)
        self._memory.clear()
        return answer

    def self_check(self, question):
        """In place of the second way: ask the model if the rows answer the question."""
        brief = self._agent.brief(question)
        answer = self.retry(question)
        if not (answer.result and answer.result.sql):
            return answer
        request = self._prompt.request(brief, Way.FIRST)
        rows = excerpt(replace(answer.result, rows=answer.result.rows[:3])).text[:200]
        asked = HumanMessage(f"Result:\n{rows}\nDoes this answer the question? Say yes or no.")
        options = {**request.options, "start": "Answer:", "stop": ["\n", ".", ","]}
        reply = self._llm.writer.invoke(
            [*request.messages, AIMessage(answer.result.sql), asked], **options
        )
        if "no" not in reply.text.lower().split()[:2]:
            return answer
        again = self._once(replace(brief, question=f"{question}\n\nAn earlier try was wrong."))
        return replace(again if again.result else answer, status="unsure")


NAMES = [name for name in vars(Trial) if not name.startswith("_")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--sample", type=int, required=True)
    parser.add_argument("--only", action="append", choices=NAMES)
    flags = parser.parse_args()
    settings = Settings()
    cache = ReplyCache(settings.folder("eval", "replies"))
    llm = create_llm(choose_model("local", settings), settings, cache)
    cases = [case for case in read_suite(flags.suite) if part_of(case.database) == "report"]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    try:
        for path, group in groupby(sample(cases, flags.sample, 1), lambda case: case.database):
            with (
                closing(Database(path.name, sqlite_engine(path))) as database,
                closing(Database(path.name, sqlite_engine(path, quoted_strings=True))) as for_gold,
            ):
                trial = Trial(llm, database)
                for question in (case.questions[0] for case in group):
                    for name in flags.only or NAMES:
                        answer = getattr(trial, name)(question.with_hint)
                        right, answered = (
                            judge(answer, question, for_gold)[0],
                            answer.status == "answered",
                        )
                        counts[name].update(
                            right=right, answered=answered, misleading=answered and not right
                        )
    finally:
        close_llm(llm)
    for name, count in counts.items():
        print(f"{name:14}", *(f"{label} {number:3}" for label, number in count.items()), sep="   ")


if __name__ == "__main__":
    main()
