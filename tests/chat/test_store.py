"""What users stored opens whole, and a store that cannot be used costs them nothing."""

import json
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from groq_mock import query, say, together
from helpers import json_lines

from agent_ama.conversation import Question, Turn
from agent_ama.errors import StoreError
from agent_ama.events import Analysis, Answer, Evidence, Result
from agent_ama.settings import Settings
from agent_ama.store.store import Store

PRICIEST = query(
    "SELECT ProductName FROM Products ORDER BY Price DESC LIMIT 1", answer="It is {ProductName}."
)


def restore(sample, shop):
    """The samples stand for what users have on disk. Never regenerate them."""
    script = Path(__file__).with_name(sample).read_text("utf-8")
    with closing(sqlite3.connect(Settings().folder() / "store.db")) as db:
        db.executescript(script.replace("SOURCE", str(shop.resolve())))
        return [json.loads(entry) for (entry,) in db.execute("SELECT entry FROM turns ORDER BY id")]


def test_every_field_that_0_2_0_stored_is_read(shop):
    entries = restore("store_of_0_2_0.sql", shop)
    store = Store(Settings().store_path, str(shop.resolve()))
    turns = store.turns(1) + store.turns(2)
    assert len(turns) == len(entries) == 9
    for turn, entry in zip(turns, entries, strict=True):
        kept = [one for one in (entry["answer"], entry["answer"]["alternative"]) if one]
        for answer, fields in zip(turn.answer.readings, kept, strict=True):
            now = answer.as_json() | {"text": answer.text}
            for name in ("question", "status", "text", "how", "notes", "choices", "used"):
                assert now[name] == fields[name]
            for name in ("sql", "code", "columns", "rows", "total_rows") if answer.result else ():
                assert now[name] == fields["result"][name]
            assert bool(answer.result) == bool(fields["result"])
            assert [[step.kind, step.text] for step in answer.steps] == fields["steps"]
        assert (turn.revises, bool(turn.records)) == (entry["revises"], bool(entry["turn"]))
    note = "A heavy order means freight over 15"
    assert turns[0].records[0].question == Question("How many heavy orders?", (note,))
    assert [kept.item for kept in store.notes()] == [note]
    assert [kept.item.name for kept in store.saved()] == ["heavy"]


