"""Words for where the rows of one query come from, and which of them are kept."""

from itertools import groupby

from sqlglot import exp

from agent_ama.meaning.joins import (
    Link,
    equates,
    has_one_key,
    is_inner,
    key_parent,
    links_and_filters,
)
from agent_ama.meaning.scope import aggregates, visible_selects
from agent_ama.sources.query import Relation, conjuncts
from agent_ama.support.text import listed, singular, words
from agent_ama.wording import conditions, sorting
from agent_ama.wording.context import Context
from agent_ama.wording.names import rows_of
from agent_ama.wording.phrase import Binding, Phrase

_WORDED = {"expressions", "from_", "joins", "where", "group", "having", "qualify", "distinct",
           "order", "limit", "offset", "with_", "windows", "this", "expression"}  # fmt: skip
_UNMATCHED = {
    "LEFT": "keeping those that have none",
    "RIGHT": "keeping those of the latter that have no match",
    "FULL": "keeping rows of either side that have no match",
}


def sources(context: Context, select: exp.Select) -> list[str]:
    """The first table, with those that a key leads to; then a text for each other join."""
    relations = context.scope.relations(select)
    if not relations:
        return []
    links = links_and_filters(context.scope, select)[0]
    first = _relation(context, relations[0])
    their = "its" if singular(first) == first else "their"
    joins = []
    for is_simple, run in groupby(links, _is_simple):
        if is_simple:
            names = [_relation(context, link.relation) for link in run]
            joins.append(f"with {their} {listed(names)}")
        else:
            joins += [_join(context, link, their) for link in run]
    return [" ".join([first, *joins[:1]]), *joins[1:]]


def _is_simple(link: Link) -> bool:
    return link.is_plain and is_inner(link.join) and not link.other_terms


def _relation(context: Context, relation: Relation) -> str:
    node, names = relation.node, context.names
    name = names.source(relation)
    if node.args.get("pivots") and isinstance(node, exp.Table):
        name = names.steps.get(id(context.scope.cte(node)), node.name)
        return f"{name} ({'; '.join(_pivot(context, p) for p in node.args['pivots'])})"
    if not name:
        return context.operand(relation.subquery) if relation.subquery else context.sql(node)
    worded = ("this", "db", "alias")
    extras = [context.sql(part) for part in node.iter_expressions() if part.arg_key not in worded]
    role = names.role(relation)
    if role != names.thing(relation) and relation.table:
        extras.append(f"the {role}")
    elif role != names.thing(relation):
        name = role
    return f"{name} ({', '.join(extras)})" if extras else name


def _pivot(context: Context, pivot: exp.Expr) -> str:
    fields = pivot.args.get("fields") or []
    if not pivot.args.get("unpivot") or len(fields) != 1 or pivot.args.get("include_nulls"):
        return context.sql(pivot).strip()
    columns = listed([c.name or context.sql(c) for c in fields[0].expressions])
    values = listed([words(value.name) for value in pivot.expressions])
    return f"a row of {words(fields[0].this.name)} and {values} for each of {columns}"


def _join(context: Context, link: Link, their: str) -> str:
    join, name = link.join, _relation(context, link.relation)
    pointed_at = _pointed_at(context, link)
    terms = [] if link.is_plain or pointed_at else link.key_terms
    same = [] if link.is_plain else [words(column.name) for column in join.args.get("using") or ()]
    if terms and all(_joins_namesakes(context, term, link) for term in terms):
        same, terms = same + [context.names.bare(term.this) for term in terms], []
    if join.method == "NATURAL":
        same.append("every column of the same name")
    qualified = context.names.qualified
    tests = [f"{qualified(term.this)} is {qualified(term.expression)}" for term in terms]
    tests += conditions.all_of(context, link.other_terms)
    if link.is_plain:
        text = f"with {their} {name}"
    elif pointed_at:
        text = f"with {pointed_at}"
    elif same or tests:
        text = f"matched with {name}" + (f" on {listed(same)}" if same else "")
    else:
        text = f"paired with every row of {name}"
    if tests:
        text += f" where {' and '.join(tests)}"
    if join.kind in ("SEMI", "ANTI"):
        return f"{text}, only to {'keep' if join.kind == 'SEMI' else 'drop'} rows that have a match"
    if join.method not in ("", "NATURAL") or join.args.get("match_condition"):
        text += f" ({context.sql(join)})"
    return f"{text}, {_UNMATCHED[join.side]}" if join.side in _UNMATCHED else text


def _joins_namesakes(context: Context, term: exp.Expr, link: Link) -> bool:
    """Whether the name of the column alone says which two columns are equal."""
    name, select = term.this.name, term.parent_select
    if not select or name.lower() != term.expression.name.lower():
        return False
    relations = context.scope.relations(select)
    earlier = relations[: relations.index(link.relation)]
    holders = [relation for relation in earlier if context.scope.has(relation, name)]
    return len(holders) <= 1 or not context.names.is_shared(term.this)


def _pointed_at(context: Context, link: Link) -> str:
    """Where a table is there twice: whose row leads to this copy, if that says it all."""
    scope, names = context.scope, context.names
    role = names.role(link.relation)
    if link.is_plain or len(link.key_terms) != 1 or role == names.thing(link.relation):
        return ""
    key, pointer = link.key_terms[0].this, link.key_terms[0].expression
    if scope.owner(key) is not link.relation:
        key, pointer = pointer, key
    child = scope.owner(pointer)
    if not (child and child.table and scope.is_primary_key(key)):
        return ""
    is_only_key = link.parent and has_one_key(scope, link.relation, [child])
    is_clear = is_only_key or role == names.role_by_key(link.relation)
    return f"the {role} of each {names.role(child)}" if is_clear else ""


