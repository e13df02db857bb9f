"""The graph editor's state: which curve is shown, which of its points are selected, and its edits."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mocapstudio.interpolation import curve_editing
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Track
from mocapstudio.problems import UsageError
from mocapstudio.studio import curves
from mocapstudio.studio.curves import Owner, Plot
from mocapstudio.studio.studio import Studio


class Graph:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._owner: Owner | None = None
        self._channel = ""
        self._selected: tuple[object, frozenset[int]] = (None, frozenset())
        self._known: tuple[object, dict[Owner, str], Callable[[Owner], dict[str, Plot]]] | None = None

    def _curves(self) -> tuple[dict[Owner, str], Callable[[Owner], dict[str, Plot]]]:
        document = self._studio.document
        if self._known is None or self._known[0] is not document:
            self._known = (
                document,
                curves.owners(document),
                lru_cache(lambda owner: curves.plots(document, owner)),
            )
        return self._known[1:]

    @property
    def owners(self) -> dict[Owner, str]:
        return self._curves()[0]

    @property
    def owner(self) -> Owner | None:
        """The one chosen, or else the first with a curve that changes."""
        if self._owner not in self.owners and self.owners:
            varying = (owner for owner in self.owners if any(map(_varies, self._curves()[1](owner).values())))
            self._owner = next(varying, next(iter(self.owners)))
        return self._owner if self.owners else None

    @property
    def plots(self) -> dict[str, Plot]:
        return {} if (owner := self.owner) is None else self._curves()[1](owner)

    @property
    def channel(self) -> str:
        if (plots := self.plots) and self._channel not in plots:
            self._channel = _first_to_show(plots)
        return self._channel

    @property
    def plot(self) -> Plot | None:
        return self.plots.get(self.channel)

    def show(self, owner: Owner | None = None, channel: str = "") -> None:
        if owner is None or owner in self.owners:
            self._owner, self._channel = owner or self._owner, channel

    @property
    def selected(self) -> frozenset[int]:
        """Indices of points. Showing another curve, or undoing a change in their number, empties it."""
        return self._selected[1] if self._selected[0] == self._selection_key() else frozenset()

    def select(self, points: Iterable[int]) -> None:
        self._selected = self._selection_key(), frozenset(points)

    def _selection_key(self) -> object:
        return (plot := self.plot) and (plot.owner, self.channel, len(plot.track.times))

    def points(self) -> tuple[Floats, Floats]:
        """Each point's frame on the timeline, and its value."""
        plot = self.plot
        assert plot
        return plot.frames, plot.values

    def show_key(self, owner: Owner, channel: str, own_frame: float) -> None:
        """Show a curve with its point on this frame selected, as when that was edited elsewhere."""
        self.show(owner, channel)
        if (plot := self.plot) and plot.owner == owner:
            self.select(np.flatnonzero(plot.track.times == own_frame).tolist())

    def put(self, name: str, track: Track, is_gesture: bool = False, was: Plot | None = None) -> None:
        """`was` is the curve that `track` was made from, if not the one on show."""
        studio, was = self._studio, was or self.plot
        assert was
        track = curve_editing.with_ends_joined(was.track, track, was.loop)
        changed = curves.with_curve(studio.document, was.owner, track, studio.playback.frame)
        studio.edit(name, changed, is_gesture)

    def go_to_selected(self) -> None:
        """So that the view and the side panel show the key that is being edited."""
        if len(self.selected) == 1:
            self._studio.playback.pause_at(self._studio.document, self.points()[0][min(self.selected)])

    def change(self, name: str, edit: Callable[..., Track], *arguments: object) -> None:
        if plot := self.plot:
            self.put(name, edit(plot.track, *arguments))

    def add(self, frame: float, value: float | None) -> None:
        if plot := self.plot:
            added = curve_editing.add_point(plot.animation, plot.track, own := plot.own(frame))
            point = int(plot.track.times.searchsorted(own))
            if value is not None:
                added = replace(plot, track=added).with_point(point, own, value)
            self.put("Add a point", added)
            self.select([point])

    def set_point(self, frame: float | None = None, value: float | None = None) -> None:
        """Type the one selected point's frame or value."""
        if (plot := self.plot) is None or len(self.selected) != 1:
            return
        (point,) = self.selected
        last = self._studio.document.last_frame
        if frame is not None and not 0 <= frame <= last:
            raise UsageError(f"a point on frame {frame:g} could not be reached; the frames are 0 to {last}")
        own = float(plot.track.times[point]) if frame is None else plot.own(frame)
        track = plot.with_point(point, own, float(plot.values[point]) if value is None else value)
        self.put("Type a point", track)
        self.select([int(track.times.searchsorted(own))])
        self.go_to_selected()

    def delete(self) -> None:
        self.change("Delete points", curve_editing.delete_points, self.selected)


def _first_to_show(plots: dict[str, Plot]) -> str:
    """The first that changes, leaving out an angle that only trembles beside the joint's others."""
    widest = max((np.ptp(plot.values) for plot in plots.values() if plot.is_angle), default=0.0)
    lively = (
        name
        for name, plot in plots.items()
        if _varies(plot) and np.ptp(plot.values) >= 0.1 * widest * plot.is_angle
    )
    return next(lively, next(iter(plots)))


def _varies(plot: Plot) -> bool:
    return bool(np.ptp(plot.values) > 1e-6)
