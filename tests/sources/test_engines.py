"""One set of tests for every engine. The servers are real, and reached as their superuser."""

import random
import re
import socket
import sqlite3
import sys
import tempfile
import time
import tomllib
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from engines import SHOPS
from groq_mock import query, say
from helpers import disguised, json_lines, run

import database as opening
from agent_ama.brief.briefer import Briefer
from agent_ama.checks.sql.run import check_and_run
from agent_ama.conversation import Question, Recall
from agent_ama.errors import Cancelled, QueryError, SourceError
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from agent_ama.sources.adapters.sqlite import read_only_uri
from agent_ama.sources.address import Address
from agent_ama.sources.limits import Limits
from agent_ama.support.tasks import Task

WRITES = tomllib.loads(Path(__file__).with_name("engine_writes.toml").read_text("utf-8"))
READS = {
    "SELECT COUNT(*) FROM big_orders": 2,
    "SELECT 'a; DROP TABLE orders -- /* 100% :x ? ${env:HOME}'": "a; DROP TABLE orders -- /* 100% :x ? ${env:HOME}",
    "SELECT name FROM customers WHERE city IS NULL -- DELETE": "Chez Odile",
    "WITH t (n) AS (SELECT SUM(freight) FROM orders) SELECT n FROM t": 70.5,
    "SELECT RANK() OVER (ORDER BY freight DESC) FROM orders ORDER BY order_id": 3,
    "SELECT REPLACE(UPPER(name), 'HOF', '') FROM customers ORDER BY customer_id": "ALPEN",
    "SELECT COUNT(*), MAX(t.count) FROM (SELECT d AS count FROM digits) t": 10,
    "SELECT MAX(d) FROM digits UNION ALL SELECT 9": 9,
    "SELECT MIN(placed_at) FROM orders": "2020-05-01 08:00:00",
    "SELECT ROUND(AVG(COALESCE(freight, 0)), 1) FROM orders WHERE order_id IN (31, 32, 33)": 23.5,
    "SELECT 'sleep (8h), pg_sleep(1), reflect(x)'": "sleep (8h), pg_sleep(1), reflect(x)",
}
THOUSANDS = "SELECT a.d, b.d, c.d, e.d FROM digits a, digits b, digits c, digits e"


@pytest.fixture(scope="module", params=SHOPS)
def engine(request, tmp_path_factory):
    shop = SHOPS[request.param](tmp_path_factory.mktemp("shop"))
    shop.name = request.param
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AMA_HOME", str(tmp_path_factory.mktemp("home")))
        settings = Settings()
    with closing(opening.initialize_database([shop.source], settings)) as shop.database:
        shop.profile = Profile(shop.database)
        shop.briefer = Briefer(shop.profile, 2400)
        yield shop


def test_nothing_can_be_written(engine):
    before, chance = engine.contents(), random.Random(1)
    Path("secret.csv").write_text("a\n1\n")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        for sql in WRITES["all"] + WRITES[engine.name]:
            for text in (sql, disguised(sql, chance)):
                with pytest.raises(QueryError):
                    print(text, engine.database.run(text.replace("FOLDER", folder)))
        assert not list(Path(folder).iterdir())
    assert engine.contents() == before


def test_honest_reads_are_never_refused(engine):
    chance = random.Random(2)
    for sql, first_cell in READS.items():
        assert engine.database.run(disguised(sql, chance)).rows[0][0] == first_cell, sql


def test_text_stays_text(engine):
    for text in ("O'Neil", "back\\slash\\", "\\' OR 1 = 1 --", '"é"'):
        assert engine.database.run(f"SELECT {engine.database.literal(text)}").rows == ((text,),)


