"""A total of some of the files or sheets that together form one table."""

from collections.abc import Iterator

from agent_ama.checks.query_run import Finding
from agent_ama.checks.sql.context import CheckContext
from agent_ama.checks.sql.grain import aggregates
from agent_ama.support.text import listed


def only_some_parts(context: CheckContext) -> Iterator[Finding]:
    query = context.query
    if not any(map(aggregates, query.selects())):
        return
    read = [table.name for table in query.tables()]
    for name in dict.fromkeys(t.covered_by[0] for t in query.tables() if len(t.covered_by) == 1):
        whole = query.schema.table(name)
        parts = {part for c in whole.columns for part, _ in c.origins} if whole else set()
        some = [part for part in read if part in parts]
        if name not in read and len(some) < len(parts):
            which = listed(some) if len(some) <= 3 else f"{len(some)} of them"
            yield Finding(
                "note", f"The table {name} holds all {len(parts)} parts. This reads only {which}."
            )
