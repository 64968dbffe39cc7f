"""The tables that the explanation rests on. Each is just what its query gives, and adds up."""

from collections.abc import Mapping, Sequence

from agent_ama.analysis.drivers.comparison import Comparison, Part
from agent_ama.analysis.drivers.dimensions import Dimension
from agent_ama.analysis.drivers.sides import Side
from agent_ama.analysis.queries import double, named_columns, shown, text
from agent_ama.events import Result
from agent_ama.wording.phrase import capitalised

MAX_PARTS = 6
REST, EVERYTHING = "Everything else", "All"
LOST_AFTER_PERIODS = 3


def _each_side(value: str, name: str) -> str:
    """`name`_a and `name`_b are its totals before and after."""
    return ", ".join(
        f"COALESCE(SUM(CASE WHEN side = {n} THEN {value} END), 0) AS {name}_{side}"
        for n, side in enumerate("ab")
    )


def figure_sql(comparison: Comparison, factor: str = "") -> str:
    if not comparison.measure.bottom:
        return f"COALESCE(SUM({factor}x), 0)"
    top, bottom = (double(comparison.database, f"SUM({factor}{name})") for name in "xw")
    return f"{top} / NULLIF({bottom}, 0)"


def _for_one(comparison: Comparison, total: str) -> str:
    """Of the periods or groups that a side pools."""
    before, after = (side.pools for side in comparison.sides.pair)
    return f"{double(comparison.database, total)} / CASE side WHEN 0 THEN {before} ELSE {after} END"


def totals(comparison: Comparison) -> Result:
    """The figure and its rows, for the earlier periods and then the two sides."""
    database, sides = comparison.database, (*comparison.sides.earlier, *comparison.sides.pair)
    names = " ".join(
        f"WHEN {n} THEN {database.literal(capitalised(s.name))}" for n, s in enumerate(sides)
    )
    figure = figure_sql(comparison)
    if comparison.sides.are_pooled and not comparison.measure.bottom:
        figure = _for_one(comparison, figure)
    columns = [
        (comparison.sides.unit or "group", f"CASE side {names} END"),
        ("counted" if comparison.measure.key else "rows", "COUNT(*)"),
        (comparison.fields.subject.name, figure),
    ]
    rest = f"({comparison.units({}, sides)}) u GROUP BY side ORDER BY side"
    return named_columns(comparison.database, "Adding up each side", columns, rest)


def parts(comparison: Comparison, leading: Dimension, causes: Sequence[Part]) -> Result:
    """The causes, then the largest other parts of the change, then the rest as one."""
    database, is_ratio = comparison.database, bool(comparison.measure.bottom)
    ranks = " ".join(f"WHEN {one.condition(database)} THEN {n}" for n, one in enumerate(causes))
    keys = {"v": leading.sql} | ({"cause": f"CASE {ranks} END"} if causes else {})
    value = "x"
    if comparison.sides.are_pooled and not is_ratio:
        value = _for_one(comparison, "x")
    sums = _each_side(value, "x") + (f", {_each_side('w', 'w')}" if is_ratio else "")
    groups = f"SELECT {', '.join(keys)}, {sums} FROM ({comparison.units(keys)}) u"
    groups += f" GROUP BY {', '.join(keys)}"
    effects = {"moved": "x_b - x_a"}
    if is_ratio:
        groups, effects = _with_shares(comparison, groups, ", ".join(keys))
    label, heading = text(database, "v"), leading.name
    if causes and causes[0].dimensions[1:]:
        heading = ", ".join(one.name for one in causes[0].dimensions)
        named = [f"WHEN cause = {n} THEN {database.literal(c.label)}" for n, c in enumerate(causes)]
        for first in dict.fromkeys(cause.values[0] for cause in causes):
            other = database.literal(f"{shown(first)}, the rest")
            named.append(
                f"WHEN {Part((_as(leading, 'v'),), (first,)).condition(database)} THEN {other}"
            )
        label = f"CASE {' '.join(named)} ELSE {label} END"
    order = f"{'COALESCE(cause, 9), ' if causes else ''}ABS({effects['moved']}) DESC, v IS NULL, v"
    outputs = ", ".join(f"{sql} AS {name}" for name, sql in effects.items())
    ranked = (
        f"SELECT g.*, {outputs}, {label} AS label, ROW_NUMBER() OVER (ORDER BY {order}) AS place "
        f"FROM ({groups}) g"
    )
    before, after = (side.name for side in comparison.sides.pair)
    columns = [(heading, f"CASE WHEN COUNT(*) = 1 THEN MIN(label) ELSE '{REST}' END")]
    if is_ratio:
        columns += [
            (before, "SUM(x_a) / NULLIF(SUM(w_a), 0)"),
            (after, "SUM(x_b) / NULLIF(SUM(w_b), 0)"),
            ("weight before, %", "100 * SUM(w_a / all_w_a)"),
            ("weight after, %", "100 * SUM(w_b / all_w_b)"),
            ("from mix", "SUM(mix)"),
            ("from rate", "SUM(moved - mix)"),
        ]
    else:
        columns += [(before, "SUM(x_a)"), (after, "SUM(x_b)")]
    rest = (
        f"({ranked}) h GROUP BY CASE WHEN place <= {MAX_PARTS} THEN place END ORDER BY MIN(place)"
    )
    return named_columns(
        comparison.database, "Adding up the parts", [*columns, ("change", "SUM(moved)")], rest
    )


