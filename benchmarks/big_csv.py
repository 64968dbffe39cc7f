"""Open a large CSV for the first and second time, beside DuckDB's own load of it.

python -m benchmarks.big_csv [MEGABYTES]
"""

import os
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.measure import MAIN, measure

BYTES_A_ROW = 91
ROWS = """
SELECT i AS order_id, DATE '2015-01-01' + (hash(i) % 3650)::INT AS ordered_on,
    'Customer ' || hash(i, 1) % 50000 AS customer,
    ['Lyon', 'München', 'Oslo', 'Porto', 'Leeds'][1 + (hash(i, 2) % 5)::INT] AS city,
    lpad((hash(i, 3) % 99999)::TEXT, 5, '0') AS zip, 1 + hash(i, 4) % 40 AS quantity,
    (hash(i, 5) % 100000) / 100 AS price, (hash(i, 6) % 30) / 100 AS discount,
    ['paid, in full', 'open', NULL][1 + (hash(i, 7) % 3)::INT] AS status,
    TIMESTAMP '2015-01-01' + to_seconds((hash(i, 8) % 300000000)::BIGINT) AS updated_at
FROM range({}) AS t(i)
"""
PLAIN_LOAD = (
    "import duckdb, sys; "
    "duckdb.connect(sys.argv[1]).execute('CREATE TABLE t AS FROM read_csv(?)', [sys.argv[2]]).close()"
)


def main() -> None:
    rows = int(sys.argv[1] if sys.argv[1:] else 1000) * 1_000_000 // BYTES_A_ROW
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AMA_HOME"] = folder
        path = Path(folder, "orders.csv")
        duckdb.execute(f"SET enable_progress_bar = false; COPY ({ROWS.format(rows)}) TO '{path}'")
        print(f"{path.stat().st_size / 1e6:,.0f} MB, {rows:,} rows")
        plain = measure([sys.executable, "-c", PLAIN_LOAD, Path(folder, "plain.duckdb"), path])
        print(f"DuckDB's own load  {plain}")
        ours = [*MAIN, "--db", path, "--sql", "SELECT COUNT(*) FROM orders"]
        first = measure(ours)
        print(f"First open         {first}  ({first.seconds / plain.seconds:.2f} times)")
        print(f"Second open        {measure(ours)}")


if __name__ == "__main__":
    main()
