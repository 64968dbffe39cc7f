"""What one row of a SELECT stands for, as far as keys tell: which rows its joins can repeat."""

from collections.abc import Iterable, Sequence

from sqlglot import exp

from agent_ama.checks.sql.context import CheckContext
from agent_ama.meaning.rows import merges_rows
from agent_ama.sources.query import Query, Relation, conjuncts, within
from agent_ama.support.text import plural, singular, spoken

Place = tuple[str, str]
"""A relation's alias and one of its columns, both in lower case."""


def aggregates(select: exp.Select, *kinds: type[exp.AggFunc]) -> list[exp.AggFunc]:
    """Those that merge its rows, which one with OVER does not."""
    found = []
    for call in within(select, *(kinds or (exp.AggFunc,))):
        whole: exp.Expr = call
        while isinstance(whole.parent, exp.Filter | exp.IgnoreNulls):
            whole = whole.parent
        if not (isinstance(whole.parent, exp.Window) and whole.arg_key == "this"):
            found.append(call)
    return found


def group_keys(query: Query, select: exp.Select) -> list[exp.Expr]:
    group = select.args.get("group")
    if group and group.args.get("all") and not group.expressions:
        return [output.unalias() for output in select.selects if not output.find(exp.AggFunc)]
    return [query.meaning(key) for key in group.expressions] if group else []


def counts_rows(call: exp.Expr) -> bool:
    """COUNT(*) or COUNT(1)."""
    return isinstance(call, exp.Count) and not call.find(exp.Column, exp.Distinct)


def owners(query: Query, columns: Iterable[exp.Column]) -> list[Relation]:
    found = (query.owner(column) for column in columns)
    return list({id(owner.node): owner for owner in found if owner}.values())


def place_of(query: Query, node: exp.Expr) -> Place | None:
    owner = query.owner(node) if isinstance(node, exp.Column) else None
    return (owner.alias.lower(), node.name.lower()) if owner else None


def conditions(select: exp.Select) -> list[exp.Expr]:
    """The terms of its ON and WHERE clauses."""
    clauses = [join.args.get("on") for join in select.args.get("joins") or ()]
    return [term for clause in (*clauses, select.args.get("where")) for term in conjuncts(clause)]


def links(query: Query, select: exp.Select) -> list[tuple[Place, Place]]:
    """The pairs of columns that its joins hold equal."""
    found = []
    for term in conditions(select):
        if isinstance(term, exp.EQ):
            one, other = place_of(query, term.this), place_of(query, term.expression)
            if one and other:
                found.append((one, other))
    relations = query.relations(select)
    for position, join in enumerate(select.args.get("joins") or (), 1):
        joined = relations[position]
        names = [name.name for name in join.args.get("using") or ()]
        if join.method == "NATURAL" and joined.table:
            names = [column.name for column in joined.table.columns]
        for name in map(str.lower, names):
            holders = [relation for relation in relations[:position] if relation.has(name)]
            found += [((r.alias.lower(), name), (joined.alias.lower(), name)) for r in holders[:1]]
    return found


def unique_keys(context: CheckContext, relation: Relation) -> list[tuple[str, ...]]:
    """Sets of columns that pick out one of its rows. With a single row, the empty set does."""
    if table := relation.table:
        held = {c.name: context.profile.column((table.name, c.name)) for c in table.columns}
        keys = [table.primary_key] if table.primary_key else []
        keys += [
            fk.parent_columns
            for fk in context.profile.foreign_keys
            if fk.parent == table.name
            and not any(held[name].repeats for name in fk.parent_columns if name in held)
        ]
        return keys + [(name,) for name, column in held.items() if column.is_unique]
    select = relation.subquery
    if not isinstance(select, exp.Select):
        return []
    if not merges_rows(select):
        inner = context.query.relations(select)
        keys = unique_keys(context, inner[0]) if len(inner) == 1 else []
        return [key for key in keys if all(map(relation.has, key))] if inner else [()]
    names = {output.unalias(): output.alias_or_name for output in select.selects}
    parts = list(names) if select.args.get("distinct") else group_keys(context.query, select)
    return [tuple(names[part] for part in parts)] if all(part in names for part in parts) else []


def loose_relations(
    context: CheckContext,
    select: exp.Select,
    rows: Sequence[Relation] = (),
    values: Sequence[exp.Expr] = (),
) -> list[Relation]:
    """The relations that may still give several rows, once these rows and values are settled."""
    query = context.query
    pinned = [
        term.this
        for term in conditions(select)
        if isinstance(term, exp.EQ) and isinstance(term.expression, exp.Literal)
    ]
    known = {place for node in (*values, *pinned) if (place := place_of(query, node))}
    settled = {relation.alias.lower() for relation in rows}
    joins = select.args.get("joins") or ()
    settled |= {join.this.alias_or_name.lower() for join in joins if join.is_semi_or_anti_join}
    pairs = links(query, select)
    pairs += [(other, one) for one, other in pairs]
    keys = {r.alias.lower(): unique_keys(context, r) for r in query.relations(select)}
    while True:
        size = len(known) + len(settled)
        known |= {other for one, other in pairs if one in known or one[0] in settled}
        for alias, choices in keys.items():
            if any(all((alias, name.lower()) in known for name in key) for key in choices):
                settled.add(alias)
        if len(known) + len(settled) == size:
            return [r for r in query.relations(select) if r.alias.lower() not in settled]


def repetition(
    context: CheckContext, select: exp.Select, columns: Sequence[exp.Column]
) -> tuple[Relation, Relation] | None:
    """The relation that these columns come from, and one for each of whose rows it may recur."""
    query = context.query
    sources = owners(query, columns)
    if not sources or any(source.node.parent_select is not select for source in sources):
        return None
    if loose := loose_relations(context, select, sources, group_keys(query, select)):
        return sources[0], loose[0]
    inner = sources[0].subquery
    if len(sources) > 1 or not isinstance(inner, exp.Select) or merges_rows(inner):
        return None
    outputs = [query.output_of(sources[0], column.name) for column in columns]
    if any(output is None or output.find(exp.Window, exp.Select) for output in outputs):
        return None
    behind = [column for output in outputs if output for column in output.find_all(exp.Column)]
    return repetition(context, inner, behind)


def things(query: Query, relation: Relation) -> str:
    """What its rows are called: "orders"."""
    inner = relation.subquery
    if isinstance(inner, exp.Select) and not merges_rows(inner):
        sources = query.relations(inner)
        if len(sources) == 1:
            return things(query, sources[0])
    if not relation.table:
        return "matching rows"
    words = spoken(relation.table.bare_name).split()
    return f"{words[0]} {plural(words[1])}" if len(words) == 2 else plural(relation.table.name)


def thing(query: Query, relation: Relation) -> str:
    """What one of its rows is called: "order"."""
    if relation.table:
        return singular(spoken(relation.table.bare_name))
    return singular(things(query, relation).removeprefix("matching "))
