"""Results go to standard output; notices, warnings and errors go to standard error."""

import json
import sys
from typing import TYPE_CHECKING, Any

from mocapstudio.problems import printable

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

_STYLES = {"note": "dim", "warning": "yellow", "error": "red"}


def _console(stderr: bool) -> "Console":
    from rich.console import Console

    # Markup is off because joint and file names are users' text.
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def tell(level: str, message: str) -> None:
    line = f"{level}: {printable(message)}"
    if sys.stderr.isatty():
        _console(stderr=True).print(line, style=_STYLES[level], soft_wrap=True)
    else:
        print(line, file=sys.stderr)


def show(*renderables: "RenderableType") -> None:
    """Print at full width: a table squeezed to fit would cut numbers short."""
    console = _console(stderr=False)
    console.width = 100_000
    for renderable in renderables:
        console.print(renderable)


def show_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))
