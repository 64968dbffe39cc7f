"""Blanks where a value is needed. An optional column may be blank."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent_ama.analysis.quality.scan import STAND_INS, Fault, Scan, examples, rows
from agent_ama.events import Cell, Result
from agent_ama.meaning.tables import TableMeaning
from agent_ama.support.text import is_own_name, listed, spoken

BLANK_SHARE = 0.2
BLANK_SHARE_IF_VITAL = 0.4
MIN_ROWS = 5
_MANY_MEASURES = 6
_OPTIONAL = re.compile(
    r"\b(middle|second|alt|alternate|other|optional|suffix|parent|manager|previous|discount|coupon|"
    r"promo|tip|bonus|commission|rating|score|change|growth)\b|2$"
)


def find(scan: Scan) -> Iterator[Fault]:
    meaning = scan.meaning
    yield from _unreadable(scan, "date", ["date"])
    yield from _unreadable(scan, "number", ["integer", "number"])
    if not (names := _needed(meaning)) or scan.size < MIN_ROWS:
        return
    by_count = defaultdict(list)
    for name, count in _counts(scan, names).items():
        share = BLANK_SHARE_IF_VITAL if _is_vital(meaning, name) else BLANK_SHARE
        if 0 < count <= share * scan.size:
            by_count[count].append(name)
    for count, names in by_count.items():
        if not (alike := [name for name in names if not scan.is_explained(name, _is_blank_cell)]):
            continue
        are_together = alike[1:] and scan.count(_rows(scan, alike)) == count
        for together in [alike] if are_together else [[name] for name in alike]:
            yield _blanks(scan, together)


def _counts(scan: Scan, names: Sequence[str]) -> dict[str, int]:
    meaning = scan.meaning
    sums = ", ".join(f"SUM(CASE WHEN {_is_blank(scan, name)} THEN 1 ELSE 0 END)" for name in names)
    found = scan.run(f"SELECT {sums} FROM {scan.source}").rows[0]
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
    by_design = {*table.lines.once, table.lines.key} if table.lines else set()
    return [
        name
        for name in dict.fromkeys([*keys, *meaning.measures, *names, meaning.event_date])
        if name and name not in by_design and not _OPTIONAL.search(spoken(name))
    ]


def _is_vital(meaning: TableMeaning, name: str) -> bool:
    return name in (meaning.amount, meaning.event_date) or is_own_name(name, meaning.table.name)


def _is_blank(scan: Scan, name: str) -> str:
    column = scan.quote(name)
    if other := scan.meaning.kept_in.get(name):
        return f"({column} IS NULL AND {scan.quote(other)} IS NULL)"
    if (
        scan.meaning.kinds[name] in ("integer", "number", "date")
        and scan.database.dialect != "sqlite"
    ):
        return f"{column} IS NULL"
    return f"({column} IS NULL OR LOWER(TRIM({scan.text(name)})) {scan.among(STAND_INS)})"


def _is_blank_cell(cell: Cell) -> bool:
    return cell is None or str(cell).strip().lower() in STAND_INS


def _rows(scan: Scan, names: Sequence[str]) -> str:
    return scan.rows_where(" AND ".join(_is_blank(scan, name) for name in names))


def _blanks(scan: Scan, names: Sequence[str]) -> Fault:
    subject = f"{listed(names)} {'are' if names[1:] else 'is'} blank"
    return scan.fault(
        f"Blank {listed(names)}",
        _rows(scan, names),
        f"Rows where {subject}, or only a mark such as N/A",
        3.5 if any(_is_vital(scan.meaning, name) for name in names) else 2,
        lambda found: f"{subject} in {rows(found)}{scan.which(found)}.",
    )


def _unreadable(scan: Scan, thing: str, kinds: Sequence[str]) -> Iterator[Fault]:
    """Cells of a file that are not of their column's kind were kept in a column beside it."""
    known = scan.meaning.kinds
    kept_in = {
        name: other for name, other in scan.meaning.kept_in.items() if known.get(name) in kinds
    }
    if not kept_in:
        return
    names = list(kept_in)
    subject = listed([*names[:2], f"{len(names) - 2} more columns"] if names[3:] else names, "or")
    conditions = (
        f"({scan.quote(name)} IS NULL AND {scan.quote(other)} IS NOT NULL)"
        for name, other in kept_in.items()
    )

    def say(found: Result) -> str:
        shown = next(filter(None, (examples(found, other) for other in kept_in.values())), "")
        return f"{subject} is not a real {thing} in {rows(found)} (such as {shown})."

    how = f"Rows where the file has something other than a {thing} for {listed(names, 'or')}"
    yield scan.fault(
        f"Unreadable {subject}", scan.rows_where(" OR ".join(conditions)), how, 3.5, say
    )
