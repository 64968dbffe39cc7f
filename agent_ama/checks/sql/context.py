"""What a check is given: the query, the profile, and a little time to look at the data."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.difference import difference
from agent_ama.corrections import ColumnRef, Correction, Corrections
from agent_ama.errors import QueryError
from agent_ama.events import Result, Row
from agent_ama.meaning.asked import NOTHING_ASKED, Asked
from agent_ama.meaning.data_model import DataModel, model_of
from agent_ama.profile.columns import ColumnProfile
from agent_ama.profile.profiler import Profile
from agent_ama.sources.dialects import SPARK
from agent_ama.sources.limits import Limits
from agent_ama.sources.query import Node, Query
from agent_ama.sources.read_only import Database
from agent_ama.support.text import listed, spoken

PROBING_SECONDS = 2.0
RIVALS = 2
MAX_COMPARED_ROWS = 20_000


class Prober:
    """Runs the probes of one query, which share one allowance of time."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen: dict[str, Result | None] = {}
        self._ran_out = False
        self._seconds_left = self._longest = PROBING_SECONDS
        if database.dialect == SPARK.name:  # Even a trivial query takes it seconds.
            self._seconds_left += 2 * SPARK.reply_seconds

    def allow_for(self, query_seconds: float) -> None:
        """A rival takes about as long as the query, so on large data it needs more time."""
        self._seconds_left += RIVALS * query_seconds
        self._longest += RIVALS * query_seconds

    def __call__(self, sql: str) -> Result | None:
        if sql not in self._seen and self._seconds_left > 0:
            started = time.monotonic()
            seconds = min(self._seconds_left, self._longest)
            limits = Limits(seconds, MAX_COMPARED_ROWS, counting_seconds=0)
            self._seen[sql] = self._database.probe(sql, limits)
            self._seconds_left -= time.monotonic() - started
            self._ran_out |= not self._seen[sql] and time.monotonic() - started >= seconds
        self._ran_out |= sql not in self._seen
        return self._seen.get(sql)

    def unfinished(self) -> list[Finding]:
        """A note if time ran out, since silence would pass for a clean bill."""
        fact = (
            "Not every check on this query could finish in time, so a fault may have gone unseen."
        )
        return [Finding("note", fact, check="out_of_time")] if self._ran_out else []


