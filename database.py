"""Find the user's database and open it behind the read-only door."""

import difflib
import os
from collections.abc import Sequence
from pathlib import Path

from agent_ama.errors import SourceError
from agent_ama.settings import Settings
from agent_ama.sources.demo import demo_shop
from agent_ama.sources.door import Database
from agent_ama.sources.sqlite import SqliteEngine

DEFAULT_FILE = Path("northwind.db")


def initialize_database(sources: Sequence[str | Path], settings: Settings) -> Database:
    """With no source: `northwind.db` in the current folder, else the demo shop."""
    if len(sources) > 1:
        raise SourceError("Only one database can be open at a time. Pass --db once.")
    if sources or DEFAULT_FILE.exists():
        path = _existing_file(sources[0] if sources else DEFAULT_FILE)
        name = path.name
    else:
        path, name = demo_shop(settings.folder("demo")), "the demo shop"
    database = Database(name, SqliteEngine(path))
    try:
        database.schema()  # A file that is no database should fail now, not at the first question.
    except BaseException:
        database.close()
        raise
    return database


def _existing_file(source: str | Path) -> Path:
    if "://" in str(source):
        # The address is not repeated, since it may hold a password.
        raise SourceError("--db takes a SQLite file, not an address. Pass the file's path.")
    path = Path(os.path.expanduser(source))
    if os.path.isfile(path):
        return path
    if os.path.exists(path):
        raise SourceError(f"{path} is a folder or a device. Pass a SQLite file to --db.")
    near = _near_match(path)
    advice = f"Did you mean {near}?" if near else "Check the path after --db."
    raise SourceError(f"There is no file {path}. {advice}")


def _near_match(path: Path) -> Path | None:
    """The existing path that `path` is closest to; the slip may be in a folder's name."""
    if os.path.exists(path):
        return path
    folder = _near_match(path.parent) if path.parent != path else None
    try:
        names = {name.lower(): name for name in os.listdir(folder)} if folder else {}
    except OSError:
        return None
    close = difflib.get_close_matches(path.name.lower(), names, n=1)
    return folder / names[close[0]] if folder and close else None