def _as(dimension: Dimension, sql: str) -> Dimension:
    return Dimension(dimension.name, sql, dimension.size)


def _with_shares(comparison: Comparison, groups: str, keys: str) -> tuple[str, dict[str, str]]:
    """Mix is a part's change in weight, times how far its old rate lay from the old average."""
    names = ("x_a", "x_b", "w_a", "w_b")
    numbers = {name: double(comparison.database, name) for name in names}
    outputs = [f"{sql} AS {name}" for name, sql in numbers.items()]
    outputs += [f"SUM({sql}) OVER () AS all_{name}" for name, sql in numbers.items()]
    gained, average = "(w_b / all_w_b - w_a / all_w_a)", "all_x_a / all_w_a"
    rate = f"COALESCE(x_a / NULLIF(w_a, 0), x_b / NULLIF(w_b, 0), {average})"
    effects = {
        "moved": f"x_b / all_w_b - x_a / all_w_a - {gained} * {average}",
        "mix": f"{gained} * ({rate} - {average})",
    }
    return f"SELECT {keys}, {', '.join(outputs)} FROM ({groups}) s", effects


def _by_cause(
    comparison: Comparison, cause: Part | None, more: Mapping[str, str]
) -> tuple[str, str]:
    """The rows, where `part` is 0 for the cause; and the name of each part."""
    database = comparison.database
    if not cause:
        return comparison.units({"part": "0", **more}), f"'{EVERYTHING}'"
    part = f"CASE WHEN {cause.condition(database)} THEN 0 ELSE 1 END"
    name = f"CASE WHEN part = 0 THEN {database.literal(cause.label)} ELSE '{REST}' END"
    return comparison.units({"part": part, **more}), name


def number_and_size(comparison: Comparison, cause: Part | None) -> Result:
    """The change in the number of sales is priced at their old average size."""
    sale, (before, after) = comparison.sale, comparison.sides.pair
    rows, name = _by_cause(comparison, cause, {"sale": sale.key} if sale.key else {})
    counted = (
        "DISTINCT CASE WHEN side = {} THEN sale END"
        if sale.key
        else "CASE WHEN side = {} THEN 1 END"
    )
    counts = ", ".join(f"COUNT({counted.format(n)}) AS n_{side}" for n, side in enumerate("ab"))
    groups = f"SELECT part, {counts}, {_each_side('x', 'x')} FROM ({rows}) u GROUP BY part"
    number = (
        f"COALESCE((n_b - n_a) * {double(comparison.database, 'x_a')} / NULLIF(n_a, 0), x_b - x_a)"
    )
    columns = [
        ("part", name),
        (f"{sale.noun}, {before.name}", "n_a"),
        (f"{sale.noun}, {after.name}", "n_b"),
        ("from number", number),
        ("from size", f"x_b - x_a - {number}"),
        ("change", "x_b - x_a"),
    ]
    return named_columns(
        comparison.database, "Counting the sales", columns, f"({groups}) g ORDER BY g.part"
    )


