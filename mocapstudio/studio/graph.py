"""The graph editor's state: which curve is shown, which of its points are selected, and its edits."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from mocapstudio.interpolation import curve_editing
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Track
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
            self._channel = next((name for name, plot in plots.items() if _varies(plot)), next(iter(plots)))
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
        return plot.first_frame + plot.pace * plot.track.times, curve_editing.point_values(plot.track)[
            :, plot.component
        ]

    def put(self, name: str, track: Track, is_gesture: bool = False) -> None:
        studio, owner = self._studio, self.owner
        assert owner
        studio.edit(name, curves.with_curve(studio.document, owner, track, studio.playback.frame), is_gesture)

    def change(self, name: str, edit: Callable[..., Track], *arguments: object) -> None:
        if plot := self.plot:
            self.put(name, edit(plot.track, *arguments))

    def add(self, frame: float, value: float | None) -> None:
        if plot := self.plot:
            own = (frame - plot.first_frame) / plot.pace
            self.put(
                "Add a point", curve_editing.add_point(plot.animation, plot.track, own, value, plot.component)
            )
            self.select([int(plot.track.times.searchsorted(own))])

    def set_point(self, frame: float | None = None, value: float | None = None) -> None:
        """Type the one selected point's frame or value."""
        if (plot := self.plot) is None or len(self.selected) != 1:
            return
        (point,) = self.selected
        own = plot.track.times[point] if frame is None else (frame - plot.first_frame) / plot.pace
        value = float(self.points()[1][point]) if value is None else value
        track = curve_editing.set_point(plot.track, point, float(own), value, plot.component)
        self.put("Type a point", track)
        self.select([int(track.times.searchsorted(own))])

    def delete(self) -> None:
        self.change("Delete points", curve_editing.delete_points, self.selected)


def _varies(plot: Plot) -> bool:
    return bool(np.ptp(plot.track.values[:, plot.component]) > 1e-6)
