"""A progress bar on standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from mocapstudio.problems import printable


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the part done. The bar shows only on a terminal, and vanishes after."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(title)), total=1.0)
        yield lambda done: bar.update(task, completed=done)
