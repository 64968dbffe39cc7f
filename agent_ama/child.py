"""A helper script in a process of its own, spoken to in lines of JSON.

Native code cannot be interrupted from Python, but a process can always be killed. Each script
exits when its input closes, so none outlives the chat, however the chat ends.
"""

import json
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from agent_ama.tasks import POLL_SECONDS, stop_if_cancelled


class Child:
    def __init__(self, script: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Keeps the terminal's Ctrl-C away; ignored on Windows.
        )
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()

    def _listen(self, output: IO[bytes]) -> None:
        with output:
            for line in output:
                if line.startswith(b"{") and line.endswith(b"\n"):
                    self._replies.put(line)
        self._replies.put(b"")

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: dict[str, Any], timeout_seconds: float) -> dict[str, Any]:
        """Raises TimeoutError, or EOFError if the child died. Any failure ends the child."""
        try:
            with suppress(OSError):  # A dead child shows below, as the end of its output.
                assert self._process.stdin
                self._process.stdin.write(json.dumps(request).encode() + b"\n")
                self._process.stdin.flush()
            return self._await_reply(time.monotonic() + timeout_seconds)
        except BaseException:
            self.close()
            raise

    def _await_reply(self, deadline: float) -> dict[str, Any]:
        while time.monotonic() < deadline:
            stop_if_cancelled()
            with suppress(queue.Empty):
                line = self._replies.get(timeout=POLL_SECONDS)
                if not line:
                    raise EOFError
                return dict(json.loads(line))
        raise TimeoutError

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
