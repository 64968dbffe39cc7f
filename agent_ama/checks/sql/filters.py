"""Filters that let through more or less than they seem to."""

from collections.abc import Iterator
from itertools import combinations

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates, loose_relations, owners
from agent_ama.checks.sql.row_edits import row_key
from agent_ama.sources.query import conjuncts, within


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
            select, rival = context.query.tree, None
            # Two totals have no rows in common to keep.
            is_a_list = isinstance(select, exp.Select) and not within(select, exp.AggFunc)
            if where.parent is select and is_a_list and context.is_editable:
                arms = [
                    select.where(
                        *(t.copy() for t in conjuncts(where) if t is not out), append=False
                    )
                    for out in (other, one)
                ]
                rival = context.text(exp.intersect(*arms))
            yield Finding(
                "doubt",
                f"The query asks one row to have two different values of {context.words(one)}.",
                f"No row has two values of {context.text(one.this)}. "
                "Write one SELECT for each and INTERSECT them.",
                rival if context.effect(rival) else None,
            )


def _may_be_blank(context: CheckContext, column: exp.Column) -> bool:
    """Looking for one blank is far quicker than running the query again."""
    if not context.column(column).may_be_blank:
        return False
    ref = context.query.column_ref(column)
    if not ref or any(join.side for join in context.query.tree.find_all(exp.Join)):
        return True
    table, name = map(context.database.quote, ref)
    found = context.prober(f"SELECT 1 FROM {table} WHERE {name} IS NULL LIMIT 1")
    return not found or bool(found.rows)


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
            if not (context.query.is_optional(column) or _may_be_blank(context, column)):
                continue
            blank = f"{context.text(column)} IS NULL"
            rival = context.rival_with((t, f"({context.text(t)} OR {blank})") for t in terms)
            if effect := context.effect(rival):
                yield Finding(
                    "note",
                    f"Rows with no {context.words(column)} are left out too, which {effect}.",
                    f"That test drops NULLs. If they belong, add OR {blank}.",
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


def excluded_row_only(context: CheckContext) -> Iterator[Finding]:
    """`product <> 'Tea'` keeps a customer who bought tea, if they bought anything else."""
    query, select = context.query, context.query.tree
    if not isinstance(select, exp.Select) or select.args.get("group"):
        return
    shown = [column for output in select.selects for column in output.find_all(exp.Column)]
    if not shown or any(not call.find(exp.Distinct) for call in aggregates(select)):
        return
    for term in conjuncts(select.args.get("where")):
        column = _excluded_by_value(term)
        if not column or column in shown or not (subject := _subject(context, select, shown)):
            continue
        owner = query.owner(column)
        loose = loose_relations(context, select, (), [subject])
        if not owner or all(relation.node is not owner.node for relation in loose):
            continue
        having_it = exp.select(subject.copy()).from_(select.args["from_"].this.copy())
        having_it.set("joins", [join.copy() for join in select.args.get("joins") or ()])
        others = [t.copy() for t in conjuncts(select.args["where"]) if t is not term]
        having_it.where(*others, term.not_(), subject.is_(exp.null()).not_(), copy=False)
        rival = context.text(select.where(subject.isin(query=having_it).not_()))
        if context.is_editable and (effect := context.effect(rival)):
            yield Finding(
                "note",
                f"Whatever has the {context.words(column)} that is ruled out is still included "
                f"if it has another too, which {effect}.",
                f"The test on {context.text(column)} removes single rows. For those that never "
                "have the value, use NOT IN (SELECT ...).",
                rival,
            )


def _subject(context: CheckContext, select: exp.Select, shown: list[exp.Column]) -> exp.Expr | None:
    """The key of the things that the query lists or counts."""
    if len(set(shown)) == 1 and context.ref(shown[0]) in context.profile.linked:
        return shown[0]
    sources = owners(context.query, shown)
    keys = row_key(context, sources[0]) if len(sources) == 1 else []
    if len(keys) != 1:
        return None
    keys[0].parent = select  # So that it can be traced to its table.
    return keys[0]


def unbracketed_or(context: CheckContext) -> Iterator[Finding]:
    """In `year = 2020 AND city = 'A' OR city = 'B'`, the year does not apply to B."""
    for either in context.query.tree.find_all(exp.Or):
        before, after = (
            list(side.flatten(unnest=False)) if isinstance(side, exp.And) else [side]
            for side in (either.this, either.expression)
        )
        one, other = before[-1], after[0]
        are_alternatives = isinstance(one, exp.Predicate) and one.this == other.this
        if not are_alternatives or (len(before) > 1) == (len(after) > 1):
            continue
        shared = [*before[:-1], *after[1:]]
        meant = exp.and_(*shared, exp.or_(one, other))
        rival = context.rival_with([(either, context.text(meant))])
        if effect := context.effect(rival):
            yield Finding(
                "doubt",
                f"The filter on {context.words(*shared)} applies to only one of the two choices "
                f"of {context.words(one)}, which {effect}.",
                "AND binds before OR. Put the OR in brackets, if the filter is for both.",
                rival,
            )
