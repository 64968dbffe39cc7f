"""Results that are true but do not say who or what they are about. These checks only add names."""

import re
from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from agent_ama.checks.finding import CheckContext, Finding
from agent_ama.checks.sql.join_edits import add_joins, identifier
from agent_ama.sources.query import Relation
from agent_ama.sources.schema import ForeignKey, Table
from agent_ama.support.text import NAMING_WORDS, is_own_name, spoken, stems


def nameless_extreme(context: CheckContext) -> Iterator[Finding]:
    """The question is "which is the longest?" and the query returns only the length."""
    query, select = context.query, context.query.tree
    asks_which = re.match(r"\W*(which|who)\b", context.brief.question, re.IGNORECASE)
    if not (asks_which and context.repairable and isinstance(select, exp.Select)):
        return
    extreme = select.selects[0].unalias()
    plain = len(select.selects) == 1 and not any(map(select.args.get, ("group", "having", "order")))
    if not (
        plain and isinstance(extreme, exp.Max | exp.Min) and isinstance(extreme.this, exp.Column)
    ):
        return
    owner = query.owner(extreme.this)
    if owner and owner.table and (labels := _labels(owner.table)):

        def rank_instead() -> None:
            select.set(
                "expressions", [*_columns(context, owner.alias, labels), extreme.this.copy()]
            )
            key = exp.Ordered(
                this=extreme.this.copy(), desc=isinstance(extreme, exp.Max), nulls_first=False
            )
            select.order_by(key, copy=False).limit(1, copy=False)

        yield context.repair(rank_instead, f"Also select the name from {owner.table.name}.", "")


def unnamed_row(context: CheckContext) -> Iterator[Finding]:
    """An answer of "employee 4", or of a first name alone, gets the whole name beside it."""
    query, select = context.query, context.query.tree
    outputs = query.outputs()
    is_particular = stems(context.brief.question) & {
        "id",
        "code",
        "key",
        "first",
        "last",
        "surname",
    }
    if not (context.repairable and isinstance(select, exp.Select) and outputs) or is_particular:
        return
    refs = [query.column_ref(output) for output in outputs]
    for output, ref in zip(outputs, refs, strict=True):
        column = output.unalias()
        owner = query.owner(column) if isinstance(column, exp.Column) else None
        if not (ref and owner and (found := _row_behind(context, select, owner, ref))):
            continue
        table, fk = found
        if missing := [name for name in _labels(table) if (table.name, name) not in refs]:
            edit = partial(
                _add, context, select, fk, table.bare_name if fk else owner.alias, missing
            )
            yield context.repair(edit, f"Also select the name from {table.name}.", "")
            return


def _row_behind(
    context: CheckContext, select: exp.Select, owner: Relation, ref: tuple[str, str]
) -> tuple[Table, ForeignKey | None] | None:
    """The table in which `place` picks out one row, and the link to it if it must be joined."""
    if not owner.table:
        return None
    if ref[1] in _labels(owner.table):
        # Grouped or made distinct, a first name may stand for several people.
        keys = [
            context.query.column_ref(key)
            for key in getattr(select.args.get("group"), "expressions", ())
        ]
        by_row = (ref[0], *owner.table.primary_key) in keys
        merged = select.args.get("distinct") or (keys and not by_row)
        return None if merged else (owner.table, None)
    if "id" not in stems(ref[1]):
        return None
    if owner.table.primary_key == (ref[1],):
        return owner.table, None
    fk = next((fk for fk in context.profile.foreign_keys if (fk.table, *fk.columns) == ref), None)
    parent = context.query.schema.table(fk.parent) if fk else None
    joined = any(relation.table == parent for relation in context.query.relations(select))
    if not (fk and parent) or joined:
        return None
    is_unique = context.profile.column((parent.name, fk.parent_columns[0])).is_unique
    return (parent, fk) if is_unique or parent.primary_key == fk.parent_columns else None


def _labels(table: Table) -> list[str]:
    named = {spoken(c.name): c.name for c in table.columns if stems(c.name) & NAMING_WORDS}
    person = [named[part] for part in ("first name", "last name") if part in named]
    own = [name for name in named.values() if is_own_name(name, table.bare_name)]
    company = [name for name in named.values() if "company" in stems(name)]
    return person or own[:1] or company[:1]


def _columns(context: CheckContext, alias: str, names: list[str]) -> list[exp.Column]:
    return [exp.column(identifier(context, name), identifier(context, alias)) for name in names]


def _add(
    context: CheckContext, select: exp.Select, fk: ForeignKey | None, alias: str, names: list[str]
) -> None:
    if fk:
        add_joins(context, select, [fk])
    select.select(*_columns(context, alias, names), copy=False)
    if select.args.get("group") and context.query.dialect != "sqlite":
        select.group_by(*_columns(context, alias, names), copy=False)
