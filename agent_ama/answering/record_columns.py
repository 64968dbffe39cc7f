"""Which columns to show of a record: the finest table's, and what the query used of the others."""

from sqlglot import exp

from agent_ama.answering.record_trace import is_limited
from agent_ama.meaning.joins import Link, links_and_filters
from agent_ama.meaning.rows import finest
from agent_ama.meaning.scope import Scope, aggregates, column_list, holder
from agent_ama.meaning.subqueries import alias_of, expanded
from agent_ama.profile.secret_columns import is_secret
from agent_ama.sources.query import Relation, within
from agent_ama.sources.read_only import Database
from agent_ama.support.text import unique_names
from agent_ama.wording.names import Names

_NOT_WORKED_OUT = (exp.Column, exp.Star)


def record_columns(
    scope: Scope, select: exp.Select, values: list[exp.Expr], database: Database
) -> list[exp.Expr]:
    """`values` are what the query worked out of each record; they come last."""
    stored = _stored_columns(scope, select, values, database)
    if stored is None:
        columns: list[exp.Expr] = [exp.Star()]
    else:
        columns = [_column(scope, select, owner, name, database) for owner, name in stored]
    labels = _labels(Names(scope, {}), stored or [])
    computed = [v for v in dict.fromkeys(values) if not isinstance(v.unnest(), _NOT_WORKED_OUT)]
    names = unique_names([*labels, *map(_label, computed)])
    for position, (_, name) in enumerate(stored or []):
        if names[position] != name.name:
            columns[position] = _named(columns[position], names[position], database)
    for value, label in zip(computed, names[len(labels) :], strict=True):
        columns.append(_named(expanded(scope, value), label, database))
    return columns


def _stored_columns(
    scope: Scope, select: exp.Select, values: list[exp.Expr], database: Database
) -> list[tuple[Relation, exp.Identifier]] | None:
    relations = scope.relations(select)
    if any(scope.columns(relation) is None for relation in relations):
        return None
    main = _main(scope, select, values)
    _widen(scope, select, main, database)
    links = links_and_filters(scope, select)[0]
    used = _used_apart_from_keys(scope, select, links)
    shown = [
        (relation, name)
        for relation in [main, *(other for other in relations if other is not main)]
        for name in scope.columns(relation) or ()
        if (relation, name.name.lower()) in used
        or ((relation is main or relation.subquery) and not is_secret(name.name))
    ]
    _drop_twin_keys(shown, scope, links)
    return shown


def _used_apart_from_keys(
    scope: Scope, select: exp.Select, links: list[Link]
) -> set[tuple[Relation | None, str]]:
    keys = [side for link in links for term in link.key_terms for side in term.iter_expressions()]
    return {
        (scope.owner(column), column.name.lower())
        for column in within(select, exp.Column)
        if not any(column is key for key in keys)
    }


def _drop_twin_keys(
    shown: list[tuple[Relation, exp.Identifier]], scope: Scope, links: list[Link]
) -> None:
    """Of two columns that a join equates, keep the first, unless a left join may leave it blank."""
    for link in links:
        for term in link.key_terms if link.join.side in ("", "LEFT") else ():
            pair = {(scope.owner(side), side.name.lower()) for side in term.iter_expressions()}
            twins = [one for one in shown if (one[0], one[1].name.lower()) in pair]
            if len(twins) == 2:
                may_be_blank = link.join.side and twins[0][0] is link.relation
                shown.remove(twins[0] if may_be_blank else twins[1])


def _main(scope: Scope, select: exp.Select, values: list[exp.Expr]) -> Relation:
    """The finest table, or where no key tells, the one whose values are shown or added up."""
    parents = [link.parent for link in links_and_filters(scope, select)[0]]
    children = [r for r in scope.relations(select) if r not in parents] or scope.relations(select)
    read = [scope.owner(column) for value in values[::-1] for column in value.find_all(exp.Column)]
    return finest(scope, select) or next((r for r in read if r and r in children), children[0])


def _widen(scope: Scope, select: exp.Select, relation: Relation, database: Database) -> None:
    """Have a subquery hand up the rest of its records, where that cannot change its rows."""
    inner = relation.subquery
    if not isinstance(inner, exp.Select) or not scope.relations(inner):
        return
    if is_limited(inner) or aggregates(inner) or any(map(inner.args.get, ("group", "distinct"))):
        return
    root = select.root()
    readers = [table for table in root.find_all(exp.Table) if scope.cte(table) is inner]
    if readers[1:] or any(join.method == "NATURAL" for join in root.find_all(exp.Join)):
        return
    values = [output.unalias() for output in inner.selects]
    stored = _stored_columns(scope, inner, values, database) or []
    # A new column must not catch a name that the query around it means otherwise.
    taken = {column.name.lower() for column in within(select, exp.Column) if not column.table}
    taken |= {name.name.lower() for name in scope.columns(relation) or ()}
    for owner, name in stored:
        if name.name.lower() not in taken and not is_secret(name.name):
            taken.add(name.name.lower())
            add_output(inner, _column(scope, inner, owner, name, database))


def add_output(select: exp.Select, output: exp.Expr) -> None:
    named = holder(select)
    if named and column_list(named):
        name = output.args["alias"] if isinstance(output, exp.Alias) else output.this
        named.args["alias"].append("columns", name.copy())
    select.append("expressions", output)


def _column(
    scope: Scope, select: exp.Select, owner: Relation, name: exp.Identifier, database: Database
) -> exp.Expr:
    table = alias_of(owner) if len(scope.relations(select)) > 1 else None
    quoted = name.quoted and database.quote(name.name) != name.name
    return exp.Column(this=exp.to_identifier(name.name, quoted=quoted), table=table)


def _named(value: exp.Expr, name: str, database: Database) -> exp.Expr:
    return exp.alias_(value, name, quoted=database.quote(name) != name)


def _labels(names: Names, columns: list[tuple[Relation, exp.Identifier]]) -> list[str]:
    labels: list[str] = []
    taken: set[str] = set()
    for owner, name in columns:
        is_repeat = name.name.lower() in taken
        labels.append(f"{names.role(owner)} {name.name}" if is_repeat else name.name)
        taken.add(labels[-1].lower())
    return labels


def _label(value: exp.Expr) -> str:
    """The name of its output, if that is this value or just its total."""
    node = value.parent
    while isinstance(node, exp.Sum | exp.Round | exp.Paren):
        node = node.parent
    return node.alias if isinstance(node, exp.Alias) else "value"
