"""A column of each table, in SQL that makes equal values equal whatever their types."""

import re
from collections.abc import Sequence

from agent_ama.analysis.first_look import number_sql, readable
from agent_ama.analysis.queries import double
from agent_ama.meaning.columns import NO, YES
from agent_ama.meaning.tables import TableMeaning
from agent_ama.sources.collations import in_collation
from agent_ama.sources.dialects import as_text
from agent_ama.sources.read_only import Database

ALIASES = ("a", "b")
_DIGITS = "^-?[0-9]+([.][0-9]+)?$"
_DECIMAL = "DECIMAL(38, 9)"


class Stored:
    """One side's column. `sql` reads it as it is stored."""

    def __init__(self, database: Database, table: TableMeaning, name: str, side: int) -> None:
        column = table.table.column(name)
        self.database, self.table, self.name = database, table, name
        self.held, self.kind = table.held(name), table.kinds[name]
        self.type = column.declared_type.lower() if column else ""
        self.sql = f"{ALIASES[side]}.{database.quote(name)}"
        self._readable = readable(database, table.table, name, self.sql)
        self._text = as_text(self._readable, database.dialect)
        self.is_number = self.kind in ("integer", "number") and not self.type.startswith("bool")

    @property
    def may_be_number(self) -> bool:
        texts = set(self.held.texts).difference(self.held.stand_ins)
        is_written = self.kind != "integer" and all(re.match(_DIGITS, text) for text in texts)
        return self.is_number or is_written

    def as_number(self) -> str:
        dialect, text = self.database.dialect, self._text
        if self.type == "money" and dialect == "postgres":
            return number_sql(self.database, self.table.table, self.name)
        if self.is_number:
            # Widened directly, a single-precision 0.1 would be 0.10000000149.
            is_single = self.type == ("real" if dialect == "postgres" else "float")
            return double(self.database, text) if is_single else self._readable
        if dialect in ("duckdb", "spark"):
            return f"TRY_CAST({text} AS {_DECIMAL})"
        tests = {"sqlite": "GLOB '*[0-9]*'", "postgres": f"~ '{_DIGITS}'"}
        test = tests.get(dialect, f"REGEXP '{_DIGITS}'")
        return f"CASE WHEN {text} {test} THEN CAST({text} AS {_DECIMAL}) END"

    def as_flag(self) -> str:
        yes, no = (", ".join(f"'{word}'" for word in sorted(words)) for words in (YES, NO))
        text = f"LOWER({self._text})"
        flag = f"CASE WHEN {text} IN ({yes}) THEN 'yes' WHEN {text} IN ({no}) THEN 'no'"
        return self._exactly(f"{flag} ELSE NULLIF({text}, '') END")

    def as_day(self) -> str:
        return self._exactly(f"NULLIF(REPLACE({self._text}, ' 00:00:00', ''), '')")

    def as_text(self, *, is_text: bool, is_loose: bool = False) -> str:
        text = self.sql if is_text else self._text
        text = f"UPPER(TRIM({text}))" if is_loose else text
        return self._exactly(f"NULLIF({text}, '')" if "" in self.held.stand_ins else text)

    def _exactly(self, text: str) -> str:
        """Told apart by capitals and accents, whatever the collation of either side."""
        if self.database.dialect == "mysql":
            return in_collation(text, "utf8mb4_bin")
        return text + (" COLLATE BINARY" if self.database.dialect == "sqlite" else "")


def comparable(both: Sequence[Stored]) -> tuple[list[str], bool]:
    """Each side's SQL, and whether that gives numbers."""
    one, other = both
    are_alike = (one.type, one.kind) == (other.type, other.kind)
    is_sqlite = one.database.dialect == "sqlite"
    are_flags = all(column.table.column(column.name).role == "flag" for column in both)
    if not are_alike and (are_flags or any(column.type.startswith("bool") for column in both)):
        return [column.as_flag() for column in both], False
    if (one.is_number or other.is_number) and one.may_be_number and other.may_be_number:
        return [column.as_number() for column in both], True
    if are_alike and re.match("bool|date|timestamp", one.type) and not is_sqlite:
        return [column.sql for column in both], False
    lengths = {len(text) for column in both for text in column.held.texts}
    if "date" in (one.kind, other.kind) and len(lengths) > 1:
        return [column.as_day() for column in both], False
    # A cast would keep SQLite from using an index.
    return [column.as_text(is_text=are_alike and is_sqlite) for column in both], False
