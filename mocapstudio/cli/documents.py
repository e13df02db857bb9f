"""What the commands that take a saved document share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mocapstudio.cli.options import PositionRule

if TYPE_CHECKING:
    from mocapstudio.document.capture import Reading

Source = Annotated[
    Path | None,
    Option(
        "--source",
        metavar="FILE",
        help="The clip to use for a document whose own has moved or changed.",
        readable=False,
        rich_help_panel="Reading the file",
    ),
]


def reading(fps: float | None, positions: PositionRule, encoding: str | None, repair: bool) -> "Reading":
    from mocapstudio.document.capture import Reading

    return Reading(fps, positions.value, encoding, repair)
