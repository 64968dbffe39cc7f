"""What MySQL and MariaDB read in a way of their own. Model-labelled."""

from contextlib import closing
from datetime import date, timedelta

import pytest
from engines import mysql_database, postgresql_database

from agent_ama.analysis.analyse import analyse
from agent_ama.checks.sql.as_written import run_as_written
from agent_ama.checks.sql.run import check_and_run
from agent_ama.events import Analysis
from agent_ama.profile.hints import hints_on
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from database import initialize_database

TABLES = """
CREATE TABLE members (name VARCHAR(9), joined DATE, left_on DATE NOT NULL, seen DATETIME);
INSERT INTO members VALUES ('Orla', '2024-01-31', 0, 0), ('Bram', '2025-02-27', '2025-03-01', '2025-02-01 02:00'),
    ('Isa', '2024-06-01', 0, '2025-02-02 14:00'), ('Ken', '2024-10-31', '2024-11-30', NULL);
CREATE TABLE shifts (worker VARCHAR(9), worked TIME, began DATETIME, ended DATETIME);
INSERT INTO shifts VALUES ('Ada', '07:45', '2025-01-01 08:15', '2025-01-01 16:00'), ('Ben', '08:45', '2025-01-02 22:30', '2025-01-03 07:15');
CREATE TABLE trips (took TIME);
INSERT INTO trips VALUES ('500:00'), ('400:30');
CREATE TABLE staff (name VARCHAR(9), town VARCHAR(9), `Pay Rate` DECIMAL(6, 2), active BIT(1), rights BIT(8), keen BOOLEAN);
INSERT INTO staff VALUES ('Ada', 'name', 12.5, 1, 50, 0), ('Ben', 'Alby', 14, 0, 7, 1), ('Cy', 'Alby', 15.25, 0, 3, 0);
CREATE TABLE boots (size ENUM('10', '8', '12'), stars ENUM('1', '2', '3'), grip ENUM('low', 'medium', 'high'),
    sold ENUM('0', '1'), beds ENUM('2', '3', '4', 'none'), lined ENUM('N', 'Y'));
INSERT INTO boots VALUES ('10', '1', 'low', '1', '2', 'Y'), ('8', '2', 'medium', '0', '3', 'N'), ('12', '3', 'high', '0', '4', 'N'), ('8', '2', 'low', '0', 'none', 'N');
CREATE TABLE stock (item VARCHAR(9) COLLATE utf8mb4_unicode_ci, on_hand INT UNSIGNED, reserved INT UNSIGNED, moved INT);
INSERT INTO stock VALUES ('bolt', 10, 4, -20), ('drill', 2, 5, 1);
CREATE TABLE prices (item VARCHAR(9) COLLATE utf8mb4_general_ci, price INT);
INSERT INTO prices VALUES ('Bolt', 3), ('saw', 9);
CREATE VIEW leavers AS SELECT name, left_on FROM members
"""
MEMBERS, STAFF, BOOTS = (f"select count(*) from {t} where " for t in ("members", "staff", "boots"))
# Each query, with the right first cell: that of the repaired query, or of the doubt's rival.
REPAIRED = {
    "select sum(worked) from shifts": "16:30:00",
    "select avg(worked) as usual from shifts": "08:15:00",
    "select sum(timediff(ended, began)) from shifts": "16:30:00",
    "select left_on - joined from members where name = 'Bram'": 2,
    MEMBERS + "joined + 1 = '2024-02-01'": 1,
    STAFF + '"Pay Rate" > 13': 2,
    'select "Pay Rate" as pay from staff where keen': 14,
    """select "name" || '!' from staff where keen""": "Ben!",
    'select sum("pay rate") from staff': 41.75,
    'select max(s."Pay Rate") from "staff" s where town = "Alby"': 15.25,
    'select name, `Pay Rate` as "The pay" from staff order by "The pay" desc limit 1': "Cy",
    "select name || ' of ' || town from staff where keen": "Ben of Alby",
    STAFF + "name || town = 'CyAlby' or keen": 2,
    BOOTS + "size = 8": 2,
    BOOTS + "size in (8, 12)": 3,
    BOOTS + "size > '9'": 2,
    BOOTS + "size between 9 and 11": 1,
    BOOTS + "sold = 1": 1,
    "select sum(case size when 8 then 1 else 0 end) from boots": 2,
    "select sum(case 8 when size then 1 else 0 end) from boots": 2,
    "select count(nullif(size, 8)) from boots": 2,
    "select sum(greatest(size, 9)) from boots": 40,
    "select sum(truncate(size, 0)) from boots": 38,
    "select max(coalesce(size, 0)) from boots": 12,
    "select max(case when lined = 'N' then size end) from boots": 12,
    "select size from boots order by field(size, 12) desc limit 1": "12",
    BOOTS + "size <=> 8": 2,
    BOOTS + "12 in (select size from boots)": 4,
    "select sum(round(worked)) from shifts": "16:30:00",
    "select sum(case when worker = 'Ada' then 0 else worked end) from shifts": "08:45:00",
    "select cast(on_hand - reserved as unsigned) from stock where item = 'drill'": -3,
    "select avg(size) from boots": 9.5,
    "select max(size) from boots": 12,
    "select sum(cast(size as unsigned)) from (select * from boots) b": 38,
    "select distinct size from boots order by size": "8",
    "select concat(name, active) from staff where name = 'Ada'": "Ada1",
    "select sum(on_hand + moved) from stock": -7,
    "select min(on_hand * -1) from stock": -10,
    "select sum(price) from stock s join prices p on p.item = s.item": 3,
    "select item, price from stock join prices using (item)": "bolt",
    "select count(*) from stock where item not in (select item from prices)": 1,
    "select count(*) from (select item from stock union select item from prices) u where item > ''": 3,
}
DOUBTED = {
    MEMBERS + "left_on < '2025-01-01'": 1,
    MEMBERS + "year(left_on) < 2025": 1,
    MEMBERS + "left_on is not null": 2,
    MEMBERS + "seen is null": 2,
    "select count(left_on) from leavers": 2,
    "select min(left_on) from members": "2024-11-30",
    "select name from members order by left_on limit 1": "Ken",
    "select max(datediff(coalesce(left_on, '2025-01-31'), joined)) from members": 366,
    "with m as (select left_on as gone from members) select count(distinct year(gone)) from m": 2,
    "select sum(worked) / 3600 from shifts": 16.5,
    "select sec_to_time(sum(worked)) from shifts": "16:30:00",
    "select max(ended - began) from shifts": 31500,
    "select count(*) from shifts where worked > 8": 1,
    "select count(*) from shifts where 8 < worked": 1,
    "select count(*) from shifts where floor(worked) in (6, 7)": 1,
    "select count(*) from shifts where worked between 8 and 9": 1,
    "select count(*) from shifts where worked > 28800": 1,
    "select count(*) from shifts, stock where worked > on_hand": 2,
    "select count(*) from shifts where coalesce(worked, 0) > 8": 1,
    "select count(nullif(worked, 7.75)) from shifts": 1,
    "select sum(case worked when 7.75 then 1 else 0 end) from shifts": 1,
    "select sum(cast(worked as decimal(10, 2))) from shifts": 59400,
    "select cast(worked as unsigned) from shifts": 27900,
    "select sum(worked + 0) from shifts": 59400,
    "select max(abs(timediff(began, ended))) from shifts": 31500,
    "select cast(left_on as signed) - cast(joined as signed) from members where name = 'Bram'": 2,
    "select min(convert(moved, unsigned)) from stock": -20,
    MEMBERS + "joined > 202406": 2,
    MEMBERS + "joined > 2024": 1,
    "select sum(took) from trips": 900.5,
    "select count(*) from shifts where convert_tz(began, 'UTC', 'Mars/Tharsis') > '2025-01-01'": 0,
    'select "Pay Rate" as pay, count(*) from staff where keen group by name': 14,
    "select max(moved ^ 2) from stock where moved > 0": 1,
    "select sum(cast(`Pay Rate` as decimal)) from staff": 41.75,
    "select avg(beds) from boots": 3,
    "select max(grip) from boots": "high",
    BOOTS + "grip > 'low'": 2,
    "select sum(lined) from boots": 5,
}
RIGHT = {
    MEMBERS + "left_on = '0000-00-00'": 2,
    MEMBERS + "year(left_on) = 0": 2,
    MEMBERS + "left_on is null": 2,
    MEMBERS + "left_on < '2025-01-01' and left_on > '1000-01-01'": 1,
    MEMBERS + "left_on >= '2025-01-01'": 1,
    "select min(nullif(left_on, '0000-00-00')) from members": "2024-11-30",
    "select min(left_on) from members where left_on <> '0000-00-00'": "2024-11-30",
    "select name, date_format(left_on, '%d/%m/%Y') from members order by 1": "Bram",
    "select max(left_on) from members": "2025-03-01",
    "select name, left_on from members order by left_on desc": "Bram",
    "select avg(datediff(left_on, joined)) from members": 16,
    "select max(year(joined) - 2000) from members where joined + interval 1 day > '2024-02-01'": 25,
    "select sum(time_to_sec(worked)) / 3600 from shifts where worked > '07:00'": 16.5,
    "select count(convert_tz(began, '+00:00', '-05:00')) from shifts": 2,
    STAFF + 'town = "name"': 1,
    'select "Pay Rate" as figure, max(`Pay Rate`) from staff': "Pay Rate",
    STAFF + "name = 'Ada' || keen": 2,
    "select round(cast(sum(keen) as decimal) / count(*), 6) > 0.3 from staff": 1,
    BOOTS + "size = '8' and stars >= 2": 2,
    "select avg(stars) from boots": 2,
    "select sum(case size when '8' then 1 else 0 end) from boots": 2,
    "select sum(coalesce(size, 0)) from boots": 38,
    "select sum(cast(on_hand as unsigned)) from stock": 12,
    "select min(cast(conv(concat('fffffffffffffff', length(item)), 16, 10) as unsigned)) > 0 from stock": 1,
    "select min(cast(joined as unsigned)) from members where joined > 20240131": 20240601,
    "select count(*) from shifts where worked > 80000 and worked <> 0": 1,
    "select count(*) from shifts where worked = (select max(worked) from shifts)": 1,
    "select round(worked) from shifts": "07:45:00",
    "select grip from boots order by grip desc limit 1": "high",
    "select max(active) from staff": 1,
    "select max(rights) from staff": 50,
    "select (select min(rights) from staff) from stock": 3,
    "select max(rights) over () from staff": 50,
    "select sum(on_hand - reserved) from stock": 3,
}


