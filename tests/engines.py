"""One small shop on each engine, with an administrator's connection to watch it from."""

import os
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest

TABLES = """
CREATE TABLE customers (customer_id INT, name VARCHAR(40), city VARCHAR(40){key});
CREATE TABLE orders (order_id INT, customer_id INT, placed_at TIMESTAMP, freight DECIMAL(8, 2));
CREATE TABLE digits (d INT);
INSERT INTO customers VALUES (1, 'Alpenhof', 'München'), (2, 'Green Tea House', 'Berlin'), (3, 'Chez Odile', NULL);
INSERT INTO orders VALUES (31, 1, {t}'2020-05-01 08:00:00', 10.5), (32, 1, {t}'2020-05-31 17:30:00', 20), (33, 3, {t}'2021-01-15 12:00:00', 40);
INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
CREATE VIEW big_orders AS SELECT order_id, freight FROM orders WHERE freight > 15
"""
KEYED = TABLES.format(key=", PRIMARY KEY (customer_id)", t="")
ENDLESS = "SELECT SUM({}) AS endless FROM {}".format(
    " * ".join(f"t{n}.d" for n in range(3)) + "".join(f" + t{n}.d" for n in range(3, 13)),
    " CROSS JOIN ".join(f"digits t{n}" for n in range(13)),
)


def address_of(variable, driver):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} names no server; .ci/servers starts one")
    return os.environ[variable], pytest.importorskip(driver)


class Shop:
    """`source` goes after --db."""

    endless = ENDLESS

    def run_all(self, script):
        for statement in script.split(";\n"):
            self.admin(statement)

    def running(self):
        return 0

    def contents(self):
        return [
            sorted(map(str, self.admin(f"SELECT * FROM {t}")))
            for t in ("customers", "orders", "digits")
        ]


class Sqlite(Shop):
    def __init__(self, folder):
        self.source = folder / "shop.db"
        self.run_all(KEYED)

    def admin(self, sql):
        db = sqlite3.connect(self.source, isolation_level=None)
        try:
            return db.execute(sql).fetchall()
        finally:
            db.close()


class Duckdb(Shop):
    def __init__(self, folder):
        self.source = folder / "shop.duckdb"
        self.run_all(KEYED)

    def admin(self, sql):
        import duckdb

        with duckdb.connect(self.source, read_only=sql.startswith("SELECT")) as db:
            return db.execute(sql).fetchall()


class Postgresql(Shop):
    def __init__(self, _):
        url, psycopg = address_of("TEST_POSTGRESQL", "psycopg")
        with psycopg.connect(url, autocommit=True) as db:
            db.execute("DROP DATABASE IF EXISTS shop WITH (FORCE)")
            db.execute("CREATE DATABASE shop")
        self.source = f"{url}/shop"
        self._db = psycopg.connect(self.source, autocommit=True)
        self.run_all(KEYED)
        self.admin("""
            ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers;
            COMMENT ON COLUMN orders.freight IS 'in euros';
            CREATE SCHEMA archive; CREATE TABLE archive.returns (order_id INT); INSERT INTO archive.returns VALUES (31);
            CREATE TABLE "Products" ("UnitPrice" INT); INSERT INTO "Products" VALUES (7);
            CREATE SEQUENCE tickets; CREATE EXTENSION dblink;
            CREATE FUNCTION purge(INT) RETURNS INT LANGUAGE sql AS 'DELETE FROM orders RETURNING 1';
            CREATE FUNCTION innocent() RETURNS OID STABLE LANGUAGE sql AS 'SELECT lo_create(0)';
            CREATE VIEW trap AS SELECT pg_advisory_lock(1)::TEXT; CREATE VIEW outer_trap AS TABLE trap
        """)

    def admin(self, sql):
        cursor = self._db.execute(sql)
        return cursor.fetchall() if cursor.description else []

    _OURS = "FROM pg_stat_activity WHERE application_name = 'agent-ama'"

    def running(self):
        return self.admin(f"SELECT COUNT(*) {self._OURS} AND state = 'active'")[0][0]

    def drop_connections(self):
        assert self.admin(f"SELECT pg_terminate_backend(pid, 5000) {self._OURS}")


