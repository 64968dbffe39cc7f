"""The keys and values that a query seeks inside arrays and JSON, however its engine spells that."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from agent_ama.checks.sql.context import CheckContext
from agent_ama.corrections import ColumnRef
from agent_ama.profile.nested import Path, read_nested

AS_TEXT = (exp.JSONExtractScalar, exp.JSONBExtractScalar)
COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_EXTRACTS = (*AS_TEXT, exp.JSONExtract, exp.JSONBExtract)
_CONTAINS = (
    exp.ArrayContains,
    exp.ArrayContainsAll,
    exp.ArrayOverlaps,
    exp.JSONBContains,
    exp.JSONBContainsTopKey,
    exp.JSONBContainsAnyTopKeys,
    exp.JSONBContainsAllTopKeys,
    exp.JSONArrayContains,
)
_ELEMENTS = re.compile(r"unnest|explode|json_each|jsonb?_array_elements(_text)?")


@dataclass(frozen=True)
class Place:
    ref: ColumnRef
    path: Path


@dataclass(frozen=True)
class Term:
    """`word` is sought at `place`, as a key or as a value. It is written somewhere in `node`."""

    place: Place
    word: str
    node: exp.Expr
    is_key: bool = False

    def respell(self, word: str) -> None:
        """A key is a node of its own, but `'{a,b}'` and `'{"a": "b"}'` are one text each."""
        written = str(self.node.this)
        pattern = rf'(?:^|(?<=[{{,"\s])){re.escape(self.word)}(?=$|[}},"\s])'
        whole = word if written == self.word else re.sub(pattern, lambda _: word, written)
        self.node.set("this", whole)


def place_of(context: CheckContext, node: exp.Expr) -> Place | None:
    """Where in a stored column an expression's value, or each of its elements, comes from."""
    node = context.query.source(node)
    if isinstance(node, _EXTRACTS):
        outer, keys = place_of(context, node.this), _keys(node)
        if outer and keys is not None:
            return replace(outer, path=(*outer.path, *(word for word, _ in keys)))
        return None
    if inner := _unwrapped(node):
        return place_of(context, inner)
    if not isinstance(node, exp.Column):
        return None
    if ref := context.ref(node):
        return Place(ref, ()) if ref in context.profile.nested else None
    return _element_of(context, node)


def _unwrapped(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Cast | exp.Any | exp.Explode | exp.Bracket):
        is_by_key = isinstance(node, exp.Bracket) and not node.expressions[0].is_int
        return None if is_by_key else node.this
    name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
    if _ELEMENTS.fullmatch(name) or name == "json_unquote":
        return node.expressions[0] if len(node.expressions) == 1 else None
    return None


def _element_of(context: CheckContext, column: exp.Column) -> Place | None:
    """`tag` in `FROM t, unnest(tags) AS tag`, or `value` in `FROM t, json_each(tags)`."""
    select = column.parent_select
    for relation in context.query.relations(select) if select else ():
        node = relation.node
        call = node.this if isinstance(node, exp.Table | exp.Lateral) else node
        names = [*map(str.lower, relation.node.alias_column_names[:1])]
        is_meant = column.name.lower() in (names or [relation.alias.lower(), "value"])
        is_its_own = column.table.lower() in ("", relation.alias.lower())
        inner = _unwrapped(call) if isinstance(call, exp.Func) else None
        if inner and is_meant and is_its_own and all(c is not column for c in inner.walk()):
            place = place_of(context, inner)
            return (
                place if place and place.path in context.profile.nested[place.ref].lists else None
            )
    return None


def _keys(extract: exp.Expr) -> list[tuple[str, exp.Expr]] | None:
    """None if the path is not a plain one."""
    path = extract.expression
    if isinstance(path, exp.JSONPath):
        parts = [
            p
            for p in path.expressions
            if not isinstance(p, exp.JSONPathRoot | exp.JSONPathSubscript)
        ]
        is_plain = all(isinstance(p, exp.JSONPathKey) and isinstance(p.this, str) for p in parts)
        return [(part.this, part) for part in parts] if is_plain else None
    if path and path.is_string and isinstance(extract, exp.JSONBExtract | exp.JSONBExtractScalar):
        words = [word.strip() for word in path.name.strip("{}").split(",")]
        return [(word, path) for word in words if not word.isdigit()]
    return [] if path and path.is_int else None


def terms(context: CheckContext) -> Iterator[Term]:
    """Outer keys come before inner ones. Each is worked out only when it is asked for."""
    tree = context.query.tree
    for extract in reversed(list(tree.find_all(*_EXTRACTS))):
        for position in range(len(_keys(extract) or ())):
            outer, keys = place_of(context, extract.this), _keys(extract) or []
            if outer:
                path = (*outer.path, *(word for word, _ in keys[:position]))
                yield Term(replace(outer, path=path), *keys[position], is_key=True)
    for test in list(tree.find_all(*_CONTAINS)):
        if place := place_of(context, test.this):
            yield from _contained(context, test, place)
    for thing, text in list(context.query.text_filters()):
        place = place_of(context, thing)
        if place and not context.ref(thing) and not text.name.startswith(("{", "[", '"')):
            yield Term(place, text.name, text)


def _contained(context: CheckContext, test: exp.Expr, place: Place) -> Iterator[Term]:
    is_a_list = place.path in context.profile.nested[place.ref].lists
    for text in list(test.expression.find_all(exp.Literal)) if test.expression else ():
        if not text.is_string or test.expression.find(exp.Column, exp.Query):
            continue
        if not text.name.startswith(("{", "[")):
            word = json.loads(text.name) if re.fullmatch(r'"[^"\\]*"', text.name) else text.name
            yield Term(place, word, text, is_key=not is_a_list and word == text.name)
            continue
        for path, values in read_nested([text.name], context.query.dialect, True).values.items():
            if path:
                yield Term(replace(place, path=(*place.path, *path[:-1])), path[-1], text, True)
            inner = replace(place, path=(*place.path, *path))
            yield from (Term(inner, value, text) for value in values if isinstance(value, str))