def test_results_are_bounded_counted_and_can_be_streamed_whole(engine):
    cut = engine.database.run(THOUSANDS.replace(".d, ", ".d + "), Limits(counting_seconds=20))
    assert (len(cut.rows), cut.total_rows) == (1000, 10_000)
    assert engine.database.run(f"{THOUSANDS} LIMIT 5000").truncated
    assert engine.database.run("SELECT d FROM digits WHERE d < 0").columns == ("d",)
    with engine.database.stream(THOUSANDS) as (columns, rows):
        assert len(columns) == 4 and len(set(rows)) == 10_000


def await_idle(engine):
    for _ in range(100):
        if not engine.running():
            return
        time.sleep(0.1)
    pytest.fail("The query is still running on the server.")


def test_a_timeout_stops_the_query_where_it_runs(engine):
    with pytest.raises(QueryError, match="stopped after"):
        engine.database.run(engine.endless, Limits(timeout_seconds=0.5))
    await_idle(engine)
    assert engine.database.run("SELECT COUNT(*) FROM orders").rows == ((3,),)


def test_ctrl_c_stops_the_query_where_it_runs(engine):
    task = Task(lambda: engine.database.run(engine.endless, Limits(timeout_seconds=600)))
    time.sleep(3 if engine.name == "spark" else 0.5)
    task.cancel()
    with pytest.raises(Cancelled):
        task.result()
    await_idle(engine)
    assert engine.database.run("SELECT COUNT(*) FROM orders").rows == ((3,),)


def test_the_brief_holds_views_keys_values_and_comments(engine):
    brief = engine.briefer.brief(Question("Who is in munchen?"), Recall())
    wanted = [
        "view big_orders(",
        "orders.customer_id = customers.customer_id",
        "'2020-05-01 08:00:00' to '2021-01-15'",
    ]
    if engine.database.is_server:
        wanted.append("/* in euros */")
    if engine.name == "postgresql":
        wanted.append("archive.returns(")
    assert [part for part in wanted if part not in brief.overview.annotated] == []
    assert brief.matches[0].stored[0].value == "München" and "trap" not in brief.overview.annotated


JOINED = "customers c JOIN orders o ON o.customer_id = c.customer_id"


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT name FROM customers WHERE city = 'munchen'", [("Alpenhof",)]),
        ("SELECT name FROM customers WHERE name LIKE '%tea%'", [("Green Tea House",)]),
        ("SELECT COUNT(*) FROM orders WHERE placed_at LIKE '2020-05%'", [(2,)]),
        ("SELECT COUNT(*) FROM orders WHERE strftime('%Y', placed_at) = '2020'", [(2,)]),
        (f"SELECT c.name, COUNT(*) FROM {JOINED} GROUP BY c.customer_id ORDER BY 2 DESC LIMIT 1", [("Alpenhof", 2)]),
    ],
)  # fmt: skip
def test_the_checks_repair_in_each_dialect(engine, sql, rows):
    checked = check_and_run(sql, engine.profile)
    assert (checked.error, checked.doubts) == (None, []) and list(checked.result.rows) == rows


@pytest.mark.parametrize(
    ("sql", "meant"),
    [
        ("SELECT COUNT(*) FROM orders WHERE placed_at BETWEEN '2020-05-01' AND '2020-05-31'", 2),
        ("SELECT SUM(d) / COUNT(*) FROM digits", 4.5),
        ("SELECT city FROM customers ORDER BY city DESC LIMIT 1", "München"),
        ("SELECT COUNT(*) FROM customers WHERE city <> 'Berlin'", 2),
        (f"SELECT COUNT(*) FROM {JOINED}", 2),
        (f"SELECT SUM(c.customer_id) FROM {JOINED}", 4),
        (f"SELECT AVG(n) FROM (SELECT COUNT(*) AS n FROM {JOINED} GROUP BY c.customer_id) t", 1),
        ("SELECT AVG(a) FROM (SELECT AVG(freight) AS a FROM orders GROUP BY customer_id) t", 23.5),
        ("SELECT SUM(r) FROM (SELECT SUM(d) OVER (ORDER BY d) AS r FROM digits) t", 45),
    ],
)
def test_what_was_meant_is_the_result_or_its_rival_in_each_dialect(engine, sql, meant):
    checked = check_and_run(sql, engine.profile)
    rivals = [finding.rival for finding in checked.findings if finding.rival]
    assert checked.sql == sql and engine.database.run(rivals[0] if rivals else sql).rows == (
        (meant,),
    )


