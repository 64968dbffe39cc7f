"""How the user settles a file that can be read in two ways: `--read [TABLE.]OPTION=VALUE`."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from agent_ama.errors import AmbiguityError, SourceError
from agent_ama.support.text import listed

CHOICES = {
    "dates": ("day-first", "month-first", "year-first"),
    "decimal": ("point", "comma"),
    "epoch": ("unix", "apple"),
    "totals": ("skip", "keep"),
    "hidden": ("include", "skip"),
}


def parse_options(given: Iterable[str]) -> dict[str, str]:
    options = {}
    for text in given:
        key, _, value = (part.strip().lower() for part in text.partition("="))
        name = key.rpartition(".")[2]
        if not _is_allowed(name, value):
            forms = [f"{option}={'|'.join(values)}" for option, values in CHOICES.items()]
            forms += ["header=N", "encoding=NAME"]
            raise SourceError(f"--read takes {listed(forms, 'or')}.")
        options[key] = value
    return options


def _is_allowed(name: str, value: str) -> bool:
    if name == "header":
        return value.isdecimal() and len(value) < 10
    return _is_encoding(value) if name == "encoding" else value in CHOICES.get(name, ())


def _is_encoding(name: str) -> bool:
    try:
        return isinstance("".encode(codecs.lookup(name).name), bytes)
    except LookupError:
        return False


@dataclass(frozen=True)
class Options:
    """The options as they apply to one table."""

    given: Mapping[str, str]
    table: str

    def get(self, name: str) -> str:
        return self.given.get(f"{self.table}.{name}", self.given.get(name, ""))

    def require(self, name: str, question: str, meanings: dict[str, str]) -> str:
        if (chosen := self.get(name)) in meanings:
            return chosen
        raise AmbiguityError(question, f"{self.table}.{name}", meanings)
