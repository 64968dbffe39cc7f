"""Say in a few plain steps what a query did. It is read off the SQL alone.

Nothing that could change the rows is left out, but for a join along the only key between two
tables. An alias is only the model's word, so it labels a definition and never stands in for one.
"""

from sqlglot import exp

from agent_ama.meaning.scope import Scope, arms, is_star
from agent_ama.sources.query import Query
from agent_ama.support.faults import report_fault
from agent_ama.support.text import listed
from agent_ama.wording import aggregates, clauses, sorting
from agent_ama.wording.describer import Describer
from agent_ama.wording.names import output_name, rows_of
from agent_ama.wording.phrase import Binding, Phrase, capitalised

__all__ = ["Describer", "how"]

MAX_LINE_CHARACTERS = 90
MAX_UNLABELLED_CHARACTERS = 40


def how(query: Query, noun: str = "") -> str:
    """One step a line. The lines of a subquery are indented under the number of its step.

    `noun` is what the outermost query's rows are, where the data model knows.
    """
    try:
        lines = _lines(query, noun)
    except Exception as error:
        # sqlglot parses far more shapes than have words here, and the SQL is at least faithful.
        if not isinstance(error, RecursionError):
            report_fault(error)
        lines = [f"As this query says: {query.sql}"]
    return "\n".join("↵".join(line.splitlines()) for line in lines)


def _lines(query: Query, noun: str) -> list[str]:
    steps: list[exp.Expr] = []
    _gather(Scope(query), query.tree, steps, set())
    names = {id(step): f"step {number}" for number, step in enumerate(steps, 1)}
    describer = Describer(query, names)
    describer.names.noun = noun
    last = _step(describer, query.tree, is_last=True)
    if not steps:
        return last
    told = [(names[id(step)], _step(describer, step, is_last=False)) for step in steps]
    lines = []
    for heading, (first, *rest) in [*told, ("result", last)]:
        lines += [f"{capitalised(heading)}: {first}", *(f"  {line}" for line in rest)]
    return lines


def _gather(scope: Scope, node: exp.Expr, steps: list[exp.Expr], seen: set[int]) -> None:
    """The subqueries that get a step, each after those that it reads."""
    for child in node.iter_expressions():
        if isinstance(child, exp.With):
            continue  # A CTE is reached from where it is used.
        inner: exp.Expr = child
        if isinstance(child, exp.Table):
            _gather(scope, child, steps, seen)
            inner = scope.cte(child) or child
        if id(inner) not in seen:
            seen.add(id(inner))
            _gather(scope, inner, steps, seen)
            if isinstance(inner, exp.Select | exp.SetOperation) and _is_step(scope, inner):
                steps.append(inner)


def _is_step(scope: Scope, query: exp.Expr) -> bool:
    place = query.parent
    while isinstance(place, exp.Subquery):
        place = place.parent
    if isinstance(place, exp.CTE | exp.From | exp.Lateral):
        return True
    if isinstance(place, exp.Join):
        return any(node is query for node in place.this.walk())
    if not place or (isinstance(query, exp.SetOperation) and isinstance(place, exp.SetOperation)):
        return False
    own = {id(node) for node in query.walk()}
    owners = [scope.owner(column) for column in query.find_all(exp.Column)]
    if any(owner and id(owner.node) not in own for owner in owners):
        return False  # It is worked out for each row, so it belongs where that row is spoken of.
    is_long = len(arms(query)) > 1 or any(map(query.args.get, ("joins", "group", "limit")))
    return is_long or isinstance(place, exp.SetOperation)


def _step(describer: Describer, query: exp.Expr, *, is_last: bool) -> list[str]:
    inner = query.unnest()
    if isinstance(inner, exp.Select):
        lines = _select(describer, inner, is_last)
    elif isinstance(inner, exp.SetOperation):
        lines = [clauses.combination(describer, inner)]
    else:
        lines = [describer.sql(inner)]
    lines += clauses.afterwards(describer, inner)
    if inner is not query:
        lines += clauses.afterwards(describer, query)
    return [capitalised(line) for line in lines]


def _select(describer: Describer, select: exp.Select, is_last: bool) -> list[str]:
    keys = describer.scope.groups(select)
    shown, definitions = _outputs(describer, select, keys, is_last)
    opening = listed([*shown, *definitions] if shown and not keys else shown)
    if keys:
        each = listed(list(dict.fromkeys(_group(describer, select, key) for key in keys)))
        opening = f"for each {each}: {opening}" if shown else f"one row for each {each}"
    first, *joins = clauses.sources(describer, select) or [""]
    lines = [opening] if opening else []
    lines += [_definition(label, text) for label, text in definitions.items()]
    fits = len(lines) == 1 and len(f"{lines[0]}, from {first}") <= MAX_LINE_CHARACTERS
    if first and fits and not definitions and not select.args.get("joins"):
        if f"the number of {rows_of(first)}" not in shown:
            lines[0] += f", from {first}"
    elif first:
        lines += [f"from {first}", *joins]
    filters = clauses.filters(describer, select)
    if len(" and ".join(filters)) <= MAX_LINE_CHARACTERS:
        filters = [" and ".join(filters)] if filters else []
    return lines + [f"{'and' if n else 'only'} where {text}" for n, text in enumerate(filters)]


def _outputs(
    describer: Describer, select: exp.Select, keys: list[exp.Expr], is_last: bool
) -> tuple[list[str], dict[str, str]]:
    """Those to list, which leaves out the keys, and by label those that take a line to explain."""
    shown: list[str] = []
    definitions: dict[str, str] = {}
    for output in select.selects:
        node, name = describer.resolved(output), output_name(output)
        text = aggregates.definition(describer, node)
        is_key = node in keys and not describer.names.identified(node)
        is_column = isinstance(node, exp.Column) or is_star(node)
        own_name = describer.names.bare(node) if is_column else describer.value(node)
        is_renamed = not is_last and name not in ("", own_name)
        if is_column or (_needs_no_label(describer, output, text) and not (is_key and is_renamed)):
            if is_renamed:
                shown.append(f"{text} (as {name})")
            elif not is_key:
                shown.append(text)
            continue
        label = name
        if not name or name in definitions or f"“{name}”" in definitions:
            label = f"column {(output.index or 0) + 1}"
        if describer.names.is_taken(label, node) or len(label) < 3:
            label = f"“{label}”"
        definitions[label] = text
        if not isinstance(node, exp.Literal):
            describer.define(node, label)
    return shown, definitions


def _needs_no_label(describer: Describer, output: exp.Expr, definition: str) -> bool:
    phrase = describer.phrase(output)
    if output_name(output):
        is_short = len(phrase.text) <= MAX_UNLABELLED_CHARACTERS
        return is_short and phrase == Phrase(definition)
    is_alone = output.parent is not None and len(output.parent.expressions) == 1
    return is_alone or (phrase.text == definition and phrase.binding >= Binding.SUFFIX)


def _definition(label: str, text: str) -> str:
    echoes = label.split()[-1] in text.split()[:3]
    return f"{label}: {text}" if echoes else f"{label} is {text}"


def _group(describer: Describer, select: exp.Select, key: exp.Expr) -> str:
    text = sorting.group(describer, key)
    is_shown = any(is_star(o) or describer.resolved(o) == key for o in select.selects)
    if is_shown or describer.names.identified(key) or isinstance(key, exp.Rollup):
        return text
    return f"{text} (not shown)"
