"""Things with nothing to join to, which an inner join drops and a LEFT JOIN can count as one."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import (
    aggregates,
    conditions,
    counts_rows,
    group_keys,
    links,
    loose_relations,
    owners,
    thing,
    things,
)
from agent_ama.checks.sql.join_edits import add_joins, column_of
from agent_ama.sources.query import Query, Relation, conjuncts, within


def counted_none(context: CheckContext) -> Iterator[Finding]:
    """COUNT(*) over a LEFT JOIN gives 1 for a customer with no orders."""
    query = context.query
    for select in query.selects():
        counts = list(filter(counts_rows, aggregates(select)))
        relations = query.relations(select)
        if not counts or len(relations) < 2:
            continue
        where = select.args.get("where")
        filtered = {r.alias for r in owners(query, where.find_all(exp.Column))} if where else set()
        for many in loose_relations(context, select, relations[:1])[:1]:
            link = _link_column(context, select, many)
            join = many.node.parent
            if not (link and join and join.text("side") == "LEFT") or many.alias in filtered:
                continue
            meant = f"COUNT({context.text(link)})"
            rival = context.rival_with((count, meant) for count in counts)
            if effect := context.effect(rival):
                yield Finding(
                    "doubt" if select.args.get("group") else "note",
                    f"Each {thing(query, relations[0])} with no {things(query, many)} "
                    f"counts as 1, which {effect}.",
                    f"COUNT(*) also counts the unmatched rows of a LEFT JOIN. Use {meant}.",
                    rival,
                )


def _link_column(context: CheckContext, select: exp.Select, joined: Relation) -> exp.Column | None:
    """A column of a joined relation that is blank just where the join found no match."""
    places = [place for pair in links(context.query, select) for place in pair]
    name = next((name for alias, name in places if alias == joined.alias.lower()), None)
    return column_of(context, joined, name) if name else None


def dropped_rows(context: CheckContext) -> Iterator[Finding]:
    """The customer with the fewest orders is one that the join to the orders has lost."""
    query = context.query
    for select in query.selects():
        joins = select.args.get("joins") or ()
        totals = aggregates(select, exp.Count, exp.Sum)
        if not (totals and select.args.get("group")) or any(map(_is_special, joins)):
            continue
        is_decisive = _is_one_of_its_totals(query, select, _low_ends(query))
        is_averaged = _is_one_of_its_totals(
            query, select, [call.this for call in query.tree.find_all(exp.Avg)]
        )
        is_a_plain_count = (
            select is query.tree
            and bool(joins)
            and any(isinstance(total, exp.Count) for total in totals)
            and not (select.args.get("having") or select.args.get("limit"))
        )
        if not (is_decisive or is_averaged or is_a_plain_count):
            continue
        draft = context.draft()
        found = _keep_unmatched(draft, draft.twin(select))
        if not found or _shows_every_group(context, select):
            continue
        one, many, is_filtered = found
        # An average over those who have some is a fair question, unless it sets out from all.
        has_parent = len(draft.query.relations(draft.twin(select))) == len(query.relations(select))
        is_doubtful = is_decisive or (is_averaged and has_parent and not is_filtered)
        outer = select.find_ancestor(exp.Having)
        if outer and outer.parent_select and outer.parent_select.args.get("group"):
            # HAVING COUNT(*) = (the least count) needs its own zeros to match that one.
            _keep_unmatched(draft, draft.twin(outer.parent_select))
        rival = context.rival(draft)
        if effect := context.effect(rival):
            fact = f"{one.capitalize()} with no {many} are left out, which {effect}."
            advice = f"If {one} with none should count as 0, start from them and use LEFT JOIN."
            if is_doubtful:
                yield Finding("doubt", fact, advice, rival)
            else:
                yield Finding("note", fact, rival=rival)


def _shows_every_group(context: CheckContext, select: exp.Select) -> bool:
    """Counting the groups of one table is far quicker than joining again."""
    query, result = context.query, context.result
    keys = group_keys(query, select)
    is_plain = select is query.tree and select.args.get("joins") and len(keys) == 1
    ref = query.column_ref(keys[0]) if is_plain and isinstance(keys[0], exp.Column) else None
    # The values of a link do not show which of its parents are lacking.
    if not (result and ref) or any(
        (fk.table, *fk.columns) == ref for fk in context.profile.foreign_keys
    ):
        return False
    table, column = map(context.database.quote, ref)
    groups = context.prober(f"SELECT COUNT(*) FROM (SELECT DISTINCT {column} FROM {table}) AS t")
    return groups is not None and groups.rows[0][0] == result.total_rows


def _is_special(join: exp.Join) -> bool:
    return bool(join.side or join.method or join.is_semi_or_anti_join)


def _low_ends(query: Query) -> list[exp.Expr]:
    """The values of which the query takes the least, or the low end."""
    uses: list[exp.Expr] = [node.this for node in query.tree.find_all(exp.Min, exp.LT, exp.LTE)]
    for order in query.tree.find_all(exp.Order):
        first = order.expressions[0]
        is_cut = order.parent and order.parent.args.get("limit")
        if is_cut and not first.args.get("desc") and not query.is_optional(first.this):
            uses.append(first.this)
    return uses


def _is_one_of_its_totals(query: Query, select: exp.Select, uses: Sequence[exp.Expr]) -> bool:
    totals = aggregates(select, exp.Count, exp.Sum)
    return any(query.source(use) is total for use in uses for total in totals)


def _keep_unmatched(draft: CheckContext, select: exp.Select) -> tuple[str, str, bool] | None:
    """Start from what is grouped by, and make the rest optional.

    Returns both their names, and whether only some rows of the rest are taken.
    """
    query = draft.query
    add_joins(draft, select, ())
    _group_by_parent(draft, select)
    relations = query.relations(select)
    grouped = owners(query, (c for k in group_keys(query, select) for c in k.find_all(exp.Column)))
    if not all(relation.table or relation.subquery for relation in relations):
        return None
    for one in grouped:
        optional = loose_relations(draft, select, [one])
        aliases = {relation.alias for relation in optional}
        if not optional or any(relation.alias in aliases for relation in grouped):
            continue
        matches = [_link_column(draft, select, relation) for relation in optional]
        order = _join_order(query, select, one)
        if not all(matches) or not order or _all_are_matched(draft, select):
            return None
        terms = _aliases_by_term(draft, select)
        _count_only_matches(select, [match for match in matches if match], aliases)
        is_filtered = any(len(used) == 1 and used <= aliases for _, used in terms) or any(
            relation.subquery.find(exp.Where) for relation in optional if relation.subquery
        )
        _join_again(select, order, aliases, terms)
        many = things(query, next(relation for relation in order if relation.alias in aliases))
        if is_filtered or len(optional) > 1:
            many = "matching " + many.removeprefix("matching ")
        return things(query, one), many, is_filtered
    return None


def _group_by_parent(draft: CheckContext, select: exp.Select) -> None:
    """GROUP BY orders.customer_id becomes GROUP BY customers.id."""
    query = draft.query
    for key in group_keys(query, select):
        ref = query.column_ref(key) if isinstance(key, exp.Column) else None
        fk = next((fk for fk in draft.profile.foreign_keys if (fk.table, *fk.columns) == ref), None)
        if not fk or fk.parent == fk.table or key.parent_select is not select:
            continue
        if not any(r.table and r.table.name == fk.parent for r in query.relations(select)):
            add_joins(draft, select, [fk])
            select.args["joins"][-1].set("side", None)
        parent = next(r for r in query.relations(select) if r.table and r.table.name == fk.parent)
        for column in [column for column in within(select, exp.Column) if column == key]:
            if column.find_ancestor(exp.AggFunc, exp.Join, exp.Where, exp.Select) is select:
                column.replace(column_of(draft, parent, fk.parent_columns[0]))


def _all_are_matched(context: CheckContext, select: exp.Select) -> bool:
    """Whether the profile already shows it, for the plain join of two tables."""
    terms = conditions(select)
    if len(terms) != 1 or not isinstance(terms[0], exp.EQ):
        return False
    one, other = context.column(terms[0].this), context.column(terms[0].expression)
    parent, child = (other, one) if one.repeats else (one, other)
    return parent.complete and not parent.repeats and set(parent.values) <= set(child.values)


def _join_order(query: Query, select: exp.Select, first: Relation) -> list[Relation]:
    """Each relation after one that it is linked to; nothing if they are not all linked."""
    pairs = [{one[0], other[0]} for one, other in links(query, select)]
    waiting = {r.alias.lower(): r for r in query.relations(select) if r.node is not first.node}
    order = [first]
    for reached in order:
        linked = [alias for alias in waiting if {alias, reached.alias.lower()} in pairs]
        order += [waiting.pop(alias) for alias in linked]
    return [] if waiting else order


def _aliases_by_term(draft: CheckContext, select: exp.Select) -> list[tuple[exp.Expr, set[str]]]:
    """Every condition, with USING written out, and the relations that it speaks of."""
    query = draft.query
    relations = {relation.alias.lower(): relation for relation in query.relations(select)}
    aliases = {relation.alias for relation in relations.values()}
    terms = [
        (term, aliases & {owner.alias for owner in owners(query, term.find_all(exp.Column))})
        for term in conditions(select)
    ]
    using = {n.name.lower() for join in select.args["joins"] for n in join.args.get("using") or ()}
    for pair in links(query, select):
        if pair[0][1] in using and all(alias in relations for alias, _ in pair):
            one, other = (column_of(draft, relations[alias], name) for alias, name in pair)
            terms.append((one.eq(other), {relations[alias].alias for alias, _ in pair}))
    return terms


def _count_only_matches(
    select: exp.Select, matches: Sequence[exp.Column], optional: set[str]
) -> None:
    is_matched = exp.and_(*(match.is_(exp.null()).not_() for match in matches))
    for call in aggregates(select):
        value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
        is_blank_anyway = isinstance(value, exp.Column) and value.table in optional
        if counts_rows(call):
            value, is_blank_anyway = matches[0].copy(), True
            call.set("this", value)
        if value and (matches[1:] or not is_blank_anyway):
            value.replace(exp.case().when(is_matched, value.copy()))
        if isinstance(call, exp.Sum) and not isinstance(call.parent, exp.Filter):
            call.replace(exp.Coalesce(this=call.copy(), expressions=[exp.Literal.number(0)]))


def _join_again(
    select: exp.Select,
    order: Sequence[Relation],
    optional: set[str],
    terms: Sequence[tuple[exp.Expr, set[str]]],
) -> None:
    """Each condition goes with the last relation that it speaks of."""
    position = {relation.alias: at for at, relation in enumerate(order)}
    placed: list[list[exp.Expr]] = [[] for _ in order]
    for term, used in terms:
        placed[max((position[alias] for alias in used), default=0)] += conjuncts(term)
    joins = [
        exp.Join(this=r.node, on=exp.and_(*on), side="LEFT" if r.alias in optional else None)
        for r, on in zip(order[1:], placed[1:], strict=True)
    ]
    select.set("from_", exp.From(this=order[0].node))
    select.set("joins", joins)
    select.set("where", exp.Where(this=exp.and_(*placed[0])) if placed[0] else None)
