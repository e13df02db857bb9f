"""The playhead. It follows the clock, so a slow machine skips frames and does not slow the motion down."""

import math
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

    def seek(self, document: Document, frame: float) -> None:
        """Any frame of the clip, also outside the viewing range."""
        self.position = min(max(round(frame), 0), max(document.clip.frame_count - 1, 0))

    def pause_at(self, document: Document, frame: float) -> None:
        self.playing = False
        self.seek(document, frame)

    def toggle(self, document: Document) -> None:
        self.playing = not self.playing and document.end > document.start
        if self.playing and not document.start <= self.frame < document.end:
            self.position = document.start

    def jump_to_key(self, document: Document, direction: int) -> None:
        beyond = [key for key in document.keys if (key - self.frame) * direction > 0]
        if beyond:
            self.pause_at(document, beyond[0 if direction > 0 else -1])

    def advance(self, document: Document, now: float) -> None:
        last, self._last_tick = self._last_tick, now if self.playing else None
        if not self.playing or last is None:
            return
        self.position += (now - last) * self.speed / document.clip.frame_time
        if self.position < document.start:
            self.position = document.start
        elif self.position >= document.end + 1 and self.looping:
            self.position = document.start + (self.position - document.start) % (
                document.end + 1 - document.start
            )
        elif self.position >= document.end + 1:
            self.pause_at(document, document.end)
