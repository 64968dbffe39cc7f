"""Which columns of a result could hold a password, a token or a card number."""

import re

from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.profile.profiler import Profile
from agent_ama.sources.query import Query
from agent_ama.sources.schema import Table, is_named

# An engine keeps samples of every column for its own planning.
_ENGINES_SAMPLES = re.compile(r"(?i)pg_stat|sqlite_stat|column_stat")


def secrets_in_reach(sql: str, profile: Profile) -> tuple[set[str], bool]:
    """The secret columns of the tables that `sql` names, and whether a view may disguise one."""
    text = sql.lower()
    named = [t for t in profile.schema.tables if t.bare_name.lower() in text]
    names = {name.lower() for table in named for name in profile.secrets.get(table.name, ())}
    named += [
        r for r in profile.schema.routines if r.name.lower() in text and is_named(r.name, sql)
    ]
    return names, any(_may_disguise(table, profile, {table}) for table in named)


def _may_disguise(view: Table, profile: Profile, seen: set[Table]) -> bool:
    if not view.is_view:
        return False
    words = set(re.findall(r"\w+", view.definition.lower()))
    is_routine = view in profile.schema.routines
    if is_routine and not view.definition:
        return bool(profile.secrets)
    for table in (*profile.schema.tables, *profile.schema.routines):
        if table not in seen and view.reads_any([table.name]):
            own = {name.lower() for name in profile.secrets.get(table.name, ())}
            has_star = re.search(r"[\s.,]\*\s*(,|from|\))", view.definition, re.IGNORECASE)
            if (
                own & words
                or (own and (has_star or is_routine))
                or _may_disguise(table, profile, seen | {table})
            ):
                return True
    return False


def secret_positions(sql: str, columns: tuple[str, ...], profile: Profile) -> set[int]:
    """A column counts as secret unless it can be traced, and is not."""
    names, is_disguised = secrets_in_reach(sql, profile)
    everything = set(range(len(columns)))
    if is_disguised or (profile.secrets and _ENGINES_SAMPLES.search(sql)):
        return everything
    if not names:
        return set()
    query = Query.parse(sql, profile.schema, profile.database.dialect)
    if not query or query.tree.find(exp.Pivot):
        return everything
    tree, is_flat = query.tree, _is_flat(query)
    if is_flat and (outputs := query.outputs()) and len(outputs) == len(columns):
        return {i for i, output in enumerate(outputs) if _is_tainted(query, output, names)}
    parts: list[exp.Expr] = []
    for select in query.selects():
        relations = query.relations(select)
        parts += [
            relation.node for relation in relations if not (relation.table or relation.subquery)
        ]
        # A plain * keeps a table's names, and takes from a subquery only what is judged there.
        may_star = (is_flat and select is tree) or all(relation.subquery for relation in relations)
        parts += [
            o for o in select.selects if not (may_star and re.fullmatch(r"(\w+\.)?\*", o.sql()))
        ]
    if any(_is_tainted(query, part, names) for part in parts):
        return everything
    return {
        i
        for i, name in enumerate(columns)
        if re.sub(r"[_:]\d+$", "", name.lower()) in names or name.lower() in names
    }


def groups_by_a_secret(sql: str, profile: Profile) -> bool:
    """Whether anything that it selects or groups by could be one. A filter alone shows none."""
    names, _ = secrets_in_reach(sql, profile)
    if secret_positions(sql, ("", *names), profile):
        return True
    query = Query.parse(sql, profile.schema, profile.database.dialect) if names else None
    groups = query.tree.find_all(exp.Group) if query else ()
    return any(query and _is_tainted(query, group, names) for group in groups)


def mixed_positions(sql: str, columns: tuple[str, ...], profile: Profile) -> dict[int, ColumnRef]:
    """Those that are, unchanged, a stored column with secrets among its other values."""
    mixed = profile.stored_secrets.mixed
    query = Query.parse(sql, profile.schema, profile.database.dialect) if mixed else None
    if not query or not _is_flat(query) or query.tree.find(exp.Pivot):
        return {}
    refs: list[ColumnRef | None] = []
    for output in query.tree.selects:
        if not output.is_star:
            refs.append(query.column_ref(output) if output.unalias().key == "column" else None)
        elif not re.fullmatch(r"(\w+\.)?\*", output.sql()):
            return {}
        for relation in query.relations(query.selects()[0]) if output.is_star else ():
            if relation.table and output.text("table").lower() in ("", relation.alias.lower()):
                refs += [(relation.table.name, column.name) for column in relation.table.columns]
    if len(refs) != len(columns):
        return {}
    return {position: ref for position, ref in enumerate(refs) if ref and ref in mixed}


def _is_flat(query: Query) -> bool:
    return isinstance(query.tree, exp.Select) and all(
        relation.table and not relation.node.alias_column_names
        for relation in query.relations(query.tree)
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
