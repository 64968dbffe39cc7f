"""Which columns of a result could hold a password, a token or a card number."""

import re

from sqlglot import exp

from agent_ama.brief.columns import is_secret
from agent_ama.brief.profile import Profile
from agent_ama.query import Query
from agent_ama.sources.schema import Table


def secrets_in_reach(sql: str, profile: Profile) -> tuple[set[str], bool]:
    """The secret columns of the tables that `sql` names, and whether a view may disguise one."""
    text = sql.lower()
    named = [t for t in profile.schema.tables if t.bare_name.lower() in text]
    names = {name.lower() for table in named for name in profile.secrets.get(table.name, ())}
    return names, any(_may_disguise(table, profile, {table.name}) for table in named)


def _may_disguise(view: Table, profile: Profile, seen: set[str]) -> bool:
    if not view.is_view:
        return False
    words = set(re.findall(r"\w+", view.definition.lower()))
    for table in profile.schema.tables:
        if table.name not in seen and view.reads_any([table.name]):
            own = {name.lower() for name in profile.secrets.get(table.name, ())}
            has_star = re.search(r"[\s.,]\*\s*(,|from|\))", view.definition, re.IGNORECASE)
            if (
                own & words
                or (own and has_star)
                or _may_disguise(table, profile, seen | {table.name})
            ):
                return True
    return False


def secret_positions(sql: str, columns: tuple[str, ...], profile: Profile) -> set[int]:
    """A column counts as secret unless it can be traced, and is not."""
    names, is_disguised = secrets_in_reach(sql, profile)
    everything = set(range(len(columns)))
    if is_disguised:
        return everything
    by_name = {i for i, name in enumerate(columns) if name.lower() in names}
    if not names and not any(map(is_secret, re.findall(r"\w+", sql))):
        return set()
    if not (query := Query.parse(sql, profile.schema, profile.database.dialect)):
        return everything
    tree = query.tree
    is_flat = isinstance(tree, exp.Select) and all(
        source.table and not source.node.alias_column_names for source in query.sources(tree)
    )
    if is_flat and (outputs := query.outputs()) and len(outputs) == len(columns):
        return {i for i, output in enumerate(outputs) if _is_tainted(query, output, names)}
    parts = [o for select in query.selects() for o in select.selects]
    if is_flat:  # A plain * keeps the columns' names.
        parts = [
            o
            for o in parts
            if not (o.is_star and o.parent is tree and len(o.sql()) < 40 and "(" not in o.sql())
        ]
    others = [
        source.node
        for s in query.selects()
        for source in query.sources(s)
        if not (source.table or source.subquery)
    ]
    return (
        everything if any(_is_tainted(query, part, names) for part in parts + others) else by_name
    )


def _is_tainted(query: Query, node: exp.Expr, names: set[str]) -> bool:
    for part in node.walk(prune=lambda inner: isinstance(inner, exp.Count)):
        if isinstance(part, exp.Star | exp.Columns | exp.PositionalColumn):
            return True
        if isinstance(part, exp.Column):
            is_a_whole_row = not query.owner(part) and query.definition(part) is part
            stands_for = query.definition(part)
            if part.name.lower() in names or is_a_whole_row:
                return True
            if stands_for is not part and any(
                c.name.lower() in names for c in stands_for.find_all(exp.Column)
            ):
                return True
    return False
