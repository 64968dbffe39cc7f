"""Open a CSV of many columns, and JSON with ids for keys, beside DuckDB's own load of each.

python -m benchmarks.wide_files [COLUMNS]
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import MAIN, measure

ROWS = 1_000
PLAIN_LOAD = (
    "import duckdb, sys; "
    "duckdb.connect(sys.argv[1]).execute(f\"CREATE TABLE t AS FROM '{sys.argv[2]}'\").close()"
)


def cell(row, column):
    kinds = [row * column % 7, row * column % 997 / 10, ["yes", "no", "maybe"][(row + column) % 3]]
    return str([*kinds, f"2024-01-{row % 28 + 1:02}"][column % 4])


def main() -> None:
    width = int(sys.argv[1] if sys.argv[1:] else 2_000)
    lines = [",".join(f"q{column}" for column in range(width))]
    lines += [",".join(cell(row, column) for column in range(width)) for row in range(ROWS)]
    records = [{"id": n, "scores": {f"u{n}": n}} for n in range(width)]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AMA_HOME"] = folder
        for name, text in (("wide.csv", "\n".join(lines)), ("ids.json", json.dumps(records))):
            (path := Path(folder, name)).write_text(text)
            plain = measure([sys.executable, "-c", PLAIN_LOAD, path.with_suffix(".duckdb"), path])
            ours = measure([*MAIN, "--db", path, "--sql", f"SELECT COUNT(*) FROM {path.stem}"])
            allowed = 2 * plain.seconds + 1
            print(f"{name}  DuckDB {plain}   first open {ours}   target {allowed:.2f} s")


if __name__ == "__main__":
    main()
