"""Rows as CSV, Excel, JSON or Markdown, written as they come. Text stays text in each."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Any

from agent_ama.events import Cell, Result, json_cell
from agent_ama.outputs.sheets import write_sheets
from agent_ama.sources.worker import Batch, rows_in
from agent_ama.support.exact import LongDecimal, to_json
from agent_ama.support.safe_text import visible
from agent_ama.support.text import unique_names

if TYPE_CHECKING:  # It brings sqlglot.
    from agent_ama.outputs.covers import Cover

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_INITIAL = itemgetter(0)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


def inert(cell: Cell) -> Cell:
    """A spreadsheet would run it as a formula; after an apostrophe it does not."""
    is_live = isinstance(cell, str) and _FORMULA.match(cell) and not re.fullmatch(r"-[\d.]*", cell)
    return f"'{cell}" if is_live else cell


def _inert_column(cells: Sequence[Any]) -> Iterable[Cell]:
    kinds = set(map(type, cells))
    is_harmless = str not in kinds or (
        kinds <= {str, NoneType} and all(map(str.isalnum, set(map(_INITIAL, filter(None, cells)))))
    )
    return cells if is_harmless else map(inert, cells)


def _csv(path: Path, result: Result, batches: Iterator[Batch]) -> None:
    # Without the byte-order mark, Excel misreads accents.
    with path.open("w", encoding="utf-8", errors="replace", newline="") as output:
        output.write("\ufeff")
        (writer := csv.writer(output)).writerow(map(inert, result.columns))
        for batch in batches:
            writer.writerows(zip(*map(_inert_column, batch), strict=True))


def _json_column(cells: Sequence[Any]) -> Iterable[str]:
    kinds = set(map(type, cells))
    if LongDecimal in kinds:
        return (to_json(json_cell(cell), ensure_ascii=False) for cell in cells)
    if float in kinds and (str in kinds or not math.isfinite(sum(filter(None, cells)))):
        cells = list(map(json_cell, cells))
    # JSON has no line break inside a value, so the whole column can be encoded at once.
    return json.dumps(cells, ensure_ascii=False, separators=("\n", ""))[1:-1].split("\n")


def _json(path: Path, result: Result, batches: Iterator[Batch]) -> None:
    keys = (json.dumps(name, ensure_ascii=False) for name in unique_names(result.columns))
    record = "\n{" + ", ".join(f"{key.replace('%', '%%')}: %s" for key in keys) + "}"
    with path.open("w", encoding="utf-8", errors="replace") as output:
        output.write("[")
        for number, batch in enumerate(batches):
            records = map(record.__mod__, zip(*map(_json_column, batch), strict=True))
            output.write(("," if number else "") + ",".join(records))
        output.write("\n]\n")


def _markdown(path: Path, result: Result, batches: Iterator[Batch]) -> None:
    def line(cells: Sequence[Cell]) -> str:
        texts = (_MARKDOWN.sub(r"\\\g<0>", visible("" if c is None else str(c))) for c in cells)
        return "| " + " | ".join(texts).replace("\n", "<br>") + " |\n"

    columns = result.columns
    first = list(islice(rows := rows_in(batches), 1))
    rules = [
        "---:" if isinstance(c, int | float) else "---" for c in (first[0] if first else columns)
    ]
    with path.open("w", encoding="utf-8") as output:
        output.writelines(map(line, chain([columns, rules], first, rows)))


def _excel(path: Path, result: Result, batches: Iterator[Batch]) -> None:
    write_sheets(path, result, rows_in(batches), None)


WRITERS: dict[str, Callable[[Path, Result, Iterator[Batch]], None]] = {
    ".csv": _csv,
    ".xlsx": _excel,
    ".json": _json,
    ".md": _markdown,
}


def write(
    path: Path, suffix: str, result: Result, batches: Iterator[Batch], cover: "Cover | None" = None
) -> None:
    """The `batches` are all of that result's rows. A `cover` makes a workbook one for a person.

    The other formats are read by programs, and never have one.
    """
    if cover and suffix == ".xlsx":
        write_sheets(path, result, rows_in(batches), cover)
    else:
        WRITERS[suffix](path, result, batches)
