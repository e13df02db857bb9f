from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mocapstudio.document.capture import Capture, Reading
from mocapstudio.document.document import new_document
from mocapstudio.model.clip import Clip
from mocapstudio.model.marker_sets import marker_clip
from mocapstudio.studio.cleaning import Cleaner
from mocapstudio.studio.inspecting import Inspector
from mocapstudio.studio.studio import Studio
from tests.support.legs import LEG, wrapping


def planted(change):
    coordinates = wrapping("Thigh").coordinates.copy()
    change(coordinates)
    return Clip.from_coordinates(LEG, 1 / 60, coordinates)


def with_a_gap():
    positions = wrapping("Thigh").positions()
    positions[20:23, 3] = np.nan
    return marker_clip(LEG.names, 1 / 60, positions)


CASES = {
    "Added T-pose": (planted(lambda c: c[0].fill(0)), (None, 0, 0), "Leave out"),
    "Gaps": (with_a_gap(), ("Foot", 20, 22), "Repair"),
    "One-frame glitches": (planted(lambda c: c[50:51, 9].fill(60)), ("Shin", 50, 50), "Repair"),
    "Bursts": (planted(lambda c: c[50:55, 9].fill(60)), ("Shin", 50, 54), "Repair"),
    "Sudden jumps": (planted(lambda c: np.add(c[50:, 9], 60, out=c[50:, 9])), ("Shin", 50, 50), "Key it"),
    "Euler flips": (planted(lambda c: None), ("Thigh", 35, 35), "Key it"),
    "Frozen channels": (planted(lambda c: c[45:, 9].fill(c[45, 9])), ("Shin", 45, 80), "Leave out"),
    "Duplicate frames": (planted(lambda c: np.copyto(c[50], c[49])), (None, 50, 50), "Filter"),
}


@pytest.mark.parametrize("check", CASES)
def test_each_finding_is_gone_to_repaired_and_undone(check, tmp_path):
    clip, where, label = CASES[check]
    before = replace(new_document(Capture(Path("leg.bvh"), "", Reading(), clip)), start=0)
    studio = Studio(before, home=tmp_path)
    inspector = Inspector(studio, Cleaner(studio))

    def open_findings():
        inspector.inspection  # noqa: B018  (asking is what starts the work)
        studio.settle()
        return [it for it in inspector.inspection.findings[check] if inspector.repair_for(it).run]

    (finding,) = open_findings()
    assert (finding[:3], inspector.repair_for(finding).label) == (where, label)
    inspector.go_to(finding)
    assert (studio.focus.joint, studio.playback.frame) == where[:2]
    inspector.repair_for(finding).run()
    studio.settle()
    assert open_findings() == []
    studio.undo()
    assert (studio.document, open_findings()) == (before, [finding])
