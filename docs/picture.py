"""Make the README's picture from a real conversation with the embedded model about the demo shop.

python -m docs.picture
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

LINES = (
    "Which product has the highest price?",
    "Is anything wrong with the data?",
    "Why did the number of orders rise last quarter?",
    "/chart",
)
WIDTH = 100


def main() -> None:
    root = Path(__file__).parents[1]
    asked = [flag for line in (*LINES, "/forget") for flag in ("--ask", "/usage", "--ask", line)]
    said = subprocess.run(
        [sys.executable, root / "main.py", "--model", "local", *asked],
        env=os.environ | {"FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": str(WIDTH)},
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    # Questions are not echoed, so the output of /usage marks where each answer starts.
    answers = re.split(r"\n[^\n]*Since the start.*?No rate limit[^\n]*\n\n", said, flags=re.DOTALL)[
        1:
    ]
    console = Console(record=True, width=WIDTH)
    for line, answer in zip(LINES, answers, strict=False):
        console.print(
            Text(f"› {line}", "bold green"),
            Text.from_ansi(answer.removesuffix("\n")),
            sep="\n",
            end="",
        )
    picture = console.export_svg(title="Agent-AMA")
    # A picture in a README may not fetch fonts.
    (root / "docs" / "conversation.svg").write_text(
        re.sub(r"@font-face {.*?}", "", picture, flags=re.DOTALL), "utf-8"
    )


if __name__ == "__main__":
    main()
