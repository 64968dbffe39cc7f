"""Say what was saved on other data and holds here, and ask where that is in doubt."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from agent_ama.knowledge.kinship import Kinship
from agent_ama.knowledge.library import Library
from agent_ama.store.store import Kept, Saved
from agent_ama.support.text import counted, listed, shorten
from agent_ama.terminal.screen import Screen

MAX_QUESTIONS = 3


def ask_whose_it_is(screen: Screen, library: Library) -> None:
    """The latest first. An answer settles that file's other editions too."""
    store = library.store
    for _ in range(MAX_QUESTIONS):
        if not (doubtful := library.others(Kinship.IN_DOUBT)):
            return
        source = doubtful[max(doubtful)]
        kept: list[Kept[Any]] = [*store.notes(doubtful), *store.saved(doubtful)]
        held = _counted([one for one in kept if one.source == source])
        question = (
            f"{_named(source)} has the same columns, and {held}. Is this the same business, "
            "so that they hold here too?"
        )
        library.settle(source, is_same=screen.confirm(question))


def _named(source: str) -> str:
    """Enough to tell it from a namesake."""
    path = PurePath(source.partition("\n")[0])
    return source if "://" in source else f"{path.name} in the folder {path.parent.name}"


def what_is_inherited(library: Library) -> str:
    kept: list[Kept[Any]] = [*library.notes(), *library.saved().values()]
    if not (inherited := [one for one in kept if library.origin(one)]):
        return ""
    origins = listed(list(dict.fromkeys(map(library.origin, inherited))))
    return (
        f"From {shorten(origins, 150)}, with the same columns: {_counted(inherited)}. "
        "/notes and /run list them."
    )


def _counted(kept: Sequence[Kept[str | Saved]]) -> str:
    nouns = Counter(_noun(one.item) for one in kept)
    return listed([counted(count, noun) for noun, count in nouns.items()])


def _noun(item: str | Saved) -> str:
    if isinstance(item, str):
        return "note"
    return "routine" if item.routine else "saved question"
