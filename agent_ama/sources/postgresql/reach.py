"""Follow a statement into every view, function, policy, operator and cast that it may run.

The server picks among overloads by types, which are not worked out here. So every one that it
could pick must be shown to read.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from agent_ama.errors import QueryError
from agent_ama.sources.guard import Statement, examine
from agent_ama.sources.postgresql.bodies import UnsafeError, body_of, spelling
from agent_ama.sources.postgresql.catalogue import Function, Relation
from agent_ama.sources.postgresql.hooks import Hook
from agent_ama.sources.postgresql.references import Call, References, called_on_columns, references
from agent_ama.sources.postgresql.tokens import tokens_of

# These read the server's own files, or hold its passwords.
SERVER_SECRETS = {
    "pg_authid", "pg_shadow", "pg_user_mapping", "pg_user_mappings", "pg_subscription",
    "pg_file_settings", "pg_hba_file_rules", "pg_ident_file_mappings",
}  # fmt: skip
_SAMPLES = re.compile(r"pg_stats(_ext\w*)?|pg_statistic(_ext_data)?")
_WRITTEN_OUT = ("pg_catalog",)


@dataclass(frozen=True)
class Context:
    """Functions run as `user`, and look names up on `path`. Tables are read as `reader`.

    What a policy reads is not `shown` to anyone. An operator may read `nothing`, since `--hide`
    and the check for secrets could not tell that a query uses it.
    """

    path: tuple[str, ...]
    user: str
    reader: str
    reads: Literal["shown", "unseen", "nothing"] = "shown"


@dataclass
class Reach:
    """The `relations` whose rows may be shown, and those where row security may hide some."""

    relations: set[tuple[str, str]] = field(default_factory=set)
    limited: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    seen: set[tuple[object, Context]] = field(default_factory=set)


@dataclass
class Server:
    """No query may read a `left_out` schema."""

    session: Context
    functions: Mapping[int, Function]
    relations: Mapping[str, Mapping[str, Relation]]
    hooks: Sequence[Hook]
    left_out: Collection[str]

    def __post_init__(self) -> None:
        self._named: dict[str, list[Function]] = defaultdict(list)
        for function in self.functions.values():
            self._named[function.name].append(function)
        self.columns = {
            name: set.intersection(*(set(relation.columns) for relation in named.values()))
            for name, named in self.relations.items()
        }
        self._written_out = lru_cache(maxsize=None)(self._read_written_out)

    def check(self, start: Statement | Relation | Function) -> Reach:
        """Raises UnsafeError, with the way to what cannot be shown to be a read."""
        reach, session = Reach(), self.session
        if isinstance(start, Statement):
            found = references(start.text, start.tree, self.columns)
            self._follow(found, session.path, session, reach)
        elif isinstance(start, Relation):
            self._read(start, session, reach)
        else:
            self._call(start, session, reach)
        while due := self._hooks_due(reach):
            for hook, context in due:
                reach.seen.add((hook, context))
                with _by_way_of(f"{hook.title}, which may apply here,"):
                    self._follow_written_out(hook.test, replace(context, reads="unseen"), reach)
                    self._call_each(hook.functions, context, reach)
        return reach

    def _hooks_due(self, reach: Reach) -> list[tuple[Hook, Context]]:
        """A type may come from one function and meet its operator in another."""
        contexts = {self.session, *(replace(context, reads="shown") for _, context in reach.seen)}
        return [
            (hook, context)
            for hook in self.hooks
            if all(need & reach.words for need in hook.needs)
            for context in contexts
            if (hook, context) not in reach.seen
        ]

    def _read_written_out(self, sql: str) -> References:
        """The server's own writing. Only where a name could be mistaken is it worth parsing."""
        found = references(sql, None, self.columns, has_fields=False)
        if any(not f.is_trusted for call in found.calls for f in self._named.get(call.name, ())):
            with suppress(QueryError):
                statement = examine(sql, "postgres")
                if spelling(statement.text) == spelling(sql):
                    return references(statement.text, statement.tree, {}, has_fields=False)
        return found

    def _follow_written_out(self, sql: str | None, context: Context, reach: Reach) -> None:
        if sql:
            self._follow(self._written_out(sql), _WRITTEN_OUT, context, reach)

    def _follow(
        self, found: References, path: tuple[str, ...], context: Context, reach: Reach
    ) -> None:
        reach.words |= found.words
        # Another role may not be allowed to use the first schema that has the name.
        first_wins = path == self.session.path and context.user == self.session.user
        for call in sorted(found.calls, key=lambda call: (call.name, call.arguments)):
            for function in self._candidates(
                call, path, first_wins and not found.words & {"=>", ":="}
            ):
                self._call(function, context, reach)
        for schema, name in sorted(found.relations):
            named = self.relations.get(name, {})
            options = [named[one] for one in ([schema] if schema else path) if one in named]
            for relation in options[:1] if first_wins else options:
                self._read(relation, context, reach)

    def _candidates(self, call: Call, path: Sequence[str], first_wins: bool) -> list[Function]:
        found: dict[object, Function] = {}
        for schema in [call.schema] if call.schema else path:
            for function in self._named.get(call.name, ()):
                most = call.arguments if function.most is None else function.most
                fits = function.parts or function.fewest <= call.arguments <= most
                if (
                    function.schema == schema
                    and fits
                    and (function.takes_a_row or not call.on_a_row)
                ):
                    signature = (function.types, function.most)
                    found.setdefault(signature if first_wins else function.oid, function)
        return list(found.values())

    def _call_each(self, oids: Iterable[int], context: Context, reach: Reach) -> None:
        for oid in filter(None, oids):
            self._call(self.functions[oid], replace(context, reads="nothing"), reach)

    def _call(self, function: Function, context: Context, reach: Reach) -> None:
        if function.is_trusted or (function.oid, context) in reach.seen:
            return
        reach.seen.add((function.oid, context))
        reach.words.add(function.name)
        title = f"{function.name}()"
        if not function.body and not function.parts:
            origin = f"is written in {function.language}, and " if function.is_own else ""
            raise UnsafeError(f"{title} {origin}is not known only to read")
        with _by_way_of(title):
            self._follow_written_out(function.defaults, context, reach)
            self._call_each(function.parts or (), context, reach)
        if not function.parts:
            sql, tree = body_of(function)
            inside = _inside(function, context)
            with _by_way_of(title):
                found = references(sql, tree, self.columns, parameters=function.parameters or ())
                self._follow(found, inside.path, inside, reach)

    def _read(self, relation: Relation, context: Context, reach: Reach) -> None:
        key = (relation.schema, relation.name)
        if (key, context) in reach.seen:
            return
        reach.seen.add((key, context))
        reach.words.add(relation.name)
        self._refuse_if_closed(relation, context)
        if context.reads == "shown":
            reach.relations.add(key)
            if relation.hides_rows_from(context.reader):
                reach.limited.add(relation.name)
        with _by_way_of(f"the row security of {relation.name}"):
            for test, _ in relation.policies.get(context.reader, ()):
                self._follow_written_out(test, replace(context, reads="unseen"), reach)
        with _by_way_of(f"an index or check of {relation.name}"):
            for sql in relation.planned:
                self._plan(sql, relation, replace(context, reads="unseen"), reach)
        with _by_way_of(f"the view {relation.name}"):
            if relation.is_stored_copy:
                self._refuse_copy_of_closed(relation, context, set())
            else:
                inside = replace(context, reader=relation.owner or context.user)
                self._follow_written_out(relation.definition, inside, reach)

    def _plan(self, sql: str, relation: Relation, context: Context, reach: Reach) -> None:
        """A function of a column is not run, unless it is in SQL and so is taken apart."""
        found = self._written_out(sql)
        idle = {
            name
            for name in called_on_columns(sql, relation.columns)
            if not any(f.language == "sql" or f.defaults for f in self._named.get(name, ()))
        }
        calls = {call for call in found.calls if call.name not in idle}
        self._follow(References(calls, set(), found.words), _WRITTEN_OUT, context, reach)

    def _refuse_copy_of_closed(self, view: Relation, context: Context, seen: set[object]) -> None:
        """Reading a materialised view runs nothing, but it holds what it was made from."""
        for key in self._written_out(view.definition).relations - seen:
            seen.add(key)
            if source := self.relations.get(key[1], {}).get(key[0] or "pg_catalog"):
                self._refuse_if_closed(source, context)
                self._refuse_copy_of_closed(source, context, seen)

    def _refuse_if_closed(self, relation: Relation, context: Context) -> None:
        schema, name = relation.schema, relation.name
        if relation.runs_a_program:
            raise UnsafeError(f"{name} runs a program on the server")
        if context.reads == "nothing":
            raise UnsafeError(f"the table {name} would be read unseen")
        if context.reads == "unseen":
            return
        if schema in self.left_out:
            raise UnsafeError(
                f"{schema}.{name} is in one of the host's own schemas, which are left out"
            )
        if schema == "pg_catalog" and name in SERVER_SECRETS:
            raise UnsafeError(f"{name} holds the server's own passwords or files")
        if schema == "pg_catalog" and self.left_out and _SAMPLES.fullmatch(name):
            raise UnsafeError(f"{name} holds values from schemas that are left out")


def _inside(function: Function, context: Context) -> Context:
    user, path = function.owner or context.user, context.path
    for setting in function.settings or ():
        names = [token.text for token in tokens_of(setting.partition("=")[2]) if token.is_name]
        path = ("pg_catalog", *(user if name == "$user" else name for name in names), "")
    return replace(context, path=path, user=user, reader=user)


@contextmanager
def _by_way_of(title: str) -> Iterator[None]:
    try:
        yield
    except QueryError as error:
        raise UnsafeError(f"{title} leads to this: {error}") from None
