"""Run every check on every table, within a budget, and put the worst findings first."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from agent_ama.analysis.first_look import counting_sql, sizes_in
from agent_ama.analysis.named_tables import table_named
from agent_ama.analysis.quality import (
    blanks,
    conflicts,
    dates,
    duplicates,
    extremes,
    orphans,
    placeholders,
    texts,
    unreadable,
)
from agent_ama.analysis.quality.offers import offers_for
from agent_ama.analysis.quality.ranking import ranked
from agent_ama.analysis.quality.remedies import next_steps
from agent_ama.analysis.quality.scan import QUERY_SECONDS, Fault, Scan
from agent_ama.errors import AmaError, QueryError
from agent_ama.events import Analysis, Answer, Evidence, Step
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.tables import own_tables
from agent_ama.profile.profiler import UNREAD, Profile
from agent_ama.sources.limits import Limits
from agent_ama.sources.schema import Schema, Table
from agent_ama.sources.worker import TooSlowError
from agent_ama.support.tasks import report
from agent_ama.support.text import counted, listed, shorten

BUDGET_SECONDS = 60
MAX_TABLES = 100
MAX_FINDINGS = 20
MAX_ROWS = {"duckdb": 5_000_000}
MAX_ROWS_ELSEWHERE = 500_000
# A value that one check names is left alone by those after it.
CHECKS: dict[str, Callable[[Scan], Iterator[Fault]]] = {
    "duplicate rows and keys": duplicates.find,
    "words among numbers and dates": unreadable.find,
    "blanks": blanks.find,
    "keys that lead nowhere": orphans.find,
    "impossible dates and gaps in time": dates.find,
    "placeholders": placeholders.among_numbers,
    "extreme values": extremes.find,
    "misspelt and odd values": texts.find,
    "conflicting values": conflicts.find,
}
_TOO_SLOW = f"it took too long (a query has {QUERY_SECONDS} seconds, and all have {BUDGET_SECONDS})"
_LOOKED_FOR = (
    "duplicate rows and keys, blanks and placeholders, names spelt several ways, odd, garbled "
    "and conflicting values, keys that lead nowhere, impossible dates, extreme values and gaps "
    "in time"
)


def quality(analysis: Analysis, profile: Profile) -> Answer:
    """Finding N has evidence N. The last evidence lists the tables."""
    deadline = time.monotonic() + BUDGET_SECONDS
    wanted = _tables(profile.schema, " ".join(analysis.arguments))
    most = MAX_ROWS.get(profile.database.dialect, MAX_ROWS_ELSEWHERE)
    report(Step("Counting rows"))
    sql = counting_sql(profile.database, wanted[:MAX_TABLES], most + 1)
    counts = profile.database.run(sql, Limits(QUERY_SECONDS, counting_seconds=0))
    sizes = sizes_in(counts)
    scans = _scans(profile, wanted, sizes, most, deadline)
    faults, notes, reached, has_failed = _examine(scans)
    missed = [t.name for t in wanted if sizes.get(t.name, 1) and t.name not in reached]
    notes += _why_missed(missed, scans)
    hints = ["/quality TABLE checks one table."] if missed and wanted[1:] else []
    if missed and not reached:
        raise AmaError(" ".join([*notes, *hints]))
    if sampled := [scan.name for scan in scans if scan.is_sample and scan.name in reached]:
        part = f"the first {most:,} rows of {listed(sampled)}"
        notes.insert(0, f"Only {part} were checked, and not for gaps in time.")
    if len(faults) > MAX_FINDINGS:
        notes.append(f"The {len(faults) - MAX_FINDINGS} least of the findings are not shown.")
    rows = counted(sum(scan.size for scan in scans if scan.name in reached), "row")
    where = counted(len(wanted) - len(missed), "table") if wanted[1:] else wanted[0].name
    if faults:
        lines = _account(faults, f"{where} ({rows})", name_tables=bool(wanted[1:]))
    elif has_failed or profile.unread.intersection(missed):
        lines = [f"The check of {where} ({rows}) is incomplete, so there may be faults in it."]
    else:
        verdict = "No faults found in what was checked of" if notes else "No faults found in"
        lines = [f"{verdict} {where} ({rows}).", f"I looked for {_LOOKED_FOR}."]
    notes += _often_blank(scans)
    if reached & profile.secrets.keys():
        notes.append("Columns that may hold passwords or other secrets were not examined.")
    how = f"The number of rows in each table{f', up to {most + 1:,}' if sampled else ''}"
    shown = faults[:MAX_FINDINGS]
    evidence = (*(fault.evidence for _, fault in shown), Evidence("Tables", counts, how))
    offers = offers_for(shown, profile)
    hints = [*next_steps(shown, offers.keys(), profile.schema), *hints]
    answer = Answer("", "answered", "\n".join(lines), evidence, tuple(notes), hints=tuple(hints))
    return answer.offering(offers.values())


def _tables(schema: Schema, given: str) -> list[Table]:
    if not given.strip("\"'` "):
        if not (tables := own_tables(schema)):
            raise AmaError("There are no tables to check.")
        return tables
    table = table_named(schema, given)
    if table.is_view:
        raise AmaError(f"{table.name} is a view. /quality checks the tables that it is made from.")
    return [table]


def _scans(
    profile: Profile, tables: Sequence[Table], sizes: Mapping[str, int], most: int, deadline: float
) -> list[Scan]:
    """For each table that has rows. Of more than `most`, only the first are read."""
    return [
        Scan(profile, model_of(profile).table(table.name), min(size, most), size > most, deadline)
        for table in tables
        if (size := sizes.get(table.name))
    ]


def _examine(scans: Sequence[Scan]) -> tuple[list[tuple[str, Fault]], list[str], set[str], bool]:
    """Each fault with its table, what could not be checked, the tables that were reached, and
    whether a query failed or was stopped."""
    faults, notes, reached, has_failed = [], [], set(), False
    # Smallest first, so that one huge table cannot use up the time of all the others.
    for position, scan in enumerate(sorted(scans, key=lambda scan: scan.size)):
        if time.monotonic() > scan.deadline or not _has_values(scan):
            continue
        reached.add(scan.name)
        failed: dict[str, list[str]] = defaultdict(list)
        for done, (kind, check) in enumerate(CHECKS.items(), position * len(CHECKS)):
            report(Step(f"Checking {scan.name} for {kind}", done, len(scans) * len(CHECKS)))
            try:
                real = (fault for fault in check(scan) if fault.count)
                for count, fault in enumerate(real, 1):
                    faults.append((scan, fault))
                    # Each costs a query of all columns, and each column may have one.
                    if scan.is_wide and count == MAX_FINDINGS:
                        failed[f"it stopped at {count} findings of a kind"].append(kind)
                        break
            except TooSlowError:
                failed[_TOO_SLOW].append(kind)
            except QueryError:
                failed["a query failed"].append(kind)
        has_failed |= bool(failed)
        notes += scan.notes
        notes += [
            f"{scan.name} was not fully checked for {', '.join(kinds)}: {why}."
            for why, kinds in failed.items()
        ]
    return ranked(faults, scans), notes, reached, has_failed


def _often_blank(scans: Sequence[Scan]) -> list[str]:
    columns = [
        f"{name}{f' in {scan.name}' if scans[1:] else ''} ({min(share, 0.99):.0%})"
        for scan in scans
        for name, share in scan.often_blank.items()
    ]
    return [f"Often blank, perhaps by design: {shorten(listed(columns), 300)}."] if columns else []


def _has_values(scan: Scan) -> bool:
    return bool(set(scan.meaning.kinds.values()) - {"unknown"})


def _why_missed(missed: Sequence[str], scans: Sequence[Scan]) -> list[str]:
    by_name, by_reason = {scan.name: scan for scan in scans}, defaultdict(list)
    for name in missed:
        if not (scan := by_name.get(name)):
            reason = f"only {MAX_TABLES} tables are checked at once"
        elif name in scan.profile.unread:
            reason = f"{UNREAD}. Start again, and try once more"
        elif not _has_values(scan):
            reason = "the first rows hold only blanks and secrets"
        else:
            reason = f"the {BUDGET_SECONDS} seconds ran out"
        by_reason[reason].append(name)
    return [
        f"Not checked: {shorten(listed(names), 300)}, as {r}." for r, names in by_reason.items()
    ]


def _account(faults: Sequence[tuple[str, Fault]], where: str, *, name_tables: bool) -> list[str]:
    order = ", worst first" if faults[1:] else ""
    return [
        f"{counted(len(faults), 'thing')} to look at in {where}{order}:",
        *(
            f"{number}. {f'{table}: ' if name_tables else ''}{fault.sentence}"
            for number, (table, fault) in enumerate(faults[:MAX_FINDINGS], 1)
        ),
    ]
