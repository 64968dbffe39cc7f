"""Text whose letters were broken by reading it in the wrong encoding."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from agent_ama.analysis.quality.scan import Fault, Scan, quoted, rows

MAX_MARKS = 30
_LOST = "\ufffd"
# The bytes that go on a character of UTF-8, as Windows-1252 and Latin-1 show them.
_LATER_BYTES = bytes(range(0x80, 0xC0))
_LATER = f"[{_LATER_BYTES.decode('cp1252', 'ignore')}\x80-\x9f]"
_BROKEN = re.compile(
    f"{_LOST}|ï¿½|ï»¿|â€|ðŸ|[ÂÃ]{_LATER}|[ÄÅ]{_LATER}(?=[a-z])|(?:[ÐÑ]{_LATER}){{2}}"
)


def find(scan: Scan, name: str, counts: Mapping[str, int]) -> Iterator[Fault]:
    """The profile has the start of the long texts, which are not among the `counts`."""
    seen = dict.fromkeys((*counts, *scan.meaning.held(name).texts))
    if not (broken := [text for text in seen if not text.isascii() and _BROKEN.search(text)]):
        return
    scan.named[name].update(broken)
    marks = Counter(mark for text in broken for mark in _BROKEN.findall(text))
    text, literal = scan.text(name), scan.database.literal
    # Unlike LIKE, REPLACE tells Ã from a on every engine.
    conditions = (
        f"LENGTH(REPLACE({text}, {literal(mark)}, '')) < LENGTH({text})"
        for mark, _ in marks.most_common(MAX_MARKS)
    )
    shown = quoted([_around_the_break(text) for text in scan.quotable(broken[:MAX_MARKS])])
    fault = scan.fault(
        f"Garbled {name}",
        scan.rows_where(" OR ".join(conditions)),
        f"Rows whose {name} has characters that come of reading text in the wrong encoding",
        [name],
        lambda found: f"{name} has broken characters in {rows(found)}{shown and f' ({shown})'}.",
    )
    sound = counts.keys() - set(broken)
    meant = {text: whole for text in broken[:MAX_MARKS] if (whole := _mended(text, sound))}
    yield replace(fault, meant=meant)


def _around_the_break(text: str) -> str:
    start = found.start() if (found := _BROKEN.search(text)) else 0
    return f"…{text[start - 15 :]}" if start > 30 else text


def _mended(text: str, sound: Collection[str]) -> str:
    """The one sound value that it could have been, if there is one."""
    pattern = "[^\x00-\x7f]{1,3}".join(map(re.escape, re.split("[^\x00-\x7f]+", text)))
    fitting = list(filter(re.compile(pattern).fullmatch, sound))
    return fitting[0] if len(fitting) == 1 and re.search("[A-Za-z]", text) else ""
