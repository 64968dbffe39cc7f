"""A routine's week is the week that its query sums, on each real engine and across new years."""

import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta
from urllib.parse import urlsplit

import pytest
from engines import address_of, postgresql_database

from agent_ama.conversation import MemoryRecord, Question, Turn
from agent_ama.errors import AmaError
from agent_ama.events import Answer, Evidence, Result
from agent_ama.knowledge import moving
from agent_ama.knowledge.shapes import shape_of
from agent_ama.routines import timing as deciding
from agent_ama.routines.period_notes import period_notes
from agent_ama.timing import Slot
from agent_ama.vocabulary.calendar import Period

DAYS = [date(2020, 1, 1) + timedelta(n) for n in range(2_200)]
# Each is a test for one week: the expressions that it compares.
WAYS = {
    "duckdb": """
        year(d); week(d) | isoyear(d); weekofyear(d) | yearweek(d) | strftime(d, '%G-%V')
        strftime(d, '%Y-W%W') | strftime('%Y%U', d) | strftime(d, '%Y-%V') | year(d) * 100 + week(d)
        date_part('week', d); extract(year FROM d) | concat(isoyear(d), '/', week(d))
        date_trunc('week', d)::DATE""",
    "sqlite": """
        strftime('%Y-W%W', d) | strftime('%Y', d); strftime('%W', d) | strftime('%Y%W', d)
        strftime('%Y', d) || '-' || strftime('%W', d) | date(d, '-6 days', 'weekday 1')
        CAST(strftime('%W', d) AS INTEGER); strftime('%Y', d) | date(d, 'weekday 6', '-6 days')""",
    "postgres": """
        EXTRACT(YEAR FROM d); EXTRACT(WEEK FROM d) | date_part('isoyear', d); date_part('week', d)
        to_char(d, 'IYYY-IW') | to_char(d, 'IYYY-"W"IW') | to_char(d, 'YYYY-IW')""",
    "mysql": """
        YEAR(d); WEEK(d) | YEAR(d); EXTRACT(WEEK FROM d) | YEAR(d); WEEKOFYEAR(d) | YEARWEEK(d)
        DATE_FORMAT(d, '%x-W%v') | DATE_FORMAT(d, '%X%V') | DATE_FORMAT(d, '%Y-%u')
        DATE_FORMAT(d, '%Y-%U') | DATE_SUB(d, INTERVAL WEEKDAY(d) DAY)
        """ + "|".join(f"YEAR(d); WEEK(d, {mode}) | YEARWEEK(d, {mode})" for mode in range(8)),
    "spark": "year(d); weekofyear(d) | extract(YEAROFWEEK FROM d); extract(WEEK FROM d)",
}  # fmt: skip


def made(engine, folder):
    """Its source, with one row for each of DAYS."""
    rows = ", ".join(f"('{day}', {n})" for n, day in enumerate(DAYS))
    script = ["CREATE TABLE t (d DATE, n INT)", f"INSERT INTO t VALUES {rows}"]
    if engine == "duckdb":
        (folder / "t.csv").write_text("d,n\n" + "\n".join(f"{d},{n}" for n, d in enumerate(DAYS)))
        return folder / "t.csv"
    if engine == "sqlite":
        with closing(sqlite3.connect(folder / "t.db")) as db:
            db.executescript(";".join(script))
        return folder / "t.db"
    if engine == "postgres":
        source, admin = postgresql_database("weeks", ";".join(script))
        admin.close()
        return source
    if engine == "mysql":
        url, pymysql = address_of("TEST_MYSQL", "pymysql")
        at = urlsplit(url)
        with pymysql.connect(
            host=at.hostname, port=at.port, user=at.username, password=at.password, autocommit=True
        ) as db:
            for sql in (
                "DROP DATABASE IF EXISTS weeks",
                "CREATE DATABASE weeks",
                "USE weeks",
                *script,
            ):
                db.cursor().execute(sql)
        return f"{url}/weeks"
    url, connect = address_of("TEST_SPARK", "pyspark.sql.connect.session")
    spark = connect.SparkSession(url)
    spark.sql("DROP DATABASE IF EXISTS weeks CASCADE")
    spark.sql("CREATE DATABASE weeks")
    days = f"date_add(DATE '{DAYS[0]}', CAST(id AS INT)) AS d, id AS n"
    spark.sql(f"CREATE TABLE weeks.t AS SELECT {days} FROM range(0, {len(DAYS)}, 1, 1)")
    return f"{url}/weeks"


class Weekly:
    """Asks for last week on one day, and runs that on another. Only the data's end is made up."""

    def __init__(self, database, monkeypatch):
        self.database, self._patch = database, monkeypatch

    def _end_on(self, day):
        for module in (moving, deciding):
            self._patch.setattr(module, "date_range", lambda *_: Period(DAYS[0], day))

    def ask(self, sql, end):
        self._end_on(end)
        answer = Answer("q", "answered", "", (Evidence("", Result(sql, (), (), 0)),))
        turn = Turn(
            answer, (MemoryRecord(Question("Sales last week"), sql=sql),), day=end + timedelta(60)
        )
        return deciding.timings_of(turn, [], self.database)[sql]

    def run(self, sql, timing, end):
        """The days that it sums, its timing, and its notes."""
        self._end_on(end)
        shape = shape_of(self.database)
        timing = deciding.as_read_now(sql, timing, shape, self.database)
        sql, timing, notes = moving.brought_up_to_date(sql, timing, shape, self.database)
        assert moving.has_its_dates(sql, timing, self.database)
        days = sorted(DAYS[n] for (n,) in self.database.run(sql).rows)
        return days, timing, " ".join([*period_notes(sql, timing, self.database), *notes])

    def test_for(self, way, day):
        values = self.database.run(f"SELECT {way.replace(';', ',')} FROM t WHERE d = '{day}'").rows[
            0
        ]
        texts = [f"'{v}'" if isinstance(v, str | date) else int(v) for v in values]
        return " AND ".join(f"{e} = {t}" for e, t in zip(way.split(";"), texts, strict=True))


