"""Read a suite: `cases.jsonl`, one conversation a line, beside `db/NAME.sqlite`."""

import hashlib
import json
import random
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from agent_ama.errors import AmaError


@dataclass(frozen=True)
class Question:
    """Any of `gold` is right; or, from documents, an answer with all that `says` holds.

    With neither, the right answer is to decline.
    """

    text: str
    gold: tuple[str, ...]
    hint: str = ""
    says: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    id: str
    database: Path
    questions: tuple[Question, ...]


def part_of(database: Path) -> str:
    """By name alone, so that suites which share a database put it on the same side."""
    return ("tune", "report")[hashlib.sha256(database.stem.encode()).digest()[0] % 2]


def read_suite(suite: Path, databases: Path | None = None) -> list[Case]:
    """`databases` is one file for every case, in place of the suite's `db` folder."""
    path = suite / "cases.jsonl" if suite.is_dir() else suite
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise AmaError(
            f"Cannot read {path}. A suite is a folder with cases.jsonl (UTF-8) and db/NAME.sqlite."
        ) from error
    cases: dict[str, Case] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            case = _case(json.loads(line), path.parent)
            case = replace(case, database=databases or case.database)
        except (ValueError, KeyError, TypeError) as error:
            raise AmaError(
                f"Line {number} of {path} is not a case. Each line is a JSON object with id, db "
                "and turns, and each turn has question and sql."
            ) from error
        if not case.database.is_file():
            raise AmaError(f"Line {number} of {path} needs {case.database}, which is not there.")
        if cases.setdefault(case.id, case) is not case:
            raise AmaError(f"Line {number} of {path} repeats the id {case.id}. Give it its own.")
    return list(cases.values())


def _case(fields: dict[str, list[dict[str, str]]], folder: Path) -> Case:
    questions = tuple(
        Question(
            turn["question"].strip(),
            (str(turn["sql"]), *turn.get("also", ())) if turn["sql"] else (),
            turn.get("hint") or "",
            tuple(turn.get("says", ())),
        )
        for turn in fields["turns"]
    )
    return Case(str(fields["id"]), folder / "db" / f"{fields['db']}.sqlite", questions)


def sample(cases: list[Case], turns: int | None, seed: int) -> list[Case]:
    """Whole conversations up to at least `turns`, grouped by database so that prompt caches hit.

    A larger sample with the same seed holds the smaller one.
    """
    shuffled = random.Random(seed).sample(cases, len(cases))
    chosen, count = [], 0
    for case in shuffled:
        if turns is not None and count >= turns:
            break
        chosen.append(case)
        count += len(case.questions)
    return sorted(chosen, key=lambda case: (case.database.name, case.id))


@dataclass(frozen=True)
class Selection:
    suite: Path
    part: str | None
    turns: int | None
    seed: int
    hints: str = "given"
    database: Path | None = None

    @cached_property
    def _all(self) -> list[Case]:
        cases = read_suite(self.suite, self.database)
        return [case for case in cases if self.part in (None, part_of(case.database))]

    def cases(self) -> list[Case]:
        if not any(case.questions for case in self._all):
            raise AmaError(f"{self.suite} has no questions to ask. Check it, or leave out --part.")
        chosen = sample(self._all, self.turns, self.seed)
        if self.hints == "given":
            return chosen
        return [
            replace(c, questions=tuple(replace(q, hint="") for q in c.questions)) for c in chosen
        ]

    def notes_for(self, database: str) -> list[str]:
        """With `--hints notes`: the hints of all that database's questions, sampled or not."""
        cases = [c for c in self._all if c.database.name == database and self.hints == "notes"]
        return [" ".join(q.hint.split()) for case in cases for q in case.questions if q.hint]
