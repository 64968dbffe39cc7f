"""Counts and sums that add up the wrong rows. Each suspicion is confirmed against the data."""

import re
from collections.abc import Iterator
from functools import partial, reduce

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.join_edits import identifier
from agent_ama.sources.query import Query, Relation, within
from agent_ama.support.text import fold, name_key, singular, spoken, stems

_COUNTED = re.compile(r"\b(?:how many|number of|count of|count the|most|fewest)((?: \w+){1,4})")
# "How many tracks were sold?" may well count a track each time.
_COULD_MEAN_UNITS = re.compile(
    r"\b(sold|sell|bought|buy|purchased?|(were|was|been|did \w+|have we) \w+ed|in total|times)\b",
    re.IGNORECASE,
)
_PER_GROUP = re.compile(r"\b(each|per|every|by)\b", re.IGNORECASE)


def ungrouped_total(context: CheckContext) -> Iterator[Finding]:
    """`SELECT country, COUNT(*)` with no GROUP BY pins the grand total on one country."""
    for select in context.query.selects():
        totals = [t for t in _totals(select) if t.find_ancestor(exp.Where, exp.Select) is select]
        bare = [
            o.unalias()
            for o in select.selects
            if isinstance(o.unalias(), exp.Column) and not o.is_star
        ]
        if select.args.get("group") or not totals or not bare:
            continue
        distinct = _bare_copy(select).select(*bare, append=False).distinct().limit(2)
        if not ((found := context.probe(distinct)) and len(found.rows) > 1):
            continue
        hint = f"{context.text(bare[0])} stands beside a total with no GROUP BY."
        caveat = f"The total covers all rows, not only the {spoken(bare[0].name)} shown beside it."
        if _PER_GROUP.search(context.brief.question):
            edit = partial(select.group_by, *(column.copy() for column in bare), copy=False)
            yield context.repair(edit, hint, caveat)
        else:
            yield Finding("doubt", hint, caveat)


def inflated_count(context: CheckContext) -> Iterator[Finding]:
    """Customers, say, counted over a join that repeats each customer."""
    query, select = context.query, context.query.tree
    if not isinstance(select, exp.Select) or not select.args.get("joins"):
        return
    counts = [total for total in _totals(select) if isinstance(total, exp.Count)]
    if len(set(counts)) != 1 or counts[0].find(exp.Distinct, exp.Case):
        return
    if not (relation := _thing_counted(context, select)):
        return
    group = select.args.get("group")
    keys = [query.definition(key) for key in group.expressions] if group else []
    # Grouped by that very table, the count is of something else, whatever the question says.
    if any(
        _is_from(query, column, relation) for key in keys for column in key.find_all(exp.Column)
    ):
        return
    if (key := _row_key(context, relation)) and _repeats(context, select, key):
        distinct = exp.Count(this=exp.Distinct(expressions=[key]))
        hint = f"The join repeats rows. Use {context.text(distinct)}."
        caveat = f"Some rows of {relation.node.name} are counted more than once."
        if _COULD_MEAN_UNITS.search(context.brief.question):
            yield Finding("nudge", f"{hint} Keep yours if each repeat should count.", caveat)
        else:
            yield context.repair(lambda: [c.replace(distinct.copy()) for c in counts], hint, caveat)


def _thing_counted(context: CheckContext, select: exp.Select) -> Relation | None:
    """The table that the question asks to count."""
    question = fold(context.brief.question)
    for match in context.brief.matches:  # "How many Acme Stores orders?" counts no stores.
        question = question.replace(f"{fold(match.words)} ", "")
    if len(asked := _COUNTED.findall(question)) != 1:
        return None
    words = asked[0].split()
    relations = {name_key(s.table.name): s for s in context.query.relations(select) if s.table}
    # It ends at the first plural ("customer orders" are orders), unless another table follows.
    end = next((i + 1 for i, word in enumerate(words) if singular(word) != word), 0)
    if words[end:] and name_key(words[end]) in relations:
        return None
    phrases = (name_key(" ".join(words[start:end])) for start in range(end))
    return next((relations[phrase] for phrase in phrases if phrase in relations), None)


def _is_from(query: Query, column: exp.Column, relation: Relation) -> bool:
    owner = query.owner(column)
    return bool(owner and owner.node is relation.node)


def inflated_sum(context: CheckContext) -> Iterator[Finding]:
    query = context.query
    for select in query.selects():
        for total in _totals(select) if select.args.get("joins") else ():
            if isinstance(total, exp.Count) or total.find(
                exp.Distinct, exp.Case, exp.Predicate, exp.If
            ):
                continue
            owners = {o.alias: o for c in total.find_all(exp.Column) if (o := query.owner(c))}
            if len(owners) != 1:
                continue
            (relation,) = owners.values()
            if (
                relation.table
                and (key := _row_key(context, relation))
                and _repeats(context, select, key)
            ):
                # Starting from sales and looking up each one's price repeats prices on purpose.
                looked_up = relation.node is not query.relations(select)[0].node
                yield Finding(
                    "nudge" if looked_up and "price" in stems(context.text(total)) else "doubt",
                    f"The join repeats rows of {relation.table.name}, which inflates "
                    f"{context.text(total)}. Filter with IN (SELECT ...) instead of joining.",
                    f"Some rows of {relation.table.name} are added in more than once.",
                )


def _totals(select: exp.Select) -> list[exp.Expr]:
    found = within(select, exp.Sum, exp.Avg, exp.Count)
    return [total for total in found if not isinstance(total.parent, exp.Window)]


def _row_key(context: CheckContext, relation: Relation) -> exp.Expr | None:
    assert relation.table
    referenced = (
        fk.parent_columns for fk in context.profile.foreign_keys if fk.parent == relation.table.name
    )
    names = relation.table.primary_key or next(referenced, ())
    alias = identifier(context, relation.alias)
    columns: list[exp.Expr] = [exp.column(identifier(context, name), alias) for name in names]
    bar = exp.Literal.string("|")
    parts = [part for column in columns for part in (bar, column)][1:]
    return reduce(lambda a, b: exp.DPipe(this=a, expression=b.copy()), parts) if parts else None


def _repeats(context: CheckContext, select: exp.Select, key: exp.Expr) -> bool:
    """Whether any one group of `select` holds the same row twice."""
    text = context.text(key)
    twice = context.expression(f"COUNT({text}) > COUNT(DISTINCT {text})")
    bare = _bare_copy(select)
    if not bare.args.get("group"):
        bare.select(exp.Count(this=exp.Star()), append=False, copy=False)
    found = context.probe(bare.having(twice).limit(1))
    return bool(found and found.rows)


def _bare_copy(select: exp.Select) -> exp.Select:
    copy = select.copy()
    for clause in ("having", "order", "limit", "offset"):
        copy.set(clause, None)
    return copy
