"""The way from one table to another, along the data model's links."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, pairwise

from agent_ama.errors import ShortQueryError
from agent_ama.meaning.data_model import DataModel
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import spoken


@dataclass(frozen=True)
class Step:
    """One that `repeats` may find several rows. `rival` is another link that would do as well."""

    link: ForeignKey
    is_up: bool
    repeats: bool
    rival: ForeignKey | None = None

    @property
    def start(self) -> str:
        return self.link.table if self.is_up else self.link.parent

    @property
    def end(self) -> str:
        return self.link.parent if self.is_up else self.link.table


Route = tuple[Step, ...]


class Routes:
    def __init__(self, model: DataModel) -> None:
        self._model = model
        self._links: dict[str, list[ForeignKey]] = defaultdict(list)
        for link in dict.fromkeys(model.profile.foreign_keys):
            if link.table != link.parent:
                self._links[link.table].append(link)
                self._links[link.parent].append(link)
        self._found: dict[str, dict[str, Route]] = {}

    def from_table(self, start: str) -> dict[str, Route]:
        """The best route to each table that can be reached."""
        if start not in self._found:
            self._found[start] = self._search(start)
        return self._found[start]

    def _search(self, start: str) -> dict[str, Route]:
        found: dict[str, Route] = {}
        order = count(1)
        queue: list[tuple[tuple[int, ...], int, str, Route]] = [((), 0, start, ())]
        while queue:
            cost, _, table, route = heapq.heappop(queue)
            if table not in found:
                found[table] = route
                for longer in ((*route, step) for step in self._steps_from(table)):
                    heapq.heappush(queue, (_cost(longer), next(order), longer[-1].end, longer))
            elif (best := found[table]) and cost == _cost(best):
                found[table] = (*best[:-1], replace(best[-1], rival=route[-1].link))
        return found

    def _steps_from(self, table: str) -> list[Step]:
        def step(link: ForeignKey) -> Step:
            is_up = link.table == table
            key = self._model.profile.column((link.parent, link.parent_columns[0]))
            return Step(link, is_up, not is_up or (key.repeats and not link.columns[1:]))

        return list(map(step, self._links[table]))

    def between(self, start: str, end: str) -> Route:
        route = self.from_table(start).get(end)
        if route is None:
            raise ShortQueryError(
                f"I know of no link between {spoken(start)} and {spoken(end)}. If they share a "
                'column, tell me which, as in "orders.client links to clients.code".'
            )
        return route

    def looks_up(self, start: str, end: str) -> bool:
        """Whether each row of `start` points at a row of `end`, however indirectly."""
        route = self.from_table(start).get(end)
        return route is not None and all(step.is_up for step in route)

    def are_siblings(self, one: str, other: str) -> bool:
        """Whether all that links them is a third that both point at."""
        route = self.from_table(one).get(other)
        return bool(route and _cost(route)[0])

    def repeats(self, start: str, ends: Collection[str]) -> bool:
        return any(step.repeats for end in ends for step in self.between(start, end))

    def finest(self, tables: Collection[str]) -> str | None:
        """The table whose rows point at all of these: one of them, or else the nearest."""
        own = [one for one in tables if all(self.looks_up(one, other) for other in tables)]
        if own or not tables:
            return next(iter(own), None)
        below = self.from_table(next(iter(tables)))
        others = [
            one
            for one, route in below.items()
            if not any(step.is_up for step in route)
            and all(self.looks_up(one, other) for other in tables)
        ]
        return min(others, key=lambda one: self._joins(one, tables), default=None)

    def _joins(self, start: str, tables: Collection[str]) -> int:
        return len({step for table in tables for step in self.between(start, table)})

    def distance(self, tables: Collection[str]) -> tuple[int, int]:
        """How far-fetched it is to use these together. Less is likelier."""
        start = next(iter(tables))
        if finest := self.finest(tables):
            return 0, self._joins(finest, tables)
        is_linked = set(tables) <= set(self.from_table(start))
        return (1, self._joins(start, tables)) if is_linked else (2, len(tables))


def _cost(route: Route) -> tuple[int, int, int]:
    """Two rows that merely point at the same third have least to do with each other."""
    turns = sum(a.is_up and not b.is_up for a, b in pairwise(route))
    return turns, sum(not step.is_up for step in route), len(route)


routes_of = lru_cache(maxsize=4)(Routes)
