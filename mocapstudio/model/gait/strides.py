"""A motion's foot contacts, with the step that led to each and the stride that starts from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mocapstudio.maths.arrays import Floats, in_chunks, runs_of
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Motion
from mocapstudio.model.gait.contacts import Contact, FootPath, find_contacts
from mocapstudio.model.gait.feet import Foot
from mocapstudio.model.units import skeleton_span
from mocapstudio.model.up_axis import DIRECTIONS
from mocapstudio.problems import MocapError

_LONGEST_GAP = 0.15  # seconds; a longer one could hide a contact
_UNLIKE = 1.4  # times the median stride's duration, or that part of it


class Event(NamedTuple):
    """A row of the table of events. Whatever was not seen is None. Times are the file's, in seconds."""

    foot: str
    contact_frame: int | None = None
    contact_time: float | None = None
    off_frame: int | None = None
    off_time: float | None = None
    stance_time: float | None = None
    step_time: float | None = None
    step_length: float | None = None
    stride_time: float | None = None
    stride_length: float | None = None
    speed: float | None = None
    cadence: float | None = None  # steps a minute


class Stride(NamedTuple):
    """From one contact to the next of the same foot, in the file's frames."""

    foot: str
    start: int
    end: int
    off: int | None
    place: Floats  # where it starts, with no height
    way: Floats  # from there to where it ends, over the ground


@dataclass(frozen=True)
class Gait:
    feet: tuple[str, ...]
    events: tuple[Event, ...]
    strides: tuple[Stride, ...]
    belt_speed: float  # its median, which is zero on firm ground

    @property
    def steady_strides(self) -> list[Stride]:
        """Without those that hold a pause or a stumble."""
        durations = [stride.end - stride.start for stride in self.strides]
        usual = sorted(durations)[(len(durations) - 1) // 2] if durations else 0
        return [
            s for s, n in zip(self.strides, durations, strict=True) if 1 / _UNLIKE <= n / usual <= _UNLIKE
        ]


def find_gait(motion: Motion, frames: range, feet: Sequence[Foot], body: Body, scale: float = 1.0) -> Gait:
    """Lengths are the file's times `scale`."""
    span, seconds, up = skeleton_span(body.motion), motion.frame_time, DIRECTIONS[body.up]
    if not 0 < span < np.inf:
        raise MocapError("the figure has no size by which to judge its steps")
    paths = _paths(motion, frames, feet, span)
    contacts, ground = find_contacts(paths, up, 1 / seconds)
    belt, size = np.cumsum(ground, axis=0) * seconds, span * scale

    def place(contact: Contact) -> Floats:
        return _heel(paths[contact.foot], contact.rows.start) * size

    def way(one: Contact, other: Contact) -> Floats:
        return place(other) - place(one) - (belt[other.rows.start] - belt[one.rows.start]) * size

    following = _following(contacts, paths, _LONGEST_GAP / seconds)
    preceding = {after: before for before, after in following.items()}
    events, strides = [], []
    for number, contact in enumerate(contacts):
        first, off = (None if row is None else frames[row] for row in (contact.first, contact.off))
        event = Event(feet[contact.foot].name)
        if off is not None:
            event = event._replace(off_frame=off, off_time=off * seconds)
        if first is None:
            events += [event] * (off is not None)
            continue
        stance = None if off is None else (off - first) * seconds
        event = event._replace(contact_frame=first, contact_time=first * seconds, stance_time=stance)
        heading = way(contacts[preceding[number]], contact) if number in preceding else None
        if number in following:
            after = contacts[following[number]]
            end, heading = frames[after.rows.start], way(contact, after)
            time, length = (end - first) * seconds, float(np.linalg.norm(heading))
            cadence = 60 * max(len(feet), 2) / time
            event = event._replace(
                stride_time=time, stride_length=length, speed=length / time, cadence=cadence
            )
            strides.append(Stride(event.foot, first, end, off, place(contact) * (1 - np.abs(up)), heading))
        before = contacts[max(number - 1, 0)]
        is_step = len(feet) == 2 and before.foot != contact.foot and before.first is not None
        if is_step and _stays_seen(paths, before.rows.start, contact, _LONGEST_GAP / seconds):
            step = way(before, contact)
            length = float(np.linalg.norm(heading)) if heading is not None else 0.0
            event = event._replace(
                step_time=(contact.rows.start - before.rows.start) * seconds,
                step_length=float(step @ heading) / length if heading is not None and length else None,
            )
        events.append(event)
    belt_speed = float(np.median(np.linalg.norm(ground, axis=1))) * size if len(ground) else 0.0
    return Gait(tuple(foot.name for foot in feet), tuple(events), tuple(strides), belt_speed)


def _paths(motion: Motion, frames: range, feet: Sequence[Foot], span: float) -> list[FootPath]:
    nodes = [node for foot in feet for node in (*foot.rear, *foot.front)]
    runs = in_chunks(np.arange(frames.start, frames.stop), len(motion.skeleton))
    points = np.concatenate(
        [np.empty((0, len(nodes), 3)), *(motion.at(r).positions()[:, nodes] for r in runs)]
    )
    parts = np.split(points / span, np.cumsum([len(foot.rear + foot.front) for foot in feet])[:-1], axis=1)
    paths = []
    for foot, part in zip(feet, parts, strict=True):
        # The marker that is seen most stands for the heel.
        rear = np.argsort(np.isnan(part[:, : len(foot.rear), 0]).sum(axis=0), kind="stable")
        part[:, : len(rear)] = part[:, rear]
        paths.append(FootPath(part, len(rear)))
    return paths


def _heel(path: FootPath, row: int) -> Floats:
    points = path.points[row]
    return points[np.isfinite(points[:, 0]).argmax()]


def _following(contacts: list[Contact], paths: list[FootPath], longest_gap: float) -> dict[int, int]:
    """For each contact from which a whole stride is seen, the one that ends it."""
    latest, following = dict[int, int](), {}
    for number, contact in enumerate(contacts):
        before = contacts[latest.get(contact.foot, number)]
        is_whole = before is not contact and None not in (before.first, contact.first)
        if is_whole and _stays_seen([paths[contact.foot]], before.rows.stop, contact, longest_gap):
            following[latest[contact.foot]] = number
        latest[contact.foot] = number
    return following


def _stays_seen(paths: list[FootPath], row: int, until: Contact, longest_gap: float) -> bool:
    lost = (np.isnan(path.points[row : until.rows.start, :, 0]).all(axis=1) for path in paths)
    return all(run.stop - run.start <= longest_gap for each in lost for run in runs_of(np.asarray(each)))
