"""Admit only statements that are known to read, for engines that would let a superuser write.

What runs is the text that was examined, less its comments. So nothing can hide in a stretch that
sqlglot takes for a comment and the server does not.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from agent_ama.errors import QueryError, WriteRefusedError
from agent_ama.sources.limits import READ_ONLY
from agent_ama.sources.schema import Schema

_READS = (exp.Query, exp.Values, exp.Pivot, exp.Summarize)
_NEVER = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.QueryTransform, exp.NextValueFor)
_RUNS_A_COMMENT = re.compile(r"/\*M?!")
_CALL = re.compile(r"([\w$]+)[\"`]?\s*\(")
_GLUED_NUMBER = re.compile(r"^[\d.]+(e\d+)?")


@dataclass(frozen=True)
class Statement:
    """`calls` are the words before an opening bracket."""

    text: str
    tree: exp.Expr
    words: frozenset[str]
    calls: frozenset[str]
    qualified_calls: frozenset[str]

    def unknown_functions(self) -> set[str]:
        """Those that sqlglot has never heard of."""
        return {call.name.lower() for call in self.tree.find_all(exp.Anonymous)}


def examine(sql: str, dialect: str) -> Statement:
    try:
        tokens = _one_statement(sql, sqlglot.tokenize(sql, dialect))
        text = _rejoined(sql, tokens)
        tree = sqlglot.parse_one(text, dialect)
    except ParseError as error:
        near = error.errors[0]["highlight"] if error.errors else ""
        raise QueryError(f'syntax error near "{near}"; only a plain SELECT can run') from None
    except SqlglotError:
        raise QueryError("syntax error: a quote or a comment is not closed") from None
    if isinstance(tree, exp.Condition | exp.Alias) and not isinstance(tree, _READS):
        raise QueryError(f'syntax error near "{tokens[0].text}"; only a plain SELECT can run')
    read = tree.this if isinstance(tree, exp.Describe) and not tree.args.get("style") else tree
    describes_a_table = read is not tree and isinstance(read, exp.Table)
    if not (isinstance(read, _READS) or describes_a_table) or tree.find(*_NEVER):
        raise _refusal(tokens, dialect)
    if tree.find(exp.Lock):
        raise QueryError("a query may not lock rows. Leave out FOR UPDATE or the like")
    names = [(token, token.text.lower()) for token in tokens]
    return Statement(
        text,
        tree,
        frozenset(name for token, name in names if "STRING" not in token.token_type.name),
        frozenset(_calls(text, sqlglot.tokenize(text, dialect), alias_positions(tree))),
        frozenset(
            name.text.lower()
            for dot, name, bracket in zip(tokens, tokens[1:], tokens[2:], strict=False)
            if dot.text.endswith(".") and bracket.token_type == TokenType.L_PAREN
        ),
    )


def _refusal(tokens: Sequence[Token], dialect: str) -> QueryError:
    """These change nothing, so to say that they would is untrue."""
    verb, rest = tokens[0].text.upper(), " ".join(token.text for token in tokens[1:])
    rest = re.sub(r"(?i)^(\([^)]*\)|analy[sz]e\b|verbose\b|\s)*", "", rest)
    if verb == "EXPLAIN" and re.match(r"(?i)select\b|with\b|values\b|table\b", rest):
        return QueryError(
            "EXPLAIN is not supported, as only queries can run. Send the query itself"
        )
    if verb == "SHOW":
        advice = (
            ". For a setting, use SELECT current_setting('name')" if dialect == "postgres" else ""
        )
        return QueryError(f"SHOW is not supported, as only queries can run{advice}")
    return WriteRefusedError(READ_ONLY)


def _one_statement(sql: str, tokens: list[Token]) -> list[Token]:
    edges = [-1, *(edge for token in tokens for edge in (token.start, token.end)), len(sql)]
    gaps = (sql[end + 1 : start] for end, start in zip(edges[::2], edges[1::2], strict=True))
    if any(map(_RUNS_A_COMMENT.search, gaps)):
        raise WriteRefusedError(READ_ONLY)
    # A hint can change settings, and a query means the same without it.
    tokens = [token for token in tokens if token.token_type != TokenType.HINT]
    words = [i for i, token in enumerate(tokens) if token.token_type != TokenType.SEMICOLON]
    if not words:
        raise QueryError("the query is empty")
    if len(words) != words[-1] + 1 - words[0]:
        raise QueryError("only one statement can run at a time")
    return tokens[words[0] : words[-1] + 1]


def _rejoined(sql: str, tokens: Sequence[Token]) -> str:
    parts, done = [], tokens[0].start
    for token in tokens:
        if token.start > done:
            parts.append(" ")
        parts.append(sql[max(token.start, done) : token.end + 1])
        done = token.end + 1
    return "".join(parts)


def alias_positions(tree: exp.Expr) -> set[int]:
    """Where the statement names a table or a CTE of its own. `monthly(m, t)` is no call."""
    names = (alias.this for alias in tree.find_all(exp.TableAlias))
    return {n.meta["start"] for n in names if isinstance(n, exp.Identifier) and "start" in n.meta}


def _calls(sql: str, tokens: Sequence[Token], aliases: Collection[int]) -> Iterator[str]:
    for token, following in pairwise(tokens):
        if following.token_type == TokenType.L_PAREN and token.start not in aliases:
            yield from (token.text.lower(), _GLUED_NUMBER.sub("", token.text.lower()))
    for token in tokens:
        # Engines differ on where text with a backslash or dollar quotes ends.
        written = sql[token.start : token.end + 1]
        if "\\" in written or token.token_type == TokenType.HEREDOC_STRING:
            yield from calls_in(written)


def calls_in(text: str) -> set[str]:
    """Every word before an opening bracket, inside quotes or not."""
    return set(_CALL.findall(text.lower()))


def refuse_calls(names: Iterable[str]) -> None:
    """Not a refused write: the model meant to read, and may find another way."""
    if names := sorted(names):
        raise QueryError(
            f"{names[0]}() is not a built-in function that is known only to read, so it was not run"
        )


def without_unsafe_views(schema: Schema, unsafe: Collection[str]) -> tuple[Schema, set[str]]:
    """A view that calls an `unsafe` function, or reads one that does, is as unsafe itself."""
    words = {t: set(re.findall(r"[\w$]+", t.definition.lower())) for t in schema.tables}
    found = {t for t in schema.tables if not calls_in(t.definition).isdisjoint(unsafe)}
    names: set[str] = set()
    while more := {table.bare_name.lower() for table in found} - names:
        names |= more
        found |= {t for t in schema.tables if words[t] & names}
    tables = tuple(table for table in schema.tables if table not in found)
    unreadable = (*schema.unreadable, *sorted(table.name for table in found))
    return replace(schema, tables=tables, unreadable=unreadable), names


def refuse_views(statement: Statement, unsafe: Collection[str]) -> None:
    for table in statement.tree.find_all(exp.Table):
        if table.name.lower() in unsafe:
            raise QueryError(f"{table.name} cannot be read safely")
