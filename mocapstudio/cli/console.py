"""Notices, warnings, errors and progress, which go to standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from mocapstudio.problems import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

_STYLES = {"note": "dim", "warning": "yellow", "error": "red"}


def _console() -> "Console":
    from rich.console import Console

    # Markup is off because joint and file names are users' text.
    return Console(stderr=True, markup=False, highlight=False, emoji=False)


def tell(level: str, message: str) -> None:
    line = f"{level}: {printable(message)}"
    if sys.stderr.isatty():
        _console().print(line, style=_STYLES[level], soft_wrap=True)
    else:
        print(line, file=sys.stderr)


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the part done. The bar shows only on a terminal, and vanishes after.

    It lasts from the first call to the last, so that its thread is not there when processes are forked.
    """
    with contextlib.ExitStack() as stack:
        bars: list[Progress] = []

        def tick(done: float) -> None:
            if sys.stderr.isatty() and not bars:
                from rich.progress import Progress

                bars.append(
                    stack.enter_context(Progress(console=_console(), transient=True, redirect_stdout=False))
                )
                bars[0].add_task(title, total=1.0)
            for bar in bars:
                bar.update(bar.task_ids[0], completed=done)
            if done >= 1:
                stack.close()

        yield tick
