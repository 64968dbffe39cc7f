"""Time a command, and find the most memory that it and its children held together."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MAIN = [sys.executable, str(Path(__file__).parents[1] / "main.py")]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.megabytes:6.0f} MB"


def measure(command: list[object], typed: str = "") -> Cost:
    started, peak = time.monotonic(), 0
    process = psutil.Popen(
        list(map(str, command)),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=(errors := tempfile.TemporaryFile()),  # noqa: SIM115
    )
    process.stdin.write(typed.encode())
    process.stdin.close()
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.02)
    if process.returncode:
        errors.seek(0)
        sys.exit(f"{command} failed: {errors.read()[-600:].decode(errors='replace')}")
    return Cost(time.monotonic() - started, peak / 1e6)
