"""All that a report, a table or a plot shows, for one clip or for many."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mocapstudio.comparison.metrics import METRICS
from mocapstudio.comparison.ranking import Standing

Means = dict[str, dict[str, float | None]]  # by method, the original among them, and then by metric


class Case(NamedTuple):
    """A method's worst position error on one clip."""

    error: float
    method: str
    clip: str
    spacing: int | None
    joint: str
    frame: int
    command: str  # opens it in the studio


class Group(NamedTuple):
    """The rankings over some of the clips."""

    clips: int
    ranking: list[Standing]
    by_spacing: dict[int, list[Standing]]


@dataclass(frozen=True, kw_only=True)
class Findings:
    title: str
    summary: str  # what was done, in a sentence or two
    spacing: str  # "every", "gap" or "tolerance"
    unit: str  # "cm" or "file"
    clips: int
    metric: str  # the one that is ranked
    ranking: list[Standing]
    by_spacing: dict[int, list[Standing]]
    means: dict[int | None, Means]  # by spacing, or under None for one set of keys
    joints: dict[str, dict[str, float]]  # mean position error, by joint and then by method
    cases: list[Case]
    off_keys: frozenset[str] = frozenset()  # the methods that do not pass through their keys
    causes: dict[str, str] = field(default_factory=dict)  # of each method's worst error, on one clip
    cautions: list[str] = field(default_factory=list)
    left_out: list[tuple[str, str]] = field(default_factory=list)  # what, and why
    settings: dict[str, str] = field(default_factory=dict)
    cleaning: dict[str, Any] | None = None  # the steps that were taken on each clip first
    labels: dict[str, str] = field(default_factory=dict)  # for the methods that are shown under another name
    baseline: str | None = None
    groups: dict[str, Group] = field(default_factory=dict)
    bootstrap: str = "clips"  # or "groups": the units of intervals and tests
    tolerance: str | None = None  # if that chose the keys; their one spacing is then 0

    def label(self, method: str) -> str:
        return self.labels.get(method, method)

    def shown(self, spacing: int) -> str:
        return self.tolerance or str(spacing)

    @property
    def has_intervals(self) -> bool:
        return self.ranking[0].interval is not None

    @property
    def sample_size(self) -> int:
        """How many clips, or groups, are resampled."""
        return len(self.groups) if self.bootstrap == "groups" else self.clips

    @property
    def methods(self) -> list[str]:
        return [standing.method for standing in self.ranking]

    @property
    def heading(self) -> str:
        return METRICS[self.metric].heading(self.unit)

    @property
    def spacing_title(self) -> str:
        return {"every": "frames from key to key", "gap": "frames in the gap"}.get(self.spacing, self.spacing)
