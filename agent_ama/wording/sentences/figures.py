"""What to call a figure, from what it computes."""

import re
from itertools import permutations

from agent_ama.meaning.arithmetic import is_a_margin
from agent_ama.shape import Field
from agent_ama.support.text import listed, pluralised, singular
from agent_ama.vocabulary.names import name_hints

ARITHMETIC = ("×", "÷", " + ", " − ")
_IN_GRAMS = re.compile(r"(.+?) (?:in )?\(?(?:g|gms?|grams)\)?")
_FOR_DATES = {"lowest": "earliest", "highest": "latest"}


def name_of(field: Field) -> str:
    """Without its own filters: "total profit", "number of deals". Empty if it has no plain name."""
    if field.called:
        return field.called
    match field.operation:
        case "count" | "distinct":
            return f"number of {things_counted(field)}"
        case "sum":
            return _total(_in_words(field) or subject_of(field))
        case "average" | "median" | "lowest" | "highest":
            return _merged(field)
        case "ratio":
            return _ratio(field)
        case "running" | "overall":
            inner = name_of(field.parts[0]).removeprefix("total ")
            return inner and f"{field.operation} total of {inner}"
        case "change" | "difference" if field.parts[1].operation == "previous":
            inner = name_of(field.parts[0]).removeprefix("total ")
            return inner and f"change in {inner}"
        case "share":
            whole = name_of(field.parts[0]).removeprefix("total ").removeprefix("number of ")
            return whole and f"share of {whole}"
        case "stored" | "other":
            return subject_of(field) if field.unit else _as_a_number(subject_of(field), field)
    return ""


def _as_a_number(subject: str, field: Field) -> str:
    """A column of "calls" holds a number of them."""
    is_of_things = field.role == "figure" and is_plural(subject) and not field.unit
    return (
        f"number of {subject}" if is_of_things or subject.startswith(f"{field.unit} ") else subject
    )


def subject_of(field: Field) -> str:
    """What it is of. A duration's unit is said with its value."""
    unit = field.unit if field.unit in ("seconds", "minutes", "hours", "days") else ""
    if field.unit == "percent":
        return re.sub(r"(?<=\w) (percent(age)?|pct|%)$", "", field.subject)
    bare = re.sub(rf"(?<=time) (in )?{unit}$| in {unit}$", "", field.subject) if unit else ""
    bare = bare.replace("time from start date to end date", "duration")
    bare = re.sub(rf"^{unit} to ", "time to ", bare)
    return re.sub(r"(?<=[A-Z]{3}) amount$", "", bare or field.subject)


def _in_words(field: Field) -> str:
    """What the arithmetic in a total comes to: a price times a quantity is a "value"."""
    if not any(sign in field.subject for sign in ARITHMETIC):
        return ""  # It has a measure's name.
    each = field.parts[0] if field.parts else field
    is_scaled = bool(re.search(r"[×÷] [\d.,]+$", field.subject))
    if each.sign == "+" and not is_scaled:
        return _together(field.subject.split(" + "))
    if each.sign != "×" or len(each.parts) != 2:
        return ""
    for per_unit, number in permutations(each.parts):
        hints = name_hints(per_unit.subject)
        is_plain = per_unit.operation == "stored" and hints.is_per_unit and not hints.is_rate
        if is_plain and number.additivity != "never" and not number.unit:
            if not is_scaled:
                return "value" if hints.is_price else subject_of(per_unit)
            grams = _IN_GRAMS.fullmatch(per_unit.subject)
            return f"{grams[1]} in kg" if grams and field.subject.endswith(" ÷ 1,000") else ""
    return ""


def counted_together(field: Field) -> str:
    """The things that a total adds up, such as "likes, shares and comments"."""
    names = [name.partition(" (")[0] for name in field.subject.split(" + ")]
    are_things = all(map(is_plural, names))
    return _together(names) if are_things and field.operation == "sum" and not field.unit else ""


def _together(names: list[str]) -> str:
    """As in "week and weekend nights", for "week nights" and "weekend nights"."""
    if any(sign in name for name in names for sign in ARITHMETIC) or not names[1:]:
        return ""
    opening = "number of " * all(name.startswith("number of ") for name in names)
    *firsts, last = (name.removeprefix(opening) for name in names)
    ending = f" {last.rpartition(' ')[2]}"
    if all(name.endswith(ending) for name in firsts):
        firsts = [name.removesuffix(ending) for name in firsts]
    return f"{opening}{listed([*firsts, last])} combined"


def things_counted(field: Field) -> str:
    """Names and other values are counted as "different" ones; things need no such word."""
    if field.called:
        return field.called.removeprefix("number of ")
    things = pluralised(field.subject or ("value" if field.operation == "distinct" else "record"))
    is_a_value = field.operation == "distinct" and field.parts[0].role != "code"
    return f"different {things}" if is_a_value else things


def is_plural(subject: str) -> bool:
    """As "conversions" and "units sold" are, of which there are more or fewer."""
    first = subject.partition(" ")[0]
    is_a_number_of_them = singular(first) != first and not name_hints(subject).is_money
    return is_a_number_of_them and subject in (first, f"{first} sold")


def _total(subject: str) -> str:
    if any(sign in subject for sign in ARITHMETIC):
        return f"sum of {subject}"
    return subject if subject.partition(" ")[0] in ("total", "") else f"total {subject}"


def _merged(field: Field) -> str:
    word = (_FOR_DATES if field.role == "period" else {}).get(field.operation, field.operation)
    if field.subject:
        subject = (_in_words(field) or subject_of(field)).removeprefix(f"{word} ")
        return f"{word} {_as_a_number(subject, field)}"
    inner, *rows = field.parts
    per = f" per {rows[0].subject}" if rows and rows[0].operation == "count" else ""
    name = name_of(inner)
    return f"{word} {name}{per}" if name and per != " per " and not inner.filters else ""


def _ratio(field: Field) -> str:
    """Money over a count is so much "per" thing. Anything else is a ratio."""
    above, below = field.parts
    if above.filters or below.filters or not (above.subject and below.subject):
        return ""
    top = name_of(above).removeprefix("total ") if above.operation == "sum" else name_of(above)
    if is_a_margin(above, below):
        return f"{top} margin"
    is_per_thing = below.operation in ("count", "distinct") or is_plural(below.subject)
    if is_per_thing and field.unit not in ("percent", "fraction"):
        thing = (
            below.subject
            if below.operation != "sum"
            else re.sub(r"^\w+", lambda word: singular(word[0]), below.subject)
        )
        many = "number of " * is_plural(top)
        return f"average {many}{top} per {'day' if thing == 'date' else thing}"
    return f"ratio of {top} to {name_of(below).removeprefix('total ')}".replace(" number of", "")
