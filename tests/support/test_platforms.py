"""What goes wrong on Windows, as far as it can be brought about elsewhere."""

import io
import sys

import pytest
from groq_mock import query, say

import main
from agent_ama.support.child import Child


def in_code_page(data=b""):
    """A file or a pipe, as Python opens it on Windows."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="cp1252")


@pytest.mark.parametrize(
    ("typed", "encoding"), [("Wer ist 東京?", "utf-8-sig"), ("Wer ist Müller?", "cp1252")]
)
def test_redirected_text_keeps_every_script(groq, make_db, monkeypatch, typed, encoding):
    path = make_db("CREATE TABLE towns (name); INSERT INTO towns VALUES ('東京'), ('Київ');")
    groq.script(query("SELECT name FROM towns"), say(""))
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdin", in_code_page(f"{typed}\r\n".encode(encoding)))
    monkeypatch.setattr(sys, "stdout", output := in_code_page())
    assert main.main(["--db", str(path)]) == 0
    output.flush()
    assert "Київ" in output.buffer.getvalue().decode() and groq.sent(0).endswith(typed)


def test_no_thread_of_a_child_waits_on_standard_input():
    child = Child("builtins:open", 0)
    try:
        assert child.call("read", timeout_seconds=30) == ""
    finally:
        child.close()
