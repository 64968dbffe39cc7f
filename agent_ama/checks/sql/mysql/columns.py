"""ENUM, BIT and unsigned columns, and texts of unlike collations."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.mysql.misreading import (
    ARITHMETIC,
    RANGES,
    TAKES_A_NUMBER,
    Change,
    beside,
    casts_to_a_number,
    compared_with,
    is_a_number,
    repaired,
    settled,
    user_of,
)
from agent_ama.meaning.scope import arms
from agent_ama.sources.collations import collation_of, in_collation
from agent_ama.sources.query import Relation, within
from agent_ama.support.text import NUMBER, spoken

_TEXT_ORDER = (*RANGES, exp.Min, exp.Max, exp.Greatest, exp.Least)
_DIFFERENCES = (exp.Sub, exp.Neg, exp.DateDiff, exp.TimestampDiff)
_COLLATE = "These columns differ in collation. Give one of them the other's, with COLLATE."
_CLAUSES = (exp.Connector, exp.Where, exp.Having, exp.Join, exp.Select, exp.Group, exp.Ordered)


def enum_numbers(context: CheckContext) -> Iterator[Finding]:
    """In ENUM('8', '10', '12'), 8 is none of them, 2 is '10', and the highest is '8'."""
    for name, labels, columns in _enums(context):
        numbers = [float(label) for label in labels if NUMBER.fullmatch(label)]
        if 2 * len(numbers) <= len(labels):
            continue
        misread = [column for column in columns if _is_misread(context, column, labels, numbers)]
        yield from settled(
            context,
            [(column, _label_as_number(context, column, labels)) for column in misread],
            f"The {spoken(name)} is a list of choices (an ENUM), and was read by its place in "
            "that list or as text, not as a number",
            f"{name} is an ENUM, whose number is its position. Use CAST({name} AS CHAR) + 0.",
            is_certain=len(numbers) == len(labels),
        )


def _enums(context: CheckContext) -> Iterator[tuple[str, Sequence[str], list[exp.Column]]]:
    """Each one's name and labels, and the places where the query has it."""
    columns = list(context.query.tree.find_all(exp.Column))
    refs = list(map(context.ref, columns))
    for ref in dict.fromkeys(filter(None, refs)):
        table = context.query.schema.table(ref[0])
        if (stored := table and table.column(ref[1])) and stored.labels:
            uses = [column for column, own in zip(columns, refs, strict=True) if own == ref]
            yield ref[1], stored.labels, uses


def _is_misread(
    context: CheckContext, column: exp.Column, labels: Sequence[str], numbers: list[float]
) -> bool:
    if _is_taken_by_position(context, column):
        return numbers != list(range(1, len(labels) + 1))
    if isinstance(user_of(column), exp.Ordered):
        return numbers != sorted(numbers)
    value = _past_choices(column)
    if not isinstance(user_of(value), (*_TEXT_ORDER, exp.Ordered)):
        return False
    bounds = [side.name for side in beside(value) if side.is_string]
    if not all(map(NUMBER.fullmatch, bounds)):
        return False
    texts = sorted(filter(NUMBER.fullmatch, {*labels, *bounds}))
    return texts != sorted(texts, key=float)


def _is_taken_by_position(context: CheckContext, column: exp.Column) -> bool:
    user = user_of(column)
    if isinstance(user, TAKES_A_NUMBER) or casts_to_a_number(user):
        return True
    return any(is_a_number(context, side) for side in compared_with(column))


def _past_choices(node: exp.Expr) -> exp.Expr:
    """The outermost COALESCE, NULLIF, IF or CASE that gives its value. These make it plain text."""
    user = user_of(node)
    if isinstance(user, exp.If) and user.this.unnest() is not node:
        return _past_choices(user.parent if isinstance(user.parent, exp.Case) else user)
    is_the_default = isinstance(user, exp.Case) and node.arg_key == "default"
    if user and (is_the_default or isinstance(user, exp.Coalesce | exp.Nullif)):
        return _past_choices(user)
    return node


