"""Find the header of a table: past its titles, and with any levels above and labels below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from agent_ama.sources.files.layout.header_figures import could_be_a_header, is_header_of_figures
from agent_ama.sources.files.layout.header_proof import is_a_header, is_a_record
from agent_ama.sources.files.layout.rows import FIGURES, TIMES, Row, columns_of, fits, usual_kinds
from agent_ama.sources.files.layout.totals import total_label
from agent_ama.support.text import name_key, spoken
from agent_ama.vocabulary.names import name_hints

MAX_TITLE_ROWS, MAX_LEVELS = 60, 5
_COMMENT = re.compile(r"(?i)sep=|```|#+( |$)")
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|\D{1,3}|.*[%£$€°/].*|(.* )?['’]?(000'?s?|thousands?|[mb]illions?|tonnes|"
    r"lit(re|er)s|met(re|er)s|units?|count|number|per ?cent|days|hours|years|index)"
)


@dataclass(frozen=True)
class Layout:
    """`levels` name the columns, and `labels` say more of them. `body` is all that follows.

    With `is_unsure`, the first row of the body could as well be a header of numbers. With
    `is_guessed`, nothing shows that the header is no record.

    `part` is set if the user placed the table: "" for the sheet's main one, "2" for the next. With
    `is_fenced` they gave its range. `outside` are cells beside or below it that are in no table.
    """

    titles: Sequence[Row]
    levels: Sequence[Row]
    labels: Sequence[Row]
    body: Sequence[Row]
    is_unsure: bool = False
    is_guessed: bool = False
    part: str | None = None
    is_fenced: bool = False
    outside: Sequence[Row] = ()

    @property
    def rows(self) -> list[Row]:
        return [*self.titles, *self.levels, *self.labels, *self.body]

    @property
    def top(self) -> int:
        return [*self.levels, *self.labels, *self.body, *self.titles][0].number


def layout_at(rows: Sequence[Row], header: range) -> Layout:
    """With the header on the rows that the user names, if any."""
    return Layout(
        [row for row in rows if 0 < row.number < header.start],
        [row for row in rows if row.number in header],
        [],
        [row for row in rows if row.number >= header.stop or row.number < 0],
    )


def find_layout(rows: Sequence[Row]) -> Layout:
    layout = _layout_of_figures(rows)
    if not layout.levels:
        return _with_first_headings(layout)
    header = max(layout.levels, key=lambda row: len(row.filled))
    return replace(layout, is_guessed=not is_a_header(header, layout.body))


def _with_first_headings(layout: Layout) -> Layout:
    """With no header to part them, the first group's heading stands among the titles."""
    titles, body = list(layout.titles), list(layout.body)
    runs = [list(run) for is_lone, run in groupby(body[:-1], _is_lone) if is_lone]
    columns = {row.filled[0] for run in runs for row in run} | {row.filled[0] for row in body}
    is_named = bool(titles) and any(
        label.rest == titles[-1].first.lower().rstrip(":")
        for label in filter(None, map(total_label, body[:MAX_TITLE_ROWS]))
    )
    # As many as stand together further down, if they are set apart as those are.
    for run in reversed(max(runs, key=len, default=body[:is_named])):
        if not (titles and _is_lone(titles[-1]) and titles[-1].filled[0] in columns):
            break
        has_gap_below = body[0].is_after_gap and not _is_lone(body[0])
        if has_gap_below and not is_named and not _is_followed_by_a_gap(run, layout.body):
            break
        if _is_lone(body[0]) and not titles[-1].is_after_gap:
            break
        body.insert(0, titles.pop())
    return replace(layout, titles=titles, body=body)


def _is_lone(row: Row) -> bool:
    return len(row.filled) == 1 and row.kinds[row.filled[0]] == "text"


def _is_followed_by_a_gap(row: Row, rows: Sequence[Row]) -> bool:
    return any(above is row and below.is_after_gap for above, below in pairwise(rows))


def _layout_of_figures(rows: Sequence[Row]) -> Layout:
    head = rows[:MAX_TITLE_ROWS]
    is_narrow = all(len(row.filled) == 1 for row in head)
    start = next(
        (p for p, row in enumerate(head) if row.has_figures and (is_narrow or row.filled[1:])), None
    )
    if start is None:
        return _layout_of_text(rows)
    usual = usual_kinds(rows[start + 1 :] or rows[start:])
    first = next((p for p, row in enumerate(head) if _is_record(row, usual, is_narrow)), start)
    labelled = _stacked_labels(head, usual)
    main = _main_header(rows[: min(first, labelled.start or first)], usual)
    if labelled and main is not None:
        first = max(first, labelled.stop)
    if main is None:
        if not is_header_of_figures(rows[first:], usual):
            return Layout(rows[:first], [], [], rows[first:], could_be_a_header(rows[first:]))
        main = first
    top = main
    while top and main - top < MAX_LEVELS and _groups_columns(rows[top - 1], rows[top : main + 1]):
        top -= 1
    end = main + 1
    while end < first and _is_a_level(rows[end], rows[top:end], usual):
        end += 1
    if end - top > 1 and _is_the_corner(rows[end:MAX_TITLE_ROWS], rows[top:end]):
        end += 1
    body = end
    while body < first and (body in labelled or _is_labels(rows[body], rows[end - 1], usual)):
        body += 1
    return Layout(rows[:top], rows[top:end], rows[end:body], rows[body:])


