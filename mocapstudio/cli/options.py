"""The arguments that several commands share, each defined once."""

import contextlib
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

if TYPE_CHECKING:
    from mocapstudio.model.clip import Clip


class PositionRule(StrEnum):
    REPLACE = "replace"
    ADD = "add"


class TranslationRule(StrEnum):
    LINEAR = "linear"
    CUBIC = "cubic"
    ORIGINAL = "original"


def _load_plugins(context: Context, files: list[Path] | None) -> list[Path] | None:
    if files and not context.resilient_parsing:  # completing a word must run nobody's code
        from mocapstudio.interpolation.plugin_loading import load_plugin_file

        with contextlib.redirect_stdout(sys.stderr):
            for file in files:
                load_plugin_file(file)
    return files


_KEYS, READING = "Keys and range", "Reading the file"

File = Annotated[
    Path,
    Argument(
        metavar="FILE",
        help="A BVH file, a saved document, a figure or a scene.",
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
        callback=_load_plugins,
        is_eager=True,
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
Fps = Annotated[
    float | None,
    Option("--fps", metavar="R", help="Override a wrong or missing frame rate.", rich_help_panel=READING),
]
Positions = Annotated[
    PositionRule,
    Option(
        "--positions",
        help="Whether position channels replace a joint's OFFSET or add to it.",
        case_sensitive=False,
        rich_help_panel=READING,
    ),
]
Encoding = Annotated[
    str | None,
    Option(
        "--encoding", metavar="NAME", help="The text encoding, such as shift_jis.", rich_help_panel=READING
    ),
]
Repair = Annotated[
    bool, Option("--repair", help="Fill NaN and infinity from neighbouring frames.", rich_help_panel=READING)
]


def load_clip(
    file: Path, fps: float | None, positions: PositionRule, encoding: str | None, repair: bool
) -> "Clip":
    from mocapstudio.verbs.clips import load

    return load(file, fps=fps, positions=positions.value, encoding=encoding, repair=repair)


def key_frames(keys: list[str] | None) -> list[int] | None:
    from mocapstudio.formats.key_lists import keys_or_file

    return None if keys is None else [frame for typed in keys for frame in keys_or_file(typed)]
