"""Put a file where the user asked for it: whole or not at all, and never over their data."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from agent_ama.errors import AmaError
from agent_ama.terminal.session import Session


def save_file(
    session: Session, path: Path, write: Callable[[Path], object], *, replace: bool = False
) -> None:
    """`write` fills a draft, and returns a few words on what it wrote."""
    try:
        may_replace = _may_replace(session, path, replace)
        what = session.screen.run(lambda: _write_then_move(session, path, write, may_replace))
    except OSError as error:
        raise AmaError(
            f"Could not save {path} ({error.strerror or error}). Free some space, or choose "
            "another folder."
        ) from None
    session.screen.draw(f"Saved {what} to {path.absolute()}")


def _may_replace(session: Session, path: Path, replace: bool) -> bool:
    if not path.parent.is_dir():
        raise AmaError(f"There is no folder {path.parent}. Make it, or choose another.")
    is_data = path.suffix.lower() in (".csv", ".xlsx", ".json")
    if is_data and any(path.parent.resolve() == p.resolve() for p in session.protected_files()):
        raise AmaError(f"{path} would become part of your data. Choose another folder.")
    if not os.path.lexists(path):
        return False
    if not path.is_file():
        raise AmaError(f"{path} is not a plain file. Choose another name.")
    for given in filter(Path.exists, (*session.protected_files(), session.settings.store_path)):
        inside = path.parent.resolve().is_relative_to(given.resolve()) and path.suffix not in (
            ".png",
            ".svg",
        )
        if path.samefile(given) or inside:
            raise AmaError(
                f"{path} is part of your data, which is never replaced. Choose another name."
            )
    if replace:
        return True
    if not (session.screen.interactive and session.screen.confirm(f"{path} exists. Replace it?")):
        raise AmaError(f"{path} exists, and was left as it is. Choose another name.")
    return True


def _write_then_move(
    session: Session, path: Path, write: Callable[[Path], object], may_replace: bool
) -> object:
    with tempfile.TemporaryDirectory(prefix=f"{os.getpid()}-", dir=_drafts(session)) as folder:
        what = write(draft := Path(folder, "draft"))
        with draft.open("rb+") as stream:
            os.fsync(stream.fileno())
        if not may_replace and os.path.lexists(path):
            raise AmaError(
                f"{path} appeared meanwhile, and was left as it is. Choose another name."
            )
        try:
            draft.replace(path)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            beside = path.with_name(f".{path.name}.{os.getpid()}.part")
            try:
                shutil.copyfile(draft, beside).replace(path)
            finally:
                beside.unlink(missing_ok=True)
    return what


def _drafts(session: Session) -> Path | None:
    """Away from the user's folder, so that even a kill leaves nothing half written there."""
    with suppress(AmaError, OSError, ValueError):
        drafts = session.settings.folder("drafts")
        for left_behind in drafts.iterdir():
            if not psutil.pid_exists(int(left_behind.name.partition("-")[0])):
                shutil.rmtree(left_behind)
        return drafts if os.access(drafts, os.W_OK) else None
    return None
