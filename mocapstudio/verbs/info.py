"""`info`: the facts about a clip."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mocapstudio.document.capture import Reading
from mocapstudio.files.opening import Source, open_source
from mocapstudio.formats.files import PathLike
from mocapstudio.model.clip import Clip
from mocapstudio.model.faults import find_faults
from mocapstudio.model.marker_sets import bridged, find_gaps
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.units import guess_unit, parse_unit
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.problems import MocapError, Tick, counted, printable
from mocapstudio.verbs.arguments import listed, reads_clips
from mocapstudio.verbs.batches import batch_files, is_batch, run_batch
from mocapstudio.verbs.results import Result, Row

_SHOWN = 5  # findings of each kind, in words
_DEEPEST_INDENT = 40
_CHECKS = "gaps", "glitches", "jumps", "euler_flips", "frozen_channels", "duplicate_frames"


@dataclass(frozen=True, repr=False)
class Description(Result):
    """What `info` gives. Its table has a row for each node."""

    name: str
    facts: dict[str, Any]
    skeleton: Skeleton

    def to_dict(self) -> dict[str, Any]:
        return self.facts

    def __iter__(self) -> Iterator[Row]:
        return iter(self.facts["tree"])

    def _in_a_row(self) -> Row:
        return super()._in_a_row() | {check: len(self.facts[check]) for check in _CHECKS}

    def _in_words(self) -> dict[str, str]:
        facts, row = self.facts, self._in_a_row()
        found = ["added T-pose"] * row["t_pose"]
        found += [f"{check.replace('_', ' ')}: {row[check]:,}" for check in _CHECKS if row[check]]
        return {
            "frames": f"{facts['frames']:,}",
            "fps": f"{facts['fps'] or 0:.5g}",
            "seconds": f"{facts['duration']:.2f}",
            "nodes": f"{facts['nodes']:,}",
            "unit": facts["stated_unit"] or f"{facts['guessed_unit']}?",
            "up": facts["stated_up_axis"] or f"{facts['guessed_up_axis']}?",
            "found": ", ".join(found) or "nothing",
        }

    def _shown(self) -> Iterator[str]:
        facts = self.facts
        lines = "".join(f"\n  {what:<10}{line}" for what, line in headlines(facts).items() if line)
        yield f"{printable(self.name)}{lines}\n"
        if facts["markers"]:
            yield textwrap.fill(printable(", ".join(self.skeleton.names)), 100, break_on_hyphens=False)
        else:
            yield from _tree_lines(self.skeleton)
        yield "\nChecks (the JSON has every finding)"  # last, so that a long tree does not scroll it away
        for check, findings in fault_lines(facts).items():
            for line, finding in enumerate(findings):
                yield f"  {'' if line else check:<20}{printable(finding)}"


def headlines(facts: dict[str, Any]) -> dict[str, str]:
    chosen = facts["animation"] if facts["animations"][1:] else None
    animations = [printable(name) + "  (this one)" * (name == chosen) for name in facts["animations"]]
    motion = "none"
    if facts["frames"]:
        motion = f"{counted(facts['frames'], 'frame')} at {facts['fps']:.5g} fps, {facts['duration']:.2f} s"
    parts = (counted(facts[f"{part.replace(' ', '_')}s"], part) for part in ("joint", "end site", "channel"))
    size = " × ".join(f"{length:.4g}" if length < 1e4 else f"{length:.5g}" for length in facts["size"])
    stated, guessed, guess = list[str](), list[str](), parse_unit(facts["guessed_unit"])
    if facts["stated_unit"]:
        stated.append("its unit")
    else:
        guessed.append(f"unit {guess.name} ({guess.centimetres:g} cm, if this is an adult)")
    (stated if facts["stated_up_axis"] else guessed).append(f"{facts['guessed_up_axis']} up")
    return {
        "animation": f"\n{'':12}".join(animations),
        "motion": motion,
        "markers" if facts["markers"] else "skeleton": (
            counted(facts["markers"], "free point") if facts["markers"] else ", ".join(parts)
        ),
        "size": f"{size} {'cm' if facts['unit'] == 'cm' else 'file units'} at rest (X × Y × Z)",
        "stated": ", ".join(stated),
        "guessed": ", ".join(guessed),
    }


@reads_clips
def info(
    clip: Source | Iterable[PathLike],
    *,
    unit: str | float | None = None,
    jobs: int | None = None,
    progress: Tick | None = None,
    **reading: Any,
) -> Any:  # a `Description` for one clip, which a type checker cannot tell from a folder's path
    """A clip's joint tree, frames, rate and size, and what in it would spoil an analysis.

    Several files, or a folder, give a table with a row for each.

    >>> mocapstudio.info("walk.bvh").to_dict()["glitches"]
    """
    if is_batch(clip):
        files = batch_files(clip, Reading(**reading), None)
        return run_batch(lambda file: info(file, unit=unit, **reading), files, jobs, progress)
    opened = open_source(listed(clip)[0], Reading(**reading))
    return Description(opened.name, describe(whole := opened.whole, opened.unit_with(unit)), whole.skeleton)


def describe(clip: Clip, unit: str | float | None = None) -> dict[str, Any]:
    skeleton, gaps, seen, clip = clip.skeleton, find_gaps(clip), clip, bridged(clip)
    scale = 1.0 if unit is None else parse_unit(unit).centimetres
    end_sites = sum(bool(joint.is_end_site) for joint in skeleton.joints)
    with np.errstate(all="ignore"):
        size = np.ptp(Clip.at_rest(skeleton).positions()[0], axis=0) * scale
        if not all(np.abs(a).max(initial=0) * scale < 1e100 for a in (skeleton.offsets, clip.translations)):
            raise MocapError("the clip's lengths are too large to compute with")
    faults = asdict(find_faults(seen))
    for lurch in faults["glitches"] + faults["jumps"]:
        lurch["size"] *= scale if lurch["part"] == "position" else 1
    return {
        "nodes": len(skeleton),
        "joints": len(skeleton) - end_sites,
        "end_sites": end_sites,
        "channels": len(skeleton.columns),
        "frames": clip.frame_count,
        "frame_time": clip.origin.frame_time or clip.frame_time or None,
        "fps": frame_rate(clip.frame_time) if clip.frame_time else None,
        "duration": max(clip.frame_count - 1, 0) * clip.frame_time,
        "size": size.tolist(),
        "unit": "file" if unit is None else "cm",
        "guessed_unit": guess_unit(clip).name,
        "guessed_up_axis": guess_up_axis(clip),
        "stated_unit": clip.origin.unit,
        "stated_up_axis": skeleton.up,
        "animations": list(clip.origin.animations),
        "animation": clip.origin.animation,
        "markers": len(skeleton) * skeleton.is_marker_set,
        "missing": sum(gap.end - gap.start + 1 for gap in gaps),
        "gaps": [gap._asdict() for gap in gaps],
        **faults,
        "tree": [
            {
                "name": joint.name,
                "parent": joint.parent,
                "offset": [length * scale for length in joint.offset],
                "channels": [channel.value for channel in joint.channels],
                "end_site": bool(joint.is_end_site),
            }
            for joint in skeleton.joints
        ],
    }


def fault_lines(facts: dict[str, Any]) -> dict[str, list[str]]:
    """For each check, the chief findings of `describe` in words."""
    units = {"rotation": "°", "position": " cm" if facts["unit"] == "cm" else " file units"}

    def lurches(key: str) -> list[str]:
        return [
            f"{it['joint']} on frame {it['frame']}, by {it['size']:.3g}{units[it['part']]}"
            for it in facts[key]
        ]

    flips: dict[tuple[str, str], list[int]] = {}
    for it in sorted(facts["euler_flips"], key=lambda it: it["kind"]):
        flips.setdefault((it["joint"], it["kind"]), []).append(it["frame"])
    findings = {
        "added T-pose": ["frame 0 (--start 1 leaves it out)"] * facts["t_pose"],
        "one-frame glitches": lurches("glitches"),
        "sudden jumps": lurches("jumps"),
        "bursts": [f"{it['joint']} on frames {it['start']} to {it['end']}" for it in facts["bursts"]],
        "Euler flips": [
            f"{joint} {'wraps by 360°' if kind == 'wrap' else 'flips'} on {_frames(frames)}"
            for (joint, kind), frames in flips.items()
        ],
        "frozen channels": _frozen_lines(facts),
        "duplicate frames": [_frames(frames) for frames in [facts["duplicate_frames"]] if frames],
    }
    if facts["markers"]:
        gaps = [
            f"{it['marker']} on {_frames(list(range(it['start'], it['end'] + 1)))}" for it in facts["gaps"]
        ]
        total = f"{facts['missing']:,} of {facts['markers'] * facts['frames']:,} positions are missing"
        del findings["added T-pose"], findings["Euler flips"]
        findings = {"gaps": [total] * bool(gaps) + gaps} | findings
    return {check: _first_few(lines) or ["none"] for check, lines in findings.items()}


def _first_few(texts: list[str]) -> list[str]:
    return texts if len(texts) <= _SHOWN + 1 else [*texts[:_SHOWN], f"and {len(texts) - _SHOWN:,} more"]


def _frames(frames: list[int]) -> str:
    """Such as 'frames 3, 10 to 14'."""
    runs = np.split(np.array(frames), np.flatnonzero(np.diff(frames) > 1) + 1)
    texts = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"frame{'s' * (len(frames) > 1)} {', '.join(_first_few(texts))}"


def _frozen_lines(facts: dict[str, Any]) -> list[str]:
    """Channels that stop for a while come first: those that never move are often just unused."""
    whole = (int(facts["t_pose"]), facts["frames"] - 1)
    stops: dict[tuple[str, int, int], list[str]] = {}
    never = []
    for it in facts["frozen_channels"]:
        if (it["start"], it["end"]) == whole:
            never.append(it["joint"])
        else:
            stops.setdefault((it["joint"], it["start"], it["end"]), []).append(it["channel"])
    lines = [
        f"{joint} {', '.join(channels)} on frames {start} to {end}"
        for (joint, start, end), channels in sorted(stops.items(), key=lambda stop: stop[0][1] - stop[0][2])
    ]
    if never:
        joints = ", ".join(_first_few(list(dict.fromkeys(never))))
        lines.insert(
            min(len(lines), _SHOWN - 1), f"{counted(len(never), 'channel')} on every frame, of {joints}"
        )
    return lines


def _tree_lines(skeleton: Skeleton) -> Iterator[str]:
    indents = {-1: ""}
    for node in skeleton.depth_first():
        joint = skeleton.joints[node]
        indent = indents[joint.parent]
        is_last = joint.parent < 0 or skeleton.children[joint.parent][-1] == node
        branch = "" if joint.parent < 0 else "└─ " if is_last else "├─ "
        deeper = "" if joint.parent < 0 else "   " if is_last else "│  "
        indents[node] = (indent + deeper)[: 3 * _DEEPEST_INDENT]
        yield f"{indent}{branch}{printable(joint.name)}  {_channel_summary(joint)}".rstrip()


def _channel_summary(joint: Joint) -> str:
    """Such as '(position XYZ, rotation ZXY)'."""
    axes: dict[str, str] = {}
    for channel in joint.channels:
        letter, kind = (channel[0], channel[1:]) if channel.axis >= 0 else ("", str(channel))
        axes[kind] = axes.get(kind, "") + letter
    return f"({', '.join(f'{kind} {letters}'.strip() for kind, letters in axes.items())})" if axes else ""