def _stacked_labels(head: Sequence[Row], usual: Sequence[str]) -> range:
    """Between a header and its first date, several rows such as Unit, Frequency and Series ID."""
    column = next((column for column, kind in enumerate(usual) if kind), 0)
    dated = next((p for p, row in enumerate(head) if fits(row.kinds[column], usual[column])), 0)
    if usual[column] not in TIMES or not dated:
        return range(0)
    figures = columns_of(usual, ["number"])
    start = max((p for p in range(dated) if head[p].is_after_gap), default=0)
    full = (p for p in range(start, dated) if _fills_most(head[p], figures))
    header = next(full, dated)
    labels = range(header + 1, dated)
    are_named = all(head[p].kinds[column] == "text" and not head[p].is_names for p in labels)
    are_words = any(_fills_most(head[p], figures) and not head[p].has_figures for p in labels)
    # Over one column of figures, two such rows are as often details above the real header.
    is_a_stack = len(labels) > (1 if figures[1:] else 2) and are_named and are_words
    if is_a_stack and name_hints(spoken(head[dated - 1].first)).is_date:
        return range(0)
    return labels if is_a_stack and not head[header].has_figures else range(0)


def _fills_most(row: Row, columns: Sequence[int]) -> bool:
    return sum(bool(row.cells[column]) for column in columns) > len(columns) / 2


def _layout_of_text(rows: Sequence[Row]) -> Layout:
    """With no figures to go by, the header is the first row that is about as full as most."""
    head = rows[:MAX_TITLE_ROWS]
    lengths = Counter(len(row.filled) for row in head)
    usual = max(lengths, key=lambda length: (lengths[length], length))
    enough = min(max(lengths), max(usual, 2) * 1.5) / 2
    full = [
        p for p, row in enumerate(head) if len(row.filled) > enough and not _is_a_title(row, usual)
    ]
    main = full[0] if full else 0
    # A line or two of names and values may stand apart above a wider table.
    for position in full[1:3]:
        if head[position].is_after_gap and len(head[main].filled) <= 2 < len(head[position].filled):
            main = position
    main = next((p for p, row in enumerate(head[: main + 2]) if row.is_names), main)
    if not rows[main].is_names and is_a_record(rows[main], rows[main + 1 :]):
        return Layout(rows[:main], [], [], rows[main:])
    top = main - 1 if main and _groups_columns(rows[main - 1], [rows[main]]) else main
    end = main + 2 if rows[main + 1 :] and _is_a_rule(rows[main + 1]) else main + 1
    return Layout(rows[:top], rows[top : main + 1], rows[main + 1 : end], rows[end:])


def _is_a_title(row: Row, width: int) -> bool:
    is_a_comment = _COMMENT.match(row.first) and (len(row.filled) < width or row.filled == [0])
    return bool(is_a_comment) or row.is_name_and_value


def _is_record(row: Row, usual: Sequence[str], is_narrow: bool) -> bool:
    """Years over amounts are taken for their names, unless no header is left for them to be."""
    if row.is_name_and_value or (len(row.filled) == 1 and not is_narrow):
        return False
    cells = [(row.kinds[c], usual[c]) for c in row.filled if usual[c] in FIGURES]
    fitting = [kind for kind, wanted in cells if fits(kind, wanted) and kind == wanted]
    words = [kind for kind, _ in cells if kind == "text"]
    if words and len(words) > len(fitting):
        return False
    are_marks = bool(cells) and all(kind == "mark" for kind, _ in cells)
    return bool(fitting) or (are_marks and row.number > 1 and not _is_a_rule(row))


def _named(row: Row, usual: Sequence[str]) -> list[str]:
    """Its cells that stand over columns of figures, and are none themselves."""
    return [row.cells[c] for c in row.filled if usual[c] in FIGURES and row.kinds[c] != usual[c]]


def _main_header(above: Sequence[Row], usual: Sequence[str]) -> int | None:
    """The first of the rows that name the most columns of figures."""
    width, best = sum(map(bool, usual)), None
    for position, row in enumerate(above):
        if _is_a_title(row, width) or (row.filled == [0] and width > 1) or _is_a_rule(row):
            continue
        if best is None or _is_better(row, above[best], usual, is_last=row is above[-1]):
            best = position
    if best is None or not (_named(above[best], usual) or len(above[best].filled) > width / 2):
        return None
    return best


