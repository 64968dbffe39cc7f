"""A command's argument as words."""

import re


def split(argument: str) -> list[str]:
    """Quotes hold words together. Unlike in a shell, O'Neil and C:\\data need no escapes."""
    found = re.findall(r"""(?<!\S)(?:"([^"]*)"|'([^']*)')(?!\S)|(\S+)""", argument)
    return ["".join(parts) for parts in found]
