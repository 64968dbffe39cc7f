"""Tell the schemas that a host or an extension keeps for itself from the user's own."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from agent_ama.sources.postgresql.catalogue import Fetch

_SCHEMAS = """
SELECT nspname, pg_get_userbyid(nspowner),
    n.oid IN (
        SELECT objid FROM pg_depend WHERE classid = 'pg_namespace'::regclass AND deptype = 'e')
    OR bool_and(c.oid IN (
        SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e')),
    ARRAY(SELECT relname || '.' || attname FROM pg_class t JOIN pg_attribute ON attrelid = t.oid
        WHERE relnamespace = n.oid AND nspname = ANY ('{{{}}}'))
FROM pg_namespace n JOIN pg_class c ON relnamespace = n.oid AND relkind IN ('r', 'p', 'v', 'm', 'f')
WHERE nspname !~ '^(pg_|information_schema$|public$)' GROUP BY n.oid, nspname, nspowner ORDER BY 1
"""
_HOSTS_NAME = re.compile(
    r"_?(supabase|pgsodium|timescaledb|hdb|heroku|aiven|neon|crdb)_\w+|"
    r"pgsodium|pgbouncer|_realtime|_heroku|graphql_public"
)
_HOSTS_ROLE = re.compile(r"rdsadmin|cloudsqladmin|alloydbadmin|azuresu|azure_superuser|cloud_admin")
# Anyone may call a schema auth. Supabase's has one of these columns, or one of its roles as owner.
_SUPABASE = {
    "auth": "users.encrypted_password users.raw_user_meta_data users.instance_id "
    "refresh_tokens.instance_id identities.identity_data",
    "storage": "objects.bucket_id buckets.avif_autodetection",
    "vault": "secrets.secret secrets.nonce decrypted_secrets.decrypted_secret",
    "realtime": "subscription.claims messages.extension",
    "net": "http_request_queue.headers _http_response.headers",
    "cron": "job.command",
    "graphql": "",
    "extensions": "",
}


def host_schemas(fetch: Fetch, wanted: Collection[str]) -> list[str]:
    """Never `public`, nor one that is `wanted`."""
    rows: Iterable[Sequence[Any]] = fetch(_SCHEMAS.format(",".join(_SUPABASE)))
    return [row[0] for row in rows if row[0] not in wanted and _is_a_hosts(*row)]


def _is_a_hosts(name: str, owner: str, is_an_extensions: bool, columns: Sequence[str]) -> bool:
    if is_an_extensions or _HOSTS_NAME.fullmatch(name) or _HOSTS_ROLE.fullmatch(owner):
        return True
    if name not in _SUPABASE:
        return False
    return owner.startswith("supabase_") or not set(_SUPABASE[name].split()).isdisjoint(columns)