def _label_as_number(context: CheckContext, column: exp.Column, labels: Sequence[str]) -> str:
    places = max(len(label.partition(".")[2]) for label in labels)
    kind = f"DECIMAL(38, {places})" if places else "SIGNED"
    text = f"CAST({context.text(column)} AS CHAR)"
    for word in (
        label for label in labels if not label[:1].isdigit() and not NUMBER.fullmatch(label)
    ):
        text = f"NULLIF({text}, {context.database.literal(word)})"
    return f"CAST({text} AS {kind})"


def enum_words(context: CheckContext) -> Iterator[Finding]:
    """Of low, medium and high, the highest is medium. In ENUM('N', 'Y'), N is 1 and Y is 2."""
    for name, labels, columns in _enums(context):
        if 2 * sum(bool(NUMBER.fullmatch(label)) for label in labels) > len(labels):
            continue
        yield from settled(
            context,
            [change for column in columns for change in _in_list_order(context, column, labels)],
            f"The {spoken(name)} was ranked by the alphabet, not by the order of its choices",
            f"{name} is an ENUM, which MIN, MAX, < and > take as text. {name} + 0 is its rank.",
            is_certain=False,
        )
        users = ((column, user_of(column)) for column in columns)
        if any(isinstance(user, exp.Sum | exp.Avg) or _is_tested_as_a_flag(c) for c, user in users):
            yield Finding(
                "doubt",
                f"The {spoken(name)} holds words, which were read as 1, 2 and so on by their place "
                "in its list of choices (an ENUM).",
                f"{name} is an ENUM, whose number is its position from 1. Compare it with a label.",
            )


def _is_tested_as_a_flag(column: exp.Column) -> bool:
    """`active = 1` is true of the first label, which may well be 'no'."""
    return not isinstance(user_of(column), RANGES) and any(
        isinstance(side, exp.Boolean) or (side.is_int and side.name in ("0", "1"))
        for side in compared_with(column)
    )


def _in_list_order(
    context: CheckContext, column: exp.Column, labels: Sequence[str]
) -> Iterator[Change]:
    user, rank = user_of(column), f"({context.text(column)} + 0)"
    bounds = beside(column)
    if isinstance(user, exp.Min | exp.Max) and not isinstance(user.parent, exp.Window):
        listing = ", ".join(map(context.database.literal, labels))
        yield user, f"ELT({user.key.upper()}({rank}), {listing})"
    elif isinstance(user, RANGES) and all(b.is_string and b.name in labels for b in bounds):
        yield column, rank
        yield from ((bound, str(labels.index(bound.name) + 1)) for bound in bounds)


def bits_as_text(context: CheckContext) -> Iterator[Finding]:
    """As text, a BIT is a raw byte."""
    changes = [
        (column, f"({context.text(column)} + 0)")
        for column in context.query.tree.find_all(exp.Column)
        if context.declared_type(column) == "bit" and _makes_text(user_of(column))
    ]
    fact = "A BIT column was written as a raw byte, not as its number"
    yield from settled(
        context, changes, fact, "Add 0 to a BIT to make it a number.", is_certain=True
    )


def _makes_text(user: exp.Expr | None) -> bool:
    if isinstance(user, exp.Cast):
        return user.to.is_type(*exp.DataType.TEXT_TYPES)
    return isinstance(user, exp.Concat | exp.ConcatWs | exp.GroupConcat)


def unsigned_arithmetic(context: CheckContext) -> Iterator[Finding]:
    """For a query that has failed so: an unsigned number times -1, or plus -5, is out of range."""
    changes = [
        (column, f"CAST({context.text(column)} AS SIGNED)")
        for column in context.query.tree.find_all(exp.Column)
        if context.declared_type(column).endswith("int") and column.find_ancestor(*ARITHMETIC)
        if not isinstance(column.parent, exp.Select | exp.Alias | exp.Predicate | exp.Cast)
    ]
    if changes:
        yield repaired(context, changes, "Cast unsigned columns AS SIGNED before any arithmetic.")


