"""Sums, counts and lists in which a join repeats a row."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import (
    aggregates,
    counts_rows,
    group_keys,
    loose_relations,
    owners,
    repetition,
    thing,
    things,
)
from agent_ama.checks.sql.row_edits import Once, count_once, identity, row_key, spans_groups
from agent_ama.meaning.rows import merges_rows
from agent_ama.sources.query import Relation
from agent_ama.support.text import spoken, stems
from agent_ama.vocabulary.names import name_hints


def repeated_sum(context: CheckContext) -> Iterator[Finding]:
    """An order's freight, added up over the order's lines."""
    query = context.query
    for select in query.selects():
        suspects: dict[exp.Expr, list[exp.Expr]] = {}
        for total in aggregates(select, exp.Sum, exp.Avg):
            for term in _terms(total.this) if isinstance(total, exp.Sum) else [total.this]:
                if not term.find(exp.Distinct, exp.Select) and _repetition(context, select, term):
                    suspects.setdefault(term, []).append(term)
        effects = {t: context.effect(_once(context, select, same)) for t, same in suspects.items()}
        repeated = [term for term, effect in effects.items() if effect]
        repeated = [term for term in repeated if not _is_a_price_looked_up(context, select, term)]
        shared = [term for term in repeated if _is_in_several_groups(context, select, term)]
        every = [same for term in repeated for same in suspects[term]]
        rival = _once(context, select, every) if every and not shared else None
        for term in repeated:
            yield _report_sum(
                context, select, term, None if term in shared else effects[term], rival
            )


def _is_a_price_looked_up(context: CheckContext, select: exp.Select, term: exp.Expr) -> bool:
    """A deal is worth its product's price. A line with a quantity is worth more than that."""
    one, many = _repetition(context, select, term) or (None, None)
    if not (one and one.table and isinstance(one.node.parent, exp.Join) and many and many.table):
        return False
    has_a_quantity = any(name_hints(column.name).is_quantity for column in many.table.columns)
    return name_hints(context.words(*_amounts(term))).is_price and not has_a_quantity


def _is_in_several_groups(context: CheckContext, select: exp.Select, term: exp.Expr) -> bool:
    """Once under each genre, an invoice's total is still counted too often. An average is fine."""
    if not (isinstance(term.find_ancestor(exp.AggFunc), exp.Sum) and select.args.get("group")):
        return False
    draft = context.draft()
    rows = [key for column in _amounts(draft.twin(term)) for key in identity(draft, column)]
    return spans_groups(draft, draft.twin(select), rows)


def _report_sum(
    context: CheckContext, select: exp.Select, term: exp.Expr, effect: str | None, rival: str | None
) -> Finding:
    """There is no `effect` where the rows fall into several groups, as no figure is right then."""
    query = context.query
    found = _repetition(context, select, term)
    assert found
    one, many = found
    amount = context.words(*_amounts(term))
    verb = "added" if isinstance(term.find_ancestor(exp.AggFunc), exp.Sum) else "averaged in"
    hints = name_hints(amount)
    is_per_unit = bool(one.table) and hints.is_per_unit
    is_a_total = not is_per_unit and (
        hints.is_flow or hints.is_balance or hints.is_money or not one.table
    )
    fact = (
        f"Each {thing(query, one)}'s {amount} is {verb} once for each of its {things(query, many)}"
    )
    advice = f"The join repeats rows of {one.node.name or one.alias}"
    if effect:
        fact += f", which {effect}."
        advice += (
            ". If each should count once, aggregate before joining, or filter with IN (SELECT ...)."
        )
    else:
        fact += (
            "." if is_per_unit else ", and cannot be divided among the groups that they fall into."
        )
        advice += f", across groups. Add up the amounts of {many.node.name or many.alias} instead."
    leads = isinstance(one.node.parent, exp.From)
    if is_a_total:
        return Finding("doubt", fact, advice, rival)
    if is_per_unit:
        return Finding("note", fact, advice if leads else "", rival)
    return Finding("doubt" if leads else "note", fact, advice, rival)


def _terms(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Paren | exp.Add | exp.Sub):
        return [term for part in node.iter_expressions() for term in _terms(part)]
    return [node]


def _amounts(term: exp.Expr) -> list[exp.Column]:
    """The columns that give a term its value, as against those that only decide if it counts."""
    nodes = term.dfs(prune=lambda node: isinstance(node, exp.Predicate))
    return [node for node in nodes if isinstance(node, exp.Column)]


def _repetition(
    context: CheckContext, select: exp.Select, term: exp.Expr
) -> tuple[Relation, Relation] | None:
    return repetition(context, select, _amounts(term))


def _once(context: CheckContext, select: exp.Select, terms: Sequence[exp.Expr]) -> str | None:
    draft = context.draft()
    wanted = [_once_per_row(draft, draft.twin(term)) for term in terms]
    if not all(once.per for once in wanted):
        return None
    count_once(draft, draft.twin(select), wanted)
    return context.rival(draft)


def _once_per_row(draft: CheckContext, term: exp.Expr) -> Once:
    keys = [identity(draft, column) for column in _amounts(term)]
    per = [key for part in keys for key in part] if all(keys) else []
    # The row that passes a test need not be the first of its repeats.
    if per and term.find(exp.Predicate):
        per.append(term.copy())
    if per and (filtered := term.find_ancestor(exp.Filter)):
        per.append(exp.case().when(filtered.expression.this, exp.Literal.number(1)))
    return Once(term, per)


