"""Tell a column of ids by the look of its values."""

import re
from collections.abc import Sequence

from agent_ama.support.text import stems
from agent_ama.vocabulary.column_words import PERIODS


def look_like_ids(name: str, values: Sequence[str]) -> bool:
    """Serial numbers behind a fixed mark, as `#1001` and `INV-0042` are."""
    marks = {re.sub(r"\d+", "0", value) for value in values}
    is_serial = all(re.fullmatch(r"\D+[\d-]*\d{3}", value) for value in values)
    return is_serial and len(marks) <= 3 and not stems(name) & PERIODS
