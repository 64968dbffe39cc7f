"""Fill a sentence that the model wrote before it saw the rows, which saves a second call."""

import re

from agent_ama.events import Result
from agent_ama.support.text import listed, name_key
from agent_ama.wording.cells import show_in_sentence

MAX_LISTED_ROWS = 5
_SLOT = re.compile(r"\{\{?([^{}]*)\}?\}")
# Without the rows, a model cannot know how a question of yes or no, or a comparison, comes out.
_A_VERDICT = re.compile(
    r"(?i)^\W*(yes|no)\b|\b(rose|fell|grew|dropped|increased|decreased|ahead|behind|strong|weak)\b"
)
_COMPARES = re.compile(
    r"(?i)\b(more|less|fewer|higher|lower|larger|smaller|bigger|better|worse)\b(?! than \W?\d)"
)
_ONLY_INTRODUCES = re.compile(r"(?i)(here|these|below|the following)\b[^.,;]*[.:]?")


def fill(sentence: str, result: Result) -> str | None:
    """None if the sentence does not fit these rows."""
    slots = _SLOT.findall(sentence := sentence.strip())
    if not result.rows or _A_VERDICT.search(sentence) or _COMPARES.search(sentence):
        return None
    is_one_row = result.total_rows == 1
    if not slots:
        return sentence if _ONLY_INTRODUCES.fullmatch(sentence) and not is_one_row else None
    values = {slot: _value(slot, result) for slot in slots}
    lists = [slot for slot in values if _position(slot, result) is not None and not is_one_row]
    # Two lists side by side would not say what goes with what.
    is_for_one = re.search(r"\b(is|was|has) (the )?\{|\} (is|was|has)\b", sentence)
    if None in values.values() or len(lists) > 1 or (lists and is_for_one):
        return None
    filled = _SLOT.sub(lambda found: values[found[1]] or "", sentence)
    # A share of 0.12 is not 0.12%.
    return None if re.search(r"(?<![\d,.])(0\.\d+|1) ?(%|per ?cent)", filled) else filled


def _position(slot: str, result: Result) -> int | None:
    name = slot.strip()
    for key in (str, name_key):
        if len(found := [i for i, c in enumerate(result.columns) if key(c) == key(name)]) == 1:
            return found[0]
    return None


def _value(slot: str, result: Result) -> str | None:
    if (position := _position(slot, result)) is None:
        is_limited = re.search(r"(?i)\blimit\b", result.sql or "")
        is_a_count = slot.strip() == "rows" and (result.total_rows or 0) > 1 and not is_limited
        return f"{result.total_rows:,}" if is_a_count else None
    cells = [row[position] for row in result.rows]
    if None in cells or result.rows_cut or len(cells) > MAX_LISTED_ROWS:
        return None
    return listed([show_in_sentence(result.columns[position], cell) for cell in cells])
