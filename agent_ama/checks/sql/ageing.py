"""Days that are counted to today, on data that ended long ago."""

from collections.abc import Iterator
from datetime import date, timedelta

from sqlglot import exp

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.corrections import AsOf
from agent_ama.events import Offer
from agent_ama.meaning.data_end import last_day
from agent_ama.meaning.date_parts import called, is_today
from agent_ama.vocabulary.calendar import spelt

LONG_AGO = timedelta(days=31)


def counted_to_today(context: CheckContext) -> Iterator[Finding]:
    """On an export of last June, every open invoice is months overdue."""
    tree, today = context.query.tree, date.today()
    # A model is told the date, and may write it out.
    written = [text for text in tree.find_all(exp.Literal) if text.name == str(today)]
    reads_the_clock = any(is_today(node) or called(node) == "age" for node in tree.walk())
    if context.model.corrections.as_of or not (written or reads_the_clock):
        return
    end = last_day(context.profile, context.query.tables())
    if not end or today - end <= LONG_AGO:
        return
    then = context.rival_with((text, f"'{end}'") for text in written)
    if effect := context.effect(then or context.if_told(AsOf("", end, end))):
        day = max(end, last_day(context.profile) or end)
        then = context.rival_with((text, f"'{day}'") for text in written)
        label = f"Take {spelt(day)} for today, for this export"
        yield Finding(
            "note",
            f"The data ends on {spelt(end)}, but this counts up to today, which {effect}.",
            offers=(Offer(label, f"this export is as of {spelt(day)}", then or ""),),
        )
