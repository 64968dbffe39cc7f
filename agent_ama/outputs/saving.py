"""Put a file where the user asked for it: whole or not at all, and never over their data."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TypeVar

from agent_ama.errors import AmaError
from agent_ama.settings import Settings
from agent_ama.sources.read_only import Database
from agent_ama.support.tasks import stop_if_cancelled
from agent_ama.support.text import fold, listed, written_words

T = TypeVar("T")
ABANDONED_SECONDS = 600
MAX_NAME_CHARACTERS = 100


def refuse(path: Path) -> None:
    raise AmaError(f"{path} appeared meanwhile, and was left as it is. Choose another name.")


def allow(path: Path) -> None:
    pass


@dataclass(frozen=True)
class Saver:
    """`inputs` are the documents and other files that were given beside the data."""

    settings: Settings
    database: Database
    inputs: Sequence[str | Path] = ()

    def check_place(self, path: Path) -> None:
        """Raises if nothing may be saved there, whoever agrees."""
        with explained(path):
            if not path.parent.is_dir():
                raise AmaError(f"There is no folder {path.parent}. Make it, or choose another.")
            if self._would_be_data(path):
                raise AmaError(f"{path} would become part of your data. Choose another folder.")
            if os.path.lexists(path):
                self._check_replaceable(path)

    def save(
        self, path: Path, write: Callable[[Path], T], check_earlier: Callable[[Path], None] = refuse
    ) -> T:
        """`write` fills a draft. An earlier file goes unless `check_earlier` raises."""
        self.check_place(path)
        drafts = self._drafts()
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

    def free_path(self, words: str, suffix: str) -> Path:
        """In the current folder. Only letters and digits of `words` are used: they may be data."""
        stem = "-".join(written_words(fold(words)))[:MAX_NAME_CHARACTERS]
        names = (f"{stem}-{n}{suffix}" if n > 1 else stem + suffix for n in count(1))
        return Path(next(name for name in names if not os.path.lexists(name)))

    def _protected(self) -> list[Path]:
        sources = [] if self.database.is_server else self.database.identity.split("\n")
        return [Path(name).expanduser() for name in (*sources, *self.inputs)]

    def _would_be_data(self, path: Path) -> bool:
        is_data = path.suffix.lower() in (".csv", ".xlsx", ".json")
        return is_data and any(path.parent.resolve() == p.resolve() for p in self._protected())

    def _check_replaceable(self, path: Path) -> None:
        if not path.is_file():
            raise AmaError(f"{path} is not a plain file. Choose another name.")
        is_a_picture = path.suffix in (".png", ".svg")
        for given in filter(Path.exists, (*self._protected(), self.settings.store_path)):
            is_inside = path.parent.resolve().is_relative_to(given.resolve())
            if path.samefile(given) or (is_inside and not is_a_picture):
                raise AmaError(
                    f"{path} is part of your data, which is never replaced. Choose another name."
                )

    def _drafts(self) -> Path | None:
        """Away from the user's folder, where a kill would leave one half written."""
        with suppress(AmaError, OSError):
            remove_abandoned_drafts(drafts := self.settings.folder("drafts"))
            return drafts if os.access(drafts, os.W_OK) else None
        return None


def as_path(name: str | Path) -> Path:
    """A name that was typed may be in quotes."""
    return Path(os.path.expanduser(name.strip().strip("\"'") if isinstance(name, str) else name))


def with_suffix(name: str | Path, suffixes: Sequence[str]) -> Path:
    if (path := as_path(name)).suffix.lower() not in suffixes:
        raise AmaError(f"End the file's name with {listed(suffixes, 'or')}.")
    return path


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


def remove_abandoned_drafts(drafts: Path) -> None:
    import psutil  # Too slow to import before the first prompt.

    for folder in drafts.glob("*-*"):
        owner = folder.name.partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder)
