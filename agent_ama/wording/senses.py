"""What sets two readings of a question apart, in a few words each."""

from agent_ama.events import Result
from agent_ama.shape import Field, Filter, Shape
from agent_ama.support.text import listed, pluralised, spoken
from agent_ama.wording.sentences.figures import name_of
from agent_ama.wording.sentences.filters import MATCHING, FilterWords

MAX_CHARACTERS = 70


def senses_of(one: Result, other: Result) -> tuple[str, str] | None:
    """As in "by invoice date" and "by settled date". None if there are no words so plain."""
    if not (one.shape and other.shape):
        return None
    first, second = _sense(one.shape, other.shape), _sense(other.shape, one.shape)
    is_plain = first and second and first != second
    return (
        (first, second) if is_plain and max(map(len, (first, second))) <= MAX_CHARACTERS else None
    )


def _sense(own: Shape, other: Shape) -> str:
    """Only the first way in which they differ, as the others mostly follow from it."""
    for aspect in (_dates, _groups, _figures, _order):
        ours, theirs = aspect(own), aspect(other)
        if set(ours) - set(theirs) and set(theirs) - set(ours):
            words = [one for one in ours if one not in theirs]
            return f"by {listed(words)}" if all(words) else ""
    if set(_groups(own)) != set(_groups(other)):
        return f"by {listed(_groups(own))}" if _groups(own) else "all together"
    return _rows(own, other)


def _named(field: Field) -> str:
    return name_of(field) or field.subject


def _dates(shape: Shape) -> list[str]:
    tested = (one.field for one in shape.filters if one.test == "during" and one.field)
    dated = (*(field for field in shape.fields if field.role == "period"), *tested)
    return list(dict.fromkeys(spoken(name) for field in dated for _, name in field.origins))


def _groups(shape: Shape) -> list[str]:
    keys = (field for field in shape.fields if not field.is_figure)
    return [key.grain.partition(" ")[0] or key.subject for key in keys]


def _figures(shape: Shape) -> list[str]:
    return [_named(field) for field in shape.fields if field.is_figure]


def _order(shape: Shape) -> list[str]:
    ranking = shape.ranking
    return (
        ["the highest" if ranking.is_descending else "the lowest"]
        if ranking and ranking.kept
        else []
    )


def _tests(shape: Shape) -> dict[object, Filter]:
    return {(f.test, f.field and f.field.origins, f.values): f for f in shape.filters}


def _rows(own: Shape, other: Shape) -> str:
    noun, ours, theirs = own.noun or "record", _tests(own), _tests(other)
    words = FilterWords(noun, lambda _: "", own.year_starts)
    extra = [one for key, one in ours.items() if key not in theirs]
    lacking = [one for key, one in theirs.items() if key not in ours]
    said = words(extra or lacking)
    if not said or said == MATCHING:
        return ""
    return f"{'only' if extra else 'not only'} {said.around(pluralised(noun))}"
