"""Words for a test of one field against values that are written out."""

import re

from agent_ama.shape import Field, Filter
from agent_ama.support.text import listed, pluralised, singular, stems
from agent_ama.vocabulary.column_words import CLASSES, PARTIES, PLACES, RATE_NAMES, STATES
from agent_ama.vocabulary.names import name_hints
from agent_ama.wording.cells import say, say_with_its_unit
from agent_ama.wording.sentences.figures import name_of, subject_of

_BOUNDS = {"over": "more than ", "under": "fewer than ", "at least": "at least ",
           "at most": "at most ", "is": "", "is not": "other than "}  # fmt: skip
_OF_A_FLAG = re.compile(r"^(is|was|has) | (flag|status|yn|ind)$")
_AN_ADJECTIVE = re.compile(
    r"[a-z]+(ed|ing|ive)|open|won|lost|(un)?paid|late|overdue|new|(fe)?male|online|offline|remote"
)
_OF_A_STATE = STATES | stems("gender sex segment location channel")
_FORMS = {
    "topic": "on the topic '{}'", "channel": "through {}", "device": "on {}", "platform": "on {}",
    "size": "in size {}", "stage": "at the {} stage", "location": "at {}",
}  # fmt: skip
_OF_A_PARTY = PARTIES | stems("agent manager rep owner")


def tested(field: Field) -> str:
    """What a filter calls it: "customer" for a customer's name, but "country code" for a code."""
    if field.operation != "stored" or not field.origins or field.role == "figure":
        return name_of(field)
    column = name_hints(field.origins[0][1]).plain
    is_its_name = field.role == "label" and field.subject not in ("", "record", "first", "last")
    return field.subject if is_its_name and column.endswith(" name") else column


def rate_of(one: Filter) -> str:
    """The usual name for the share that passes this test, such as "win rate", if there is one."""
    is_a_flag = one.test == "yes" and one.field
    state = _OF_A_FLAG.sub("", tested(one.field)) if one.field and is_a_flag else adjective(one)
    return f"{RATE_NAMES[state]} rate" if state in RATE_NAMES else ""


def party(one: Filter) -> str:
    """The person or firm that it picks by name, if it does."""
    field = one.field
    if not (field and field.role == "label" and one.test == "is" and len(one.values) == 1):
        return ""
    return (
        say(field, one.values[0]) if stems(tested(field).rpartition(" ")[2]) & _OF_A_PARTY else ""
    )


def is_a_state(field: Field) -> bool:
    """Whether its values say what a thing is, as a status or a gender does."""
    return bool(stems(tested(field)) & (STATES | stems("gender sex")))


def adjective(one: Filter) -> str:
    """A "won" deal, or a "disputed" invoice."""
    if not one.field or one.field.operation != "stored" or one.other:
        return ""
    name = tested(one.field)
    if one.test == "yes":
        bare = _OF_A_FLAG.sub("", name)
        return bare if _AN_ADJECTIVE.fullmatch(bare) else ""
    if (one.test, one.values) == ("over", (0,)) and (state := _lateness(one.field)):
        return state
    values = [str(value).lower() for value in one.values]
    if one.test == "is" and values in (["debit"], ["credit"]) and name.endswith("type"):
        return values[0]
    picks_a_state = one.test == "is" and stems(name) & _OF_A_STATE and len(values) <= 2
    # A place may well be called Reading.
    is_a_name = not stems(name) & STATES and any(value.endswith(("ing", "ed")) for value in values)
    is_a_name |= "stage" in stems(name) and any(value.endswith("ing") for value in values)
    is_plain = all(map(_AN_ADJECTIVE.fullmatch, values)) and not is_a_name
    return listed(values, "or") if picks_a_state and is_plain else ""


def phrase(one: Filter, field: Field) -> str:
    name = tested(field)
    if one.test in ("yes", "no"):
        return _of_a_flag(name, is_set=one.test == "yes")
    if one.test in ("blank", "filled"):
        return f"with no {name}" if one.test == "blank" else f"with {with_its_article(name)}"
    if one.test in ("contains", "starts with", "ends with"):
        return f"whose {name} {one.test} '{one.values[0]}'"
    if field.role == "figure" or one.test not in ("is", "is not"):
        return _of_a_figure(one, field, name)
    return (_is_one_of if one.test == "is" else _is_none_of)(one, field, name)


def with_its_article(name: str) -> str:
    if name.endswith(("sales", "takings", "earnings")):
        return name
    return f"{'an' if name[0] in 'aeio' else 'a'} {name}"


