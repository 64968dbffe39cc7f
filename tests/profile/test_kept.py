"""The profile kept on disk: the same as a fresh one, never stale, and with no secret in it."""

import os
import sqlite3
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import duckdb
import pytest

from agent_ama.profile import profiler
from agent_ama.sources import engine, kept
from main import open_chat

CARD, PASSWORD, KEY = "4111111111111111", "hunter2-Xy", "sk_live_abcdef123456"
SECRETS = f"""
CREATE TABLE settings (name, value); INSERT INTO settings VALUES ('smtp_password', '{PASSWORD}'), ('theme', 'dark');
CREATE TABLE users (user_id INTEGER PRIMARY KEY, password, note, prefs, tags, active);
INSERT INTO users VALUES (1, 'pw-{KEY}', 'paid with {CARD}', '{{"pad": "{"x " * 60}", "via": "{KEY}"}}', '{{"a": [1]}}', 'Y'),
    (2, 'other', 'Côte de Blaye', '{{"pad": "y"}}', '{{"b": "c"}}', 'N');
CREATE TABLE visits (visit_id, user_id, day); INSERT INTO visits VALUES (1, 2, '2020-01-02');
CREATE VIEW odd AS SELECT user_id FROM users WHERE password = '{KEY}';
"""


@pytest.fixture
def surveys(monkeypatch):
    """One entry each time that the data is profiled. Files count as old at once."""
    made, survey = [], profiler.survey
    monkeypatch.setattr(profiler, "survey", lambda *a, **k: made.append(1) or survey(*a, **k))
    monkeypatch.setattr(engine, "TICK_SECONDS", 0)
    return made


def learnt(source, **options):
    with open_chat(source, "groq", **options) as chat:
        profile = chat.profiler()
        refs = [(t.name, c.name) for t in profile.schema.tables for c in t.columns]
        secrets = profile.stored_secrets
        return {
            "schema": profile.schema,
            "columns": {ref: repr(astuple(profile.column(ref))) for ref in refs},
            "facts": (profile.nested, profile.foreign_keys, profile.words),
            "secrets": (secrets.whole, secrets.mixed, secrets.settings),
            "masked": secrets.masked([f"It is {PASSWORD}."]),
            "found": profile.values.look_up("Who is active, in cote de blaye or Germny or Peru?"),
        }


@pytest.fixture(autouse=True)
def key(groq):
    """A chat needs a model's settings, although none is asked."""


def files():
    return list(Path(os.environ["AMA_HOME"], "profiles").iterdir())


def test_unchanged_data_is_profiled_once_and_no_secret_is_written(make_db, shop, surveys):
    duckdb.sql("COPY (SELECT 12345678901234567.89 AS a, 'inf'::DOUBLE, true) TO 't.parquet'")
    for source in (shop, "t.parquet", make_db(SECRETS, "secrets.db")):
        first = learnt(source)
        assert learnt(source) == first
    assert len(surveys) == 3 and first["masked"] == ["It is (withheld)."] and first["found"]
    written = "".join(path.read_text() for path in files())
    assert "Blaye" in written and not any(secret in written for secret in (CARD, PASSWORD, KEY))
    assert os.name == "nt" or not any(path.stat().st_mode & 0o077 for path in files())


def test_a_secret_quoted_elsewhere_is_not_written(make_db, surveys):
    learnt(make_db(f"{SECRETS} INSERT INTO visits VALUES (2, 1, 'tried {PASSWORD}');", "s.db"))
    assert not any(PASSWORD in path.read_text() for path in files())


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_changed_row_is_noticed(make_db, surveys, journal):
    path = make_db("CREATE TABLE t (country); INSERT INTO t VALUES ('Mali')", "t.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(f"PRAGMA journal_mode = {journal}")
        for country in ("Togo", "Peru", "Chad"):
            db.execute("UPDATE t SET country = ?", (country,))
            assert country in learnt(path)["columns"]["t", "country"]


def test_a_file_just_written_may_change_unseen_so_nothing_is_kept(shop, surveys, monkeypatch):
    monkeypatch.setattr(engine, "TICK_SECONDS", 600)
    assert learnt(shop) == learnt(shop) and len(surveys) == 2


def test_other_flags_and_a_changed_file_get_another_profile(surveys):
    Path("t.csv").write_text("day,country\n01/02/2020,Peru\n")
    day_first, month_first = "dates=day-first", "dates=month-first"
    assert "2020-02-01" in learnt("t.csv", read=day_first)["columns"]["t", "day"]
    assert "2020-01-02" in learnt("t.csv", read=month_first)["columns"]["t", "day"]
    assert not learnt("t.csv", read=month_first, hide="country")["found"]
    assert learnt("t.csv", read=month_first)["found"] and len(surveys) == 3
    Path("t.csv").write_text("day,country\n01/02/2020,Chad\n")
    assert not learnt("t.csv", read=month_first)["found"]


def test_it_is_made_again_if_damaged_or_by_other_code_and_takes_limited_room(
    shop, make_db, surveys, monkeypatch
):
    first = learnt(shop)
    for damage in (lambda data: data[:-9], lambda data: data.replace(b"Country", b"Cuontry")):
        for path in files():
            path.write_bytes(damage(path.read_bytes()))
        assert learnt(shop) == first
    monkeypatch.setattr(kept, "_program_edition", lambda: 0)
    assert learnt(shop) == first and len(surveys) == 4
    monkeypatch.setattr(kept, "MAX_BYTES", room := sum(path.stat().st_size for path in files()))
    learnt(make_db(SECRETS, "secrets.db"))
    assert 0 < sum(path.stat().st_size for path in files()) <= room
