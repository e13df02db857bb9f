"""Blender and three.js themselves, skinning the meshes of glTF files."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np

from tests.support.needs import require

_HERE = Path(__file__).parent
_VENV = _HERE.parents[1] / ".venv"


def skinned_in(player, jobs, folder):
    """For each file, animation name and seconds: its vertices then, in centimetres, and its parts."""
    listed = folder / "jobs.json"
    if player == "blender":
        require((_VENV / "blender/installed").exists(), "Blender's bpy (tools/install-players)")
        command = [_VENV / "blender/bin/python", _HERE / "skin_in_blender.py", listed]
    else:
        require(
            shutil.which("node") and (_VENV / "node_modules/three").is_dir(),
            "three.js (tools/install-players)",
        )
        command = ["node", _HERE / "skin_in_three.mjs", listed, _VENV / "node_modules"]
    jobs = [
        {"file": str(file), "name": name, "seconds": list(seconds), "result": str(folder / f"{number}.json")}
        for number, (file, name, seconds) in enumerate(jobs)
    ]
    listed.write_text(json.dumps(jobs))
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]
    results = (json.loads(Path(job["result"]).read_text()) for job in jobs)
    return [(100 * np.array(result["vertices"]), result["parts"]) for result in results]
