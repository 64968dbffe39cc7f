"""A field with several values, compared or grouped as if it had one."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates, group_keys
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.rows_read import count_of_rows_read
from agent_ama.checks.sql.tracing import Stored, carry, stored_in
from agent_ama.profile.multiple_values import SEPARATORS, separator_of, spread_fields
from agent_ama.support.text import listed, spoken


def lists_in_cells(context: CheckContext) -> Iterator[Finding]:
    for test, stored in _tests(context, exp.EQ, exp.NEQ, exp.In):
        if not (separator := separator_of(context.profile.held(stored.table, stored.name))):
            continue
        items = [node.name for node in _wanted(test)]
        if not items or any(separator in item for item in items):
            continue
        rival = context.rival_with([(test, _holds_any(context, test, items, separator))])
        if effect := context.effect(rival):
            yield Finding(
                "doubt",
                f"A cell of {spoken(stored.name)} can list several values. Only cells with nothing "
                f"else were matched, which {effect}.",
                f"{stored.name} holds lists with {SEPARATORS[separator]}. Match an item with LIKE.",
                rival,
            )
    for _, stored in _groupings(context):
        if separator := separator_of(context.profile.held(stored.table, stored.name)):
            pattern = context.database.literal(f"%{separator}%")
            if _reads_any(context, stored, f"{context.database.quote(stored.name)} LIKE {pattern}"):
                yield Finding(
                    "note",
                    f"A cell of {spoken(stored.name)} can list several values, and each such list "
                    "counts here as one value of its own.",
                )


def _holds_any(context: CheckContext, test: exp.Expr, items: Sequence[str], separator: str) -> str:
    mark, spaced = exp.convert(separator), exp.convert(f"{separator} ")
    tight = exp.func("REPLACE", _subject(test).copy(), spaced, mark.copy())
    padded = exp.DPipe(this=exp.DPipe(this=mark.copy(), expression=tight), expression=mark.copy())
    found = exp.or_(*(exp.paren(padded).like(f"%{separator}{item}{separator}%") for item in items))
    return context.text(exp.paren(found.not_() if isinstance(test, exp.NEQ) else found))


def spread_field(context: CheckContext) -> Iterator[Finding]:
    query = context.query
    used = {(s.table, s.name) for s in stored_in(query, list(query.tree.find_all(exp.Column)))}

    def unused_beside(stored: Stored) -> list[str]:
        fields = spread_fields(context.profile, stored.table)
        names = next((names for names in fields if stored.name in names), [])
        return [name for name in names if (stored.table, name) not in used]

    for test, stored in _tests(context, exp.EQ, exp.In, exp.Like, exp.ILike):
        if (others := unused_beside(stored)) and _wanted(test):
            rival = _in_any_column(context, test, stored, others)
            if effect := context.effect(rival):
                yield Finding(
                    "doubt",
                    f"{_continues(stored, others)}, where nothing was looked for, which {effect}.",
                    f"{stored.name} continues in {listed(others)}. Test each of them.",
                    rival,
                )
    for _, stored in _groupings(context):
        others = unused_beside(stored)
        filled = " OR ".join(f"{context.database.quote(name)} <> ''" for name in others)
        if others and _reads_any(context, stored, filled):
            yield Finding(
                "note",
                f"{_continues(stored, others)}, whose values are not counted here.",
                f"{stored.name} continues in {listed(others)}. Stack them with UNION ALL, unless "
                "only the one is meant.",
            )


def _continues(stored: Stored, others: Sequence[str]) -> str:
    rest = listed(others) if len(others) <= 3 else f"{others[0]} to {others[-1]}"
    return f"The field {stored.name} continues in {rest}"


def _in_any_column(
    context: CheckContext, test: exp.Expr, stored: Stored, others: Sequence[str]
) -> str | None:
    draft = context.draft()
    twin, item = draft.twin(test), draft.twin(stored.relation.node)
    tests = [twin.copy()]
    select = twin.parent_select
    for name in others:
        column = select and carry(draft, select, item, column_of(draft, stored.relation, name))
        if not column:
            return None
        tests.append(twin.copy())
        _subject(tests[-1]).replace(column)
    twin.replace(exp.Is(this=exp.paren(exp.or_(*tests)), expression=exp.true()))
    return context.rival(draft)


def _subject(test: exp.Expr) -> exp.Expr:
    return test.find(exp.Column) or test


def _wanted(test: exp.Expr) -> list[exp.Literal]:
    """The text that it looks for, if it compares one column with nothing but text."""
    parts = [part for part in test.iter_expressions() if not part.find(exp.Column)]
    texts = [part for part in parts if isinstance(part, exp.Literal) and part.is_string]
    return texts if len(texts) == len(list(test.iter_expressions())) - 1 else []


def _tests(context: CheckContext, *kinds: type[exp.Expr]) -> Iterator[tuple[exp.Expr, Stored]]:
    for test in context.query.tree.find_all(*kinds):
        if len(found := list(stored_in(context.query, [test]))) == 1 and not test.find(exp.Query):
            subject = _subject(test)
            if subject.parent is test or isinstance(
                subject.parent, exp.Lower | exp.Upper | exp.Trim
            ):
                yield test, found[0]


def _groupings(context: CheckContext) -> Iterator[tuple[exp.Expr, Stored]]:
    """Columns whose values are told apart, unless they only go along with a table's key."""
    query = context.query
    for select in query.selects():
        keys = group_keys(query, select)
        held = [context.column(key) for key in keys]
        if len(keys) > 1 and any(column.values and not column.repeats for column in held):
            continue
        counted = [call.this for call in aggregates(select, exp.Count)]
        keys += [e for each in counted if isinstance(each, exp.Distinct) for e in each.expressions]
        for key in (key for key in keys if context.ref(key)):
            yield from ((key, stored) for stored in stored_in(query, [key]))


def _reads_any(context: CheckContext, stored: Stored, condition: str) -> bool:
    result = context.prober(count_of_rows_read(context.query, [stored.relation], condition))
    return bool(result and result.rows[0][0])
