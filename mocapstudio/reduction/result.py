"""A reduced animation, with its size and its measured errors."""

import math
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from mocapstudio.interpolation.baking import playable_tracks
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions
from mocapstudio.model.animation import Animation, Track
from mocapstudio.model.rates import frame_rate
from mocapstudio.problems import MocapError, quoted
from mocapstudio.reduction.bounds import Deviation, Judge, Playback
from mocapstudio.reduction.players import PLAYERS, Played, Player
from mocapstudio.reduction.side_effects import resampling_errors, worst_slide
from mocapstudio.reduction.task import Task


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedKeys:
    """What `reduce` gives. Lengths are in `unit`, angles in degrees, and frames are the source's numbers."""

    animation: Animation = field(repr=False)  # its frame 0 is the source's frame `start`
    mode: str  # "tracks" or "poses"
    method: str  # "linear", "smooth" or "cubic" for tracks; the interpolator's name for poses
    start: int
    end: int
    keys: int  # over all tracks, or the number of key poses
    key_share: float  # from 0 to 1
    key_frames: tuple[int, ...] | None = field(repr=False)  # of the key poses
    numbers: int  # times, values and tangents
    unit: str  # "cm", or "file" for the file's own unit
    tolerance: float | None  # None with a count or a ratio
    position_max: float
    worst_joint: str  # where and when `position_max` occurs
    worst_frame: int
    midpoint_max: float  # the worst position error halfway between frames
    rotation_max: float
    player: str | None  # the program that it was made for
    fps: float  # of `animation`
    _task: Task = field(repr=False)
    _deviation: Deviation = field(repr=False)
    _stored: "Stored" = field(repr=False)

    @cached_property
    def players(self) -> dict[str, dict[str, Any]]:
        """For each program that plays keys, the worst position there; None where it cannot read the file."""
        if self._stored.keys is None:
            return {}
        return {
            name: {
                "program": player.program,
                "evidence": player.evidence,
                "position_max": found and float(found.distances[::2].max()) * self._task.report_scale,
                "within_bounds": found and bool(found.ratios[::2].max() <= 1),
                "import_fps": player.rate_for(self.fps) if player.fastest_bake else None,
                "advice": player.advice_for(self.animation.frame_time) if name == self.player else None,
            }
            for name, player in self._stored.players.items()
            for found in [self._stored.deviations.get(name)]
        }

    @cached_property
    def foot_slide(self) -> dict[str, Any] | None:
        """The worst slide of a planted foot: its `distance`, its `joint`, and the contact's first `frame`."""
        if (found := worst_slide(self._task, self._stored.playback)) is None:
            return None
        task, (distance, node, frame) = self._task, found
        name = task.source.skeleton.names[node]
        return {"distance": distance * task.report_scale, "joint": name, "frame": task.frame_number(frame)}

    @cached_property
    def resampling(self) -> dict[str, float] | None:
        """At a new rate, the worst position on the clip's own frames: by the `rate_alone`, and in `total`."""
        if self._task.step == 1:
            return None
        alone, total = resampling_errors(self._task, self._stored.playback)
        return {"rate_alone": alone * self._task.report_scale, "total": total * self._task.report_scale}

    def to_dict(self) -> dict[str, Any]:
        """What `mocapstudio reduce --json` prints of it."""
        names = [entry.name for entry in fields(self) if entry.name[0] != "_" and entry.name != "animation"]
        key_frames = None if self.key_frames is None else list(self.key_frames)
        figures = {name: getattr(self, name) for name in (*names, "players", "foot_slide", "resampling")}
        return figures | {"key_frames": key_frames}


