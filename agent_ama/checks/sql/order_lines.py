"""Queries that take the lines of an order for orders, or an order's fields for a line's."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates, counts_rows
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.row_edits import Once, count_once
from agent_ama.checks.sql.rows_read import count_of_rows_read, mentions, readings
from agent_ama.checks.sql.tracing import (
    Stored,
    carry,
    choosing_columns,
    selects_under,
    stored_in,
    values_in,
)
from agent_ama.sources.query import Relation
from agent_ama.sources.schema import Lines, Table, with_key_on_every_line
from agent_ama.support.text import listed, plural, spoken


def _flat_lines(table: Table | None) -> Lines | None:
    """Only for a table that has the fields of both, as the file or one of its parts does."""
    return table.lines if table and not table.needs else None


def _of_a_line(columns: Iterable[Stored], lines: Lines) -> list[Stored]:
    own = (lines.key, *lines.once, *lines.repeated)
    return [c for c in columns if c.table.lines == lines and c.name not in own]


def _way_out(context: CheckContext, lines: Lines) -> str:
    if context.query.schema.table(lines.orders):
        return f" The table {lines.orders} has one row for each {lines.noun}."
    return ""


def _keys(draft: CheckContext, select: exp.Select, flat: Relation, lines: Lines) -> list[exp.Expr]:
    """What tells one order from another; nothing if that is out of the SELECT's reach."""
    columns = [column_of(draft, flat, name) for name in (lines.key, *lines.scope)]
    carried = [carry(draft, draft.twin(select), draft.twin(flat.node), key) for key in columns]
    return [key for key in carried if key] if all(carried) else []


def _written_key(context: CheckContext, lines: Lines) -> str:
    names = ", ".join(map(context.database.quote, (lines.key, *lines.scope)))
    return f"({names})" if lines.scope else names


def counted_lines(context: CheckContext) -> Iterator[Finding]:
    query = context.query
    for select in query.selects():
        sources = [r for each in selects_under(query, select) for r in query.relations(each)]
        for flat in sources:
            if not (lines := _flat_lines(flat.table)):
                continue
            counts = [c for c in aggregates(select, exp.Count) if _counts_lines(context, c, lines)]
            draft = context.draft()
            if not counts or not (keys := _keys(draft, select, flat, lines)):
                continue
            key = exp.Tuple(expressions=keys) if lines.scope else keys[0]
            for count in counts:
                draft.twin(count).set("this", exp.Distinct(expressions=[key.copy()]))
            rival = context.rival(draft)
            if effect := context.effect(rival):
                yield Finding(
                    "note",
                    f"Each {lines.noun} has a row for each of its lines. This counts lines, not "
                    f"{plural(lines.noun)}, which {effect}.",
                    f"A row is one line. To count {plural(lines.noun)}, use COUNT(DISTINCT "
                    f"{_written_key(context, lines)}).{_way_out(context, lines)}",
                    rival,
                )


def _counts_lines(context: CheckContext, count: exp.Expr, lines: Lines) -> bool:
    ref = context.ref(count.this) if count.this else None
    return counts_rows(count) or bool(ref and ref[1] in (lines.key, *lines.repeated))


def order_amounts(context: CheckContext) -> Iterator[Finding]:
    """An order's total, credited to a product or added once a line."""
    query = context.query
    for select in query.selects():
        for call in aggregates(select, exp.Sum, exp.Avg):
            values = list(stored_in(query, values_in(call)))
            amount = next(
                (v for v in values if v.table.lines and v.name in v.table.lines.amounts), None
            )
            lines = amount.table.lines if amount else None
            if not (amount and lines) or _of_a_line(values, lines) or call.find(exp.Distinct):
                continue
            whole = call.parent if isinstance(call.parent, exp.Filter) else call
            choosing = [*choosing_columns(query, select), *stored_in(query, [whole])]
            if splitting := _of_a_line(choosing, lines):
                yield from _credited(context, amount, splitting[0], lines)
            elif _flat_lines(amount.table) and amount.name in lines.repeated:
                yield from _added_for_each_line(context, select, call, amount, lines)


