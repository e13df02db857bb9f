"""What `render` is to write: its options checked against each other, and the timing of a movie."""

import math
import operator
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from mocapstudio.document.document import Document
from mocapstudio.formats.files import check_writable, located
from mocapstudio.formats.table import holding
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.rates import frame_rate
from mocapstudio.problems import MocapError, UsageError, counted, notice, quoted
from mocapstudio.rendering.filming import SCREEN, Style
from mocapstudio.verbs.arguments import listed

FOLDER = ""
DRAWINGS = tuple(holding("drawing"))
STILLS = (".png", *DRAWINGS)
SIDES = (16, 8192)  # pixels
RATES = (0.1, 1000.0)  # pictures a second
MOST_POSES, MOST_PICTURES, LONGEST_MOVIE = 100, 200_000, 3600  # the last in seconds
_MANY_PICTURES = 5_000  # enough to take minutes
_USUAL_RATE = 30.5  # a movie's rate is the clip's, divided until it is at most this
# A GIF's delays are whole hundredths of a second, and players slow down anything quicker than two.
_GIF_RATES = (50, 25, 20, 10, 5, 4, 2, 1)


def parse_size(size: str | tuple[int, int]) -> tuple[int, int]:
    text = size if isinstance(size, str) else "x".join(map(str, listed(size)))
    found = re.fullmatch(r"\s*(\d{1,6})\s*[x×*,]\s*(\d{1,6})\s*", text.lower())
    if not found or not all(SIDES[0] <= int(side) <= SIDES[1] for side in found.groups()):
        raise UsageError(
            f"a size is like 1280x720, with sides from {SIDES[0]} to {SIDES[1]}, not {quoted(text)}"
        )
    return int(found[1]), int(found[2])


def check_strobe(poses: object) -> int:
    if isinstance(poses, bool) or not isinstance(poses, int | np.integer) or not 1 <= poses <= MOST_POSES:
        raise UsageError(f"a strobe has a whole number of poses from 1 to {MOST_POSES}, not {poses!r}")
    return int(poses)


@dataclass(frozen=True)
class Plan:
    path: Path
    suffix: str  # or `FOLDER`
    style: Style
    size: tuple[int, int] | None  # only a still may have none
    fps: float | None
    frame: int | Literal["worst"] | None
    strobe: int | None
    keep_numbers: bool

    @property
    def is_still(self) -> bool:
        return self.suffix in STILLS

    @property
    def poses(self) -> int:
        return self.strobe or 1

    def timing(self, document: Document) -> tuple[float, list[float]]:
        """A movie's rate, and the clip's frame in each of its pictures."""
        if not document.original.frame_count:
            raise MocapError("the clip has too few frames for a movie: it is a skeleton with no motion")
        frame_time, count = document.original.frame_time, document.end - document.start + 1
        rate, seconds = _rate(self.suffix, frame_rate(frame_time), self.fps), count * frame_time
        pictures = max(round(seconds * rate), 1)
        size = f"{counted(count, 'frame')} at {1 / frame_time:.6g} a second would make"
        advice = "--start and --end choose a part"
        if frame_time > 1:
            advice = f"if that is the time of a frame, the rate is --file-fps {frame_time:.0f}"
        if self.suffix != FOLDER and seconds > LONGEST_MOVIE:
            raise UsageError(f"{size} a movie of {seconds / 3600:.1f} hours, and the limit is one ({advice})")
        if pictures > MOST_PICTURES:
            raise UsageError(f"{size} {pictures:,} pictures, and the limit is {MOST_PICTURES:,} ({advice})")
        if pictures > _MANY_PICTURES:
            notice(
                f"this will take a while: {pictures:,} pictures, which play for {seconds / 60:.1f} minutes"
            )
        step = 1.0 if self.keep_numbers else 1 / (frame_time * rate)
        return rate, movie_frames(document.start, document.end, step).tolist()


def planned(
    path: Path,
    style: Style | None,
    size: str | tuple[int, int] | None,
    fps: float | None,
    frame: int | str | None,
    strobe: int | None,
    keep_numbers: bool,
) -> Plan:
    pixels, suffix, moment = None if size is None else parse_size(size), _suffix(path), _moment(frame)
    if fps is not None and not RATES[0] <= fps <= RATES[1]:
        raise UsageError(f"a movie's rate is from {RATES[0]:g} to {RATES[1]:g} frames a second, not {fps:g}")
    if style not in (None, *get_args(Style)):
        raise UsageError(f"the style is studio or paper, not {quoted(str(style))}")
    if style == "studio" and suffix in DRAWINGS:
        raise UsageError(f"a {suffix} is drawn in the paper style; for the studio's, write a .png")
    if keep_numbers and suffix != FOLDER:
        raise UsageError("--keep-numbers names the pictures in a folder, so the output must be one")
    if keep_numbers and fps is not None:
        raise UsageError("--keep-numbers makes one picture of each frame, so leave out the movie's rate")
    if suffix not in STILLS:
        if strobe is not None or moment == "worst":
            what = "a strobe" if strobe is not None else "the worst frame"
            raise UsageError(f"{what} is one picture, so the output must be a .png, .pdf or .svg file")
        if moment is not None:
            notice("--frame is for a still; a movie shows the whole range")
        pixels = pixels or SCREEN
        if suffix == ".mp4" and (pixels[0] % 2 or pixels[1] % 2):
            pixels = pixels[0] + pixels[0] % 2, pixels[1] + pixels[1] % 2
            notice(f"MP4 needs even sides, so the size is {pixels[0]}x{pixels[1]}")
    style = style or ("paper" if suffix in DRAWINGS else "studio")
    poses = None if strobe is None else check_strobe(strobe)
    return Plan(path, suffix, style, pixels, fps, moment, poses, keep_numbers)


def _suffix(path: Path) -> str:
    """That of `path`, or `FOLDER`, if it can be written."""
    suffix = FOLDER if path.is_dir() else path.suffix.lower()
    if suffix not in (*holding("movie"), *DRAWINGS, FOLDER):
        cause = "the output must be a .mp4, .gif, .png, .pdf or .svg file, or a folder"
        raise UsageError(located(path, None, cause))
    if suffix != FOLDER:
        check_writable(path)
    elif path.exists() and not path.is_dir():
        raise MocapError(located(path, None, "this is a file, not a folder"))
    return suffix


def _moment(frame: int | str | None) -> int | Literal["worst"] | None:
    if frame is None:
        return None
    if str(frame).strip().lower() == "worst":
        return "worst"
    try:
        return int(frame) if isinstance(frame, str) or frame == int(frame) else operator.index(frame)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"--frame is a whole number or 'worst', not {quoted(str(frame))}") from None


def _rate(suffix: str, clip_rate: float, asked: float | None) -> float:
    if suffix == ".gif":
        rate: float = min(_GIF_RATES, key=lambda rate: abs(math.log(rate / (asked or 25))))
        if asked not in (None, rate):
            notice(f"a GIF cannot keep time at {asked:g} fps, so it is made at {rate}")
        return rate
    if asked is not None:
        return asked
    return clip_rate if suffix == FOLDER else max(clip_rate / math.ceil(clip_rate / _USUAL_RATE), 1.0)


def movie_frames(start: int, end: int, step: float) -> Floats:
    """The clip's frame for each picture, when a picture lasts `step` frames. Both play equally long."""
    step = round(step) if math.isclose(step, round(step), rel_tol=2e-4) else step
    count = max(math.floor((end - start + 1) / step + 0.5), 1)
    return np.minimum(start + step * np.arange(count, dtype=np.float64), end)
