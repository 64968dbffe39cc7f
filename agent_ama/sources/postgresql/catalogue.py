"""The code that a server holds: functions, views, row policies, operators, casts and domains.

Its queries run with only pg_catalog on the search path, so all that they write out is qualified.
Objects that came with the server have an oid below 16384.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

Fetch = Callable[[str], list[Any]]

FINGERPRINT = """
SELECT count(*), sum(xmin::text::bigint) FROM (
    SELECT xmin FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_rewrite WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_operator WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_cast WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_constraint WHERE contypid >= 16384
    UNION ALL SELECT xmin FROM pg_policy) code
"""
# Not immutable, but only because their result varies.
_HARMLESS = """
random random_normal clock_timestamp timeofday gen_random_uuid uuid_generate_v4 system bernoulli
system_rows unaccent pg_relation_size pg_total_relation_size pg_table_size pg_indexes_size
pg_database_size
"""
# Stable, yet they run SQL given as text, or the checks of a type given by number.
_RUNS_ANYTHING = "_to_xml|^(domain|array|record|range|multirange)_(in|recv)$|^pg_input_"
_FUNCTIONS = """
SELECT p.oid, nspname, proname, p.oid >= 16384 AND e.objid IS NULL, provolatile, lanname,
    proname ~ '{runs_anything}' AND p.oid < 16384, p.oid < 16384, proargtypes::text,
    pronargs - pronargdefaults, CASE WHEN provariadic = 0 AND prokind <> 'a' THEN pronargs END,
    COALESCE(t.typtype IN ('c', 'd', 'p') OR provariadic <> 0 OR t.oid IN (
        SELECT casttarget FROM pg_cast WHERE oid >= 16384 AND castcontext = 'i'), false),
    CASE WHEN p.oid >= 16384 AND lanname IN ('sql', 'plpgsql') THEN {body} END,
    CASE WHEN p.oid >= 16384 THEN pg_get_expr(proargdefaults, 0) END,
    proargnames, proconfig, CASE WHEN prosecdef THEN pg_get_userbyid(proowner) END,
    (SELECT ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggdeserialfn, aggmtransfn,
        aggminvtransfn, aggmfinalfn]::oid[] FROM pg_aggregate WHERE aggfnoid::oid = p.oid)
FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace JOIN pg_language l ON l.oid = prolang
LEFT JOIN pg_type t ON t.oid = proargtypes[0]
LEFT JOIN pg_depend e ON e.classid = 'pg_proc'::regclass AND e.objid = p.oid AND e.deptype = 'e'
"""
_RELATIONS = """
SELECT nspname, relname, relkind = 'm',
    CASE WHEN relkind IN ('v', 'm') AND c.oid >= 16384 THEN pg_get_viewdef(c.oid) ELSE '' END,
    CASE WHEN COALESCE(reloptions::text, '') !~ 'security_invoker=(t|on|1|y)'
        THEN pg_get_userbyid(relowner) END,
    EXISTS (SELECT FROM pg_foreign_table WHERE ftrelid = c.oid AND ftoptions::text ~ 'program='),
    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
"""
# A view reads as its owner, and so may a function.
_POLICIES = """
SELECT nspname, relname, rolname, pg_get_expr(polqual, polrelid), polpermissive
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
JOIN pg_roles r ON NOT (rolsuper OR rolbypassrls)
    AND (relforcerowsecurity OR NOT pg_has_role(r.oid, relowner, 'USAGE'))
LEFT JOIN pg_policy ON polrelid = c.oid AND polcmd IN ('r', '*') AND EXISTS (
    SELECT FROM unnest(polroles) given WHERE CASE given
        WHEN 0 THEN true ELSE pg_has_role(r.oid, given, 'USAGE') END)
WHERE relrowsecurity AND (rolname = current_user OR r.oid IN (
    SELECT relowner FROM pg_class WHERE relkind = 'v'
    UNION SELECT proowner FROM pg_proc WHERE prosecdef))
