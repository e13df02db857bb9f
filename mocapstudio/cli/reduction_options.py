"""The options that choose keys by their error, for the commands that otherwise key every nth frame."""

from typing import Annotated

from typer import Option

_KEYS = "Keys and range"

KeyTolerance = Annotated[
    str | None,
    Option(
        "--tolerance",
        metavar="1cm",
        help="In place of --every, the fewest keys that keep every joint this close.",
        rich_help_panel=_KEYS,
    ),
]
KeyCount = Annotated[
    int | None,
    Option("--count", metavar="N", help="In place of --every, the best N keys.", rich_help_panel=_KEYS),
]
KeyMaxAngle = Annotated[
    float | None,
    Option(
        "--max-angle",
        metavar="DEG",
        help="With those, how far a joint's rotation may be off: 10 by default, 180 for no limit.",
        rich_help_panel=_KEYS,
    ),
]
