"""What a check is given, and what it can report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from agent_ama.brief.briefer import Brief
from agent_ama.events import Result
from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.profiler import Profile
from agent_ama.sources.query import Query
from agent_ama.sources.read_only import Database


@dataclass(frozen=True)
class Finding:
    """A `repair` has changed the query; so has a `guess`, which makes the answer unsure. A `doubt`
    goes back to the model and, if it stands, makes the answer unsure. A `nudge` goes back too, but
    may stand. A `note` only tells the user something true about a sound query.
    """

    kind: Literal["repair", "guess", "doubt", "nudge", "note"]
    advice: str = ""
    fact: str = ""
    check: str = ""


@dataclass(frozen=True)
class CheckContext:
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

    def column(self, node: exp.Expr) -> ColumnProfile:
        return self.profile.column(self.query.column_ref(node))

    def is_typed_date(self, node: exp.Expr) -> bool:
        """Whether the engine itself knows it for a date. SQLite keeps dates as text."""
        ref = self.query.column_ref(node)
        table = self.query.schema.table(ref[0]) if ref else None
        column = table.column(ref[1]) if table and ref else None
        declared = column.declared_type.lower() if column else ""
        return self.query.dialect != "sqlite" and declared.startswith(("date", "timestamp"))

    def repair(self, edit: Callable[[], object], advice: str, fact: str) -> Finding:
        """Make a certain repair; where the query cannot be edited safely, raise a doubt instead."""
        if not self.repairable:
            return Finding("doubt", advice, fact)
        edit()
        return Finding("repair", advice)

    def probe(self, select: exp.Select) -> Result | None:
        """Run a variant of part of the query, with the query's own CTEs in reach."""
        if (ctes := self.query.tree.args.get("with_")) and not select.args.get("with_"):
            select.set("with_", ctes.copy())
        return self.database.probe(select.sql(self.query.dialect))

    def expression(self, sql: str) -> exp.Expr:
        return exp.maybe_parse(sql, dialect=self.query.dialect)

    def text(self, node: exp.Expr) -> str:
        return node.sql(self.query.dialect)


@dataclass(frozen=True)
class QueryRun:
    """A query after its checks: `sql` is what ran, and gave either `result` or `error`."""

    sql: str | None
    query: Query | None = None
    result: Result | None = None
    error: str | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def doubts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == "doubt"]

    @property
    def is_uncertain(self) -> bool:
        return any(finding.kind in ("doubt", "guess") for finding in self.findings)

    @property
    def hints(self) -> list[str]:
        return [f.advice for f in self.findings if f.kind in ("doubt", "nudge")]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(f.fact for f in self.findings if f.fact))
