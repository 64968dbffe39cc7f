"""What comes of adding, subtracting, multiplying and dividing fields."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from agent_ama.corrections import ColumnRef
from agent_ama.shape import Additivity, Field, Filter, Unit

UNKNOWN = Field("", "figure")
_SALES = ("sales", "revenue", "turnover", "takings")
_PROPORTIONS = ("share", "ratio", "change")
SECONDS_IN: dict[Unit, int] = {"seconds": 1, "minutes": 60, "hours": 3_600, "days": 86_400}
_FROM_WORST: tuple[Additivity, ...] = ("never", "unknown", "not over time", "sums")


def origins_of(fields: Iterable[Field]) -> tuple[ColumnRef, ...]:
    return tuple(dict.fromkeys(ref for field in fields for ref in field.origins))


def is_of_one_row(field: Field) -> bool:
    return field.operation in ("stored", "other") and all(map(is_of_one_row, field.parts))


def is_alike(one: Field, other: Field) -> bool:
    """The same figure, though perhaps of other rows."""
    kinds = ((field.operation, field.subject, field.origins) for field in (one, other))
    return len(set(kinds)) == 1 and bool(one.subject or one.parts == other.parts != ())


def scaled(field: Field, factor: float) -> Field:
    """A hundred times a share is a percentage, and seconds over 60 are minutes."""
    if factor == 1:
        return field
    is_a_proportion = field.operation in _PROPORTIONS or field.sign == "÷"
    if factor == 100 and (field.unit == "fraction" or is_a_proportion):
        return replace(field, unit="percent", symbol="")
    seconds = SECONDS_IN.get(field.unit, 0) / factor if factor else 0
    for unit, size in SECONDS_IN.items():
        if abs(size - seconds) < 1e-6:
            return replace(field, unit=unit, subject=field.subject.replace(field.unit, unit))
    step = (
        f"÷ {1 / factor:,g}"
        if 0 < factor < 1 and round(1 / factor, 6) % 1 == 0
        else f"× {factor:,g}"
    )
    is_sayable = field.subject and field.operation not in ("count", "distinct")
    return replace(
        field,
        operation=field.operation if is_sayable else "other",
        subject=f"{_bracketed(field)} {step}" if is_sayable else "",
        unit="money" if field.unit == "money" else "",
        symbol="",
        sign="" if field.sign == "÷" else field.sign,  # It is no longer a plain fraction.
        parts=field.parts if is_sayable else (field,),
    )


def product(factors: Sequence[Field]) -> Field:
    """A quantity times a price adds up, and is money."""
    summable = [one for one in factors if one.additivity in ("sums", "not over time")]
    money = [one for one in factors if one.unit == "money"]
    return replace(
        _combined(factors, "×"),
        additivity=_worst(summable) if summable else "unknown",
        unit="money" if money else "",
        symbol=money[0].symbol if len(money) == 1 and _are_counts(factors, money[0]) else "",
    )


def _are_counts(factors: Sequence[Field], price: Field) -> bool:
    """Whether the rest leave its currency as it is, which a rate of exchange would not."""
    return all(one.additivity != "never" or one.unit for one in factors if one is not price)


def total(terms: Sequence[Field], sign: str) -> Field:
    """Of two terms, with a `sign` of + or −."""
    first, second = terms
    found = replace(
        _combined(terms, sign),
        additivity=_worst(terms),
        unit=first.unit if first.unit == second.unit or not second.origins else "",
        symbol=first.symbol if first.symbol == second.symbol else "",
    )
    if all(map(is_of_one_row, terms)):
        return found
    are_sums = first.operation == second.operation == "sum" and first.filters == second.filters
    if (
        are_sums
        and is_of_one_row(first.parts[0])
        and is_of_one_row(second.parts[0])
        and not is_alike(first, second)
    ):
        each = total([*first.parts[:1], *second.parts[:1]], sign)
        return replace(
            found,
            operation="sum",
            sign="",
            subject=each.subject,
            filters=first.filters,
            parts=(each,),
        )
    if sign == "+":
        return found
    return replace(found, operation="difference", rise=_order_in_time(first, second))


def quotient(above: Field, below: Field) -> Field:
    both = replace(_combined([above, below], "÷"), additivity="never")
    if below.operation == "overall" and is_alike(below.parts[0], above):
        is_of_all = not below.parts[1:]
        additivity: Additivity = "sums" if is_of_all else "never"
        return replace(both, operation="share", unit="fraction", additivity=additivity)
    if above.operation == "difference" and above.parts[1] == below:
        return changed(replace(both, parts=above.parts))
    if is_alike(above, below) and set(below.filters) < set(above.filters) and _can_be_part(above):
        return replace(both, operation="share", unit="fraction")
    if is_a_margin(above, below):
        return replace(both, operation="ratio", unit="fraction")
    is_per_thing = below.unit == "" and below.additivity != "never"
    return replace(
        both,
        operation="other" if is_of_one_row(both) else "ratio",
        unit=above.unit if is_per_thing and above.unit not in ("percent", "fraction") else "",
        symbol=above.symbol if is_per_thing else "",
    )


def is_a_margin(above: Field, below: Field) -> bool:
    """Total profit over total sales, which people give as a percentage."""
    are_totals = above.operation == below.operation == "sum"
    is_a_profit = above.subject in ("profit", "gross profit", "net profit")
    return are_totals and is_a_profit and below.subject.removeprefix("net ") in _SALES


def _can_be_part(field: Field) -> bool:
    return field.operation in ("count", "distinct", "sum")


def changed(ratio: Field) -> Field:
    """From `after ÷ before`, the change as a share of what there was."""
    rise = _order_in_time(*ratio.parts)
    return replace(ratio, operation="change", subject="", unit="fraction", symbol="", rise=rise)


def _order_in_time(one: Field, other: Field) -> int:
    """1 if the first is of a later period than the second, -1 if of an earlier, and else 0."""
    if "previous" in (one.operation, other.operation):
        return 1 if other.operation == "previous" else -1
    first, second = (_start_of(field.filters) for field in (one, other))
    return (first > second) - (first < second) if first and second else 0


def _start_of(filters: Sequence[Filter]) -> str:
    return next((str(one.values[0] or "0") for one in filters if one.test == "during"), "")


def _combined(parts: Sequence[Field], sign: str) -> Field:
    is_sayable = all(part.subject and is_of_one_row(part) and not part.filters for part in parts)
    terms = [
        part.subject if sign == "+" or (sign == "−" and part is parts[0]) else _bracketed(part)
        for part in parts
    ]
    subject = f" {sign} ".join(terms) if is_sayable else ""
    return Field("", "figure", "other", subject, origins_of(parts), parts=(*parts,), sign=sign)


def _worst(fields: Sequence[Field]) -> Additivity:
    return min((field.additivity for field in fields), key=_FROM_WORST.index)


def _bracketed(field: Field) -> str:
    is_a_sum = " + " in field.subject or " − " in field.subject
    return f"({field.subject})" if is_a_sum else field.subject
