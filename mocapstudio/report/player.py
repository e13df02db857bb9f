"""What the report's 3D view is given: its script, and the worst cases' motions."""

import base64
import hashlib
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

import msgspec

from mocapstudio.comparison.findings import Case, Findings
from mocapstudio.comparison.replays import Moment, Replay
from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.problems import printable
from mocapstudio.report.wording import column_format, written

Replays = Mapping[Case, tuple[Moment, Replay]]


def player(findings: Findings, replays: Replays, colour: Callable[[str], str]) -> dict[str, Any] | None:
    if not replays:
        return None
    cases = [case for case in findings.cases if case in replays]
    form, unit = column_format(case.error for case in cases), "cm" if findings.unit == "cm" else "units"
    scenes = {(case.clip, case.spacing, replays[case][0]): replays[case][1] for case in cases}
    methods = [ORIGINAL, *findings.methods]

    def described(case: Case) -> dict[str, Any]:
        moment, replay = replays[case]
        where = f"{case.clip}, frame {case.frame}" if findings.clips > 1 else f"frame {case.frame}"
        title = f"{findings.label(case.method)}: {written(case.error, form)} {unit} at {case.joint}, {where}"
        return {
            "title": printable(title),
            "replay": list(scenes).index((case.clip, case.spacing, moment)),
            "method": methods.index(case.method),
            "node": replay.names.index(case.joint),
            "frame": case.frame,
        }

    script = files(__package__).joinpath("player.js").read_text(encoding="utf-8")
    return {
        "script": script,
        "hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "unit": unit,
        "numbers": [cases.index(case) if case in replays else None for case in findings.cases],
        "data": {
            "cases": list(map(described, cases)),
            "methods": [{"label": printable(findings.label(m)), "colour": f"#{colour(m)}"} for m in methods],
            "replays": [
                msgspec.to_builtins(replay)
                | {"names": None, "methods": [methods.index(m) for m in (ORIGINAL, *moment.methods)]}
                for (_, _, moment), replay in scenes.items()
            ],
            "places": len(written(cases[0].error, form).partition(".")[2].partition("e")[0]),
        },
    }
