"""`mocapstudio info`."""

from typing import Any

from mocapstudio.cli import options
from mocapstudio.cli.running import run


def info(
    clip: options.File,
    unit: options.Unit = None,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Show a clip's joint tree, frames, rate and size, and what in it would spoil an analysis."""
    run("info", locals())
