"""What a query may cost, and what is said when it would do more than read."""

from dataclasses import dataclass

READ_ONLY = (
    "Agent-AMA only reads your data. It cannot add, change or delete anything, "
    "so nothing was changed."
)
MAX_SQL_CHARACTERS = 100_000
MAX_SQL_DEPTH = 30
WRITING_VERBS = (
    "alter|analyze|attach|begin|commit|create|delete|detach|drop|grant|insert|merge|reindex|"
    "replace|revoke|rollback|savepoint|truncate|update|vacuum"
)


@dataclass(frozen=True)
class Limits:
    """`counting_seconds` is spent on counting the rows past `max_rows`; zero skips that."""

    timeout_seconds: float = 30
    max_rows: int = 1_000
    max_cell_characters: int = 10_000
    max_result_characters: int = 10_000_000
    counting_seconds: float = 2


PROBE = Limits(timeout_seconds=2, max_rows=50, counting_seconds=0)