def _of_a_flag(name: str, *, is_set: bool) -> str:
    bare, negation = _OF_A_FLAG.sub("", name), "" if is_set else "not "
    if _AN_ADJECTIVE.fullmatch(bare) or bare.startswith(("out of ", "in ", "on ")):
        return f"that {be(bare)} {negation}{bare}"
    if name.startswith("has "):
        return f"with {'' if is_set else 'no '}{bare}"
    return f"{negation}{'flagged for' if name.endswith(' flag') else 'marked as'} {bare}"


def _of_a_figure(one: Filter, field: Field, name: str) -> str:
    numbers = listed([say(field, value) for value in one.values], "or")
    if name.startswith("number of ") and one.test in _BOUNDS:
        things = name.removeprefix("number of ")
        if (one.test, numbers) in (("over", "0"), ("is", "0")):
            return f"with {'no ' * (one.test == 'is')}{things}"
        is_counted = field.operation in ("count", "distinct")
        thing = (field.subject if is_counted else singular(things)) or things
        return f"with {_BOUNDS[one.test]}{numbers} {thing if numbers == '1' else things}"
    if re.fullmatch(rf"{field.unit} (late|overdue|old)", name) and one.test in _BOUNDS:
        verb = "were" if name.endswith("late") else "are"  # It may have come since.
        return f"that {verb} {_BOUNDS[one.test]}{numbers} {name}"
    if one.values == (0,) and (sign := _against_zero(one.test, field, name)):
        return sign
    is_said = f"number of {field.unit}" in name
    values = [(say if is_said else say_with_its_unit)(field, value) for value in one.values]
    if one.test == "between":
        return f"with {with_its_article(name)} from {values[0]} to {values[1]}"
    bound = {"is": "", "is not": "not "}.get(one.test, f"{one.test} ")
    if field.operation not in ("stored", "other") or one.test == "is not":
        return f"whose {name} is {bound}{listed(values, 'or')}"
    of = "" if one.test in ("over", "under") else "of "
    return f"with {with_its_article(subject_of(field) or name)} {of}{bound}{listed(values, 'or')}"


def _against_zero(test: str, field: Field, name: str) -> str:
    """A negative profit, a discount, or at most no days late."""
    if test == "under":
        return f"with {with_its_article(f'negative {name}')}"
    if (
        test == "over"
        and field.operation == "stored"
        and name_hints(subject_of(field)).may_be_a_share
    ):
        return f"with {with_its_article(name)}"
    is_never = (test, field.operation) == ("is", "highest") and _lateness(field)
    return f"that were never {_lateness(field)}" if is_never else ""


def _lateness(field: Field) -> str:
    """ "Late" for a column of days late."""
    state = re.fullmatch(rf"{field.unit} (late|overdue)", field.subject)
    return state[1] if state else ""


def _is_one_of(one: Filter, field: Field, name: str) -> str:
    """A place is "in Texas", a class "in the Chicken category", a person "for agent Joe"."""
    values = listed([say(field, value) for value in one.values], "or")
    last_word = name.rpartition(" ")[2]
    if _names_places(one, field, name):
        return f"in {values}"
    if field.role == "label" and last_word in _FORMS:
        return _FORMS[last_word].format(values)
    if _names_classes(one, name):
        return f"in the {values} {name}"
    is_a_party = stems(last_word) & _OF_A_PARTY and field.role == "label"
    return f"{'for' if is_a_party else 'with'} {name} {values}"


def _is_none_of(one: Filter, field: Field, name: str) -> str:
    values = listed([say(field, value) for value in one.values])
    if _names_places(one, field, name):
        return f"outside {values}"
    if _names_classes(one, name):
        return f"outside the {values} {pluralised(name) if one.values[1:] else name}"
    if stems(name) & STATES and _AN_ADJECTIVE.fullmatch(values.lower()):
        return f"that {be(values.lower())} not {values.lower()}"
    return f"with {name} other than {values}"


def _names_places(one: Filter, field: Field, name: str) -> bool:
    is_a_country = name == "country" and field.role == "label"
    return is_a_country or (_are_words(one) and bool(stems(name.rpartition(" ")[2]) & PLACES))


def _names_classes(one: Filter, name: str) -> bool:
    return _are_words(one) and bool(stems(name.rpartition(" ")[2]) & CLASSES)


def _are_words(one: Filter) -> bool:
    return all(isinstance(value, str) and len(value) > 3 for value in one.values)


def be(state: str) -> str:
    """Bookings "were" cancelled, but "are" open."""
    return "were" if state.endswith(("ed", "won", "lost")) else "are"
