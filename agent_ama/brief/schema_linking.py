"""Rank the tables of a schema too large to show whole, by how likely a question is to need them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from agent_ama.profile.profiler import Profile
from agent_ama.profile.values import Match
from agent_ama.sources.schema import Table
from agent_ama.support.text import fold, stems, topic_words

NAME_WEIGHT, PART_WEIGHT = 3, 0.6
NEIGHBOUR_SHARE, FAMILY_SHARE = 0.45, 0.35
_SHORTEST_PART = 4


class TableRanker:
    def __init__(self, profile: Profile, tables: Sequence[Table]) -> None:
        self._tables = {table.name: table for table in tables}
        self._with: dict[str, dict[str, float]] = defaultdict(dict)
        for table in tables:
            said = (f"{c.name} {c.comment} {c.description}" for c in table.columns)
            for word in {word for text in said for word in stems(text)}:
                self._with[word][table.name] = 1
            for word in (naming := stems(table.bare_name)):
                self._with[word][table.name] = 1 + NAME_WEIGHT / len(naming)
        self._neighbours: dict[str, set[str]] = defaultdict(set)
        for fk in profile.foreign_keys:
            if fk.table in self._tables and fk.parent in self._tables:
                self._neighbours[fk.table].add(fk.parent)
                self._neighbours[fk.parent].add(fk.table)
        self._family = {name: name for name in self._tables}
        for name in self._tables:
            reached = [name] if self._family[name] == name else []
            for member in reached:
                new = [n for n in self._neighbours[member] if self._family[n] == n != name]
                self._family |= dict.fromkeys(new, name)
                reached += new

    def rank(self, question: str, matches: Sequence[Match], recent: Collection[str]) -> list[Table]:
        """A table scores for its own words, its neighbours', and those of all that it can join."""
        clues = [self._found_by(word) for word in sorted(topic_words(question))]
        clues += [{stored.table: 1.0 + match.exact for stored in match.stored} for match in matches]
        clues.append(dict.fromkeys(recent, NAME_WEIGHT))
        own: Counter[str] = Counter()
        near: Counter[str] = Counter()
        family: Counter[str] = Counter()
        for clue in clues:
            rarity = math.log(1 + len(self._tables) / (len(clue) or 1))
            scores = {
                name: weight * rarity for name, weight in clue.items() if name in self._tables
            }
            own.update(scores)
            # Each clue counts once, by its best table, however many of them share the word.
            ascending = sorted(scores.items(), key=lambda pair: pair[1])
            near.update({n: s for name, s in ascending for n in self._neighbours[name]})
            family.update({self._family[name]: score for name, score in ascending})

        def score(name: str) -> float:
            return (
                own[name] + NEIGHBOUR_SHARE * near[name] + FAMILY_SHARE * family[self._family[name]]
            )

        ranked = sorted(filter(score, self._tables), key=score, reverse=True)
        return [self._tables[name] for name in ranked or list(self._tables)[:1]]

    def _found_by(self, word: str) -> dict[str, float]:
        """`countrylanguage` holds "language", and "enrolled" starts as `enrolment` does."""
        found: dict[str, float] = {}
        if len(word) >= _SHORTEST_PART and not word.isdigit():
            root = fold(word)[: max(len(word) - 3, _SHORTEST_PART + 1)]
            for other, tables in self._with.items():
                if (
                    word in other
                    or other.startswith(root)
                    or (len(other) >= _SHORTEST_PART and word.startswith(other))
                ):
                    for name, weight in tables.items():
                        found[name] = max(found.get(name, 0), weight * PART_WEIGHT)
        for name, weight in self._with.get(word, {}).items():
            found[name] = max(found.get(name, 0), weight)
        return found
