"""Keys that lead nowhere: rows that point at a row which is not there."""

from collections.abc import Iterator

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
            share = (fault.evidence.result.total_rows or 0) / scan.size
            # A link that fails for most rows was a wrong guess.
            if key in profile.schema.foreign_keys or share <= MAX_SHARE_IF_GUESSED:
                yield fault


def _orphans(scan: Scan, key: ForeignKey) -> Fault:
    names = listed(key.columns)
    filled = " AND ".join(f"TRIM({scan.text(name)}) <> ''" for name in key.columns)

    def said(found: Result) -> str:
        misspelt = [one for one in model_of(scan.profile).unmatched(key) if one.nearly]
        spellings = (
            f" {key.parent} spells '{one.value}' as '{one.nearly}'."
            for one in misspelt[:MAX_SPELLINGS]
        )
        return (
            f"{names} leads to nothing in {key.parent} in {rows(found)} "
            f"(such as {examples(found, key.columns[0])}).{''.join(spellings)}"
        )

    return scan.fault(
        f"Unknown {names}",
        scan.rows_where(f"{filled} AND {matches_nothing(scan.database, key, 't')}"),
        f"Rows whose {names} matches no {listed(key.parent_columns)} in {key.parent}",
        4,
        said,
    )
