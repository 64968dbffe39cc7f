"""Say whose data this is, where the data itself does not."""

from agent_ama.errors import AmaError
from agent_ama.knowledge.kinship import Kinship
from agent_ama.outputs.saving import as_path
from agent_ama.terminal.inheriting import what_is_inherited
from agent_ama.terminal.session import Session


def inherit(session: Session, argument: str) -> None:
    library, store = session.library, session.store
    if argument.lower() == "none":
        related = library.others(Kinship.SAME) | library.others(Kinship.IN_DOUBT)
        for source in {*related.values()}:
            library.settle(source, is_same=False)
        session.screen.draw("What has been saved on other data no longer holds here.")
        return
    named = argument if "://" in argument else str(as_path(argument).resolve())
    sources = {one for one in store.shapes_of_others().values() if named in one.split("\n")}
    if not sources:
        raise AmaError(
            "No other data by that name has notes, saved questions or routines. Give the path of "
            "the file that they were saved on, or a server's address without its password."
        )
    for source in sources:
        library.settle(source, is_same=True)
    session.screen.draw(what_is_inherited(library) or "This data has all of that already.")
