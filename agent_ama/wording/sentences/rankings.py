"""Rows that were picked for having the most or the least of something."""

from collections import defaultdict

from agent_ama.events import Row
from agent_ama.shape import Ranking
from agent_ama.support.text import listed, pluralised
from agent_ama.wording.sentences.result_words import MAX_NAMED, ResultWords, named

_NAMED_OF_MANY = 3


def top_rows(told: ResultWords, ranking: Ranking) -> str:
    """Empty if it is not plain what they were picked by."""
    by = ranking.field if ranking.position is None else told.fields[ranking.position]
    most = told.most(by, is_highest=ranking.is_descending)
    if not (most and told.naming) or told.shape.skipped or by.role not in ("figure", "period"):
        return ""
    if ranking.position in told.naming and by.role == "period":
        return ""  # The latest months are a series.
    if ranking.position is not None and told.rows[0][ranking.position] is None:
        return ""
    if ranking.within:
        return _in_each_group(told, ranking, most)
    if not told.rows[1:]:
        return _winner(told, ranking, most)
    names = [told.who(row, is_bare=True) for row in told.rows]
    if ranking.position is None and any(", " in name for name in names):
        names = [f"'{name}'" for name in names]  # No figure in brackets shows where each ends.
    names = [_with_its_figure(told, ranking, *one) for one in zip(told.rows, names, strict=True)]
    things = told.counted(told.result.total_rows, told.row_noun)
    if names[MAX_NAMED:]:
        verb = "are led by" if ranking.is_descending else "start with"
        return f"the {things} with {most} {verb} {named(names[:_NAMED_OF_MANY])}."
    return f"the {things} with {most} are {named(names)}."


def _winner(told: ResultWords, ranking: Ranking, most: str) -> str:
    (row,) = told.rows
    figure = "" if ranking.position is None else f": {told.value(row, ranking.position)}"
    if " that " in told.name(ranking.field) and not told.tied:
        _, end, name = most.split(" ", 2)
        return f"the {name} is {end} for {told.introduced(row)}{figure}."
    if not told.tied:
        is_over = told.fields[told.naming[0]].grain in ("year", "quarter", "month", "week", "day")
        return f"{told.introduced(row)} {'had' if is_over else 'has'} {most}{figure}."
    names = list(dict.fromkeys(told.who(one) for one in (row, *told.tied)))
    if names[MAX_NAMED:] or not names[1:]:
        return f"{told.who(row)} is one of several with {most}{figure}."
    return f"{named(names)} share {most}{figure}{' each' if figure else ''}."


def _with_its_figure(told: ResultWords, ranking: Ranking, row: Row, name: str) -> str:
    at = ranking.position
    return name if at is None or at in told.naming else f"{name} ({told.value(row, at)})"


def _in_each_group(told: ResultWords, ranking: Ranking, most: str) -> str:
    within = [(field.origins, field.grain) for field in ranking.within]
    groups = [at for at in told.keys if (told.fields[at].origins, told.fields[at].grain) in within]
    winners = [at for at in told.keys if at not in groups][:1]
    if len(groups) != len(within) or not winners:
        return ""
    names: dict[str, list[str]] = defaultdict(list)
    for row in told.rows:
        name = _with_its_figure(told, ranking, row, told.who(row, winners))
        names[told.who(row, groups)].append(name)
    every = {told.who(row, winners) for row in told.rows}
    kind, each = told.kind(winners[0]), listed([told.kind(at) for at in groups])
    is_one = ranking.kept == 1
    things = pluralised(kind) if is_one else told.counted(ranking.kept, kind)
    if len(every) == 1 and not told.result.rows_cut:
        return f"{every.pop()} has {most} in every {each}."
    pairs = [f"{listed(theirs)} in {group}" for group, theirs in names.items()]
    if len(told.rows) > MAX_NAMED + 1 or told.result.rows_cut:
        return f"these are the {things} with {most} in each {each}, such as {pairs[0]}."
    return f"by {each}, the {things} with {most} are {named(pairs)}."
