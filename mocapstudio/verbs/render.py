"""Rendering a document as a movie, a still or numbered pictures."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL.Image import Image

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.files.changes import Changes, changed, keyed, own_keys
from mocapstudio.files.opening import is_bvh, open_document, require_motion
from mocapstudio.formats import movies
from mocapstudio.formats.files import check_writable, located
from mocapstudio.interpolation.keying import DEFAULT_EVERY
from mocapstudio.maths.arrays import Floats
from mocapstudio.particles.bake import Bake
from mocapstudio.problems import MocapError, UsageError, counted, notice, quoted
from mocapstudio.rendering.lettering import lettered
from mocapstudio.rendering.preparing import Prepared, prepare
from mocapstudio.rendering.renderer import Renderer
from mocapstudio.rendering.staging import Extras, stage

FOLDER = ""
MOVIE_SUFFIXES = (".mp4", ".gif", ".png", FOLDER)
SIDES = (16, 8192)  # pixels
RATES = (0.1, 1000.0)  # pictures a second
_USUAL_RATE = 30.5  # a movie's rate is the clip's, divided until it is at most this
# A GIF's delays are whole hundredths of a second, and players slow down anything quicker than two.
_GIF_RATES = (50, 25, 20, 10, 5, 4, 2, 1)


def parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{1,6})\s*[x×*,]\s*(\d{1,6})\s*", text.lower())
    if not found or not all(SIDES[0] <= int(side) <= SIDES[1] for side in found.groups()):
        raise UsageError(
            f"a size is like 1280x720, with sides from {SIDES[0]} to {SIDES[1]}, not {quoted(text)}"
        )
    return int(found[1]), int(found[2])


def check_movie(path: Path, fps: float | None) -> str:
    """Which of `MOVIE_SUFFIXES` `path` asks for, if it can be written."""
    if fps is not None and not RATES[0] <= fps <= RATES[1]:
        raise UsageError(f"a movie's rate is from {RATES[0]:g} to {RATES[1]:g} frames a second, not {fps:g}")
    suffix = FOLDER if path.is_dir() else path.suffix.lower()
    if suffix not in MOVIE_SUFFIXES:
        raise UsageError(located(path, None, "the output must be a .mp4, .gif or .png file, or a folder"))
    if suffix != FOLDER:
        check_writable(path)
    elif path.exists() and not path.is_dir():
        raise MocapError(located(path, None, "this is a file, not a folder"))
    return suffix


def open_to_film(path: Path, reading: Reading, source: Path | None, changes: Changes) -> Document:
    """A document is filmed as saved. A clip is filmed whole, and alone unless it is given keys or methods."""
    document = changed(require_motion(open_document(path, reading, source), path), changes)
    if not is_bvh(path):
        if changes.methods is not None and document.methods and not document.keys:
            document = changed(
                document, Changes(keys=keys) if (keys := own_keys(document)) else Changes(every=DEFAULT_EVERY)
            )
        return document
    if changes.every is None and changes.keys is None:
        if changes.methods is None:
            document = document.with_methods(())
        elif document.methods:
            notice(f"every {DEFAULT_EVERY}th frame is a key (--every or --keys chooses others)")
            document = keyed(document, DEFAULT_EVERY)
    if changes.start is None and document.start:
        notice("frame 0 is an added T-pose; it is shown, but keys start at frame 1 (--start 1 leaves it out)")
        document = replace(document, start=0)
    return document


def render(
    document: Document,
    path: Path,
    renderer: Renderer,
    size: tuple[int, int] = (1280, 720),
    fps: float | None = None,
    still_frame: int | None = None,
    prepared: Prepared | None = None,
    progress: Callable[[float], None] = lambda done: None,
) -> str:
    """Film the document's range at true speed. Returns what was written, in words.

    A still shows `still_frame`, by default the first. An exception from `progress` cancels the work.
    """
    suffix = check_movie(path, fps)
    if not document.original.frame_count and suffix != ".png":
        raise MocapError("the clip has too few frames for a movie: it is a skeleton with no motion")
    if suffix == ".mp4" and (size[0] % 2 or size[1] % 2):
        size = size[0] + size[0] % 2, size[1] + size[1] % 2
        notice(f"MP4 needs even sides, so the size is {size[0]}x{size[1]}")
    cast, scale = prepare(document, prepared).cast, max(min(size[0] / 1100, size[1] / 620), 0.72)

    bake = None
    if document.emitters and document.original.frame_count:
        bake = Bake(document.dressed(document.original), document.emitters, document.forces)

    def pictures(frames: Floats) -> Iterator[Image]:
        for number, frame in enumerate(frames.tolist()):
            progress(number / len(frames))
            extras = Extras(bake.extend_to(frame * document.original.frame_time) if bake else None)
            shot = stage(document, cast, document.camera, frame, size, scale, extras)
            yield lettered(renderer.draw(shot), shot.overlay)

    if suffix == ".png":
        frame = document.start if still_frame is None else still_frame
        movies.write_still(next(pictures(np.array([frame]))), path)
        return f"frame {frame} at {size[0]}x{size[1]}"
    rate = _rate(suffix, 1 / document.original.frame_time, fps)
    frames = movie_frames(document.start, document.end, 1 / (document.original.frame_time * rate))
    if suffix == FOLDER:
        movies.write_numbered(pictures(frames), path, lambda file: b"mocapstudio" in file.read_bytes()[:4096])
    else:
        (movies.write_mp4 if suffix == ".mp4" else movies.write_gif)(pictures(frames), path, size, rate)
    return f"{counted(len(frames), 'picture')} of {size[0]}x{size[1]} at {rate:.4g} fps"


def _rate(suffix: str, clip_rate: float, asked: float | None) -> float:
    if suffix == ".gif":
        rate: float = min(_GIF_RATES, key=lambda rate: abs(math.log(rate / (asked or 25))))
        if asked not in (None, rate):
            notice(f"a GIF cannot keep time at {asked:g} fps, so it is made at {rate}")
        return rate
    if asked is not None:
        return asked
    # Files round the frame time: 0.0083333 s means 120 fps.
    rate = round(clip_rate) if math.isclose(clip_rate, round(clip_rate), rel_tol=2e-4) else clip_rate
    return rate if suffix == FOLDER else max(rate / math.ceil(rate / _USUAL_RATE), 1.0)


def movie_frames(start: int, end: int, step: float) -> Floats:
    """The clip's frame for each picture, when a picture lasts `step` frames. Both play equally long."""
    step = round(step) if math.isclose(step, round(step), rel_tol=2e-4) else step
    count = max(math.floor((end - start + 1) / step + 0.5), 1)
    return np.minimum(start + step * np.arange(count, dtype=np.float64), end)
