"""What the rows of one SELECT are, and which conditions pick them."""

from sqlglot import exp

from agent_ama.meaning.joins import equates, is_inner, links_and_filters
from agent_ama.meaning.scope import Scope, aggregates, visible_selects
from agent_ama.sources.query import Relation, conjuncts
from agent_ama.vocabulary.names import name_hints


def merges_rows(select: exp.Select) -> bool:
    return bool(select.args.get("group") or select.args.get("distinct") or aggregates(select))


def only_tested(scope: Scope, select: exp.Select) -> dict[Relation, tuple[bool, exp.Expr | None]]:
    """The relations that are joined just to see whether there is a match.

    Each comes with whether there must be one, and with the `IS NULL` that says not, if any.
    """
    blanks = {
        scope.owner(term.this): term
        for term in conjuncts(select.args.get("where"))
        if isinstance(term, exp.Is) and isinstance(term.expression, exp.Null)
        if not term.args.get("negate")
    }
    found: dict[Relation, tuple[bool, exp.Expr | None]] = {}
    for link in links_and_filters(scope, select)[0]:
        if link.join.kind in ("SEMI", "ANTI"):
            found[link.relation] = link.join.kind == "SEMI", None
        elif link.join.side == "LEFT" and (blank := blanks.get(link.relation)):
            keys = {side.name.lower() for t in link.key_terms for side in t.iter_expressions()}
            keys |= {name.name.lower() for name in link.join.args.get("using") or ()}
            if blank.this.name.lower() in keys or _is_its_id(scope, blank.this, link.relation):
                found[link.relation] = False, blank
    return found


def _is_its_id(scope: Scope, column: exp.Expr, relation: Relation) -> bool:
    """Which is never blank. A file declares no key, but starts with its id."""
    first = relation.table.columns[0].name if relation.table else ""
    is_first = column.name.lower() == first.lower() and name_hints(first).is_key
    return is_first or scope.is_primary_key(column)


def finest(scope: Scope, select: exp.Select) -> Relation | None:
    """The relation that points at all the others, so that the join repeats none of its rows."""
    tested = only_tested(scope, select)
    links = [link for link in links_and_filters(scope, select)[0] if link.relation not in tested]
    parents = [link.parent or _if_summary(link.relation) for link in links]
    rest = [r for r in scope.relations(select) if r not in parents and r not in tested]
    optional = [link.relation for link in links if link.join.side == "LEFT"]
    may_be_missing = any(relation in optional for relation in rest) and _tests_a_blank(select)
    return rest[0] if len(rest) == 1 and None not in parents and not may_be_missing else None


def is_optional(scope: Scope, select: exp.Select, relation: Relation) -> bool:
    """Whether an outer join also gives rows that have none of its own."""
    relations, joins = scope.relations(select), select.args.get("joins") or ()
    at = next(at for at, one in enumerate(relations) if one is relation)
    return any(
        (position == at and join.side in ("LEFT", "FULL"))
        or (position > at and join.side in ("RIGHT", "FULL"))
        for position, join in enumerate(joins, 1)
    )


def _tests_a_blank(select: exp.Select) -> bool:
    return any(isinstance(term, exp.Is) for term in conjuncts(select.args.get("where")))


def _if_summary(relation: Relation) -> Relation | None:
    """Totals that are joined back on are taken to give one row for each."""
    inner = relation.subquery
    return relation if isinstance(inner, exp.Select) and aggregates(inner) else None


def conditions_of(scope: Scope, select: exp.Select) -> list[exp.Expr]:
    """Those that pick its rows or groups: not those that join it, or tie it to an outer row."""
    links, terms = links_and_filters(scope, select)
    tested = only_tested(scope, select)
    terms += [t for link in links if link.relation not in tested for t in link.other_terms]
    for clause in ("having", "qualify"):
        terms += conjuncts(select.args[clause].this) if select.args.get(clause) else []
    own = scope.relations(select)
    outer = [relation for around in visible_selects(select) for relation in scope.relations(around)]
    blanks = [blank for _, blank in tested.values()]
    return [
        term
        for term in terms
        if not any(term is blank for blank in blanks)
        and not any(equates(scope, term, relation, outer) for relation in own)
    ]


def feeding(scope: Scope, select: exp.Select) -> exp.Select | None:
    """The subquery whose rows it takes, if there is one: its filters are this query's too."""
    relations = scope.relations(select)
    inner = [
        r for r in relations if isinstance(r.subquery, exp.Select) and not is_one_row(r.subquery)
    ]
    join = inner[0].node.parent if inner else None
    if len(inner) != 1 or (isinstance(join, exp.Join) and not is_inner(join)):
        return None
    assert isinstance(inner[0].subquery, exp.Select)
    return inner[0].subquery


def is_one_row(select: exp.Expr | None) -> bool:
    if not isinstance(select, exp.Select):
        return False
    return not select.args.get("group") and (
        bool(aggregates(select)) or not select.args.get("from_")
    )
