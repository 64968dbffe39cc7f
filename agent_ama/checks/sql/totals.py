"""Figures that are already totals or averages, and are added up or averaged again."""

from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.row_edits import Once, beside, count_once
from agent_ama.profile.balances import balance
from agent_ama.profile.derived import denominator, running_total
from agent_ama.sources.query import Query, Relation
from agent_ama.support.text import spoken

_STORED_ORDER = {"sqlite": "rowid", "duckdb": "stored_order"}


def average_of_averages(context: CheckContext) -> Iterator[Finding]:
    """Each country's average freight counts the same, however many orders it stands for."""
    query = context.query
    for select in query.selects():
        averages = [a for a in aggregates(select, exp.Avg) if not isinstance(a.parent, exp.Filter)]
        for average in dict.fromkeys(averages):
            source = query.source(average.this)
            if not (size := _size_behind(context, source)):
                continue
            draft = context.draft()
            weight = context.text(beside(draft, draft.twin(average.this).unnest(), size, "size"))
            value = context.text(average.this)
            meant = (
                f"(SUM(1.0 * ({value}) * ({weight})) / "
                f"NULLIF(SUM(CASE WHEN ({value}) IS NOT NULL THEN {weight} END), 0))"
            )
            for same in (other for other in averages if other == average):
                draft.twin(same).replace(context.expression(meant))
            rival = context.rival(draft)
            if effect := context.effect(rival):
                parts = "averages" if source.find(exp.Avg) else "ratios"
                yield Finding(
                    "note",
                    f"This is an average of {parts}, in which small and large count the same. "
                    f"Against the overall figure, that {effect}.",
                    f"The query averages {parts}. Unless that is what was asked "
                    "for, work it out over all the rows at once.",
                    rival,
                )


def _size_behind(context: CheckContext, node: exp.Expr) -> exp.Expr | None:
    """How much an average or a ratio stands for: its count, or what it was divided by."""
    node = _unwrapped(node)
    if isinstance(node, exp.Avg) and not isinstance(node.this, exp.Distinct):
        return exp.Count(this=node.this.copy())
    if isinstance(node, exp.Div) and node.expression.find(exp.Column, exp.Count):
        return None if node.expression.find(exp.Select, exp.Window) else node.expression
    if isinstance(node, exp.Column) and (owner := context.query.owner(node)) and owner.table:
        ref = context.ref(node)
        below = denominator(context.profile, ref) if ref else None
        return column_of(context, owner, below) if below else None
    return None


def _unwrapped(node: exp.Expr) -> exp.Expr:
    """Without rounding, casts and constant factors."""
    if isinstance(node, exp.Paren | exp.Round | exp.Cast | exp.Coalesce):
        return _unwrapped(node.this)
    if isinstance(node, exp.Mul | exp.Div) and node.expression.is_number:
        return _unwrapped(node.this)
    if isinstance(node, exp.Mul) and node.this.is_number:
        return _unwrapped(node.expression)
    return node


def summed_running_total(context: CheckContext) -> Iterator[Finding]:
    """Each day's total so far already holds all the days before it."""
    query = context.query
    for select in query.selects():
        sums = aggregates(select, exp.Sum)
        for total in dict.fromkeys(sums):
            if not isinstance(total.this, exp.Column):
                continue
            columns = [other.this for other in sums if other == total]
            if step := _step_of_window(query, total.this):
                yield from _over_a_window(context, columns, step)
            else:
                yield from _over_a_column(context, select, columns)


def _step_of_window(query: Query, column: exp.Column) -> exp.Expr | None:
    """What a running SUM in the query adds at each row."""
    window = _unwrapped(query.source(column))
    if not (isinstance(window, exp.Window) and window.args.get("order")):
        return None
    frame = window.args.get("spec")
    if frame and (frame.text("start").upper(), frame.text("end_side")) != ("UNBOUNDED", ""):
        return None
    if isinstance(window.this, exp.Count):
        return exp.Literal.number(1)
    return window.this.this if isinstance(window.this, exp.Sum) else None