def _is_better(row: Row, best: Row, usual: Sequence[str], *, is_last: bool) -> bool:
    names, best_names = _named(row, usual), _named(best, usual)
    if "number" in row.kinds or ("year" in row.kinds and _is_complete(best, usual)):
        return False
    if _has_years_under_years(row, best):
        return False
    if "number" in best.kinds or len(names) != len(best_names):
        return len(names) >= len(best_names)
    if not names or len(row.filled) < len(best.filled):
        return False
    if len(best.filled) == 1:
        return not _UNIT.fullmatch(row.first) or len(row.filled) > 1
    are_names = len(names) > 1 and (len(set(names)) > 1 or len(set(best_names)) < len(names))
    if len(row.filled) > len(best.filled):
        return are_names or row.is_after_gap or len(best.filled) <= sum(map(bool, usual)) / 2
    # Above a table of two columns, lines of names and values are as full as its header.
    is_under_details = len(row.filled) == 2 and is_last and not _UNIT.fullmatch(names[-1])
    return are_names and (row.is_after_gap or is_under_details)


def _has_years_under_years(row: Row, header: Row) -> bool:
    """Then the lower ones are amounts, such as a rent of 1950."""
    years = columns_of(row.kinds, ["year"])
    return bool(years) and all(header.kinds[column] in TIMES for column in years)


def _is_complete(row: Row, usual: Sequence[str]) -> bool:
    names = [row.cells[column] for column, kind in enumerate(usual) if kind]
    return all(names) and len(set(names)) == len(names)


def _groups_columns(row: Row, levels: Sequence[Row]) -> bool:
    """A row of names for groups of columns, as merged cells leave; not a title."""
    below, first = levels[0], min(level.filled[0] for level in levels)
    if below.is_after_gap or row.filled[-1] <= first or row.is_name_and_value:
        return False
    if "number" in row.kinds and len(row.filled) == 2 and row.cells[first]:
        return False
    if len(row.filled) == 1:
        return len(levels) == 1 or not below.cells[row.filled[0]]
    return row.cells[first] in ("", below.cells[first]) or not below.cells[first] or _repeats(below)


def _repeats(row: Row) -> bool:
    return len({row.cells[column] for column in row.filled}) < len(row.filled)


def _is_a_level(row: Row, levels: Sequence[Row], usual: Sequence[str]) -> bool:
    """It names columns that the rows above have left without a name of their own."""
    above = levels[-1]
    if row.is_after_gap or "mark" in row.kinds or not _named(row, usual):
        return False
    beside = [c for c in row.filled if usual[c] not in FIGURES and row.cells[c] != above.cells[c]]
    if not beside and row.first == above.first and not row.has_figures:  # Names are merged down.
        return True
    unnamed = [c for c in row.filled if not any(level.cells[c] for level in levels)]
    if any(usual[column] in FIGURES for column in unnamed):
        return not beside or len(set(_named(row, usual))) > 1
    is_full = len(_named(row, usual)) == len(columns_of(usual, FIGURES)) or not beside
    return len(levels) == 1 and _repeats(above) and is_full and len(set(_named(row, usual))) > 1


def _is_the_corner(below: Sequence[Row], levels: Sequence[Row]) -> bool:
    """Pivot tables name their first column on a row of its own. Headings come in numbers."""
    lone = [row for row in below if row.filled == [0] and row is not below[-1]]
    is_unnamed = not any(level.cells[0] for level in levels)
    return is_unnamed and lone == below[:1] and bool(lone) and not below[1].indents


def _is_a_rule(row: Row) -> bool:
    return all(re.fullmatch(r"-*|:?[-=_]{2,}:?", cell) for cell in row.cells)


def _is_labels(row: Row, header: Row, usual: Sequence[str]) -> bool:
    """Units, questions or codes under the header. A record may have words for its figures too."""
    named = _named(row, usual)
    first = next((column for column, kind in enumerate(usual) if kind), 0)
    if _is_a_rule(row):
        return True
    if row.filled == [first] or not named or all(kind != "text" for kind in row.kinds):
        return False
    beside = [row.cells[column] for column in row.filled if usual[column] not in FIGURES]
    if all(cell[0] in "([{" or name_key(cell) == "unit" for cell in beside):
        return len(named) > 1 or bool(_UNIT.fullmatch(named[0])) or named[0][0] == "{"
    echoes = any(name_key(row.cells[c]) == name_key(header.cells[c]) for c in row.filled)
    are_words = not {"mark", "year"} & {*row.kinds}
    is_full = are_words and len(named) == len(columns_of(usual, FIGURES))
    return is_full and (echoes or (len(set(named)) > 2 and len(set(named)) == len(named)))