def filters(context: Context, select: exp.Select) -> list[str]:
    return conditions.all_of(context, links_and_filters(context.scope, select)[1])


def afterwards(context: Context, query: exp.Expr) -> list[str]:
    """All that happens once the figures are worked out, in the order that it happens."""
    parts = []
    for clause, opening in (("having", "only groups where"), ("qualify", "then only where")):
        if terms := conjuncts(query.args[clause].this if query.args.get(clause) else None):
            parts.append(f"{opening} {' and '.join(conditions.all_of(context, terms))}")
    distinct = query.args.get("distinct")
    if isinstance(distinct, exp.Distinct) and (on := distinct.args.get("on")):
        keys = [sorting.group(context, key) for key in on.expressions or [on]]
        parts.append(f"only the first row of each {listed(keys)}")
    elif isinstance(distinct, exp.Distinct):
        parts.append("without repeats")
    for part in query.iter_expressions():
        if part.arg_key not in _WORDED:
            parts.append(f"with {context.sql(part).strip()}")
    return parts + sorting.ranking(context, query)


def combination(context: Context, node: exp.SetOperation) -> str:
    def rows(side: exp.Expr) -> str:
        side = side.unnest()
        return context.names.steps.get(id(side)) or context.operand(side)

    sides, left = [node.expression], node.this
    while type(left) is type(node) and left.args.get("distinct") == node.args.get("distinct"):
        sides, left = [left.expression, *sides], left.this
    first, *others = map(rows, [left, *sides])
    if isinstance(node, exp.Except):
        text = f"the rows of {first} that are not in {listed(others, 'or')}"
    elif isinstance(node, exp.Intersect):
        text = f"the rows of {first} that are also in {listed(others)}"
    elif any(context.scope.cte(table) is node for table in node.find_all(exp.Table)):
        text = f"the rows of {first}, then {listed(others)} again and again until it finds no more"
    else:
        text = f"the rows of {listed([first, *others])} together"
    if node.args.get("by_name"):
        text += ", lining up columns by name"
    return f"{text}, {'without' if node.args.get('distinct') else 'keeping'} repeats"


def phrase(context: Context, node: exp.Expr) -> Phrase | None:
    if isinstance(node, exp.Query):
        return _subquery(context, node)
    negated = isinstance(node, exp.Not)
    test = context.resolved(node.this) if negated else node
    if isinstance(test, exp.Exists):
        return Phrase(_exists(context, test.this, negated), Binding.TEST)
    return None


def _subquery(context: Context, node: exp.Query) -> Phrase:
    """A query within an expression, as one phrase."""
    query = node.unnest()
    if step := context.names.steps.get(id(query)):
        return Phrase(f"the result of {step}")
    if isinstance(query, exp.SetOperation):
        parts = [combination(context, query), *afterwards(context, query)]
        return Phrase(", ".join(parts), Binding.OR)
    if not isinstance(query, exp.Select):
        return Phrase(context.sql(node), Binding.OR)
    shown = listed([context.operand(output, Binding.SUFFIX) for output in query.selects])
    owner, rows, rest = _rows(context, query)
    if owner and shown == f"the number of {rows}":
        shown, rows = f"the number of {owner}'s {rows}", ""
    elif owner:
        rows = f"{owner}'s {rows}"
    text = f"{shown} from {rows}{rest}" if rows else shown + rest
    is_short = not rest and len(context.scope.relations(query)) < 2
    return Phrase(text, Binding.SUFFIX if is_short else Binding.OR)


def _exists(context: Context, node: exp.Expr, negated: bool) -> str:
    select = node.unnest()
    if (
        not isinstance(select, exp.Select)
        or aggregates(select)
        or id(select) in context.names.steps
    ):
        return f"{context.operand(select)} has {'no' if negated else 'some'} rows"
    owner, rows, rest = _rows(context, select)
    if owner:
        return f"{owner} has {'no ' if negated else ''}{rows}{f' ({rest.strip()})' if rest else ''}"
    amount = "no row" if negated else "a row"
    return f"there is {amount} in {rows}{f' ({rest.strip()})' if rest else ''}"


def _rows(context: Context, select: exp.Select) -> tuple[str, str, str]:
    """The outer row that a key ties a subquery to, if any; its tables; and its other clauses."""
    scope, owner = context.scope, ""
    rows, terms = ", ".join(sources(context, select)), links_and_filters(scope, select)[1]
    own = scope.relations(select)
    around = [relation for outer in visible_selects(select) for relation in scope.relations(outer)]
    for relation in around if len(own) == 1 and own[0].table else ():
        keys = [term for term in terms if equates(scope, term, own[0], [relation])]
        is_plain = has_one_key(scope, own[0], [relation])
        if own[0].table and is_plain and key_parent(scope, own[0], [relation], keys, []):
            owner, rows = (
                context.names.outer(relation, keys[0]),
                rows_of(own[0].table.name) or rows,
            )
            terms = [term for term in terms if not any(term is key for key in keys)]
            break
    rest = f" where {' and '.join(conditions.all_of(context, terms))}" if terms else ""
    if keys := scope.groups(select):
        rest += f", for each {listed([sorting.group(context, key) for key in keys])}"
    return owner, rows, rest + "".join(f", {part}" for part in afterwards(context, select))
