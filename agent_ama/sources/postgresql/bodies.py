"""The body of a user's function, if it is of a kind that can only read.

What it calls and which tables it reads are judged afterwards, as for any query.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sqlglot import exp

from agent_ama.errors import QueryError
from agent_ama.sources.guard import examine
from agent_ama.sources.postgresql.catalogue import Function
from agent_ama.sources.postgresql.tokens import Token, tokens_of

_WRAPPED = re.compile(r"(?is)\s*(BEGIN ATOMIC\s(?P<query>.*)\bEND|RETURN\s(?P<value>.*))\s*")
_READING = ("select", "with", "perform", "return", "raise", "null", "end")
_WRITING = ("insert", "update", "delete", "merge", "execute")


class UnsafeError(QueryError):
    """Not a refused write: the model meant to read, and may find another way."""


def body_of(function: Function) -> tuple[str, exp.Expr | None]:
    """Its text and, for SQL, its tree."""
    sql, title = function.body or "", f"{function.name}()"
    if any(not setting.startswith("search_path=") for setting in function.settings or ()):
        raise UnsafeError(f"{title} changes a setting while it runs")
    if function.language == "plpgsql":
        if step := next(_other_steps(tokens_of(sql)), None):
            raise UnsafeError(f"{title} uses {step.text.upper()}, which is not known only to read")
        return sql, None
    if wrapped := _WRAPPED.fullmatch(sql):
        sql = wrapped["query"] or f"SELECT {wrapped['value']}"
    with suppress(QueryError):
        statement = examine(sql, "postgres")
        # The server runs the body as it was written, comments and all.
        if spelling(statement.text) == spelling(sql):
            return statement.text, statement.tree
    raise UnsafeError(f"{title} does not consist of one plain SELECT")


def spelling(sql: str) -> list[str]:
    texts = [token.text for token in tokens_of(sql)]
    return texts[:-1] if texts[-1:] == [";"] else texts


def _other_steps(tokens: Sequence[Token]) -> Iterator[Token]:
    """Where PL/pgSQL does anything but declare, select, assign, branch, raise or return."""
    yield from (token for token in tokens if token.is_one_of(*_WRITING))
    at, is_declaring = 0, False
    while at < len(tokens):
        first, following = tokens[at], tokens[at + 1 : at + 3]
        if first.is_one_of("declare", "begin"):
            at, is_declaring = at + 1, first.text == "declare"
        elif is_declaring or (following and following[0].is_one_of(":=", "=")):
            at = _after(tokens, at, ";")
        elif first.is_one_of("else", "exception"):
            at += 1
        elif first.is_one_of("if", "elsif", "when"):
            at = _after(tokens, at, "then")
        else:
            returns_rows = (
                first.is_one_of("return") and following and following[0].is_one_of("query")
            )
            step = following[-1] if returns_rows else first
            if not step.is_one_of(*_READING):
                yield step
            at = _after(tokens, at, ";")


def _after(tokens: Sequence[Token], start: int, end: str) -> int:
    """As PL/pgSQL itself reads: to the first `end` outside brackets, and never past a semicolon."""
    depth = 0
    for at in range(start, len(tokens)):
        token = tokens[at]
        if token.is_one_of("(", "["):
            depth += 1
        elif token.is_one_of(")", "]"):
            depth -= 1
        elif token.is_one_of(";") or (token.is_one_of(end) and not depth):
            return at + 1
    return len(tokens)
