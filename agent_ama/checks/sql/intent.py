"""Queries that are sound, and answer another question than the one asked."""

import re
from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.finding import CheckContext, Finding
from agent_ama.events import Result
from agent_ama.sources.query import conjuncts, within
from agent_ama.support.text import fold, stems, topic_words

_ALSO_THE_WHOLE = re.compile(
    r"\b(and|versus|vs|against) (\w+ ){0,6}?all (the )?(?P<things>\w+s)\b|"
    r"\b(and|versus|vs|against) (overall|altogether|in total|globally|\w+ ?wide)\b"
)


def _first_line(context: CheckContext) -> str:
    return fold(context.brief.first_line)


def ignored_average(context: CheckContext) -> Iterator[Finding]:
    tree = context.query.tree
    if not re.search(r"\b(average|the mean)\b", _first_line(context)):
        return
    names = (word for column in tree.find_all(exp.Column) for word in stems(column.name))
    is_stored = any(re.match("average|avg|mean", word) for word in names)
    if not (is_stored or tree.find(exp.Avg, exp.Div) or tree.is_star):
        yield Finding("doubt", "The question needs AVG.", "The query takes no average.")


def either_for_both(context: CheckContext) -> Iterator[Finding]:
    """`language IN ('Dutch', 'French')` finds those with either, where both were asked for."""
    query, select = context.query, context.query.tree
    both = re.search(r"\bboth (.+) and (.+)", _first_line(context))
    if not (both and isinstance(select, exp.Select)) or select.args.get("having"):
        return
    for term in conjuncts(select.args.get("where")):
        if not (pair := _two_tests(term)):
            continue
        one, other = (fold(test.expression.name) for test in pair)
        is_asked = (one in both[1] and other in both[2]) or (other in both[1] and one in both[2])
        ref = query.column_ref(pair[0].this)
        # "Customers in both Lyon and Paris" means either, as each customer is in one place.
        if is_asked and ref and _can_have_several(context, select, ref):
            yield _intersect(context, select, term, pair)


def _two_tests(term: exp.Expr) -> tuple[exp.Expr, exp.Expr] | None:
    if isinstance(term, exp.In) and len(term.expressions) == 2:
        one, other = (term.this.eq(value) for value in term.expressions)
    elif isinstance(term, exp.Or):
        one, other = term.this.unnest().copy(), term.expression.unnest().copy()
    else:
        return None
    for test in (one, other):
        if not (isinstance(test, exp.Predicate) and isinstance(test.expression, exp.Literal)):
            return None
        test.parent = term.parent  # So that its column can be traced to a table.
    return (one, other) if one.this == other.this else None


def _can_have_several(context: CheckContext, select: exp.Select, ref: tuple[str, str]) -> bool:
    shown = [context.query.column_ref(output) for output in select.selects]
    if ref in shown or not all(shown):
        return False
    column = next(c for c in within(select, exp.Column) if context.query.column_ref(c) == ref)
    grouped = select.copy()
    for clause in ("group", "order", "limit", "distinct"):
        grouped.set(clause, None)
    several = exp.Count(this=exp.Distinct(expressions=[column.copy()])) > 1
    keys = [output.unalias().copy() for output in select.selects]
    found = context.probe(grouped.group_by(*keys).having(several).limit(1))
    return bool(found and found.rows)


def _intersect(
    context: CheckContext, select: exp.Select, term: exp.Expr, pair: tuple[exp.Expr, exp.Expr]
) -> Finding:
    hint = "That finds either. Write one SELECT for each and INTERSECT them."
    caveat = "This includes those with only one of the two."
    if select.args.get("order") or select.args.get("limit"):
        return Finding("doubt", hint, caveat)

    def intersect() -> None:
        arms, current = [], term
        for test in pair:
            current = current.replace(test.copy())
            arms.append(select.copy())
        context.query.tree = exp.intersect(*arms)

    return context.repair(intersect, hint, caveat)


