"""All that a model learns of rows and errors passes through here."""

import re
from collections.abc import Callable, Sequence

from agent_ama.brief.briefer import Brief
from agent_ama.checks.query_run import Finding, QueryRun
from agent_ama.events import Cell, Result
from agent_ama.privacy.cells import without_secret_columns, without_secret_values
from agent_ama.privacy.lineage import secret_positions, secrets_in_reach
from agent_ama.profile.profiler import Profile
from agent_ama.support.text import COMMON_WORDS, stems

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
    """By default, only secrets are kept back, and what may derive from a column that holds one."""

    def brief(self, brief: Brief) -> Brief:
        return brief

    def restore(self, sql: str, write: Callable[[Cell], str] | None = None) -> str:
        """The model's query as it is to run. `write` spells a value, if not as the engine does."""
        return sql

    def restore_value(self, value: str) -> str:
        return value

    def rows(self, result: Result, profile: Profile) -> Result | None:
        """None if no row may be shown."""
        if not result.sql:
            return result
        if result.code:  # Python can move any value anywhere.
            shown = None if touches_a_secret(result.sql, profile) else result
        else:
            shown = without_secret_columns(result, profile)
        return shown and without_secret_values(shown, profile)

    def is_open(self, result: Result, profile: Profile) -> bool:
        """Whether all that may quote this result, or its query's columns, can be shown."""
        is_whole = self.rows(result, profile) is result
        return is_whole and not (result.sql and _names_a_secret(result.sql, profile))

    def refusal(self, reason: str, written: str, profile: Profile) -> str:
        """Why an analysis could not be done, which may quote the data or an engine's error."""
        (said,) = self.problems(QueryRun(written, error=reason), (), written, profile)
        return said.removeprefix("Error: ")

    def problems(
        self, run: QueryRun, findings: Sequence[Finding], written: str, profile: Profile
    ) -> list[str]:
        """The error and the findings for a query that the model wrote as `written`."""
        lines = [f"Error: {run.error}"] if run.error else []
        names, is_disguised = secrets_in_reach(written, profile)
        if names or is_disguised:  # An engine's error can quote the value that it failed on.
            lines = [only_known_words(line, written, profile) for line in lines]
        with_facts = run.result and self.is_open(run.result, profile)
        for finding in findings:
            said = f"{finding.fact} {finding.advice}" if with_facts else finding.advice
            lines.append(f"Check: {said.strip()}")
        return lines


def _names_a_secret(sql: str, profile: Profile) -> bool:
    """A column that only has secrets among its values does not count: those are judged singly."""
    names, is_disguised = secrets_in_reach(sql, profile)
    secrets = profile.stored_secrets
    names &= {column.lower() for _, column in secrets.whole | secrets.settings}
    return is_disguised or any(name in sql.lower() for name in names)


def touches_a_secret(sql: str, profile: Profile) -> bool:
    """For a query whose result is not at hand, and whose `*` may therefore hold any column."""
    names, _ = secrets_in_reach(sql, profile)
    return bool(secret_positions(sql, ("", *names), profile)) or _names_a_secret(sql, profile)


def is_ordinary(word: str, profile: Profile) -> bool:
    """Whether it is one of the schema's words, or of those that any query or sentence uses."""
    return all(stem in _HARMLESS or stem in profile.words for stem in stems(word))


def only_known_words(text: str, written: str, profile: Profile) -> str:
    """Keep the model's own words, the schema's, and those that errors are made of."""
    known = _HARMLESS | stems(written) | profile.words

    def word(found: re.Match[str]) -> str:
        return found[0] if stems(found[0]) <= known else "…"

    def quoted(found: re.Match[str]) -> str:
        is_known = found[2] in written or profile.schema.table(found[2])
        return found[0] if is_known else f"{found[1]}…{found[1]}"

    return re.sub(r"[^\W_]+", word, re.sub(r"(['\"])(.*?)\1", quoted, text))
