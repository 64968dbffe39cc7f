"""Whether other data is of the same business, so that what was saved on it holds here.

The user's word decides. Otherwise it needs the same columns, values that do not disagree, and one
positive sign: an edition's name, some of the same rows, or the same customers. Two firms can use
one template, so with no such sign it is in doubt.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

from agent_ama.knowledge.fingerprints import Likeness, Sample
from agent_ama.knowledge.shapes import are_about_other_things, has_its_columns, shape_of
from agent_ama.sources.files.derived.part_names import is_counter
from agent_ama.sources.files.editions import are_editions
from agent_ama.sources.read_only import Database
from agent_ama.store.store import DataShape, Verdict
from agent_ama.support.text import singular, stems
from agent_ama.vocabulary.periods_in_names import words_of

_NUMBERED = stems("shop store branch site office plant depot region area team client company")


class Kinship(Enum):
    SAME = auto()
    OTHER = auto()
    IN_DOUBT = auto()


class Judge:
    """Judges other data against `database`, as that is now."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._sample = Sample(database)
        self._likenesses: dict[str, Likeness | None] = {}

    @cached_property
    def _own(self) -> DataShape:
        return shape_of(self._database)

    def kinship(self, source: str, shape: DataShape, verdicts: Sequence[Verdict]) -> Kinship:
        own = self._database.identity
        if said := [one for one in verdicts if {one.source, one.other} == {own, source}]:
            return Kinship.SAME if said[-1].is_same else Kinship.OTHER
        if not (likeness := self.likeness(shape)):
            return Kinship.OTHER
        said = [one for one in verdicts if _carries_over(one, own, source)]
        is_vouched_for = _are_editions(own, source) or bool(said and said[-1].is_same)
        # A hotel has other guests each month, which need be asked about only once.
        changing = {column for one in said if one.is_same for column in one.columns}
        if likeness.disagreeing - changing:
            return Kinship.IN_DOUBT if is_vouched_for else Kinship.OTHER
        if said and not said[-1].is_same:
            return Kinship.OTHER
        if is_vouched_for:
            return Kinship.SAME
        if likeness.has_its_rows:
            return Kinship.SAME
        if are_about_other_things(shape, self._own):
            return Kinship.OTHER
        return Kinship.SAME if likeness.has_its_customers else Kinship.IN_DOUBT

    def continues(self, source: str, shape: DataShape) -> bool:
        """Whether this is a later edition of that data, and not only of the same business.

        Two branches may share their customers and their routines, but not their figures.
        """
        if are_of_one_series(self._database.identity, source):
            return True
        return bool((likeness := self.likeness(shape)) and likeness.has_its_rows)

    def likeness(self, shape: DataShape) -> Likeness | None:
        """None if it has other columns. No two shapes have the same salt."""
        if (salt := shape.fingerprint.salt) not in self._likenesses:
            fits = has_its_columns(shape, self._own, is_restricted=self._database.is_restricted)
            self._likenesses[salt] = self._sample.likeness_to(shape.fingerprint) if fits else None
        return self._likenesses[salt]


def are_of_one_series(one: str, other: str) -> bool:
    """By their paths: `week51/sales.csv` and `week52/sales.csv` are; `shop_1` and `shop_2` not."""

    def lasting(source: str) -> list[str]:
        parts = [word for word in words_of(source) if word not in ("st", "nd", "rd", "th")]
        pairs = zip(["", *parts], parts, strict=False)
        return [
            word for last, word in pairs if not is_counter(word) or _numbers_a_place(last, word)
        ]

    return one == other or ("://" not in one and lasting(one) == lasting(other))


def _numbers_a_place(word: str, number: str) -> bool:
    return singular(word) in _NUMBERED and number.isdecimal() and len(number) < 4


def _carries_over(verdict: Verdict, own: str, other: str) -> bool:
    """To next week's file; but a no for values that disagreed was about that file alone."""
    is_general = verdict.is_same or not verdict.columns
    return is_general and _are_editions(verdict.source, own) and _are_editions(verdict.other, other)


def _are_editions(one: str, other: str) -> bool:
    """A source may be several files. Numbered databases on one server may be anyone's."""
    paths, others = one.split("\n"), other.split("\n")
    if "://" in one or len(paths) != len(others):
        return one == other
    return all(map(are_editions, paths, others))
