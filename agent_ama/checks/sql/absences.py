"""Names that seem to be missing from a list, which has them in another spelling."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import conditions, owners
from agent_ama.checks.sql.join_edits import column_of
from agent_ama.checks.sql.lost_records import link_between
from agent_ama.corrections import ColumnRef, DifferentValues
from agent_ama.meaning.rows import only_tested
from agent_ama.meaning.scope import Scope
from agent_ama.sources.query import Query, Relation, conjuncts, within
from agent_ama.support.text import fold, listed

_MAX_NAMED = 3
_MAX_RESPELT = 200
# A1.1 is not A11, nor C++ C, nor blood group A+ A-.
_TELLING = re.compile(r"\d+|[+#%<>]|-(?!\w)|(?<!\S)-")


@dataclass(frozen=True)
class _Absence:
    """Rows are kept if their `own` value is not among the `other` values, which `listing` gives."""

    own: exp.Expr
    other: exp.Expr
    listing: exp.Select


def false_absences(context: CheckContext) -> Iterator[Finding]:
    """'Pate, Brian  E.' has not left, as this year's list has 'Pate, Brian E.'."""
    context = _with_using_written_out(context)
    for absence in _absences(context):
        own, other = context.ref(absence.own), context.ref(absence.other)
        kinds = {context.profile.column(ref).kind for ref in (own, other)}
        if not (own and other) or kinds != {"text"} or _is_told_as_lost(context, own, other):
            continue
        if not (respelt := _respelt(context, own, absence.listing)):
            continue
        meant = _as_listed(context, absence.own, respelt)
        if absence.own.arg_key == "expressions":  # An output keeps its heading.
            meant += f" AS {context.text(absence.own.this)}"
        rival = context.rival_with([(absence.own, meant)])
        if effect := context.effect(rival):
            yield Finding(
                "doubt",
                f"A {context.words(absence.own)} that differs only in spacing, capitals, "
                f"accents or punctuation counts as missing{_examples(context, respelt)}, "
                f"which {effect}.",
                rival=rival,
            )


def _with_using_written_out(context: CheckContext) -> CheckContext:
    """Only between two tables, where the name can be of no third."""
    joins = [j for j in context.query.tree.find_all(exp.Join) if j.args.get("using")]
    joins = [join for join in joins if join.side == "LEFT" or join.kind == "ANTI"]
    if not (joins and context.is_editable):
        return context
    draft = context.draft()
    for join in map(draft.twin, joins):
        select = join.parent_select
        if not select or len(relations := draft.query.relations(select)) != 2:
            continue
        names = [name.name for name in join.args["using"]]
        for column in list(within(select, exp.Column)):
            if not column.table and column.name.lower() in map(str.lower, names):
                column.replace(column_of(draft, relations[0], column.name))
        pairs = ([column_of(draft, relation, name) for relation in relations] for name in names)
        join.set("on", exp.and_(*(one.eq(other) for one, other in pairs)))
        join.set("using", None)
    query = Query.parse(draft.query.render(), context.query.schema, context.query.dialect)
    is_the_same = query and not any(select.is_star for select in query.selects())
    return replace(context, query=query) if query and is_the_same else context


def _absences(context: CheckContext) -> Iterator[_Absence]:
    tree = context.query.tree
    for negation in tree.find_all(exp.Not):
        test = negation.this.unnest()
        inner = test.args.get("query") if isinstance(test, exp.In) else None
        if inner and isinstance(listing := inner.unnest(), exp.Select):
            yield _Absence(test.this, listing.selects[0].unalias(), listing.copy())
        elif isinstance(test, exp.Exists) and isinstance(inner := test.this.unnest(), exp.Select):
            yield from _by_equality(context, context.query.relations(inner), conditions(inner))
    for difference in tree.find_all(exp.Except):
        left, right = difference.this.unnest(), difference.expression.unnest()
        if isinstance(left, exp.Select) and isinstance(right, exp.Select) and not left.selects[1:]:
            yield _Absence(left.selects[0].unalias(), right.selects[0].unalias(), right.copy())
    scope = Scope(context.query)
    for select in context.query.selects():
        for relation, (must_match, _) in only_tested(scope, select).items():
            if not must_match and (join := relation.node.parent):
                yield from _by_equality(context, [relation], conjuncts(join.args.get("on")))


def _by_equality(
    context: CheckContext, inside: list[Relation], terms: list[exp.Expr]
) -> Iterator[_Absence]:
    def is_inside(node: exp.Expr) -> bool:
        used = owners(context.query, node.find_all(exp.Column))
        return all(any(one.node is relation.node for relation in inside) for one in used)

    for term in terms if inside else ():
        if isinstance(term, exp.EQ) and is_inside(term.this) != is_inside(term.expression):
            own, other = sorted((term.this, term.expression), key=is_inside)
            listing = exp.select(other.copy()).from_(inside[0].node.copy())
            listing.set("joins", [exp.Join(this=r.node.copy(), kind="CROSS") for r in inside[1:]])
            yield _Absence(own, other, listing.where(*(t.copy() for t in terms if is_inside(t))))


def _is_told_as_lost(context: CheckContext, own: ColumnRef, other: ColumnRef) -> bool:
    link = link_between(context, own, other) or link_between(context, other, own)
    return link is not None and any(key.nearly for key in context.model.unmatched(link))


def _respelt(context: CheckContext, own: ColumnRef, listing: exp.Select) -> dict[str, str]:
    """Each value that the list lacks, with the way that the list spells it."""
    table, column = map(context.database.quote, own)
    theirs = context.probe(listing if listing.args.get("limit") else listing.distinct())
    ours = context.prober(f"SELECT DISTINCT {column} FROM {table}") if theirs else None
    if not (ours and theirs):
        return {}
    own_texts, known = ({r[0] for r in one.rows if isinstance(r[0], str)} for one in (ours, theirs))
    spellings = {_bare(text): text for text in sorted(known) if fold(text)}
    apart = {said.values for said in context.model.corrections.every(DifferentValues)}
    pairs = [(text, spellings.get(_bare(text))) for text in sorted(own_texts - known)]
    alike = [(text, twin) for text, twin in pairs if twin and frozenset((text, twin)) not in apart]
    return dict(alike[:_MAX_RESPELT])


def _bare(text: str) -> tuple[str, ...]:
    return (fold(text).replace(" ", ""), *_TELLING.findall(text))


def _as_listed(context: CheckContext, own: exp.Expr, respelt: dict[str, str]) -> str:
    literal, column = context.database.literal, context.text(own)
    cases = " ".join(f"WHEN {literal(text)} THEN {literal(twin)}" for text, twin in respelt.items())
    return f"CASE {column} {cases} ELSE {column} END"


def _examples(context: CheckContext, respelt: dict[str, str]) -> str:
    shown = {cell for row in context.result.rows for cell in row} if context.result else set()
    texts = [text for text in respelt if text in shown] or list(respelt)
    pairs = [f"'{text}' beside '{respelt[text]}'" for text in texts[:_MAX_NAMED]]
    return "" if context.reads_secrets else f" (such as {listed(pairs)})"
