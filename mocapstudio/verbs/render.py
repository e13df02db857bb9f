"""`render`: a clip or a document as a movie, a still or numbered pictures."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from PIL.Image import Image

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.document.viewing import CameraMode
from mocapstudio.files.changes import Changes, changed, keyed, own_keys
from mocapstudio.files.opening import Opened, Source, open_source
from mocapstudio.files.outputs import check_outputs
from mocapstudio.files.predictions import Predictions
from mocapstudio.formats import movies
from mocapstudio.formats.files import PathLike, check_writable, located
from mocapstudio.formats.table import holding, is_ours
from mocapstudio.interpolation.keying import DEFAULT_EVERY, frame_range
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.rates import frame_rate
from mocapstudio.particles.bake import Bake
from mocapstudio.problems import MocapError, Tick, UsageError, counted, notice, quoted, silent
from mocapstudio.rendering.lettering import lettered
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.renderer import Renderer
from mocapstudio.rendering.staging import Extras, stage
from mocapstudio.verbs.arguments import (
    Frames,
    Methods,
    Paths,
    key_frames,
    listed,
    method_names,
    reads_clips,
    unit_text,
)
from mocapstudio.verbs.results import Written

FOLDER = ""
SIDES = (16, 8192)  # pixels
RATES = (0.1, 1000.0)  # pictures a second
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


def check_movie(path: Path, fps: float | None) -> str:
    """The suffix of `path`, or `FOLDER`, if it can be written."""
    if fps is not None and not RATES[0] <= fps <= RATES[1]:
        raise UsageError(f"a movie's rate is from {RATES[0]:g} to {RATES[1]:g} frames a second, not {fps:g}")
    suffix = FOLDER if path.is_dir() else path.suffix.lower()
    if suffix not in (*holding("movie"), FOLDER):
        raise UsageError(located(path, None, "the output must be a .mp4, .gif or .png file, or a folder"))
    if suffix != FOLDER:
        check_writable(path)
    elif path.exists() and not path.is_dir():
        raise MocapError(located(path, None, "this is a file, not a folder"))
    return suffix


@reads_clips
def render(
    clip: Source,
    output: PathLike,
    *,
    methods: Methods | None = None,
    predictions: Predictions | None = None,
    camera: CameraMode | None = None,
    size: str | tuple[int, int] = (1280, 720),
    fps: float | None = None,
    frame: int | None = None,
    markers: PathLike | None = None,
    every: int | None = None,
    keys: Frames | None = None,
    start: int | None = None,
    end: int | None = None,
    unit: str | float | None = None,
    file_fps: float | None = None,
    plugins: Paths | None = None,
    source: PathLike | None = None,
    force: bool = False,
    progress: Tick | None = None,
    **reading: Any,
) -> Written:
    """Film a clip or a saved document at true speed, as a .mp4, a .gif, a .png still or a folder of PNGs.

    With keys or `methods`, the methods are shown beside the original. `camera` is 'follow' or 'omniscient'.
    `fps` is the movie's rate, and `file_fps` overrides the clip's. A still shows `frame`, or the first.

    >>> mocapstudio.render("walk.bvh", "walk.mp4", methods="quat-slerp", every=20)
    """
    path, pixels, (frames, key_files) = Path(output), parse_size(size), key_frames(keys)
    suffix = check_movie(path, fps)
    if camera not in (None, *get_args(CameraMode)):
        raise UsageError(f"the camera is follow or omniscient, not {quoted(str(camera))}")
    with method_names(methods, plugins) as names:
        opened = open_source(clip, Reading(fps=file_fps, **reading), source)
        changes = Changes(
            methods=names,
            predictions=predictions,
            every=every,
            keys=frames,
            start=start,
            end=end,
            unit=unit_text(unit),
            markers=None if markers is None else Path(markers),
            camera=camera,
        )
        document = _to_film(opened, changes)
        if frame is not None:
            frame_range(document.original, frame)
        predicted = [made.path for made in document.predictions]
        inputs = [*opened.files, *predicted, *key_files, markers, *listed(plugins)]
        with Renderer() as renderer:
            guard = partial(check_outputs, inputs, [path], force=force)
            return _film(document, path, suffix, renderer, pixels, fps, frame, guard, progress or silent)


def _to_film(opened: Opened, changes: Changes) -> Document:
    """A document is filmed as saved. A clip is filmed whole, and alone unless it is given keys or methods."""
    document = changed(opened.as_document(), changes)
    if opened.document:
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


def _film(
    document: Document,
    path: Path,
    suffix: str,
    renderer: Renderer,
    size: tuple[int, int],
    fps: float | None,
    still_frame: int | None,
    guard: Callable[[list[Path]], None],
    progress: Tick,
) -> Written:
    """`guard` is given the files whose names are ours to choose, before any work."""
    if not document.original.frame_count and suffix != ".png":
        raise MocapError("the clip has too few frames for a movie: it is a skeleton with no motion")
    if suffix == ".mp4" and (size[0] % 2 or size[1] % 2):
        size = size[0] + size[0] % 2, size[1] + size[1] % 2
        notice(f"MP4 needs even sides, so the size is {size[0]}x{size[1]}")
    rate, frames = None, np.array([document.start if still_frame is None else still_frame], float)
    if suffix != ".png":
        rate = _rate(suffix, frame_rate(document.original.frame_time), fps)
        frames = movie_frames(document.start, document.end, 1 / (document.original.frame_time * rate))
    guard([movies.numbered_path(path, number) for number in range(len(frames))] if suffix == FOLDER else [])
    cast, scale = prepare(document).cast, max(min(size[0] / 1100, size[1] / 620), 0.72)

    bake = None
    if document.emitters and document.original.frame_count:
        bake = Bake(document.dressed(document.original), document.emitters, document.forces)

    def pictures() -> Iterator[Image]:
        for number, frame in enumerate(frames.tolist()):
            progress(number / len(frames))
            extras = Extras(bake.extend_to(frame * document.original.frame_time) if bake else None)
            shot = stage(document, cast, document.camera, frame, size, scale, extras)
            yield lettered(renderer.draw(shot), shot.overlay)

    figures = {"pictures": len(frames), "width": size[0], "height": size[1], "fps": rate}
    if rate is None:
        movies.write_still(next(pictures()), path)
        return Written(path, figures, f"frame {frames[0]:g} at {size[0]}x{size[1]}")
    if suffix == FOLDER:
        movies.write_numbered(pictures(), path, is_ours)
    else:
        (movies.write_mp4 if suffix == ".mp4" else movies.write_gif)(pictures(), path, size, rate)
    return Written(
        path, figures, f"{counted(len(frames), 'picture')} of {size[0]}x{size[1]} at {rate:.4g} fps"
    )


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