@pytest.fixture(scope="module")
def quirks():
    return mysql_database("quirks", TABLES)


@pytest.fixture
def profile(quirks, open_db):
    return Profile(open_db(quirks))


@pytest.mark.parametrize(("kind", "cases"), [("repair", REPAIRED), ("doubt", DOUBTED), ("", RIGHT)])
def test_the_figure_is_right_or_doubted(profile, kind, cases):
    wrong = []
    for sql, cell in cases.items():
        run = check_and_run(sql, profile)
        rival = run.doubts and run.doubts[0].rival
        result = profile.database.run(rival) if rival else run.result
        kinds = {finding.kind for finding in run.findings}
        found = next((one for one in ("doubt", "repair") if one in kinds), "")
        if (first := result.rows[0][0] if result else run.error, found) != (cell, kind):
            wrong.append((sql, rival or run.sql, first, run.findings))
    assert not wrong, "\n".join(map(str, wrong))


def test_a_query_of_the_users_own_runs_as_written_with_a_note(profile):
    for sql, cell, cause in [
        (MEMBERS + "left_on < '2025-01-01'", 3, "zero date 0000-00-00"),
        ("select sum(worked) from shifts", 159000, "by their digits"),
        (STAFF + '"Pay Rate" > 13', 0, "in double quotes"),
        ("select name || town from staff where keen", 0, "|| means OR"),
        (BOOTS + "size = 8", 0, "ENUM"),
        ("select case size when 10 then 'ten' end from boots", None, "ENUM"),
        ("select cast(worked as unsigned) from shifts", 74500, "by its digits"),
        (
            "select cast(on_hand - reserved as unsigned) from stock order by item desc",
            2**64 - 3,
            "UNSIGNED",
        ),
        ("select convert_tz(began, 'UTC', 'Mars/Tharsis') from shifts", None, "time zone"),
    ]:
        run = run_as_written(sql, profile.database)
        assert (run.sql, run.result.rows[0][0]) == (sql, cell)
        assert cause in " ".join(run.notes)
    assert [sql for sql in RIGHT if run_as_written(sql, profile.database).notes] == []


