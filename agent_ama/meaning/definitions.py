"""Read a formula in the user's words, such as "quantity × price − discount", as a measure."""

import re
from decimal import Decimal

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agent_ama.corrections import ColumnRef, MeasureIs
from agent_ama.meaning.references import columns_named
from agent_ama.profile.profiler import Profile
from agent_ama.vocabulary.names import name_hints

_SIGNS = {
    "*": r"[×*·]| x | times | multiplied by ", "-": r"[−–-]| minus | less ", "+": r"\+| plus ",
    "/": r"[÷/]| divided by ", "(": r"\(", ")": r"\)",
}  # fmt: skip
_SIGN = re.compile(f"({'|'.join(_SIGNS.values())})", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(\.\d+)?")


def measures_defined(note: str, name: str, words: str, profile: Profile) -> list[MeasureIs]:
    """One for each table whose rows have all its columns, or look the rest up."""
    words = re.sub(r"(?i)^(the )?(sum|total) of ", "", words.strip())
    words = re.sub(
        r"(\d+(?:\.\d+)?) ?% of ", lambda share: f"{Decimal(share[1]) / 100:f} * ", words
    )
    template: list[str] = []
    named: list[list[ColumnRef]] = []
    for piece in filter(None, map(_sign_or_words, _SIGN.split(words))):
        if piece in _SIGNS or _NUMBER.fullmatch(piece):
            template.append(piece)
        else:
            template.append(f"{{{len(named)}}}")
            named.append(
                [ref for ref in columns_named(piece, profile.schema) if _is_number(ref, profile)]
            )
    if not (named and all(named)) or (template == ["{0}"] and name_hints(words).is_level):
        return []  # "Price means unit price" is another name, and no total.
    tables = dict.fromkeys(table for refs in named for table, _ in refs)
    choices = (_seen_from(table, named, profile) for table in tables)
    formulas = ((columns, _formula(template, columns, profile)) for columns in choices if columns)
    return [MeasureIs(note, name.lower(), text, columns) for columns, text in formulas if text]


def _sign_or_words(piece: str) -> str:
    signs = (sign for sign, form in _SIGNS.items() if re.fullmatch(form, piece, re.IGNORECASE))
    return next(signs, piece.strip())


def _is_number(ref: ColumnRef, profile: Profile) -> bool:
    return profile.as_stored(ref).kind in ("integer", "number")


def _seen_from(table: str, named: list[list[ColumnRef]], profile: Profile) -> tuple[ColumnRef, ...]:
    """A line's own price comes before its product's."""
    near = [table, *(link.parent for link in profile.foreign_keys if link.table == table)]
    nearest = [next((ref for t in near for ref in refs if ref[0] == t), None) for refs in named]
    return tuple(filter(None, nearest)) if all(nearest) else ()


def _formula(template: list[str], columns: tuple[ColumnRef, ...], profile: Profile) -> str:
    """Empty for a ratio, which is not the sum of its rows' values. A blank discount is none."""
    try:
        tree = sqlglot.parse_one(" ".join(template).format(*(f"c{n}" for n in range(len(columns)))))
    except SqlglotError:
        return ""
    allowed = exp.Column | exp.Identifier | exp.Literal | exp.Paren | exp.Binary | exp.Neg
    is_a_ratio = any(part.expression.find(exp.Column) for part in tree.find_all(exp.Div))
    if is_a_ratio or not all(isinstance(node, allowed) for node in tree.walk()):
        return ""
    for column in list(tree.find_all(exp.Column)):
        held = profile.as_stored(columns[int(column.name[1:])])
        may_be_blank = None in held.sample or (held.may_be_blank and not held.complete)
        if may_be_blank and column.find_ancestor(exp.Add, exp.Sub):
            column.replace(exp.Coalesce(this=column.copy(), expressions=[exp.Literal.number(0)]))
    for divisor in (part.expression for part in tree.find_all(exp.Div)):
        if divisor.is_int:  # Some engines would drop the remainder.
            divisor.replace(exp.Literal.number(float(divisor.name)))
    return re.sub(r"\bc(\d+)", r"{\1}", tree.sql())
