"""Joins that pair rows which have nothing to do with each other."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import loose_relations, thing
from agent_ama.checks.sql.join_edits import add_joins, condition_for, join_afresh, only_way_to_join
from agent_ama.checks.sql.names import is_lost
from agent_ama.corrections import ColumnRef
from agent_ama.profile.foreign_keys import points_at, shortest_routes
from agent_ama.profile.profiler import Profile
from agent_ama.profile.schema_text import join_condition
from agent_ama.sources.query import Query, conjuncts, within
from agent_ama.support.text import listed, name_key

MISMATCHED = "The query matches rows on columns that do not seem to belong together."
REJOINED = "The query matched rows on a column that is not there, so the listed keys were used."


def join_on_missing_column(context: CheckContext) -> Iterator[Finding]:
    for select, join in _joins(context.query):
        terms = conjuncts(join.args.get("on"))
        broken = [
            t for t in terms if _is_pairing(t) and any(is_lost(context.query, c) for c in _sides(t))
        ]
        if len(broken) == 1 and (finding := _rejoin(context, select, join, broken[0])):
            yield finding


def unrelated_join(context: CheckContext) -> Iterator[Finding]:
    """The rival has every such join put right, as the repairs of one draft."""
    if not context.query.tree.find(exp.Join):
        return
    draft = context.draft()
    findings = list(_put_joins_right(draft))
    is_edited = any(finding.kind == "repair" for finding in findings)
    rival = context.rival(draft) if is_edited else None
    if rival and context.prober(rival) and not context.effect(rival):
        return
    for finding in findings:
        if finding.kind == "repair":
            yield Finding("doubt", MISMATCHED, finding.advice, rival)
        else:
            yield replace(finding, fact=finding.fact or MISMATCHED)


def _put_joins_right(draft: CheckContext) -> Iterator[Finding]:
    query = draft.query
    for select, join in _joins(query):
        if join.args.get("using") or join.method or not query.stored(join.this):
            continue
        ties = _ties(query, select, join)
        if not ties and "cross" not in query.sql.lower():
            yield from _unjoined(draft, select, join)
        elif ties and all(_is_pairing(tie) and _unrelated(draft, *_sides(tie)) for tie in ties):
            refs = [query.column_ref(side) for side in _sides(ties[0])]
            sure = len(ties) == 1 and all(_family(draft.profile, ref) for ref in refs)
            unlisted = Finding("doubt", MISMATCHED, f"{draft.text(ties[0])} is not a listed join.")
            yield _rejoin(draft, select, join, ties[0] if sure else None) or unlisted


def _unjoined(draft: CheckContext, select: exp.Select, join: exp.Join) -> Iterator[Finding]:
    """Every pairing of two tables may be wanted, but hardly where a key links them."""
    loose = [relation for relation in loose_relations(draft, select) if relation.table]
    joined = next((relation for relation in loose if relation.node is join.this), None)
    others = [relation for relation in loose if relation is not joined]
    if not (joined and joined.table and others):
        return
    fact = (
        f"Each {thing(draft.query, others[0])} is paired with every {thing(draft.query, joined)}, "
        "whether or not they belong together."
    )
    names = {relation.table.name for relation in others if relation.table}
    routes = shortest_routes(draft.profile.foreign_keys, names, joined.table.name, 2)
    hint = _rejoin(draft, select, join, None) if routes else None
    if hint:
        yield Finding("doubt", fact, hint.advice)
    else:
        yield Finding("note", fact, f"{join.this.name} has no join condition.")


def unrelated_membership(context: CheckContext) -> Iterator[Finding]:
    """`customer_id IN (SELECT order_id ...)`."""
    for test in context.query.tree.find_all(exp.In):
        inner = test.args.get("query")
        if not inner or len(inner.selects) != 1:
            continue
        sides = (test.this, inner.selects[0])
        if _unrelated(context, *sides):
            names = [".".join(context.query.column_ref(side) or ()) for side in sides]
            yield Finding("doubt", MISMATCHED, f"{listed(names)} hold different things.")


def _joins(query: Query) -> Iterator[tuple[exp.Select, exp.Join]]:
    for select in query.selects():
        for join in list(select.args.get("joins") or ()):
            if any(join is other for other in select.args["joins"]):  # A repair may replace it.
                yield select, join


def _is_pairing(term: exp.Expr) -> bool:
    return isinstance(term, exp.EQ) and all(isinstance(side, exp.Column) for side in _sides(term))


def _sides(term: exp.Expr) -> tuple[exp.Column, exp.Column]:
    return term.this, term.expression


def _ties(query: Query, select: exp.Select, join: exp.Join) -> list[exp.Expr]:
    """The conditions that compare the joined table with another: those in its ON, else any."""

    def ties_it(condition: exp.Expr) -> bool:
        owners = {owner.alias for c in condition.find_all(exp.Column) if (owner := query.owner(c))}
        return len(owners) > 1 and join.this.alias_or_name in owners

    ties: list[exp.Expr] = [
        condition for condition in within(select, exp.Predicate) if ties_it(condition)
    ]
    return [tie for tie in ties if tie.find_ancestor(exp.Join) is join] or ties


def _family(profile: Profile, ref: ColumnRef | None) -> set[ColumnRef]:
    """Every column that holds the same key as `ref`; empty if it is no key."""
    pairs = [
        {(fk.table, column), (fk.parent, target)}
        for fk in profile.foreign_keys
        for column, target in zip(fk.columns, fk.parent_columns, strict=True)
    ]
    family = {ref} if ref else set()
    while grown := {member for pair in pairs if pair & family for member in pair} - family:
        family |= grown
    table = profile.schema.table(ref[0]) if ref else None
    is_key = len(family) > 1 or (table and ref and table.primary_key == (ref[1],))
    return family if is_key else set()


def _unrelated(context: CheckContext, left: exp.Expr, right: exp.Expr) -> bool:
    profile = context.profile
    one, other = context.query.column_ref(left), context.query.column_ref(right)
    if not (one and other) or one == other or other in _family(profile, one):
        return False
    if name_key(one[1]) == name_key(other[1]) and name_key(one[1]) not in ("id", "code"):
        return False
    keys = [ref for ref in (one, other) if _family(profile, ref)]
    held = profile.column(one), profile.column(other)
    if not keys or not all(contents.values for contents in held):
        return False
    overlap = points_at(*held) or points_at(*reversed(held))
    # Any two columns of small integers overlap, so for them overlap proves nothing.
    return not overlap or (len(keys) == 2 and held[0].kind != "text")


def _rejoin(
    context: CheckContext, select: exp.Select, join: exp.Join, wrong: exp.Expr | None
) -> Finding | None:
    """Name the real join, and put it in place of `wrong` where there is just one."""
    relations = context.query.relations(select)
    position = next(i for i, relation in enumerate(relations) if relation.node is join.this)
    names = [relation.table.name if relation.table else "" for relation in relations]
    earlier = set(names[:position]) - {""}
    routes = shortest_routes(context.profile.foreign_keys, earlier, names[position])
    if not routes:
        return _rebuild(context, select) if wrong else None
    route = routes[0]
    conditions = listed([join_condition(context.database, fk) for fk in route])
    hint = f"Join {context.database.quote(names[position])} on {conditions}."
    on_the_way = {name for fk in route for name in (fk.table, fk.parent)}
    simple = len(set(names)) == len(names) and not on_the_way & set(names[position + 1 :])
    if wrong is None or len(routes) > 1 or not simple or len(route) > 2:
        return (wrong and _rebuild(context, select)) or Finding("doubt", MISMATCHED, hint)

    def put_right() -> None:
        add_joins(context, select, route[:-1], before=join)
        wrong.replace(condition_for(context, select, route[-1]))

    return context.repair(put_right, hint, REJOINED)


def _rebuild(context: CheckContext, select: exp.Select) -> Finding | None:
    """Where the real route is long, all the joins are written again from the keys."""
    are_plain = all(
        join.side in ("", "LEFT")
        and join.args.get("on")
        and all(map(_is_pairing, conjuncts(join.args["on"])))
        for join in select.args["joins"]
    )
    if not (are_plain and (foreign_keys := only_way_to_join(context, select))):
        return None
    hint = f"Join on {listed([join_condition(context.database, fk) for fk in foreign_keys])}."
    return context.repair(partial(join_afresh, context, select, foreign_keys), hint, REJOINED)
