"""Open 24 monthly CSV files for the first and second time, beside DuckDB's own load of them.

python -m benchmarks.monthly_files [ROWS_A_FILE ...]
"""

import os
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.measure import MAIN, measure

ROWS = """
SELECT {first} + i AS receipt_no, DATE '{month}-01' + (i * 28 // {rows})::INT AS day,
    'Customer ' || hash(i, 1) % 5000 AS customer,
    ['Lyon', 'München', 'Oslo', 'Porto', 'Leeds'][1 + (hash(i, 2) % 5)::INT] AS branch,
    1 + hash(i, 3) % 40 AS quantity, (hash(i, 4) % 100000) / 100 AS amount
FROM range({rows}) AS t(i)
"""
PLAIN_LOAD = """
import duckdb, pathlib, sys
with duckdb.connect(sys.argv[1]) as db:
    for path in sorted(pathlib.Path(sys.argv[2]).iterdir()):
        db.execute(f'CREATE TABLE {path.stem} AS FROM read_csv(?)', [str(path)])
"""


def write_months(folder: Path, rows: int) -> None:
    folder.mkdir()
    for number in range(24):
        month = f"{2025 + number // 12}-{number % 12 + 1:02}"
        select = ROWS.format(first=number * rows, month=month, rows=rows)
        path = folder / f"takings_{month.replace('-', '_')}.csv"
        duckdb.execute(f"COPY ({select}) TO '{path}'")


def main() -> None:
    for rows in map(int, sys.argv[1:] or ["1000", "10000", "100000"]):
        with tempfile.TemporaryDirectory() as home:
            os.environ["AMA_HOME"] = home
            write_months(folder := Path(home, "months"), rows)
            size = sum(path.stat().st_size for path in folder.iterdir())
            print(f"24 files of {rows:,} rows, {size / 1e6:,.1f} MB in all")
            plain = measure([sys.executable, "-c", PLAIN_LOAD, Path(home, "plain.duckdb"), folder])
            print(f"DuckDB's own load  {plain}")
            ours = [*MAIN, "--db", folder, "--sql", "SELECT COUNT(*) FROM takings"]
            first = measure(ours)
            print(f"First open         {first}  ({first.seconds / plain.seconds:.2f} times)")
            print(f"Second open        {measure(ours)}")


if __name__ == "__main__":
    main()
