"""What a check is given, and what it can report."""

from dataclasses import dataclass
from typing import Literal

from agent_ama.brief.briefer import Brief
from agent_ama.brief.profile import Profile
from agent_ama.events import Result
from agent_ama.query import Query
from agent_ama.sources.door import Database


@dataclass(frozen=True)
class Finding:
    """A `repair` has changed the query. A `doubt` goes back to the model and, if it stands, makes
    the answer unsure. A `note` only tells the user something true about a sound query.
    """

    kind: Literal["repair", "doubt", "note"]
    for_model: str = ""
    for_user: str = ""
    check: str = ""


@dataclass(frozen=True)
class Subject:
    """A check may edit `query.tree` only if `repairable`."""

    query: Query
    brief: Brief
    repairable: bool

    @property
    def profile(self) -> Profile:
        return self.brief.profile

    @property
    def database(self) -> Database:
        return self.brief.profile.database


@dataclass(frozen=True)
class Review:
    """A query after its checks: `sql` is what ran, and gave either `result` or `error`."""

    sql: str | None
    query: Query | None = None
    result: Result | None = None
    error: str | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def doubts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == "doubt"]
