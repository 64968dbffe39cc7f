"""Words for dates, their parts and their arithmetic, however each engine writes them."""

import re
from functools import cache

from sqlglot import exp, parse_one

from agent_ama.meaning.date_parts import TRUNCATIONS, called, given, grain_of, is_today, part_of
from agent_ama.meaning.short.dates import from_today
from agent_ama.support.text import spoken
from agent_ama.vocabulary.calendar import MONTH_NAMES, day_in, first_month, spelt
from agent_ama.wording.context import Context
from agent_ama.wording.phrase import Binding, Phrase

_SHIFTS = (exp.DateAdd, exp.DateSub, exp.TsOrDsAdd, exp.AddMonths)
_DATES = (exp.Date, exp.TsOrDsToDate, exp.CurrentDate, exp.CurrentTimestamp, exp.DateTrunc,
          exp.TimestampTrunc, exp.StrToTime, exp.StrToDate, *_SHIFTS)  # fmt: skip


def written(node: exp.Expr) -> str:
    """`'2018-05-06'` as 6 May 2018; empty for anything but such a constant."""
    if type(node) is exp.Cast and node.to.is_type("date"):
        node = node.this
    day = day_in(node.name) if node.is_string and len(node.name) == 10 else None
    return spelt(day) if day else ""


def is_date(context: Context, node: exp.Expr) -> bool:
    node = context.scope.definition(node)
    if isinstance(node, exp.Select):
        return is_date(context, node.selects[0])
    if isinstance(node, exp.Min | exp.Max):
        return is_date(context, node.this)
    if isinstance(node, exp.Column):
        declared = context.scope.declared_type(node)
        is_named_so = re.search(r"\bdate$|^date\b|ed at$", spoken(node.name))
        return bool(is_named_so or re.search("DATE|TIMESTAMP", declared))
    if isinstance(node, exp.Add | exp.Sub):
        return isinstance(node.expression, exp.Interval)
    if isinstance(node, exp.Cast):
        return node.to.is_type(*exp.DataType.TEMPORAL_TYPES)
    is_constant = node.is_string and re.match(r"\d{4}-\d\d-\d\d", node.name)
    return bool(is_constant) or isinstance(node, _DATES) or called(node) in ("date", "datetime")


def is_period(context: Context, node: exp.Expr) -> bool:
    node = context.scope.definition(node)
    if isinstance(node, exp.Min | exp.Max):
        return is_period(context, node.this)
    found = part_of(node)
    return bool(found and found[0] in ("year", "quarter", "month", "year and month", "hour"))


def phrase(context: Context, node: exp.Expr) -> Phrase | None:
    is_real_cast = isinstance(node, exp.Cast) and context.dialect == "sqlite"  # To a number.
    if (text := written(node)) and not is_real_cast:
        return Phrase(text)
    if any(map(is_today, node.walk())) and (start := _starts(context.dialect).get(node)):
        return Phrase(start)
    if isinstance(node, exp.Min) and isinstance(node.parent, exp.Ordered) and _is_a_weekday(node):
        return Phrase("the day of the week")
    if isinstance(node, exp.CurrentDate):
        return Phrase("today")
    if isinstance(node, exp.CurrentTimestamp) or called(node) == "now":
        return Phrase("now")
    grain, day = grain_of(node, context.dialect) or ("", node)
    if (month := first_month(grain)) != 1:
        period = f"{grain.partition(' ')[0]} (from {MONTH_NAMES[month - 1]})"
        return Phrase(f"the {period} of {_moment(context, day)}")
    if found := part_of(node):
        return Phrase(f"the {found[0]} of {_moment(context, found[1])}")
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc) and not node.args.get("zone"):
        unit = node.text("unit").lower()
        whole = _moment(context, node.this)
        return Phrase(_start_of(TRUNCATIONS.get(unit, unit), whole))
    if isinstance(node, exp.Date | exp.TsOrDsToDate) and len(list(node.iter_expressions())) == 1:
        whole = _moment(context, node.this)
        return Phrase("today" if whole == "now" else f"the day of {whole}")
    if called(node) in ("date", "datetime") and node.expressions:
        return _modified(context, node)
    if isinstance(node, exp.Interval) and node.unit:
        return Phrase(_span(context, node.this, node.text("unit")))
    return _difference(context, node) or _shifted(context, node)


@cache
def _starts(dialect: str) -> dict[exp.Expr, str]:
    """The first days of the periods round today, as `expand` writes them."""
    return {
        parse_one(
            from_today(unit, steps, unit, dialect), read=dialect
        ): f"the start of {which} {unit}"
        for unit in ("week", "month", "quarter", "year")
        for steps, which in enumerate(("last", "this", "next"), -1)
    }


