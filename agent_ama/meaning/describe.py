"""Work out the shape of a result from its query and the data model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.events import Cell, Result
from agent_ama.meaning.arithmetic import is_of_one_row
from agent_ama.meaning.constants import typed_figures
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.fields import FieldReader
from agent_ama.meaning.filters import OTHER
from agent_ama.meaning.plain_fields import field_of_cells, fitted, shape_of
from agent_ama.meaning.rows import feeding, finest, merges_rows
from agent_ama.meaning.scope import Scope
from agent_ama.meaning.use import corrections_used
from agent_ama.shape import Additivity, Field, Filter, Ranking, Shape
from agent_ama.sources.query import Query
from agent_ama.support.faults import report_fault
from agent_ama.vocabulary.calendar import day_in
from agent_ama.vocabulary.names import name_hints

_TOTAL = re.compile(r"(?i)\s*(grand |sub)?total\s*|all|overall")
_MAX_NESTING = 8


def described(result: Result, query: Query | None, model: DataModel) -> Result:
    """The result with its shape. That of a calculation is not its query's."""
    try:
        shape = describe(query, result, model) if query and not result.code else None
    except Exception as error:  # sqlglot parses far more than is read here, and the rows stand.
        if not isinstance(error, RecursionError):
            report_fault(error)
        shape = None
    if not shape:
        is_cut = bool(re.search(r"(?i)\b(limit|fetch first)\s+\d", result.source or ""))
        used = corrections_used(query, model) if query else ()
        shape = replace(shape_of(replace(result, shape=None)), is_cut=is_cut, used=used)
    return replace(result, shape=shape)


def describe(query: Query, result: Result, model: DataModel) -> Shape | None:
    """None if the query's outputs cannot be matched with the result's columns."""
    scope = Scope(Query(query.sql, query.tree, model.schema, query.dialect))
    tree = query.tree.unnest()
    selects = list(_from_the_outside_in(scope, tree))
    read = FieldReader(scope, model, selects)
    outputs = scope.outputs(tree, result.columns)
    if len(outputs) != len(result.columns):
        return None
    cells = [[row[at] for row in result.rows] for at in range(len(outputs))]
    fields = [read(one) if selects else read.united(tree, at) for at, one in enumerate(outputs)]
    merging = next(filter(merges_rows, selects), None)
    keys = [read(key) for key in scope.groups(merging)] if merging else []
    filters = read.filters_of(selects[0]) if selects else (OTHER,)
    ranking = _picking(filters, fields) or _sorting(selects or [tree], read, fields)
    is_cut, skipped = _limit(query, result)
    finished = []
    for at, field in enumerate(fields):
        is_key = _is_a_key(scope, outputs[at], merging)
        additivity = _additivity(field, _Rows(keys, filters, fields, cells), model)
        passes_rows_on = not merging or (field.operation == "sum" and merging is not selects[-1])
        if passes_rows_on and selects and _is_repeated(field, scope, selects[-1]):
            additivity = "never"
        typed = typed_figures(query, at, len(result.rows))
        field = replace(field, is_key=is_key, additivity=additivity, typed=typed)
        finished.append(_named(field, result.columns[at], cells[at]))
    measures = list(dict.fromkeys(read.measures))
    return Shape(
        tuple(finished),
        tuple(one for one in filters if not _is_by_rank(one)),
        ranking,
        read.noun_of_rows(merging or selects[0]) if selects else "",
        are_records=bool(selects) and not merging,
        is_cut=is_cut or any(map(_is_by_rank, filters)),
        skipped=skipped,
        has_totals=_has_totals(query, cells),
        year_starts=model.corrections.year_starts,
        used=(*corrections_used(query, model), *(one.note for one in measures if one.note)),
        guesses=tuple((one.name, one.definition) for one in measures if not one.note),
    )


def _from_the_outside_in(scope: Scope, select: exp.Expr | None) -> Iterator[exp.Select]:
    for _ in range(_MAX_NESTING):
        if not isinstance(select, exp.Select):
            return
        yield select
        select = feeding(scope, select)


def _is_a_key(scope: Scope, output: exp.Expr, merging: exp.Select | None) -> bool:
    keys = map(scope.definition, scope.groups(merging)) if merging else ()
    own = scope.definition(output)
    # Its own COUNT(*) is not that of a subquery which it groups by, though they read alike.
    is_merged_here = isinstance(own, exp.AggFunc) and own.parent_select is merging
    return not is_merged_here and any(own == key for key in keys)


