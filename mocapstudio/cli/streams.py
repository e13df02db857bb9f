"""Standard output and error that cannot be written."""

import contextlib
import errno
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, TextIO

from mocapstudio.cli import console
from mocapstudio.problems import reason_of

_CLOSED_PIPE = 141  # what a shell reports for any other program whose reader has left


class _Stream:
    """Keeps a failure to write, so that the job can end in good order before that is told."""

    def __init__(self, stream: TextIO | None) -> None:
        # One that was closed from the start takes its number back, before some output file does.
        self._stream = stream or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", errors="replace")
        self.failure: OSError | None = None

    def write(self, text: str) -> int:
        self._try(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, call: Callable[..., object], *arguments: str) -> None:
        try:
            call(*arguments)
        except OSError as error:
            self.failure = self.failure or error
            # Python would try what is in the buffer again as it ends.
            with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def guarded_streams() -> Iterator[None]:
    """Results that were lost fail the command. Notices that were lost do not."""
    results, notices = _Stream(sys.stdout), _Stream(sys.stderr)
    with contextlib.redirect_stdout(results), contextlib.redirect_stderr(notices):
        try:
            yield
        finally:
            results.flush()
            notices.flush()
            if failure := results.failure:
                if failure.errno in (errno.EPIPE, errno.EINVAL):  # Windows gives the second
                    sys.exit(_CLOSED_PIPE)
                reason = "it is closed" if failure.errno == errno.EBADF else reason_of(failure)
                console.tell("error", f"standard output cannot be written: {reason}")
                sys.exit(1)
