"""Blender and three.js themselves, playing glTF files. `tools/install-players` installs them."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.support.needs import require

_HERE = Path(__file__).parent
_VENV = _HERE.parents[1] / ".venv"
_BLENDER, _MODULES = _VENV / "blender/bin/python", _VENV / "node_modules"


class Shown(NamedTuple):
    positions: np.ndarray  # (times, nodes, 3), in metres with Y up
    name: str
    key_frames: list | None = None


def _run(command, extra, files, scene_fps=None):
    jobs = [
        {
            "file": str(path),
            "result": f"{path}.played.json",
            "names": clip.skeleton.names,
            "seconds": (np.arange(2 * clip.frame_count - 1) / 2 * clip.frame_time).tolist(),
            "scene_fps": scene_fps or round(1 / clip.frame_time),
        }
        for path, clip in files.items()
    ]
    listed = Path(f"{jobs[0]['file']}.jobs.json")
    listed.write_text(json.dumps(jobs))
    done = subprocess.run([*command, listed, *extra], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]
    results = (json.loads(Path(job["result"]).read_text()) for job in jobs)
    return {
        path: Shown(**result | {"positions": np.array(result["positions"])})
        for path, result in zip(files, results, strict=True)
    }


def in_blender(files, scene_fps=None):
    """For each path, its clip's nodes on every frame and halfway between."""
    require((_VENV / "blender/installed").exists(), "Blender's bpy (tools/install-players)")
    return _run([_BLENDER, _HERE / "play_in_blender.py"], [], files, scene_fps)


def in_three(files):
    require(shutil.which("node") and (_MODULES / "three").is_dir(), "three.js (tools/install-players)")
    return _run(["node", _HERE / "play_in_three.mjs"], [_MODULES], files)


REAL_PLAYERS = {"blender": in_blender, "web": in_three}
