"""What was added, what went and what changed between two editions of one list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agent_ama.analysis.compare.account import (
    EXAMPLE_ROWS,
    Finding,
    answer,
    examples,
    total,
)
from agent_ama.analysis.compare.matching import CHANGED, Match, best_match, change_in
from agent_ama.analysis.compare.sides import Pair, Sides
from agent_ama.analysis.queries import headed, run
from agent_ama.events import Answer, Cell, Evidence, Result
from agent_ama.shape import Field
from agent_ama.support.text import counted, listed, shorten, unique_names
from agent_ama.wording.cells import say, say_with_its_unit

MAX_COLUMNS = 20


@dataclass(frozen=True)
class _Rows:
    """One set of the differences. `side` is whose values name them; `size` orders them."""

    title: str
    sentence: str
    count: int
    where: str
    side: int
    columns: Sequence[tuple[str, str]]
    size: str = ""
    changed: Pair | None = None


def compare_editions(sides: Sides) -> Answer:
    match, renumbering, doubts = best_match(sides)
    key = match.key
    if unclear := match.count("unclear_rows"):
        doubts.append(
            f"{counted(unclear, 'row')} could not be paired, as their {key.name} is repeated or "
            "blank. They count as gone and added, but may have changed."
        )
    how = f"Rows were matched by {key.name}."
    if ids := listed([pair.name for pair in key.replaces]):
        how = f"Rows were matched by {key.name}, as {ids} was renumbered."
    if not key.parts:
        how = (
            "Nothing tells the rows apart, so whole rows were compared. One that changed counts "
            "as gone and added."
        )
    elif not key.is_clean:
        how += f" Some have the same {key.name} or none, so equal rows were paired first."
    notes = [how, *sides.mixed_units(match.amounts[0].names if match.amounts else ())]
    if key.is_a_name and match.rows["Added"] and match.rows["Gone"]:
        notes.append(f"A row whose {key.name} was reworded counts as gone and added.")
    title = f"What differs between {listed(sides.names)}"
    summary = Evidence(title, match.totals.result, how)
    findings = _findings(match, list(_sets(match)), how)
    if renumbering:
        findings += _findings(renumbering, list(_renumbered(renumbering, key.replaces)), how)
    return answer(_headline(match), findings, summary, doubts, [*notes, *_of_columns(match)])


def _field(sides: Sides, pair: Pair) -> Field:
    """That of the side whose values show the most."""
    old, new = pair.stored
    side = int(new.is_number if pair.is_number else new.kind != "unknown" or old.kind == "unknown")
    return sides.field(side, pair.names[side])


def _headline(match: Match) -> str:
    sides, rows = match.sides, match.rows
    if not (rows["Before"] or rows["After"]):
        return f"{listed(sides.names)} are both empty."
    if rows["Before"] == rows["Unchanged"] == rows["After"]:
        is_partial = (
            sides.only_in(0) or sides.only_in(1) or sides.has_unread_columns or match.key.replaces
        )
        return (
            f"{listed(sides.names)} hold the same {counted(rows['After'], 'row')}"
            f"{', in the columns compared' if is_partial else ''}."
        )
    steps = ("Added", "Gone", *["Changed"] * bool(match.key.parts), "Unchanged")
    text = (
        f"From {sides.names[0]} ({counted(rows['Before'], 'row')}) to {sides.names[1]} "
        f"({rows['After']:,}): {listed([f'{rows[step]:,} {step.lower()}' for step in steps])}."
    )
    for pair in match.amounts[:1]:
        old, new = (
            total(_field(sides, pair), match.totals.amounts[s]) for s in ("Before", "After")
        )
        went = f"stayed at {old}" if old == new else f"went from {old} to {new}"
        text += f" The total of {pair.name} {went}."
    return text


def _naming(match: Match) -> list[Pair]:
    """The columns that say which row it is."""
    own = [pair for pair in match.label if pair.names[0] in match.sides.tables[0].label]
    return own or list(match.key.parts) or match.sides.shared[:3]


def _changed(match: Match) -> list[Pair]:
    """The main amount first, and then the columns with the most changes."""
    changed = (pair for pair, count in match.changes.items() if count)
    return sorted(changed, key=lambda pair: (pair not in match.amounts[:1], -match.changes[pair]))


def _sets(match: Match) -> Iterator[_Rows]:
    sides, at = match.sides, match.sides.shared.index
    for step, side, letter in (("Added", 1, "b"), ("Gone", 0, "a")):
        if count := match.rows[step]:
            sentence, size = f"{counted(count, 'row')} {step.lower()}", ""
            for pair in match.amounts[:1]:
                amount = total(_field(sides, pair), match.totals.amounts[step] * (side or -1))
                sentence += f", with {amount} in {pair.name}"
                size = f"COALESCE({letter}{at(pair)}, 0)"
            columns = [(pair.names[side], f"{letter}{at(pair)}") for pair in sides.shared]
            title = f"Only in {sides.names[side]}"
            yield _Rows(title, sentence, count, f"kind = '{step.lower()}'", side, columns, size)
    changed = _changed(match)
    if changed[1:]:
        count = match.rows["Changed"]
        sentence = f"{counted(count, 'row')} changed, in {len(changed):,} columns"
        yield _Rows("Changed", sentence, count, CHANGED, 1, _old_and_new(match, changed))
    yield from (_changes_in(match, pair) for pair in changed[:MAX_COLUMNS])


def _changes_in(match: Match, pair: Pair) -> _Rows:
    n, count = match.sides.shared.index(pair), match.changes[pair]
    sentence = f"{pair.name} changed for {counted(count, 'row')}"
    if count > 1 and (moved := match.totals.more.get(f"s{n}")):
        amount = total(_field(match.sides, pair), abs(moved))
        sentence += f", {'up' if moved > 0 else 'down'} {amount} in all"
    where, size = f"{CHANGED} AND d{n} = 1", change_in(n) if pair.is_measure else ""
    columns = _old_and_new(match, [pair])
    return _Rows(f"Changes in {pair.name}", sentence, count, where, 1, columns, size, pair)


def _renumbered(match: Match, ids: Sequence[Pair]) -> Iterator[_Rows]:
    for pair in filter(match.changes.get, ids):
        rows = counted(match.changes[pair], "row")
        sentence = f"Not counted as a change: {pair.name} was renumbered for {rows}"
        yield replace(_changes_in(match, pair), title=f"Renumbered {pair.name}", sentence=sentence)


def _old_and_new(match: Match, pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    naming, at = dict.fromkeys((*match.key.parts, *_naming(match))), match.sides.shared.index
    return [(pair.name, f"b{at(pair)}") for pair in naming if pair not in pairs] + [
        (f"{age} {pair.name}", f"{letter}{at(pair)}")
        for pair in pairs
        for letter, age in (("a", "Old"), ("b", "New"))
    ]


def _findings(match: Match, sets: Sequence[_Rows], how: str) -> list[Finding]:
    """One query fetches the first rows of every set, so the tables are matched only once more."""
    if not sets:
        return []
    database, at = match.sides.database, match.sides.shared.index

    def order(rows: _Rows) -> str:
        parts = [f"t.{'ab'[rows.side]}{at(pair)}" for pair in match.key.parts or _naming(match)]
        return f"ORDER BY {', '.join([f'ABS({rows.size}) DESC'] * bool(rows.size) + parts)}"

    sources = [f"FROM ama_differences AS t WHERE {rows.where} {order(rows)}" for rows in sets]
    firsts = "\nUNION ALL ".join(
        f"SELECT {n} AS finding, ROW_NUMBER() OVER ({order(rows)}) AS place, t.* "
        f"FROM (SELECT * {sources[n]} LIMIT {EXAMPLE_ROWS}) AS t"
        for n, rows in enumerate(sets)
    )
    found = run(database, f"{match.opening}\n{firsts}\nORDER BY 1, 2", "Fetching examples")
    findings = []
    for n, rows in enumerate(sets):
        own = [dict(zip(found.columns, row, strict=True)) for row in found.rows if row[0] == n]
        result = Result(
            f"{match.opening}\nSELECT {headed(database, rows.columns)}\n{sources[n]}",
            tuple(unique_names([heading for heading, _ in rows.columns])),
            tuple(tuple(row[name] for _, name in rows.columns) for row in own),
            rows.count,
            found.cells_cut,
        )
        ending = examples([_example(match, rows, row) for row in own], rows.count)
        findings.append((rows.sentence + ending, Evidence(rows.title, result, how)))
    return findings


def _example(match: Match, rows: _Rows, row: dict[str, Cell]) -> str:
    sides, at, naming = match.sides, match.sides.shared.index, _naming(match)
    naming = list(match.key.parts) if rows.changed in naming else naming
    name = " ".join(say(_field(sides, p), row[f"{'ab'[rows.side]}{at(p)}"]) for p in naming)
    name = f'"{name}"' if "," in name else name
    if not (pair := rows.changed):
        return name
    old, new = (row[f"{letter}{at(pair)}"] for letter in "ab")
    said = [say_with_its_unit(_field(sides, pair), cell) for cell in (old, new)]
    return f"{name} ({' to '.join(said if said[0] != said[1] else map(repr, (old, new)))})"


def _of_columns(match: Match) -> Iterator[str]:
    sides = match.sides
    if rest := _changed(match)[MAX_COLUMNS:]:
        yield f"Also changed: {shorten(listed([pair.name for pair in rest]), 300)}."
    kinds = {
        **{f"Only in {sides.names[n]}, so not compared": sides.only_in(n) for n in (0, 1)},
        "Taken for one column": [" = ".join(p.names) for p in sides.shared if p.names[0] != p.name],
        "Numbers in one table and text in the other": [
            pair.name
            for pair in sides.shared
            if all(held.values for held in pair.held)
            and pair.stored[0].is_number != pair.stored[1].is_number
        ],
    }
    yield from (f"{what}: {shorten(listed(names), 300)}." for what, names in kinds.items() if names)
