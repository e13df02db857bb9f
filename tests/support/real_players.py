"""Blender and three.js themselves, playing glTF and FBX files. `tools/install-players` installs them."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.support.blender import run_in_blender
from tests.support.needs import require

_HERE = Path(__file__).parent
_MODULES = _HERE.parents[1] / ".venv" / "node_modules"


class Shown(NamedTuple):
    positions: np.ndarray  # (times, nodes, 3), in metres with Y up
    name: str
    key_frames: list | None = None
    fps: float | None = None  # that importing set
    seconds: float | None = None  # its length


def run_in_node(script, listed):
    require(shutil.which("node") and (_MODULES / "three").is_dir(), "three.js (tools/install-players)")
    done = subprocess.run(["node", script, listed, _MODULES], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]


def _run(program, script, files, scene_fps=None, **more):
    jobs = [
        {
            "file": str(path),
            "result": f"{path}.played.json",
            "names": clip.skeleton.names,
            "seconds": (np.arange(2 * clip.frame_count - 1) / 2 * clip.frame_time).tolist(),
            "scene_fps": scene_fps or round(1 / clip.frame_time),
            **more,
        }
        for path, clip in files.items()
    ]
    listed = Path(f"{jobs[0]['file']}.jobs.json")
    listed.write_text(json.dumps(jobs))
    program(_HERE / script, listed)
    results = (json.loads(Path(job["result"]).read_text()) for job in jobs)
    return {
        path: Shown(**result | {"positions": np.array(result["positions"])})
        for path, result in zip(files, results, strict=True)
    }


def in_blender(files, scene_fps=None, legacy=False):
    """For each path, its clip's nodes on every frame and halfway between.

    `legacy` chooses the FBX importer that is written in Python, and was the only one before Blender 4.5.
    """
    return _run(run_in_blender, "play_in_blender.py", files, scene_fps, legacy=legacy)


def exported_by_blender(folder, exports):
    """Blender writes a rig of its own as FBX, once for each name's settings. Gives each path and poses."""
    (listed := folder / "exports.json").write_text(json.dumps(exports))
    run_in_blender(_HERE / "export_from_blender.py", listed)
    return {
        name: (folder / f"{name}.fbx", json.loads((folder / f"{name}.json").read_text())) for name in exports
    }


def in_three(files):
    return _run(run_in_node, "play_in_three.mjs", files)


REAL_PLAYERS = {"blender": in_blender, "web": in_three}
