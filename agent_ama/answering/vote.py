"""Group candidates by their result, and decide whether one of them can be trusted."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp

from agent_ama.answering.candidate import Candidate, Ending
from agent_ama.checks.query_run import QueryRun
from agent_ama.events import Cell
from agent_ama.sources.limits import Limits
from agent_ama.sources.read_only import Database
from agent_ama.support.compare import same_rows

QUORUM = 1
DOUBTED_SHARE = 0.3
MAX_READINGS = 2
MAX_TELLING_COLUMNS = 2
_WHOLE_LIST = Limits(timeout_seconds=3)


@dataclass(frozen=True)
class Group:
    """Candidates that agree."""

    members: list[Candidate]

    @property
    def best(self) -> Candidate:
        """One that the model wrote; and the fuller, whose extra column may be half the question."""
        best, *others = sorted(
            self.members, key=lambda one: (len(one.doubts), bool(one.corrects), -one.confidence)
        )
        for other in others:
            extra = _width(other) - _width(best)
            is_as_good = len(other.doubts) == len(best.doubts) and not best.words
            if 0 < extra <= MAX_TELLING_COLUMNS and is_as_good:
                return other
        return best

    @property
    def score(self) -> float:
        support = sum(member.confidence for member in self.members)
        return support * DOUBTED_SHARE if self.best.doubts else support

    @property
    def is_trusted(self) -> bool:
        """Never on rivals alone, which would swap the model's query without asking."""
        is_written = any(not (member.corrects or member.doubts) for member in self.members)
        return self.score >= QUORUM and is_written


@dataclass(frozen=True)
class Vote:
    """`groups` hold those of the `candidates` that have rows, the best first."""

    candidates: tuple[Candidate, ...]
    groups: tuple[Group, ...] = ()

    @property
    def is_sure(self) -> bool:
        return sum(group.is_trusted for group in self.groups) == 1 and self.groups[0].is_trusted

    @property
    def readings(self) -> list[Candidate]:
        """What the user is shown: the winner and, unless it is sure, the runner-up."""
        if not self.groups:
            return [self.candidates[0]]
        return [group.best for group in self.groups[: 1 if self.is_sure else MAX_READINGS]]


def vote(candidates: Iterable[Candidate], database: Database, *, to_the_end: bool = False) -> Vote:
    """Stops drawing candidates as soon as it is sure, unless `to_the_end`."""
    drawn: list[Candidate] = []
    groups: list[Group] = []
    outcome = Vote(())
    for candidate in candidates:
        if candidate.ending == Ending.READ_ONLY:
            return Vote((candidate,))
        drawn.append(candidate)
        if candidate.ending == Ending.ROWS:
            group = next((g for g in groups if agree(g.members[0], candidate, database)), None)
            if group:
                group.members.append(candidate)
            else:
                groups.append(Group([candidate]))
        outcome = Vote(tuple(drawn), tuple(sorted(groups, key=lambda group: -group.score)))
        if outcome.is_sure and not to_the_end:
            break
    return outcome


def _width(candidate: Candidate) -> int:
    return len(candidate.main.result.columns) if candidate.main and candidate.main.result else 0


def agree(one: Candidate, other: Candidate, database: Database) -> bool:
    """Extra columns do not make a different answer; nor does another pick from the same list, or
    another figure for the same winners."""
    assert one.main and other.main
    if same_rows(one.main.result, other.main.result):
        return True
    if (winners := _winners(one.main)) and winners == _winners(other.main):
        return True
    lists = [_picked_from(run) for run in (one.main, other.main)]
    if not (lists[0] and lists[1]):
        return False
    return same_rows(database.probe(lists[0], _WHOLE_LIST), database.probe(lists[1], _WHOLE_LIST))


def _winners(run: QueryRun) -> list[tuple[Cell, ...]]:
    """The things that come first, in order, without the figures that put them there."""
    shape = run.result.shape if run.result else None
    if not (run.result and shape and shape.ranking and shape.ranking.kept) or run.tied:
        return []
    things = [at for at, field in enumerate(shape.fields) if not field.is_figure]
    return [tuple(row[at] for at in things) for row in run.result.rows] if things else []


def _picked_from(run: QueryRun) -> str | None:
    """The query without its LIMIT, if that takes any rows rather than the best."""
    if not (run.query and run.query.tree.args.get("limit")):
        return None
    order = run.query.tree.args.get("order")
    return run.query.without_limit() if not order or order.find(exp.Rand) else None