@dataclass(frozen=True, eq=False)
class Stored:
    """Reduced keys as a file holds them, or will."""

    task: Task
    playback: Playback
    keys: Animation | None = None  # for a file that programs play

    @property
    def players(self) -> dict[str, Player]:
        return PLAYERS

    @cached_property
    def deviations(self) -> dict[str, Deviation]:
        """In each player that can read it."""
        assert self.keys is not None
        keys, task = self.keys, self.task
        names = [
            name
            for name, player in PLAYERS.items()
            if player.reads_meshopt or not task.settings.is_compressed
        ]
        played = [Played(keys, PLAYERS[name]) for name in names]
        return dict(zip(names, Judge(task.source, task.promised).measure_each(played), strict=True))


def count_keys(animation: Animation) -> int:
    return sum(len(track.times) for track in animation.tracks)


def possible_keys(task: Task) -> float:
    """What a share of keys is a share of: one key for each pose, or for every three channel values."""
    frames = task.source.frame_count
    return frames if task.settings.whole_poses else frames * len(task.source.skeleton.columns) / 3


def _numbers_besides_times(track: Track) -> int:
    return track.values.size + (0 if track.tangents is None else track.tangents.size)


def summarise(
    task: Task, animation: Animation, deviation: Deviation, stored: Stored | None = None
) -> FittedKeys:
    settings, tracks, scale = task.settings, animation.tracks, task.report_scale
    numbers, key_frames = sum(map(_numbers_besides_times, tracks)), None
    if settings.whole_poses:
        key_frames = tuple(task.frame_number(time) for time in animation._pose_times)
        keys, numbers = len(key_frames), numbers + len(key_frames)
    else:
        keys = count_keys(animation)
        numbers += sum(len(track.times) for track in tracks if len(track.times) > 1)
    worst = 2 * int(deviation.distances[::2].argmax())
    return FittedKeys(
        animation=animation,
        mode="poses" if settings.whole_poses else "tracks",
        method=settings.choice.label if settings.whole_poses else settings.track_curve,
        start=task.start,
        end=task.end,
        keys=keys,
        # A joint with one channel spends a whole key on it, so a dense result could pass 1.
        key_share=keys / max(possible_keys(task), keys, 1),
        key_frames=key_frames,
        numbers=numbers,
        unit="file" if settings.unit is None else "cm",
        tolerance=None if task.tolerance is None else float(f"{task.tolerance * scale:.15g}"),
        position_max=float(deviation.distances[worst]) * scale,
        worst_joint=task.source.skeleton.names[deviation.farthest[worst]],
        worst_frame=task.frame_number(worst // 2),
        midpoint_max=float(deviation.distances[1::2].max(initial=0.0)) * scale,
        rotation_max=math.degrees(deviation.angles.max()),
        player=settings.player,
        fps=frame_rate(animation.frame_time),
        _task=task,
        _stored=stored
        or Stored(task, Sampler(animation), replace(animation, tracks=playable_tracks(animation))),
        _deviation=deviation,
    )


def require_bounds(task: Task, deviation: Deviation, medium: str, advice: str) -> None:
    """Refuses a motion that is out of bounds on any frame."""
    lengths, angles = deviation.length_ratios[::2], deviation.angle_ratios[::2]
    if lengths.max() > 1:
        frame = int(lengths.argmax())
        name = task.source.skeleton.names[deviation.most_strained[2 * frame]]
        cause = f"the tolerance is too tight for {medium}: joint {quoted(name)} is off by {lengths.max():.3g}"
    elif angles.max() > 1:
        frame = int(angles.argmax())
        cause = f"the largest angle is too tight for {medium}: a joint is off by {angles.max():.3g}"
    else:
        return
    raise MocapError(f"{cause} times that on frame {task.frame_number(frame)}; {advice}")


def loose_midpoints(task: Task, deviation: Deviation) -> list[int]:
    """The frames after which the motion is out of bounds halfway to the next.

    Where a joint of the source makes exactly half a turn, either way round is as right as the other.
    """
    frames, rotations = np.flatnonzero(deviation.length_ratios[1::2] > 1), task.source.rotations
    turns = quaternions.angle_between(rotations[frames], rotations[frames + 1]).max(axis=1)
    return [task.frame_number(frame) for frame in frames[turns < math.pi - 1e-5].tolist()]