def price_and_quantity(comparison: Comparison, cause: Part | None) -> Result:
    """Price is taken product by product, where there are products; what is left is their mix."""
    database, (before, after) = comparison.database, comparison.sides.pair
    product = next((one for one in comparison.dimensions if one.is_product), None)
    rows, name = _by_cause(comparison, cause, {"v": product.sql} if product else {})
    groups = f"SELECT part, {_each_side('x', 'x')}, {_each_side('q', 'q')} FROM ({rows}) u"
    groups += f" GROUP BY part{', v' if product else ''}"
    old_price = f"{double(database, 'x_a')} / NULLIF(q_a, 0)"
    price = f"SUM(CASE WHEN q_b <> 0 THEN COALESCE(x_b - q_b * {old_price}, 0) ELSE 0 END)"
    change = "SUM(x_b) - SUM(x_a)"
    units = f"SUM(q_b - q_a) * {double(database, 'SUM(x_a)')} / NULLIF(SUM(q_a), 0)"
    units = f"COALESCE({units}, {change})"
    columns = [
        ("part", name),
        (f"quantity, {before.name}", "SUM(q_a)"),
        (f"quantity, {after.name}", "SUM(q_b)"),
        ("from quantity", units),
        ("from price", price if product else f"{change} - {units}"),
        *([("from product mix", f"{change} - {units} - {price}")] if product else []),
        ("change", change),
    ]
    rest = f"({groups}) g GROUP BY g.part ORDER BY g.part"
    return named_columns(comparison.database, "Telling price from quantity", columns, rest)


def customers(comparison: Comparison, customer: Dimension) -> Result:
    """Between periods, "new" and "lost" go by all the rows that there are."""
    database, sides = comparison.database, comparison.sides
    before, after = sides.pair
    kinds = {
        "Not named": "v IS NULL",
        "Stayed" if sides.unit else "Both": "in_0 + in_1 = 2",
        f"Only {after.name}": "in_1 = 1",
        f"Only {before.name}": "in_0 = 1",
    }
    every = [before, after]
    if sides.spans and sides.extent and sides.spans[0] < sides.spans[1]:
        date, (start, end) = after.date, after.ends
        every += [Side("", f"{date} < '{start}'"), Side("", f"{date} >= '{end}'")]
        # Where many come back after a gap, a short silence is no loss.
        back, gone = (
            f"SUM({a} * (1 - {b})) OVER ()" for a, b in (("in_1 * in_2", "in_0"), ("in_0", "in_1"))
        )
        is_long = (
            sides.extent.last - sides.spans[1].last
        ).days >= LOST_AFTER_PERIODS * sides.spans[1].days
        kinds = dict(list(kinds.items())[:2]) | {
            "New": "in_1 = 1 AND in_2 = 0",
            "Came back": "in_1 = 1",
            "Lost": "in_0 = 1 AND in_3 = 0" + ("" if is_long else f" AND 4 * {back} < {gone}"),
            "Away": "in_0 = 1",
        }
    flags = ", ".join(
        f"MAX(CASE WHEN side = {n} THEN 1 ELSE 0 END) AS in_{n}" for n in range(len(every))
    )
    rows = comparison.units({"v": customer.sql}, every)
    groups = f"SELECT v, {flags}, {_each_side('x', 'x')} FROM ({rows}) u GROUP BY v"
    kind = " ".join(f"WHEN {test} THEN {n}" for n, test in enumerate(kinds.values()))
    sorted_out = f"SELECT g.*, CASE {kind} END AS kind FROM ({groups}) g WHERE in_0 + in_1 > 0"
    names = " ".join(f"WHEN {n} THEN {database.literal(name)}" for n, name in enumerate(kinds))
    columns = [
        (customer.name, f"CASE kind {names} END"),
        ("how many", "CASE WHEN kind > 0 THEN COUNT(*) END"),
        (before.name, "SUM(x_a)"),
        (after.name, "SUM(x_b)"),
        ("change", "SUM(x_b - x_a)"),
    ]
    rest = f"({sorted_out}) k GROUP BY kind ORDER BY CASE WHEN kind < 2 THEN 9 - kind ELSE kind END"
    return named_columns(comparison.database, "Telling new customers from old", columns, rest)
