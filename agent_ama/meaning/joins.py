"""How the tables of a query are joined, and which of those joins follow a key."""

from dataclasses import dataclass

from sqlglot import exp

from agent_ama.meaning.scope import Scope
from agent_ama.sources.query import Relation, conjuncts
from agent_ama.sources.schema import ForeignKey


@dataclass(frozen=True)
class Link:
    """How `relation` is joined to those before it.

    `key_terms` equate its columns with theirs. If those are a key, `parent` is the side pointed
    at, and the join `is_plain` if no other key could have been meant.
    """

    join: exp.Join
    relation: Relation
    key_terms: list[exp.Expr]
    other_terms: list[exp.Expr]
    parent: Relation | None
    is_plain: bool


def links_and_filters(scope: Scope, select: exp.Select) -> tuple[list[Link], list[exp.Expr]]:
    """The joins and the filters. An inner join means the same in ON as in WHERE."""
    relations, joins = scope.relations(select), select.args.get("joins") or []
    can_move = not any(join.side in ("RIGHT", "FULL") for join in joins)
    movable = [join for join in joins if can_move and is_inner(join)]
    filters = [term for join in movable for term in _terms(join.args.get("on"))]
    filters += _terms(select.args.get("where"))
    links = []
    for position, join in enumerate(joins, 1):
        relation, earlier = relations[position], relations[:position]
        is_movable = any(join is other for other in movable)
        terms = filters if is_movable else _terms(join.args.get("on"))
        keys = [term for term in terms if equates(scope, term, relation, earlier)]
        using = join.args.get("using") or []
        parent = key_parent(scope, relation, earlier, keys, using)
        for key in [] if parent or using else keys:  # The others may be filters.
            if parent := key_parent(scope, relation, earlier, [key], []):
                keys = [key]
                break
        others = [term for term in terms if not any(term is key for key in keys)]
        if is_movable:
            filters, others = others, []
        is_plain = parent is not None and has_one_key(scope, relation, earlier)
        links.append(Link(join, relation, keys, others, parent, is_plain))
    return links, filters


def equates(scope: Scope, term: exp.Expr, relation: Relation, others: list[Relation]) -> bool:
    if not isinstance(term, exp.EQ):
        return False
    left, right = scope.owner(term.this), scope.owner(term.expression)
    return (left is relation and right in others) or (right is relation and left in others)


def key_parent(
    scope: Scope,
    one: Relation,
    others: list[Relation],
    terms: list[exp.Expr],
    using: list[exp.Expr],
) -> Relation | None:
    """The side pointed at, if the columns equated are a key between `one` and one of `others`."""
    equated = {
        frozenset((scope.owner(side), side.name.lower()) for side in (term.this, term.expression))
        for term in terms
    }
    for child, key, parent in _keys_between(scope, one, others):
        pairs = zip(key.columns, key.parent_columns, strict=True)
        expected = {frozenset({(child, a.lower()), (parent, b.lower())}) for a, b in pairs}
        shared = {frozenset({(child, c.name.lower()), (parent, c.name.lower())}) for c in using}
        if equated | shared == expected:
            return parent
    return None


def has_one_key(scope: Scope, one: Relation, others: list[Relation]) -> bool:
    return len(_keys_between(scope, one, others)) == 1


def _keys_between(
    scope: Scope, one: Relation, others: list[Relation]
) -> list[tuple[Relation, ForeignKey, Relation]]:
    return [
        (child, key, parent)
        for other in others
        for child, parent in ((one, other), (other, one))
        for key in _keys(scope, child, parent)
    ]


def _keys(scope: Scope, child: Relation, parent: Relation) -> list[ForeignKey]:
    if not (child.table and parent.table):
        return []
    names, key = (child.table.name, parent.table.name), parent.table.primary_key
    declared = [k for k in scope.query.schema.foreign_keys if (k.table, k.parent) == names]
    if declared or len(key) != 1 or key[0].lower() == "id":
        return list(dict.fromkeys(declared))
    namesake = child.table.column(key[0])
    if not namesake or child.table.primary_key == (namesake.name,):
        return []
    return [ForeignKey(names[0], key, names[1], key)]


def _terms(condition: exp.Expr | None) -> list[exp.Expr]:
    return [term for term in conjuncts(condition) if term != exp.true()]


def is_inner(join: exp.Join) -> bool:
    return not join.side and join.kind in ("", "INNER", "CROSS") and join.method in ("", "NATURAL")
