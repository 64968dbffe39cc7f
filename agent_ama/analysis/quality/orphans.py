"""Keys that lead nowhere: rows that point at a row which is not there."""

from collections.abc import Iterator
from dataclasses import replace

from agent_ama.analysis.quality.scan import Fault, Scan, examples, rows
from agent_ama.events import Result
from agent_ama.meaning.data_model import model_of
from agent_ama.meaning.links import matches_nothing
from agent_ama.sources.schema import ForeignKey
from agent_ama.support.text import listed

MAX_SHARE_IF_GUESSED = 0.5
MAX_SPELLINGS = 3


def find(scan: Scan) -> Iterator[Fault]:
    profile = scan.profile
    for key in profile.foreign_keys:
        secrets = profile.secrets.get(key.parent, ())
        is_open = {*key.columns} <= {*scan.meaning.kinds} and {*key.parent_columns}.isdisjoint(
            secrets
        )
        if key.table == scan.name and is_open:
            fault = _orphans(scan, key)
            # A link that fails for most rows was a wrong guess.
            is_declared = key in profile.schema.foreign_keys
            if is_declared or fault.count <= MAX_SHARE_IF_GUESSED * scan.size:
                yield fault


def _orphans(scan: Scan, key: ForeignKey) -> Fault:
    names = listed(key.columns)
    filled = " AND ".join(f"TRIM({scan.text(name)}) <> ''" for name in key.columns)

    unmatched = model_of(scan.profile).unmatched(key)
    meant = {str(one.value): one.nearly for one in unmatched if one.nearly}

    def said(found: Result) -> str:
        spellings = (
            f" {key.parent} spells '{value}' as '{meant[value]}'."
            for value in list(meant)[:MAX_SPELLINGS]
        )
        return (
            f"{names} leads to nothing in {key.parent} in {rows(found)} "
            f"(such as {examples(found, key.columns[0])}).{''.join(spellings)}"
        )

    fault = scan.fault(
        f"Unknown {names}",
        scan.rows_where(f"{filled} AND {matches_nothing(scan.database, key, 't')}"),
        f"Rows whose {names} matches no {listed(key.parent_columns)} in {key.parent}",
        key.columns,
        said,
    )
    return replace(fault, meant=meant)
