"""Words for constants, casts, choices and the functions of text and numbers."""

from string import Formatter

from sqlglot import exp

from agent_ama.meaning.aggregation import branches
from agent_ama.support.text import counted, listed
from agent_ama.wording.context import Context
from agent_ama.wording.phrase import Binding, Phrase

# A template is used only if it has a place for every argument of the call.
_TEMPLATES: dict[type[exp.Expr], tuple[str, ...]] = {
    exp.Null: ("blank",),
    exp.Rand: ("a random number",),
    exp.Abs: ("{this} without its sign",),
    exp.Floor: ("{this} rounded down",),
    exp.Ceil: ("{this} rounded up",),
    exp.Sqrt: ("the square root of {this}",),
    exp.Pow: ("{this} to the power of {expression}",),
    exp.Mod: ("the remainder of {this} ÷ {expression}",),
    exp.Nullif: ("{this} unless it is {expression}",),
    exp.Lower: ("{this} in small letters",),
    exp.Upper: ("{this} in capitals",),
    exp.Length: ("the length of {this}",),
    exp.Trim: ("{this} without spaces at its ends", "{this} without {expression} at its ends"),
    exp.Left: ("the first {expression} characters of {this}",),
    exp.Right: ("the last {expression} characters of {this}",),
    exp.Replace: ("{this} with {expression} replaced by {replacement}",),
    exp.StrPosition: ("the position of {substr} in {this}",),
    exp.SplitPart: ("part {part_index} of {this} when split at {delimiter}",),
    exp.Substring: (
        "{this} from character {start} on",
        "{length} characters of {this} from character {start}",
    ),
    exp.StrToTime: ("{this} read as a time in the form {format}",),
    exp.StrToDate: ("{this} read as a date in the form {format}",),
    exp.TimeToStr: ("{this} written in the form {format}",),
    exp.AtTimeZone: ("{this} in the time zone {zone}",),
    exp.ArgMax: ("the {this} of the row with the highest {expression}",),
    exp.ArgMin: ("the {this} of the row with the lowest {expression}",),
    exp.AnyValue: ("any one {this}",),
    exp.Stddev: ("the standard deviation of {this}",),
    exp.Corr: ("the correlation of {this} with {expression}",),
    exp.PercentileCont: ("the {expression} quantile of {this}",),
    exp.Any: ("any of {this}",),
    exp.All: ("all of {this}",),
}
_TYPES = {"INT": "a whole number", "DOUBLE": "a decimal number", "DECIMAL": "a number",
          "TEXT": "text", "VARCHAR": "text", "DATE": "a date", "TIMESTAMP": "a date and time",
          "BIGINT": "a large whole number", "FLOAT": "a rough decimal number"}  # fmt: skip


def phrase(context: Context, node: exp.Expr) -> Phrase | None:
    operand = context.operand
    if isinstance(node, exp.Literal):
        return Phrase(f"'{node.name}'" if node.is_string else node.name)
    if isinstance(node, exp.Boolean | exp.Var):
        return Phrase(str(node.this).lower())
    if isinstance(node, exp.Tuple):
        return Phrase(f"({', '.join(map(operand, node.expressions))})")
    if isinstance(node, exp.Round):
        return Phrase(f"{operand(node.this, Binding.CLAUSE)}, {rounding(node)}", Binding.CLAUSE)
    if isinstance(node, exp.Coalesce):
        others = [f", or {operand(other)} if blank" for other in node.expressions]
        return Phrase(operand(node.this, Binding.CLAUSE) + "".join(others), Binding.CLAUSE)
    if _is_a_date_part_shown_as_a_number(node):
        return Phrase(operand(node.this))
    if isinstance(node, exp.Cast) and not node.args.get("format"):
        written = node.to.sql()
        text = f"{operand(node.this)} as {_TYPES.get(written, written.lower())}"
        is_lenient = isinstance(node, exp.TryCast)
        return Phrase(f"{text} if possible" if is_lenient else text, Binding.SUFFIX)
    if isinstance(node, exp.Collate) and node.expression.name.lower() == "nocase":
        return Phrase(f"{operand(node.this)} in any capitals", Binding.SUFFIX)
    if isinstance(node, exp.Greatest | exp.Least):
        end = "greatest" if isinstance(node, exp.Greatest) else "least"
        options = listed([operand(part) for part in node.iter_expressions()])
        return Phrase(f"the {end} of {options}", Binding.SUFFIX)
    if isinstance(node, exp.Case | exp.If):
        return _choice(context, node)
    if isinstance(node, exp.DPipe | exp.Concat):
        return _joined_text(context, node)
    return _part_of_text(context, node) or _from_template(context, node)


