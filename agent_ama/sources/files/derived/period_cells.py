"""The columns that say which period a row is of, where only a name said so before."""

from datetime import date

from agent_ama.sources.dialects import literal
from agent_ama.vocabulary.periods_in_names import PeriodInName


def cells_of(period: PeriodInName) -> dict[str, str]:
    """Each column with its SQL."""
    if period.unit == "year":
        return {"year": literal(period.label or period.year)}
    if period.unit == "quarter":
        quarter = {"quarter": literal(f"Q{period.number}")}
        return {"year": str(period.year)} | quarter if period.year else quarter
    first = date(period.year or 2000, period.number, period.day or 1)
    if period.year:
        return {period.unit: f"DATE '{first}'"}
    return {"month": literal(f"{first:%b}"), "month_number": str(period.number)}
