"""Past the rows that a result holds, an export goes in batches or through DuckDB's own writer."""

import csv
import json
import os
import random
import signal
import subprocess
import time
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
from helpers import MAIN

PIECES = [*"=+-@＝＋－＠\t\r\n\x0b\x1f\x85\xa0\u2003\u3000 '\"\\,%#aZ_[1.٣é😀", "null", "%s", ""]
TYPES = {
    "VARCHAR": lambda c: "".join(c.choices(PIECES, k=c.randint(0, 3))),
    "DOUBLE": lambda c: c.choice([c.uniform(-9, 9), 1e300, -1e-7, float("inf"), -float("inf")]),
    "FLOAT": lambda c: c.uniform(-9, 9),
    "BOOLEAN": lambda c: c.random() < 0.5,
    "HUGEINT": lambda c: c.randint(-(10**30), 10**30),
    "DECIMAL(38, 2)": lambda c: Decimal(c.randint(-(10**22), 10**22)) / 100,
    "DATE": lambda c: f"20{c.randint(10, 99)}-02-28",
    "TIMESTAMP": lambda c: f"2020-02-28 {c.randint(10, 23)}:00:01",
}


def read(path, numbers):
    with open(path, encoding="utf-8-sig", newline="") as saved:
        if path.endswith(".json"):
            return [list(r.items()) for r in json.load(saved, parse_float=Decimal)]
        header, *rows = csv.reader(saved)
    return [
        header,
        *([Decimal(c) if c and n in numbers else c for n, c in enumerate(row)] for row in rows),
    ]


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_duckdb_writes_what_python_would(piped, suffix):
    chance = random.Random(2)
    rows = [[str(make(chance)) for make in TYPES.values()] for _ in range(1_500)]
    rows = [[None if chance.random() < 0.1 else cell for cell in row] for row in rows]
    with duckdb.connect("t.duckdb") as db:
        columns = ", ".join(f"unnest(${n})::{kind} AS c{n}" for n, kind in enumerate(TYPES, 1))
        db.execute(f"CREATE TABLE t AS SELECT {columns}", [*map(list, zip(*rows, strict=True))])
    outputs = """*, c1 AS "=it's %s", c1"""
    # DuckDB's writer is not used for a list.
    piped(f"/sql SELECT {outputs} FROM t -- all", f"/export own{suffix}",
          f"/sql SELECT {outputs}, [1] AS list FROM t", f"/export plain{suffix}",
          "/sql SELECT c1 FROM t", f"/export one{suffix}", db="t.duckdb")  # fmt: skip
    own, plain, one = (read(f"{name}{suffix}", {1, 2, 5}) for name in ("own", "plain", "one"))
    assert own == [row[:-1] for row in plain] and len(own) == 1_500 + (suffix == ".csv")
    assert one == [row[:1] for row in plain]
    assert os.stat(f"own{suffix}").st_mode == os.stat(f"plain{suffix}").st_mode
    assert not list(Path(os.environ["AMA_HOME"]).rglob("export"))


def test_duckdbs_writer_keeps_to_what_may_be_seen():
    duckdb.sql("COPY (SELECT range AS n, 'private' AS note FROM range(1200)) TO 't.parquet'")
    lines = ["--ask", "/sql SELECT * FROM t", "--ask", "/export out.csv"]
    subprocess.run([*MAIN, "--db", "t.parquet", "--hide", "note", *lines], check=True)
    assert Path("out.csv").read_text("utf-8-sig").split() == ["n", *map(str, range(1200))]


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C is sent as a signal")
def test_ctrl_c_leaves_nothing_of_duckdbs_export():
    Path("t.csv").write_text("n\n1\n")
    lines = [
        "--ask",
        "/sql SELECT md5(range::TEXT) FROM range(1000000000)",
        "--ask",
        "/export o.csv",
    ]
    home = Path(os.environ["AMA_HOME"])
    with subprocess.Popen([*MAIN, "--db", "t.csv", *lines], stdout=subprocess.DEVNULL) as chat:
        while chat.poll() is None and not list(home.glob("files/spill-*/export")):
            time.sleep(0.02)
        chat.send_signal(signal.SIGINT)
    assert chat.returncode == 130 and not list(home.rglob("export")) and not Path("o.csv").exists()
