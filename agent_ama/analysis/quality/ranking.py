"""Findings in order of how much they would move the main figures."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite, sqrt

from agent_ama.analysis.gist import Gist
from agent_ama.analysis.quality.scan import Fault, Scan
from agent_ama.analysis.queries import double, number
from agent_ama.errors import QueryError
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.measures import Measure
from agent_ama.sources.worker import TooSlowError

# A wrong amount changes the total. A wrong date, key or group only moves a part of it elsewhere.
IN_THE_TOTAL, IN_A_SPLIT, ASIDE = 1, 0.3, 0.05


@dataclass(frozen=True)
class _Figure:
    """`size` is SQL for one row's part in the `total`, whatever its sign."""

    name: str
    columns: tuple[str, ...]
    size: str
    total: float


def ranked(faults: Sequence[tuple[Scan, Fault]], scans: Sequence[Scan]) -> list[tuple[str, Fault]]:
    """Each with the name of its table."""
    if not faults:
        return []
    model, sizes = model_of(scans[0].profile), {scan.name: scan.size for scan in scans}
    gist = Gist(model.profile.schema, sizes, model)
    main = _main_table(gist, scans)
    main_amount = gist.amount(main.meaning)
    # A tenth of the customers stand for about a tenth of the sales. A list on the side for none.
    feeding = {one.table.name for one in gist.around(main.meaning)}
    figures: dict[str, _Figure | None] = {}
    weighed = []
    for scan, fault in faults:
        share, figure = fault.lost or fault.count / scan.size, None
        with suppress(QueryError, TooSlowError):  # Its share of the rows will do.
            if scan.name not in figures:
                figures[scan.name] = _figure(scan, gist.amount(scan.meaning))
            figure = figures[scan.name]
            if figure and not fault.lost:
                share, fault = _weighed(scan, fault, figure)
        standing = 1 if scan.name in feeding else IN_A_SPLIT * sqrt(min(1, scan.size / main.size))
        amount = main_amount if scan.name in feeding else gist.amount(scan.meaning)
        weighed.append((share * _reach(scan, fault, amount) * standing, scan.name, fault))
    return [(table, fault) for _, table, fault in sorted(weighed, key=lambda one: -one[0])]


def _main_table(gist: Gist, scans: Sequence[Scan]) -> Scan:
    """A sheet of order lines is checked under its own name."""
    by_name = {scan.name: scan for scan in scans}
    names = (t.table.lines.flat if t.table.lines else t.table.name for t in gist.tables)
    return next((by_name[name] for name in names if name in by_name), scans[0])


def _figure(scan: Scan, amount: Measure | None) -> _Figure | None:
    """Of revenue whose prices are in another table, the quantity stands for it."""
    if not amount:
        return None
    columns = tuple(name for table, name in amount.columns if table == scan.name)
    if not set(columns) <= set(scan.meaning.kinds):
        return None
    numbers = [double(scan.database, scan.number(name)) for name in columns]
    is_whole = len(columns) == len(amount.columns)
    size = f"ABS({amount.formula.format(*numbers) if is_whole else numbers[0]})"
    total = number(scan.totals([f"SUM({size})"])[0])
    name = amount.name if is_whole else columns[0]
    return _Figure(name, columns, size, total) if total and isfinite(total) else None


def _weighed(scan: Scan, fault: Fault, figure: _Figure) -> tuple[float, Fault]:
    """The share of the figure that is at stake, and the finding with that in its account."""
    found = fault.evidence.result
    copies = "" if fault.columns else f" * ({scan.quote(found.columns[-1])} - 1)"
    (held,) = scan.totals([f"SUM({figure.size}{copies})"], f"({found.sql}) AS found")
    share = number(held) / figure.total
    if set(fault.columns) & set(figure.columns) and share < fault.count / scan.size:
        return fault.count / scan.size, fault  # What is missing is taken to be of the usual size.
    part = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    they = "The copies" if copies else "They"
    how = f"{fault.evidence.how}\n{they} hold {part} of all {figure.name}"
    return share, replace(fault, evidence=replace(fault.evidence, how=how))


def _reach(scan: Scan, fault: Fault, amount: Measure | None) -> float:
    meaning, columns = scan.meaning, set(fault.columns)
    totalled = [name for table, name in amount.columns if table == scan.name] if amount else []
    if fault.lost or not columns or columns.intersection(totalled):
        return IN_THE_TOTAL
    measures = meaning.main_measures or (() if amount else meaning.measures)
    main = {meaning.event_date, *meaning.groups, *measures}
    return IN_A_SPLIT if columns & main or any(map(meaning.is_key, columns)) else ASIDE
