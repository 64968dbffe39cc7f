"""Save a file with a status line, asking before an earlier one is replaced."""

import os
from collections.abc import Callable
from pathlib import Path

from agent_ama.errors import AmaError
from agent_ama.outputs.saving import allow, refuse
from agent_ama.terminal.session import Session


def save_file(
    session: Session,
    path: Path,
    write: Callable[[Path], object],
    *,
    unasked: Callable[[Path], None] | None = None,
) -> None:
    """`write` fills a draft, and returns a few words on what it wrote.

    An earlier file goes if the user agrees. With `unasked`, it goes unless that raises.
    """
    session.saver.check_place(path)
    check_earlier = unasked or refuse
    if not unasked and os.path.lexists(path):
        question = f"{path} exists. Replace it?"
        if not (session.screen.interactive and session.screen.confirm(question)):
            raise AmaError(f"{path} exists, and was left as it is. Choose another name.")
        check_earlier = allow
    what = session.screen.run(lambda: session.saver.save(path, write, check_earlier))
    session.screen.draw(f"Saved {what} to {path.absolute()}")