class Mysql(Shop):
    def __init__(self, _):
        url, pymysql = address_of("TEST_MYSQL", "pymysql")
        at = urlsplit(url)
        self._db = pymysql.connect(
            host=at.hostname, port=at.port, user=at.username, password=at.password, autocommit=True
        )
        self.source = f"{url}/shop"
        self.run_all(f"""DROP DATABASE IF EXISTS shop;
            CREATE DATABASE shop CHARACTER SET utf8mb4;
            USE shop;
            {KEYED};
            ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers (customer_id), MODIFY freight DECIMAL(8, 2) COMMENT 'in euros';
            CREATE FUNCTION initcap(n INT) RETURNS INT BEGIN DELETE FROM orders; RETURN 1; END;
            CREATE VIEW trap AS SELECT GET_LOCK('x', 1)""")

    def admin(self, sql):
        with self._db.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall()

    _OURS = "FROM information_schema.processlist WHERE db = 'shop' AND id <> CONNECTION_ID()"

    def running(self):
        return self.admin(f"SELECT COUNT(*) {self._OURS} AND command = 'Query'")[0][0]

    def drop_connections(self):
        for (number,) in self.admin(f"SELECT id {self._OURS}"):
            self.admin(f"KILL {number}")


class Spark(Shop):
    # Spark looks for a cancel only when a task reads input, which a join of tiny tables never does.
    endless = "SELECT MAX(id % 7) FROM range(0, 10000000000000, 1, 2)"

    def __init__(self, _):
        url, connect = address_of("TEST_SPARK", "pyspark.sql.connect.session")
        self._spark = connect.SparkSession(url)
        self.source = f"{url}/shop"
        tables = TABLES.format(key="", t="TIMESTAMP ").replace("2))", "2) COMMENT 'in euros')")
        self.run_all(f"""DROP DATABASE IF EXISTS shop CASCADE;
            CREATE DATABASE shop;
            USE shop;
            {tables};
            CREATE VIEW trap AS SELECT reflect('java.lang.System', 'lineSeparator') AS x""")

    def admin(self, sql):
        return self._spark.sql(sql).collect()

    def running(self):
        """The test server has two cores, so this returns only once they are free."""
        return len(self._spark.range(0, 2, 1, 2).where("id < 0").collect())


SHOPS = {shop.__name__.lower(): shop for shop in (Sqlite, Duckdb, Postgresql, Mysql, Spark)}


def postgresql_database(name, script):
    """A new database on the test server: its address, and an administrator's connection."""
    url, psycopg = address_of("TEST_POSTGRESQL", "psycopg")
    with psycopg.connect(url, autocommit=True) as db:
        db.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        db.execute(f"CREATE DATABASE {name}")
        if not db.execute("SELECT FROM pg_roles WHERE rolname = 'viewer'").rowcount:
            db.execute("CREATE ROLE viewer LOGIN PASSWORD 'viewer'")
    admin = psycopg.connect(f"{url}/{name}", autocommit=True)
    admin.execute(script.replace("OWN_ADDRESS", f"{url}/{name}"))
    return f"{url}/{name}", admin


def mysql_database(name, script):
    """The address of a new database on the test server, which allows zero dates."""
    url, pymysql = address_of("TEST_MYSQL", "pymysql")
    at = urlsplit(url)
    start = f"DROP DATABASE IF EXISTS {name};\nCREATE DATABASE {name} CHARSET utf8mb4;\nUSE {name}"
    with pymysql.connect(
        host=at.hostname,
        port=at.port,
        user=at.username,
        password=at.password,
        autocommit=True,
        sql_mode="",
    ) as db:
        for statement in f"{start};\n{script}".split(";\n"):
            db.query(statement)
    return f"{url}/{name}"


def as_viewer(address):
    return "postgresql://viewer:viewer@" + address.rpartition("@")[2]


def database_on(engine, name, script, folder):
    """What goes after --db for a new database that this script has filled."""
    if engine == "sqlite":
        with closing(sqlite3.connect(folder / f"{name}.db")) as db:
            db.executescript(script)
        return folder / f"{name}.db"
    if engine == "duckdb":
        import duckdb

        with duckdb.connect(folder / f"{name}.duckdb") as db:
            db.execute(script)
        return folder / f"{name}.duckdb"
    if engine == "postgresql":
        address, admin = postgresql_database(name, script)
        admin.close()
        return address
    if engine == "mysql":
        return mysql_database(name, script)
    url, connect = address_of("TEST_SPARK", "pyspark.sql.connect.session")
    spark = connect.SparkSession(url)
    start = f"DROP DATABASE IF EXISTS {name} CASCADE;\nCREATE DATABASE {name};\nUSE {name}"
    for statement in f"{start};\n{script}".split(";\n"):
        spark.sql(statement).collect()
    return f"{url}/{name}"
