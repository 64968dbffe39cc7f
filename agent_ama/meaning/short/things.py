"""A thing is shown by its name, and grouped by its key: two customers may share a name."""

from collections.abc import Collection, Sequence

from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.nouns import thing_in
from agent_ama.meaning.short.groups import telling_apart
from agent_ama.meaning.short.scope import ROWS, Scope, column, ref_of
from agent_ama.profile.profiler import Profile


def with_names(items: Sequence[exp.Expr], scope: Scope, *, is_grouped: bool) -> list[exp.Expr]:
    """A table among figures stands for the names of its rows. An id has its name put before it."""
    shown: list[exp.Expr] = []
    for item in items:
        ref = ref_of(item)
        if ref and ref[1] == ROWS:
            shown += (_label(ref[0], scope) or telling_apart(item, scope)) if is_grouped else [item]
            continue
        label = _label_for_key(item, scope) if is_grouped or not items[1:] else []
        shown += [*([] if any(part in items for part in label) else label), item]
    return list(dict.fromkeys(shown))


def _label(table: str, scope: Scope) -> list[exp.Expr]:
    return [column((table, name)) for name in scope.model.table(table).label]


def _label_for_key(item: exp.Expr, scope: Scope) -> list[exp.Expr]:
    ref = ref_of(item)
    if not ref or item.meta["via"]:
        return []
    if not (link := scope.model.link_from(ref)):
        if ref[1] == scope.model.table(ref[0]).key:
            return _label(ref[0], scope)
        name = scope.profile.fact(_name_beside, ref)
        return [column((ref[0], name))] if name else []
    names = scope.model.table(link.parent).label
    step = next(iter(scope.routes.from_table(link.table).get(link.parent, ())), None)
    if link.parent_columns[0] in names or (step and step.repeats):
        return []
    is_the_way = step and step.link == link and not step.rival
    return [column((link.parent, name), None if is_the_way else link) for name in names]


def _name_beside(profile: Profile, ref: ColumnRef) -> str | None:
    """On one sheet, `Customer Name` for `Customer ID`; unless it would split an id's rows."""
    table, thing = model_of(profile).table(ref[0]), thing_in(ref[1])
    if not (thing and table.is_key(ref[1])):
        return None
    if not (name := next((one for one in table.labels if thing_in(one) == thing), None)):
        return None
    source, key, label = map(profile.database.quote, (*ref, name))
    found = profile.database.probe(
        f"SELECT 1 FROM (SELECT DISTINCT {key}, {label} FROM {source}) t "
        f"GROUP BY {key} HAVING COUNT(*) > 1 LIMIT 1"
    )
    return name if found and not found.rows else None


def keys_of_things(
    shown: Sequence[exp.Expr], summed: Collection[str | None], scope: Scope
) -> list[exp.Expr]:
    """For each thing whose name is shown. If all figures are `summed` from its own rows, each name
    is meant to stand for several of them."""
    keys: list[exp.Expr] = []
    for table, via in dict.fromkeys(
        (ref[0], one.meta["via"]) for one in shown if (ref := ref_of(one))
    ):
        label = [column((table, name), via) for name in scope.model.table(table).label]
        if label and all(part in shown for part in label) and (via or set(summed) != {table}):
            keys += [column((table, key.name), via) for key in scope.identity(table)]
    return keys