"""
# The planner works out the constant parts of these for any query on the table, or on its parent.
_PLANNED = """
WITH RECURSIVE planned (relation, expression) AS (
    SELECT relation, pg_get_expr(tree, relation) FROM (
        SELECT indrelid, indexprs FROM pg_index UNION ALL SELECT indrelid, indpred FROM pg_index
        UNION ALL SELECT conrelid, conbin FROM pg_constraint WHERE conrelid <> 0
        UNION ALL SELECT partrelid, partexprs FROM pg_partitioned_table {statistics}
    ) stored (relation, tree) WHERE tree::text ~ 'funcid [0-9]{{5}}'
    UNION SELECT inhparent, expression FROM planned JOIN pg_inherits ON inhrelid = relation
)
SELECT nspname, relname, expression
FROM planned JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
"""
_STATISTICS = "UNION ALL SELECT stxrelid, stxexprs FROM pg_statistic_ext"


@dataclass(frozen=True)
class Function:
    """One that `is_trusted` came with the server or an extension, and is known only to read.

    It takes from `fewest` to `most` arguments. With an `owner`, it runs as that role. An aggregate
    is made of `parts`.
    """

    oid: int
    schema: str
    name: str
    is_own: bool
    is_trusted: bool
    language: str
    types: str
    fewest: int
    most: int | None
    takes_a_row: bool
    body: str | None
    defaults: str | None
    parameters: Sequence[str] | None
    settings: Sequence[str] | None
    owner: str | None
    parts: Sequence[int] | None


@dataclass(frozen=True)
class Relation:
    """A view with an `owner` reads as that role. `policies` are listed for each role they bind,
    as a condition and whether it is permissive. `planned` are the expressions of its indexes and
    checks."""

    schema: str
    name: str
    is_stored_copy: bool
    definition: str
    owner: str | None
    runs_a_program: bool
    columns: Sequence[str]
    policies: dict[str, list[tuple[str, bool]]] = field(default_factory=dict)
    planned: list[str] = field(default_factory=list)

    def hides_rows_from(self, role: str) -> bool:
        policies = self.policies.get(role)
        if policies is None:
            return False
        is_restricted = any(test != "true" for test, is_permissive in policies if not is_permissive)
        return is_restricted or ("true", True) not in policies


def read_functions(fetch: Fetch, server_version: int) -> dict[int, Function]:
    body = (
        "COALESCE(pg_get_function_sqlbody(p.oid), prosrc)" if server_version >= 140000 else "prosrc"
    )
    found = {}
    for row in fetch(_FUNCTIONS.format(body=body, runs_anything=_RUNS_ANYTHING)):
        oid, schema, name, is_own, label, language, runs_anything, is_built_in, *rest = row
        # A label is the author's word. An extension's stable functions include crosstab.
        is_labelled = label == "i" or (label == "s" and is_built_in and not runs_anything)
        is_harmless = name in _HARMLESS.split() and (is_built_in or language == "c")
        is_trusted = not is_own and (is_labelled or is_harmless)
        found[oid] = Function(oid, schema, name, is_own, is_trusted, language, *rest)
    return found


def read_relations(fetch: Fetch, server_version: int) -> dict[str, dict[str, Relation]]:
    """By name, then by schema."""
    found: dict[str, dict[str, Relation]] = defaultdict(dict)
    for row in fetch(_RELATIONS):
        found[row[1]][row[0]] = Relation(*row)
    for schema, name, role, test, is_permissive in fetch(_POLICIES):
        if relation := found.get(name, {}).get(schema):
            relation.policies.setdefault(role, []).extend([(test, is_permissive)] if test else [])
    statistics = _STATISTICS if server_version >= 140000 else ""
    for schema, name, expression in fetch(_PLANNED.format(statistics=statistics)):
        if relation := found.get(name, {}).get(schema):
            relation.planned.append(expression)
    return dict(found)