def test_conversations_of_0_2_0_go_on_where_they_stopped(piped, groq, shop):
    restore("store_of_0_2_0.sql", shop)
    groq.script(query("SELECT MAX(Freight) AS most FROM Orders", answer="{most}."))
    done = piped("2", "/rows", "/run heavy 30", "/resume 2", "2", flags=["--resume", "1", "--json"])
    chosen, records, saved, clarified = json_lines(done)
    assert (chosen["status"], chosen["rows"], records["total_rows"]) == ("answered", [[2]], 3)
    assert (saved["rows"], clarified["answer"]) == ([[1]], "40.")
    assert "best customer" in groq.sent() and groq.sent().endswith("most freight")
    piped("/report r.html", flags=["--resume", "1"])
    report = Path("r.html").read_text("utf-8")
    assert "There are 2 heavy orders" in report and "statistics.median" in report
    with closing(sqlite3.connect(Settings().store_path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (4,)


def test_every_result_of_an_answer_is_kept(piped, groq, shop):
    orders, customers = (
        f"SELECT COUNT(*) AS {t.lower()} FROM {t}" for t in ("Orders", "Customers")
    )
    groq.script(together(query(orders), query(customers, answer="{orders} and {customers}.")))
    (shown,) = json_lines(piped("How many orders and customers?", flags=["--json"]))
    (turn,) = Store(Settings().store_path, str(shop.resolve())).turns(1)
    assert turn.answer.as_json()["evidence"] == shown["evidence"] and len(shown["evidence"]) == 2


def test_chats_at_once_lose_no_turn():
    def talk(thread=None):
        for number in range(25):
            thread = Store(Settings().store_path, "x").append(
                thread, Turn(Answer(str(number), "answered", ""))
            )

    chats = [threading.Thread(target=talk) for _ in range(3)]
    [chat.start() for chat in chats], [chat.join() for chat in chats]
    assert [thread.turns for thread in Store(Settings().store_path, "x").threads()] == [25] * 3


def test_a_store_of_format_1_opens_whole(piped, groq, shop):
    restore("store_format_1.sql", shop)
    groq.script(say("OFFTOPIC"))
    done = piped(
        "/why",
        "/notes",
        "Who supplies it?",
        "/run in_city Berlin",
        "/report r.html",
        flags=["--resume"],
    )
    assert all(
        part in done.stdout for part in ("Action: SELECT", "A big order means", "Spree Markt")
    )
    assert "(ProductID = 11)" in groq.sent() and "Château" in Path("r.html").read_text("utf-8")
    assert "Chez Odile" in str(Store(Settings().store_path, str(shop)).turns(1))


@pytest.mark.parametrize("trouble", ["is damaged", "newer Agent-AMA", "Cannot keep"])
def test_a_store_that_cannot_be_used_is_left_alone_and_the_chat_goes_on(
    piped, groq, monkeypatch, trouble
):
    path = Settings().folder() / "store.db"
    if trouble == "newer Agent-AMA":
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 99")
    else:
        path.write_text("not a database" * 99)
    if trouble == "Cannot keep":
        monkeypatch.setenv("AMA_HOME", str(path / "below a file"))
    before = path.read_bytes()
    groq.script(PRICIEST, PRICIEST)
    done = piped("Which is the priciest?", "Which is the priciest?", "/export x.csv")
    assert done.stdout.count("It is Château") == 2 and done.stderr.count(trouble) == 1
    assert path.read_bytes() == before and Path("x.csv").exists()


@pytest.mark.parametrize("sample", ["store_of_0_2_0.sql", "store_format_2.sql"])
def test_what_was_stored_with_no_shape_follows_once_its_data_is_opened(piped, shop, sample):
    restore(sample, shop)
    copy = Path("copy.db")
    copy.write_bytes(shop.read_bytes())
    assert "heavy" not in piped("/notes", "/run", db=copy).stdout
    piped()
    done = piped("/notes", "/run heavy 30", flags=["--json"], db=copy)
    assert json_lines(done)[0]["rows"] == [[1]] and "over 15 (from shop.db)" in done.stderr


def test_a_conversation_of_format_2_becomes_a_routine(piped, shop):
    restore("store_format_2.sql", shop)
    done = piped("/routine old", flags=["--resume"])
    assert "Moves on with the data's last day: January 2021." in done.stdout
    answers = json_lines(piped(flags=["--routine", "old", "--json"]))
    assert [answer["rows"] for answer in answers] == [[[2]], [[40]]]
    assert "Its dates have not moved on" in piped("/run latest").stdout


def test_an_older_store_that_cannot_be_written_is_still_read(shop, monkeypatch):
    restore("store_format_2.sql", shop)
    path, connect = Settings().store_path, sqlite3.connect
    # Permissions would not stop root.
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda name, **_: (
            connect(f"file:{name}?mode=ro", uri=True) if name == path else connect(name)
        ),
    )
    store = Store(path, str(shop.resolve()))
    assert len(store.notes()) == 1 and len(store.turns(1)) == 2
    with pytest.raises(StoreError, match="Cannot keep"):
        store.add_line(None, "hello")


def test_an_analysis_and_its_ends_are_kept():
    evidence = Evidence("t", Result("q", ("a",), ((1,),), 1), ends=(("May", 1.5), ("June", 2.5)))
    answer = Answer(
        "why", "answered", "", (evidence,), analysis=Analysis("drivers", ("a", "b"), "q")
    )
    store = Store(Settings().store_path, "x")
    assert store.turns(store.append(None, Turn(answer))) == [Turn(answer)]


def test_readings_are_kept_by_path_and_looking_for_them_makes_no_store():
    store = Store(Settings().store_path)
    store.drop_reading("a")
    assert store.readings() == [] and not store.path.exists()
    for path, text in (("a", "1"), ("b", "2"), ("c", "3"), ("a", "4")):
        store.keep_reading(path, text)
    store.drop_reading("c")
    assert Store(store.path, "other data").readings() == [("b", "2"), ("a", "4")]
