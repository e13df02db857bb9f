"""The steps that are asked for, taken in their order, with a record of what each changed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from msgspec import Struct, structs

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import runs_of
from mocapstudio.maths.filtering import parse_cutoff
from mocapstudio.model.clip import Clip
from mocapstudio.model.faults import Lurch, find_faults
from mocapstudio.model.loops import is_loop
from mocapstudio.model.marker_sets import Gap, find_gaps
from mocapstudio.model.up_axis import AXES, DIRECTIONS, guess_up_axis, parse_axis
from mocapstudio.problems import UsageError, quoted, warn

Step = Literal["glitch", "gap", "filter", "lock feet", "in place", "loop", "floor"]

_ROUNDING = 1e-8
_POOR_SEAM = 45.0  # degrees


class Steps(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What is done to a clip once it is read, in the order in which it is done."""

    clean: bool = False  # repair glitches and gaps
    filter: float | Literal["auto"] | None = None  # Hz
    lock_feet: bool = False
    in_place: bool = False
    loop: bool | tuple[int, int] = (
        False  # or the very frames, which a document saves since its keys need them
    )
    floor: float | None = None  # in the file's unit
    up: str | None = None  # for those that need it, in place of a guess

    def __post_init__(self) -> None:
        if self.filter is not None:
            structs.force_setattr(self, "filter", parse_cutoff(self.filter))
        if self.floor is not None:
            if not (isinstance(self.floor, Real) and math.fabs(self.floor) < 1e15):
                raise UsageError(f"--floor takes a height in the file's unit, such as 0, not {self.floor!r}")
            structs.force_setattr(self, "floor", float(self.floor))
        if self.up is not None:
            structs.force_setattr(self, "up", parse_axis(self.up))
        for name in ("clean", "lock_feet", "in_place"):
            structs.force_setattr(self, name, bool(getattr(self, name)))

    @property
    def asked(self) -> dict[str, Any]:
        """The steps that are switched on."""
        values = {name: getattr(self, name) for name in Steps.__struct_fields__ if name != "up"}
        return {name: value for name, value in values.items() if value is not None and value is not False}

    def with_steps(self, steps: "Steps") -> Self:
        """With these in place of its own."""
        return structs.replace(self, **{name: getattr(steps, name) for name in Steps.__struct_fields__})

    def described(self, cutoff: float | None = None) -> dict[str, Any]:
        """Those that are on, the `cutoff` in Hz if it is known, and a `summary`."""
        given = self.asked | ({"loop": True} if self.loop else {})
        return given | ({"cutoff": cutoff} if cutoff else {}) | {"summary": self.in_words(cutoff)}

    def in_words(self, cutoff: float | None = None) -> str:
        """Such as 'glitches and gaps repaired, and filtered at 6 Hz'. `cutoff` is the one that auto chose."""
        hertz = cutoff or self.filter
        words = {
            "clean": "glitches and gaps repaired",
            "filter": "filtered at each clip's own cutoff (auto)"
            if isinstance(hertz, str | None)
            else f"filtered at {hertz:g} Hz{' (auto)' * (self.filter == 'auto')}",
            "lock_feet": "feet locked",
            "in_place": "in place",
            "loop": "looped",
            "floor": f"on a floor at {self.floor or 0:g}",
        }
        return ", ".join(words[name] for name in self.asked)


class Change(NamedTuple):
    """What a step did to one part of one joint, from the source's frame `start` to `end`."""

    step: Step
    joint: str
    part: Literal["rotation", "position", "scale"]
    start: int
    end: int
    frame: int  # where the change is largest
    size: float | None  # in degrees or file units; None for a gap, which had no value


@dataclass(eq=False)
class Cleaned:
    source: Clip
    steps: Steps
    clip: Clip
    changes: list[Change] = field(default_factory=list)
    cutoff: float | None = None
    cycle: tuple[int, int] | None = None  # the source's frames that the loop is made of
    dropouts: list[tuple[int, int]] = field(default_factory=list)  # first and last frames, bridged whole
    jumps_left: list[Lurch] = field(default_factory=list)
    gaps_left: list[Gap] = field(default_factory=list)

    @property
    def first_frame(self) -> int:
        return self.cycle[0] if self.cycle else 0

    def described(self) -> dict[str, Any]:
        """For the JSON of any job on this clip."""
        return self.steps.described(self.cutoff) | ({"cycle": list(self.cycle)} if self.cycle else {})

    def in_words(self) -> str:
        return self.steps.in_words(self.cutoff)

    def take(self, step: Step, made: Clip) -> None:
        if made is not self.clip:
            self.changes += sorted(_changes(step, self.clip, made, self.first_frame), key=lambda it: it.start)
            self.clip = made