def _named(field: Field, name: str, cells: Sequence[Cell]) -> Field:
    """Where the query leaves it open, the column's name and cells may tell more."""
    field = replace(field, name=name)
    if field.operation == "stored":
        return fitted(field, cells)
    plain = field_of_cells(name, cells)
    if not (field.origins or field.has("count")):
        field = replace(field, subject="")  # A constant is of nothing.
    # Months since a customer's first order are also called "month", and 1 is not January.
    is_of_one_date = is_of_one_row(field) and len(field.origins) <= 1
    if plain.role == "period" and field.role != "period" and is_of_one_date:
        return replace(field, role="period", grain=plain.grain, unit="")
    if field.role == "text":
        are_numbers = all(isinstance(cell, int | float | None) for cell in cells)
        is_a_code = plain.role == "code" and is_of_one_row(field)
        role = "figure" if are_numbers and not is_a_code else plain.role
        field = replace(field, role=role, grain=plain.grain if role == "period" else "")
    return _with_a_unit(field, plain, cells) if field.role == "figure" else fitted(field, cells)


def _with_a_unit(field: Field, plain: Field, cells: Sequence[Cell]) -> Field:
    """A quotient that is called a rate or a percentage is a fraction, if nothing has scaled it."""
    hints, unit = name_hints(field.name), field.unit
    are_small = all(abs(cell) <= 1 for cell in cells if isinstance(cell, int | float))
    if not unit and field.sign == "÷":
        is_unscaled = all(part.subject and "×" not in part.subject for part in field.parts)
        is_named = hints.is_rate or hints.may_be_a_share
        is_a_share = (are_small and is_named) or (is_unscaled and hints.is_percent)
        unit = "fraction" if is_a_share else "" if plain.unit == "percent" else plain.unit
    elif not unit and not field.has("count", "distinct", "rank"):
        unit = plain.unit
    rise = field.rise or (hints.rise if field.operation in ("difference", "change", "other") else 0)
    return fitted(replace(field, unit=unit, rise=rise), cells)


class _Rows:
    """What tells one row of the result from another, and what they all have in common."""

    def __init__(
        self,
        keys: Sequence[Field],
        filters: Sequence[Filter],
        fields: Sequence[Field],
        cells: Sequence[Sequence[Cell]],
    ) -> None:
        self.keys, self.filters = keys, filters
        self._constant = [f for f, own in zip(fields, cells, strict=True) if len(set(own)) == 1]

    def are_of_one_time(self, time: ColumnRef, days_apart: float, own: Sequence[Filter]) -> bool:
        if any(
            field.operation == "stored" and field.origins == (time,) for field in self._constant
        ):
            return True
        return any(_keeps_one_time(one, time, days_apart) for one in (*self.filters, *own))


def _keeps_one_time(one: Filter, time: ColumnRef, days_apart: float) -> bool:
    field = one.field.parts[0] if one.field and _is_by_rank(one) else one.field
    if not field or field.origins != (time,):
        return False
    first, last = map(day_in, one.values) if one.test == "during" else (None, None)
    if first and last:
        return (last - first).days < 1.11 * days_apart - 0.5
    return one.test == "is" and field.operation == "stored" and len(one.values) <= 1


def _additivity(field: Field, rows: _Rows, model: DataModel) -> Additivity:
    """A balance adds up within one date, and a distinct count where nothing is in two groups."""
    if field.operation == "distinct":
        return "sums" if _decides_its_group(field, rows.keys, model) else "unknown"
    if field.additivity != "not over time":
        return field.additivity
    for ref in field.origins:
        adding, snapshot = model.adding(ref), model.snapshot(ref[0])
        if adding.additivity == "not over time" and adding.time:
            days_apart = snapshot.days_apart if snapshot else 1
            is_one_time = rows.are_of_one_time((ref[0], adding.time), days_apart, field.filters)
            if not is_one_time or any(key.origins == ((ref[0], adding.time),) for key in rows.keys):
                return "not over time"
    return "sums"


