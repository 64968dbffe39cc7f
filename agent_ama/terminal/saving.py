"""Put a file where the user asked for it: whole or not at all, and never over their data."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from agent_ama.errors import AmaError
from agent_ama.support.tasks import stop_if_cancelled
from agent_ama.terminal.session import Session

ABANDONED_SECONDS = 600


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
    check_place(session, path)
    check_earlier = unasked or _refuse
    if not unasked and os.path.lexists(path):
        question = f"{path} exists. Replace it?"
        if not (session.screen.interactive and session.screen.confirm(question)):
            raise AmaError(f"{path} exists, and was left as it is. Choose another name.")
        check_earlier = _allow
    what = session.screen.run(lambda: _write_then_move(session, path, write, check_earlier))
    session.screen.draw(f"Saved {what} to {path.absolute()}")


def _refuse(path: Path) -> None:
    raise AmaError(f"{path} appeared meanwhile, and was left as it is. Choose another name.")


def _allow(path: Path) -> None:
    pass


@contextmanager
def explained(path: Path) -> Generator[None]:
    """For trouble at the place that the user named."""
    try:
        yield
    except OSError as error:
        if isinstance(error, PermissionError):
            advice = (
                "If it is open in Excel or Word, close it. Otherwise choose a name and a folder "
                "that you may write to."
            )
        elif error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            advice = "Free some space, or choose another folder."
        else:
            advice = "Choose another name or folder."
        raise AmaError(f"Could not save {path} ({error.strerror or error}). {advice}") from None


def check_place(session: Session, path: Path) -> None:
    """Raises if nothing may be saved there, whoever agrees."""
    with explained(path):
        _check_place(session, path)


def _check_place(session: Session, path: Path) -> None:
    if not path.parent.is_dir():
        raise AmaError(f"There is no folder {path.parent}. Make it, or choose another.")
    is_data = path.suffix.lower() in (".csv", ".xlsx", ".json")
    if is_data and any(path.parent.resolve() == p.resolve() for p in session.protected_files()):
        raise AmaError(f"{path} would become part of your data. Choose another folder.")
    if not os.path.lexists(path):
        return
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


def _write_then_move(
    session: Session,
    path: Path,
    write: Callable[[Path], object],
    check_earlier: Callable[[Path], None],
) -> object:
    drafts = _drafts(session)
    try:
        with tempfile.TemporaryDirectory(prefix=f"{os.getpid()}-", dir=drafts) as folder:
            what = write(draft := Path(folder, "draft"))
            with explained(path):
                _put_in_place(draft, path, check_earlier)
    except OSError as error:
        raise AmaError(
            f"Could not save {path}, as its draft could not be written in "
            f"{drafts or tempfile.gettempdir()} ({error.strerror or error}). Free some space "
            "there, or set AMA_HOME to a folder on another disk."
        ) from None
    return what


def _put_in_place(draft: Path, path: Path, check_earlier: Callable[[Path], None]) -> None:
    """By way of a new file beside it, since a moved one would not take on the folder's access."""
    _remove_parts_left_in(path.parent)
    beside = path.with_name(f".agent-ama-{os.getpid()}.part")
    try:
        # Nobody may open it in the moment before it has the earlier file's access.
        beside.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        with draft.open("rb") as source, beside.open("wb") as target:
            shutil.copyfileobj(source, target)
            target.flush()
            os.fsync(target.fileno())
        if os.path.lexists(path):
            check_earlier(path)
            _copy_access(path, beside)
        stop_if_cancelled()
        beside.replace(path)
    finally:
        beside.unlink(missing_ok=True)


def _copy_access(earlier: Path, new: Path) -> None:
    """As far as this user and this file system allow."""
    if os.name == "posix":
        with suppress(OSError):
            os.chown(new, -1, earlier.stat().st_gid)
        with suppress(OSError):
            os.chown(new, earlier.stat().st_uid, -1)
    with suppress(OSError):
        shutil.copystat(earlier, new)  # Its mode, and on Linux its access list.
        os.utime(new)


def _remove_parts_left_in(folder: Path) -> None:
    """By a run that was killed. In a shared folder, a new one may be another computer's."""
    for part in folder.glob(".agent-ama-*.part"):
        with suppress(OSError):
            is_ours = part.name == f".agent-ama-{os.getpid()}.part"
            if is_ours or time.time() - part.stat().st_mtime > ABANDONED_SECONDS:
                part.unlink()


def _drafts(session: Session) -> Path | None:
    """Away from the user's folder, where a kill would leave one half written."""
    with suppress(AmaError, OSError):
        remove_abandoned_drafts(drafts := session.settings.folder("drafts"))
        return drafts if os.access(drafts, os.W_OK) else None
    return None


def remove_abandoned_drafts(drafts: Path) -> None:
    for folder in drafts.glob("*-*"):
        owner = folder.name.partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder)
