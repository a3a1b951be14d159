"""vl-convert, in a process of its own. Its engine aborts the process when it cannot get memory.

This file is also that process's program, so it imports nothing of LMF Lab at the top.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

ENDED = (
    "The charts could not be drawn, because the chart renderer ended unexpectedly. It reserves "
    "many gigabytes of virtual memory, so the usual cause is a limit such as ulimit -v. Lift the "
    "limit and try again: every finished run and trial is still stored."
)


class Renderer:
    """Started when it is first needed, and again after it has ended."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._owner = 0
        self.has_failed = False
        """Whether the last call did."""
        atexit.register(self.close)

    def call(self, function: str, *arguments: Any, **keywords: Any) -> Any:
        """A function of vl_convert. Raises ValueError as it does, or EOFError if it crashes."""
        with self._lock:
            try:
                process = self._running()
                assert process.stdin and process.stdout
                pickle.dump((function, arguments, keywords), process.stdin)
                process.stdin.flush()
                answer = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                self.close()
                self.has_failed = True
                raise EOFError(ENDED) from error
            except BaseException:  # After Ctrl-C, its next answer would be to this question.
                self.close()
                raise
            self.has_failed = False
        if isinstance(answer, ValueError):
            raise answer
        return answer

    def close(self) -> None:
        process, self._process = self._process, None
        if process and self._owner == os.getpid():
            process.kill()
            with suppress(OSError):
                process.__exit__(None, None, None)

    def _running(self) -> subprocess.Popen[bytes]:
        if not (self._process and self._owner == os.getpid() and self._process.poll() is None):
            self.close()
            self._owner = os.getpid()  # A forked child starts its own.
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        return self._process


def _serve() -> None:
    """Until the other side closes the pipe, or ends."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever the engine prints must not get among the answers.
    import vl_convert

    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments, keywords = pickle.load(sys.stdin.buffer)
        try:
            answer = getattr(vl_convert, function)(*arguments, **keywords)
        except ValueError as error:
            answer = error
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
