"""Findings in order of how much they would move the main figures."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite, sqrt

from agent_ama.analysis.quality.scan import Fault, Scan
from agent_ama.analysis.queries import double, number
from agent_ama.errors import QueryError
from agent_ama.meaning.data_model import model_of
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
    largest = max((scan.size for scan in scans), default=1)
    figures: dict[str, _Figure | None] = {}
    weighed = []
    for scan, fault in faults:
        share, figure = fault.lost or fault.count / scan.size, None
        with suppress(QueryError, TooSlowError):  # Its share of the rows will do.
            if scan.name not in figures:
                figures[scan.name] = _main_figure(scan)
            figure = figures[scan.name]
            if figure and not fault.lost:
                share, fault = _weighed(scan, fault, figure)
        # A short list on the side matters less than the table of sales.
        standing = 1 if figure else sqrt(scan.size / largest)
        weighed.append((share * _reach(scan, fault, figure) * standing, scan.name, fault))
    return [(table, fault) for _, table, fault in sorted(weighed, key=lambda one: -one[0])]


def _main_figure(scan: Scan) -> _Figure | None:
    """What the user has defined, or revenue, or else the table's amount."""
    own = {(scan.name, name) for name in scan.meaning.kinds}
    choices = [
        (measure.name, measure.formula, tuple(name for _, name in measure.columns))
        for measure in model_of(scan.profile).measures(scan.name)
        if (measure.note or measure.columns[1:]) and own.issuperset(measure.columns)
    ]
    choices += [(amount, "{0}", (amount,))] if (amount := scan.meaning.amount) else []
    for name, formula, columns in choices[:1]:
        size = f"ABS({formula.format(*(double(scan.database, scan.number(c)) for c in columns))})"
        if (total := number(scan.totals([f"SUM({size})"])[0])) and isfinite(total):
            return _Figure(name, columns, size, total)
    return None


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


def _reach(scan: Scan, fault: Fault, figure: _Figure | None) -> float:
    meaning, columns = scan.meaning, set(fault.columns)
    totalled = figure.columns if figure else meaning.main_measures or meaning.measures
    if fault.lost or not columns or columns.intersection(totalled):
        return IN_THE_TOTAL
    main = {meaning.event_date, *meaning.groups, *meaning.main_measures}
    return IN_A_SPLIT if columns & main or any(map(meaning.is_key, columns)) else ASIDE
