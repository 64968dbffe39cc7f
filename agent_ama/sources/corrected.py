"""A query as it must run to see the data with the user's corrections, on any engine."""

from collections.abc import Iterator, Mapping
from datetime import date

import sqlglot
from sqlglot import exp
from sqlglot.tokenizer_core import TokenType

from agent_ama.corrections import Corrections
from agent_ama.sources.dialects import Dialect
from agent_ama.sources.guard import examine
from agent_ama.sources.schema import Schema, Table
from agent_ama.sources.splices import Splice, in_place_of, is_a_cte, spliced, table_as

# For each name of the present moment: its type, and whether it is only ever called.
_CLOCKS = {
    "current_date": ("DATE", False), "curdate": ("DATE", True), "today": ("DATE", True),
    "current_timestamp": ("TIMESTAMP", False), "localtimestamp": ("TIMESTAMP", False),
    "now": ("TIMESTAMP", True), "sysdate": ("TIMESTAMP", True),
}  # fmt: skip


def corrected(sql: str, corrections: Corrections, schema: Schema, dialect: Dialect) -> str:
    """A query that no correction touches comes back as it is."""
    written = sql.lower()
    respelt = {table for table, _ in corrections.spellings}
    if any(t.bare_name.lower().split('"')[0] in written for t in map(schema.table, respelt) if t):
        sql = _respelt(sql, corrections, schema, dialect)
    if (as_of := corrections.as_of) and any(name in written for name in (*_CLOCKS, "age")):
        sql = on_the_day(sql, as_of.day, dialect)
    return sql


def _respelt(sql: str, corrections: Corrections, schema: Schema, dialect: Dialect) -> str:
    """Each table becomes a subquery that reads 'GTXPro' as 'GTX Pro', and so does a filter."""
    statement = examine(sql, dialect.name)
    splices: list[Splice] = []
    meant_in: dict[str, Mapping[str, str]] = {}
    for node in statement.tree.find_all(exp.Table):
        is_stored = isinstance(node.this, exp.Identifier) and not is_a_cte(node, dialect)
        table = schema.table(node.name, node.text("db")) if is_stored else None
        own = {
            c: meant for (t, c), meant in corrections.spellings.items() if table and t == table.name
        }
        if table and own:
            outputs = list(_outputs(table, own, dialect))
            if "rowid" in statement.words and not table.column("rowid"):
                outputs.append("rowid AS rowid")
            splices.append(table_as(node, table, ", ".join(outputs), dialect))
            meant_in |= {name.lower(): meant for name, meant in own.items()}
    for text in statement.tree.find_all(exp.Literal):
        meant = meant_in.get(_compared_with(text), {}).get(text.name)
        if meant is not None and text.is_string and "start" in text.meta:
            splices.append(in_place_of(text, text, dialect.literal(meant)))
    return spliced(statement.text, splices)


def _outputs(table: Table, own: Mapping[str, Mapping[str, str]], dialect: Dialect) -> Iterator[str]:
    for column in table.columns:
        name, pairs = dialect.quoted(column.name), own.get(column.name, {}).items()
        cases = [f"WHEN {dialect.literal(old)} THEN {dialect.literal(new)}" for old, new in pairs]
        yield f"CASE {name} {' '.join(cases)} ELSE {name} END AS {name}" if cases else name


def _compared_with(text: exp.Literal) -> str:
    """The name of the column that this text is tested against, if it is."""
    test = text.parent
    if isinstance(test, exp.If) and text.arg_key == "this":  # CASE product WHEN 'GTXPro'
        test = test.parent
    if not isinstance(test, exp.EQ | exp.NEQ | exp.In | exp.Like | exp.ILike | exp.Case):
        return ""
    sides = (test.this, test.args.get("expression"))
    return next((side.name.lower() for side in sides if isinstance(side, exp.Column)), "")


def on_the_day(sql: str, day: date, dialect: Dialect) -> str:
    """With the clock stopped at the start of that day, so that ages come out in whole days."""
    tokens = sqlglot.tokenize(sql, dialect.name)
    splices: list[Splice] = []
    for at, token in enumerate(tokens):
        name, before = sql[token.start : token.end + 1].lower(), tokens[at - 1].token_type
        following = [other.token_type for other in tokens[at + 1 : at + 3]]
        is_called = following == [TokenType.L_PAREN, TokenType.R_PAREN]
        kind, must_be_called = _CLOCKS.get(name, ("", True))
        if kind and (is_called or not must_be_called) and before != TokenType.DOT:
            moment = f"'{day}'" if kind == "DATE" else f"'{day} 00:00:00'"
            typed = moment if dialect.name == "sqlite" else f"({kind} {moment})"
            splices.append((token.start, tokens[at + 2 * is_called].end + 1, typed))
        elif name == "'now'" and dialect.name == "sqlite" and not _is_a_value(before):
            splices.append((token.start, token.end + 1, f"'{day}'"))
        elif name == "age" and _has_one_argument([other.token_type for other in tokens[at + 1 :]]):
            splices.append((token.start, tokens[at + 1].end + 1, f"age(DATE '{day}', "))
    return spliced(sql, splices)


def _is_a_value(before: TokenType) -> bool:
    """`date('now')` reads the clock, and `status = 'now'` does not."""
    return before not in (TokenType.L_PAREN, TokenType.COMMA)


def _has_one_argument(following: list[TokenType]) -> bool:
    """Of a call, given the tokens after its name. `age(born)` counts up to today."""
    depth = 0
    for kind in following:
        depth += (kind == TokenType.L_PAREN) - (kind == TokenType.R_PAREN)
        if not depth or (depth == 1 and kind == TokenType.COMMA):
            return not depth and kind == TokenType.R_PAREN and following[0] == TokenType.L_PAREN
    return False
