"""The freely written conversations, and the tables that they are about."""

import re
from datetime import date
from pathlib import Path

from training.render import Conversation, Turn
from training.tables import Table

LABELLED = Path(__file__).parent / "labelled"


def paragraphs(file: Path) -> list[str]:
    text = re.sub(r"(?m)^# .*\n", "", file.read_text(encoding="utf-8"))
    return re.split(r"\n\n+", text.strip())


def read(paragraph: str) -> tuple[str, tuple[date, date], list[Table], list[Conversation]]:
    heading, *lines = paragraph.splitlines()
    _, engine, first, last = heading.split()
    tables = []
    while lines[0].startswith("@ "):
        title, *columns = lines.pop(0).split(" | ")
        _, name, size = title.split()
        tables.append(Table(name, int(size), [tuple(c.rsplit(": ", 1)) for c in columns]))
    conversations: list[list[Turn]] = []
    for asked, reply in zip(lines[::2], lines[1::2], strict=True):
        question, _, hint = asked.removeprefix("+ ").partition(" ## ")
        if not asked.startswith("+ "):
            conversations.append([])
        conversations[-1].append(Turn(question, reply, hint))
    return engine, (date(int(first), 1, 1), date(int(last), 12, 31)), tables, conversations
