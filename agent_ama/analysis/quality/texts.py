"""The checks that go through a column's texts, which are counted once for them all."""

from collections.abc import Iterator

from agent_ama.analysis.quality import garbled, patterns, placeholders, spellings
from agent_ama.analysis.quality.scan import Fault, Scan, is_a_stand_in
from agent_ama.analysis.quality.tallies import counts_in

MAX_CHARACTERS = 80
_CHECKS = (garbled.find, placeholders.among_texts, spellings.find, patterns.find)


def find(scan: Scan) -> Iterator[Fault]:
    meaning = scan.meaning
    names = [name for name, kind in meaning.kinds.items() if kind == "text"]
    texts = {
        name: f"CASE WHEN LENGTH({scan.text(name)}) <= {MAX_CHARACTERS} THEN {scan.text(name)} END"
        for name in names
        if meaning.column(name).role != "text" and name not in meaning.links
    }
    for name, counts, is_cut in counts_in(scan, texts):
        if is_cut and name in meaning.labels:
            scan.notes.append(
                f"Only the {len(counts):,} commonest values of {name} in {scan.name} were "
                "compared for spelling."
            )
        counts = {text: count for text, count in counts.items() if not is_a_stand_in(text)}
        for check in _CHECKS:
            named = scan.named[name]
            yield from check(scan, name, {t: n for t, n in counts.items() if t not in named})
    for name in names:
        if name not in texts:
            yield from garbled.find(scan, name, {})
