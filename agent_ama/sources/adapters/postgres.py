"""PostgreSQL. Each query is a cursor in a read-only transaction that is rolled back.

That leaves functions, which can write files or reach other servers. So a query is admitted only if
all the code that it may run can be shown to read.
"""

import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.types.string import TextLoader

from agent_ama.errors import AmaError, QueryError, SourceError, WriteRefusedError
from agent_ama.sources.address import CONNECT_SECONDS, SCHEMA_KEPT_SECONDS, Address
from agent_ama.sources.dialects import POSTGRES
from agent_ama.sources.guard import examine
from agent_ama.sources.limits import READ_ONLY
from agent_ama.sources.postgresql.bodies import UnsafeError
from agent_ama.sources.postgresql.catalogue import FINGERPRINT
from agent_ama.sources.postgresql.listing import read_server
from agent_ama.sources.postgresql.reach import Context, Server
from agent_ama.sources.schema import Schema
from agent_ama.sources.worker import Cursor, DroppedError

# Hosts hand out addresses with these, for Prisma, Node and their own connection pools.
_NOT_FOR_THE_SERVER = """
schema currentSchema pgbouncer connection_limit pool_timeout socket_timeout statement_cache_size
supa workaround uselibpqcompat prepareThreshold
"""
_SESSION = """
SELECT current_user, pg_catalog.current_schemas(true), pg_catalog.current_schema(),
    pg_catalog.scale('1'::pg_catalog.money::pg_catalog.numeric)
"""
_USABLE = "SELECT nspname FROM pg_namespace WHERE has_schema_privilege(oid, 'USAGE')"
# Local to each transaction, so that they also hold behind a connection pooler.
_SETTINGS = f"""
SET LOCAL search_path = pg_catalog; {FINGERPRINT};
SET LOCAL standard_conforming_strings = on; SET LOCAL cursor_tuple_fraction = 1;
SET LOCAL DateStyle = ISO; SET LOCAL statement_timeout = {{:.0f}}; SET LOCAL search_path = {{}}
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
        options |= _for_libpq(address.options)
        options |= {"client_encoding": "utf8", "prepare_threshold": None}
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
        [(user, path, default, decimals)] = self._fetch(_SESSION)
        self._db.rollback()
        self._db.adapters.register_loader("money", _money_loader(decimals))
        self._wanted = address.schemas or [default or ""]
        self._is_chosen = bool(address.schemas)
        chosen = ["pg_catalog", *address.schemas] if address.schemas else []
        self._session = Context(tuple(dict.fromkeys([*chosen, *path])), user, user)
        self._server: Server | None = None
        self._fingerprint: object = None

    def _fetch(self, sql: str) -> list[Any]:
        return self._db.execute(sql).fetchall()

    def read_schema(self) -> Schema:
        with self._transaction(SCHEMA_KEPT_SECONDS, "pg_catalog") as fingerprint:
            usable = {name for (name,) in self._fetch(_USABLE)}
            if self._is_chosen and (unknown := set(self._wanted) - usable):
                raise SourceError(
                    f"The address names the schema {min(unknown)}, which does not exist or which "
                    "this user may not use. Check its spelling and capitals."
                )
            version = self._db.info.server_version
            self._server, schema = read_server(self._fetch, version, self._session, self._wanted)
        self._fingerprint = fingerprint
        return schema

    def version(self) -> object:
        self._db.autocommit = True  # One round trip instead of three.
        try:
            fingerprint = self._apply_settings(SCHEMA_KEPT_SECONDS, "pg_catalog")
        finally:
            with suppress(psycopg.Error):
                self._db.autocommit = False
        return time.monotonic() // SCHEMA_KEPT_SECONDS, fingerprint

    def admit(self, sql: str) -> str:
        statement = examine(sql, "postgres")
        if not self._server:
            self.read_schema()
        assert self._server
        try:
            self._server.check(statement)
        except UnsafeError as error:
            raise QueryError(f"{error}, so the query was not run") from None
        return statement.text

    def _apply_settings(self, seconds: float, path: str) -> object:
        """Returns a figure that changes with any function, view or policy."""
        # The server's own timeout is for when this process has been killed.
        cursor = self._db.execute(_SETTINGS.format(1000 * (seconds + 1), path))
        cursor.nextset()
        return cursor.fetchone()

    @contextmanager
    def _transaction(self, seconds: float, path: str) -> Iterator[object]:
        try:
            yield self._apply_settings(seconds, path)
        finally:
            with suppress(psycopg.Error):
                self._db.rollback()

    @contextmanager
    def rows(self, sql: str, seconds: float, at_most: int | None) -> Iterator[Cursor]:
        path = ", ".join(map(POSTGRES.quoted, self._session.path))
        with self._transaction(seconds, path) as fingerprint, self._db.cursor("ama") as cursor:
            if fingerprint != self._fingerprint:  # The query was judged by code that has changed.
                raise DroppedError("The database's functions or views keep changing. Try again.")
            cursor.itersize = 2_000
            cursor.execute(sql)  # The server declares a cursor only for one query that reads.
            names = [column.name for column in cursor.description or ()]
            if not at_most:
                yield names, iter(cursor)
                return
            # A cursor is planned for its first rows, and never runs in parallel.
            with closing(self._db.cursor()) as whole:
                limited = f"SELECT * FROM (\n{sql}\n) AS whole LIMIT {at_most}"
                yield names, iter(list(whole.stream(limited)))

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


def _for_libpq(given: dict[str, str]) -> dict[str, str]:
    options = {name: v for name, v in given.items() if name not in _NOT_FOR_THE_SERVER.split()}
    if options.pop("ssl", "false").lower() not in ("false", "0"):
        options.setdefault("sslmode", "require")
    if options.get("sslmode") == "no-verify":
        options["sslmode"] = "require"
    # psycopg would take some other names, such as autocommit, as orders to itself.
    known = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
    if unknown := options.keys() - known:
        raise SourceError(f"A PostgreSQL address does not take {min(unknown)}. Remove it.")
    return options


def _money_loader(decimals: int) -> type[Loader]:
    """Money comes as the server's locale writes it: -$1,200.50, or (1.200,50 €)."""

    class MoneyLoader(Loader):
        def load(self, data: Buffer) -> Decimal:
            text = bytes(data).decode(errors="replace")
            sign = "-" if re.search(r"[-(]", text) else ""
            return Decimal(sign + re.sub(r"[^0-9]", "", text)).scaleb(-decimals)

    return MoneyLoader