@pytest.fixture
def weekly(tmp_path, open_db, monkeypatch):
    return lambda engine: Weekly(open_db(made(engine, tmp_path)), monkeypatch)


def week_from(first, weeks=1):
    return [first + timedelta(n) for n in range(7 * weeks)]


@pytest.mark.parametrize("engine", WAYS)
def test_the_week_that_is_stated_is_the_week_that_is_summed(weekly, engine):
    routine, chance = weekly(engine), random.Random(1)
    for way in filter(None, map(str.strip, re.split(r"(?<!\|)\|(?!\|)|\n", WAYS[engine]))):
        day = date(2020, 2, 1) + timedelta(chance.randrange(300))
        sql = f"SELECT n FROM t WHERE n >= 0 AND {routine.test_for(way, day)}"
        then = sorted(DAYS[n] for (n,) in routine.database.run(sql).rows)
        timing = routine.ask(sql, then[-1])
        for year in chance.sample(range(2021, 2026), 1 if engine == "spark" else 2):
            new_year = date(year, 1, 1)
            start = new_year - timedelta((new_year - then[0]).days % 7)
            for first in (start + timedelta(7 * shift) for shift in (-1, 0, 1)):
                days, moved, _ = routine.run(sql, timing, first + timedelta(6))
                assert days == week_from(first), way
                assert (moved.spans[0].first.day, moved.spans[0].last_named) == (days[0], days[-1])


@pytest.mark.parametrize(
    "test",
    [
        "strftime(d, '%Y-%W') IN ('2024-48', '2024-49')",
        "strftime(d, '%Y-%W') BETWEEN '2024-48' AND '2024-49'",
        "(year(d) = 2024 AND week(d) = 48) OR ((week(d) = 49) AND year(d) = 2024)",
        "date_trunc('week', d) BETWEEN '2024-11-25' AND '2024-12-02'",
    ],
)
def test_two_weeks_cross_a_new_year(weekly, test):
    routine, sql = weekly("duckdb"), f"SELECT n FROM t WHERE {test}"
    timing = routine.ask(sql, date(2024, 12, 8))
    for first in (date(2024, 12, 23), date(2024, 12, 30)):
        days, moved, _ = routine.run(sql, timing, first + timedelta(13))
        edges = sorted(edge.day for span in moved.spans for edge in span.edges)
        assert days == week_from(first, 2) and (edges[0], edges[-1]) == (
            first,
            first + timedelta(14),
        )


def test_a_week_of_unknown_numbering_is_not_read_and_says_so(weekly):
    routine = weekly("postgres")
    for test in (
        "to_char(d, 'YYYY-WW') = '2024-06'",
        "EXTRACT(YEAR FROM d) = 2024 AND EXTRACT(WEEK FROM d + 1) = 6",
        "EXTRACT(YEAR FROM d) = 2024 AND EXTRACT(WEEK FROM d) = 1",
        "EXTRACT(YEAR FROM d) * 100 + EXTRACT(WEEK FROM d) - 1 = 202406",
        "d - EXTRACT(DOW FROM d)::INT = '2024-02-04'",
    ):
        sql = f"SELECT n FROM t WHERE {test}"
        notes = routine.run(sql, routine.ask(sql, date(2024, 2, 11)), date(2024, 3, 3))[2]
        assert notes == "Its dates have not moved on: they are those that it was saved with.", test


def test_what_cannot_be_made_exact_is_said(weekly):
    routine, then, now = weekly("duckdb"), date(2024, 12, 8), date(2025, 1, 5)
    sql = "SELECT n FROM t WHERE week(d) = 49"
    assert "names no year" in routine.run(sql, routine.ask(sql, then), now)[2]
    sql = "SELECT n FROM (SELECT n, year(d) AS y, week(d) AS w FROM t) WHERE y = 2024 AND w = 49"
    with pytest.raises(AmaError, match="meets a new year"):
        routine.run(sql, routine.ask(sql, then), now)


def test_a_week_that_0_3_0_misread_is_read_again(weekly):
    routine, sql = weekly("sqlite"), "SELECT n FROM t WHERE strftime('%Y-W%W', d) = '2020-W50'"
    timing = routine.ask(sql, date(2020, 12, 20))
    misread = replace(timing.spans[0].moved(date(2020, 12, 13)), slots=(Slot(0, "%G-W%V"),))
    days, _, notes = routine.run(sql, replace(timing, spans=(misread,)), date(2021, 1, 3))
    assert days == week_from(date(2020, 12, 28)) and "28 December 2020 to 3 January 2021" in notes
