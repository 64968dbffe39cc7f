"""What the user has said of a report: which findings, in what order, and under what titles."""

from collections.abc import Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Choice:
    """What was said of the finding that the answer at this position, from 0, gives.

    Where an analysis gives several, `part` tells them apart by what they are about, so that a
    title never lands on another week's finding. With no `title`, one is written afresh.
    """

    answer: int
    part: str = ""
    is_dropped: bool = False
    title: str = ""
    remark: str = ""
    with_people: bool = False


@dataclass(frozen=True)
class Arrangement:
    """The findings of `choices` come first, in that order. Any others follow as they were found.

    The `title` and the `remark` are those of the whole report.
    """

    choices: tuple[Choice, ...] = ()
    title: str = ""
    remark: str = ""
    is_one_page: bool = False
    with_sql: bool = False

    def moved(self, positions: Mapping[int, int]) -> "Arrangement":
        """For the same answers at new `positions`. One that is not among those has gone."""
        kept = (one for one in self.choices if one.answer in positions)
        return replace(self, choices=tuple(replace(c, answer=positions[c.answer]) for c in kept))