def test_the_model_is_told_of_zero_dates(profile):
    assert "NULLIF(left_on, 0)" in " ".join(hints_on(profile, profile.schema.table("members")))


def sales():
    """Online sales fall in February. Two sales have no shop, and one a negative amount."""
    for n in range(590):
        day, is_online = date(2025, 1, 1) + timedelta(n // 10), n % 2
        amount = -100 if n == 4 else (20 if day.month == 2 and is_online else 100) + n % 7
        shop = "zz" if n in (8, 9) else "abc"[n % 3]
        yield f"({n}, '{day}', '{shop}', {is_online}, {amount})"


def test_analyses_get_past_bits_collations_long_json_and_zero_dates(open_db):
    source = mysql_database(
        "awkward",
        f"""CREATE TABLE shop (shop_code VARCHAR(4) COLLATE utf8mb4_unicode_ci PRIMARY KEY, town VARCHAR(9));
        INSERT INTO shop VALUES ('a', 'Alby'), ('b', 'Alby'), ('c', 'Brede');
        CREATE TABLE sales (id INT, sold_on DATE, shop_code VARCHAR(4) COLLATE utf8mb4_general_ci, online BIT(1), amount INT);
        INSERT INTO sales VALUES {", ".join(sales())}, (600, 0, 'a', 0, 100), (600, 0, 'a', 0, 100);
        ALTER TABLE sales ADD extra JSON;
        UPDATE sales SET extra = JSON_ARRAY(REPEAT('x', 400000)) WHERE id IN (4, 600)""",
    )
    profile = Profile(open_db(source))
    quality = analyse(Analysis("quality"), profile)
    assert not quality.notes
    assert "amount is negative in 1 row" in quality.text
    assert "1 row appears more than once" in quality.text
    assert "leads to nothing in shop in 2 rows" in quality.text
    by_month = "select date_format(sold_on, '%Y-%m'), sum(amount) from sales group by 1"
    drivers = analyse(Analysis("drivers", sql=by_month), profile)
    assert "stands out is online 1" in drivers.text
    assert "Not tried" not in " ".join(drivers.hints)
    assert "\x01" not in str([evidence.rows for evidence in drivers.evidence])
    assert "runs from 1 January 2025" in analyse(Analysis("overview"), profile).text


def test_a_ratio_of_small_integers_is_split_on_postgresql():
    source, admin = postgresql_database(
        "small_numbers",
        """CREATE TABLE sales AS SELECT DATE '2025-01-01' + n / 10 AS sold_on, (ARRAY['North', 'South'])[1 + n % 2] AS region,
            (CASE WHEN n >= 310 AND n % 2 = 0 THEN 9000 ELSE 20000 END + n % 7)::smallint AS profit,
            (30000 + n % 11)::smallint AS revenue FROM generate_series(0, 589) AS n""",
    )
    admin.close()
    sql = "select date_trunc('month', sold_on), sum(profit)::float / sum(revenue) from sales group by 1"
    with closing(initialize_database([source], Settings())) as database:
        assert "region North" in analyse(Analysis("drivers", sql=sql), Profile(database)).text
