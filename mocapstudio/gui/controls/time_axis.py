"""The horizontal axis that the timeline and the plots below it share."""

from dataclasses import dataclass
from typing import TypeVar

from mocapstudio.maths.arrays import Floats
from mocapstudio.rendering.preparing import round_up

Along = TypeVar("Along", float, Floats)
_FEWEST_FRAMES = 8
_MARGIN = 0.03  # of a range, on either side: room to drag its ends outward


@dataclass
class TimeAxis:
    first: float = 0.0  # the frames at the ends
    last: float = 1.0
    left: float = 0.0  # the pixels at the ends
    right: float = 1.0
    _final_frame: int = 1

    @property
    def state(self) -> tuple[float, float, float, float]:
        return self.first, self.last, self.left, self.right

    @property
    def pixels_a_frame(self) -> float:
        return (self.right - self.left) / (self.last - self.first)

    def x(self, frame: Along) -> Along:
        return self.left + (frame - self.first) * self.pixels_a_frame

    def frame(self, x: float) -> float:
        return self.first + (min(max(x, self.left), self.right) - self.left) / self.pixels_a_frame

    def fit(self, start: int, end: int, frame_count: int) -> None:
        """Show these frames of a clip, and little more."""
        self._final_frame = max(frame_count - 1, 1)
        span = min(max((end - start) * (1 + 2 * _MARGIN), _FEWEST_FRAMES), self._final_frame)
        self._place((start + end - span) / 2, span)

    def zoom(self, x: float, notches: float) -> None:
        """About the frame at pixel `x`."""
        pivot, old = self.frame(x), self.last - self.first
        span = min(max(old * 0.8**notches, _FEWEST_FRAMES), self._final_frame)
        self._place(pivot - (pivot - self.first) * span / old, span)

    def pan(self, pixels: float) -> None:
        self._place(self.first - pixels / self.pixels_a_frame, self.last - self.first)

    def reveal(self, frame: int) -> None:
        if not self.first <= frame <= self.last:
            self._place(frame - 0.1 * (self.last - self.first), self.last - self.first)

    def _place(self, first: float, span: float) -> None:
        self.first = max(min(first, self._final_frame - span), 0.0)
        self.last = self.first + span

    def ticks(self, least_gap: float) -> range:
        """Round frame numbers, at least `least_gap` pixels apart."""
        step = max(round(round_up(least_gap / self.pixels_a_frame)), 1)
        return range(-int(-self.first // step) * step, int(self.last) + 1, step)