@dataclass(frozen=True)
class CheckContext:
    """Before the query has run, `result` is None and `repair` may edit it. After, only a draft is
    ever edited."""

    query: Query
    profile: Profile
    prober: Prober
    result: Result | None = None
    tied: tuple[Row, ...] = ()
    asked: Asked = NOTHING_ASKED
    twins: dict[int, exp.Expr] = field(default_factory=dict)

    @property
    def database(self) -> Database:
        return self.profile.database

    @property
    def model(self) -> DataModel:
        return model_of(self.profile)

    def ref(self, node: exp.Expr) -> ColumnRef | None:
        return self.query.stored_column(node)

    def column(self, node: exp.Expr) -> ColumnProfile:
        return self.profile.column(self.ref(node))

    def declared_type(self, node: exp.Expr) -> str:
        ref = self.ref(node)
        table = self.query.schema.table(ref[0]) if ref else None
        column = table.column(ref[1]) if table and ref else None
        return column.declared_type.lower() if column else ""

    def is_typed_date(self, node: exp.Expr) -> bool:
        """Whether the engine itself knows it for a date. SQLite keeps dates as text."""
        declared = self.declared_type(node)
        return self.query.dialect != "sqlite" and declared.startswith(("date", "timestamp"))

    def expression(self, sql: str) -> exp.Expr:
        return exp.maybe_parse(sql, dialect=self.query.dialect)

    def text(self, node: exp.Expr) -> str:
        return node.sql(self.query.dialect)

    def words(self, *nodes: exp.Expr) -> str:
        """The columns in them, as a person would name them."""
        columns = [column for node in nodes for column in node.find_all(exp.Column, bfs=False)]
        return listed(list(dict.fromkeys(spoken(column.name) for column in columns))) or "value"

    @cached_property
    def is_editable(self) -> bool:
        """Whether the query still means the same once sqlglot has written it out again."""
        query = self.query
        untouched = Query.parse(query.sql, query.schema, query.dialect)
        if not untouched or untouched.survives_rendering():
            return untouched is not None
        written, again = self.prober(query.sql), self.prober(untouched.render())
        return bool(written and again and written.rows == again.rows)

    def repair(self, edit: Callable[[], object], advice: str, fact: str = "") -> Finding:
        """Make a certain repair; where the query cannot be edited safely, only give the advice."""
        if not self.is_editable:
            return Finding("doubt", advice=advice)
        edit()
        return Finding("repair", fact, advice)

    def draft(self) -> "CheckContext":
        """A copy to edit, in which `twin` finds the counterpart of each node of this query."""
        query = self.query
        tree = query.tree.copy()
        twins = {id(old): new for old, new in zip(query.tree.dfs(), tree.dfs(), strict=True)}
        return replace(self, query=Query(query.sql, tree, query.schema, query.dialect), twins=twins)

    def twin(self, node: Node) -> Node:
        found = self.twins[id(node)]
        assert isinstance(found, type(node))
        return found

    def rival(self, draft: "CheckContext") -> str | None:
        return draft.query.render() if self.is_editable else None

    def rival_with(self, changes: Iterable[tuple[exp.Expr, str]]) -> str | None:
        """The query with each of these nodes replaced by some SQL; None if there are none."""
        if not (changes := list(changes)):
            return None
        draft = self.draft()
        for node, sql in changes:
            draft.twin(node).replace(self.expression(sql))
        return self.rival(draft)

    def if_told(self, *said: Correction) -> str | None:
        """The query as it would run if the user made these corrections."""
        try:
            return self.database.corrected(self.query.sql, Corrections(said)) if said else None
        except QueryError:
            return None

    def probe(self, select: exp.Select) -> Result | None:
        """Run a variant of part of the query, with the query's own CTEs in reach."""
        if (ctes := self.query.tree.args.get("with_")) and not select.args.get("with_"):
            select.set("with_", ctes.copy())
        return self.prober(self.text(select))

    def effect(self, rival: str | None, *, ordered: bool = False) -> str | None:
        """How the result differs from the rival's, as "makes 12 instead of 9".

        None if it does not, or if that could not be learnt in time.
        """
        theirs = self.prober(rival) if rival else None
        ours = self.result
        if theirs and ours and ours.rows_cut:
            whole = self.prober(self.query.sql)
            ours = replace(whole, shape=ours.shape) if whole else None
        if not (ours and theirs):
            return None
        is_as_long = len(ours.rows) == len(theirs.rows)
        if self.tied and is_as_long and set(theirs.rows) <= {*ours.rows, *self.tied}:
            return None  # Any edit can bring other rows of a tie to the top.
        return difference(ours, theirs, ordered=ordered, may_quote=not self.reads_secrets)

    @cached_property
    def reads_secrets(self) -> bool:
        """Whether a cell of the result might come from a secret column."""
        tables = self.query.tables()
        secrets = self.profile.secrets
        if not any(table.is_view for table in tables):
            secrets = {t.name: secrets[t.name] for t in tables if t.name in secrets}
        names = {name.lower() for held in secrets.values() for name in held}
        tree = self.query.tree
        has_star = any(not isinstance(s.parent, exp.Count) for s in tree.find_all(exp.Star))
        return bool(names) and (
            has_star
            or bool(tree.find(exp.Columns))
            or any(
                column.name.lower() in names or not self.query.owner(column)
                for column in tree.find_all(exp.Column)
                if self.query.definition(column) is column or column.name.lower() in names
            )
        )
