"""Answers mocapstudio's exported tasks with slerp, using only NumPy and SciPy. Put your model in `fill`.

Usage: python slerp_model.py TASKS ANSWERS
"""

import sys
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation, Slerp


def fill(key_frames, rotations, translations, frames):
    """From one window's keys, (keys, nodes, 4) and (keys, nodes, 3), to the same for each of `frames`."""
    nodes = [
        Slerp(key_frames, Rotation.from_quat(node))(frames).as_quat() for node in rotations.swapaxes(0, 1)
    ]
    return np.stack(nodes, axis=1), make_interp_spline(key_frames, translations, k=1)(frames)


def main(tasks, answers):
    for file in sorted(Path(tasks).rglob("*.npz")):
        with np.load(file) as task:
            windows = zip(task["key_rotations"], task["key_translations"], strict=True)
            made = [fill(task["key_frames"], *window, task["frames"]) for window in windows]
            answer = Path(answers, file.relative_to(tasks))
            answer.parent.mkdir(parents=True, exist_ok=True)
            rotations, translations = zip(*made, strict=True)
            np.savez(answer, rotations=rotations, translations=translations, task_id=task["task_id"])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
