"""Groups that hold more than they seem to: several values of a column, or two namesakes."""

from collections.abc import Iterator

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.difference import difference
from agent_ama.checks.sql.grain import aggregates, group_keys, loose_relations, place_of, things
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.row_edits import beside
from agent_ama.sources.query import within
from agent_ama.support.text import NAMING_WORDS, is_own_name, name_key, plural, spoken, stems

_PARTS_OF_A_NAME = {"first", "last", "full", "given", "family", "company", "display"}
_SURNAMES = {"surname", "forename", "fname", "lname", "firstname", "lastname", "fullname"}


def bare_column(context: CheckContext) -> Iterator[Finding]:
    """`SELECT country, COUNT(*)` with no GROUP BY pins the grand total on one country."""
    if context.query.dialect not in ("sqlite", "mysql"):  # The others refuse it.
        return
    for select in context.query.selects():
        varying = [c for c in _bare_columns(context, select) if _varies(context, select, c)]
        if not varying:
            continue
        draft = context.draft()
        draft.twin(select).group_by(*(column.copy() for column in varying), copy=False)
        names = context.words(*varying)
        if select.args.get("group"):
            fact = f"Some groups have more than one {names}, and an arbitrary one was taken."
            advice = "is neither grouped by nor aggregated."
        else:
            fact = f"The total covers all rows, not only the {names} shown beside it."
            advice = "stands beside a total with no GROUP BY."
        yield Finding("doubt", fact, f"{context.text(varying[0])} {advice}", context.rival(draft))


def _bare_columns(context: CheckContext, select: exp.Select) -> list[exp.Column]:
    query = context.query
    calls, keys = aggregates(select), group_keys(query, select)
    extremes = {call for call in calls if isinstance(call, exp.Min | exp.Max)}
    # SQLite takes bare columns from the row that holds a lone MIN or MAX.
    if not (calls or keys) or (len(extremes) == 1 and query.dialect == "sqlite"):
        return []
    grouped = {place_of(query, key) for key in keys}
    loose = {relation.alias for relation in loose_relations(context, select, (), keys)}

    def is_settled(node: exp.Expr) -> bool:
        return node in keys or isinstance(node, exp.AggFunc | exp.Filter | exp.Query | exp.Window)

    bare = []
    later = filter(None, (select.args.get("having"), select.args.get("order")))
    for clause in (*select.selects, *later):
        for node in clause.dfs(prune=is_settled):
            if not isinstance(node, exp.Column) or node.is_star or query.meaning(node) is not node:
                continue
            owner = query.owner(node)
            if owner and owner.alias in loose and place_of(query, node) not in grouped:
                bare.append(node)
    return list(dict.fromkeys(bare))


def _varies(context: CheckContext, select: exp.Select, column: exp.Column) -> bool:
    """Whether the result depends on which of a group's values is taken."""
    uses = [
        use
        for use in within(select, exp.Column)
        if use == column
        and use.find_ancestor(exp.AggFunc, exp.Where, exp.Join, exp.Group, exp.Select) is select
    ]
    results = []
    for extreme in ("MIN", "MAX"):
        value = f"{extreme}({context.text(column)})"
        draft = context.draft()
        for use in uses:
            meant = context.expression(value)
            draft.twin(use).replace(meant.as_(use.this) if use.parent is select else meant)
        results.append(context.prober(draft.query.render()))
    least, most = results
    return bool(least and most and difference(least, most, ordered=True, may_quote=False))


def shared_name(context: CheckContext) -> Iterator[Finding]:
    """Two actors called Susan Davis are one row when the films are counted by name."""
    query = context.query
    for select in query.selects():
        keys = group_keys(query, select) if aggregates(select) else []
        for key in keys:
            for column in _name_parts(query.source(key))[:1]:
                if not (found := _identifier(context, column, select)):
                    continue
                identifier, called = found
                draft = context.draft()
                meant = beside(draft, draft.twin(key), identifier, "name_id")
                draft.twin(select).group_by(meant, copy=False)
                rival = context.rival(draft)
                if effect := context.effect(rival):
                    yield Finding(
                        "doubt",
                        f"Different {called} with the same name are taken as one, which {effect}.",
                        f"Names are shared. Also group by {context.text(identifier)}.",
                        rival,
                    )


def _name_parts(node: exp.Expr) -> list[exp.Column]:
    """The columns that it strings together. A name's first letter is meant to merge people."""
    if isinstance(node, exp.DPipe | exp.Concat | exp.ConcatWs | exp.Paren):
        return [column for part in node.iter_expressions() for column in _name_parts(part)]
    return [node] if isinstance(node, exp.Column) else []


def _identifier(
    context: CheckContext, column: exp.Column, grouped: exp.Select
) -> tuple[exp.Column, str] | None:
    """The id of the things that `column` names and what they are called, if two may share one."""
    query, select = context.query, column.parent_select
    relation = query.owner(column)
    if not (select and relation and (table := relation.table)) or context.column(column).is_unique:
        return None
    keys = [query.source(key) for key in group_keys(query, grouped)]
    settled = [key for key in keys if key.parent_select is select]
    if all(r.node is not relation.node for r in loose_relations(context, select, (), settled)):
        return None
    words = stems(column.name)
    is_own = is_own_name(column.name, table.bare_name) or words <= _SURNAMES
    if is_own or (words & NAMING_WORDS and words <= NAMING_WORDS | _PARTS_OF_A_NAME):
        # Without a join, grouping by name is a way to count the namesakes.
        is_joined = select.args.get("joins") or grouped.args.get("joins")
        if len(table.primary_key) != 1 or not is_joined:
            return None
        return column_of(context, relation, table.primary_key[0]), things(query, relation)
    subject = " ".join(word for word in spoken(column.name).split() if word not in NAMING_WORDS)
    for other in table.columns:
        if name_key(other.name) == name_key(f"{subject} id"):
            ids = context.profile.column((table.name, other.name))
            pairs = set(zip(context.column(column).sample, ids.sample, strict=False))
            if len(pairs) > len({name for name, _ in pairs}):
                return column_of(context, relation, other.name), plural(subject)
    return None
