"""The failures that the core raises. Each message is written for the user, ready to show."""

from typing import Literal


class AmaError(Exception):
    """Something failed; the message names the cause and the next step."""


class QueryError(AmaError):
    """The database rejected a query. Another query may work."""


class ShortQueryError(QueryError):
    """A short query cannot be turned into SQL."""


class UnknownNameError(ShortQueryError):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name

    def __str__(self) -> str:
        return f'Your data has nothing called "{self.name}". /tables shows what it has.'


class WriteRefusedError(QueryError):
    """The statement would do more than read."""


class SourceError(AmaError):
    """The data cannot be read at all just now, so rewriting the query would not help."""


class AmbiguityError(SourceError):
    """A file can be read in two ways. `choices` maps each value of `option` to its meaning."""

    def __init__(self, question: str, option: str, choices: dict[str, str]) -> None:
        super().__init__(question, option, choices)
        self.question, self.option, self.choices = question, option, choices

    def __str__(self) -> str:
        ways = " or ".join(f"--read {self.option}={c} ({what})" for c, what in self.choices.items())
        return f"{self.question} Start again with {ways}."


class StoreError(AmaError):
    """Conversations, notes and saved questions cannot be read or kept just now."""


class ModelError(AmaError):
    """The model could not be fetched, started or reached."""


class ServiceError(ModelError):
    """A hosted model was never reached. `part` says what stood in the way."""

    def __init__(self, message: str, part: Literal["connection", "key"]) -> None:
        super().__init__(message, part)
        self.part = part

    def __str__(self) -> str:
        return str(self.args[0])


class NoToolsError(ModelError):
    """The server or its model does not take tool calls."""


class ModelLoadError(ModelError):
    """The embedded model's file would not load."""


class Cancelled(BaseException):
    """The work was called off. Like KeyboardInterrupt, no `except Exception` may swallow it."""
