"""The group of an answer that is unlike the others, as two sides to compare."""

import numpy as np
from sqlglot import exp

from agent_ama.analysis.drivers.choice import in_full
from agent_ama.analysis.drivers.comparison import Comparison
from agent_ama.analysis.drivers.dimensions import Sale
from agent_ama.analysis.drivers.fields import Fields
from agent_ama.analysis.drivers.sides import Side, Sides
from agent_ama.analysis.drivers.tables import figure_sql
from agent_ama.analysis.queries import equals, number, run, shown
from agent_ama.wording.phrase import capitalised

MAX_GROUPS = 1_000
FOR_THE_HIGHER = 1.25  # Of two that are about as odd, it has more of the figure.
ODD_IN_DEVIATIONS, MIN_ODDNESS, MIN_ROWS = 2, 0.2, 5


def odd_group(fields: Fields, key: exp.Expr) -> Sides | None:
    """The one that lies far from all the others, against those."""
    every, sql, database = Side("all", "1 = 1"), fields.expose(key), fields.database
    comparison = Comparison(fields, Sides(every, every), (), Sale("rows"), "")
    rows = comparison.units({"g": sql}, [every])
    query = f"SELECT g, {figure_sql(comparison)}, COUNT(*) FROM ({rows}) u GROUP BY g ORDER BY g"
    result, wanted = (
        run(database, query, "Looking at the groups", MAX_GROUPS),
        fields.subject.groups_shown([key]),
    )
    groups = [row for row in result.rows if None not in row]
    if len(groups) < 3 or result.rows_cut:
        return None
    figures, sizes = (np.array([number(row[at]) for row in groups]) for at in (1, 2))
    is_ratio = bool(comparison.measure.bottom)
    weights = sizes if is_ratio else np.ones(len(groups))
    pull = abs(figures - np.average(figures, weights=weights)) * np.sqrt(
        weights / (weights.sum() - weights)
    )
    pull *= np.where(figures > np.average(figures, weights=weights), FOR_THE_HIGHER, 1)
    is_eligible = [(not wanted or (g,) in wanted) and number(n) >= MIN_ROWS for g, _, n in groups]
    at = int(np.argmax(pull * is_eligible))
    others, their_weights = np.delete(figures, at), np.delete(weights, at)
    usual = np.average(others, weights=their_weights)
    spread = np.average((others - usual) ** 2, weights=their_weights) ** 0.5
    if not is_eligible[at] or abs(figures[at] - usual) <= max(
        ODD_IN_DEVIATIONS * spread, MIN_ODDNESS * abs(usual)
    ):
        return None
    own = in_full(Side(shown(groups[at][0]), equals(database, sql, groups[at][0])), key)
    name, test = own.name, own.condition
    rest = Side(f"the other {len(others):,}", f"NOT ({test})", pools=len(others))
    return Sides(
        rest,
        own,
        made_of=frozenset(fields.stored_in(key)),
        how=f"{capitalised(name)} against {rest.name}",
        pattern=f"{capitalised(name)} is unlike the rest.",
    )
