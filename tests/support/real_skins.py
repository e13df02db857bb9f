"""Blender and three.js themselves, skinning the meshes of glTF files."""

import json
from pathlib import Path

import numpy as np

from tests.support.blender import run_in_blender
from tests.support.real_players import run_in_node

_HERE = Path(__file__).parent


def skinned_in(player, jobs, folder):
    """For each file, animation name and seconds: its vertices then, in centimetres, and its parts."""
    listed = folder / "jobs.json"
    jobs = [
        {"file": str(file), "name": name, "seconds": list(seconds), "result": str(folder / f"{number}.json")}
        for number, (file, name, seconds) in enumerate(jobs)
    ]
    listed.write_text(json.dumps(jobs))
    if player == "blender":
        run_in_blender(_HERE / "skin_in_blender.py", listed)
    else:
        run_in_node(_HERE / "skin_in_three.mjs", listed)
    results = (json.loads(Path(job["result"]).read_text()) for job in jobs)
    return [(100 * np.array(result["vertices"]), result["parts"]) for result in results]
