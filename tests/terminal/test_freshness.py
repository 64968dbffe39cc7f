"""What is made from an earlier answer is current, or says that it is not."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from engines import SHOPS

import main
from agent_ama.routines import refreshing
from agent_ama.terminal.screen import Screen

CHANGED = "The figures have changed"
BY_CUSTOMER = "/sql SELECT customer_id, SUM(freight) AS freight FROM orders GROUP BY 1 ORDER BY 1"
NEW_ORDER = "INSERT INTO orders (order_id, customer_id, freight) VALUES (34, 3, 900)"


@pytest.fixture
def typed(groq, monkeypatch, capsys):
    """As `piped`, but a line may be something to do before the next is read."""

    def run(source, *lines, flags=()):
        def piped_lines(_):
            for line in lines:
                if callable(line):
                    line()
                else:
                    yield line

        monkeypatch.setattr(Screen, "piped_lines", piped_lines)
        assert main.main(["--db", str(source), *flags]) == 0
        return "".join(capsys.readouterr())

    return run


def change(path, sql):
    def execute():
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute(sql)

    return execute


def test_spark_sees_rows_that_another_session_added(typed, tmp_path):
    shop = SHOPS["spark"](tmp_path)
    total = "/sql SELECT MAX(order_id) FROM big_orders"
    assert CHANGED in typed(shop.source, total, lambda: shop.admin(NEW_ORDER), "/export new.csv")
    assert Path("new.csv").read_text().split()[1:] == ["34"]


@pytest.mark.parametrize("engine", [name for name in SHOPS if name != "spark"])
def test_each_output_follows_a_change_on_each_engine(typed, tmp_path, engine):
    shop = SHOPS[engine](tmp_path)
    said = typed(shop.source, BY_CUSTOMER, "/export same.csv", "/sort freight desc",
                 lambda: shop.admin(NEW_ORDER), "/export new.csv", "/chart", "/report r.html")  # fmt: skip
    assert said.count(CHANGED) == 2 and said.index("same.csv") < said.index(CHANGED)
    rows = [line.split(",") for line in Path("new.csv").read_text().split()[1:]]
    assert [float(freight) for _, freight in rows] == [940, 30.5]
    page = Path("r.html").read_text()
    assert "940" in said and CHANGED in page and ">940" in page and ">40" not in page


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_sqlite_is_asked_again_only_after_a_change(typed, make_db, monkeypatch, mode):
    db = make_db(
        f"PRAGMA journal_mode = {mode}; CREATE TABLE t (region, amount);"
        "INSERT INTO t VALUES ('North', 100.001), ('North', 1), ('South', 50), ('South ', 2)"
    )
    os.utime(db, (0, 0))
    checked, refreshed = [], refreshing.refreshed
    monkeypatch.setattr(
        refreshing, "refreshed", lambda *given: checked.append(1) or refreshed(*given)
    )
    with closing(sqlite3.connect(db)) as other:
        other.execute("SELECT 1 FROM t").fetchall()  # While it is open, changes stay in the log.
        said = typed(db, "/quality", "/sql SELECT SUM(amount) FROM t", "/report a.html",
                     lambda: checked.append(0), change(db, "UPDATE t SET amount = 100.002 WHERE amount > 99"),
                     change(db, "UPDATE t SET region = 'South' WHERE amount = 2"),
                     "/rows", "/report b.html")  # fmt: skip
    assert checked[0] == 0 and "may not add up" in said
    before, after = (Path(name).read_text() for name in ("a.html", "b.html"))
    assert CHANGED not in before and after.count(CHANGED) == 2
    assert "No faults" not in before and "No faults" in after and "came to 153" in after


def test_an_export_of_an_edited_file_is_new_or_says_that_it_is_old(typed):
    def write(text):
        return lambda: Path("t.csv").write_text(text)

    write("amount,x\n1,1\n2,1\n")()
    said = typed("t.csv", "/sql SELECT SUM(amount) AS n FROM t", write("amount,x\n1,1\n9,1\n"),
                 "/export a.md", write("other,x\n1,1\n"), "/export b.md", flags=["--hide", "x"])  # fmt: skip
    assert "| 10 |" in Path("a.md").read_text() and "| 3 |" in Path("b.md").read_text()
    assert said.index("a.md") < said.index(CHANGED) < said.index("could not be checked")


def test_rows_picked_by_chance_are_exported_as_seen(typed, make_db):
    db = make_db("CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)")
    said = typed(
        db, "/sql SELECT hex(random()) AS h FROM t", change(db, "DELETE FROM t"), "/export a.csv"
    )
    _, first, _ = Path("a.csv").read_text().split()
    assert first in said and "picked by chance" in said


def test_more_and_sort_do_not_mix_old_rows_with_new(typed, make_db):
    db = make_db(
        "CREATE TABLE t AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c "
        "WHERE n < 1100) SELECT n FROM c"
    )
    ask, drop = "/sql SELECT n FROM t ORDER BY n", "DELETE FROM t WHERE n <= {}"
    said = typed(db, ask, *["/more"] * 49, change(db, drop.format(5)), "/more")
    assert "starts again" in said and "Rows 1 to 20 of 1,095." in said
    said = typed(db, ask, change(db, drop.format(10)), "/sort n desc", "/more")
    assert CHANGED in said and "Rows 21 to 40 of 1,090." in said
