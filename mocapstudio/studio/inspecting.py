"""What `info` finds in the open clip, as places to go to and repairs to make."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mocapstudio.comparison.columns import amount
from mocapstudio.maths.arrays import runs_of
from mocapstudio.model.clip import Clip
from mocapstudio.studio import edits
from mocapstudio.studio.cleaning import Cleaner
from mocapstudio.studio.derived import Derived
from mocapstudio.studio.studio import Studio
from mocapstudio.verbs.info import describe, headlines

_LONGEST_SMOOTHED = 3  # duplicate frames in a row


class Finding(NamedTuple):
    joint: str | None  # None for the whole figure
    start: int
    end: int
    note: str = ""
    remedy: str | None = None  # "repair", "filter", "key" or "trim"


class Repair(NamedTuple):
    label: str
    tip: str
    run: Callable[[], object] | None = None  # None once it has been made


@dataclass(frozen=True, eq=False)
class Inspection:
    facts: dict[str, str]
    findings: dict[str, list[Finding]]  # by check
    unused: list[str]  # joints with a channel that never moves


def inspect(clip: Clip, unit: str | None) -> Inspection:
    facts = describe(clip, unit)
    units = {"rotation": "°", "position": " cm" if facts["unit"] == "cm" else " units"}
    in_bursts = {(it["joint"], it["part"], f) for it in facts["bursts"] for f in (it["start"], it["end"] + 1)}

    def lurch(it: dict[str, Any], is_mended: bool) -> Finding:
        is_mended |= (it["joint"], it["part"], it["frame"]) in in_bursts
        size = amount(it["size"], units[it["part"]])
        return Finding(it["joint"], it["frame"], it["frame"], size, "repair" if is_mended else "key")

    freezes: dict[tuple[str, int, int], list[str]] = {}
    for it in facts["frozen_channels"]:
        freezes.setdefault((it["joint"], it["start"], it["end"]), []).append(it["channel"])
    whole = int(facts["t_pose"]), facts["frames"] - 1
    findings = {
        "Added T-pose": [Finding(None, 0, 0, "", "trim")] * facts["t_pose"],
        "Gaps": [Finding(it["marker"], it["start"], it["end"], "", "repair") for it in facts["gaps"]],
        "One-frame glitches": [lurch(it, True) for it in facts["glitches"]],
        "Bursts": [Finding(it["joint"], it["start"], it["end"], "", "repair") for it in facts["bursts"]],
        "Sudden jumps": [lurch(it, False) for it in facts["jumps"]],
        "Euler flips": [
            Finding(it["joint"], it["frame"], it["frame"], it["kind"], "key") for it in facts["euler_flips"]
        ],
        "Frozen channels": [
            Finding(*where, "".join(dict.fromkeys(name[0] for name in names)), "trim")
            for where, names in freezes.items()
            if where[1:] != whole
        ],
        "Duplicate frames": [
            Finding(
                None, run.start, run.stop - 1, "", "filter" if _is_brief(run, facts["frames"]) else "trim"
            )
            for run in runs_of(np.isin(np.arange(facts["frames"]), facts["duplicate_frames"]))
        ],
    }
    for check in ("Added T-pose", "Euler flips") if facts["markers"] else ("Gaps",):
        del findings[check]
    lines = {
        what: " ".join(line.removesuffix("(X × Y × Z)").split())
        for what, line in headlines(facts).items()
        if line
    }
    return Inspection(lines, findings, [where[0] for where in freezes if where[1:] == whole])


def _is_brief(run: slice, frame_count: int) -> bool:
    return bool(run.stop - run.start <= _LONGEST_SMOOTHED and run.stop < frame_count)


class Inspector:
    def __init__(self, studio: Studio, cleaner: Cleaner) -> None:
        self._studio, self._cleaner = studio, cleaner
        self._inspection = Derived(studio, "inspect", inspect)
        self.unfolded: frozenset[str] = frozenset()  # the checks whose findings are all listed

    @property
    def inspection(self) -> Inspection | None:
        """Of the clip as it now is, after any cleaning. None until it has been looked through."""
        document = self._studio.document
        return self._inspection.of(document.clip, document.unit) if document.capture else None

    def go_to(self, finding: Finding) -> None:
        studio = self._studio
        studio.focus = studio.focus._replace(joint=finding.joint or studio.focus.joint)
        studio.playback.pause_at(studio.document, finding.start)

    def repair_for(self, finding: Finding) -> Repair | None:
        """One edit. What a step has left as it was can still be left out of the range."""
        studio, document, (_, start, end, _, remedy) = self._studio, self._studio.document, finding
        steps = document.capture.reading.asked if document.capture else {}
        if remedy == "repair" and "clean" not in steps:
            tip = "Mend every glitch, burst and gap from the good frames around it. The file does not change."
            return Repair("Repair", tip, partial(self._cleaner.switch, "clean", True))
        if remedy == "filter" and "filter" not in steps:
            tip = "Smooth the whole clip, at a cutoff that is chosen for it. The file does not change."
            return Repair("Filter", tip, partial(self._cleaner.change, filter="auto"))
        if end < document.start or start > document.end:
            return Repair("Left out", "It lies outside the range")
        if remedy == "key":
            tip = f"Keys on frames {start - 1} and {start} keep the step from being spread over a gap"
            if (keys := {*document.keys, start - 1, start}) == set(document.keys):
                return Repair("Keyed", tip)
            return Repair(
                "Key it", tip, lambda: studio.edit("Key a step", edits.set_keys(studio.document, keys))
            )
        first, last = max((document.start, start - 1), (end + 1, document.end), key=lambda it: it[1] - it[0])
        if last <= first:
            return None
        return Repair(
            "Leave out",
            f"Narrow the range to frames {first} to {last}",
            lambda: studio.edit("Set the range", edits.set_range(studio.document, first, last)),
        )
