"""What the dialog for traces sets, and which of that applies to each format."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mocapstudio.formats.trace_tables import TraceOptions
from mocapstudio.maths.filtering import Cutoff
from mocapstudio.model.skeleton import Skeleton


@dataclass
class TraceChoices:
    """They last between exports, so one that the format or the clip cannot take is passed over."""

    layout: TraceOptions = field(default_factory=TraceOptions)
    angles: bool = False
    order: str | None = None
    relative_to: str | None = None
    filter: Cutoff | None = None
    resample: float | None = None
    cycles: bool = False
    events: bool = False
    feet: str = ""
    marker_angles: str = ""

    def has_marker_angles(self, suffix: str, skeleton: Skeleton) -> bool:
        return skeleton.is_marker_set and self.has_angles(suffix, skeleton)

    def has_angles(self, suffix: str, skeleton: Skeleton) -> bool:
        return suffix == ".mot" or (self.angles and takes_either(suffix))

    def has_cycles(self, suffix: str) -> bool:
        return self.cycles and takes_either(suffix)

    def reference(self, skeleton: Skeleton) -> str | None:
        return self.relative_to if self.relative_to in skeleton.names else None

    def events_path(self, path: Path) -> Path | None:
        return path.with_name(f"{path.stem}_events.csv") if self.events else None

    def arguments(self, path: Path, skeleton: Skeleton) -> dict[str, Any]:
        """For `trace`."""
        suffix = path.suffix.lower()
        angles, cycles = self.has_angles(suffix, skeleton), self.has_cycles(suffix)
        layout = asdict(self.layout) if suffix == ".csv" else {"decimals": self.layout.decimals}
        is_between = self.has_marker_angles(suffix, skeleton)
        return layout | {
            "angles": angles,
            "order": self.order if angles else None,
            "marker_angles": self.marker_angles if is_between else None,
            "relative_to": None if is_between else self.reference(skeleton),
            "filter": self.filter,
            "resample": None if cycles else self.resample,
            "cycles": cycles,
            "mean": cycles and self.layout.mean,
            "events": self.events_path(path),
            "feet": (skeleton.is_marker_set and self.feet) or None,
        }


def takes_either(suffix: str) -> bool:
    """Whether this format holds positions or angles, and frames or cycles."""
    return suffix in (".csv", ".png")
