"""What every part of one expansion shares: the data's facts, and what the user must be told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from sqlglot import exp

from agent_ama.corrections import ColumnRef
from agent_ama.meaning.data_model import DataModel
from agent_ama.meaning.links import matches_nothing
from agent_ama.meaning.short.names import names_of
from agent_ama.meaning.short.routes import routes_of
from agent_ama.meaning.short.syntax import function_of, own_nodes
from agent_ama.profile.profiler import Profile
from agent_ama.sources.schema import ForeignKey

ROWS = "*"


def column(ref: ColumnRef, via: ForeignKey | None = None) -> exp.Column:
    """A stored column; or, named `ROWS`, a table's rows. `via` is the link that it is found by."""
    table, name = ref
    way = (via.columns[0], via.table) if via else ()
    node = exp.column(name, table, *way, quoted=True)
    node.meta.update(ref=ref, via=via)
    return node


def ref_of(node: exp.Expr | None) -> ColumnRef | None:
    return node.meta.get("ref") if isinstance(node, exp.Column) else None


def is_rows(node: exp.Expr) -> bool:
    ref = ref_of(node)
    return ref is not None and ref[1] == ROWS


def tables_in(*nodes: exp.Expr) -> list[str]:
    """Those whose rows these are worked out from. A column found by a link counts as the link's."""
    found = []
    for node in nodes:
        hidden = {id(n) for has in node.walk() if function_of(has) == "HAS" for n in has.walk()}
        for one in own_nodes(node) if not isinstance(node, exp.Query) else ():
            if (ref := ref_of(one)) and id(one) not in hidden:
                found.append(via.table if (via := one.meta["via"]) else ref[0])
    return list(dict.fromkeys(found))


@dataclass
class Scope:
    """`subquery` expands a query inside this one. Of two tables that would do equally, the first
    in `preferred` is taken; failing that, the one not taken goes into `passed_over`."""

    model: DataModel
    subquery: Callable[[exp.Expr, "Scope"], str]
    preferred: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    unknown_values: list[tuple[ColumnRef, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.profile, self.database = self.model.profile, self.model.database
        self.dialect = self.database.dialect
        self.names, self.routes = names_of(self.model), routes_of(self.model)

    def is_date(self, node: exp.Expr) -> bool:
        ref = ref_of(node)
        return ref is not None and self.model.table(ref[0]).kinds.get(ref[1]) == "date"

    def dates_in(self, node: exp.Expr) -> exp.Expr | None:
        """The column of dates that `node` takes its own from, as `MAX(day)` does."""
        if isinstance(node, exp.Coalesce | exp.Paren):
            return self.dates_in(node.this)
        if function_of(node) in ("MIN", "MAX", "DAY") and node.expressions:
            return self.dates_in(node.expressions[0])
        return node if self.is_date(node) else None

    def declared_type(self, node: exp.Expr) -> str:
        ref = ref_of(node)
        stored = self.model.table(ref[0]).table.column(ref[1]) if ref else None
        return stored.declared_type.lower() if stored else ""

    def has_blanks(self, node: exp.Expr) -> bool:
        refs = filter(None, map(ref_of, own_nodes(node)))
        return any(ref[1] != ROWS and self._fact(_has_blanks, ref) for ref in refs)

    def identity(self, table: str) -> list[exp.Column]:
        """The columns that tell its rows apart. Empty if none do."""
        meaning = self.model.table(table)
        likely = filter(None, (*meaning.pointed_at, meaning.key))
        unique = (name for name in likely if self._fact(_is_unique, (table, name)))
        return [column((table, name)) for name in meaning.table.primary_key or islice(unique, 1)]

    def has_childless_rows(self, link: ForeignKey) -> bool:
        return self._fact(_has_childless_rows, link)

    def always_matches(self, link: ForeignKey) -> bool:
        return not self._fact(_has_orphans, link)

    def _fact(self, find: Callable[..., bool], about: object) -> bool:
        """Rows may have come since the profile was made."""
        return self.profile.fact(find, about, repr(self.database.known_state()))


def _finds_any(profile: Profile, sql: str) -> bool:
    """Taken as true if it cannot be learnt, which leads to the more careful SQL."""
    found = profile.database.probe(f"{sql} LIMIT 1")
    return found is None or bool(found.rows)


def _has_blanks(profile: Profile, ref: ColumnRef, _: str) -> bool:
    table, name = map(profile.database.quote, ref)
    return None in profile.column(ref).sample or _finds_any(
        profile, f"SELECT 1 FROM {table} WHERE {name} IS NULL"
    )


def _is_unique(profile: Profile, ref: ColumnRef, _: str) -> bool:
    table, name = map(profile.database.quote, ref)
    repeated = f"SELECT 1 FROM {table} GROUP BY {name} HAVING COUNT({name}) <> 1"
    return not _finds_any(profile, repeated)


def _has_orphans(profile: Profile, link: ForeignKey, _: str) -> bool:
    database, state = profile.database, ""
    if any(_has_blanks(profile, (link.table, name), state) for name in link.columns):
        return True
    rows = f"SELECT 1 FROM {database.quote(link.table)} t"
    return _finds_any(profile, f"{rows} WHERE {matches_nothing(database, link, 't')}")


def _has_childless_rows(profile: Profile, link: ForeignKey, _: str) -> bool:
    quote = profile.database.quote
    own, key = quote(link.columns[0]), quote(link.parent_columns[0])
    used = f"SELECT {own} FROM {quote(link.table)} WHERE {own} IS NOT NULL"
    unused = f"SELECT 1 FROM {quote(link.parent)} WHERE {key} NOT IN ({used})"
    return bool(link.columns[1:]) or _finds_any(profile, unused)
