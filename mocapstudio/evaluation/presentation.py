"""How an evaluation's scores are told: labels, groups and a baseline. None of it has a say in a score."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, structs

from mocapstudio.evaluation.groups import UNGROUPED, Grouping, find_groups
from mocapstudio.evaluation.inputs import Entry
from mocapstudio.interpolation.labels import Labels, one_named, read_labels
from mocapstudio.problems import UsageError, notice, quoted

_NONE = "none"  # takes back what a manifest says


class Presentation(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    labels: dict[str, str] = {}  # by method
    baseline: str | None = None
    groups: dict[str, str] = {}  # by clip
    bootstrap: Literal["clips", "groups"] = "clips"  # the units of intervals and tests

    def group_of(self, clip: str) -> str:
        return self.groups.get(clip, UNGROUPED)

    def changed(
        self,
        names: Sequence[str],
        entries: Sequence[Entry],
        labels: Labels | None,
        baseline: str | None,
        group: Grouping | None,
        bootstrap: str | None,
    ) -> "Presentation":
        """With the arguments that were given, for the methods and predictions `names`."""
        shown = read_labels(labels, names, self.labels)
        if baseline is None:
            baseline = self.baseline
        elif baseline not in names:
            by_label = {label: name for name, label in shown.items()}
            typed = by_label.get(str(baseline).strip(), str(baseline))
            baseline = None if typed == _NONE else one_named(typed, names, "--baseline")
        if baseline is not None and len(names) < 2:
            raise UsageError("--baseline needs another method to set against it")
        groups = self.groups if group is None else {} if group == _NONE else find_groups(group, entries)
        if bootstrap not in (None, "clips", "groups"):
            raise UsageError(f"--bootstrap is clips or groups, not {quoted(str(bootstrap))}")
        if bootstrap == "groups" and not groups:
            raise UsageError("resampling groups needs --group, to say what they are")
        by_groups = bool(groups) and (bootstrap or self.bootstrap) == "groups"
        if group and groups and not bootstrap and not by_groups:
            notice(
                "intervals take clips to be independent; for one performer's takes, give --bootstrap groups"
            )
        units: Literal["clips", "groups"] = "groups" if by_groups else "clips"
        return structs.replace(self, labels=shown, baseline=baseline, groups=groups, bootstrap=units)
