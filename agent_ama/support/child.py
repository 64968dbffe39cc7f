"""An object that lives in a process of its own, whose methods are called from here.

Native code cannot be interrupted from Python, but a process can always be killed. A child exits
when its input closes, so none outlives the chat, however the chat ends. If the object has an
`abandon` method, that runs first.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

from agent_ama.errors import AmaError
from agent_ama.events import Step
from agent_ama.support.faults import report_fault
from agent_ama.support.tasks import POLL_SECONDS, Task, report, stop_if_cancelled

ABANDON_SECONDS = 3
# pyspark takes a main module with no __file__ for a run of its own doctests, and exits.
_START = (
    "import sys; __file__ = sys.argv[1]; sys.path.append(__file__); "
    "from agent_ama.support.child import serve; serve()"
)


class Child:
    """`factory` is "module:name". It is called with `arguments` before the first method."""

    def __init__(self, factory: str, *arguments: object) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Keeps the terminal's Ctrl-C away; ignored on Windows.
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._gone = threading.Event()
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()
        self._send((factory, arguments))

    def _listen(self, output: IO[bytes]) -> None:
        with output:
            _relay(output, self._replies.put)
        self._gone.set()
        self._replies.put(EOFError())

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, *arguments: object, timeout_seconds: float) -> Any:
        """Raises what the method raised, TimeoutError, or EOFError if the child died."""
        self.begin(method, *arguments)
        return self.result(timeout_seconds)

    def begin(self, method: str, *arguments: object) -> None:
        """The first half of `call`, so that several children can work at once."""
        try:
            self._send((method, arguments))
        except BaseException:
            self.close()
            raise

    def result(self, timeout_seconds: float) -> Any:
        try:
            return self._await_reply(time.monotonic() + timeout_seconds)
        except AmaError:
            raise
        except BaseException:
            self.close()
            raise

    def _send(self, message: object) -> None:
        with suppress(OSError, ValueError):  # A dead child shows as the end of its output.
            assert self._process.stdin
            _write(self._process.stdin, message)

    def _await_reply(self, deadline: float) -> Any:
        while time.monotonic() < deadline:
            stop_if_cancelled()
            with suppress(queue.Empty):
                reply = self._replies.get(timeout=POLL_SECONDS)
                if isinstance(reply, EOFError) and reply.args:
                    report_fault(reply)
                if isinstance(reply, Exception):
                    raise reply
                if not isinstance(reply, Step):
                    return reply
                report(reply)
        raise TimeoutError

    def close(self) -> None:
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._gone.wait(ABANDON_SECONDS)
        self._process.kill()
        self._process.wait()


def _write(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _relay(stream: IO[bytes], deliver: Callable[[Any], None]) -> None:
    with suppress(EOFError, pickle.UnpicklingError, OSError):
        while True:
            deliver(pickle.load(stream))


def _take_over_input() -> IO[bytes]:
    """On Windows a native module hangs as it loads, if a thread is waiting on standard input."""
    taken = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        standard_input = -10
        ctypes.windll.kernel32.SetStdHandle(
            standard_input, ctypes.c_void_p(msvcrt.get_osfhandle(0))
        )
    return taken


def serve() -> None:
    """The child's side."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.umask(0o077)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the replies.
    orders = _take_over_input()
    factory, arguments = pickle.load(orders)
    requests: queue.SimpleQueue[tuple[str, tuple[object, ...]]] = queue.SimpleQueue()
    made: list[Any] = []

    def exit_with_the_chat() -> None:
        _relay(orders, requests.put)
        threading.Timer(ABANDON_SECONDS, os._exit, [0]).start()
        with suppress(Exception):
            made[0].abandon()
        os._exit(0)

    def call(method: str, values: tuple[object, ...]) -> object:
        try:
            if not made:
                made.append(resolve_name(factory)(*arguments))
            return getattr(made[0], method)(*values)
        except AmaError as error:
            return error
        except Exception as error:  # It may not survive pickling, so it travels as text.
            fault = EOFError(type(error).__name__)
            fault.add_note("".join(traceback.format_exception(error)))
            return fault

    threading.Thread(target=exit_with_the_chat, daemon=True).start()
    with suppress(OSError):
        while True:
            task = Task(partial(call, *requests.get()))
            for step in task.steps():
                _write(replies, step)
            _write(replies, task.result())
    threading.Event().wait()  # The chat is gone, and `exit_with_the_chat` is tidying up.
