"""An answer's query taken apart: the rows that it reads, its figure, and what it groups by."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from agent_ama.analysis.drivers.measure import Measure, NoPartsError, condition_of, measure_of
from agent_ama.analysis.drivers.twin_queries import as_one_query
from agent_ama.errors import AmaError
from agent_ama.events import Cell, Result, Row
from agent_ama.meaning.scope import Scope, aggregates, is_star
from agent_ama.meaning.subqueries import bracketed, expanded, ungrouped
from agent_ama.sources.limits import Limits
from agent_ama.sources.query import Query, conjuncts
from agent_ama.sources.read_only import Database
from agent_ama.support.compare import same_rows
from agent_ama.support.text import name_key, words
from agent_ama.wording.describer import Describer
from agent_ama.wording.how import how

ASK_PLAINLY = 'Ask for one total, count or average, such as "sales by month", then try again.'
MAX_NAME_CHARACTERS = 60
Figure = tuple[str, exp.Expr]


class WholeAnswerError(AmaError):
    """An answer cannot be taken apart."""


def refusal(reason: str, step: str = ASK_PLAINLY) -> AmaError:
    return WholeAnswerError(f"I cannot take that answer apart: {reason}. {step}")


@dataclass(frozen=True)
class Subject:
    """`select` is the query that groups the rows, and may be changed: it is in a tree of its own.

    `columns` are figures that stand side by side, each the same total of other rows, by name and
    with the test that picks its rows. `others` name the figures that are not being explained.
    `is_narrowed` is whether the answer shows only some of its groups. `shown` then has its cells
    for each of the `keys` that it has a column for.
    """

    scope: Scope
    select: exp.Select
    name: str
    figure: exp.Expr
    measure: Measure
    keys: tuple[exp.Expr, ...]
    columns: tuple[tuple[str, exp.Expr], ...]
    others: tuple[str, ...]
    is_narrowed: bool
    shown: Mapping[exp.Expr, Sequence[Cell]] = field(default_factory=dict)

    def groups_shown(self, keys: Sequence[exp.Expr]) -> set[Row] | None:
        """The values of these keys in the answer's rows. None if it may show them all."""
        if not keys or not all(key in self.shown for key in keys):
            return None
        return set(zip(*(self.shown[key] for key in keys), strict=True)) or None

    def total_sql(self) -> str:
        """The figure over all rows, under the filters as they stand now."""
        exact = self.figure.this if isinstance(self.figure, exp.Round) else self.figure
        figure = exp.alias_(expanded(self.scope, exact), self.name, quoted=True)
        return ungrouped(self.scope, self.select, [figure]).sql(self.scope.query.dialect)

    def how(self) -> list[str]:
        plain = Query.parse(self.total_sql(), self.scope.query.schema, self.scope.query.dialect)
        return how(plain).splitlines() if plain else []

    def filters(self) -> list[str]:
        """A sentence for each."""
        return [f"{line.strip()}." for line in self.how() if line.strip().startswith("Only ")]


def subject_of(sql: str, words_given: Sequence[str], database: Database) -> tuple[Subject, str]:
    """Also gives what is left of the user's words, which may end with the name of a figure."""
    query = Query.parse(sql, database.schema(), database.dialect)
    query = query and as_one_query(query, database)
    top = query.tree.unnest() if query else None
    if not (query and isinstance(top, exp.Select)):
        raise refusal("it is not one plain query")
    if query.tree.find(exp.Rand, exp.TableSample):
        raise refusal("it picks rows at random")
    if not (query.survives_rendering() or _runs_the_same(query, database)):
        raise refusal("its query cannot be rewritten without changing it")
    scope = Scope(query)
    select, is_narrowed = _grouping_select(scope, top)
    if select.find(exp.Rollup, exp.Cube, exp.GroupingSets):
        raise refusal("it has subtotals among its rows")
    if where := select.args.get("where"):  # The outputs that it may name are about to go.
        select.set("where", expanded(scope, where))
    keys = tuple(scope.groups(select))
    shown = _shown(scope, top, keys, database.run(sql)) if is_narrowed else {}
    for division in (node for output in select.selects for node in output.find_all(exp.Div)):
        if division.find(exp.AggFunc):  # The parts are those of the exact quotient.
            division.set("typed", False)
    figures = list(_figures(scope, select, top))
    named, rest = _named_at_the_end(words_given, figures)
    figures = [*named, *(figure for figure in figures if figure not in named)]
    subject = _subject(scope, select, keys, figures, is_narrowed, 1 if named else len(figures))
    return replace(subject, shown=shown), " ".join(rest)


def _named_at_the_end(
    given: Sequence[str], figures: Sequence[Figure]
) -> tuple[list[Figure], Sequence[str]]:
    """The figures that the last words name, and the words before: "May June net sales"."""
    for start in range(len(given)):
        named = [f for f in figures if name_key(f[0]) == name_key(" ".join(given[start:]))]
        if named and not _side_by_side(figures):
            return named, given[:start]
    return [], given


