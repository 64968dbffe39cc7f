"""A fault of our own costs the user nothing, and `AMA_DEBUG=1` shows where it happened."""

import subprocess
import sys

import pytest
from groq_mock import query
from helpers import ROOT

from agent_ama.support.child import Child

CRASHING = """
import os, sys
import main
from agent_ama.chat import answerer
from agent_ama.sources.address import Address

Address.parse("postgresql://me:sword%40fish@127.0.0.1/shop")

def compose(*_):
    raise KeyError(f"{os.environ['GROQ_API_KEY']} {os.environ['PGPASSWORD']} " + "SWORD@FISH".lower())

answerer.compose = compose
sys.exit(main.main(sys.argv[1:]))
"""


@pytest.mark.parametrize("debug", ["1", ""])
def test_a_traceback_is_printed_on_request_and_holds_no_secret(groq, shop, monkeypatch, debug):
    monkeypatch.setenv("AMA_DEBUG", debug)
    monkeypatch.setenv("PGPASSWORD", "open sesame")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    groq.script(query("SELECT COUNT(*) AS n FROM Customers", answer="{n}."))
    asked = ["--db", shop, "--ask", "How many?", "--ask", "/sql SELECT MAX(Freight) FROM Orders"]
    done = subprocess.run([sys.executable, "-c", CRASHING, *asked], capture_output=True, text=True)
    assert done.returncode == 1 and "a fault of its own (KeyError)" in done.stderr
    assert "40" in done.stdout
    assert ("in compose\nKeyError: '… … …'" in done.stderr) == bool(debug)
    assert not any(secret in done.stderr for secret in (groq.key, "sesame", "fish"))


def test_a_fault_in_a_child_process_is_reported_with_its_own_traceback(no_faults):
    child = Child("collections:Counter")
    with pytest.raises(EOFError):
        child.call("most_common", "three", timeout_seconds=60)
    assert "in most_common" in no_faults.pop()
