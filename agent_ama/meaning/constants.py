"""Numbers that were written into a query, and so are no figures from the data."""

from sqlglot import exp

from agent_ama.sources.query import Query
from agent_ama.support.text import NUMBER


def typed_figures(query: Query, position: int, row_count: int) -> tuple[float, ...]:
    """Those that the column at this position may simply pass on."""
    arms = [s for s in query.selects() if isinstance(s.parent, exp.SetOperation)]
    outputs = [
        query.definition(select.selects[position])
        for select in (query.tree, *arms)
        if position < len(select.selects)
    ]
    texts = {node.name for node in outputs if isinstance(node, exp.Literal)}
    if outputs and row_count == 1:
        # A count can well come out as the 0, 1 or 100 that its formula holds.
        inside = {n.name for n in outputs[0].find_all(exp.Literal) if len(n.name.strip("0.")) > 1}
        texts |= inside & _written_constants(query)
    return tuple(sorted(abs(float(text)) for text in texts if NUMBER.fullmatch(text)))


def _written_constants(query: Query) -> set[str]:
    """Literals that a select list could pass straight into the result."""
    return {
        literal.name
        for select in query.selects()
        for output in select.selects
        for literal in output.find_all(exp.Literal)
        if not literal.find_ancestor(exp.Predicate, exp.Round, exp.Limit, exp.Count)
    }