def part_without_whole(context: CheckContext) -> Iterator[Finding]:
    """ "Sales in Lyon, and in all cities" is two figures, and the query gives only the first."""
    select = context.query.tree
    whole = _ALSO_THE_WHOLE.search(_first_line(context))
    if not (whole and isinstance(select, exp.Select)) or select.args.get("group"):
        return
    total = select.selects[0].unalias()
    if (
        select.selects[1:]
        or not isinstance(total, exp.Sum | exp.Avg | exp.Count)
        or total.find(exp.Distinct)
    ):
        return
    parts = [
        term
        for term in conjuncts(select.args.get("where"))
        if isinstance(term, exp.EQ)
        and term.expression.is_string
        and context.column(term.this).kind == "text"
    ]
    has_a_part = bool(parts)
    if whole["things"]:
        parts = [term for term in parts if stems(whole["things"]) & stems(term.this.name)]
    if not has_a_part and not total.find(exp.Case) and not select.find(exp.In, exp.Like):
        hint = "Two figures are wanted: one for the part, and one for the whole."
        yield Finding("doubt", hint, "This gives only one of the two figures.")
    if len(parts) != 1:
        return
    (part,) = parts

    def give_both() -> None:
        counted = (
            exp.Literal.number(1) if not total.this or total.this.is_star else total.this.copy()
        )
        share = type(total)(this=exp.case().when(part.copy(), counted))
        select.set(
            "expressions",
            [share.as_(part.expression.name, quoted=True), total.copy().as_("overall")],
        )
        others = [term for term in conjuncts(select.args["where"]) if term is not part]
        select.set("where", exp.Where(this=exp.and_(*others)) if others else None)

    hint = f"Also give the figure without {context.text(part)}."
    yield context.repair(give_both, hint, "This leaves out the overall figure.")


def grouped_by_day(context: CheckContext) -> Iterator[Finding]:
    """ "By month", grouped by the whole date."""
    period = re.search(r"\b(?:by|per|each) (month|year|quarter|week)\b", _first_line(context))
    group = context.query.tree.args.get("group")
    for key in group.expressions if period and group else ():
        held = context.column(key)
        if period and held.kind == "date" and len({text[8:10] for text in held.texts}) > 2:
            yield Finding(
                "doubt",
                f"Group by the {period[1]} of {context.text(key)}, not by the whole date.",
                f"This has a row for each date, not for each {period[1]}.",
            )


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
                "The EXISTS subquery is not tied to the outer row. Use IN or NOT IN.",
                "Part of the query does not depend on the row that it filters.",
            )


def unasked_groups(context: CheckContext, result: Result) -> Iterator[Finding]:
    """ "How many?" has one answer, and here is a column of counts."""
    select, question = context.query.tree, _first_line(context)
    if not (question.startswith("how many ") and select.args.get("group") and result.rows[1:]):
        return
    if context.brief.recall.turns or not isinstance(select, exp.Select):
        return
    only_totals = all(output.find(exp.AggFunc) for output in select.selects)
    if only_totals and not re.search(r"\b(each|per|every|by|different)\b", question):
        yield Finding(
            "doubt",
            "One number is wanted. To count groups, use SELECT COUNT(*) FROM (...).",
            "This gives a figure for each group, not one in all.",
        )


def unexplained(context: CheckContext) -> int:
    """How far a query strays: tables and columns that the question names and it omits, and text
    filters that the question does not name. Too rough for a doubt, it only ranks two readings."""
    query, brief = context.query, context.brief
    said = " ".join([*(turn.question for turn in brief.recall.turns), brief.question])
    known = {s.value for match in brief.matches for s in match.stored}
    unasked = sum(
        text.name not in known and not stems(text.name) <= stems(said)
        for _, text in query.text_filters()
    )
    return unasked + len((topic_words(brief.question) & brief.profile.words) - stems(query.sql))
