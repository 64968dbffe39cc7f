"""Load a file as the product's child process does, and look at what came of it."""

from decimal import Decimal
from pathlib import Path
from tempfile import mkdtemp

import duckdb

from agent_ama.sources.files.loader import Loader


def written(cell):
    if isinstance(cell, Decimal | float):
        return f"{float(cell):.15g}"
    return "" if cell is None else str(cell)


class Opened:
    """`tables` hold their header and then their rows, as text. `notes` are what SELECT * gets."""

    def __init__(self, name, content=None, **options):
        if content is not None:
            Path(name).write_text(content, "utf-8")
        folder = Path(mkdtemp(dir=".."))
        self.schema = Loader().load(Path(name), folder, options)
        self.said = " ".join(self.schema.notes)
        self.tables, self.notes = {}, {}
        with duckdb.connect(folder / "copy.duckdb") as db:
            for table in self.schema.tables:
                rows = db.table(table.name)
                header = [column.name for column in table.columns]
                self.tables[table.name] = [
                    header,
                    *(list(map(written, r)) for r in rows.fetchall()),
                ]
                self.notes[table.name] = " ".join(
                    caveat.text
                    for caveat in table.caveats
                    if "_text" not in caveat.text
                    and (not caveat.condition or rows.filter(caveat.condition).fetchall())
                )
