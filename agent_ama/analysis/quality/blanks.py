"""Blanks where a value is needed. An optional column may be blank."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent_ama.analysis.quality.scan import STAND_INS, Fault, Scan, rows
from agent_ama.events import Result
from agent_ama.meaning.tables import TableMeaning
from agent_ama.support.text import is_own_name, listed, spoken

BLANK_SHARE = 0.2
BLANK_SHARE_OF_FIGURES = 0.5
MIN_ROWS = 5
_MANY_MEASURES = 6
OPTIONAL = re.compile(
    r"\b(middle|second|alt|alternate|other|optional|suffix|parent|manager|previous|discount|coupon|"
    r"promo|tip|bonus|commission|rating|score|change|growth)\b|2$"
)


def find(scan: Scan) -> Iterator[Fault]:
    if not (names := _needed(scan.meaning)) or scan.size < MIN_ROWS:
        return
    counts = {name: count for name, count in _counts(scan, names).items() if count}
    by_count = defaultdict(list)
    for name in scan.unexplained({name: _is_blank(scan, name) for name in counts}):
        if (share := counts[name] / scan.size) <= _most_blank(scan.meaning, name):
            by_count[counts[name]].append(name)
        else:
            scan.often_blank[name] = share
    for count, alike in by_count.items():
        are_together = alike[1:] and scan.count(_rows(scan, alike)) == count
        for together in [alike] if are_together else [[name] for name in alike]:
            yield _blanks(scan, together)


def _counts(scan: Scan, names: Sequence[str]) -> dict[str, int]:
    meaning = scan.meaning
    found = scan.totals([f"COUNT(CASE WHEN {_is_blank(scan, n)} THEN 1 END)" for n in names])
    counts = {name: int(count or 0) for name, count in zip(names, found, strict=True)}
    gappy = [name for name in meaning.measures if counts.get(name, 0) > BLANK_SHARE * scan.size]
    if len(gappy) >= max(_MANY_MEASURES, len(meaning.measures) / 2):
        # In such a table, a blank is the usual way to say that nothing was reported.
        return {name: count for name, count in counts.items() if name not in meaning.measures}
    return counts


def _needed(meaning: TableMeaning) -> list[str]:
    table = meaning.table
    keys = [n for n in meaning.kinds if meaning.is_key(n) and meaning.links.get(n) != table.name]
    names = [n for n in meaning.labels if n in meaning.groups or "name" in spoken(n)]
    names += [name for name in meaning.labels if _holds_figures(meaning, name)]
    by_design = {*table.lines.once, table.lines.key} if table.lines else set()
    return [
        name
        for name in dict.fromkeys([*keys, *meaning.measures, *names, meaning.event_date])
        if name and name not in by_design and not OPTIONAL.search(spoken(name))
    ]


def _holds_figures(meaning: TableMeaning, name: str) -> bool:
    """As times of day do, or amounts that are written with their unit."""
    texts = [cell for cell in meaning.held(name).sample if isinstance(cell, str)]
    return 2 * sum(text[:1].isdigit() for text in texts) > len(texts)


def _most_blank(meaning: TableMeaning, name: str) -> float:
    """The share of blanks beyond which a column is taken to be optional."""
    if name in (meaning.amount, meaning.event_date) or is_own_name(name, meaning.table.name):
        return 1
    is_a_word = name in meaning.labels and not _holds_figures(meaning, name)
    return BLANK_SHARE if is_a_word else BLANK_SHARE_OF_FIGURES


def _is_blank(scan: Scan, name: str) -> str:
    column = scan.quote(name)
    if other := scan.meaning.kept_in.get(name):
        return f"({column} IS NULL AND {scan.quote(other)} IS NULL)"
    kind = scan.meaning.kinds[name]
    if kind in ("integer", "number", "date") and scan.database.dialect != "sqlite":
        return f"{column} IS NULL"
    named = {str(value).strip().lower() for value in scan.named[name]}
    marks = [mark for mark in STAND_INS if mark not in named]
    is_a_mark = f"LOWER(TRIM({scan.text(name)})) {scan.among(marks)}"
    if kind in ("integer", "number"):  # Writing each number out would take SQLite long.
        is_a_mark = f"(TYPEOF({column}) = 'text' AND {is_a_mark})"
    return f"({column} IS NULL OR {is_a_mark})"


def _rows(scan: Scan, names: Sequence[str]) -> str:
    return scan.rows_where(" AND ".join(_is_blank(scan, name) for name in names))


def _blanks(scan: Scan, names: Sequence[str]) -> Fault:
    subject = f"{listed(names)} {'are' if names[1:] else 'is'} blank"

    def say(found: Result) -> str:
        share = (found.total_rows or 0) / scan.size
        part = f", {share:.0%} of all" if share > BLANK_SHARE else ""
        return f"{subject} in {rows(found)}{part}{scan.which(found)}."

    how = f"Rows where {subject}, or only a mark such as N/A"
    return scan.fault(f"Blank {listed(names)}", _rows(scan, names), how, names, say)
