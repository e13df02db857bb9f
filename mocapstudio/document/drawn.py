"""A figure in a document: its links, its keys, and the poses that are not keyed yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.problems import UsageError
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.links import Structure, rest_values
from mocapstudio.rig.performance import Performance


class FigureFile(NamedTuple):
    """Where the figure was last saved or loaded, and what it was then."""

    path: Path
    sha256: str
    structure: Structure | None  # None if it has been remodelled since


@dataclass(frozen=True, eq=False)
class DrawnFigure:
    """With no keys, the figure has one pose on every frame.

    Once there are keys, a pose made on a frame is a draft of that frame until it is recorded. Drafts stay
    when the playhead leaves, so none is ever lost.
    """

    figure: Figure = field(default_factory=Figure)
    performance: Performance = field(default_factory=Performance)
    drafts: Mapping[int, Figure] = field(default_factory=dict)
    file: FigureFile | None = None

    @property
    def key_frames(self) -> tuple[float, ...]:
        return self.performance.key_frames

    @cached_property
    def motion(self) -> Sampler:
        """The keyed motion. It stays the same object while only drafts change. The figure needs a link."""
        is_keyed = bool(self.performance.tracks)
        return _sampler(self.performance, self.figure.structure if is_keyed else self.figure)

    def shown_at(self, frame: int) -> Figure:
        return self.drafts.get(frame) or self.performance.pose_at(self.figure, frame)

    def is_unkeyed(self, frame: int) -> bool:
        if self.key_frames or not self.figure.links:
            return frame in self.drafts
        return bool((self.figure.pose != self.figure.at_rest().pose).any())

    def posed(self, frame: int, figure: Figure) -> "DrawnFigure":
        if not self.key_frames:
            return replace(self, figure=figure)
        if self.performance.is_unkeyed(figure, frame):
            return replace(self, drafts={**self.drafts, frame: figure})
        return self.without_draft(frame)

    def without_draft(self, frame: int) -> "DrawnFigure":
        if frame not in self.drafts:
            return self
        return replace(self, drafts={other: draft for other, draft in self.drafts.items() if other != frame})

    def recorded(self, frame: int) -> "DrawnFigure":
        """With the pose shown on `frame` as a key there."""
        figure = self.shown_at(frame)
        performance = self.performance.record(figure, frame)
        return replace(self.without_draft(frame), figure=figure, performance=performance)

    def performing(self, performance: Performance, frame: int) -> "DrawnFigure":
        """With other keys or timing. If the last key goes, the figure stays as it is on `frame`."""
        if not performance.tracks:
            return replace(self, figure=self.shown_at(frame), performance=performance, drafts={})
        if beyond := [draft for draft in self.drafts if draft >= performance.frame_count]:
            raise UsageError(f"frame {min(beyond)} has an unkeyed pose; record or discard it first")
        return replace(self, performance=performance)

    def remodelled(self, figure: Figure) -> "DrawnFigure":
        """With other links. Keys and drafts follow as far as they can."""
        performance = self.performance.follow(figure)
        drafts = {
            frame: figure.with_pose(
                draft.rebuilt(figure.links).pose, draft.typed & figure.structure.by_id.keys()
            )
            for frame, draft in self.drafts.items()
            if performance.tracks
        }
        return replace(self, figure=figure, performance=performance, drafts=drafts)


@lru_cache(maxsize=8)
def _sampler(performance: Performance, subject: Figure | Structure) -> Sampler:
    if isinstance(subject, Structure):
        subject = Figure(subject, np.array([value for link in subject.links for value in rest_values(link)]))
    return Sampler(performance.animation(subject))
