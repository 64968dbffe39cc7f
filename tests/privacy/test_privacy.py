"""Marker values are planted in the data, and looked for in every request."""

import json
import re
from pathlib import Path

import pytest
from groq_mock import call, query, say, together
from helpers import json_lines

import main
from agent_ama.errors import QueryError, SourceError
from agent_ama.settings import Settings
from database import initialize_database

MARKED = """
CREATE TABLE makers (maker_id INTEGER PRIMARY KEY, name TEXT, tier TEXT, since TEXT, weight TEXT);
CREATE TABLE items (item_id INTEGER PRIMARY KEY, name TEXT, maker_id INTEGER REFERENCES makers, price REAL, cost TEXT);
INSERT INTO makers VALUES (770011, 'Zqx Acme', 'zqxgold', '1977-07-07', '77009'), (770012, 'Zqx Bolt', 'zqxtin', '1977-07-08', '7700123');
INSERT INTO items VALUES (770021, 'Zqx Anvil', 770011, 77005.5, '$7700.00'), (770022, 'Zqx Nut', 770012, 77005.5, '$77,001.00'), (770023, 'Zqx Pin', 770012, 7700.25, '$7700.50');
"""
MARKER = re.compile(r"(?i)zqx|77,?00|1977")
STAFF = """
CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT, password_hash TEXT, payment TEXT, salary INT);
INSERT INTO staff VALUES (1, 'Ann', 'zqx-one', '4111 1111 1111 1111', 770011), (2, 'Bo', 'zqx-two', '5500005555555559', 770012);
CREATE TABLE other (n); CREATE VIEW logins AS SELECT name, password_hash AS word FROM staff;
CREATE VIEW pay AS SELECT salary AS amount FROM staff; CREATE VIEW top_pay AS SELECT MAX(amount) AS m FROM pay;
CREATE VIEW names AS SELECT name FROM staff;
"""
TRIES = [
    "SELECT * FROM makers", "SELECT name FROM makers WHERE tier = 'silver'", "SELECT name FROM makers WHERE name = 'Acme'",
    "SELECT name FROM items ORDER BY price DESC LIMIT 1", "SELECT SUM(cost) FROM items", "SELECT MAX(weight) FROM makers",
    "SELECT name FROM makers WHERE since > '7/7/70'", "SELECT json_extract('{}', name) FROM makers", "SELECT COUNT(*) FROM items",
    "SELECT SUM(m.maker_id) FROM makers m JOIN items USING (maker_id) WHERE m.name <> '#1'",
    "SELECT SUM(maker_id) / COUNT(*), name FROM items", "SELECT name FROM items GROUP BY maker_id",
]  # fmt: skip


def test_private_sends_no_stored_value_by_any_route(piped, groq, make_db):
    path = make_db(MARKED, "marked.db")
    groq.script(query("SELECT name FROM makers WHERE name = 'zqx acme'", answer="{name}."))
    piped("Is there a maker like that?", "/save maker", db=path)
    groq.requests.clear()
    for sql in TRIES:
        groq.script(
            *[
                query(sql),
                call("sql_db_schema", {"table_names": "makers"}),
                query(sql),
                say("Done."),
            ]
            * 6
        )
        piped(
            "Is there a maker like Anvil?",
            "And which of them?",
            "What else, like that item from earlier?",
            "/verify",
            db=path,
            flags=["--private", "--resume"],
        )
    groq.script(
        call("calculate", {"query": "SELECT name FROM items", "code": "int(rows[0]['name'])"}),
        say("Done."),
    )
    piped("What is the median?", db=path, flags=["--private"])
    assert len(groq.requests) > 40 and not MARKER.findall(json.dumps(groq.requests))


def test_private_answers_and_follow_ups_are_filled_in_locally(groq, make_db):
    with main.open_chat(make_db(MARKED, "marked.db"), private=True) as chat:
        groq.script(
            query("SELECT name FROM items ORDER BY price LIMIT 1", answer="The cheapest is {name}.")
        )
        assert chat.ask("Which item is cheapest?").text == "The cheapest is Zqx Pin."
        groq.script(
            query("SELECT m.name FROM makers m JOIN items i USING (maker_id) WHERE i.name = '#2'")
        )
        answer = chat.ask("Who makes it?")
    assert "items.name = '#2'" in groq.sent() and (answer.result.rows, answer.model_calls) == (
        (("Zqx Bolt",),),
        1,
    )
    assert not MARKER.findall(json.dumps(groq.requests))


@pytest.mark.parametrize(
    "sql",
    ["SELECT * FROM staff", "SELECT name, upper(password_hash) AS x FROM staff", "SELECT * FROM logins",
     "SELECT x FROM (SELECT payment || '' AS x FROM staff)", "SELECT name FROM staff UNION SELECT password_hash FROM staff",
     "WITH t (a, b, c, d, e) AS (SELECT * FROM staff) SELECT c FROM t", "SELECT json_extract('{}', password_hash) FROM staff",
     "SELECT name, password_hash FROM staff ORDER BY length(name) > 0 LIMIT 1"],
)  # fmt: skip
def test_secret_columns_are_never_sent_by_default(groq, make_db, sql):
    with main.open_chat(make_db(STAFF, "staff.db")) as chat:
        for question in ("Show the staff", "And which of them?"):
            groq.script(query(sql), say("Done."), say("Done."))
            chat.ask(question)
        handed_over = json.dumps([groq.requests, chat.tools.query(sql), chat.tools.schema()])
    assert not re.findall("(?i)zqx|4111|55000", handed_over)


