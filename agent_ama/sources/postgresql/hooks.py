"""The user's own operators, casts and types, which run code that a query does not name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from agent_ama.sources.postgresql.catalogue import Fetch
from agent_ama.sources.postgresql.references import BUILDS_ROWS

# Each row has a kind, a name, the functions or the condition that it runs, and its types. A
# comparison's types are given only if no plain value could be taken for one of them.
_HOOKS = """
WITH own AS (
    SELECT 'pg_operator' AS class, o.oid, 'operator' AS kind, oprname::text AS name,
        ARRAY(SELECT oprcode::oid FROM pg_operator WHERE oid IN (o.oid, o.oprcom, o.oprnegate))
            AS code, '' AS test,
        CASE WHEN oprname IN ('=', '<>', '<', '>', '<=', '>=') AND NOT EXISTS (
            SELECT FROM pg_type t WHERE t.oid IN (oprleft, oprright) AND (typtype = 'd'
                OR t.oid < 16384 AND typcategory NOT IN ('S', 'N', 'B', 'D')
                OR t.oid >= 16384 AND t.oid IN (
                    SELECT casttarget FROM pg_cast WHERE castcontext = 'i'))
        ) THEN ARRAY[oprleft, oprright] ELSE '{}' END AS types
    FROM pg_operator o
    UNION ALL SELECT 'pg_cast', c.oid,
        CASE WHEN castcontext = 'e' AND typname !~ '^json' THEN 'explicit cast' ELSE 'cast' END,
        typname || ' ' || format_type(casttarget, NULL), ARRAY[castfunc], '',
        ARRAY[castsource, casttarget]
    FROM pg_cast c JOIN pg_type t ON t.oid = casttarget
    UNION ALL SELECT 'pg_type', contypid, 'domain', contypid::regtype::text, '{}',
        pg_get_expr(conbin, 0), ARRAY[contypid]
    FROM pg_constraint WHERE conbin IS NOT NULL
    UNION ALL SELECT 'pg_type', rngtypid, 'type', rngtypid::regtype::text,
        ARRAY[rngsubdiff::oid], '', ARRAY[rngtypid] FROM pg_range
    UNION ALL SELECT 'pg_opclass', c.oid, 'type', opcintype::regtype::text,
        ARRAY(SELECT amproc::oid FROM pg_amproc WHERE amprocfamily = opcfamily UNION
            SELECT oprcode::oid FROM pg_amop JOIN pg_operator o ON o.oid = amopopr
            WHERE amopfamily = opcfamily), '', ARRAY[opcintype] FROM pg_opclass c
)
SELECT kind, name, code, test, types FROM own WHERE oid >= 16384 AND NOT EXISTS (
    SELECT FROM pg_depend WHERE classid = class::regclass AND objid = own.oid AND deptype = 'e')
"""
# All through which a value of each type can enter a query, and whether that is a table.
_CARRIERS = """
WITH RECURSIVE carrier (origin, class, id) AS (
    SELECT origin, 'pg_type'::regclass::oid, origin FROM unnest('{{{}}}'::oid[]) origin
    UNION SELECT origin, next.* FROM carrier, LATERAL (
        SELECT classid, objid FROM pg_depend WHERE (refclassid, refobjid) = (class, id)
            AND classid::regclass::text IN ('pg_type', 'pg_class', 'pg_proc', 'pg_operator')
        UNION SELECT 'pg_type'::regclass::oid, reltype FROM pg_class
            WHERE class = 'pg_class'::regclass AND oid = id AND reltype <> 0) next
)
SELECT origin, COALESCE(typname, proname, oprname), COALESCE(relkind <> 'c', false) FROM carrier
LEFT JOIN pg_type t ON class = 'pg_type'::regclass AND t.oid = id
LEFT JOIN pg_proc p ON class = 'pg_proc'::regclass AND p.oid = id
LEFT JOIN pg_operator o ON class = 'pg_operator'::regclass AND o.oid = id
LEFT JOIN pg_class c ON c.oid = typrelid WHERE class <> 'pg_class'::regclass
"""
_DOMAINS = """
SELECT d.typname, CASE WHEN b.oid < 16384 THEN ltrim(b.typname, '_') END
FROM pg_type d JOIN pg_type b ON b.oid = d.typbasetype
"""
_COMPARISONS = {"=", "<>", "<", ">", "<=", ">="}
_ALSO_WRITTEN = {
    "int4": "int",
    "numeric": "dec decimal",
    "float4": "float",
    "float8": "float",
    "bpchar": "char nchar",
    "varchar": "char nchar character",
}


@dataclass(frozen=True)
class Hook:
    """It may run if the statement's words include one from each of `needs`."""

    title: str
    needs: tuple[frozenset[str], ...]
    functions: tuple[int, ...]
    test: str


def read_hooks(fetch: Fetch) -> list[Hook]:
    rows = fetch(_HOOKS)
    own_types = {str(oid) for row in rows for oid in row[-1] if oid >= 16384}
    carriers: dict[int, dict[str, bool]] = defaultdict(dict)
    for origin, name, is_table in fetch(_CARRIERS.format(",".join(own_types))) if rows else ():
        carriers[origin][name] = is_table and carriers[origin].get(name, True)
    domains = dict(fetch(_DOMAINS)) if rows else {}
    return [
        Hook(
            f"the cast to {name.split()[0]}" if kind.endswith("cast") else f"the {kind} {name}",
            tuple(map(frozenset, _needs(kind, name, [carriers[t] for t in types], domains))),
            tuple(filter(None, functions)),
            test,
        )
        for kind, name, functions, test, types in rows
    ]


def _needs(
    kind: str, name: str, carriers: Sequence[dict[str, bool]], domains: dict[str, str | None]
) -> list[set[str]]:
    """The server's own types have no `carriers`, as they can turn up anywhere."""
    needs = [set(names) for names in carriers if names]
    if kind == "operator":
        return [{name}, set.union(*needs) - _COMPARISONS] if needs else [{name}]
    if kind == "domain":  # Reading a column does not check it again.
        return [*needs, {BUILDS_ROWS, *(n for n, is_table in carriers[0].items() if not is_table)}]
    if kind == "explicit cast":
        short, *long = name.split()
        target = {short, f"_{short}", *long, *_ALSO_WRITTEN.get(short, "").split()}
        target |= {domain for domain, base in domains.items() if base in (short, None)}
        return [*needs, {"::"}, target | set(carriers[1])]
    return needs