def _decides_its_group(counted: Field, keys: Sequence[Field], model: DataModel) -> bool:
    """Each order has one region, so the orders of the regions add up. Their customers may not."""
    if len(counted.origins) != 1:
        return False
    link = model.link_from(ref := counted.origins[0])
    ref = (link.parent, link.parent_columns[0]) if link else ref
    table = model.table(ref[0])
    if ref[1] not in (table.key, *table.pointed_at) or table.held(ref[1]).repeats:
        return False
    deciding = [ref[0]]
    for name in deciding:
        deciding += [
            parent for parent in model.table(name).links.values() if parent not in deciding
        ]
    return all(key.origins and all(name in deciding for name, _ in key.origins) for key in keys)


def _is_repeated(field: Field, scope: Scope, select: exp.Select) -> bool:
    """An order's freight is no part of a whole where it is listed beside each of its lines."""
    if field.role != "figure" or len(scope.relations(select)) < 2:
        return False
    rows = finest(scope, select)
    return not (rows and rows.table and any(rows.table.name == table for table, _ in field.origins))


def _is_by_rank(one: Filter) -> bool:
    is_from_the_top = one.test in ("at most", "under") or (one.test == "is" and one.values == (1,))
    is_a_rank = one.field is not None and one.field.operation == "rank"
    return is_a_rank and is_from_the_top and any(isinstance(value, int) for value in one.values)


def _picking(filters: Sequence[Filter], fields: Sequence[Field]) -> Ranking | None:
    """`RANK() OVER (PARTITION BY region ORDER BY sales DESC) = 1` keeps the top of each region."""
    one = next(filter(_is_by_rank, filters), None)
    if not (one and one.field):
        return None
    by, *within = one.field.parts
    kept = int(one.values[0] or 0) - (one.test == "under")
    return Ranking(by, one.field.rise > 0, _position(by, fields), kept, tuple(within))


def _sorting(
    queries: Sequence[exp.Expr], read: FieldReader, fields: Sequence[Field]
) -> Ranking | None:
    query = queries[0]
    if not (order := query.args.get("order")):
        return None
    # GROUPING(x) only puts the row of totals last.
    keys = (
        k for k in order.expressions if k.args.get("desc") or not isinstance(k.this, exp.Grouping)
    )
    first = next(keys, order.expressions[0])
    by, is_descending = read(first.this), bool(first.args.get("desc"))
    if isinstance(query, exp.SetOperation):
        names = [output.alias_or_name.lower() for output in query.selects]
        at = names.index(first.this.name.lower()) if first.this.name.lower() in names else None
        at = int(first.this.name) - 1 if first.this.is_int else at
        by = fields[at] if at is not None and at < len(fields) else by
    if by.operation == "rank" and not by.parts[1:]:
        by, is_descending = by.parts[0], (by.rise > 0) != is_descending
    limit = query.args.get("limit")
    count = (limit.args.get("expression") or limit.args.get("count")) if limit else None
    kept = int(count.name) if count and count.is_int else None
    return Ranking(by, is_descending, _position(by, fields), kept)


def _position(field: Field, fields: Sequence[Field]) -> int | None:
    """The very one first, since two columns that could not be read are also equal."""
    same = (at for at, other in enumerate(fields) if other is field)
    equal = (at for at, other in enumerate(fields) if other == field and field.subject)
    return next(same, next(equal, None))


def _limit(query: Query, result: Result) -> tuple[bool, int]:
    """Whether a LIMIT may have left rows out, and how many an OFFSET skipped."""
    offset = query.tree.args.get("offset")
    skipped = int(offset.expression.name) if offset and offset.expression.is_int else 0
    for limit in query.tree.find_all(exp.Limit, exp.Fetch):
        count = limit.args.get("expression") or limit.args.get("count")
        is_reached = not (count and count.is_int) or int(count.name) == result.total_rows
        if is_reached and (limit.parent is query.tree or len(result.rows) > 1):
            return True, skipped
    return bool(skipped), skipped


def _has_totals(query: Query, cells: Sequence[Sequence[Cell]]) -> bool:
    if query.tree.find(exp.Rollup, exp.Cube, exp.GroupingSets):
        return True
    texts = {cell for column in cells for cell in column if isinstance(cell, str)}
    return bool(query.tree.find(exp.Union)) and any(map(_TOTAL.fullmatch, texts))
