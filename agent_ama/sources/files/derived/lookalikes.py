"""How tables relate that have the same columns but are no parts of one whole."""

from collections.abc import Sequence

from agent_ama.sources.files.derived import part_names
from agent_ama.sources.files.derived.catalogue import Catalogue
from agent_ama.sources.files.derived.overlap import (
    MOST,
    Overlap,
    extents,
    have_the_same_labels,
    overlaps,
    record_columns,
    rows_in,
    shared_columns,
)
from agent_ama.sources.schema import Caveat, Table
from agent_ama.support.text import listed

MAX_RELATED = 6


def relate(catalogue: Catalogue, tables: Sequence[Table]) -> None:
    if len(tables) < 2 or not shared_columns(tables):
        return
    found = overlaps(catalogue, tables, record_columns(tables), rows_in(extents(catalogue, tables)))
    repeats = [overlap for overlap in found if overlap.share >= MOST]
    for overlap in repeats:
        _warn_of_repeats(catalogue, overlap)
    names = [table.name for table in tables]
    if repeats:
        return
    if part_names.are_states(names):
        hint = "one of several versions or dates of the same records: use one, never add them"
        catalogue.hint(names[-1], hint)
    elif len(tables) <= MAX_RELATED and have_the_same_labels(catalogue, tables):
        hint = f"other figures for the same rows as {listed(names[:-1])}: compare, never add them"
        catalogue.hint(names[-1], hint, *names[:-1])


def _warn_of_repeats(catalogue: Catalogue, overlap: Overlap) -> None:
    smaller, larger = overlap.smaller, overlap.larger
    repeats = f"repeats {'all' if overlap.share == 1 else 'most'} of the records of {smaller}"
    catalogue.hint(larger, f"{repeats}: never add the two", smaller)
    text = f"{larger} {repeats}, so adding the two counts those twice."
    catalogue.warn(larger, Caveat(text, others=(smaller,), when="beside"))
    catalogue.tell(f"{larger} {repeats}, so they do not form one table.")