def _shown(
    scope: Scope, top: exp.Select, keys: Sequence[exp.Expr], answer: Result
) -> dict[exp.Expr, Sequence[Cell]]:
    if answer.rows_cut:
        return {}
    found: dict[exp.Expr, Sequence[Cell]] = {}
    for position, name in enumerate(answer.columns):
        if top.is_star:
            (output := exp.column(name, quoted=True)).parent = top
        meaning = scope.query.source(output if top.is_star else top.selects[position])
        if meaning in keys:
            found[meaning] = [row[position] for row in answer.rows]
    return found


def _runs_the_same(query: Query, database: Database) -> bool:
    """If it does not run at all, neither will any part of it that is used and was changed."""
    again = database.probe(query.render(), Limits())
    return not again or same_rows(database.run(query.sql), again)


def _subject(
    scope: Scope,
    select: exp.Select,
    keys: tuple[exp.Expr, ...],
    figures: list[Figure],
    is_narrowed: bool,
    most_tried: int,
) -> Subject:
    if columns := _side_by_side(figures):
        measure = columns[0][2]
        total = exp.Sum(this=measure.top.value.copy())
        figure: exp.Expr = exp.Count(this=exp.Star()) if measure.is_count else total
        figure.parent = select  # So that its names can be looked up.
        tests = tuple((name, test) for name, test, _ in columns)
        name = _described(scope, figure)
        return Subject(scope, select, name, figure, measure, keys, tests, (), is_narrowed)
    reasons = []
    for name, figure in figures[:most_tried]:
        try:
            measure = measure_of(figure, scope)
        except NoPartsError as reason:
            reasons.append(f"{name} {reason}")
            continue
        if picked := condition_of(figure):  # The other rows would pass for sales of nothing.
            select.where(picked[0].copy(), copy=False)
            measure = picked[1]
        others = tuple(
            other for other, node in figures if other != name and _has_parts(scope, node)
        )
        return Subject(scope, select, name, figure, measure, keys, (), others, is_narrowed)
    raise refusal(reasons[0] if reasons else "it has no total, count or average")


def _has_parts(scope: Scope, figure: exp.Expr) -> bool:
    try:
        return bool(measure_of(figure, scope))
    except NoPartsError:
        return False


def _side_by_side(figures: Sequence[Figure]) -> list[tuple[str, exp.Expr, Measure]]:
    found = [(name, *picked) for name, node in figures if (picked := condition_of(node))]
    alike = [one for one in found if one[2] == found[0][2]]
    return alike if len({test for _, test, _ in alike}) == len(alike) > 1 else []


def _grouping_select(scope: Scope, select: exp.Select) -> tuple[exp.Select, bool]:
    """Queries above it may only sort, cut and compare its rows. Their filters are moved down."""
    is_narrowed = any(map(select.args.get, ("having", "limit", "offset", "qualify")))
    if aggregates(select):
        return select, is_narrowed and bool(select.args.get("group"))
    relations = scope.relations(select)
    grouped = [r for r in relations if r.subquery and r.subquery.find(exp.AggFunc)]
    if not grouped:
        raise refusal("it has no total, count or average")
    if (
        len(relations) == 2
        and isinstance(twin := relations[0].subquery, exp.Select)
        and twin is relations[1].subquery
    ):
        return _grouping_select(scope, twin)[0], True  # Each period beside the one before.
    if relations[1:] or not isinstance(relations[0].subquery, exp.Select):
        raise refusal("it puts the totals of one query beside the rows of another")
    inner, was_narrowed = _grouping_select(scope, relations[0].subquery)
    keys = scope.groups(inner)
    for term in conjuncts(select.args.get("where")):
        meanings = [scope.query.source(column) for column in term.find_all(exp.Column)]
        if term.find(exp.Query) or not all(any(m == key for key in keys) for m in meanings):
            is_narrowed = True
            continue
        moved = exp.paren(term)
        for column, meaning in zip(list(moved.find_all(exp.Column)), meanings, strict=True):
            column.replace(bracketed(meaning))
        inner.where(moved, copy=False)
    return inner, is_narrowed or was_narrowed


def _figures(scope: Scope, select: exp.Select, top: exp.Select) -> Iterator[Figure]:
    """First the one that the answer is sorted by, then those that it shows."""
    calls = aggregates(select)
    outputs = [o for o in select.selects if any(n is c for n in o.walk() for c in calls)]
    order = top.args.get("order")
    wanted = [key.this for key in order.expressions[:1]] if order else []
    wanted += [output for output in top.selects if not is_star(output)]
    meanings = [scope.query.source(node) for node in wanted]

    def place(output: exp.Expr) -> int:
        same = (n for n, meaning in enumerate(meanings) if meaning == output.unalias().unnest())
        return next(same, len(meanings))

    for output in sorted(outputs, key=place):
        is_named = len(output.alias) > 2
        yield words(output.alias) if is_named else _described(scope, output), output.unalias()


def _described(scope: Scope, figure: exp.Expr) -> str:
    node = figure.unalias()
    phrase = Describer(scope.query).value(node.this if isinstance(node, exp.Round) else node)
    return phrase.removeprefix("the ") if len(phrase) <= MAX_NAME_CHARACTERS else "total"
