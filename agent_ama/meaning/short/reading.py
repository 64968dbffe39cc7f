"""What the answer shows beyond what was selected, and its order where none was asked for."""

from dataclasses import replace

from sqlglot import exp

from agent_ama.meaning.short.request import Request
from agent_ama.meaning.short.scope import ROWS, Scope, ref_of
from agent_ama.meaning.short.syntax import (
    ACROSS_GROUPS,
    IN_THEIR_OWN_ORDER,
    function_of,
    is_figure,
)
from agent_ama.meaning.short.things import with_names
from agent_ama.meaning.short.windows import (
    runs_over_time,
)


def for_reading(request: Request, scope: Scope, *, is_grouped: bool) -> Request:
    """With names for ids, the figure that it is ranked or picked by, and a natural order."""
    items = [key for key in (*request.within, *request.also_by) if key not in request.items]
    items = with_names([*items, *request.items], scope, is_grouped=is_grouped)
    if not any((ref := ref_of(item)) and ref[1] == ROWS for item in items):
        ranked = [key for key, _ in request.order[:1] if request.limit and not request.is_distinct]
        bases = [i.expressions[0] for i in items if function_of(i) in ACROSS_GROUPS]
        tested = [t.this for t in request.having if isinstance(t, exp.Binary) and is_figure(t.this)]
        has_figure = any(map(is_figure, items))
        at = next((n for n, item in enumerate(items) if is_figure(item)), len(items))
        items[at:at] = bases
        items = list(dict.fromkeys([*items, *ranked, *([] if has_figure else tested[:1])]))
    request = replace(request, items=items)
    if request.order or not (is_grouped and request.plain_items):
        return request
    figures = [item for item in items if is_figure(item)]
    if not figures or runs_over_time(*items) or any(_has_own_order(i, scope) for i in items):
        return replace(request, order=[(key, False) for key in request.plain_items])
    outer = [(key, False) for key in request.plain_items[:-1] if not _is_a_label(key, scope)]
    return replace(request, order=[*outer, (figures[0], True)])


def _is_a_label(key: exp.Expr, scope: Scope) -> bool:
    ref = ref_of(key)
    return ref is not None and ref[1] in scope.model.table(ref[0]).label


def _has_own_order(key: exp.Expr, scope: Scope) -> bool:
    ref = ref_of(key)
    is_a_period = ref and ref[1] != ROWS and scope.model.column(ref).role in ("date", "period")
    return bool(is_a_period) or function_of(key) in IN_THEIR_OWN_ORDER
