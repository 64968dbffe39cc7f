"""Settings from the environment and `.env` files, and the folder where things are kept."""

import os
import re
from pathlib import Path

import platformdirs
from dotenv import dotenv_values, set_key

from agent_ama.errors import AmaError

_SECRET_NAME = re.compile(r"(?i)(KEY|PASSWORD|_PWD|TOKEN|SECRET)$")


class Settings:
    """The environment wins over `.env` in the current folder, which wins over a saved key."""

    def __init__(self) -> None:
        self._places = [{k: v for k, v in os.environ.items() if v}, _read_env_file(Path(".env"))]
        home = self.get("AMA_HOME") or platformdirs.user_data_dir("agent-ama", appauthor=False)
        self.home = Path(home).expanduser().absolute()
        self._places.append(_read_env_file(self.home / ".env"))

    @property
    def store_path(self) -> Path:
        return self.home / "store.db"

    def get(self, name: str) -> str:
        return next((place[name] for place in self._places if name in place), "").strip()

    def is_on(self, name: str) -> bool:
        return self.get(name).lower() in ("1", "true")

    def is_off(self, name: str) -> bool:
        return self.get(name).lower() in ("0", "false", "off", "no")

    def secrets(self) -> set[str]:
        """The values of all settings that are named like a key or a password."""
        settings = (item for place in self._places for item in place.items())
        return {value.strip() for name, value in settings if _SECRET_NAME.search(name)} - {""}

    def beside(self, anchor: str, name: str) -> str:
        """The value of `name` in the very place that sets `anchor`."""
        return next((p.get(name, "") for p in self._places if anchor in p), "").strip()

    def save(self, name: str, value: str) -> Path:
        path = self.folder() / ".env"
        path.touch(mode=0o600)
        set_key(path, name, value)
        self._places[-1][name] = value
        return path

    def folder(self, *names: str) -> Path:
        """A folder under AMA_HOME that only its owner can enter, made if need be."""
        try:
            for depth in range(len(names) + 1):
                self.home.joinpath(*names[:depth]).mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise AmaError(
                f"Cannot keep files in {self.home} ({error.strerror}). "
                "Set AMA_HOME to a folder that you can write to."
            ) from error
        return self.home.joinpath(*names)


def _read_env_file(path: Path) -> dict[str, str]:
    try:
        values = dotenv_values(path, encoding="utf-8-sig")
    except UnicodeError as error:
        raise AmaError(f"{path.absolute()} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise AmaError(f"Cannot read {path.absolute()}: {error.strerror}.") from error
    return {name: value for name, value in values.items() if value}