def _is_a_weekday(node: exp.Expr) -> bool:
    parts = filter(None, map(part_of, node.walk()))
    return any(name.startswith("weekday") for name, _ in parts)


def _start_of(unit: str, moment: str) -> str:
    is_present = moment in ("now", "today")
    return f"the start of this {unit}" if is_present else f"the start of the {unit} of {moment}"


def _moment(context: Context, node: exp.Expr) -> str:
    node = given(node)
    is_now = isinstance(node, exp.AtTimeZone) and isinstance(node.this, exp.CurrentTimestamp)
    if (is_now and context.dialect == "sqlite") or (node.is_string and node.name == "now"):
        return "now"
    return context.operand(node)


def _span(context: Context, amount: exp.Expr, unit: str) -> str:
    number = amount.name if isinstance(amount, exp.Literal) else context.operand(amount)
    return f"{number} {unit.lower().removesuffix('s')}{'' if number == '1' else 's'}"


def _difference(context: Context, node: exp.Expr) -> Phrase | None:
    ends, unit = [node.this, node.expression], "day"
    if isinstance(node, exp.DateDiff | exp.TimestampDiff):
        unit = node.text("unit").lower().removesuffix("s") or "day"
        unit = f"whole {unit}" if isinstance(node, exp.TimestampDiff) else unit
    elif not isinstance(node, exp.Sub):
        return None
    elif all(called(end) == "julianday" and len(end.expressions) == 1 for end in ends):
        ends = [end.expressions[0] for end in ends]
    elif context.dialect in ("duckdb", "postgres") and all(is_date(context, e) for e in ends):
        later, earlier = (_moment(context, end) for end in ends)
        return Phrase(f"the time from {earlier} to {later}", Binding.SUFFIX)
    else:
        return None
    later, earlier = (_moment(context, end) for end in ends)
    return Phrase(f"the {unit}s from {earlier} to {later}", Binding.SUFFIX)


def _shifted(context: Context, node: exp.Expr) -> Phrase | None:
    amount, is_earlier = node.expression, isinstance(node, exp.Sub | exp.DateSub)
    is_product = isinstance(node, exp.TsOrDsAdd) and isinstance(amount, exp.Mul)
    if is_product and amount.expression == exp.Literal.number(-1):
        amount, is_earlier = amount.this, True  # As sqlglot reads Spark's date_sub.
    if isinstance(node, exp.Add | exp.Sub | exp.DateAdd) and isinstance(amount, exp.Interval):
        span = context.operand(amount)
    elif isinstance(node, _SHIFTS):
        usual = "month" if isinstance(node, exp.AddMonths) else "day"
        span = _span(context, amount, node.text("unit") or usual)
    else:
        return None
    side = "before" if is_earlier else "after"
    return Phrase(f"the time {span} {side} {_moment(context, node.this)}", Binding.SUFFIX)


def _modified(context: Context, call: exp.Expr) -> Phrase:
    """SQLite's `date(start, modifier, ...)`."""
    start, *modifiers = call.expressions
    text, is_shift = _moment(context, start), False
    if [modifier.name for modifier in modifiers[:2]] == ["-6 days", "weekday 1"]:
        text, modifiers = _start_of("week", text), modifiers[2:]
    for modifier in modifiers:
        constant = modifier.name.lower() if modifier.is_string else ""
        pieces = list(modifier.flatten()) if isinstance(modifier, exp.DPipe) else []
        shift = re.fullmatch(r"([+-]?)([\d.]+) ([a-z]+)", constant)
        is_computed = len(pieces) == 3 and pieces[0].name in ("+", "-") and pieces[2].is_string
        is_shift = bool(shift) or is_computed
        if shift:
            span = _span(context, exp.Literal.string(shift[2]), shift[3])
            text = f"{span} {'before' if shift[1] == '-' else 'after'} {text}"
        elif is_computed:
            span = _span(context, pieces[1], pieces[2].name.strip())
            text = f"{span} {'before' if pieces[0].name == '-' else 'after'} {text}"
        elif constant.startswith("start of "):
            text = _start_of(constant.removeprefix("start of "), text)
        elif constant == "unixepoch":
            text = f"{text} read as seconds since 1970"
        else:
            text = f"({text} adjusted by {context.operand(modifier)})"
    if text.startswith("the start of "):
        return Phrase(text, Binding.SUFFIX)
    noun = "day" if called(call) == "date" else "moment"
    return Phrase(f"the {noun} {text}" if is_shift else f"the {noun} of {text}", Binding.SUFFIX)
