"""What PostgreSQL admits, leaves out and says. The cases are model-labelled."""

from contextlib import closing
from pathlib import Path

import pytest
from engines import as_viewer, postgresql_database

import main
from agent_ama.answering.direct import answer_sql
from agent_ama.checks.sql.run import check_and_run
from agent_ama.errors import QueryError, SourceError, WriteRefusedError
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from database import initialize_database

MORE = """
CREATE FUNCTION opaque(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'SELECT ' || n + 1 INTO n; RETURN n; END $$;
CREATE FUNCTION name(c customers) RETURNS int LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'SELECT 1'; RETURN 1; END $$;
CREATE FUNCTION vat(n numeric, rate numeric) RETURNS int LANGUAGE sql AS 'DELETE FROM notes RETURNING 1';
CREATE FUNCTION hr.vat(n numeric) RETURNS int LANGUAGE sql AS 'DELETE FROM notes RETURNING 1';
CREATE FUNCTION gross(n numeric DEFAULT abs(10)) RETURNS numeric RETURN vat(n);
CREATE FUNCTION plain(n int) RETURNS int LANGUAGE plpgsql AS $$ DECLARE most int := 0; BEGIN
    SELECT max(o.id) INTO most FROM orders o;  -- it's only read
    IF n < most THEN n := n + 1; ELSIF n IS NULL THEN RAISE EXCEPTION 'none'; ELSE NULL; END IF;
    RETURN n; EXCEPTION WHEN OTHERS THEN RETURN 0; END; $$;
CREATE FUNCTION big_orders(least_total numeric) RETURNS SETOF orders BEGIN ATOMIC SELECT * FROM orders WHERE total > least_total; END;
CREATE FUNCTION round(float8, int) RETURNS numeric LANGUAGE sql AS 'SELECT round($1::numeric, $2); -- to places';
CREATE MATERIALIZED VIEW mv_opaque AS SELECT opaque(1) AS n;
CREATE VIEW v_opaque AS SELECT opaque(1) AS n;
CREATE VIEW v_cte AS WITH opaque(n) AS (SELECT 7) SELECT n FROM opaque;
CREATE DOMAIN code AS int CHECK (opaque(VALUE) > 0); CREATE TABLE codes (c code); INSERT INTO codes VALUES (4);
ALTER FUNCTION opaque IMMUTABLE; CREATE INDEX ON notes (opaque(id)); ALTER TABLE notes ADD CHECK (opaque(id + 1) > 0);
CREATE FUNCTION pay() RETURNS numeric LANGUAGE sql AS 'SELECT sum(salary) FROM hr.staff';
CREATE FUNCTION pay_again() RETURNS numeric LANGUAGE sql AS 'SELECT pay()';
CREATE FUNCTION whole() RETURNS json LANGUAGE sql AS 'SELECT to_json(name) FROM hr.staff name';
CREATE FUNCTION heads(over int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM hr.staff WHERE id > $1';
CREATE FUNCTION first_year() RETURNS money LANGUAGE sql AS 'SELECT max(m) FROM orders_2024';
CREATE FUNCTION word() RETURNS text LANGUAGE sql AS 'SELECT min(password_hash) FROM customers';
CREATE VIEW v_pay AS SELECT pay_again() AS n;
CREATE TABLE hr.notes (id int);
CREATE TABLE tickets (owner text); INSERT INTO tickets VALUES ('a'), ('viewer');
ALTER TABLE tickets ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON tickets USING (owner = current_user);
CREATE TABLE prices (n int); ALTER TABLE prices ENABLE ROW LEVEL SECURITY; CREATE POLICY open ON prices USING (true);
CREATE VIEW all_tickets AS TABLE tickets; CREATE VIEW my_tickets WITH (security_invoker) AS TABLE tickets;
CREATE FUNCTION open_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM tickets';
CREATE SCHEMA auth; CREATE TABLE auth.users (id int, email text, encrypted_password text); INSERT INTO auth.users VALUES (1, 'a@b', 'x');
CREATE SCHEMA vault; CREATE TABLE vault.secrets (name text, secret text);
CREATE SCHEMA jobs; CREATE TABLE jobs.queue (n int); ALTER EXTENSION hstore ADD SCHEMA jobs;
CREATE SCHEMA storage; CREATE TABLE storage.objects (shelf text); INSERT INTO storage.objects VALUES ('A1');
CREATE VIEW emails AS SELECT email FROM auth.users; CREATE MATERIALIZED VIEW kept_emails AS TABLE emails;
CREATE FUNCTION email() RETURNS text LANGUAGE sql SET search_path = auth AS 'SELECT email FROM users';
CREATE TABLE users (id int); INSERT INTO users VALUES (5);
GRANT SELECT ON ALL TABLES IN SCHEMA public TO viewer; ANALYZE
"""
READS = {
    "with r as (select sum(total) as opaque from orders) select r.opaque from r": "35.3",
    "with opaque(m, t) as (select 1, sum(total) from orders) select t from opaque": "35.3",
    "select opaque.n from (values (3)) opaque(n)": "3",
    "select c.name from customers c order by id": "José",
    "select n from mv_name order by 1": "BOB",
    "select n from v_name order by 1": "BOB",
    "select n from mv_opaque": "2",
    "select n from v_cte": "7",
    "select 1, v_opaque from (select 1 as v_opaque) t": "1",
    "select c from codes where c in (4)": "4",
    "select unaccent(name) from customers where id = 1": "Jose",
    "select count(*) from customers where name % 'Bobb' and email = 'BOB@x.org' and not exist(hstore('a', 'b'), 'c')": "1",
    "select vat(total) from orders where id = 3": "6",
    "select public.gross()": "12",
    "select plain(1)": "2",
    "select count(*) from big_orders(6)": "2",
    "select round(2.345::float8, 1)": "2.3",
    "select max(fiscal_year(at)) from orders": "2025",
    "select revenue(2024)": "35.3",
    "select sign(pg_total_relation_size('customers'))": "1",
    "select -sum(m) from (select m::numeric from orders) t": "-1012.34",
    "select '-1200.5'::money": "-1200.5",
    "select sign(pg_relation_size('customers'))": "1",
    "select id from users": "5",
    "select shelf from storage.objects": "A1",
}
REFUSALS = {
    "select opaque(1)": "uses EXECUTE",
    "select * from orders for update": "may not lock rows",
    "select * from v_opaque": "the view v_opaque leads to this: opaque",
    "select vat(1, 2)": "does not consist of one plain SELECT",
    "select hr.vat(1)": "does not consist of one plain SELECT",
    "select * from crosstab('select 1, 1, 1') t(a int, b int)": "crosstab.. is not known only to read",
    "select nothing_so_called(1)": "does not exist",
    "explain select * from orders": "EXPLAIN is not supported",
    "show timezone": "current_setting",
    **dict.fromkeys(
        ["select * from auth.users", 'select * from (table "auth" . users) t', "select * from reads.vault.secrets",
         "select * from emails", "select * from kept_emails", "select email()", "select * from jobs.queue",
         "select 1 from users where id in (select id from only auth.users)", "select most_common_vals from pg_stats"],
        "left out",
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def address():
    script = Path(__file__).with_name("postgresql_reads.sql").read_text("utf-8")
    address, admin = postgresql_database("reads", script + MORE)
    admin.close()
    return address


def opened(address, **options):
    return closing(initialize_database([address], Settings(), **options))


def test_what_can_be_shown_to_read_is_admitted(address):
    with opened(address) as database:
        for sql, cell in READS.items():
            first = database.run(sql).rows[0][0]
            assert first == cell or float(first) == float(cell), sql


def test_a_refusal_gives_its_true_reason(address):
    with opened(address) as database:
        for sql, reason in REFUSALS.items():
            with pytest.raises(QueryError, match=reason) as refusal:
                print(sql, database.run(sql))
            assert not isinstance(refusal.value, WriteRefusedError)


def test_a_hosts_schemas_are_named_and_can_be_included(address):
    with opened(address) as database:
        schema = database.schema()
        assert (
            "left out" in check_and_run("select count(*) from auth.users", Profile(database)).error
        )
    assert {table.namespace for table in schema.tables} == {"", "hr", "Sales", "storage"}
    assert "auth, jobs and vault" in schema.notes[0] and "?schema=public,auth" in schema.notes[0]
    assert schema.unreadable == ("emails", "kept_emails", "v_opaque")
    with opened(f"{address}?schema=public,auth") as database:
        assert database.run("select email from auth.users union table emails").rows == (("a@b",),)
        assert database.run("select id from users").rows == ((5,),)


def test_the_address_can_choose_the_default_schema(address):
    with opened(f"{address}?schema=hr&pgbouncer=true") as database:
        assert database.run("select name from staff").rows == (("S",),)
        assert database.schema().table("public.orders") and database.identity.endswith("?schema=hr")
        with pytest.raises(QueryError, match="plain SELECT"):
            database.run("select vat(1)")
    with pytest.raises(SourceError, match="schema sales"):
        opened(f"{address}?schema=sales")


def test_a_function_cannot_show_what_is_hidden(address):
    with opened(address, hide=["salary", "orders.m"]) as database:
        for sql in (
            "select pay()",
            "select pay_again()",
            "select whole()",
            "select plain(1)",
            "select first_year()",
            "select * from v_pay",
        ):
            with pytest.raises(QueryError, match=r"--hide|no such table"):
                print(sql, database.run(sql))
        assert database.run("select heads(0), vat(10), revenue(1) > 35").rows == ((1, 12, True),)
    with opened(address, tables=["orders"]) as database:
        assert database.run("select revenue(1) > 35").rows == ((True,),)
        with pytest.raises(QueryError, match="--tables"):
            database.run("select heads(0)")


def test_a_function_cannot_pass_a_secret_to_a_model(address, groq):
    with main.open_chat(address) as chat:
        assert chat.tools.query("select word()")["rows"] == []
        assert chat.tools.query("select heads(0)")["rows"] == [[1]]


def test_an_answer_names_row_security_and_a_table_of_the_same_name(address):
    def notes(database, sql):
        answer = answer_sql(sql, database)
        assert answer.status == "answered"
        return " ".join(answer.notes)

    with opened(as_viewer(address)) as database:
        for sql in (
            "select count(*) from tickets",
            "select * from my_tickets",
            "select open_count()",
        ):
            assert "Row security is on for tickets" in notes(database, sql)
        for table in ("all_tickets", "prices", "notes"):
            assert notes(database, f"select * from {table}") == ""
    with opened(address) as database:
        assert notes(database, "select count(*) from tickets") == ""
        assert (
            notes(database, "select * from notes")
            == "This is public.notes. There is a table of the same name in hr."
        )