def distinct_sum(context: CheckContext) -> Iterator[Finding]:
    """SUM(DISTINCT total) undoes a join's repeats, but also drops two invoices of one amount."""
    for select in context.query.selects():
        for total in aggregates(select, exp.Sum, exp.Avg):
            if not isinstance(total.this, exp.Distinct) or len(total.this.expressions) != 1:
                continue
            (term,) = total.this.expressions
            draft = context.draft()
            terms = [
                other.this.replace(other.this.expressions[0])
                for other in aggregates(draft.twin(select))
                if other == total
            ]
            if _repetition(context, select, term):
                wanted = [_once_per_row(draft, each) for each in terms]
                if not all(once.per for once in wanted):
                    continue
                count_once(draft, draft.twin(select), wanted)
            rival = context.rival(draft)
            if not (effect := context.effect(rival)):
                continue
            if _repetition(context, select, term) and _is_in_several_groups(context, select, term):
                effect, rival = "changes the result", None
            yield Finding(
                "doubt",
                f"Rows with the same {context.words(term)} count only once, which {effect}.",
                f"{total.sql_name()}(DISTINCT ...) drops equal amounts, not repeated rows.",
                rival,
            )


def repeated_count(context: CheckContext) -> Iterator[Finding]:
    """Customers, say, counted over a join that repeats each customer."""
    query = context.query
    for select in query.selects():
        counts = [c for c in aggregates(select, exp.Count) if not c.find(exp.Distinct, exp.Case)]
        for count in dict.fromkeys(counts):
            if not (found := _thing_counted(context, select, count)):
                continue
            one, many = found
            draft = context.draft()
            column = draft.twin(count).find(exp.Column)
            keys = identity(draft, column) if column else row_key(context, one)
            if len(keys) != 1:
                continue
            counted = keys[0]
            if column and column.name.lower() != counted.name.lower():
                counted = exp.case().when(column.is_(exp.null()).not_(), counted)
            meant = exp.Count(this=exp.Distinct(expressions=[counted]))
            for same in (other for other in counts if other == count):
                draft.twin(same).replace(meant.copy())
            rival = context.rival(draft)
            if (effect := context.effect(rival)) and not _is_one(context, rival):
                yield Finding(
                    "note",
                    f"Each {thing(query, one)} is counted once for each of its "
                    f"{things(query, many)}, which {effect}.",
                    f"The join repeats rows of {one.node.name or one.alias}. Use COUNT(DISTINCT "
                    "...) if each should count once; keep yours if each repeat should count.",
                    rival,
                )


def _thing_counted(
    context: CheckContext, select: exp.Select, count: exp.Expr
) -> tuple[Relation, Relation] | None:
    """What the query itself says that it counts, if the join can repeat that."""
    query = context.query
    keys = group_keys(query, select)
    relations = query.relations(select)
    if not counts_rows(count):
        found = repetition(context, select, list(count.find_all(exp.Column)))
    elif len(relations) > 1:
        label = stems(count.parent.alias) if isinstance(count.parent, exp.Alias) else set()
        named = [r for r in relations if r.table and _is_named_by(label, r.table.bare_name)]
        one = (named or relations)[-1 if named else 0]
        loose = loose_relations(context, select, [one], keys)
        found = (one, loose[0]) if loose else None
    else:
        return None
    # Grouped by that very table, the count is of something else.
    grouped = owners(query, (column for key in keys for column in key.find_all(exp.Column)))
    if not found or any(owner.node is found[0].node for owner in grouped):
        return None
    varying = loose_relations(context, select, (), keys)
    is_settled = found[0].node.parent_select is select and all(
        relation.node is not found[0].node for relation in varying
    )
    return None if is_settled else found


def _is_named_by(label: set[str], table: str) -> bool:
    """`lines` and `order_lines` both name the order lines."""
    return stems(spoken(table).rpartition(" ")[2]) <= label


def _is_one(context: CheckContext, rival: str | None) -> bool:
    """One customer's orders are being counted: nobody asks how many customers that one is."""
    result = context.prober(rival) if rival else None
    return result is not None and result.rows == ((1,),)


def repeated_rows(context: CheckContext) -> Iterator[Finding]:
    """A list of customers that names each one again for every order."""
    query, select, result = context.query, context.query.tree, context.result
    if not (isinstance(select, exp.Select) and result) or merges_rows(select):
        return
    if len(set(result.rows)) == len(result.rows) or select.find(exp.Window):
        return
    columns = [column for output in select.selects for column in output.find_all(exp.Column)]
    if not (found := repetition(context, select, columns)):
        return
    by_row = context.draft()
    keys = [identity(by_row, by_row.twin(column)) for column in columns]
    if not all(keys):
        return
    # Namesakes are no repeats, so the test is made with the keys beside the names.
    listing = by_row.twin(select).select(*(key for part in keys for key in part), copy=False)
    keyed = by_row.probe(listing)
    if not keyed or len(set(keyed.rows)) == len(keyed.rows):
        return
    rival = context.text(select.distinct()) if context.is_editable else None
    one, many = found
    effect = context.effect(rival)
    how_much = f", which {effect}" if effect else ""
    yield Finding(
        "note",
        f"Each {thing(query, one)} is listed once for each of its {things(query, many)}{how_much}.",
        "The join repeats rows. Use DISTINCT, unless each repeat is wanted.",
        rival if effect else None,
    )
