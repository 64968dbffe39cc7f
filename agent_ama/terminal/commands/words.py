"""A command's argument as words, and as a file's name."""

import os
import re
from pathlib import Path


def split(argument: str) -> list[str]:
    """Quotes hold words together. Unlike in a shell, O'Neil and C:\\data need no escapes."""
    found = re.findall(r"""(?<!\S)(?:"([^"]*)"|'([^']*)')(?!\S)|(\S+)""", argument)
    return ["".join(parts) for parts in found]


def as_path(argument: str) -> Path:
    return Path(os.path.expanduser(argument.strip().strip("\"'")))
