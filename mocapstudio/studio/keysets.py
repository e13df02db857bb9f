"""The keys that the timeline shows and the key commands act on: a comparison's, a figure's or a prop's."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Protocol

from mocapstudio.document.document import Document
from mocapstudio.interpolation.key_edits import key_times
from mocapstudio.problems import UsageError, notice, quoted
from mocapstudio.props import keys as prop_keys
from mocapstudio.props.scene import Prop, Scene
from mocapstudio.studio import edits
from mocapstudio.studio.posing import Posing
from mocapstudio.studio.studio import Studio


class KeySet(Protocol):
    @property
    def frames(self) -> Sequence[float]: ...
    @property
    def large(self) -> Collection[float]:
        """Those that were set by hand, and can be dragged."""
        return self.frames

    @property
    def action(self) -> str:
        """What `key` would do on this frame, in a word."""

    def key(self) -> None: ...
    def erase(self) -> None: ...
    def move(self, frame: float, to: int) -> None: ...
    def clear(self) -> None: ...


class ComparisonKeys(KeySet):
    def __init__(self, studio: Studio) -> None:
        self._studio = studio

    @property
    def frames(self) -> Sequence[float]:
        return self._studio.document.keys

    @property
    def large(self) -> Collection[float]:
        return self._studio.document.hand_keys

    @property
    def action(self) -> str:
        return "Un-key" if self._studio.playback.frame in self.frames else "Key"

    def key(self) -> None:
        studio, frame = self._studio, self._studio.playback.frame
        studio.edit(f"{self.action} frame {frame}", edits.toggle_key(studio.document, frame))

    def erase(self) -> None:
        if self._studio.playback.frame in self.frames:
            self.key()

    def move(self, frame: float, to: int) -> None:
        moved = edits.toggle_key(edits.toggle_key(self._studio.document, int(frame)), to)
        self._studio.edit("Move a key", moved, is_gesture=True)

    def clear(self) -> None:
        self._studio.edit("Clear keys", edits.set_keys(self._studio.document, []))


class FigureKeys(KeySet):
    def __init__(self, studio: Studio, posing: Posing) -> None:
        self._studio, self._posing = studio, posing

    @property
    def frames(self) -> Sequence[float]:
        return drawn.key_frames if (drawn := self._studio.document.drawn) else ()

    @property
    def action(self) -> str:
        return "Replace" if self._posing.frame in self.frames else "Record"

    def key(self) -> None:
        self._posing.record()

    def erase(self) -> None:
        frame = _key_on(self.frames, self._posing.frame)
        self._posing.perform("Erase a key", lambda performance: performance.erase_key(frame))

    def move(self, frame: float, to: int) -> None:
        self._posing.perform(
            "Move a key", lambda performance: performance.move_key(frame, to), is_gesture=True
        )

    def clear(self) -> None:
        self._posing.perform("Clear keys", lambda performance: performance.clear_keys())


class PropKeys(KeySet):
    def __init__(self, studio: Studio, prop: Prop, document: Document | None = None) -> None:
        document = document or studio.document
        self._studio, self._prop, self._scene = studio, prop, document.scene
        # The prop's own frames for each frame that is shown.
        self._pace = (document.original.frame_time * self._scene.fps) or 1.0
        self._own = key_times(prop.tracks)

    @property
    def frames(self) -> Sequence[float]:
        return list(map(self.shown_frame, self._own))

    @property
    def action(self) -> str:
        return "Key"

    @property
    def here(self) -> float | None:
        """The prop's own frame of the key under the playhead, if there is one."""
        shown = zip(self._own, self.frames, strict=True)
        return next((own for own, frame in shown if round(frame) == self._studio.playback.frame), None)

    @property
    def playhead(self) -> float:
        """In the prop's own frames, and on the key that is under it, if one is."""
        return self.own_frame(self._studio.playback.frame) if (here := self.here) is None else here

    def own_frame(self, frame: float) -> float:
        return round(frame * self._pace, 3)

    def shown_frame(self, own: float) -> float:
        return round(own / self._pace, 6)

    def edit(self, name: str, scene: Scene, is_gesture: bool = False) -> None:
        """The scene grows to hold a key that is put beyond its end, where it could not be reached."""
        tracks = (track for prop in scene.props if prop.id == self._prop.id for track in prop.tracks)
        if (last := max(set(key_times(tracks)) - set(self._own), default=0)) > scene.frame_count - 1:
            scene = replace(scene, frame_count=math.ceil(last) + 1)
            notice(f"The scene now has {scene.frame_count:,} frames, to hold this key")
        self._studio.edit(name, replace(self._studio.document, scene=scene), is_gesture)

    def key(self) -> None:
        if self.here is None:
            self.edit("Create a key", prop_keys.create_key(self._scene, self._prop.id, self.playhead))
        else:
            notice(f"{quoted(self._prop.name)} has a key on this frame already")

    def erase(self) -> None:
        _key_on(self.frames, self._studio.playback.frame)
        self.edit("Delete a key", prop_keys.delete_keys(self._scene, self._prop.id, [self.playhead]))

    def move(self, frame: float, to: float) -> None:
        document, own = self._studio.document, self._own[list(self.frames).index(frame)]
        if to < 0 or (document.has_figure and to > document.last_frame):
            frames = f"0 to {document.last_frame}" if document.has_figure else "0 on"
            raise UsageError(f"a key on frame {to:g} could not be reached; the frames are from {frames}")
        self.edit("Move a key", prop_keys.move_key(self._scene, self._prop.id, own, self.own_frame(to)), True)

    def clear(self) -> None:
        self.edit("Clear keys", prop_keys.delete_keys(self._scene, self._prop.id, self._own))


def _key_on(keys: Sequence[float], frame: int) -> float:
    for key in keys:
        if round(key) == frame:
            return key
    raise UsageError(f"there is no key on frame {frame} to erase")
