"""Sums of amounts that do not belong together: of several currencies or units, or of both signs."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.tracing import (
    Stored,
    carry,
    choosing_columns,
    first_group,
    stored_in,
    values_in,
)
from agent_ama.events import Row
from agent_ama.profile.offsets import Offset, offset_in
from agent_ama.profile.signs import NOTABLE_SHARE, Netting, netting, netting_in
from agent_ama.profile.units import UnitColumn, lacks_its_currency, unit_columns, units_of
from agent_ama.sources.schema import Table
from agent_ama.support.text import counted, spoken, stems
from agent_ama.vocabulary.column_words import CONVERTING
from agent_ama.wording.cells import show_number

_SAME_AMOUNT = (exp.Neg, exp.Abs, exp.Paren, exp.Coalesce, exp.Cast, exp.Round)


def mixed_units(context: CheckContext) -> Iterator[Finding]:
    query = context.query
    said: set[str] = set()
    for select in query.selects():
        for call in aggregates(select, exp.Sum, exp.Avg):
            whole = call.parent if isinstance(call.parent, exp.Filter) else call
            used = [stored.name for stored in stored_in(query, [whole], past_merges=True)]
            for amount in stored_in(query, values_in(call), past_merges=True):
                for unit, value in _units(context, amount):
                    if unit.name in {*used, *said} or _is_converted(call, unit, used):
                        continue
                    if finding := _mixing(context, select, amount, unit.name, value):
                        said.add(unit.name)
                        yield finding


def _is_converted(call: exp.Expr, unit: UnitColumn, used: Sequence[str]) -> bool:
    if unit.kind == "unit":  # A quantity times a price is money, whatever the quantity was of.
        return bool(call.find(exp.Mul, exp.Div))
    return unit.kind == "currency" and any(stems(name) & CONVERTING for name in used)


def _units(context: CheckContext, amount: Stored) -> Iterator[tuple[UnitColumn, exp.Expr]]:
    """The columns with its unit, and how to read each. A line's currency is its order's."""
    profile, quote = context.profile, context.database.quote
    own = units_of(profile, amount.table, amount.name)
    yield from ((unit, column_of(context, amount.relation, unit.name)) for unit in own)
    for fk in profile.foreign_keys if lacks_its_currency(amount.name) and not own else ():
        parent = profile.schema.table(fk.parent)
        if fk.table != amount.table.name or len(fk.columns) != 1 or not parent:
            continue
        for unit in (each for each in unit_columns(profile, parent) if each.kind == "currency"):
            link = context.text(column_of(context, amount.relation, fk.columns[0]))
            lookup = (
                f"(SELECT MIN(its.{quote(unit.name)}) FROM {quote(parent.name)} AS its "
                f"WHERE its.{quote(fk.parent_columns[0])} = {link})"
            )
            yield unit, context.expression(lookup)


def _mixing(
    context: CheckContext, select: exp.Select, amount: Stored, name: str, unit: exp.Expr
) -> Finding | None:
    draft = context.draft()
    carried = carry(draft, draft.twin(select), draft.twin(amount.relation.node), unit.copy())
    if not carried:
        return None
    rival = None
    if select is context.query.tree and isinstance(unit, exp.Column):
        rival = context.text(_by_unit(draft.twin(select), carried)) if context.is_editable else None
    text = exp.Nullif(this=exp.Trim(this=exp.cast(carried, "text")), expression=exp.convert(""))
    ends: list[exp.Expr] = [exp.Min(this=text.copy()), exp.Max(this=text.copy())]
    lowest, highest = (kind(this=exp.Lower(this=text.copy())) for kind in (exp.Min, exp.Max))
    if not (found := first_group(draft, draft.twin(select), ends, lowest.neq(highest))):
        return None
    examples = "" if context.reads_secrets else f", such as {found[0]} and {found[1]}"
    return Finding(
        "doubt",
        f"This adds up {spoken(amount.name)} across rows that differ in {spoken(name)}{examples}, "
        "as if they were alike.",
        f"Rows differ in {name}. Group by it, or keep to one, before adding up {amount.name}.",
        rival,
    )


def _by_unit(select: exp.Select, unit: exp.Expr) -> exp.Select:
    """The unit comes last, so that positions in GROUP BY and ORDER BY keep their meaning."""
    grouped = select.select(unit.copy())
    group = grouped.args.get("group")
    return grouped if group and group.args.get("all") else grouped.group_by(unit.copy())


def netted_amounts(context: CheckContext) -> Iterator[Finding]:
    query = context.query
    for select in query.selects():
        for call in dict.fromkeys(aggregates(select, exp.Sum)):
            term = call.this
            while isinstance(term, _SAME_AMOUNT):
                term = term.this
            ref = context.ref(term)
            table = query.schema.table(ref[0]) if ref else None
            if not (ref and table) or isinstance(call.parent, exp.Filter):
                continue
            found = netting(context.profile, table, ref[1])
            later = () if found else _of_the_other_sign(context, table, ref[1])
            found = found or _netting_later(context, table, ref[1], later)
            first = context.profile.held(table, ref[1]).sample
            if found:
                yield from _netting(context, select, call, term, found.kind)
            elif later or any(isinstance(cell, int | float) and cell < 0 for cell in first):
                offset = offset_in(context.profile, table, ref[1], context.prober)
                yield from _offsetting(context, select, term, offset) if offset else ()


def _texts_of(context: CheckContext, table: Table) -> list[str]:
    return [c.name for c in table.columns if context.profile.held(table, c.name).kind == "text"]


def _of_the_other_sign(context: CheckContext, table: Table, amount: str) -> Sequence[Row]:
    """In a table that is sorted by kind, the first rows all have one sign."""
    profile, quote = context.profile, context.database.quote
    held = profile.held(table, amount)
    signs = {cell > 0 for cell in held.sample if cell and not isinstance(cell, str)}
    if held.complete or len(signs) != 1 or not lacks_its_currency(amount):
        return ()
    names = _texts_of(context, table)
    others = context.prober(
        f"SELECT {', '.join(map(quote, [amount, *names]))} FROM {quote(table.name)} "
        f"WHERE {quote(amount)} {'<' if True in signs else '>'} 0 LIMIT {len(held.sample)}"
    )
    return others.rows if others else ()


def _netting_later(
    context: CheckContext, table: Table, amount: str, later: Sequence[Row]
) -> Netting | None:
    if not later:
        return None
    profile, names = context.profile, _texts_of(context, table)
    amounts, *kinds = zip(*later, strict=True)
    first = (profile.held(table, name).sample for name in names)
    both = {name: (*a, *b) for name, a, b in zip(names, first, kinds, strict=True)}
    return netting_in((*profile.held(table, amount).sample, *amounts), both)


def _offsetting(
    context: CheckContext, select: exp.Select, term: exp.Expr, offset: Offset
) -> Iterator[Finding]:
    """Unless the query picks or groups by that name, and so has them in view."""
    query, draft = context.query, context.draft()
    amount = next(stored_in(query, [term]), None)
    if not amount or any(one.name == offset.column for one in choosing_columns(query, select)):
        return
    name = column_of(context, amount.relation, offset.column)
    if not (carried := carry(draft, draft.twin(select), draft.twin(amount.relation.node), name)):
        return
    test = f"{context.text(carried)} = {context.database.literal(offset.value)}"
    own = context.expression(f"SUM(CASE WHEN {test} THEN {context.text(term)} END)")
    if first_group(draft, draft.twin(select), [own], own.copy() < 0):
        yield Finding(
            "note",
            f"The sum of {context.words(term)} is lowered by rows whose {spoken(offset.column)} "
            f"is '{offset.value}', which are only ever negative. The data has "
            f"{counted(offset.rows, 'such row')}, worth {show_number(offset.total)}.",
        )


def _netting(
    context: CheckContext, select: exp.Select, call: exp.Expr, term: exp.Expr, kind: str | None
) -> Iterator[Finding]:
    draft, amount = context.draft(), context.text(term)
    up, down = (f"SUM(CASE WHEN {amount} {sign} 0 THEN ABS({amount}) END)" for sign in "><")
    test = f"{up} > {NOTABLE_SHARE} * {down} AND {down} > {NOTABLE_SHARE} * {up}"
    sides = [context.expression(up), context.expression(down)]
    if not (found := first_group(draft, draft.twin(select), sides, context.expression(test))):
        return
    words = context.words(term)
    positive, negative = map(show_number, found)
    sides_said = f"{positive} in positive rows and {negative} in negative ones"
    if select.args.get("group") or context.reads_secrets:
        sides_said = "positive and negative rows"
    verb = "adds together" if call.find(exp.Abs) else "is the net of"
    apart = f" The {spoken(kind)} tells them apart." if kind else ""
    yield Finding("note", f"The sum of {words} {verb} {sides_said}.{apart}")