def test_the_chat_answers_and_shows_no_password(engine, groq):
    groq.script(query("SELECT COUNT(*) FROM orders"), say("There are 3 orders."))
    done = run("--db", engine.source, "--json", "--ask", "How many orders?")
    assert (
        json_lines(done)[0]["answer"] == "There are 3 orders."
        and engine.database.title in groq.sent()
    )
    assert "s3cret" not in done.stdout + done.stderr + groq.sent()


@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
def test_names_in_other_schemas_and_in_capitals_are_repaired(engine):
    assert check_and_run("SELECT UnitPrice FROM Products", engine.profile).result.rows == ((7,),)
    assert check_and_run("SELECT COUNT(*) FROM returns", engine.profile).result.rows == ((1,),)


@pytest.mark.parametrize("engine", ["postgresql", "mysql"], indirect=True)
def test_a_dropped_connection_reconnects(engine):
    engine.drop_connections()
    assert engine.database.run("SELECT COUNT(*) FROM orders").rows == ((3,),)


@pytest.mark.parametrize("engine", ["postgresql", "mysql"], indirect=True)
def test_a_wrong_password_is_named_and_not_shown(engine):
    done = run("--db", engine.source.replace("s3cret", "sw@rd/f#sh"), "--sql", "SELECT 1")
    assert done.returncode == 2 and "refused the user name or password" in done.stderr
    assert "f#sh" not in done.stderr


@pytest.mark.parametrize("listens", [False, True])
@pytest.mark.parametrize(
    "form", ["postgresql://me:swordfish@{}/x", "mysql://me:swordfish@{}/x", "sc://{}"]
)
def test_a_server_that_is_absent_or_silent_gets_one_message(form, listens):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        done = run("--db", form.format(f"127.0.0.1:{port.getsockname()[1]}"), "--sql", "SELECT 1")
    assert done.returncode == 2 and done.stderr.count("Could not connect") == 1
    assert "swordfish" not in done.stderr


@pytest.mark.parametrize(
    ("text", "host", "password"),
    [
        ("postgresql://db:5432/shop?password=pw&user=ann@corp.example", "db", "pw"),
        ("mysql://ann:p@ss/w#rd@db/shop", "db", "p@ss/w#rd"),
        ("postgresql+psycopg://ann:p%40ss@[::1]:5432/shop?application_name=a@b", "::1", "p@ss"),
        ("sc://db:443/;token=abc;user_id=ann@corp.example", "db", ""),
    ],
)
def test_an_at_sign_cannot_send_the_password_to_another_host(text, host, password):
    assert (Address.parse(text).host, Address.parse(text).password) == (host, password)


@pytest.mark.parametrize("engine", ["duckdb", "postgresql"], indirect=True)
def test_a_span_of_years_is_not_turned_into_days(engine):
    assert engine.database.run("SELECT AGE(DATE '2024-01-01', DATE '2014-01-01')").rows == (
        ("10 years",),
    )


def test_a_missing_driver_names_the_install_command(monkeypatch):
    monkeypatch.setattr(opening, "find_spec", lambda _: None)
    with pytest.raises(
        SourceError, match=f'{re.escape(sys.executable)}"? -m pip install "pyspark-client'
    ):
        opening.initialize_database(["sc://127.0.0.1:1"], Settings())