def _is_a_date_part_shown_as_a_number(node: exp.Expr) -> bool:
    """Where a year is only shown or grouped by, it is the same year as text or as a number."""
    if not (isinstance(node, exp.Cast) and isinstance(node.this, exp.TimeToStr)):
        return False
    is_shown = isinstance(node.parent, exp.Alias | exp.Select | exp.Group)
    return is_shown and node.is_type("int") and node.this.text("format") in ("%Y", "%m", "%d")


def rounding(node: exp.Round) -> str:
    decimals = node.args.get("decimals") or exp.Literal.number(0)
    if decimals.name == "0":
        return "rounded to a whole number"
    if decimals.is_int:
        return f"rounded to {counted(int(decimals.to_py()), 'decimal')}"
    return f"rounded to {decimals.sql()} decimals"


def _choice(context: Context, node: exp.Expr) -> Phrase:
    tests, otherwise = branches(node)
    subject = ""
    if isinstance(node, exp.Case) and node.this:
        subject = f"{context.operand(node.this)} is "
    parts = [
        f"{context.operand(test.args['true'], Binding.SUFFIX)} if {subject}"
        + context.operand(test.this, Binding.TIGHT if subject else Binding.OR)
        for test in tests
    ]
    last = context.operand(otherwise, Binding.SUFFIX) if otherwise else "blank"
    return Phrase(f"{'; '.join(parts)}; otherwise {last}", Binding.TEST)


def _joined_text(context: Context, node: exp.Expr) -> Phrase:
    parts = list(node.flatten()) if isinstance(node, exp.DPipe) else node.expressions
    manner = "written together"
    if len(parts) % 2 and parts[1:] and all(gap == exp.Literal.string(" ") for gap in parts[1::2]):
        parts, manner = parts[::2], "with a space between"
    if node.args.get("coalesce"):
        manner += ", skipping blanks"
    return Phrase(f"{listed([context.operand(p) for p in parts])}, {manner}", Binding.CLAUSE)


def _part_of_text(context: Context, node: exp.Expr) -> Phrase | None:
    if isinstance(node, exp.Trim) and node.args.get("position") in ("LEADING", "TRAILING"):
        end = "start" if node.args["position"] == "LEADING" else "end"
        what = context.operand(node.expression) if node.expression else "spaces"
        return Phrase(f"{context.operand(node.this)} without {what} at its {end}", Binding.SUFFIX)
    if not isinstance(node, exp.Substring):
        return None
    text, one = context.operand(node.this), exp.Literal.number(1)
    start, length = node.args.get("start"), node.args.get("length")
    if start == one and length and length.is_int:
        return Phrase(f"the first {counted(int(length.to_py()), 'character')} of {text}")
    for side, offset, kind in (("after", start, exp.Add), ("before", length, exp.Sub)):
        fits = not length if side == "after" else start == one
        if fits and isinstance(offset, kind) and offset.expression == one:
            search = offset.this
            mark = search.args.get("substr")
            is_plain = search == exp.StrPosition(this=node.this.copy(), substr=mark and mark.copy())
            if is_plain and mark.is_string and len(mark.name) == 1:
                return Phrase(f"the part of {text} {side} '{mark.name}'", Binding.SUFFIX)
    return None


def _from_template(context: Context, node: exp.Expr) -> Phrase | None:
    arguments = {key: value for key, value in node.args.items() if value not in (None, [])}
    arguments = {key: value for key, value in arguments.items() if not isinstance(value, bool)}
    if not all(isinstance(value, exp.Expr) for value in arguments.values()):
        return None
    for template in _TEMPLATES.get(type(node), ()):
        if {field for _, field, _, _ in Formatter().parse(template) if field} == set(arguments):
            text = template.format_map({k: context.operand(v) for k, v in arguments.items()})
            is_tight = not arguments or (len(arguments) == 1 and template.endswith("}"))
            return Phrase(text, Binding.TIGHT if is_tight else Binding.SUFFIX)
    return None
