"""What to call a figure, from what it computes."""

import re

from agent_ama.shape import Field
from agent_ama.support.text import pluralised, singular
from agent_ama.vocabulary.names import name_hints

ARITHMETIC = ("×", "÷", " + ", " − ")
_FOR_DATES = {"lowest": "earliest", "highest": "latest"}


def name_of(field: Field) -> str:
    """Without its own filters: "total profit", "number of deals". Empty if it has no plain name."""
    match field.operation:
        case "count" | "distinct":
            return f"number of {things_counted(field)}"
        case "sum":
            return _total(subject_of(field))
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
            return subject_of(field)
    return ""


def subject_of(field: Field) -> str:
    """What it is of. A duration's unit is said with its value."""
    unit = field.unit if field.unit in ("seconds", "minutes", "hours", "days") else ""
    bare = re.sub(rf"(?<=time) (in )?{unit}$| in {unit}$", "", field.subject) if unit else ""
    return bare or field.subject


def things_counted(field: Field) -> str:
    """Names and other values are counted as "different" ones; things need no such word."""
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
    return subject if subject.startswith("total ") or not subject else f"total {subject}"


def _merged(field: Field) -> str:
    word = (_FOR_DATES if field.role == "period" else {}).get(field.operation, field.operation)
    if field.subject:
        subject = subject_of(field).removeprefix(f"{word} ")
        return f"{word} {'number of ' * subject.startswith(f'{field.unit} ')}{subject}"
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
    is_per_thing = below.operation in ("count", "distinct") or is_plural(below.subject)
    if is_per_thing and field.unit not in ("percent", "fraction"):
        thing = below.subject if below.operation != "sum" else singular(below.subject)
        many = "number of " * is_plural(top)
        return f"average {many}{top} per {'day' if thing == 'date' else thing}"
    return f"ratio of {top} to {name_of(below).removeprefix('total ')}".replace(" number of", "")
