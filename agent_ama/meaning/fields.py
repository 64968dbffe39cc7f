"""Read an expression of a query as a field: what it computes, of what, and for which rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.meaning import aggregation, arithmetic, date_parts
from agent_ama.meaning.aggregation import counts_if, picked
from agent_ama.meaning.arithmetic import UNKNOWN, origins_of
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.filters import OTHER, constant, filters_in
from agent_ama.meaning.formulas import factors_of, measure_in
from agent_ama.meaning.joins import links_and_filters
from agent_ama.meaning.measures import Measure
from agent_ama.meaning.nouns import RECORD
from agent_ama.meaning.plain_fields import stored_field
from agent_ama.meaning.rows import (
    conditions_of,
    feeding,
    finest,
    is_one_row,
    is_optional,
    merges_rows,
    only_tested,
)
from agent_ama.meaning.scope import Scope, arms
from agent_ama.shape import Field, Filter
from agent_ama.sources.query import Relation, conjuncts
from agent_ama.vocabulary.calendar import from_month

_MAX_DEPTH = 40
_KEEP_THEIR_MEANING = (exp.Round, exp.Cast, exp.Nullif, exp.Lower, exp.Upper, exp.Trim,
                       exp.Collate, exp.IgnoreNulls, exp.AnyValue)  # fmt: skip
_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)


class FieldReader:
    """`shared` are the SELECTs whose filters hold for the whole result, and so for no one field.

    `measures` gathers those of the data model that the fields turn out to be.
    """

    def __init__(self, scope: Scope, model: DataModel, shared: Sequence[exp.Select]) -> None:
        self._scope, self._model, self._shared = scope, model, shared
        self._depth = 0
        self._known: dict[int, tuple[exp.Expr, Field]] = {}
        self.measures: list[Measure] = []

    def __call__(self, node: exp.Expr) -> Field:
        if id(node) not in self._known:
            self._depth += 1
            field = self._read(node.unalias().unnest()) if self._depth < _MAX_DEPTH else UNKNOWN
            self._depth -= 1
            self._known[id(node)] = node, field  # The node is kept, so that its id stays its own.
        return self._known[id(node)][1]

    def _read(self, node: exp.Expr) -> Field:
        if behind := self._scope.behind(node):
            return self._from_another_select(behind, node)
        readers: tuple[Callable[[exp.Expr], Field | None], ...] = (
            self._column, self._subquery, self._window, self._aggregate, self._of_dates,
            self._arithmetic, self._wrapped,
        )  # fmt: skip
        for read in readers:
            if field := read(node):
                return field
        parts = [self(child) for child in _values_in(node)]
        return Field("", "text", origins=origins_of(parts), parts=tuple(filter(_says_any, parts)))

    def _from_another_select(self, output: exp.Expr, reader: exp.Expr) -> Field:
        field, select = self(output), output.parent_select
        if not select or select is reader.parent_select or any(select is s for s in self._shared):
            return field
        return replace(field, filters=(*field.filters, *self.filters_of(select)))

    def _column(self, node: exp.Expr) -> Field | None:
        owner = self._scope.owner(node)
        if owner and isinstance(owner.subquery, exp.SetOperation):
            names = [name.name.lower() for name in self._scope.columns(owner) or ()]
            is_there = node.name.lower() in names
            return self.united(owner.subquery, names.index(node.name.lower())) if is_there else None
        return stored_field(ref, self._model) if (ref := self._scope.stored(node)) else None

    def united(self, union: exp.Expr, position: int) -> Field:
        """A column of a set operation is what its queries agree on."""
        outputs = [self._scope.outputs(arm) for arm in arms(union)]
        if not all(position < len(each) for each in outputs):
            return Field("", "text")
        first, *others = fields = [self(each[position]) for each in outputs]
        if not isinstance(union, exp.Union) or all(other == first for other in others):
            return first
        if any(other.role != first.role for other in others):
            return Field("", "text", origins=origins_of(fields))
        is_alike = all(arithmetic.is_alike(first, other) for other in others)
        return Field(
            "",
            first.role,
            origins=origins_of(fields),
            additivity="sums" if is_alike and all(one.adds_up for one in fields) else "unknown",
            unit=first.unit if all(one.unit == first.unit for one in others) else "",
            grain=first.grain if is_alike else "",
            parts=tuple(fields),
        )

    def _subquery(self, node: exp.Expr) -> Field | None:
        """One value; or, for IN and EXISTS, the number of rows that it may find."""
        if isinstance(node, exp.Select) and node.selects:
            field = self(node.selects[0])
            return replace(field, filters=(*field.filters, *self.filters_of(node)))
        tested = node.args.get("query") if isinstance(node, exp.In) else None
        select = (node.this if isinstance(node, exp.Exists) else tested or exp.null()).unnest()
        if not isinstance(select, exp.Select):
            return None
        is_plain = not (select.args.get("group") or select.args.get("limit"))
        counted = aggregation.count_of(self.noun_of_rows(select) if is_plain else "")
        return replace(counted, filters=self.filters_of(select))

    def _window(self, node: exp.Expr) -> Field | None:
        if not isinstance(node, exp.Window):
            return None
        call, order = node.this, node.args.get("order")
        within = tuple(map(self, node.args.get("partition_by") or ()))
        if isinstance(call, _RANKS) and order:
            first = order.expressions[0]
            rise = 1 if first.args.get("desc") else -1
            parts = (self(first.this), *within)
            return Field("", "figure", "rank", additivity="never", parts=parts, rise=rise)
        if not isinstance(call.this, exp.Expr):
            return replace(UNKNOWN, additivity="never")
        inner = self(call.this) if not isinstance(call, exp.Count) else self(call)
        return aggregation.across_rows(node, inner, within)

    def _aggregate(self, node: exp.Expr) -> Field | None:
        select = node.parent_select
        rows = aggregation.count_of(self.noun_of_rows(select) if select else "")
        if test := counts_if(node):
            return self._only_where(rows, test)
        if isinstance(node, exp.Filter):
            return self._only_where(self(node.this), node.expression.this)
        if select and isinstance(node, exp.Count) and isinstance(node.this, exp.Column):
            owner = self._scope.owner(node.this)  # Its blanks leave out the rows with no match.
            if owner and owner is finest(self._scope, select):
                rows = aggregation.count_of(self._noun_of(owner))
        if not isinstance(node, aggregation.KINDS) or node.expressions:
            return None
        is_distinct = isinstance(node.this, exp.Distinct)
        holder = node.this if is_distinct else node
        value = node.this.expressions[0] if is_distinct else node.this
        if value is None or isinstance(value, exp.Star) or constant(value) is not None:
            return rows if isinstance(node, exp.Count) else None
        if is_distinct and (not isinstance(node, exp.Count) or holder.expressions[1:]):
            return replace(UNKNOWN, origins=self(value).origins, parts=(self(value),))
        if isinstance(node, exp.Avg) and (share := self._share_of_rows(value, rows)):
            return share
        return self._of_a_value(node, value, rows)

    def _of_a_value(self, call: exp.Expr, value: exp.Expr, rows: Field) -> Field:
        test, chosen, otherwise = picked(value) or (None, value, None)
        if otherwise and not (isinstance(call, exp.Sum) and constant(otherwise) == 0):
            test, chosen = None, value
        inner = self(chosen)
        field = aggregation.aggregated(call, inner, rows, self._identifies(inner))
        if measure := measure_in(chosen, field.operation, self._scope, self._model):
            self.measures.append(measure)
            field = replace(
                field, subject=measure.name if field.operation == "sum" else field.subject
            )
        return self._only_where(field, test) if test else field

    def _identifies(self, field: Field) -> bool:
        """Whether each row of its table has a value of its own."""
        ref: ColumnRef | None = field.origins[0] if field.operation == "stored" else None
        table = self._model.table(ref[0]) if ref else None
        return bool(ref and table and ref[1] in (table.key, *table.pointed_at))

    def _share_of_rows(self, value: exp.Expr, rows: Field) -> Field | None:
        """An average of ones and zeros."""
        factor, (value, *more), below = factors_of(value)
        test, yes, no = picked(value) or (value, exp.Literal.number(1), exp.Literal.number(0))
        size = constant(yes)
        is_a_test = isinstance(test, exp.Predicate | exp.Connector | exp.Not)
        if more or below or no is None or constant(no) != 0 or size not in (1, 100):
            return None
        if not (is_a_test or self(test).role == "flag"):
            return None
        share = arithmetic.quotient(self._only_where(rows, test), rows)
        return arithmetic.scaled(share, factor * float(size))

    def _only_where(self, field: Field, test: exp.Expr) -> Field:
        own = filters_in(conjuncts(test.unnest()), self, self._model.database)
        return replace(field, filters=(*field.filters, *aggregation.without_numbering(own)))

    def _of_dates(self, node: exp.Expr) -> Field | None:
        if found := date_parts.grain_of(node, self._scope.query.dialect):
            whole = self(found[1])
            is_of_text = isinstance(node, exp.Substring) and whole.role != "period"
            subject = whole.subject if whole.role == "period" and not whole.parts else ""
            grain, starts = found[0], self._model.corrections.year_starts
            if grain == "quarter" and starts % 3 == 1:  # The same days, under the user's names.
                grain = from_month(grain, starts)
            period = Field("", "period", "other", subject, whole.origins, grain=grain)
            return None if is_of_text else period
        if date_parts.is_today(node):
            return Field("", "period", "other", "today", grain="day")
        if length := date_parts.seconds_in(node):
            whole = self(length)
            return replace(
                whole, role="figure", operation="other", unit="seconds", additivity="sums"
            )
        if not (span := date_parts.time_between(node)):
            return None
        unit, earlier, later = span[0], self(span[1]), self(span[2])
        if not all(map(_is_a_date, (earlier, later))):
            return None
        is_sayable = earlier.subject and later.subject and not (earlier.parts or later.parts)
        subject = f"time from {earlier.subject} to {later.subject}" if is_sayable else ""
        return Field("", "figure", "other", subject, origins_of([earlier, later]), "never", unit)

    def _arithmetic(self, node: exp.Expr) -> Field | None:
        if isinstance(number := constant(node), int | float):
            return replace(UNKNOWN, subject=f"{number:g}")
        if isinstance(node, exp.Add | exp.Sub):
            first, second = self(node.this), self(node.expression)
            whole = 100 if first.unit == "percent" else 1
            is_a_ratio = first.operation in ("ratio", "share") and len(first.parts) == 2
            if is_a_ratio and isinstance(node, exp.Sub) and constant(node.expression) == whole:
                return arithmetic.scaled(arithmetic.changed(first), whole)
            if "period" in (first.role, second.role) and "figure" not in (first.role, second.role):
                return None
            return arithmetic.total([first, second], "+" if isinstance(node, exp.Add) else "−")
        if not isinstance(node, exp.Mul | exp.Div | exp.Neg):
            return None
        factor, above, below = factors_of(node)
        sides = [[self(part) for part in side] for side in (above, below) if side]
        fields = [side[0] if len(side) == 1 else arithmetic.product(side) for side in sides]
        if len(below) == 1 and self._is_the_whole(below[0], *fields):
            fields[1] = replace(fields[1], operation="overall", parts=(fields[0],), filters=())
        found = arithmetic.quotient(*fields) if below else fields[0]
        return arithmetic.scaled(replace(found, role="figure"), factor)

    def _is_the_whole(self, node: exp.Expr, part: Field, whole: Field) -> bool:
        """`COUNT(*) / (SELECT COUNT(*) FROM sales)`, for each group of those very sales."""
        select, scope = node.parent_select, self._scope
        if not (isinstance(node, exp.Subquery) and select and select.args.get("group")):
            return False
        is_added = part.operation in ("count", "sum") and not part.filters
        tests = [(one.test, one.field, one.values) for one in whole.filters]
        has_its_rows = tests == [
            (one.test, one.field, one.values) for one in self.filters_of(select)
        ]
        owners = (scope.owner(column) for column in node.find_all(exp.Column))
        is_fixed = not any(owner and owner.node.parent_select is select for owner in owners)
        return is_added and arithmetic.is_alike(part, whole) and has_its_rows and is_fixed

    def _wrapped(self, node: exp.Expr) -> Field | None:
        has_a_default = isinstance(node, exp.Coalesce) and constant(node.expressions[0]) is not None
        return self(node.this) if has_a_default or isinstance(node, _KEEP_THEIR_MEANING) else None

    def filters_of(self, select: exp.Select) -> tuple[Filter, ...]:
        """With those of the subquery that feeds it."""
        scope, tested = self._scope, only_tested(self._scope, select)
        found = list(filters_in(conditions_of(scope, select), self, self._model.database))
        for relation, (has_some, _) in tested.items():
            is_plain = relation.table and not conjuncts(_on(relation))[1:]
            counted = aggregation.count_of(self._noun_of(relation) if is_plain else "")
            found.append(Filter("has some" if has_some else "has none", counted))
        inner = feeding(scope, select) if self._depth < _MAX_DEPTH else None
        others = [r for r in scope.relations(select) if not r.table and r.subquery is not inner]
        if any(_may_leave_rows_out(relation) for relation in others if relation not in tested):
            found.append(OTHER)
        if not inner:
            return tuple(found)
        self._depth += 1
        theirs = self.filters_of(inner)
        self._depth -= 1
        return (*theirs, *found, *([OTHER] if inner.args.get("limit") else ()))

    def noun_of_rows(self, select: exp.Select) -> str:
        """What it reads, before it merges any. Empty if a join makes pairs of things."""
        relation = finest(self._scope, select)
        if relation and is_optional(self._scope, select, relation):
            relation = self._extended_by(select, relation)
        return self._noun_of(relation) if relation else ""

    def _extended_by(self, select: exp.Select, optional: Relation) -> Relation | None:
        """A lead has one deal at most, so leads with any deal beside them are still leads."""
        for link in links_and_filters(self._scope, select)[0]:
            sides = (side for term in link.key_terms for side in term.iter_expressions())
            keys = [side.name for side in sides if self._scope.owner(side) is optional]
            keys += [name.name for name in link.join.args.get("using") or ()]
            table = optional.table if link.relation is optional else None
            column = table.column(keys[0]) if table and len(keys) == 1 else None
            if table and column and link.join.side == "LEFT":
                held = self._model.table(table.name).held(column.name)
                is_unique = held.complete and not held.repeats
                return link.parent if is_unique or table.primary_key == (column.name,) else None
        return None

    def _noun_of(self, relation: Relation) -> str:
        inner = relation.subquery
        if relation.table:
            return self._model.table(relation.table.name).noun
        if not isinstance(inner, exp.Select):
            return ""
        if not merges_rows(inner):
            return self.noun_of_rows(inner)
        keys = self._scope.groups(inner) or self._scope.outputs(inner)
        nouns = {aggregation.noun_of_key(self(key)) for key in keys}
        return nouns.pop() if len(nouns) == 1 and nouns != {RECORD} else ""


def _on(relation: Relation) -> exp.Expr | None:
    return relation.node.parent.args.get("on") if relation.node.parent else None


def _may_leave_rows_out(relation: Relation) -> bool:
    """Whether a subquery that is joined in may narrow the rows, in a way that is not read."""
    join, inner = relation.node.parent, relation.subquery
    if is_one_row(inner) or (isinstance(join, exp.Join) and join.side == "LEFT"):
        return False
    picking = (exp.Where, exp.Having, exp.Qualify, exp.Limit, exp.Except, exp.Intersect)
    return not inner or bool(inner.find(*picking))


def _values_in(node: exp.Expr) -> list[exp.Expr]:
    """Its parts that give it its value. A CASE's tests only pick one, unless all are constants."""
    if isinstance(node, exp.Case | exp.If):
        tests, otherwise = aggregation.branches(node)
        values = [*(test.args["true"] for test in tests), *filter(None, [otherwise])]
        return (
            values if any(v.find(exp.Column) for v in values) else list(node.find_all(exp.Column))
        )
    return list(node.iter_expressions())


def _is_a_date(field: Field) -> bool:
    return field.role == "period" and field.grain in ("", "day", "week", "month")


def _says_any(field: Field) -> bool:
    return bool(field.origins or field.parts or field.operation != "other")
