"""A figure's keyed motion."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mocapstudio.interpolation import key_edits
from mocapstudio.interpolation.choices import choose
from mocapstudio.interpolation.keying import animate
from mocapstudio.interpolation.methods import DEFAULT_METHOD, UNWRAP
from mocapstudio.interpolation.plugins import Plugin
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Curve, Track
from mocapstudio.model.arguments import checking_methods
from mocapstudio.model.channels import POSITIONS, Channel
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, counted
from mocapstudio.rig.arguments import number
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.joint_values import within_limits, wound_like

MOST_FRAMES = 1_000_000
RATES = (0.01, 10_000.0)
_NEW_CURVE = Curve("linear")


@checking_methods
@dataclass(frozen=True, eq=False, repr=False)
class Performance:
    """The keys of a figure, with a length in frames and a rate. Every change returns a new performance.

    Each channel has a track of its own. A `method` joins the whole poses at the key frames; with None, each
    track follows its own curve.

    >>> wave = Performance(frame_count=49).record(arm, 0).record(arm.reach("Fore", (20, 30, 10)), 48)
    >>> clip = mocapstudio.sample(wave.animation(arm))
    """

    frame_count: int = 121
    fps: float = 24.0
    method: str | None = DEFAULT_METHOD
    tracks: tuple[Track, ...] = ()
    skeleton: Skeleton | None = None  # the one that the tracks are for

    def __post_init__(self) -> None:
        length = number(self.frame_count, "an animation's length")
        if not (length.is_integer() and 1 <= length <= MOST_FRAMES):
            raise UsageError(f"an animation is from 1 to {MOST_FRAMES:,} whole frames long, not {length:g}")
        if not RATES[0] <= (fps := number(self.fps, "the rate")) <= RATES[1]:
            raise UsageError(f"the rate must be from {RATES[0]:g} to {RATES[1]:,g} fps, not {fps:g}")
        object.__setattr__(self, "frame_count", int(length))
        object.__setattr__(self, "fps", fps)
        if self.method is not None:
            object.__setattr__(self, "method", choose(self.method).label)
        if not all(isinstance(track.target, Channel) for track in self.tracks):
            raise UsageError("each track of a figure drives one channel, such as Zrotation or angle")
        if self.tracks and self.skeleton is None:
            raise UsageError("tracks need the skeleton that they are for")
        for frame in self.key_frames[:1] + self.key_frames[-1:]:
            self._checked(frame)

    def __repr__(self) -> str:
        return (
            f"<Performance of {counted(self.frame_count, 'frame')}, {counted(len(self.key_frames), 'key')}>"
        )

    @cached_property
    def key_frames(self) -> tuple[float, ...]:
        """The frames on which any track has a key. Whole ones are ints."""
        return tuple(int(time) if time.is_integer() else time for time in key_edits.key_times(self.tracks))

    def record(self, figure: Figure, frame: float) -> "Performance":
        """Key the whole figure as it is posed, in place of any key on that frame."""
        frame, skeleton, old = self._checked(frame), figure.skeleton, self.follow(figure)
        if not skeleton.columns:
            raise UsageError("all of the figure's joints are fixed, so there is nothing to key")
        pose = figure.pose
        if old.tracks:
            dragged = [link for link in figure.links if link.id not in figure.typed]
            pose = wound_like(figure.structure, pose, old._key_values(frame), dragged)
        known = {(track.joint, track.target): track for track in old.tracks}
        tracks = [
            key_edits.with_key(known[target], frame, value)
            if target in known
            else _steady(target, [frame], value)
            for target, value in zip(_targets(skeleton), pose, strict=True)
        ]
        return replace(old, tracks=tuple(tracks))

    def move_key(self, frame: float, to: float, *, overwrite: bool = False) -> "Performance":
        frame, to = self._keyed(frame), self._checked(to)
        if to == frame:
            return self
        if to in self.key_frames and not overwrite:
            raise UsageError(f"frame {to:g} already has a key: erase that first, or pick another frame")
        tracks = self.erase_key(to).tracks if to in self.key_frames else self.tracks
        return replace(self, tracks=tuple(key_edits.with_key_moved(track, frame, to) for track in tracks))

    def erase_key(self, frame: float) -> "Performance":
        frame = self._keyed(frame)
        tracks = (key_edits.without_keys(track, frame) for track in self.tracks)
        return replace(self, tracks=tuple(track for track in tracks if track))

    def clear_keys(self) -> "Performance":
        return replace(self, tracks=())

    def set_method(self, method: str | None) -> "Performance":
        return replace(self, method=method)

    def set_length(self, frame_count: int, *, stretch: bool = False) -> "Performance":
        """Another length. Keys stay on their frames, unless `stretch` spreads them over the new length."""
        last = replace(self, tracks=(), frame_count=frame_count).frame_count - 1
        if stretch:
            return self._retimed(last / max(self.frame_count - 1, 1), last + 1, self.fps)
        if self.key_frames and self.key_frames[-1] > last:
            raise UsageError(
                f"the key on frame {self.key_frames[-1]:g} would be past the end: "
                "move or erase it first, or stretch the keys to fit"
            )
        return replace(self, frame_count=last + 1)

    def set_rate(self, fps: float, *, keep_seconds: bool = False) -> "Performance":
        """Another rate. Keys stay on their frames, or with `keep_seconds` go to those nearest in time."""
        changed = replace(self, fps=fps)
        factor = changed.fps / self.fps
        return (
            self._retimed(factor, round((self.frame_count - 1) * factor) + 1, fps)
            if keep_seconds
            else changed
        )

    def follow(self, figure: Figure) -> "Performance":
        """The keys for `figure` after modelling. A new or changed joint is at rest on every key."""
        old, new = self.skeleton, figure.skeleton if figure.links else None
        if new is old:
            return self
        if new is None or old is None or not self.tracks:
            return replace(self, tracks=(), skeleton=new)
        known, tracks = {(track.joint, track.target): track for track in self.tracks}, []
        for (node, channel), rest in zip(new.columns, figure.at_rest().pose, strict=True):
            joint = new.joints[node]
            track = known.get((joint.id, channel))
            if track is None:
                track = _steady((joint.id, channel), self.key_frames, rest)
            elif channel in POSITIONS:  # they replace the offset, so they go along with it
                shift = joint.offset[channel.axis] - old.offsets[old.index_of_id(joint.id), channel.axis]
                track = replace(track, values=track.values + shift) if shift else track
            tracks.append(track)
        return replace(self, tracks=tuple(tracks), skeleton=new)

    def animation(self, figure: Figure) -> Animation:
        """The motion, to sample. With no keys, the figure holds its pose."""
        if (followed := self.follow(figure)).tracks:
            return followed._animation
        held = (
            _steady(t, [0], value) for t, value in zip(_targets(figure.skeleton), figure.pose, strict=True)
        )
        return Animation(figure.skeleton, 1 / self.fps, self.frame_count, tuple(held))

    def pose_at(self, figure: Figure, frame: float) -> Figure:
        """`figure`, posed as the animation is on `frame`. With no keys, it stays as it is."""
        frames, followed = np.array([number(frame, "a frame")]), self.follow(figure)
        if not followed.tracks:
            return figure
        pose, guide = (played.at(frames).coordinates[0] for played in (followed._played, followed._curves))
        pose = wound_like(figure.structure, pose, guide, figure.links)
        return figure.with_pose(within_limits(figure.structure, pose, figure.links))

    def key_pose(self, figure: Figure, frame: float) -> Figure:
        """`figure` as it was keyed on `frame`. A Bézier or a B-spline need not pass through that pose."""
        followed = self.follow(figure)
        pose = followed._key_values(followed._keyed(frame))
        return figure.with_pose(within_limits(figure.structure, pose, figure.links))

    def is_unkeyed(self, figure: Figure, frame: float) -> bool:
        """Whether the figure's pose is neither the animation's nor a key's on `frame`, and so can be lost."""
        if not _differs(figure, self.pose_at(figure, frame)):
            return False
        return frame not in self.key_frames or _differs(figure, self.key_pose(figure, frame))

    def _key_values(self, frame: float) -> Floats:
        """Each channel's key on `frame`, or where it has none, the value of its own curve."""
        skeleton, values = self._curves.skeleton, self._curves.at(np.array([frame])).coordinates[0].copy()
        column_of = {target: column for column, target in enumerate(_targets(skeleton))}
        for track in self.tracks:
            for key in np.flatnonzero(track.times == frame):
                values[column_of[track.joint, Channel(track.target)]] = track.values[key, 0]
        return values

    @cached_property
    def _tracks_as_they_are(self) -> Animation:
        assert self.skeleton is not None
        return Animation(self.skeleton, 1 / self.fps, self.frame_count, self.tracks)

    @cached_property
    def _curves(self) -> Sampler:
        return Sampler(self._tracks_as_they_are)

    @cached_property
    def _animation(self) -> Animation:
        if self.method is None:
            return self._tracks_as_they_are
        choice, times = choose(self.method), np.array(self.key_frames, dtype=np.float64)
        # The keys hold the winding that was meant, so by default no method takes a shorter way.
        as_keyed = () if isinstance(choice.method, Plugin) else ((UNWRAP.name, False),)
        return animate(self._curves, times, replace(choice, given=(*as_keyed, *choice.given)))

    @cached_property
    def _played(self) -> Sampler:
        return Sampler(self._animation)

    def _checked(self, frame: float) -> float:
        if not 0 <= (frame := number(frame, "a frame")) <= self.frame_count - 1:
            raise UsageError(
                f"frame {frame:g} is outside the animation's frames 0 to {self.frame_count - 1}: "
                "pick one of those, or make it longer"
            )
        return frame

    def _keyed(self, frame: float) -> float:
        if (frame := number(frame, "a frame")) not in self.key_frames:
            raise UsageError(f"there is no key on frame {frame:g}")
        return frame

    def _retimed(self, factor: float, frame_count: int, fps: float) -> "Performance":
        def moved(times: Floats) -> Floats:
            scaled = np.where(times % 1 == 0, np.rint(times * factor), times * factor)
            return np.minimum(scaled, frame_count - 1)

        times = np.array(self.key_frames, dtype=np.float64)
        if len(clashes := np.flatnonzero(np.diff(moved(times)) <= 0)):
            first, second = times[clashes[0] : clashes[0] + 2]
            raise UsageError(
                f"the keys on frames {first:g} and {second:g} would meet: move or erase one first"
            )
        tracks = tuple(key_edits.retimed(track, moved(track.times), factor or 1) for track in self.tracks)
        return replace(self, tracks=tracks, frame_count=frame_count, fps=fps)


def _differs(figure: Figure, other: Figure) -> bool:
    if other is figure:
        return False
    # Other Euler angles for the same rotation are no change, unless they were typed.
    columns = [
        column
        for link in figure.links
        for column, channel in zip(figure.structure.columns[link.id], link.channels, strict=True)
        if link.id in figure.typed or channel is Channel.ANGLE or not channel.turns
    ]
    turned = quaternions.angle_between(figure.clip.rotations, other.clip.rotations).max() > 1e-6
    return bool(turned) or not np.allclose(figure.pose[columns], other.pose[columns], 1e-9, 1e-6)


def _targets(skeleton: Skeleton) -> list[tuple[int, Channel]]:
    return [(skeleton.joints[node].id, channel) for node, channel in skeleton.columns]


def _steady(target: tuple[int, Channel], frames: Iterable[float], value: float) -> Track:
    times = np.array(list(frames), dtype=np.float64)
    return Track(*target, times, np.full((len(times), 1), value), _NEW_CURVE)