def _over_a_window(
    context: CheckContext, columns: list[exp.Column], step: exp.Expr
) -> Iterator[Finding]:
    draft = context.draft()
    meant = beside(draft, draft.twin(columns[0]), step, "step")
    for column in columns:
        draft.twin(column).replace(meant.copy())
    rival = context.rival(draft)
    if effect := context.effect(rival):
        yield Finding(
            "doubt",
            f"A running total is added up, so earlier amounts count again, which {effect}.",
            f"{columns[0].name} is a running total. Add up the amounts, or take its last value.",
            rival,
        )


def _over_a_column(
    context: CheckContext, select: exp.Select, columns: list[exp.Column]
) -> Iterator[Finding]:
    ref, source = context.ref(columns[0]), context.query.source(columns[0])
    found = running_total(context.profile, ref) if ref else None
    if ref and not (found and found.is_certain):
        found = balance(context.profile, ref) or found
    owner = context.query.owner(source) if isinstance(source, exp.Column) else None
    if not (ref and found and owner):
        return
    draft = context.draft()
    first = draft.twin(columns[0])
    time, *series = (
        beside(draft, first, column_of(context, owner, name), name)
        for name in (found.time, found.series)
        if name
    )
    per = [*series, first.is_(exp.null())]
    order = [exp.Ordered(this=time, desc=True, nulls_first=False)]
    stored = _stored_order(context, owner) if found.has_ties else None
    if stored:
        place = beside(draft, first, stored, "place")
        order.append(exp.Ordered(this=place, desc=not found.is_newest_first))
    count_once(draft, draft.twin(select), [Once(draft.twin(c), per, order) for c in columns])
    if stored and stored.name == _STORED_ORDER["duckdb"]:
        _number_rows(draft.twin(owner.node))
    rival = context.rival(draft)
    if effect := context.effect(rival):
        if found.has_ties and not stored:  # Nothing tells which of a day's rows is its last.
            effect, rival = "counts the same amounts again", None
        seems = "is" if found.is_certain else "keeps growing, like"
        steps = f", or add up {found.increase}" if found.increase else ""
        yield Finding(
            "doubt" if found.is_certain else "note",
            f"The {spoken(ref[1])} column {seems} a running total. Adding up every "
            f"row, and not just the latest, {effect}.",
            f"If {ref[1]} is cumulative, take its value at the latest {found.time}{steps}.",
            rival,
        )


def _stored_order(context: CheckContext, relation: Relation) -> exp.Column | None:
    """A column that rises through the table in the order in which it was sampled."""
    table = relation.table
    if table and len(table.primary_key) == 1:
        cells = context.profile.column((table.name, table.primary_key[0])).sample
        numbers = [cell for cell in cells if isinstance(cell, int)]
        if numbers and numbers == sorted(numbers):
            return column_of(context, relation, table.primary_key[0])
    name = _STORED_ORDER.get(context.query.dialect)
    return column_of(context, relation, name) if name else None


def _number_rows(table: exp.Expr) -> None:
    """DuckDB's tables are read through views, which have no rowid but keep the rows' order."""
    bare = table.copy()
    bare.set("alias", None)
    numbered = exp.select("*", f"ROW_NUMBER() OVER () AS {_STORED_ORDER['duckdb']}").from_(bare)
    alias = table.args.get("alias") or exp.TableAlias(this=table.this.copy())
    table.replace(exp.Subquery(this=numbered, alias=alias))


def counted_zeros(context: CheckContext) -> Iterator[Finding]:
    """COUNT(CASE WHEN paid THEN 1 ELSE 0 END) counts the unpaid too."""
    defaults = [
        default
        for count in context.query.tree.find_all(exp.Count)
        if isinstance(count.this, exp.Case)
        and (default := count.this.args.get("default"))
        and default.is_number
    ]
    rival = context.rival_with((default, "NULL") for default in defaults)
    if effect := context.effect(rival):
        yield Finding(
            "doubt",
            f"A count takes in the rows that fail its condition too, which {effect}.",
            "COUNT counts every value but NULL. Drop the ELSE from its CASE.",
            rival,
        )
