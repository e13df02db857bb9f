"""`train`: weights for the `learned` method, from a user's own clips."""

import importlib.util
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from mocapstudio.document.capture import Reading
from mocapstudio.files.folders import find_clips
from mocapstudio.files.opening import Opened, files_read, open_source
from mocapstudio.files.outputs import check_outputs
from mocapstudio.formats.files import PathLike, check_writable, located, output_suffix, replacing
from mocapstudio.learned.takes import Take, bodies_of
from mocapstudio.learned.weights import SHIPPED, read_weights, write_weights
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.marker_sets import bridged
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.up_axis import DIRECTIONS
from mocapstudio.problems import MocapError, Tick, UsageError, counted, notice, silent, warn
from mocapstudio.verbs.arguments import listed, reads_clips
from mocapstudio.verbs.results import Written

_STEPS_A_SECOND, _FEWEST_STEPS, _MOST_STEPS = 2, 10, 10_000  # by default, for each second of motion
_REPORTS = 10
_LARGEST = 1e30  # takes are kept in single precision


@reads_clips
def train(
    clips: PathLike | Clip | Iterable[PathLike | Clip],
    output: PathLike,
    *,
    init: PathLike = "shipped",
    steps: int | None = None,
    seed: int = 0,
    progress: Tick | None = None,
    **reading: Any,
) -> Written:
    """Train the `learned` method on files, folders or loaded clips, and write its weights as `.npz`.

    It starts from the weights `init`: 'shipped', an earlier run's file, or 'scratch' for none. By default it
    takes two steps for each second of motion. It needs PyTorch, which the extra `train` installs.

    >>> mocapstudio.train("clips/", "mine.npz")
    >>> mocapstudio.compare("walk.bvh", "learned:weights=mine.npz")
    """
    for name, value, least in (("steps", steps, 1), ("seed", seed, 0)):
        if value is not None and not (isinstance(value, int | np.integer) and value >= least):
            raise UsageError(f"--{name} is a whole number, {least} or more, not {value!r}")
    output_suffix(output, [".npz"])
    check_writable(output)
    first = None if init == "scratch" else SHIPPED if init == "shipped" else Path(init)
    start, read_as = read_weights(first) if first else None, Reading(**reading)
    loaded = [each for each in listed(clips) if isinstance(each, Clip)]
    paths = [Path(each) for each in listed(clips) if not isinstance(each, Clip)]
    files = list(find_clips(paths, read_as)) if paths else []
    check_outputs([first, *files_read(files, read_as), *(clip.origin.path for clip in loaded)], [output])
    if importlib.util.find_spec("torch") is None:
        raise MocapError('training needs PyTorch; in a checkout, pip install ".[train]" adds it')

    takes = _takes([*files, *loaded], read_as)
    frames = sum(len(take.transforms.rotations) for take in takes)
    seconds = sum(len(take.transforms.rotations) * take.frame_time for take in takes)
    steps = int(steps or np.clip(_STEPS_A_SECOND * seconds, _FEWEST_STEPS, _MOST_STEPS))
    amount = f"{counted(steps, 'step')} on {counted(len(takes), 'clip')} ({counted(frames, 'frame')})"
    notice(f"{'fine-tuning' if start else 'training from scratch'} for {amount}")

    from mocapstudio.learned.training import trained

    shares, lately, tick = list[float](), -(-steps // _REPORTS), progress or silent

    def stepped(share: float) -> None:
        shares.append(share)
        if len(shares) % lately == 0 and len(shares) < steps:
            error = statistics.fmean(shares[-lately:])
            notice(f"step {len(shares):,} of {steps:,}: the training error is {error:.2f} of the cubic's")
        tick(len(shares) / steps)

    weights = trained(takes, start, steps, seed, stepped)
    figures = {"clips": len(takes), "frames": frames, "steps": steps, "seed": int(seed)}
    with replacing(output) as temporary, temporary.open("wb") as stream:
        write_weights(stream, weights, **figures, fine_tuned=bool(start))
    error = statistics.fmean(shares[-lately:])
    summary = f"{amount}, to a training error of {error:.2f} of the cubic's"
    return Written(Path(output), figures | {"training_error": error}, summary)


def _takes(sources: list[Path | Clip], reading: Reading) -> list[Take]:
    """Those that will do. A lone source's fault is the job's own."""
    takes = []
    for source in sources:
        try:
            takes.append(_take(open_source(source, Reading() if isinstance(source, Clip) else reading)))
        except MocapError as error:
            if len(sources) == 1:
                raise
            warn(f"{error}; it is left out")
    if not takes:
        raise MocapError("there is no clip to train on")
    return takes


def _take(opened: Opened) -> Take:
    def refusal(cause: str) -> MocapError:
        return MocapError(located(opened.path or opened.name, None, cause))

    clip = opened.whole
    clip = clip.at(slice(int(has_added_t_pose(clip)), None))
    if clip.frame_count < 3:
        raise refusal("the clip has too few frames to train on; it takes two keys and a frame between them")
    clip = bridged(clip)
    if np.abs(clip.translations).max() > _LARGEST:
        raise refusal("the clip's lengths are too large to compute with")
    compact = Transforms._make(None if part is None else part.astype(np.float32) for part in clip.transforms)
    take = Take(clip.skeleton.parents, compact, clip.frame_time, DIRECTIONS[Body(clip).up])
    if not bodies_of(take):
        raise refusal("nothing in the clip moves")
    return take
