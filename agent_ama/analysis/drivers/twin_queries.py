"""This year against last, where it is written as two queries side by side."""

from sqlglot import exp

from agent_ama.meaning.scope import aggregates
from agent_ama.sources.query import Query, conjuncts
from agent_ama.sources.read_only import Database
from agent_ama.wording.describer import Describer


def as_one_query(query: Query, database: Database) -> Query:
    """Two totals that differ only in their filters become one, by which filter a row passes.

    Any other query stays as it is.
    """
    top = query.tree.unnest()
    totals = [one for one in top.find_all(exp.Select) if one is not top and aggregates(one)]
    if len(totals) != 2 or not isinstance(top, exp.Select) or aggregates(top):
        return query
    first, second = totals
    one, other = (list(conjuncts(select.args.get("where"))) for select in totals)
    own = [[t for t in these if t not in those] for these, those in ((one, other), (other, one))]
    if not (all(own) and _are_alike(first, second)):
        return query
    rows = exp.Select(from_=first.args["from_"], joins=first.args.get("joins")).copy()
    for cte in (cte for cte in top.ctes if cte.this is not first and cte.this is not second):
        rows = rows.with_(cte.alias, cte.this.copy())
    rows = rows.where(*(term for term in one if term in other))
    tests = [exp.and_(*terms) for terms in own]
    overlap = database.probe(rows.select("1").where(*tests).limit(1).sql(query.dialect))
    if not overlap or overlap.rows:
        return query
    key = exp.case()
    for terms, test in zip(own, tests, strict=True):
        name = " and ".join(Describer(query).phrase(term).text for term in terms)
        key = key.when(test, exp.Literal.string(name))
    merged = rows.select(key.as_("side"), _figure(first)).where(exp.or_(*tests)).group_by("1")
    return Query.parse(merged.sql(query.dialect), query.schema, query.dialect) or query


def _figure(select: exp.Select) -> exp.Expr:
    return next((one.unalias() for one in select.selects if one.find(exp.AggFunc)), exp.null())


def _are_alike(first: exp.Select, second: exp.Select) -> bool:
    pair = first, second
    if any(one.args.get(part) for one in pair for part in ("having", "limit")):
        return False
    one, other = ((s.args.get("from_"), s.args.get("joins") or [], _figure(s)) for s in pair)
    return one == other
