"""Records that a join loses, because their key matches nothing in the list that it points at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates, conditions, links, owners
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.corrections import DifferentValues, SameValue
from agent_ama.events import Cell, Offer, Row
from agent_ama.meaning.links import Unmatched, matches_nothing
from agent_ama.meaning.nouns import RECORD
from agent_ama.profile.foreign_keys import mostly_points_at
from agent_ama.shape import Field
from agent_ama.sources.query import Relation
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import listed, pluralised, spoken
from agent_ama.wording.cells import say

_MAX_NAMED = 3


@dataclass(frozen=True)
class _Join:
    select: exp.Select
    link: ForeignKey
    child: Relation
    parent: Relation


def lost_records(context: CheckContext) -> Iterator[Finding]:
    """Revenue by series leaves out the deals for 'GTXPro', since the products have 'GTX Pro'."""
    joins = {join.link: join for join in _joins(context)}
    for link in dict.fromkeys([*joins, *_memberships(context)]):
        if not (unmatched := context.model.unmatched(link)):
            continue
        told = [said.values for said in context.model.corrections.every(DifferentValues)]
        apart = {one.value for one in unmatched if {one.value, one.nearly} in told}
        near = [one for one in unmatched if one.nearly and one.value not in apart]
        lost, amount = _lost(context, joins[link]) if link in joins else ([], None)
        if keys := {row[0] for row in lost}:
            near = [one for one in near if one.value in keys]
            fact = _how_many(context, link, lost, amount)
            yield _finding(fact, near, is_settled=keys <= apart)
        elif fact := _what_they_would_change(context, link, near):
            yield _finding(fact, near, is_settled=False)


def _what_they_would_change(
    context: CheckContext, link: ForeignKey, near: Sequence[Unmatched]
) -> str:
    """Where the lost records cannot be counted, the near spellings are tried instead."""
    if not (effect := context.effect(context.if_told(*(_as_meant(link, one) for one in near)))):
        return ""
    left_out = _left_out(context, link, _some([one.value for one in near]))
    return f"Some {_things(context, link.table)} {left_out}, which {effect}."


def _finding(fact: str, near: Sequence[Unmatched], *, is_settled: bool) -> Finding:
    if near := near[:_MAX_NAMED]:
        fact += f" That list has {_some([one.nearly for one in near], 'and')}."
    return Finding("note" if is_settled else "doubt", fact, offers=_offers(near))


def _joins(context: CheckContext) -> Iterator[_Join]:
    for select in context.query.selects():
        stored = {r.alias.lower(): r for r in context.query.relations(select) if r.table}
        pairs = links(context.query, select)
        for (one, key), (other, parent_key) in (*pairs, *(pair[::-1] for pair in pairs)):
            child, parent = stored.get(one), stored.get(other)
            if not (child and parent and child.table and parent.table):
                continue
            link = link_between(context, (child.table.name, key), (parent.table.name, parent_key))
            if link:
                yield _Join(select, link, child, parent)


def link_between(
    context: CheckContext, child: tuple[str, str], parent: tuple[str, str]
) -> ForeignKey | None:
    """A known link, or one that the query follows and the values bear out."""
    tables = [context.query.schema.table(name) for name, _ in (child, parent)]
    key, parent_key = (t and t.column(c) for t, (_, c) in zip(tables, (child, parent), strict=True))
    if not (key and parent_key):
        return None
    child, parent = (child[0], key.name), (parent[0], parent_key.name)
    if link := context.model.link_from(child):
        return link if (link.parent, *link.parent_columns) == parent else None
    held, keys = map(context.profile.column, (child, parent))
    is_a_list = child[0] != parent[0] and not keys.repeats and keys.kind in ("text", "integer")
    is_it = is_a_list and keys.complete and mostly_points_at(held, keys)
    return ForeignKey(child[0], child[1:], parent[0], parent[1:]) if is_it else None


def _memberships(context: CheckContext) -> Iterator[ForeignKey]:
    """The links that are followed by IN, by EXISTS or through a subquery."""
    for test in context.query.tree.find_all(exp.EQ, exp.In):
        inner = test.args.get("query")
        other = inner.unnest().selects[0] if inner else test.args.get("expression")
        refs = [ref for side in (test.this, other) if side and (ref := context.ref(side))]
        if refs[1:] and (
            link := link_between(context, *refs) or link_between(context, refs[1], refs[0])
        ):
            yield link


def _lost(context: CheckContext, join: _Join) -> tuple[Sequence[Row], Field | None]:
    """Each key with its rows and their amount, among the rows that the query asks for.

    Nothing where the list is there to pick rows, since a lost row may or may not have been picked.
    """
    query, select = context.query, join.select
    beyond = _reached(context, select, join.parent, join.child)
    own = [r for r in query.relations(select) if r.alias.lower() not in beyond]
    sides = (j for j in select.args.get("joins") or () if j.side)
    keeps_them = any(j.side != "LEFT" or j.this is join.parent.node for j in sides)
    if keeps_them or not _counts(context, join, beyond):
        return (), None
    if (terms := _own_terms(context, select, own, beyond)) is None:
        return (), None
    key = column_of(context, join.child, join.link.columns[0])
    unmatched = matches_nothing(context.database, join.link, context.text(key.args["table"]))
    value, field = _amount(context, select, beyond)
    rows = exp.select(key, "COUNT(*)", *([exp.Sum(this=value.copy())] if value else []))
    rows = rows.from_(own[0].node.copy()).group_by(key.copy()).order_by("2 DESC", "1")
    rows.set("joins", [exp.Join(this=r.node.copy(), kind="CROSS") for r in own[1:]])
    found = context.probe(rows.where(*terms, context.expression(unmatched)))
    return [row for row in found.rows if str(row[0]).strip()] if found else (), field


def _own_terms(
    context: CheckContext, select: exp.Select, own: Sequence[Relation], beyond: set[str]
) -> list[exp.Expr] | None:
    """The conditions on the records' side of the link. None if the other side picks rows."""
    terms = []
    for term in conditions(select):
        used = {owner.alias.lower() for owner in owners(context.query, term.find_all(exp.Column))}
        if not used & beyond:
            terms.append(term.copy())
        elif not (isinstance(term, exp.EQ) and len(used) == 2):
            return None
    by_alias = {relation.alias.lower(): relation for relation in own}
    for pair in links(context.query, select):  # USING has no term.
        if all(alias in by_alias for alias, _ in pair):
            one, other = (column_of(context, by_alias[alias], name) for alias, name in pair)
            terms.append(one.eq(other))
    return terms


