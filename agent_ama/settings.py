"""Settings from the environment and `.env` files, and the folder where things are kept."""

import os
from pathlib import Path

import platformdirs
from dotenv import dotenv_values, set_key

from agent_ama.errors import AmaError


class Settings:
    """The environment wins over `.env` in the current folder, which wins over a saved key."""

    def __init__(self) -> None:
        self._values = _read_env_file(Path(".env")) | {k: v for k, v in os.environ.items() if v}
        home = self.get("AMA_HOME") or platformdirs.user_data_dir("agent-ama", appauthor=False)
        self.home = Path(home).expanduser().absolute()
        self._values = _read_env_file(self.home / ".env") | self._values

    def get(self, name: str) -> str:
        return self._values.get(name, "").strip()

    def save(self, name: str, value: str) -> Path:
        path = self.folder() / ".env"
        path.touch(mode=0o600)
        set_key(path, name, value)
        self._values[name] = value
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
