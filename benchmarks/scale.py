"""Time and memory for one run of the program, at a usual size and at ten times that.

    python -m benchmarks.scale [WHAT...]

Each run starts, opens the data, and asks a scripted loopback model one question (or many).
"""

import os
import random
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.many_tables import pad
from benchmarks.measure import MAIN, measure
from tests.groq_mock import GroqMock, query

HANDBOOK = Path(__file__).with_name("handbook") / "docs" / "handbook.md"
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {})"
SIZES = {
    "rows": 1_000_000, "tables": 100, "columns": 190, "distinct values": 50_000, "notes": 1_000,
    "document pages": 22, "turns": 50,
}  # fmt: skip


def words(count, chance):
    return " ".join(f"w{chance.randrange(20_000)}" for _ in range(count))


def prepare(what, size, folder):
    """The flags for a run in which `what` has that size."""
    sizes, chance = (
        {"rows": 1_000, "columns": 0, "distinct values": 100, what: size},
        random.Random(1),
    )
    rows = max(sizes["rows"], sizes["distinct values"])
    more = "".join(f", i % {n + 2} AS measure_{n}" for n in range(sizes["columns"]))
    with closing(sqlite3.connect(path := folder / "data.db")) as db, db:
        db.execute(
            f"CREATE TABLE sales AS {NUMBERS.format(rows)} SELECT i AS id, i / 7.0 AS amount, "
            f"'Buyer ' || (i % {sizes['distinct values']}) AS buyer {more} FROM n"
        )
        pad(db, sizes.get("tables", 1) - 1)
    text = folder / "text.md"
    if what == "notes":
        text.write_text(
            "\n".join(f"{words(2, chance)} means {words(10, chance)}" for _ in range(size))
        )
        return ["--db", path, "--notes", text]
    if what == "document pages":
        text.write_text(HANDBOOK.read_text() * (size // SIZES[what]))
        return ["--db", path, "--docs", text]
    return ["--db", path]


def main() -> None:
    with GroqMock() as mock:
        os.environ.update(AMA_MODEL="groq", GROQ_API_KEY=mock.key, GROQ_API_BASE=mock.url)
        for what in sys.argv[1:] or SIZES:
            usual, costs = SIZES[what], []
            for size in (usual, 10 * usual):
                with tempfile.TemporaryDirectory() as folder:
                    os.environ["AMA_HOME"] = folder
                    turns = size if what == "turns" else 1
                    mock.script(
                        *[query("SELECT SUM(amount) AS a FROM sales", answer="{a}.")] * turns
                    )
                    command = [*MAIN, *prepare(what, size, Path(folder))]
                    cost = measure(command, "What do sales come to?\n" * turns)
                    costs.append(f"{size:>11,} {cost}")
            print(f"{what:16}", *costs, sep="   ", flush=True)


if __name__ == "__main__":
    main()
