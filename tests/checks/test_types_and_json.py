"""Booleans, enums, money, arrays and JSON, on each engine that has them. Model-labelled."""

import json
from contextlib import closing

import pytest
from engines import SHOPS, postgresql_database

from agent_ama.checks.sql.run import check_and_run
from agent_ama.profile.profiler import Profile
from agent_ama.profile.schema_text import Detail, annotated
from agent_ama.settings import Settings
from database import initialize_database

ACCOUNTS = [
    ("Alder", ["Wholesale", "EU"], {"Tier": "Gold", "seats": 9, "Site": {"City": "Oslo"}}),
    ("Birch", ["Retail"], {"Tier": "Tin", "seats": 120}),
    ("Cedar", ["Wholesale"], {"Tier": "Gold", "seats": 30}),
]
VALUES = ", ".join(f"('{n}', '{json.dumps(t)}', '{json.dumps(p)}')" for n, t, p in ACCOUNTS)
POSTGRESQL = f"""
CREATE TYPE plan_kind AS ENUM ('FREE', 'PRO', 'TEAM');
CREATE TABLE accounts (name text, labels jsonb, profile jsonb, plan plan_kind, tags text[], active boolean, past plan_kind[]);
INSERT INTO accounts VALUES {VALUES};
UPDATE accounts SET tags = ARRAY(SELECT jsonb_array_elements_text(labels)), active = name <> 'Birch',
    plan = CASE name WHEN 'Birch' THEN 'FREE' ELSE 'PRO' END::plan_kind, past = '{{FREE}}';
CREATE TABLE pallets (kg double precision, fee money); INSERT INTO pallets VALUES (10.123, '1200.50'), (20.456, '99.00');
CREATE TABLE events (data jsonb); INSERT INTO events SELECT '{{"kind": "Open"}}' FROM generate_series(1, 2000);
INSERT INTO events VALUES ('{{"kind": "open", "Rare": 1}}')
"""
COUNT = "select count(*) from accounts where "
# A query, its first cell, and the kinds of finding. A doubt's cell is that of its rival, if any.
CASES = {
    "postgresql": [
        *[(COUNT + test, 2, "repair") for test in (
            "profile->>'tier' = 'gold'", "profile->>'Tier' in ('gold')", "'wholesale' = any(tags)",
            "tags @> array['wholesale']", "tags && '{wholesale}'", "labels ? 'wholesale'", """profile @> '{"tier": "gold"}'""",
            "active = 1", "tags like '%Wholesale%'", "plan = 'pro'", "plan in ('pro')", "lower(plan) = 'pro'",
            "profile->>'seats' > 10",
        )],
        (COUNT + "profile->'site'->>'city' = 'oslo'", 1, "repair"),
        (COUNT + "profile#>>'{site,city}' = 'Oslo'", 1, "repair"),
        ("select count(*) from accounts, unnest(tags) tag where tag = 'eu'", 1, "repair"),
        ("select sum(active) from accounts", 2, "repair"),
        ("select round(avg(kg), 2) from pallets", 15.29, "repair"),
        ("select avg(fee) from pallets where fee > 100", 1200.5, "repair"),
        ("select count(*) from events where data->>'rare' = '1'", 1, "repair"),
        ("select name from accounts order by profile->>'seats' desc limit 1", "Birch", "doubt"),
        (COUNT + "profile->>'level' = 'Gold'", 0, "doubt"),
        (COUNT + "'Export' = any(tags)", 0, "note"),
        ("select sum(fee) from pallets", 1299.5, ""),
        ("select count(*) from events where data->>'kind' = 'open'", 1, ""),
        (COUNT + "profile->>'seats' = '9' and profile ? 'Site' and 'FREE' = any(past) and tags[1] = 'Wholesale'", 1, ""),
        ("select name from accounts order by (profile->>'seats')::int desc limit 1", "Birch", ""),
    ],
    "sqlite": [
        (COUNT + "json_extract(profile, '$.tier') = 'gold'", 2, "repair"),
        ("select count(*) from accounts, json_each(labels) where value = 'wholesale'", 2, "repair"),
        ("select name from accounts order by profile->>'seats' desc limit 1", "Birch", ""),
    ],
    "duckdb": [
        (COUNT + "json_extract_string(profile, '$.tier') = 'gold'", 2, "repair"),
        (COUNT + "list_contains(labels::json::text[], 'wholesale')", 2, "repair"),
        ("select name from accounts order by profile->>'seats' desc limit 1", "Birch", "doubt"),
    ],
    "mysql": [(COUNT + "json_extract(profile, '$.tier') = 'Gold'", 2, "repair")],
}  # fmt: skip


def source_for(engine, folder):
    if engine == "postgresql":
        address, admin = postgresql_database("typed", POSTGRESQL)
        admin.close()
        return address
    shop = SHOPS[engine](folder)
    shop.admin("CREATE TABLE accounts (name TEXT, labels JSON, profile JSON)")
    shop.admin(f"INSERT INTO accounts VALUES {VALUES}")
    if engine == "mysql":
        shop.admin("ALTER TABLE accounts ADD plan ENUM ('FREE', 'it''s'), ADD active BOOLEAN")
    return shop.source


@pytest.mark.parametrize("engine", CASES)
def test_checks_see_types_and_inside_arrays_and_json(engine, tmp_path):
    wrong = []
    with closing(initialize_database([source_for(engine, tmp_path)], Settings())) as database:
        profile = Profile(database)
        for sql, cell, kind in CASES[engine]:
            run = check_and_run(sql, profile)
            rival = run.doubts and run.doubts[0].rival
            result = database.run(rival) if rival else run.result
            first = result.rows[0][0] if result else run.error
            kinds = " ".join(sorted({finding.kind for finding in run.findings}))
            if (first if isinstance(first, str) else float(first), kinds) != (cell, kind):
                wrong.append((sql, run.sql, first, run.findings))
    assert not wrong, "\n".join(map(str, wrong))


PROFILE = "{Site.City ['Oslo'], Tier ['Gold', 'Tin'], seats number}"
TOLD = {
    "postgresql": [f"profile jsonb {PROFILE}", "plan enum ['FREE', 'PRO', 'TEAM']", "tags text[] ['EU', 'Retail', 'Wholesale']",
                   "active boolean", "past plan_kind[] ['FREE']", "fee money", "data jsonb {kind ['Open', ...]}"],
    "sqlite": [f"profile json {PROFILE}", "labels json list ['EU', 'Retail', 'Wholesale']"],
    "mysql": [f"profile json {PROFILE}", "plan enum ['FREE', 'it''s']", "active boolean"],
}  # fmt: skip


@pytest.mark.parametrize("engine", TOLD)
def test_the_model_is_told_real_types_and_under_private_no_value(engine, tmp_path):
    with closing(initialize_database([source_for(engine, tmp_path)], Settings())) as database:
        tables = database.schema().tables
        text, private = (
            annotated(Profile(database, private=p), tables, Detail.LISTS) for p in (False, True)
        )
    assert [part for part in TOLD[engine] if part not in text] == []
    assert "profile json" in private and "'" not in private and "Tier" not in private
