"""The user's corrections of how a file is read, which also hold for its later editions."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from agent_ama.errors import StoreError
from agent_ama.sources.files.editions import are_editions
from agent_ama.sources.files.options import REMEMBERED
from agent_ama.store.store import Store

FORMAT = 1


@dataclass(frozen=True)
class Reading:
    """Options for the whole `file`, and for each of its `sheets` by name, with none for most."""

    file: Mapping[str, str] = field(default_factory=dict)
    sheets: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @property
    def options(self) -> dict[str, str]:
        if not any(self.sheets.values()):
            return dict(self.file)
        return {**self.file, REMEMBERED: json.dumps(self.sheets)}


class Readings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, files: Sequence[Path]) -> dict[Path, Reading]:
        """Each file's own, or else the newest of its editions'."""
        kept = {}
        for path, text in self._store.readings():
            fields = json.loads(text)
            if fields.pop("format") == FORMAT:
                kept[path] = Reading(**fields)
        found = {}
        for file in files if kept else ():
            own = str(file.resolve())
            if editions := [path for path in kept if are_editions(path, own)]:
                found[file] = kept[own if own in kept else editions[-1]]
        return found

    def options(self, files: Sequence[Path]) -> dict[Path, dict[str, str]]:
        with suppress(StoreError):  # The first turn will say what is wrong with the store.
            return {file: each.options for file, each in self.of(files).items()}
        return {}

    def keep(self, file: Path, reading: Reading) -> None:
        text = json.dumps({"format": FORMAT, **asdict(reading)})
        self._store.keep_reading(str(file.resolve()), text)

    def restorer(self, file: Path) -> Callable[[], None]:
        """Call what it returns to put this file's own corrections back as they are now."""
        path = str(file.resolve())
        if text := dict(self._store.readings()).get(path):
            return partial(self._store.keep_reading, path, text)
        return partial(self._store.drop_reading, path)