def _reached(
    context: CheckContext, select: exp.Select, start: Relation, wall: Relation
) -> set[str]:
    """The aliases that are joined to `start` other than through `wall`."""
    pairs = [{one[0], other[0]} for one, other in links(context.query, select)]
    reached = [start.alias.lower()]
    for alias in reached:
        near = {other for pair in pairs if alias in pair for other in pair}
        reached += sorted(near - {*reached, wall.alias.lower()})
    return set(reached)


def _counts(context: CheckContext, join: _Join, beyond: set[str]) -> bool:
    """Whether the records are counted or shown. "Which products have sold?" loses no product."""
    columns = [c for output in join.select.selects for c in output.find_all(exp.Column)]
    shown = {owner.alias.lower() for owner in owners(context.query, columns)}
    totals = [call for call in aggregates(join.select) if not call.find(exp.Distinct)]
    return bool(shown - beyond or totals or join.select.is_star)


def _amount(
    context: CheckContext, select: exp.Select, beyond: set[str]
) -> tuple[exp.Expr | None, Field | None]:
    """What the query adds up, if the lost records have that themselves."""
    fields = context.result.shape.fields if context.result and context.result.shape else ()
    for total in aggregates(select, exp.Sum):
        columns = list(total.find_all(exp.Column))
        sources = {owner.alias.lower() for owner in owners(context.query, columns)}
        refs = {context.ref(column) for column in columns}
        field = next((f for f in fields if f.operation == "sum" and set(f.origins) == refs), None)
        if field and not sources & beyond:
            return total.this, field
    return None, None


def _how_many(
    context: CheckContext, link: ForeignKey, lost: Sequence[Row], amount: Field | None
) -> str:
    count = sum(int(row[1] or 0) for row in lost)
    noun = context.model.table(link.table).noun
    said = f"{count:,} {noun if count == 1 else pluralised(noun)}"
    if amount and (total := sum(row[2] for row in lost if isinstance(row[2], int | float))):
        figure, what = say(amount, total), amount.subject or "all"
        said += f", worth {figure}," if amount.unit == "money" else f", with {figure} in {what},"
    keys = _some([row[0] for row in lost])
    return f"{said} {_left_out(context, link, keys, is_one=count == 1)}."


def _left_out(context: CheckContext, link: ForeignKey, keys: str, *, is_one: bool = False) -> str:
    verb, its = ("is", "its") if is_one else ("are", "their")
    return (
        f"{verb} left out, as {its} {spoken(link.columns[0])} ({keys}) is not in the list of "
        f"{_things(context, link.parent)}"
    )


def _things(context: CheckContext, table: str) -> str:
    noun = context.model.table(table).noun
    return f"records in {table}" if noun == RECORD else pluralised(noun)


def _some(values: Sequence[Cell], conjunction: str = "or") -> str:
    named = [f"'{value}'" if isinstance(value, str) else str(value) for value in values]
    more = len(named) - _MAX_NAMED
    return listed([*named[:_MAX_NAMED], f"{more:,} more"] if more > 1 else named, conjunction)


def _as_meant(link: ForeignKey, key: Unmatched) -> SameValue:
    return SameValue("", ((link.table, link.columns[0]),), str(key.value), key.nearly or "")


def _offers(near: Sequence[Unmatched]) -> tuple[Offer, ...]:
    """Several spellings are offered together and one by one."""
    if not near:
        return ()
    pairs = [f"'{key.value}' as '{key.nearly}'" for key in near]
    same = [Offer(f"Treat {pair}, from now on", f"treat {pair}") for pair in pairs]
    if near[1:]:
        every = "; ".join(offer.note for offer in same)
        same.insert(0, Offer(f"Treat {listed(pairs)}, from now on", every))
    apart = "; ".join(f"'{key.value}' and '{key.nearly}' are different" for key in near)
    return (*same, Offer("Keep them apart", apart))
