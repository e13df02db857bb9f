"""The playhead. It follows the clock, so a slow machine skips frames and does not slow the motion down."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mocapstudio.document.document import Document

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)


@dataclass
class Playback:
    position: float = 0.0  # frames
    playing: bool = False
    looping: bool = True
    speed: float = 1.0
    _last_tick: float | None = None

    @property
    def frame(self) -> int:
        return math.floor(self.position)

    def seek_within(self, document: Document) -> None:
        """After an edit that may have shortened the motion."""
        self.position = min(self.position, document.last_frame)

    def pause_at(self, document: Document, frame: float) -> None:
        """Any frame of the clip, also outside the viewing range."""
        self.playing = False
        self.position = min(max(round(frame), 0), document.last_frame)

    def toggle(self, document: Document) -> None:
        self.playing = not self.playing and document.end > document.start
        if self.playing and not document.start <= self.frame < document.end:
            self.position = document.start

    def jump_to_key(self, document: Document, keys: Sequence[float], direction: int) -> None:
        beyond = [key for key in keys if (round(key) - self.frame) * direction > 0]
        if beyond:
            self.pause_at(document, beyond[0 if direction > 0 else -1])

    def advance(self, document: Document, now: float) -> None:
        last, self._last_tick = self._last_tick, now if self.playing else None
        if not self.playing or last is None:
            return
        self.position += (now - last) * self.speed / document.original.frame_time
        is_seamless = (
            self.looping and document.wraps and (document.start, document.end) == (0, document.last_frame)
        )
        length = max(document.end - document.start + (not is_seamless), 1)
        if self.position < document.start:
            self.position = document.start
        elif self.position >= document.start + length and self.looping:
            self.position = document.start + (self.position - document.start) % length
        elif self.position >= document.start + length:
            self.pause_at(document, document.end)
