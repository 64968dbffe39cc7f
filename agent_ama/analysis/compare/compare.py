"""Compare two editions of one list, or match two kinds of list."""

from dataclasses import replace

from agent_ama.analysis.compare.choosing import are_named_alike, chosen
from agent_ama.analysis.compare.editions import compare_editions
from agent_ama.analysis.compare.links import link_between
from agent_ama.analysis.compare.lists import match_lists
from agent_ama.analysis.compare.sides import Sides
from agent_ama.checks.sql.renumbered import share_most_columns
from agent_ama.errors import AmaError
from agent_ama.events import Analysis, Answer
from agent_ama.profile.profiler import UNREAD, Profile
from agent_ama.support.text import listed
from agent_ama.vocabulary.names import document_in


def compare(analysis: Analysis, profile: Profile) -> Answer:
    """Finding N has evidence N. The last evidence reconciles the totals."""
    sides = Sides(profile, chosen(profile.schema, analysis.arguments))
    if unread := sorted(profile.unread.intersection(sides.names)):
        raise AmaError(f"{listed(unread)} cannot be compared, as {UNREAD}. Start again.")
    if closed := [name for name, names in zip(sides.names, sides.open, strict=True) if not names]:
        raise AmaError(f"{listed(closed)} cannot be compared, as any column may show a secret.")
    are_alike = sides.shared and share_most_columns(sides.tables, len(sides.shared))
    if (not are_alike or _are_two_kinds(sides)) and (link := link_between(sides)):
        answer = match_lists(sides, link)
    elif are_alike:
        answer = compare_editions(sides)
    else:
        raise AmaError(
            f"{listed(sides.names)} cannot be compared: they share too few columns to be editions "
            "of one list, and no id links them. If one does, say so, as in "
            '"payments.reference links to invoices.number".'
        )
    # The profile has seen only some values, so a secret may yet lie among the examples.
    text, *notes = profile.stored_secrets.masked([answer.text, *answer.notes])
    if sides.has_unread_columns:
        notes.append("Columns that are binary or may hold secrets were not compared.")
    return replace(answer, text=text, notes=tuple(notes))


def _are_two_kinds(sides: Sides) -> bool:
    """Payments may have most of the columns of their invoices, and yet are no edition of them."""
    if are_named_alike(*sides.names):
        return False
    own = [sides.only_in(side) for side in (0, 1)]
    has_its_own_id = any(t.key in names for t, names in zip(sides.tables, own, strict=True))
    repeats_on_one_side = any(
        pair.is_id and pair.held[0].repeats != pair.held[1].repeats for pair in sides.shared
    )
    are_other_papers = len(set(map(document_in, sides.names))) == 2
    return has_its_own_id or (are_other_papers and (any(own) or repeats_on_one_side))