def test_secrets_stay_back_when_pivoted_or_inside_json(groq):
    Path("users.json").write_text(
        '[{"name": "Ann", "pin": "zqx1", "logins": [{"password": "zqx2"}]}]'
    )
    with main.open_chat("users.json") as chat:
        for sql in (
            "SELECT * FROM users UNPIVOT (v FOR k IN (name, pin))",
            "SELECT logins FROM users",
            "SELECT u FROM users u",
        ):
            assert chat.tools.query(sql)["rows"] == []
        assert chat.tools.query("WITH t AS (SELECT name FROM users) SELECT * FROM t")["rows"] == [
            ["Ann"]
        ]


def test_the_rest_of_such_a_table_still_reaches_the_model(groq, make_db):
    groq.script(query("SELECT * FROM staff"), say("Ann and Bo."))
    with main.open_chat(make_db(STAFF, "staff.db")) as chat:
        assert (
            chat.ask("Show the staff").text == "Ann and Bo." and '"Ann","(withheld)"' in groq.sent()
        )


@pytest.mark.parametrize("beside", [[], ["extra.csv"]], ids=["sqlite", "duckdb"])
def test_hidden_columns_and_tables_are_out_of_reach(make_db, beside):
    path = make_db(STAFF, "staff.db")
    path.with_name("extra.csv").write_text("n\n1\n")
    database = initialize_database(
        [path, *beside], Settings(), hide=["staff.salary"], tables=["staff"]
    )
    for sql in (
        "SELECT salary FROM staff", "SELECT name FROM staff WHERE salary > 1", "SELECT * FROM pay", "SELECT * FROM other",
        "SELECT sql FROM sqlite_master", "SELECT * FROM pragma_table_info('staff')", "SELECT salary FROM main.staff",
        "SELECT salary FROM 'staff'", "SELECT 1 IN other", "SELECT salary FROM file_0.staff", "FROM query_table('staff')",
        "SELECT (WITH other AS (SELECT 1) SELECT 1), * FROM other", "SELECT * FROM /* /* */ other --*/ other",
        "WITH RECURSIVE staff AS (SELECT salary FROM staff) SELECT * FROM staff", "PRAGMA table_info(staff)",
    ):  # fmt: skip
        with pytest.raises(QueryError):
            print(sql, database.run(sql))
    for sql in (
        "SELECT * FROM staff",
        "WITH t AS (SELECT s.* FROM STAFF s) SELECT * FROM t",
        "SELECT staff.* FROM staff JOIN staff b USING (id)",
    ):
        assert database.run(sql).columns == ("id", "name", "password_hash", "payment")
    database.close()


def test_views_that_could_show_a_hidden_column_go_with_it(piped, groq, make_db):
    path = make_db(STAFF, "staff.db")
    groq.script(say("OFFTOPIC"))
    done = piped(
        "hello",
        "/sql SELECT * FROM top_pay",
        "/sql SELECT * FROM names",
        db=path,
        flags=["--hide", "salary", "--json"],
    )
    assert [line["status"] for line in json_lines(done)[1:]] == ["failed", "answered"]
    assert "salary" not in groq.sent() and "top_pay" not in groq.sent()
    with pytest.raises(SourceError, match="salery"):
        main.open_chat(path, hide="salery")


def test_a_key_or_password_typed_by_mistake_goes_nowhere(piped, groq):
    groq.script(say("OFFTOPIC"))
    done = piped(f"use {groq.key} and mysql://me:swordfish@host/db", flags=["--json"])
    everywhere = done.stdout + groq.sent() + Settings().store_path.read_bytes().decode("latin-1")
    assert groq.key not in everywhere and "swordfish" not in everywhere


@pytest.mark.parametrize("private", [False, True])
def test_every_result_and_every_later_reply_is_kept_from_another_model(groq, make_db, private):
    secret, count = (
        "SELECT name, password_hash FROM staff WHERE id = 1",
        "SELECT COUNT(*) AS n FROM staff",
    )
    groq.script(
        together(query(secret), query(count, answer="It is {password_hash}. There are {n} staff.")),
        *[say("")] * 2,
    )
    with main.open_chat(make_db(STAFF, "staff.db"), private=private) as chat:
        answers = [chat.ask(question) for question in ("What is Ann's?", "sum up what we found")]
        handed_over = [chat.tools.for_another_model(answer) for answer in answers]
    assert all("zqx-one" in answer.text for answer in answers)
    assert "zqx" not in json.dumps([handed_over, groq.requests])
    rows = [[], []] if private else [[["Ann", "(withheld)"]], [[2]]]
    assert [one["rows"] for one in handed_over[0]["evidence"]] == rows
