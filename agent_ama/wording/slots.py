"""Fill a sentence that the model wrote before it saw the rows, which saves a second call."""

import re

from agent_ama.events import Result
from agent_ama.text import listed, name_key
from agent_ama.wording.cells import show_in_sentence

MAX_LISTED_ROWS = 5
_SLOT = re.compile(r"\{\{?([^{}]*)\}?\}")
# Without the rows, a model cannot know how a question of yes or no comes out.
_A_VERDICT = re.compile(
    r"(?i)^\W*(yes|no)\b|\b(rose|fell|grew|dropped|increased|decreased|ahead|behind|strong|weak)\b|"
    r"\b(more|less|fewer|higher|lower|\w+er) than \{|\}[^{}]* than\b[^{}]*\{"
)


def fill(sentence: str, result: Result) -> str | None:
    """None if the sentence does not fit these rows."""
    slots = _SLOT.findall(sentence)
    if not result.rows or not sentence.strip() or _A_VERDICT.search(sentence):
        return None
    values = {slot: _value(slot, result) for slot in slots}
    is_one_row = result.total_rows == 1
    lists = [slot for slot in values if _position(slot, result) is not None and not is_one_row]
    # One row must be told, and two lists side by side would not say what goes with what.
    if None in values.values() or (is_one_row and not slots) or len(lists) > 1:
        return None
    return _SLOT.sub(lambda found: values[found[1]] or "", sentence)


def _position(slot: str, result: Result) -> int | None:
    name = slot.partition(":")[0].strip()
    for key in (str, name_key):
        if len(found := [i for i, c in enumerate(result.columns) if key(c) == key(name)]) == 1:
            return found[0]
    return None


def _value(slot: str, result: Result) -> str | None:
    if (position := _position(slot, result)) is None:
        is_a_count = slot.strip() == "rows" and result.total_rows and result.total_rows > 1
        return f"{result.total_rows:,}" if is_a_count else None
    cells = [row[position] for row in result.rows]
    if None in cells or result.rows_cut or len(cells) > MAX_LISTED_ROWS:
        return None
    return listed([show_in_sentence(result.columns[position], cell) for cell in cells])