def unsigned_cast(context: CheckContext) -> Iterator[Finding]:
    """As UNSIGNED, -3 is 18446744073709551613 and -3.0 is 0. A hash does need all 64 bits."""
    casts = [
        cast
        for cast in context.query.tree.find_all(exp.Cast)
        if cast.to.is_type(exp.DataType.Type.UBIGINT) and _may_be_negative(context, cast.this)
    ]
    yield from settled(
        context,
        [(cast, f"CAST({context.text(cast.this)} AS SIGNED)") for cast in casts],
        "A cast to UNSIGNED turns a negative number into a huge one or into 0",
        "UNSIGNED cannot hold a negative number. Cast AS SIGNED.",
        is_certain=all(isinstance(cast.this.unnest(), _DIFFERENCES) for cast in casts),
    )


def _may_be_negative(context: CheckContext, node: exp.Expr) -> bool:
    calls = {call.name.lower() for call in node.find_all(exp.Anonymous)}
    is_of_bits = "conv" in calls or context.declared_type(node) == "bit"
    return not is_of_bits and not isinstance(node, exp.Count | exp.Abs)


def unlike_collations(context: CheckContext) -> Iterator[Finding]:
    """Where texts of two collations meet, the first of the widest character set decides."""
    of_stored = cache(lambda ref: collation_of(context.database, *ref) if ref else "")
    changes: dict[int, Change] = {}
    for columns in _meeting(context):
        collations = [of_stored(context.ref(column)) for column in columns]
        if len(known := list(dict.fromkeys(filter(None, collations)))) < 2:
            continue
        wanted = max(known, key=lambda name: name.startswith("utf8mb4"))
        for column, own in zip(columns, collations, strict=True):
            if own not in ("", wanted):
                changes[id(column)] = column, in_collation(context.text(column), wanted)
    if changes:
        yield repaired(context, list(changes.values()), _COLLATE)


def using_unlike_collations(context: CheckContext) -> Iterator[Finding]:
    """USING has no place for a COLLATE, so it becomes an ON, which `unlike_collations` mends."""
    query = context.query
    for select in query.selects():
        relations = query.relations(select)
        for position, join in enumerate(select.args.get("joins") or (), 1):
            names = [name.name for name in join.args.get("using") or ()]
            right, before = relations[position], relations[:position]
            lefts = {name: left for name in names for left in before[::-1] if left.has(name)}
            if len(lefts) == len(names) and any(
                _are_unlike(context, name, left, right) for name, left in lefts.items()
            ):
                edit = partial(_join_on, context, select, join, lefts, right)
                yield context.repair(edit, _COLLATE)


def _are_unlike(context: CheckContext, name: str, *relations: Relation) -> bool:
    tables = filter(None, (relation.table for relation in relations))
    return len({collation_of(context.database, table.name, name) for table in tables}) > 1


def _join_on(
    context: CheckContext,
    select: exp.Select,
    join: exp.Join,
    lefts: Mapping[str, Relation],
    right: Relation,
) -> None:
    for name, left in lefts.items():
        kept = right if join.side == "RIGHT" else left
        for column in within(select, exp.Column):
            if not column.table and column.name.lower() == name.lower():
                column.replace(column_of(context, kept, name))
    tests = (
        column_of(context, left, n).eq(column_of(context, right, n)) for n, left in lefts.items()
    )
    join.set("using", None)
    join.set("on", exp.and_(*tests))


def _meeting(context: CheckContext) -> Iterator[list[exp.Column]]:
    """The columns of each condition and each output, and those in one place of a UNION."""
    tree = context.query.tree
    for clause in tree.find_all(*_CLAUSES):
        for term in clause.iter_expressions():
            if not isinstance(term, (*_CLAUSES, exp.From, exp.With, exp.Order, exp.Query)):
                yield _values_in(term)
    for union in tree.find_all(exp.SetOperation):
        selects = [arm.selects for arm in arms(union) if isinstance(arm, exp.Select)]
        for outputs in zip(*selects, strict=False):
            yield [column for output in outputs for column in _values_in(output)]


def _values_in(term: exp.Expr) -> list[exp.Column]:
    """Of a subquery, only what it gives."""
    found = []
    for node in term.dfs(prune=lambda part: isinstance(part, exp.Select)):
        if isinstance(node, exp.Select):
            found += [column for output in node.selects for column in _values_in(output)]
        elif isinstance(node, exp.Column):
            found.append(node)
    return found
