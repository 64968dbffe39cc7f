"""Hold "only Peru" and "the only country" to the rows."""

import re
from collections.abc import Iterator

from agent_ama.checks.grounding.binding import Binding
from agent_ama.checks.grounding.clauses import NAME
from agent_ama.checks.grounding.counts import admits
from agent_ama.checks.grounding.directions import Verdict, movement_in
from agent_ama.checks.grounding.mentions import select
from agent_ama.checks.grounding.words import NOT


def only(binding: Binding) -> Iterator[Verdict]:
    clauses = binding.reading.clauses
    for found in re.finditer(rf"\bonly(?= (in |the )?{NAME})|\bthe only\b", clauses.text):
        holds = _is_alone(found.end(), binding)
        yield Verdict("only", found.start(), holds, "there are others, or there may be")


def _is_alone(position: int, binding: Binding) -> bool | None:
    reading, clauses = binding.reading, binding.reading.clauses
    statement = clauses.statement(position)
    subject = reading.mentions_in(statement) or reading.subject(position)
    if movement_in(reading, statement) and not any(f.bound for f in reading.figures_in(statement)):
        return None
    for table in reversed(reading.tables):
        own = set(select(table, subject)[0])
        if not any(m.key and table in m.rows and m.key not in table.filter_names for m in subject):
            continue
        if not own:
            continue
        rest = [row for row in range(len(table.rows)) if row not in own]
        bound = next((figure for figure in reading.figures_in(statement) if figure.bound), None)
        stated = binding.amounts.stated_in(statement)
        for measure in binding.amounts.measures(position, table) if rest else ():
            others = [measure.values.get(row, 0) for row in rest]
            if bound:
                return not any(admits(bound, n, measure.output.percent_scales) for n in others)
            if stated and stated[0].measure is measure:
                return stated[0].number not in others and table.is_whole
            if clauses.says(NOT, statement):
                return all(others) and table.is_whole
            if not any(others) or all(n > 0 for n in others) != (
                measure.values.get(min(own), 0) > 0
            ):
                return table.is_whole
        return not rest and table.is_whole
    return None
