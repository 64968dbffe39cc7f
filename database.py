"""Find the user's data, be it files or a server, and open it read-only."""

import difflib
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from agent_ama.errors import SourceError
from agent_ama.knowledge.readings import Readings
from agent_ama.settings import Settings
from agent_ama.sources.address import Address
from agent_ama.sources.dialects import MYSQL, POSTGRES, SPARK
from agent_ama.sources.engine import Engine, sqlite_engine
from agent_ama.sources.files.cache import Cache
from agent_ama.sources.files.engine import FilesEngine
from agent_ama.sources.files.formats.kinds import kind_of
from agent_ama.sources.read_only import Database
from agent_ama.store.store import Store
from agent_ama.support.safe_text import without_secrets
from agent_ama.support.text import listed, shorten

DEFAULT_FILE = Path("northwind.db")
# For each scheme: its dialect, adapter, driver module, the package with that, and password setting.
_POSTGRES = (POSTGRES, "postgres:Postgres", "psycopg", "psycopg[binary]>=3.2,<4", "PGPASSWORD")
_MYSQL = (MYSQL, "mysql:MySql", "pymysql", "PyMySQL[rsa]>=1.2,<2", "MYSQL_PWD")
SERVERS = {
    "postgresql": _POSTGRES,
    "postgres": _POSTGRES,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "sc": (SPARK, "spark:Spark", "pyspark", "pyspark-client>=4,<4.1", ""),
}


def initialize_database(
    sources: Sequence[str | Path],
    settings: Settings,
    read: Mapping[str, str] | None = None,
    *,
    answers: Mapping[str, str] | None = None,
    tables: Sequence[str] = (),
    hide: Sequence[str] = (),
) -> Database:
    """With no source: `northwind.db` in the current folder, else the demo shop.

    `read` holds the options of `--read`. `answers` settle the AmbiguityErrors of earlier tries.
    """
    if any("://" in str(source) for source in sources):
        name, engine = _server(sources, settings)
        identity = name
    else:
        name, paths = _files(sources, settings)
        identity = "\n".join(sorted(str(path.resolve()) for path in paths))
        if len(paths) == 1 and paths[0].is_file() and kind_of(paths[0]) == "sqlite":
            engine = sqlite_engine(paths[0])
        else:
            cache = Cache(settings.folder("files"), read or {}, answers or {})
            engine = FilesEngine(paths, cache, Readings(Store(settings.store_path)).options)
    restriction = None
    if tables or hide:
        from agent_ama.sources.restriction import Restriction

        restriction = Restriction(tables, hide)
    database = Database(name, engine, identity=identity, restriction=restriction)
    try:
        database.schema()  # Unreadable data should fail now, not at the first question.
    except BaseException:
        database.close()
        raise
    return database


def _server(sources: Sequence[str | Path], settings: Settings) -> tuple[str, Engine]:
    if len(sources) > 1:
        raise SourceError("A server cannot be opened together with other data. Pass --db once.")
    scheme = str(sources[0]).partition("://")[0].partition("+")[0].strip().lower()
    scheme = scheme.removeprefix("jdbc:")
    if scheme not in SERVERS:
        raise SourceError(
            "An address must start with postgresql://, mysql:// or sc://. For a file, give a path."
        )
    dialect, adapter, module, package, password_setting = SERVERS[scheme]
    if not find_spec(module):
        raise SourceError(
            f"{dialect.title} needs a driver. Install it with: "
            f'{_python()} -m pip install "{package}"'
        )
    address = Address.parse(str(sources[0]))
    address = replace(address, password=address.password or settings.get(password_setting))
    return str(address), Engine(dialect, adapter, address)


def _python() -> str:
    """This very one: a bare `python` is another, unless the user has activated its environment."""
    return f'"{sys.executable}"' if " " in sys.executable else sys.executable


def _files(sources: Sequence[str | Path], settings: Settings) -> tuple[str, list[Path]]:
    if not sources and not DEFAULT_FILE.exists():
        from agent_ama.sources.demo import demo_shop

        return "the demo shop", [demo_shop(settings.folder("demo"))]
    paths = [_existing(source) for source in sources or [DEFAULT_FILE]]
    return shorten(listed([path.resolve().name for path in paths]), 100), paths


def _existing(source: str | Path) -> Path:
    path = Path(os.path.expanduser(source))
    if source and (os.path.isfile(path) or os.path.isdir(path)):
        return path
    if os.path.exists(path):
        raise SourceError(f"{source or 'An empty name'} is not a file. Pass a file or a folder.")
    near = _near_match(path)
    advice = f"Did you mean {near}?" if near else "Check the path."
    # An address with a slip in its :// ends up here, password and all.
    shown = (
        "at that address" if "@" in str(path) and ":" in str(path) else without_secrets(str(path))
    )
    raise SourceError(f"There is no file {shown}. {advice}")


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
