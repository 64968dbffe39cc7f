"""Filters that let through more or less than they seem to."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.sources.query import conjuncts

_MINDS_LETTER_CASE = ("duckdb", "postgres", "spark")


def impossible_filter(context: CheckContext) -> Iterator[Finding]:
    """`language = 'Dutch' AND language = 'French'` is true of no row."""
    for where in context.query.tree.find_all(exp.Where):
        equalities = [
            t
            for t in conjuncts(where)
            if isinstance(t, exp.EQ) and isinstance(t.expression, exp.Literal)
        ]
        for one, other in combinations(equalities, 2):
            if one.this != other.this or one.expression.name == other.expression.name:
                continue
            rival = None
            if where.parent is context.query.tree:
                arms = [context.rival_with([(test, "1 = 1")]) for test in (other, one)]
                rival = " INTERSECT ".join(filter(None, arms))
            yield Finding(
                "doubt",
                f"The query asks one row to have two different values of {context.words(one)}.",
                f"No row has both {context.text(one)} and {context.text(other)}. "
                "Write one SELECT for each and INTERSECT them.",
                rival if context.effect(rival) else None,
            )


def blank_in_list(context: CheckContext) -> Iterator[Finding]:
    """`NOT IN` a list that holds a NULL is true of no row."""
    for test, inner in _memberships(context):
        column = inner.selects[0].unalias()
        may_be_blank = context.column(column).may_be_blank or context.query.is_optional(column)
        if not isinstance(test.parent, exp.Not) or not may_be_blank or inner.args.get("limit"):
            continue
        known = f"{context.text(column)} IS NOT NULL"
        draft = context.draft()
        draft.twin(inner).where(context.expression(known), copy=False)
        rival = context.rival(draft)
        if effect := context.effect(rival):
            yield Finding(
                "doubt",
                f"A blank {context.words(column)} makes the query rule out every row, "
                f"which {effect}.",
                f"NOT IN matches nothing when its list has a NULL. Add {known}.",
                rival,
            )


def dropped_blanks(context: CheckContext) -> Iterator[Finding]:
    """`region <> 'WA'` also leaves out whoever has no region."""
    for where in context.query.tree.find_all(exp.Where):
        tested = [test.this for test in where.find_all(exp.Is)]
        exclusions: dict[exp.Column, list[exp.Expr]] = {}
        for term in conjuncts(where):
            column = _excluded_by_value(term)
            if column and column not in tested and context.column(column).kind != "unknown":
                exclusions.setdefault(column, []).append(term)
        for column, terms in exclusions.items():
            if not (context.column(column).may_be_blank or context.query.is_optional(column)):
                continue
            blank = f"{context.text(column)} IS NULL"
            rival = context.rival_with((t, f"({context.text(t)} OR {blank})") for t in terms)
            if effect := context.effect(rival):
                yield Finding(
                    "note",
                    f"Rows with no {context.words(column)} are left out too, which {effect}.",
                    f"{context.text(terms[0])} drops NULLs. If they belong, add OR {blank}.",
                    rival,
                )


def _excluded_by_value(term: exp.Expr) -> exp.Column | None:
    """The column of `<> value`, `NOT IN (values)` or `NOT LIKE`."""
    test = term.this.unnest() if isinstance(term, exp.Not) else term
    is_negated = test is not term or bool(test.args.get("negate"))
    is_a_match = isinstance(test, exp.EQ | exp.In | exp.Like | exp.ILike)
    if not (is_a_match if is_negated else isinstance(test, exp.NEQ)):
        return None
    values = test.expressions or [test.expression]
    # Whoever rules out '' wants no blanks.
    if not all(isinstance(v, exp.Literal | exp.Boolean) and v.this != "" for v in values):
        return None
    column = test.this
    while isinstance(column, exp.Lower | exp.Upper | exp.Trim):
        column = column.this
    return column if isinstance(column, exp.Column) else None


def unlinked_exists(context: CheckContext) -> Iterator[Finding]:
    """An EXISTS that never mentions the outer row is true of all rows or of none."""
    query = context.query
    for test in query.tree.find_all(exp.Exists):
        outer = test.find_ancestor(exp.Where, exp.Select)
        if not (isinstance(outer, exp.Where) and outer.parent and outer.parent.args.get("from_")):
            continue
        inside = {id(node) for node in test.walk()}
        owners = [query.owner(column) for column in test.find_all(exp.Column)]
        if all(owner and id(owner.node) in inside for owner in owners):
            yield Finding(
                "doubt",
                "Part of the query does not depend on the row that it filters.",
                "The EXISTS subquery is not tied to the outer row. Use IN or NOT IN.",
            )


def outer_column_selected(context: CheckContext) -> Iterator[Finding]:
    """`a.id IN (SELECT a.id FROM b)` compares a row with itself, where `b.id` was meant."""
    query = context.query
    for _, inner in _memberships(context):
        column, relations = inner.selects[0], query.relations(inner)
        owner = query.owner(column) if isinstance(column, exp.Column) else None
        if not owner or not relations or owner.node.parent_select is inner:
            continue
        fact = "Part of the query compares each row with itself."
        holders = [relation for relation in relations if relation.has(column.name)]
        if len(holders) != 1:
            yield Finding("doubt", fact, f"{relations[0].node.name} has no column {column.name}.")
            continue
        meant = context.text(column_of(context, holders[0], column.name))
        rival = context.rival_with([(column, meant)])
        if context.effect(rival):
            yield Finding("doubt", fact, f"Write {meant}, not {context.text(column)}.", rival)


def _memberships(context: CheckContext) -> Iterator[tuple[exp.In, exp.Select]]:
    for test in context.query.tree.find_all(exp.In):
        inner = test.args["query"].unnest() if test.args.get("query") else None
        if isinstance(inner, exp.Select) and len(inner.selects) == 1:
            yield test, inner


def pattern_in_other_capitals(context: CheckContext) -> Iterator[Finding]:
    """`LIKE '%tea%'`, where only Green Tea is stored."""
    for test in _patterns_that_mind_case(context):
        table, column = map(context.database.quote, context.ref(test.this) or ())
        exact, loose = (
            context.prober(f"SELECT 1 FROM {table} WHERE {column} {like} LIMIT 1")
            for like in (f"{word} {context.text(test.expression)}" for word in ("LIKE", "ILIKE"))
        )
        if exact and loose and loose.rows and not exact.rows:
            yield context.repair(
                partial(test.replace, exp.ILike(**test.copy().args)),
                "Use ILIKE.",
                f"'{test.expression.name.strip('%')}' is stored only in other capitals, "
                "so capitals were ignored.",
            )


def case_sensitive_pattern(context: CheckContext) -> Iterator[Finding]:
    """`LIKE '%Male%'` rightly misses Female, and `LIKE '%Tea%'` wrongly misses Iced tea."""
    for test in _patterns_that_mind_case(context):
        rival = context.rival_with([(test, context.text(exp.ILike(**test.copy().args)))])
        if effect := context.effect(rival):
            yield Finding(
                "note",
                f"Only '{test.expression.name.strip('%')}' in exactly those capitals was looked "
                f"for, which {effect}.",
                "LIKE minds capitals here. Use ILIKE, unless they matter.",
                rival,
            )


def _patterns_that_mind_case(context: CheckContext) -> Iterator[exp.Like]:
    if context.query.dialect not in _MINDS_LETTER_CASE:
        return
    for test in list(context.query.tree.find_all(exp.Like)):
        held = context.column(test.this)
        if not test.expression.is_string or held.kind != "text":
            continue
        core = max(test.expression.name.replace("_", "%").split("%"), key=len)
        misses = any(core.lower() in text.lower() and core not in text for text in held.texts)
        if core.lower() != core.upper() and (misses or not held.complete):
            yield test
