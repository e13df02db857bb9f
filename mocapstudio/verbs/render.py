"""`render`: a clip or a document as a movie, numbered pictures, a still or a figure for a paper."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

from PIL.Image import Image

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.document.viewing import CameraMode
from mocapstudio.files.changes import Changes, changed, keyed, own_keys
from mocapstudio.files.opening import Opened, Source, open_upright
from mocapstudio.files.outputs import check_outputs
from mocapstudio.files.predictions import Predictions, named_predictions
from mocapstudio.formats import movies
from mocapstudio.formats.files import PathLike, write_file
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, choose, split_methods
from mocapstudio.interpolation.keying import DEFAULT_EVERY, DEFAULT_KEYS, frame_range
from mocapstudio.interpolation.labels import Labels, read_labels
from mocapstudio.problems import Tick, UsageError, counted, notice, one_of, quoted, silent
from mocapstudio.rendering.filming import Film, Look, Style
from mocapstudio.rendering.lettering import lettered
from mocapstudio.rendering.moments import along_the_motion, warn_if_uncovered, worst_frame
from mocapstudio.rendering.preparing import Prepared, prepare
from mocapstudio.rendering.renderer import Renderer
from mocapstudio.rendering.shot import Shot
from mocapstudio.verbs.arguments import (
    Frames,
    Methods,
    Paths,
    key_frames,
    listed,
    method_files,
    method_names,
    reads_clips,
    unit_text,
)
from mocapstudio.verbs.render_plan import FOLDER, Plan, planned
from mocapstudio.verbs.results import Written


@reads_clips
def render(
    clip: Source,
    output: PathLike,
    *,
    methods: Methods | None = None,
    predictions: Predictions | None = None,
    beside: Paths | None = None,
    style: Style | None = None,
    strobe: int | None = None,
    overlay: bool = False,
    bones: bool = False,
    frame: int | Literal["worst"] | None = None,
    labels: Labels | None = None,
    no_labels: bool = False,
    camera: CameraMode | None = None,
    size: str | tuple[int, int] | None = None,
    fps: float | None = None,
    keep_numbers: bool = False,
    markers: PathLike | None = None,
    every: int | None = None,
    keys: Frames | None = None,
    start: int | None = None,
    end: int | None = None,
    unit: str | float | None = None,
    up: str | None = None,
    file_fps: float | None = None,
    plugins: Paths | None = None,
    source: PathLike | None = None,
    force: bool = False,
    progress: Tick | None = None,
    **reading: Any,
) -> Written:
    """Film a clip or a saved document as a .mp4, a .gif or a folder of PNGs, or draw a .png, .pdf or .svg.

    With keys or `methods`, the methods are shown beside the original, or with `overlay` over its ghost.
    `style` is 'studio' or 'paper', and `camera` is 'follow' or 'omniscient'. A still shows `frame`, which may
    be 'worst', or `strobe` poses along the motion. `fps` is a movie's rate; `file_fps` overrides the clip's.
    `bones` draws a character's skeleton in place of its skin. `beside` adds clips on any skeleton, each
    'FILE' or 'FILE@SECONDS' for the time at which it begins. `up` is the clip's up axis, in place of a guess.

    >>> mocapstudio.render("walk.bvh", "walk.mp4", methods="quat-slerp", every=20)
    >>> mocapstudio.render("walk.bvh", "walk.pdf", methods="quat-slerp", every=20, strobe=6, overlay=True)
    """
    plan = planned(Path(output), style, size, fps, frame, strobe, keep_numbers)
    frames, key_files = key_frames(keys)
    if camera not in (None, *get_args(CameraMode)):
        raise UsageError(f"the camera is follow or omniscient, not {quoted(str(camera))}")
    if camera and plan.poses > 1:
        raise UsageError("a strobe has a view of its own, across the travel; leave out --camera")
    if labels and no_labels:
        raise UsageError("give --label or --no-labels, not both")
    with method_names(methods, plugins) as names:
        opened = open_upright(clip, Reading(fps=file_fps, up=up, **reading), source)
        made = {*named_predictions(predictions), *(opened.document.labels if opened.document else ())}
        made -= {ORIGINAL, REDUCED, *(opened.document.methods if opened.document else ())}
        order = split_methods(names) if names else []
        changes = Changes(
            methods=([text for text in order if text not in made] or [ORIGINAL]) if order else names,
            predictions=predictions,
            beside=listed(beside),
            every=every,
            keys=frames,
            start=start,
            end=end,
            unit=unit_text(unit),
            markers=None if markers is None else Path(markers),
            camera=camera,
            up=opened.up,
        )
        document = _in_order(_to_film(opened, changes, plan), order)
        if isinstance(plan.frame, int):
            frame_range(document.original, plan.frame)
        if overlay and len(document.layers) == 1:
            raise UsageError(
                "there is nothing to overlay on the original (--methods or --prediction adds it)"
            )
        look = Look(
            style=plan.style,
            size=plan.size,
            overlay=overlay,
            bones=bones,
            is_labelled=not no_labels,
            labels=read_labels(labels, document.labels),
        )
        read = [*opened.files, *replace(opened, document=document).files]
        guard = partial(
            check_outputs,
            [*read, *key_files, markers, *method_files(document.choices, plugins)],
            [plan.path],
            force=force,
        )
        return (_still if plan.is_still else _movie)(document, plan, look, guard, progress or silent)


def _to_film(opened: Opened, changes: Changes, plan: Plan) -> Document:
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
            notice(DEFAULT_KEYS)
            document = keyed(document, DEFAULT_EVERY)
    is_picked = plan.is_still and (plan.strobe or plan.frame is not None or len(document.layers) > 1)
    if changes.start is None and document.start and not is_picked:
        notice("frame 0 is an added T-pose; it is shown, but keys start at frame 1 (--start 1 leaves it out)")
        document = replace(document, start=0)
    return document


def _in_order(document: Document, order: Sequence[str]) -> Document:
    """The original, the layers as they were named, and then the rest."""
    named = [text if text in document.labels else _label_of(text) for text in order]
    rest = sorted(document.layers[1:], key=lambda x: named.index(x.label) if x.label in named else len(named))
    return replace(document, layers=(document.layers[0], *rest))


def _label_of(text: str) -> str:
    return text.lower() if text.lower() in (ORIGINAL, REDUCED) else choose(text).label


def _moments(prepared: Prepared, plan: Plan) -> list[int]:
    document = prepared.document
    frame = worst_frame(prepared) if plan.frame == "worst" else plan.frame
    if frame is not None:
        warn_if_uncovered(document, frame)
    if plan.poses == 1 and frame is not None:
        return [frame]
    if plan.strobe or (len(document.layers) > 1 and document.original.frame_count):
        return along_the_motion(document, plan.poses, frame)
    return [document.start]


def _still(
    document: Document, plan: Plan, look: Look, guard: Callable[[list[Path]], None], progress: Tick
) -> Written:
    """`guard` is given the files whose names are ours to choose, before any work."""
    guard([])
    if plan.strobe:
        frame_range(document.original)  # refuses a skeleton with no motion
    progress(0.0)
    prepared = prepare(document)
    frames = _moments(prepared, plan)
    shot, is_spread = Film(document, prepared.cast, look, plan.poses).still(frames)
    progress(0.5)
    if plan.suffix == ".png":
        with _drawing(look, is_clear=True) as draw:
            movies.write_still(draw(shot), plan.path, is_for_print=look.style == "paper")
    else:
        from mocapstudio.rendering.paper.sheet import paper_drawing

        write_file(plan.path, paper_drawing(shot, plan.suffix))
    width, height = shot.size
    shown = f"frame{'s' * (len(frames) > 1)} {one_of(map(str, frames), 'and')}"
    extent = f"{width}x{height}"
    if plan.suffix != ".png":
        extent = f"{width / movies.PRINT_DPI:.2f} by {height / movies.PRINT_DPI:.2f} inches"
    figures = _figures(prepared, 1, shot.size, None, frames) | {"spread": is_spread}
    return Written(
        plan.path, figures, f"{shown} at {extent}{', with the poses set out in a line' * is_spread}"
    )


def _movie(
    document: Document, plan: Plan, look: Look, guard: Callable[[list[Path]], None], progress: Tick
) -> Written:
    rate, frames = plan.timing(document)
    first = document.start if plan.keep_numbers else None
    numbers = range(first or 0, (first or 0) + len(frames)) if plan.suffix == FOLDER else ()
    guard([movies.numbered_path(plan.path, number) for number in numbers])
    assert plan.size
    with _drawing(look, is_clear=False) as draw:
        prepared = prepare(document)
        film = Film(document, prepared.cast, look)

        def pictures() -> Iterator[Image]:
            for number, frame in enumerate(frames):
                progress(number / len(frames))
                yield draw(film.shot(frame))

        if plan.suffix == FOLDER:
            movies.write_numbered(pictures(), plan.path, first)
        else:
            write = movies.write_mp4 if plan.suffix == ".mp4" else movies.write_gif
            write(pictures(), plan.path, plan.size, rate)
    summary = f"{counted(len(frames), 'picture')} of {plan.size[0]}x{plan.size[1]} at {rate:.4g} fps"
    return Written(plan.path, _figures(prepared, len(frames), plan.size, rate, frames), summary)


def _figures(
    prepared: Prepared, pictures: int, size: tuple[int, int], rate: float | None, frames: Sequence[float]
) -> dict[str, Any]:
    return {
        "pictures": pictures,
        "width": size[0],
        "height": size[1],
        "fps": rate,
        "frames": [int(frame) if frame == int(frame) else round(frame, 4) for frame in frames],
        "layers": [actor.layer.label for actor in prepared.cast.actors],
    }


@contextlib.contextmanager
def _drawing(look: Look, is_clear: bool) -> Iterator[Callable[[Shot], Image]]:
    """Only the studio style needs OpenGL, and only paper can be clear."""
    if look.style == "paper":
        from mocapstudio.rendering.paper.sheet import paper_picture

        yield partial(paper_picture, is_clear=is_clear)
    else:
        with Renderer() as renderer:
            yield lambda shot: lettered(renderer.draw(shot), shot.overlay)
