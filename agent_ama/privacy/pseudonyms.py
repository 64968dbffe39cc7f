"""`--private`: the model sees the schema and what the user typed, and never a stored value.

A value that a follow-up needs is shown as a stand-in such as '#1', and put back here.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import sqlglot
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import TokenType

from agent_ama.brief.briefer import Brief
from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.conversation import Entity, MemoryRecord
from agent_ama.events import Cell, Result
from agent_ama.privacy.redaction import Redactor, only_known_words
from agent_ama.profile.profiler import Profile
from agent_ama.sources.read_only import Database

_STAND_IN = re.compile(r"'(%?)#(\d+)(%?)'")
_NOT_VALUES = (TokenType.LIMIT, TokenType.OFFSET, TokenType.GROUP_BY, TokenType.ORDER_BY)
_LITERAL = re.compile(r"'(?:[^']|'')*'|(?<![\w.])\d[\d.]*")


class Pseudonymiser(Redactor):
    def __init__(self, database: Database) -> None:
        self._database = database
        self._values: list[Cell] = []
        self._models_own: set[str] = set()

    def _stand_in(self, value: Cell) -> str:
        if value not in self._values:
            self._values.append(value)
        return f"#{self._values.index(value) + 1}"

    def brief(self, brief: Brief) -> Brief:
        recall = brief.recall
        matches = tuple(
            replace(m, stored=tuple(replace(s, value=self._stand_in(s.value)) for s in m.stored))
            for m in brief.matches
        )
        masked = replace(
            recall,
            turns=tuple(map(self._turn, recall.turns)),
            latest=tuple(map(self._entity, recall.latest)),
            earlier=tuple(replace(m, entity=self._entity(m.entity)) for m in recall.earlier),
            filter=self._sql(recall.filter, ""),
        )
        saved = tuple(replace(one, sql=self._sql(one.sql, one.question)) for one in brief.saved)
        return replace(brief, matches=matches, recall=masked, saved=saved, has_pseudonyms=True)

    def _entity(self, entity: Entity) -> Entity:
        key = entity.key and (entity.key[0], self._stand_in(entity.key[1]))
        return replace(entity, value=self._stand_in(entity.value), key=key)

    def _turn(self, turn: MemoryRecord) -> MemoryRecord:
        """A resumed turn may be from a chat that was not private, so none of it is trusted."""
        return MemoryRecord(
            turn.question,
            sql=turn.sql and self._sql(turn.sql, turn.question.in_full),
            reply="" if turn.sql else "ASK: What exactly do you mean?",
            tables=turn.tables,
            short=self._sql(turn.short, turn.question.in_full),
            earlier_sql=tuple(self._sql(sql, turn.question.in_full) for sql in turn.earlier_sql),
        )

    def _sql(self, sql: str, typed: str) -> str:
        """Repairs put stored values into a query. Only the user's and the model's own may stay."""
        try:
            tokens = sqlglot.tokenize(sql, self._database.dialect)
        except SqlglotError:
            return ""
        parts, done, before = [], 0, TokenType.SELECT
        for token in tokens:
            text = sql[token.start : token.end + 1]
            is_number = token.token_type == TokenType.NUMBER and before not in _NOT_VALUES
            is_typed = re.search(rf"(?<!\w){re.escape(token.text)}(?!\w)", typed)
            if (is_number or "STRING" in token.token_type.name) and not (
                is_typed or text in self._models_own
            ):
                text = f"'{self._stand_in(_number(text) if is_number else token.text)}'"
            parts.append(f" {text}" if token.start > done else text)
            done, before = token.end + 1, token.token_type
        return "".join(parts).strip()

    def restore(self, sql: str, write: Callable[[Cell], str] | None = None) -> str:
        self._models_own.update(_LITERAL.findall(sql))

        def put_back(found: re.Match[str]) -> str:
            if not 0 < int(found[2]) <= len(self._values):
                return found[0]
            value = self._values[int(found[2]) - 1]
            return (write or self._database.literal)(
                f"{found[1]}{value}{found[3]}" if found[1] or found[3] else value
            )

        return _STAND_IN.sub(put_back, sql)

    def restore_value(self, value: str) -> str:
        known = {f"#{number}": str(real) for number, real in enumerate(self._values, 1)}
        return known.get(value, value)

    def rows(self, result: Result, profile: Profile) -> Result | None:
        return None if result.sql else result

    def problems(
        self, run: QueryRun, findings: Sequence[Finding], written: str, profile: Profile
    ) -> list[str]:
        """A note is of no use without its fact. Advice may quote values that were put back."""

        def if_its_own(literal: re.Match[str]) -> str:
            return literal[0] if literal[0] in ("1.0", *_LITERAL.findall(written)) else "…"

        lines = [f"Error: {only_known_words(run.error, written, profile)}"] if run.error else []
        doubts = [finding for finding in findings if finding.kind == "doubt"]
        return lines + [f"Check: {_LITERAL.sub(if_its_own, doubt.advice)}" for doubt in doubts]


def _number(text: str) -> Cell:
    return int(text) if text.isdecimal() else float(text)
