"""Where one file is loaded: its DuckDB copy, a scratch folder, and what to tell the user."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import duckdb

from agent_ama.events import Step
from agent_ama.sources.dialects import DUCKDB, literal
from agent_ama.sources.duck_settings import SETTINGS
from agent_ama.sources.files.load_report import LoadReport
from agent_ama.sources.files.options import Options
from agent_ama.sources.schema import Schema
from agent_ama.support.tasks import report

COPY = "copy.duckdb"
PROGRESS_SECONDS = 0.3
# Each step of a statement holds a chunk of rows, which in a very wide table passes the usual limit.
MEGABYTES_A_COLUMN, USUAL_MEGABYTES = 0.5, 1_000


def loading_engine(scratch: Path, loaders: int) -> duckdb.DuckDBPyConnection:
    """One serves for many files, since starting it costs more than loading a small one."""
    spill = f"{scratch}/spill-{os.getpid()}-"
    engine = duckdb.connect(config=SETTINGS | {"temp_directory": spill})
    ((threads,),) = engine.execute("SELECT current_setting('threads')").fetchall()
    return engine.execute(
        f"SET GLOBAL TimeZone = 'UTC'; SET threads = {max(threads // loaders, 1)}"
    )


class LoadContext:
    """`keys` holds tables and links from a source whose constraints are not copied.

    `comments` are on each table's columns. DuckDB would copy the table's entry for every one.
    """

    def __init__(
        self,
        name: str,
        folder: Path,
        options: Mapping[str, str],
        engine: duckdb.DuckDBPyConnection,
        *,
        is_small: bool = False,
    ) -> None:
        self.name = name
        self.folder = folder
        self.report = LoadReport(name)
        self.keys = Schema(())
        self.comments: dict[str, dict[str, str]] = {}
        self._options = options
        self.db = engine.cursor()
        # In the usual blocks, the smallest table takes half a megabyte.
        blocks = "(BLOCK_SIZE 16384)" if is_small else ""
        self.db.execute(
            f"ATTACH {literal(str(folder / COPY))} AS copy {blocks}; USE copy; "
            "SET enable_progress_bar_print = false; SET progress_bar_time = 0"
        )

    def finish(self) -> None:
        """Write the copy out, and free the engine for the next file."""
        self.db.execute("CHECKPOINT copy; USE memory; DETACH copy")
        self.db.close()

    def make_room_for(self, columns: int) -> None:
        if (megabytes := MEGABYTES_A_COLUMN * columns) > USUAL_MEGABYTES:
            self.fetch(f"SET memory_limit = '{megabytes}MB'")

    def options(self, table: str) -> Options:
        return Options(self._options, table)

    def fetch(self, sql: str) -> list[Any]:
        return self.db.execute(sql).fetchall()

    def work(self, doing: str, sql: str) -> list[Any]:
        """`fetch`, with progress."""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self.fetch, sql)
            while not wait([running], PROGRESS_SECONDS).done:
                report(Step(f"{doing} {self.name}", max(int(self.db.query_progress()), 0), 100))
        return running.result()

    def tell(self, table: str, remarks: Sequence[str] = ()) -> None:
        name = DUCKDB.quoted(table)
        ((rows,),) = self.fetch(f"SELECT count(*) FROM {name}")
        columns = len(self.db.execute(f"FROM {name} LIMIT 0").description)
        self.report.tell(table, rows, columns, remarks)
