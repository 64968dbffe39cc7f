"""A query after its checks: what ran, what came back, and what the checks found."""

from dataclasses import dataclass
from typing import Literal

from agent_ama.corrections import ColumnRef
from agent_ama.events import Offer, Result, Row
from agent_ama.sources.query import Query


@dataclass(frozen=True)
class Finding:
    """One fact about a query.

    A `repair` has changed a query that provably could not be meant; one with a `rival` is yet to
    be made. A `doubt` that stands makes the answer unsure. A `note` qualifies an answer that may
    well be right.

    `fact` is for the user, and may quote the data. With `advice`, the finding is also put to the
    model once; advice quotes only the query and the schema, so it can be sent under `--private`.
    `rival` is the whole query as it would be if the suspicion were right, and `short_rival` its
    short query, if it has one. `offers` are the corrections that would settle it.
    """

    kind: Literal["repair", "doubt", "note"]
    fact: str = ""
    advice: str = ""
    rival: str | None = None
    check: str = ""
    offers: tuple[Offer, ...] = ()
    short_rival: str = ""


@dataclass(frozen=True, eq=False)
class QueryRun:
    """`sql` is what ran, and gave either `result` or `error`. `written` is it before any repair.

    `query` is None if sqlglot cannot parse it. `tied` holds rows that a LIMIT left out although
    they rank level with the last row shown. `purpose` is the model's title for it, if it gave one.
    `short` is the short query that it came from, whose `unknown_values` are not in their columns.
    `lacking` is a column that it needed, of which only the question speaks.
    """

    sql: str | None
    query: Query | None = None
    result: Result | None = None
    error: str | None = None
    findings: tuple[Finding, ...] = ()
    tied: tuple[Row, ...] = ()
    purpose: str = ""
    written: str = ""
    short: str = ""
    lacking: str = ""
    unknown_values: tuple[tuple[ColumnRef, str], ...] = ()

    @property
    def doubts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == "doubt"]

    @property
    def objections(self) -> list[Finding]:
        """The findings that the model should get a chance to act on."""
        return [finding for finding in self.findings if finding.advice and finding.kind != "repair"]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(finding.fact for finding in self.findings if finding.fact))
