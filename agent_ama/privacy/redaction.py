"""All that a model learns of rows and errors passes through here."""

import re
from dataclasses import replace

from agent_ama.brief.briefer import Brief
from agent_ama.checks.finding import QueryRun
from agent_ama.events import Result
from agent_ama.privacy.lineage import secret_positions, secrets_in_reach
from agent_ama.profile.profiler import Profile
from agent_ama.support.text import COMMON_WORDS, stems

WITHHELD = "(withheld)"
_ERROR_WORDS = """
built can known one plain run safely column
aggregate alias allowed ambiguous appear argument as avg between binder by cast catalog clause
conversion convert count distinct division does error exist exists failed figure filter from
function group having in input integer intersect invalid join joins key limit listed match misuse
must near needs no not null operator order parser query read referenced reference repeats row
seconds select statement stopped subquery such sum syntax table text type union unknown where zero
"""
_HARMLESS = stems(" ".join(COMMON_WORDS) + _ERROR_WORDS)


class Redactor:
    """By default, only what may come from a secret column is kept back."""

    is_private = False

    def brief(self, brief: Brief) -> Brief:
        return brief

    def restore(self, sql: str) -> str:
        """The model's query as it is to run."""
        return sql

    def restore_value(self, value: str) -> str:
        return value

    def rows(self, result: Result, profile: Profile) -> Result | None:
        """None if no row may be shown."""
        if not result.sql:
            return result
        # Python can move any value anywhere, and the query's own columns are no longer known.
        columns = ("",) * 1_000 if result.code else result.columns
        if not (secret := secret_positions(result.sql, columns, profile)):
            return result
        if result.code or len(secret) == len(columns):
            return None
        rows = tuple(
            tuple(WITHHELD if i in secret else c for i, c in enumerate(r)) for r in result.rows
        )
        return replace(result, rows=rows)

    def problems(self, review: QueryRun, written: str, profile: Profile) -> list[str]:
        """The error and the hints for a query that the model wrote as `written`."""
        lines = [f"Error: {review.error}"] if review.error else []
        names, is_disguised = secrets_in_reach(written, profile)
        if names or is_disguised:  # An engine's error can quote the value that it failed on.
            lines = [only_known_words(line, written, profile) for line in lines]
        return lines + [f"Check: {hint}" for hint in review.hints]


def only_known_words(text: str, written: str, profile: Profile) -> str:
    """Keep the model's own words, the schema's, and those that errors are made of."""
    known = _HARMLESS | stems(written) | profile.words

    def word(found: re.Match[str]) -> str:
        return found[0] if stems(found[0]) <= known else "…"

    def quoted(found: re.Match[str]) -> str:
        is_known = found[2] in written or profile.schema.table(found[2])
        return found[0] if is_known else f"{found[1]}…{found[1]}"

    return re.sub(r"[^\W_]+", word, re.sub(r"(['\"])(.*?)\1", quoted, text))