def cleaned(source: Clip, steps: Steps) -> Cleaned:
    # Here, so that opening a clip as it is need not wait for them.
    from mocapstudio.cleaning import dropouts, foot_locking, gaps, glitches, looping, placing, smoothing

    done = Cleaned(source, Steps().with_steps(steps), source)
    if not source.frame_count:
        raise UsageError("there is nothing to clean: the clip has a skeleton but no frames")
    if steps.clean:
        if filled := source.origin.filled:  # by its reader
            done.changes += [Change("gap", *it, it.start, None) for it in filled]
            done.clip = source.at(slice(None))
        faults = find_faults(source)
        is_lost = dropouts.dropouts(source, faults)
        done.dropouts = [(run.start, run.stop - 1) for run in runs_of(is_lost)]
        done.take("glitch", mended := glitches.without_glitches(done.clip, faults, is_lost))
        done.take("gap", gaps.without_gaps(done.clip))
        done.jumps_left = faults.jumps and find_faults(mended).jumps
        done.gaps_left = find_gaps(done.clip)
    if steps.filter is not None:
        done.cutoff = smoothing.best_cutoff(done.clip) if steps.filter == "auto" else steps.filter
        done.take("filter", smoothing.filtered(done.clip, done.cutoff))
    if not steps.asked.keys() - {"clean", "filter"}:
        return done
    up = DIRECTIONS[AXES.index(parse_axis(steps.up or guess_up_axis(source)))]
    if steps.lock_feet:
        done.take("lock feet", foot_locking.lock_feet(done.clip, up=up))
    if steps.in_place:
        done.take("in place", placing.in_place(done.clip, up))
    if steps.loop:
        start, end = steps.loop if isinstance(steps.loop, tuple) else (0, 0)
        done.cycle = (start, end) if 0 <= start < end - 2 < source.frame_count - 2 else None
        done.cycle = start, end = done.cycle or looping.best_cycle(done.clip, up)
        done.clip = done.clip.at(slice(start, end + 1))
        done.clip.origin = done.clip.origin._replace(keys=None)
        if done.clip.frame_count * source.frame_time < looping.SHORTEST and not is_loop(done.clip):
            seconds = (end - start) * source.frame_time
            warn(f"the clip is too short to hold a cycle, so its loop lasts only {seconds:.2f} s")
        done.take("loop", looping.closed(done.clip, up, travels=not steps.in_place))
        turns = [it for it in done.changes if it.step == "loop" and it.part == "rotation"]
        if turns and ((worst := max(turns, key=lambda it: it.size or 0)).size or 0) > _POOR_SEAM:
            warn(
                f"no stretch repeats well: closing the best turns {quoted(worst.joint)} by {worst.size:.0f}°"
            )
    if steps.floor is not None:
        done.take("floor", placing.on_floor(done.clip, steps.floor, up))
    return done


def _changes(step: Step, old: Clip, new: Clip, first: int) -> Iterator[Change]:
    sizes: dict[Any, Any] = {
        "rotation": np.degrees(quaternions.angle_between(old.rotations, new.rotations)),
        "position": np.linalg.norm(new.translations - old.translations, axis=-1),
    }
    sizes["position"][np.isnan(sizes["position"])] = 0.0
    if step == "gap":
        sizes["position"][np.isnan(old.translations[..., 0]) & ~np.isnan(new.translations[..., 0])] = np.inf
    if old.scales is not None and new.scales is not None:
        sizes["scale"] = np.abs(new.scales - old.scales).max(axis=-1)
    for part, table in sizes.items():
        for node in np.flatnonzero((table > _ROUNDING).any(axis=0)).tolist():
            runs = runs_of(table[:, node] > _ROUNDING)
            if step not in ("glitch", "gap", "lock feet"):  # the others are on the whole clip
                runs = [slice(runs[0].start, runs[-1].stop)]
            for run in runs:
                worst = run.start + int(table[run, node].argmax())
                size = None if step == "gap" else float(table[worst, node])
                start, end, frame = (first + frame for frame in (run.start, run.stop - 1, worst))
                yield Change(step, old.skeleton.names[node], part, start, end, frame, size)
