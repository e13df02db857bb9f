"""Blender and three.js themselves, playing glTF and FBX files. `tools/install-players` installs them."""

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
    fps: float | None = None  # that importing set
    seconds: float | None = None  # its length


def _run(command, extra, files, scene_fps=None, **more):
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
    done = subprocess.run([*command, listed, *extra], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]
    results = (json.loads(Path(job["result"]).read_text()) for job in jobs)
    return {
        path: Shown(**result | {"positions": np.array(result["positions"])})
        for path, result in zip(files, results, strict=True)
    }


def _blender():
    require((_VENV / "blender/installed").exists(), "Blender's bpy (tools/install-players)")
    return _BLENDER


def in_blender(files, scene_fps=None, legacy=False):
    """For each path, its clip's nodes on every frame and halfway between.

    `legacy` chooses the FBX importer that is written in Python, and was the only one before Blender 4.5.
    """
    return _run([_blender(), _HERE / "play_in_blender.py"], [], files, scene_fps, legacy=legacy)


def exported_by_blender(folder, exports):
    """Blender writes a rig of its own as FBX, once for each name's settings. Gives each path and poses."""
    (listed := folder / "exports.json").write_text(json.dumps(exports))
    done = subprocess.run(
        [_blender(), _HERE / "export_from_blender.py", listed], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]
    return {
        name: (folder / f"{name}.fbx", json.loads((folder / f"{name}.json").read_text())) for name in exports
    }


def in_three(files):
    require(shutil.which("node") and (_MODULES / "three").is_dir(), "three.js (tools/install-players)")
    return _run(["node", _HERE / "play_in_three.mjs"], [_MODULES], files)


REAL_PLAYERS = {"blender": in_blender, "web": in_three}