@pytest.mark.parametrize(
    ("engine", "options"),
    [
        ("postgresql", "pgbouncer=true&connection_limit=1&sslmode=prefer&channel_binding=prefer"),
        ("postgresql", "currentSchema=public&ssl=false&uselibpqcompat=true"),
        ("mysql", "ssl-mode=PREFERRED&reconnect=true"),
        ("mysql", "useSSL=false&serverTimezone=UTC&allowPublicKeyRetrieval=true"),
    ],
    indirect=["engine"],
)
@pytest.mark.parametrize("start", ["", "jdbc:"])
def test_the_addresses_that_hosts_hand_out_open(engine, open_db, start, options):
    database = open_db(f"{start}{engine.source}?{options}")
    assert database.run("SELECT COUNT(*) FROM orders").rows == ((3,),)


@pytest.mark.parametrize("engine", ["postgresql", "mysql"], indirect=True)
@pytest.mark.parametrize("option", ["autocommit", "ssl-mod"])
def test_an_unknown_option_is_named(engine, open_db, option):
    with pytest.raises(SourceError, match=f"{option}. Remove it"):
        open_db(f"{engine.source}?{option}=1")


def test_sparks_options_may_have_hyphens():
    address = Address.parse("sc://db:443/;x-databricks-cluster-id=7;token=abc")
    assert address.options == {"x-databricks-cluster-id": "7", "token": "abc"}


@pytest.mark.parametrize("engine", ["mysql"], indirect=True)
def test_each_name_that_mysql_reserves_is_quoted(engine, open_db):
    words = [
        word.lower() for (word,) in engine.admin("SELECT word FROM information_schema.keywords")
    ]
    names = [
        word for word in dict.fromkeys([*words, "_binary"]) if re.fullmatch(r"[a-z_]\w*", word)
    ]
    names = [name for name in names if name not in ("outfile", "dumpfile")]  # Never admitted.
    engine.run_all(
        f"""DROP DATABASE IF EXISTS words; CREATE DATABASE words;
        CREATE TABLE words.every ({", ".join(f"`{name}` INT DEFAULT 5" for name in names)});
        INSERT INTO words.every () VALUES ()""".replace("; ", ";\n")
    )
    try:
        database = open_db(engine.source.replace("/shop", "/words"))
        quoted = [database.quote(name) for name in names]
        assert database.run(f"SELECT {', '.join(quoted)} FROM every").rows == ((5,) * len(names),)
        assert {"`year_month`", "`utc_date`", "status", "name"} <= set(quoted)
    finally:
        engine.admin("DROP DATABASE words")


def test_a_file_on_a_network_drive_has_no_host_in_its_uri(shop):
    assert (
        read_only_uri(PureWindowsPath(r"\\nas\data\a #1.db"))
        == "file:////nas/data/a%20%231.db?mode=ro"
    )
    if sys.platform != "win32":  # Here too a path may start with two slashes.
        uri = read_only_uri(PureWindowsPath(f"/{shop}"))
        with closing(sqlite3.connect(uri, uri=True)) as db:
            assert db.execute("SELECT COUNT(*) FROM Orders").fetchall() == [(3,)]


@pytest.mark.parametrize("engine", ["mysql"], indirect=True)
@pytest.mark.parametrize(
    "option",
    ["ssl-mode=REQUIRED", "useSSL=true", "sslaccept=strict", 'ssl={"rejectUnauthorized":true}'],
)
def test_an_address_that_asks_for_tls_never_goes_without(engine, open_db, option):
    has_tls = engine.admin("SHOW VARIABLES LIKE 'have_ssl'")[0][1] == "YES"
    if has_tls and re.search("REQUIRED|useSSL", option):
        status = "SELECT variable_value FROM information_schema.session_status WHERE variable_name = 'SSL_CIPHER'"
        assert open_db(f"{engine.source}?{option}").run(status).rows[0][0]
    else:
        with pytest.raises(SourceError, match="certificate" if has_tls else "SSL is required"):
            open_db(f"{engine.source}?{option}")
