"""The facts about a clip that `info` reports."""

from dataclasses import asdict
from typing import Any

import numpy as np

from mocapstudio.model.clip import Clip
from mocapstudio.model.faults import find_faults
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.units import guess_unit, parse_unit
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.problems import MocapError, counted

_SHOWN = 5  # findings of each kind, in words


def describe(clip: Clip, unit: str | float | None = None) -> dict[str, Any]:
    skeleton = clip.skeleton
    scale = 1.0 if unit is None else parse_unit(unit).centimetres
    end_sites = sum(joint.is_end_site for joint in skeleton.joints)
    with np.errstate(all="ignore"):
        size = np.ptp(Clip.at_rest(skeleton).positions()[0], axis=0) * scale
        if not all(np.abs(a).max(initial=0) * scale < 1e100 for a in (skeleton.offsets, clip.translations)):
            raise MocapError("the clip's lengths are too large to compute with")
    faults = asdict(find_faults(clip))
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
        **faults,
        "tree": [
            {
                "name": joint.name,
                "parent": joint.parent,
                "offset": [length * scale for length in joint.offset],
                "channels": list(joint.channels),
                "end_site": joint.is_end_site,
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
        "Euler flips": [
            f"{joint} {'wraps by 360°' if kind == 'wrap' else 'flips'} on {_frames(frames)}"
            for (joint, kind), frames in flips.items()
        ],
        "frozen channels": _frozen_lines(facts),
        "duplicate frames": [_frames(frames) for frames in [facts["duplicate_frames"]] if frames],
    }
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
