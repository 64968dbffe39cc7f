"""Show the rows of a file that are in no table, and those that stayed although in doubt."""

from agent_ama.sources.schema import Table
from agent_ama.support.text import counted
from agent_ama.terminal.commands.browse import pick
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import listing


def aside(session: Session, name: str = "") -> None:
    tables = list(session.screen.run(session.database.schema).tables)
    if name:
        tables = [tables[pick(name.strip("\"'`"), [table.name for table in tables], "table")]]
    for table in tables:
        if table.aside:
            heading = f"{table.name}: {counted(len(table.aside), 'row')} set aside or in doubt."
            session.screen.draw(heading, "", listing(_lines(table)))
    if not any(table.aside for table in tables):
        session.screen.draw(f"Nothing was set aside{f' from {tables[0].name}' if name else ''}.")


def _lines(table: Table) -> list[tuple[str, str]]:
    return [
        (
            f"{f'Row {row.number:,}' if row.number else 'At the end'}, {row.reason}",
            " | ".join(text for _, text in row.cells) or "(hidden)",
        )
        for row in table.aside
    ]