def _credited(
    context: CheckContext, amount: Stored, splitting: Stored, lines: Lines
) -> Iterator[Finding]:
    key, table = _written_key(context, lines), context.database.quote(splitting.table.name)
    shared = f"{key} IN (SELECT {key} FROM {table} GROUP BY 1 HAVING COUNT(*) > 1)"
    if not (lines.is_key_once and _flat_lines(splitting.table)):
        found = context.prober(count_of_rows_read(context.query, [splitting.relation], shared))
        if found and not found.rows[0][0]:
            return
    is_once = _flat_lines(amount.table) and amount.name in lines.once
    yield Finding(
        "doubt",
        f"The {spoken(amount.name)} is that of a whole {lines.noun}, yet all of it is credited to "
        f"the {spoken(splitting.name)} on {'its first line' if is_once else 'each of its lines'}.",
        f"{amount.name} belongs to the whole {lines.noun}. For a figure by {splitting.name}, add "
        "up the lines' own amounts.",
    )


def _added_for_each_line(
    context: CheckContext, select: exp.Select, call: exp.Expr, amount: Stored, lines: Lines
) -> Iterator[Finding]:
    draft = context.draft()
    if not (keys := _keys(draft, select, amount.relation, lines)):
        return
    same = [draft.twin(other).this for other in aggregates(select) if other == call]
    count_once(draft, draft.twin(select), [Once(term, keys) for term in same])
    rival = context.rival(draft)
    if effect := context.effect(rival):
        yield Finding(
            "doubt",
            f"Each {lines.noun}'s {spoken(amount.name)} is repeated on all its lines, and counts "
            f"once for each, which {effect}.",
            f"{amount.name} repeats on each line of its {lines.noun}. Take it once."
            f"{_way_out(context, lines)}",
            rival,
        )


def lost_lines(context: CheckContext) -> Iterator[Finding]:
    """A filter or a grouping on a field that only an order's first line has."""
    query, quote = context.query, context.database.quote
    for flat in readings(query):
        if not (flat.table and (lines := _flat_lines(flat.table))):
            continue
        own = (lines.key, *lines.once, *lines.repeated)
        of_lines = (column.name for column in flat.table.columns if column.name not in own)
        names = [name for name in lines.once if _decides(context, flat, name, lines)]
        if lines.is_key_once and _decides(context, flat, lines.key, lines):
            names.append(lines.key)
        if not names or not any(any(mentions(query, flat, name)) for name in of_lines):
            continue
        order = _written_key(context, lines)
        filled = ", ".join(
            f"ANY_VALUE({quote(name)}) OVER (PARTITION BY {order}) AS {quote(name)}"
            for name in names
        )
        table, key = quote(flat.table.name), quote(lines.key)
        keyed = with_key_on_every_line(table, key, is_key_once=lines.is_key_once)
        whole = f"SELECT * REPLACE ({filled}) FROM {keyed}"
        draft = context.draft()
        alias = exp.to_identifier(flat.alias, quoted=True)
        subquery = exp.Subquery(this=context.expression(whole), alias=exp.TableAlias(this=alias))
        draft.twin(flat.node).replace(subquery)
        rival = context.rival(draft)
        if effect := context.effect(rival):
            fields = listed([spoken(name) for name in names])
            yield Finding(
                "doubt",
                f"Only the first line of each {lines.noun} gives its {fields}, so its other lines "
                f"are taken to have none, which {effect}.",
                f"{listed(names)} is blank after the first line of each {lines.noun}. Look it up "
                f"by {listed((lines.key, *lines.scope))}.{_way_out(context, lines)}",
                rival,
            )


def _decides(context: CheckContext, flat: Relation, name: str, lines: Lines) -> bool:
    """Whether the field is used, and never in a way that counts on its standing only once."""
    uses = [use for use in mentions(context.query, flat, name) if isinstance(use, exp.Column)]
    is_counted = any(isinstance(use.parent, exp.Count | exp.Distinct) for use in uses)
    is_added = name in lines.amounts and any(use.find_ancestor(exp.Sum, exp.Avg) for use in uses)
    return bool(uses) and not is_counted and not is_added
