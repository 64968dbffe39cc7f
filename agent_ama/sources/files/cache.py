"""The DuckDB copies of files, kept for as long as each file is unchanged and there is room."""

import hashlib
import os
import pickle
import shutil
import tempfile
from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from agent_ama.errors import SourceError
from agent_ama.events import Step
from agent_ama.sources.files.loaders import Loaders
from agent_ama.sources.schema import Schema
from agent_ama.support.tasks import report

MAX_BYTES = 5_000_000_000


@dataclass(frozen=True)
class Copy:
    original: Path
    path: Path
    schema: Schema


def stamp(path: Path) -> tuple[tuple[int, ...], ...]:
    """Differs once the file has changed. A database's latest rows may be in its log."""
    files = (path, Path(f"{path}-wal"), Path(f"{path}.wal"))
    found = [file.stat() for file in files if file.exists()]
    return tuple((s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in found if s.st_size)


@cache
def _reader_edition() -> str:
    """A copy made by other code may have been read differently."""
    here = Path(__file__).parent
    return _digest(
        [file.read_bytes() for file in sorted((*here.rglob("*.py"), here.parent / "schema.py"))]
    )


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _kept(original: Path, path: Path) -> Copy | None:
    with suppress(Exception):  # Missing or damaged, it is simply made again.
        size, schema = pickle.loads(path.with_suffix(".schema").read_bytes())
        if size == path.stat().st_size:
            path.with_suffix(".schema").touch()
            return Copy(original, path, schema)
    return None


class Cache:
    """`answers` given in a terminal are no part of a copy's name, so none is asked twice."""

    def __init__(
        self,
        folder: Path,
        options: Mapping[str, str],
        answers: Mapping[str, str],
        spared: Collection[Path] = (),
    ):
        self._spared = self._in_use = set(spared)
        self.folder = folder
        self._answers = answers
        self._options = options

    def copies_of(self, originals: Sequence[Path]) -> Generator[Copy | SourceError]:
        """For each file in turn, its copy or why there is none. Close it to stop early."""
        paths = {original: self._path_of(original) for original in originals}
        self._in_use = {*self._spared, *paths.values()}
        kept = {original: _kept(original, path) for original, path in paths.items()}
        waiting = [original for original in originals if not kept[original]]
        if not waiting:
            yield from filter(None, kept.values())
            return
        try:
            with ExitStack() as stack:
                drafts = Path(stack.enter_context(self._draft_folder()))
                loaders = Loaders(waiting, drafts, {**self._options, **self._answers})
                stack.callback(loaders.close)
                for original in originals:
                    yield kept[original] or self._load(original, paths[original], loaders)
        finally:
            self._make_room(self._in_use)

    def with_option(self, option: str, value: str) -> "Cache":
        """Its copies have other names, so none is taken for the file as it reads on its own."""
        return Cache(self.folder, {**self._options, option: value}, self._answers, self._in_use)

    def _path_of(self, original: Path) -> Path:
        edition = _digest((stamp(original), sorted(self._options.items()), _reader_edition()))
        return self.folder / f"{_digest(original)}-{edition}.duckdb"

    def derived_path(self, files: Sequence[Path], copies: Sequence[Copy]) -> Path:
        """Where to keep what is derived from these copies together. It goes with the first."""
        made = [(copy.path.name, stamp(copy.path)) for copy in copies]
        return copies[0].path.with_suffix(f".{_digest((files, made))}.derived")

    def _draft_folder(self) -> tempfile.TemporaryDirectory[str]:
        try:
            return tempfile.TemporaryDirectory(prefix=f"load-{os.getpid()}-", dir=self.folder)
        except OSError as error:
            raise self._no_room(error) from None

    def _no_room(self, error: OSError) -> SourceError:
        return SourceError(
            f"Cannot keep a working copy in {self.folder} ({error.strerror}). "
            "Free some space, or set AMA_HOME to another folder."
        )

    def _load(self, original: Path, path: Path, loaders: Loaders) -> Copy | SourceError:
        report(Step(f"Reading {original.name}"))
        try:
            with loaders.next_loaded() as (draft, schema):
                for outdated in self.folder.glob(f"{_digest(original)}-*"):
                    with suppress(OSError):
                        outdated.unlink()
                Path(draft, "copy.duckdb").replace(path)
                path.with_suffix(".schema").write_bytes(pickle.dumps((path.stat().st_size, schema)))
        except SourceError as error:
            return error
        except (EOFError, TimeoutError) as error:
            return SourceError(
                f"Reading {original.name} stopped ({error or 'memory may be short'}). "
                "Try a smaller file, or save it again as CSV."
            )
        except OSError as error:
            return self._no_room(error)
        return Copy(original, path, schema)

    def _make_room(self, in_use: Collection[Path]) -> None:
        """Drop what is oldest until the rest fits, and what ended programs left behind."""
        import psutil

        with suppress(OSError):
            room = MAX_BYTES
            for note in sorted(self.folder.glob("*.schema"), key=os.path.getmtime, reverse=True):
                copy = note.with_suffix(".duckdb")
                room -= copy.stat().st_size if copy.exists() else 0
                if room < 0 and copy not in in_use:
                    for file in self.folder.glob(f"{note.stem}.*"):
                        file.unlink()
            for left_behind in (*self.folder.glob("load-*"), *self.folder.glob("spill-*")):
                if not psutil.pid_exists(int(left_behind.name.split("-")[1])):
                    shutil.rmtree(left_behind)
