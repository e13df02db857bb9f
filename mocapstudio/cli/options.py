"""The arguments that several commands share, each defined once."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mocapstudio.formats.table import listed


class PositionRule(StrEnum):
    REPLACE = "replace"
    ADD = "add"


class TranslationRule(StrEnum):
    LINEAR = "linear"
    CUBIC = "cubic"
    ORIGINAL = "original"


_KEYS, READING, SCORING = "Keys and range", "Reading the file", "Scoring"

File = Annotated[
    Path,
    Argument(
        metavar="FILE",
        help=f"A {listed()} file.",
        show_default=False,
        readable=False,
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Methods = Annotated[
    list[str] | None,
    Option(
        "--methods",
        metavar="A,B",
        help="Such as quat-slerp,quat-cubic; `mocapstudio methods` lists them. "
        "Options follow a colon: euler-cardinal:tension=0.5.",
    ),
]
Plugins = Annotated[
    list[Path] | None,
    Option(
        "--plugin",
        metavar="FILE.py",
        help="Run this file, to add the methods in it. May be repeated.",
        readable=False,
    ),
]
Predictions = Annotated[
    list[str] | None,
    Option(
        "--prediction",
        metavar="NAME=FILE",
        help="Motion made elsewhere, as .bvh or .npz, to set beside the methods. May be repeated.",
    ),
]
Translation = Annotated[
    TranslationRule | None,
    Option(
        "--translation",
        help="Give every method the same translations, so that only their rotations differ.",
        case_sensitive=False,
    ),
]
Scheduler = Annotated[
    str | None,
    Option("--scheduler", metavar="ADDRESS", help="Do the work on the Dask cluster with this scheduler."),
]
Every = Annotated[
    int | None,
    Option(
        "--every", metavar="N", help="Key every Nth frame of the range, and its last.", rich_help_panel=_KEYS
    ),
]
Keys = Annotated[
    list[str] | None,
    Option(
        "--keys",
        metavar="1,10,25",
        help="Key these frames: a list, with ranges such as 30-90:10, or a file.",
        rich_help_panel=_KEYS,
    ),
]
Start = Annotated[
    int | None, Option("--start", metavar="S", help="The range's first frame, from 0.", rich_help_panel=_KEYS)
]
End = Annotated[
    int | None, Option("--end", metavar="E", help="The range's last frame, included.", rich_help_panel=_KEYS)
]
Unit = Annotated[
    str | None,
    Option(
        "--unit",
        metavar="U",
        help="The file's unit: mm, cm, dm, m, in, cmu or a number of centimetres. Lengths are then in cm.",
        rich_help_panel=READING,
    ),
]
Source = Annotated[
    Path | None,
    Option(
        "--source",
        metavar="FILE",
        help="The clip to use for a document whose own has moved or changed.",
        readable=False,
        rich_help_panel=READING,
    ),
]
Force = Annotated[
    bool,
    Option("--force", help="Replace files in the way that are not our own earlier output. Never an input."),
]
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
Joints = Annotated[
    list[str] | None,
    Option("--joints", metavar="all|ends|A,B", help="Score only these joints.", rich_help_panel=SCORING),
]
Feet = Annotated[
    list[str] | None,
    Option(
        "--feet",
        metavar="A,B",
        help="The joints for foot skate; by default the toes.",
        rich_help_panel=SCORING,
    ),
]
Floor = Annotated[
    float | None,
    Option(
        "--floor",
        metavar="H",
        help="The floor's height in the file's unit; by default, where the feet rest.",
        rich_help_panel=SCORING,
    ),
]
Forward = Annotated[
    str | None,
    Option(
        "--forward",
        metavar="X|Y|Z",
        help="The root's own axis that points ahead, for L2P and NPSS; guessed by default.",
        rich_help_panel=SCORING,
    ),
]

# An option and its default for each field of `Reading`. Every command that opens a clip gets them all.
READING_OPTIONS: dict[str, tuple[Any, Any]] = {
    name: (
        Annotated[
            kind,
            Option(f"--{name}", metavar=metavar, help=text, case_sensitive=False, rich_help_panel=READING),
        ],
        default,
    )
    for name, kind, default, metavar, text in (
        ("fps", float | None, None, "R", "Override a wrong or missing frame rate."),
        (
            "positions",
            PositionRule,
            PositionRule.REPLACE,
            None,
            "Whether position channels replace a joint's OFFSET or add to it.",
        ),
        ("encoding", str | None, None, "NAME", "The text encoding, such as shift_jis."),
        ("repair", bool, False, None, "Fill NaN and infinity from neighbouring frames."),
    )
}
