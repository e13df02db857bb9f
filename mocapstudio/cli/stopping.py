"""Requests to stop a command."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def stopping_in_order() -> Iterator[None]:
    """`kill`, a scheduler's time limit and a closed terminal act as Ctrl-C, so no unfinished file stays."""
    process, received = os.getpid(), list[int]()

    def stop(number: int, frame: object) -> None:
        if os.getpid() != process:  # a forked worker, which its parent tidies up after
            os._exit(128 + number)
        received.append(number)
        if len(received) == 1:  # `timeout` sends two, and the second would cut the tidying short
            raise KeyboardInterrupt

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [n for n in numbers if is_main and signal.getsignal(n) == signal.SIG_DFL]  # `nohup` stands
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            sys.exit(128 + received[0])
