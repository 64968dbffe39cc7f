"""How a column's text becomes numbers or dates. A format fits all of a column, or is not used."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from agent_ama.sources.dialects import literal

_MARKS = r"""
n/a na n.a. nan null none - -- – — ? . \n
#div/0! #n/a #name? #null! #num! #ref! #value! #calc! #spill!
"""
MISSING = frozenset(_MARKS.split())
_WIDE, _NARROW = "０１２３４５６７８９．，－−–\u202f\u2009’", "0123456789.,---  '"
_NARROWED = str.maketrans(_WIDE, _NARROW)
# Columns of labels that only look like amounts: version 1.10 is not version 1.1.
LABELS = re.compile(
    r"\b(id|code|zip|postal|postcode|phone|tel|mobile|fax|version|sku|isbn|icd\d*)$"
)


@dataclass(frozen=True)
class Format:
    """`value` is SQL that is NULL for a misfit. In it, `«raw»` and `«tidy»` stand for the cell.

    `choice` is the option and value that it stands for, where another format could be meant.
    """

    sql_type: str
    value: str = "NULL"
    choice: tuple[str, str] | None = None
    unit: str = ""
    remark: str = ""

    def sql(self, column: str) -> str:
        narrowed = f"translate({tidy_sql(column)}, {literal(_WIDE)}, {literal(_NARROW)})"
        return self.value.replace("«tidy»", narrowed).replace("«raw»", column)


TEXT, EMPTY = Format("VARCHAR", "«raw»"), Format("VARCHAR")


def tidy(text: str) -> str:
    """Text that looks the same should be the same."""
    return unicodedata.normalize("NFC", text.replace("\u00a0", " ")).strip(" \t\n\0")


def tidy_sql(column: str) -> str:
    """`tidy`, skipped for the many cells that plainly have no need of it."""
    spaced = f"replace({column}, chr(160), ' ')"
    full = f"nullif(trim(nfc_normalize({spaced}), ' ' || chr(9) || chr(10) || chr(0)), '')"
    is_tidy = (
        f"{column} >= '!' AND strlen({column}) = length({column}) AND right({column}, 1) > ' '"
    )
    return f"CASE WHEN {is_tidy} THEN {column} ELSE {full} END"


def narrow(text: str) -> str:
    return text.translate(_NARROWED)


def without_missing(values: Iterable[str]) -> list[str]:
    return [narrow(value) for value in values if value and value.lower() not in MISSING]


def misfit_sql(column: str, form: Format, blanks: Collection[str]) -> str:
    """True of a cell that is neither converted nor one of the marks for a missing value."""
    marks = ", ".join(map(literal, ("", *blanks)))
    return f"({form.sql(column)}) IS NULL AND coalesce({tidy_sql(column)}, '') NOT IN ({marks})"
