"""PostgreSQL. Each query is a cursor in a read-only transaction that is rolled back.

That leaves functions, which can write files or reach other servers. So a query may call only
those that the server's own catalogue marks as free of side effects.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import psycopg
from psycopg.types.string import TextLoader
from sqlglot import exp

from agent_ama.errors import AmaError, QueryError, WriteRefusedError
from agent_ama.sources.address import CONNECT_SECONDS, SCHEMA_KEPT_SECONDS, Address
from agent_ama.sources.guard import examine, refuse_calls, refuse_views, without_unsafe_views
from agent_ama.sources.limits import READ_ONLY
from agent_ama.sources.schema import Schema, assemble
from agent_ama.sources.worker import Cursor

# Volatile only because their result varies.
HARMLESS = {"random", "clock_timestamp", "timeofday", "gen_random_uuid", "system", "bernoulli"}
# These read the server's own files, or hold its passwords.
SERVER_SECRETS = {
    "pg_authid", "pg_shadow", "pg_user_mapping", "pg_user_mappings", "pg_subscription",
    "pg_file_settings", "pg_hba_file_rules", "pg_ident_file_mappings",
}  # fmt: skip
# Of `provolatile`, i is immutable, s stable and v volatile. An extension's stable functions
# include ones that run SQL given as text; and anyone's own function may be labelled wrongly, so
# only an immutable variant of a built-in is trusted.
_FUNCTIONS = """
SELECT lower(proname), bool_or(provolatile = 'v'), bool_and(CASE
    WHEN p.oid < 16384 THEN provolatile <> 'v' AND proname !~ '_to_xml'
    ELSE provolatile = 'i' AND (
        p.oid IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
        OR proname IN (SELECT proname FROM pg_proc WHERE oid < 16384)) END)
FROM pg_proc p GROUP BY 1
"""
_VISIBLE = """
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace {}
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
AND nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
AND has_any_column_privilege(c.oid, 'SELECT')
"""
_TABLES = f"""
SELECT nspname, relname, relkind IN ('v', 'm'), obj_description(c.oid, 'pg_class'),
    CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) END
{_VISIBLE.format("")} ORDER BY nspname <> current_schema(), 1, 2
"""
_COLUMNS = f"""
SELECT nspname, relname, attname, format_type(atttypid, NULL), col_description(c.oid, attnum)
{_VISIBLE.format("JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped")}
AND has_column_privilege(c.oid, attnum, 'SELECT') ORDER BY attnum
"""
_KEYS = """
SELECT n.nspname, c.relname, conname, a.attname, pn.nspname, p.relname, pa.attname
FROM pg_constraint k CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY u(own, target, place)
JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = own
LEFT JOIN pg_class p ON p.oid = confrelid LEFT JOIN pg_namespace pn ON pn.oid = p.relnamespace
LEFT JOIN pg_attribute pa ON pa.attrelid = confrelid AND pa.attnum = target
WHERE contype IN ('p', 'f') ORDER BY k.oid, place
"""
# Local to each transaction, so that they also hold behind a connection pooler.
_SETTINGS = """
SET LOCAL standard_conforming_strings = on; SET LOCAL cursor_tuple_fraction = 1;
SET LOCAL DateStyle = ISO; SET LOCAL statement_timeout = {:.0f}
"""


class Postgres:
    def __init__(self, address: Address) -> None:
        given: dict[str, Any] = {
            "host": address.host,
            "port": address.port,
            "dbname": address.database,
            "user": address.user,
            "password": address.password,
        }
        defaults: dict[str, Any] = {
            "connect_timeout": CONNECT_SECONDS,
            "application_name": "agent-ama",
        }
        options = defaults | {name: value for name, value in given.items() if value}
        options |= {**address.options, "client_encoding": "utf8"}
        try:
            self._db = psycopg.connect(**options)
        except psycopg.Error as error:
            if "password" in str(error) or "authentication" in str(error):
                raise address.refused() from None
            raise address.unreachable(str(error).splitlines()[0].rpartition(": ")[2]) from None
        self._db.read_only = True
        # Python's types would turn a month into 30 days, and have no 'infinity'.
        for kind in ("interval", "date", "timestamp", "timestamptz"):
            self._db.adapters.register_loader(kind, TextLoader)
        self._schema: Schema | None = None

    def read_schema(self) -> Schema:
        with self._transaction(SCHEMA_KEPT_SECONDS):
            functions, tables, columns, keys, words, [(default,)] = (
                self._db.execute(sql).fetchall()
                for sql in (
                    *(_FUNCTIONS, _TABLES, _COLUMNS, _KEYS),
                    "SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'T')",
                    "SELECT COALESCE(current_schema(), '')",
                )
            )
        self._unsafe = {name for name, _, is_known in functions if not is_known} - HARMLESS
        self._columns = {column[2].lower() for column in columns}
        volatile = {name for name, is_volatile, _ in functions if is_volatile} - HARMLESS
        self._safe = {name for name, _, _ in functions} - self._unsafe
        schema, self._unsafe_views = without_unsafe_views(
            assemble(default, tables, columns, keys), volatile
        )
        self._schema = replace(schema, reserved_words=frozenset(word for (word,) in words))
        return self._schema

    def version(self) -> object:
        return time.monotonic() // SCHEMA_KEPT_SECONDS

    def admit(self, sql: str) -> str:
        statement = examine(sql, "postgres")
        if not self._schema:
            self.read_schema()
        if 'u&"' in statement.text.lower():  # Escapes that can spell any function's name.
            raise QueryError('write names plainly, without U&"..."')
        # PostgreSQL reads `(x).f` and `x.f` as f(x).
        fields = statement.fields - self._columns
        fields |= {dot.name.lower() for dot in statement.tree.find_all(exp.Dot)}
        refuse_calls((statement.calls | fields) & self._unsafe)
        refuse_calls(statement.unknown_functions() - self._safe - {"row", "grouping"})
        refuse_views(statement, self._unsafe_views | SERVER_SECRETS)
        return statement.text

    @contextmanager
    def _transaction(self, seconds: float) -> Iterator[None]:
        try:
            # The server's own timeout is for when this process has been killed.
            self._db.execute(_SETTINGS.format(1000 * (seconds + 1)))
            yield
        finally:
            with suppress(psycopg.Error):
                self._db.rollback()

    @contextmanager
    def rows(self, sql: str, seconds: float, at_most: int | None) -> Iterator[Cursor]:
        with self._transaction(seconds), self._db.cursor("ama") as cursor:
            cursor.itersize = min(at_most or 2_000, 2_000)
            cursor.execute(sql)
            yield [column.name for column in cursor.description or ()], iter(cursor)

    def compile(self, sql: str) -> None:
        with self.rows(sql, SCHEMA_KEPT_SECONDS, 0):
            pass  # A cursor does no work until it is read.

    def cancel(self) -> None:
        self._db.cancel_safe(timeout=CONNECT_SECONDS)

    def close(self) -> None:
        self._db.close()

    @staticmethod
    def explain(error: Exception, address: Address) -> AmaError:
        state = getattr(error, "sqlstate", None) or ""
        if state == "25006":
            return WriteRefusedError(READ_ONLY)
        is_lost = isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
        if is_lost and (not state or state.startswith(("08", "57P"))):
            return address.dropped()
        said = getattr(error, "diag", None)
        parts = (said.message_primary, said.message_hint) if said and state else (str(error),)
        return QueryError(". ".join(filter(None, parts)))
