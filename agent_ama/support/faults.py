"""Exceptions that we did not foresee: what the user is told, and what `AMA_DEBUG` prints."""

import sys
import traceback
from contextlib import suppress

from agent_ama.errors import AmaError
from agent_ama.settings import Settings
from agent_ama.support.safe_text import visible, without_secrets

_passwords: set[str] = set()


def keep_out_of_tracebacks(*passwords: str) -> None:
    """For those that come from an address, and so are in no setting."""
    _passwords.update(filter(None, passwords))


def explain(error: Exception) -> str:
    """Of a fault only the kind is told, since its text may quote a password."""
    if isinstance(error, AmaError):
        return str(error)
    report_fault(error)
    return (
        f"Agent-AMA hit a fault of its own ({type(error).__name__}). Try it another way, "
        "or set AMA_DEBUG=1 to see where it happened."
    )


def report_fault(error: Exception) -> None:
    with suppress(AmaError):  # Unreadable settings are reported where they are needed.
        settings = Settings()
        if settings.is_on("AMA_DEBUG"):
            _print("".join(traceback.format_exception(error)), settings)


def without_known_secrets(text: str, settings: Settings) -> str:
    for secret in sorted({*_passwords, *settings.secrets()}, key=len, reverse=True):
        text = text.replace(secret, "…").replace(repr(secret)[1:-1], "…")
    return without_secrets(text)


def _print(text: str, settings: Settings) -> None:
    print(visible(without_known_secrets(text, settings)), file=sys.stderr)
