"""How an option is declared, and those that several commands share. Defaults are the verbs' own."""

import inspect
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from mocapstudio.formats.table import listed

Texts = list[str]  # the option may be repeated
KEYS, READING, SCORING, CLEANING = "Keys and range", "Reading the file", "Scoring", "Cleaning"
RIG = "Your own character"


def option(
    usage: str, kind: Any, text: str, section: str | None = None, name: str = "", required: bool = False
) -> inspect.Parameter:
    """From a usage such as '--output -o OUT', or 'FILE' for an argument. `kind` may be a tuple of choices.

    The verb's argument is named after the flag, unless `name` is given.
    """
    flags = [word for word in usage.split() if word.startswith("-")]
    metavar = " ".join(usage.split()[len(flags) :]) or None
    shown: dict[str, Any] = {"help": text, "metavar": metavar, "readable": False}
    if isinstance(kind, tuple):
        kind, shown["case_sensitive"] = StrEnum("Choice", kind), False
    declared = typer.Option(*flags, rich_help_panel=section, **shown) if flags else typer.Argument(**shown)
    default = inspect.Parameter.empty if required else False if kind is bool else None
    return inspect.Parameter(
        name or flags[0][2:].replace("-", "_"),
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[kind if default is not None else kind | None, declared],
    )


FILE = option("FILE", Path, f"A {listed()} file.", name="clip", required=True)
FILES = option("FILE", list[Path], f"Any {listed()} files, or folders of them.", name="clip", required=True)
JSON = option("--json", bool, "Print one JSON object and nothing else.", name="as_json")
FORCE = option(
    "--force", bool, "Also replace files in the way that mocapstudio did not write. Never an input."
)
METHODS = option(
    "--methods A,B",
    Texts,
    "Such as quat-slerp,quat-cubic; `mocapstudio methods` lists them. "
    "Options follow a colon: euler-cardinal:tension=0.5.",
)
PLUGINS = option(
    "--plugin FILE.py", list[Path], "Add the methods in this file. May be repeated.", name="plugins"
)
PREDICTIONS = option(
    "--prediction NAME=FILE",
    Texts,
    "Motion made elsewhere, in any format, or a folder of answers to `evaluate`'s tasks. May be repeated.",
    name="predictions",
)
BESIDE = option(
    "--beside FILE[@SECONDS]", Texts, "A second clip on any skeleton, and when it begins. May be repeated."
)
LABELS = option(
    "--label METHOD=LABEL", Texts, "What to call a method, such as net=Ours. May be repeated.", name="labels"
)
JOBS = option("--jobs N", int, "How many clips to work on at once; by default, one a core.")
WORKERS = (
    JOBS,
    option("--scheduler ADDRESS", str, "Do the work on the Dask cluster with this scheduler."),
)


def into_a_folder(suffixes: Iterable[str], default: str) -> tuple[inspect.Parameter, ...]:
    formats = tuple(suffix[1:] for suffix in suffixes)
    return option("--format", formats, f"What to write into a folder; {default}."), JOBS, FORCE


RANGE = (
    option("--start S", int, "The range's first frame, from 0.", KEYS),
    option("--end E", int, "The range's last frame, included.", KEYS),
)
KEYING = (
    option("--every N", int, "Key every Nth frame of the range, and its last frame.", KEYS),
    option(
        "--keys 1,10,25", Texts, "Key these frames: a list, with ranges such as 30-90:10, or a file.", KEYS
    ),
    *RANGE,
)
KEYING_BY_ERROR = (
    option("--tolerance 1cm", str, "In place of --every, the fewest keys that keep joints this close.", KEYS),
    option("--count N", int, "In place of --every, the best N keys.", KEYS),
    option("--max-angle DEG", float, "With either, how far a rotation may be off: 10 by default.", KEYS),
)
SCORE_OPTIONS = (
    option(
        "--translation",
        ("linear", "cubic", "original"),
        "Give every method the same translations, so that only their rotations differ.",
    ),
    option(
        "--joints all|ends|A,B", Texts, "Score only these joints; `ends` are the tips of chains.", SCORING
    ),
    option("--feet A,B", Texts, "The joints for foot skate; by default the toes.", SCORING),
    option("--floor H", float, "The floor's height in the file's unit; by default, the feet's.", SCORING),
    option(
        "--forward X|Y|Z",
        str,
        "The root's axis that points ahead, such as -Z, for L2P and NPSS.",
        SCORING,
    ),
)
SOURCE = option("--source FILE", Path, "The clip for a document whose own has moved or changed.", READING)
CLEAN = option("--clean", bool, "First repair the glitches and gaps that `info` finds.", CLEANING)
UP = option("--up X|Y|Z", str, "The clip's up axis, such as Z or -Y, in place of a guess.", READING)
STEPS_OF_CLEAN = (
    option("--lock-feet", bool, "Stop planted feet from skating.", CLEANING),
    option("--in-place", bool, "Remove the travel along the floor.", CLEANING),
    option("--loop", bool, "Keep the best cycle, and close it smoothly.", CLEANING),
    option("--floor H", float, "Stand the clip at this height, in the file's unit, such as 0.", CLEANING),
    UP,
)
# The unit, and one for each other field of `Reading`. Every command that opens a clip has them all.
READING_OPTIONS = (
    CLEAN,
    option("--filter HZ|auto", str, "Smooth the clip with a zero-lag Butterworth at this cutoff.", CLEANING),
    option(
        "--unit U",
        str,
        "The unit of a file that states none, such as BVH: mm, cm, dm, m, in, cmu or a number of "
        "centimetres. Lengths are then given in cm.",
        READING,
    ),
    option("--fps R", float, "Override a wrong or missing frame rate.", READING),
    option(
        "--positions", ("replace", "add"), "What position channels do to OFFSET; replace by default.", READING
    ),
    option("--encoding NAME", str, "The text encoding, such as shift_jis.", READING),
    option("--repair", bool, "Fill a BVH file's NaN and infinity from neighbouring frames.", READING),
    option("--animation NAME", str, "Which of a glTF or FBX file's animations; `info` lists them.", READING),
    option("--skeleton FILE", Path, "For AMC, its .asf. For arrays, any clip on their skeleton.", READING),
    option(
        "--layout L",
        str,
        "What arrays hold: xyzw, wxyz, matrix, 6d, 6d-rows, 6d-pairs, axis-angle, euler-ZXY[-radians], "
        "channels or positions.",
        READING,
    ),
    option("--rest-frame N", int, "Make this frame the rest pose, leaving the motion as it is.", RIG),
    option("--rename FILE", Path, "New names for joints, one pair a line: old new.", RIG),
    option("--onto CHARACTER", Path, "Put the motion on the skeleton in this file.", RIG),
    option("--map FILE", Path, "Correct --onto's pairs of joints, in the form that `convert` prints.", RIG),
)
