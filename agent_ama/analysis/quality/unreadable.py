"""Words where numbers or dates belong."""

import re
from collections.abc import Iterator, Mapping, Sequence

from agent_ama.analysis.quality.scan import Fault, Scan, examples, is_a_stand_in, quoted, rows
from agent_ama.analysis.quality.tallies import counts_in
from agent_ama.events import Result
from agent_ama.support.text import listed
from agent_ama.vocabulary.amounts import is_amount
from agent_ama.vocabulary.names import name_hints

_SCREENED = 100


def find(scan: Scan) -> Iterator[Fault]:
    yield from _set_aside(scan, "date", ["date"])
    yield from _set_aside(scan, "number", ["integer", "number"])
    for name, counts, _ in counts_in(scan, {name: scan.text(name) for name in _mixed(scan)}):
        if words := scan.quotable(_words_among_numbers(name, counts)):
            yield _words(scan, name, words)


def _mixed(scan: Scan) -> list[str]:
    """The columns that may hold both. SQLite lets words stand among numbers."""
    meaning = scan.meaning
    labels = (name for name in meaning.labels if not name_hints(name).is_code)
    names = [name for name in labels if any(map(is_amount, meaning.held(name).texts[:_SCREENED]))]
    loose = meaning.measures if scan.database.dialect == "sqlite" else []
    words = scan.totals([f"COUNT({scan.quote(n)}) - COUNT({scan.number(n)})" for n in loose])
    return [*names, *(name for name, count in zip(loose, words, strict=True) if count)]


def _words_among_numbers(name: str, counts: Mapping[str, int]) -> list[str]:
    others = [text for text in counts if text.strip() and not is_amount(text.strip())]
    words = [text for text in others if not is_a_stand_in(text)]
    filled = sum(count for text, count in counts.items() if not is_a_stand_in(text))
    # Unless the name says otherwise, 12B or XL among numbers shows that they are all codes.
    are_words = all(re.fullmatch(r"\D{3,}|(?i:na)", text) for text in words)
    are_few = 0 < 2 * sum(counts[text] for text in words) <= filled
    return others if are_few and (are_words or name_hints(name).is_amount) else []


def _words(scan: Scan, name: str, words: Sequence[str]) -> Fault:
    return scan.fault(
        f"Unreadable {name}",
        scan.rows_with(name, words),
        f"Rows whose {name} is not a number, as most are",
        [name],
        lambda found: f"{name} is not a real number in {rows(found)} ({quoted(words)}).",
    )


def _set_aside(scan: Scan, thing: str, kinds: Sequence[str]) -> Iterator[Fault]:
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
        f"Unreadable {subject}", scan.rows_where(" OR ".join(conditions)), how, names, say
    )
