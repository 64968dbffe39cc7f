"""Everything that a statement may call or read. The tokens say what may; the tree what cannot."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sqlglot import exp

from agent_ama.sources.guard import alias_positions
from agent_ama.sources.postgresql.tokens import Token, folded, tokens_of

BUILDS_ROWS = "(row)"
"""Among `words`: the statement may make a row or an array, whose fields are then checked."""

_OPERATORS_BEHIND = {
    **dict.fromkeys(("case", "using", "natural", "nullif", "distinct"), "="),
    "in": "= <>",
    "!=": "<>",
    "between": "< > <= >=",
    "like": "~~ !~~",
    "ilike": "~~* !~~*",
    "similar": "~ !~",
    "cast": "::",
    "treat": "::",
}
_LOOKS_LIKE_A_ROW = re.compile(r"[eE$]|'\s*[({\[\\]")
_EDGE = Token("mark", "", -1)


@dataclass(frozen=True)
class Call:
    """PostgreSQL reads `x.f` as f(x) if x has no such column. Mostly, x is known to be a row."""

    schema: str
    name: str
    arguments: int
    on_a_row: bool = False


@dataclass
class References:
    """`words` are all its names and operators, which show what types can be in play."""

    calls: set[Call] = field(default_factory=set)
    relations: set[tuple[str, str]] = field(default_factory=set)
    words: set[str] = field(default_factory=set)


def references(
    sql: str,
    tree: exp.Expr | None,
    columns: Mapping[str, Collection[str]],
    *,
    parameters: Collection[str] = (),
    has_fields: bool = True,
) -> References:
    """`columns` are those that every stored relation of that name has.

    SQL that the server itself wrote out never calls a function as a field.
    """
    tokens = [_EDGE, _EDGE, *tokens_of(sql), _EDGE]
    found = References(words=set(_words(tokens)))
    if not tree or _uses_whole_rows(tree):
        found.words.add(BUILDS_ROWS)
    aliases = alias_positions(tree) if tree else set()
    every_column = tree.find_all(exp.Column) if tree else ()
    in_columns = {column.this.meta.get("start"): column for column in every_column}
    tables = {t.this.meta.get("start") for t in tree.find_all(exp.Table) if t.this} if tree else ()
    sources = _sources(tree) if tree else {}
    for at, token in enumerate(tokens):
        if not token.is_name or token.start in aliases:
            continue
        before, column = tokens[at - 1], in_columns.get(token.start)
        is_dotted = before.is_one_of(".") or (before.kind == "number" and before.text[-1] == ".")
        schema = tokens[at - 2].text if before.is_one_of(".") else ""
        if tokens[at + 1].is_one_of("("):
            found.calls.add(Call(schema, token.text, _count_arguments(tokens[at + 2 :])))
        elif is_dotted and has_fields and token.start not in tables:
            is_plain = column and not column.db and schema not in parameters
            owners = sources.get(schema, []) if is_plain else []
            if not owners or not all(token.text in _columns(o, columns) for o in owners):
                found.calls.add(Call("", token.text, 1, bool(owners) and all(map(_is_row, owners))))
        if is_dotted or before.is_one_of("table", "only", "join"):
            found.relations.add((schema, token.text))
        elif before.is_one_of("from", ",", "(") and not column:
            found.relations.add(("", token.text))
    return found


def _words(tokens: Sequence[Token]) -> Iterator[str]:
    for token, following in pairwise(tokens):
        is_all_columns = token.is_one_of("*") and following.is_one_of(")", ",", "from")
        if token.kind == "text" and _LOOKS_LIKE_A_ROW.match(token.text):
            yield BUILDS_ROWS
        elif token.kind == "operator" and not is_all_columns:
            # Where one operator ends and the next begins is left to the server.
            size = len(token.text)
            parts = {token.text[a:b] for a in range(size) for b in range(a + 1, size + 1)}
            yield from parts | ({"<>"} if "!=" in parts else set())
        elif token.is_name:
            yield from (token.text, *_OPERATORS_BEHIND.get(token.text, "").split())


def called_on_columns(sql: str, columns: Collection[str]) -> set[str]:
    """The functions whose every call has an argument that no planner could work out."""
    tokens = tokens_of(sql)
    varies: dict[str, bool] = {}
    for at, (token, following) in enumerate(pairwise(tokens)):
        if token.is_name and following.is_one_of("("):
            inside = [one for one, _ in _arguments(tokens[at + 2 :])]
            has_column = any(one.is_name and one.text in columns for one in inside)
            may_fold = any(one.is_one_of("case", "coalesce", "and", "or", "null") for one in inside)
            varies[token.text] = varies.get(token.text, True) and has_column and not may_fold
    return {name for name in varies if varies[name]}


def _arguments(tokens: Sequence[Token]) -> Iterator[tuple[Token, int]]:
    """Up to the closing bracket, each with its depth."""
    depth = 0
    for token in tokens:
        if token.is_one_of("(", "["):
            depth += 1
        elif token.is_one_of(")", "]"):
            depth -= 1
        if depth < 0:
            return
        yield token, depth


def _count_arguments(tokens: Sequence[Token]) -> int:
    inside = list(_arguments(tokens))
    commas = [token for token, depth in inside if token.is_one_of(",") and not depth]
    return len(commas) + 1 if inside else 0


def _name(identifier: exp.Expr | None) -> str:
    if not isinstance(identifier, exp.Identifier):
        return ""
    return folded(identifier.name, quoted=identifier.quoted)


def _sources(tree: exp.Expr) -> dict[str, list[exp.Expr]]:
    """All that go by each name, anywhere in the statement, so that scopes need not be judged."""
    found: dict[str, list[exp.Expr]] = {}
    for node in tree.walk():
        if isinstance(node, exp.TableAlias) and node.parent:
            found.setdefault(_name(node.this), []).append(node.parent)
        elif isinstance(node, exp.Table | exp.Lateral | exp.Unnest) and not node.alias:
            name = _name(node.this) if _is_row(node) else ""
            found.setdefault(name, []).append(node)
    unnamed = found.pop("", [])  # A function with no alias goes by its own name.
    return {name: nodes + unnamed for name, nodes in found.items()}


def _is_row(source: exp.Expr) -> bool:
    """A function in FROM may give a plain value instead."""
    if isinstance(source, exp.Table | exp.Lateral):
        return isinstance(source.this, exp.Identifier | exp.Subquery)
    return isinstance(source, exp.Subquery | exp.CTE | exp.Values)


def _columns(source: exp.Expr, stored: Mapping[str, Collection[str]]) -> set[str]:
    """Those that it surely has."""
    alias = source.args.get("alias")
    if alias and alias.columns:
        return set(map(_name, alias.columns))
    if isinstance(source, exp.Subquery | exp.CTE) and isinstance(source.this, exp.Select):
        outputs = [o for o in source.this.selects if isinstance(o, exp.Alias | exp.Column)]
        return {_name(output.args.get("alias") or output.this) for output in outputs}
    if not isinstance(source, exp.Table) or not _is_row(source):
        return set()
    name = _name(source.this)
    ctes = [cte for cte in source.root().find_all(exp.CTE) if _name(cte.args["alias"].this) == name]
    options = [_columns(cte, stored) for cte in ctes]
    options += [set(stored[name])] if name in stored else []
    return set.intersection(*options) if options else set()


def _uses_whole_rows(tree: exp.Expr) -> bool:
    names = {node.alias_or_name.lower() for node in tree.find_all(exp.Table, exp.Subquery)}
    for column in tree.find_all(exp.Column):
        is_bare_row = not column.table and column.name.lower() in names
        if is_bare_row or (column.is_star and not isinstance(column.parent, exp.Select)):
            return True
    return any(kind.is_type("USERDEFINED") for kind in tree.find_all(exp.DataType))
