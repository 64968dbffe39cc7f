"""The body of a user's function, as a statement that the guard can judge."""

import re
from contextlib import suppress

from agent_ama.errors import QueryError
from agent_ama.sources.guard import Statement, examine
from agent_ama.sources.postgresql.catalogue import Function
from agent_ama.sources.postgresql.tokens import tokens_of

_WRAPPED = {
    "sql": re.compile(r"(?is)\s*(BEGIN ATOMIC\s(?P<query>.*)\bEND|RETURN\s(?P<value>.*))\s*"),
    "plpgsql": re.compile(
        r"(?is)\s*BEGIN\s+RETURN\s+(QUERY\s+(?P<query>(SELECT|WITH)\s.*)|"
        r"(?P<value>(?!QUERY|NEXT|--|/\*)\S.*))\bEND\s*;?\s*"
    ),
}


class UnsafeError(QueryError):
    """Not a refused write: the model meant to read, and may find another way."""


def body_of(function: Function) -> Statement:
    """As one SELECT that passes the guard. Of PL/pgSQL, only a lone RETURN is understood."""
    sql, title = function.body or "", f"{function.name}()"
    if wrapped := _WRAPPED[function.language].fullmatch(sql):
        query, value = wrapped["query"], wrapped["value"]
        sql = query or f"SELECT {value}"
    elif function.language != "sql":
        raise UnsafeError(
            f"{title} is written in {function.language}, and is not known only to read"
        )
    if any(not setting.startswith("search_path=") for setting in function.settings or ()):
        raise UnsafeError(f"{title} changes a setting while it runs")
    with suppress(QueryError):
        statement = examine(sql, "postgres")
        # The server runs the body as it was written, comments and all.
        if spelling(statement.text) == spelling(sql):
            return statement
    raise UnsafeError(f"{title} does not consist of one plain SELECT")


def spelling(sql: str) -> list[str]:
    texts = [token.text for token in tokens_of(sql)]
    return texts[:-1] if texts[-1:] == [";"] else texts
