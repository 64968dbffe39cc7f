"""Two lists that are matched on an id, where one id stands for different things in each."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from rapidfuzz import fuzz
from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import links
from agent_ama.checks.sql.join_edits import column_of, joined_columns
from agent_ama.events import Cell
from agent_ama.meaning.tables import TableMeaning
from agent_ama.sources.query import Relation
from agent_ama.support.text import fold, name_key, spoken, stems
from agent_ama.vocabulary.column_words import KEY_WORDS

_ALIKE = 80
_MIN_MISMATCHED = 3
# Some names change with a marriage. One in five does not.
_MISMATCHED_SHARE = 0.2
_SAME_COLUMNS = 0.6
_ROWS_COMPARED = 5_000


def different_things(context: CheckContext) -> Iterator[Finding]:
    """After a new export was numbered afresh, 101 is Ann Ames in one and Abe Abel in the other."""
    for select in context.query.selects():
        stored = {r.alias.lower(): r for r in context.query.relations(select) if r.table}
        pairs = links(context.query, select)
        for (one, key), (other, other_key) in pairs:
            is_alone = sum({a[0], b[0]} == {one, other} for a, b in pairs) == 1
            if is_alone and {one, other} <= set(stored) and name_key(key) == name_key(other_key):
                yield from _compare(context, select, (stored[one], stored[other]), (key, other_key))


def _compare(
    context: CheckContext, select: exp.Select, sides: Sequence[Relation], keys: Sequence[str]
) -> Iterator[Finding]:
    tables = [context.model.table(side.table.name) for side in sides if side.table]
    ids = [column_of(context, side, key) for side, key in zip(sides, keys, strict=True)]
    lists = [t for t, key in zip(tables, ids, strict=True) if not t.held(key.name).repeats]
    if tables[0] is tables[1] or not lists:
        return
    label = (_shared_label if lists[1:] else partial(_copied_label, lists[0]))(tables, ids[0].name)
    if not label:
        return
    names = [column_of(context, side, label) for side in sides]
    matched = exp.select(ids[0], *names).distinct().from_(sides[0].node.copy())
    matched = matched.join(sides[1].node.copy(), on=ids[0].eq(ids[1])).order_by("1")
    found = context.probe(matched.limit(_ROWS_COMPARED))
    rows = [row for row in found.rows if row[1] and row[2]] if found else []
    differing = [row for row in rows if name_different_things(*row[1:])]
    if not lists[1:]:  # One stray row does not make an id another thing's.
        agreeing = {row[0] for row in rows if not name_different_things(*row[1:])}
        rows = list({row[0]: row for row in rows}.values())
        differing = [row for row in rows if row[0] not in agreeing]
    if not are_too_many(len(differing), len(rows)):
        return
    key, one, other = differing[0]
    size = f"all {len(rows):,}" if differing == rows else f"{len(differing):,} of {len(rows):,}"
    size += " matched rows" if lists[1:] else " matched ids"
    yield Finding(
        "doubt",
        f"The {spoken(ids[0].name)} does not mean the same in both tables: {size} "
        f"differ in {spoken(label)}. {key} is '{one}' in {tables[0].table.name}, and '{other}' in "
        f"{tables[1].table.name}.",
        f"Rows with the same {ids[0].name} differ in {label}. Match them on {label}.",
        _matched_on(context, select, ids, names),
    )


def are_too_many(mismatched: int, matched: int) -> bool:
    """Whether so many rows with another name show that the ids do not mean the same."""
    return mismatched >= max(min(_MIN_MISMATCHED, matched), _MISMATCHED_SHARE * matched, 2)


def share_most_columns(tables: Sequence[TableMeaning], shared: int) -> bool:
    return shared >= _SAME_COLUMNS * min(len(table.kinds) for table in tables)


def _shared_label(tables: Sequence[TableMeaning], key: str) -> str | None:
    one, other = tables
    return naming_column(tables, {n: n for n in one.kinds if n in other.kinds and n != key})


def naming_column(tables: Sequence[TableMeaning], shared: Mapping[str, str]) -> str | None:
    """A column that names each row in both: two editions of a list, or lists of the same names.

    `shared` gives the second table's name for each column that both have, apart from the id.
    """
    one, other = tables
    are_editions = share_most_columns(tables, len(shared) + 1)
    for name in sorted(shared, key=lambda name: name not in one.label):
        held = one.held(name), other.held(shared[name])
        ours, theirs = (set(column.texts) for column in held)
        is_naming = name in one.label or not any(column.repeats for column in held)
        are_the_same_names = 2 * len(ours & theirs) >= min(len(ours), len(theirs)) > 0
        if (
            is_naming
            and one.kinds[name] == "text"
            and (are_the_same_names or (are_editions and name in one.label))
        ):
            return name
    return None


def _copied_label(listed: TableMeaning, tables: Sequence[TableMeaning], key: str) -> str | None:
    """The name of each listed thing, where its records carry that beside its id."""
    thing = stems(key) - KEY_WORDS
    for name in (name for name in tables[0].labels if name in tables[1].labels):
        ours, theirs = (set(table.held(name).texts) for table in tables)
        is_naming = name in listed.label or (thing and thing < stems(name))
        are_the_same_names = 2 * len(ours & theirs) >= min(len(ours), len(theirs)) > 0
        if is_naming and are_the_same_names and name != key:
            return name
    return None


def name_different_things(one: Cell, other: Cell) -> bool:
    """Not "Ames, Ann" and "Ann Ames", nor a slip in spelling."""
    return fuzz.token_set_ratio(fold(str(one)), fold(str(other))) < _ALIKE


def _matched_on(
    context: CheckContext,
    select: exp.Select,
    ids: Sequence[exp.Column],
    names: Sequence[exp.Column],
) -> str | None:
    wanted = {(key.table.lower(), key.name.lower()) for key in ids}
    tests = [
        pair[0].parent
        for pair in joined_columns(context.query, select)
        if {(column.table.lower(), column.name.lower()) for column in pair} == wanted
    ]
    meant = context.text(names[0].eq(names[1]))
    return context.rival_with((test, meant) for test in tests if test)
