"""Show what the data is taken to mean, so that the user can put it right."""

from functools import partial

from rich.console import RenderableType

from agent_ama.errors import AmaError
from agent_ama.meaning.data_model import DataModel, model_of
from agent_ama.sources.schema import Table
from agent_ama.support.text import counted
from agent_ama.terminal.commands.browse import pick
from agent_ama.terminal.session import Session
from agent_ama.terminal.tables import inert, plain_page
from agent_ama.wording.meanings import column_account, table_account

MAX_TABLES_AT_ONCE = 8
HOW_TO_CORRECT = (
    'If something is wrong, say so: "sku is a code", "stock is a balance", '
    '"revenue is quantity × price".'
)


def describe(session: Session, name: str = "") -> None:
    schema = session.screen.run(session.database.schema)
    tables = list(schema.offered)
    if name:
        tables = [schema.tables[pick(name.strip("\"'`"), [t.name for t in schema.tables], "table")]]
    if not 0 < len(tables) <= MAX_TABLES_AT_ONCE:
        raise AmaError("Name a table, as in /describe orders. /tables lists them.")
    model = model_of(session.screen.run(lambda: session.chat.profile()))
    for table in tables:
        session.screen.draw(
            *session.screen.run(partial(_account, model, table, session.screen.width))
        )
    session.screen.draw(inert(HOW_TO_CORRECT, "dim"))


def _account(model: DataModel, table: Table, width: int) -> list[RenderableType]:
    rows = []
    for column in table.columns:
        taken_for, why = column_account(model, table.name, column.name)
        about = "; ".join(filter(None, (column.comment, column.description)))
        rows.append((column.name, column.declared_type.lower() or "any", taken_for, why, about))
    names = ("column", "type", "taken for", "because", "about")
    shown = len(names) - (not any(row[-1] for row in rows))
    said = "; ".join(filter(None, (table.caption, table.comment)))
    return [
        f"{table.name} has {counted(len(rows), 'column')}. {said}".strip(),
        *table_account(model, table.name),
        "",
        *plain_page(names[:shown], [row[:shown] for row in rows], width),
    ]
