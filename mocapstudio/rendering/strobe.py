"""Several moments on one stage: where each pose stands, and from where they are seen."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mocapstudio.document.document import Document
from mocapstudio.maths.arrays import Floats
from mocapstudio.rendering.cameras import axes_of
from mocapstudio.rendering.cast import Cast
from mocapstudio.rendering.outlines import CUBE
from mocapstudio.rendering.shot import Mesh, Pane, Shot

_TILT, _TURN = 11.0, 20.0  # degrees
# In figure sizes: the travel that is worth looking across, the widest gap left, and a row's greatest length.
_TRAVEL, _WIDEST_GAP, _LONGEST = 0.5, 1.0, 9.0


class Strobe(NamedTuple):
    panes: list[Pane]  # each with all of its poses
    axes: Floats  # the camera's
    places: Floats  # (poses, 3): the middle of each of the original's, as it now stands
    box: Floats  # (2, 3): the corners of all the original's poses, with its props
    is_spread: bool  # whether poses were moved from where they happened


def points_of(pane: Pane) -> Floats:
    """Points and radii, `(n, 4)`, that hold a pane's figures and props."""
    ends = [rows[:, :8].reshape(-1, 4) for rows in (*pane.solids, *pane.ghosts)]
    boxes = [CUBE / 2 @ mesh.matrix[:, :3].T + mesh.matrix[:, 3] for mesh in pane.meshes]
    bare = (np.pad(each, ((0, 0), (0, 1))) for each in (*boxes, *(skin.points for skin in pane.skins)))
    points = np.concatenate([np.empty((0, 4)), *ends, *bare])
    return points if len(points) else np.pad(np.nan_to_num(pane.nodes), ((0, 0), (0, 1)))


def strobe_of(shots: Sequence[Shot], document: Document, cast: Cast, aspect: float) -> Strobe:
    """Each shot is one moment. Time runs to the right, and every row's poses are moved alike.

    `aspect` is the width over the height of the room for a row.
    """
    size, poses = cast.framing.size, [points_of(replace(shot.panes[0], meshes=())) for shot in shots]
    poses = [points[:, :3] for points in poses]
    places = np.array([np.median(points, axis=0) for points in poses])
    camera = document.camera
    is_aimed = len(shots) == 1 or (camera.mode in ("free", "orbit") and getattr(camera, camera.mode))
    axes = shots[0].view.axes if is_aimed else axes_of(_across(places, shots, cast), -_TILT)
    shifts = np.zeros_like(places)
    if cast.mannequin and len(shots) > 1:  # props alone keep their places: the scene is what they show
        shifts = _spread(poses, places, axes, size, aspect)
    rows = zip(*([_centred(pane, shot) for pane in shot.panes] for shot in shots), strict=True)
    panes = [_joined(row, shifts) for row in rows]
    held = points_of(panes[0])[:, :3]
    return Strobe(
        panes, axes, places + shifts, np.array([held.min(axis=0), held.max(axis=0)]), bool(shifts.any())
    )


def _across(places: Floats, shots: Sequence[Shot], cast: Cast) -> float:
    """The heading square to the travel; or on the spot, nearly square to the way that the limbs move."""
    path = places[:, ::2] - places[:, ::2].mean(axis=0)
    along = np.linalg.eigh(path.T @ path)[1][:, -1]
    if np.ptp(path @ along) < _TRAVEL * cast.framing.size:
        nodes = np.array([shot.panes[0].nodes for shot in shots]) - places[:, None]
        moves = np.nan_to_num(nodes - nodes.mean(axis=0))[..., ::2].reshape(-1, 2)
        (least, most), ways = np.linalg.eigh(moves.T @ moves)
        if most <= 2 * least:  # no way stands out, as in a spin
            return cast.framing.heading + _TURN
        turn = (math.degrees(math.atan2(*ways[:, 0])) - cast.framing.heading + 90) % 180 - 90
        return cast.framing.heading + turn - math.copysign(_TURN, turn)
    along *= np.sign(np.arange(len(path)) @ path @ along) or 1.0
    return math.degrees(math.atan2(-along[1], along[0]))


def _spread(poses: Sequence[Floats], places: Floats, axes: Floats, size: float, aspect: float) -> Floats:
    """How far to move each pose along the floor. None moves if they read well where they are."""
    right = axes[0] * [1, 0, 1] / (np.linalg.norm(axes[0, ::2]) or 1.0)
    # A hand may reach past a neighbour's, but bodies must stay apart.
    sides = np.array([np.percentile((p - at) @ right, [2, 98]) for p, at in zip(poses, places, strict=True)])
    least = np.maximum(sides[:-1, 1] - sides[1:, 0], 0.2 * size) + 0.08 * size
    least *= min(1.0, _LONGEST * size / least.sum())
    steps, depth = np.diff(places @ right), np.ptp(places @ np.cross(right, (0, 1, 0)))
    most = least + _WIDEST_GAP * size
    if (steps > 0.8 * least).all() and (steps < most).all() and depth < 1.5 * size:
        return np.zeros_like(places)
    steps = np.clip(steps, least, least + 0.25 * size)
    steps += np.clip(((1.2 * aspect - 1) * size - steps.sum()) / len(steps), 0, 0.4 * size)  # spare room
    lined_up = places[0] + np.cumsum([0.0, *steps])[:, None] * right
    return (lined_up - places) * [1, 0, 1]


def _moved(rows: Floats, by: Floats) -> Floats:
    """Capsules or sparks."""
    return rows + np.pad([*by, 0, *by], (0, rows.shape[1] - 7))


def _centred(pane: Pane, shot: Shot) -> Pane:
    """A second clip has a camera of its own, and here it stands where the original does."""
    if pane.view is None:
        return pane
    by = (shot.view.target - pane.view.target) * [1, 0, 1]
    solids, lines = ([_moved(rows, by) for rows in part] for part in (pane.solids, pane.lines))
    skins = [skin._replace(points=skin.points + by * (skin.opacity == 1)) for skin in pane.skins]
    return replace(pane, solids=solids, lines=lines, skins=skins, view=None)


def _joined(panes: Sequence[Pane], shifts: Floats) -> Pane:
    def capsules(part: str) -> list[Floats]:
        return [
            _moved(rows, by) for pane, by in zip(panes, shifts, strict=True) for rows in getattr(pane, part)
        ]

    meshes: dict[tuple[int, bytes], Mesh] = {}  # a prop that stays put is drawn once
    for pane, by in zip(panes, shifts, strict=True):
        for number, mesh in enumerate(pane.meshes):
            matrix = mesh.matrix + np.outer(by, (0, 0, 0, 1))
            meshes[number, matrix.tobytes()] = mesh._replace(matrix=matrix)
    moved = {part: capsules(part) for part in ("solids", "ghosts", "lines", "sparks")}
    skins = [s._replace(points=s.points + by) for p, by in zip(panes, shifts, strict=True) for s in p.skins]
    return replace(panes[0], meshes=list(meshes.values()), skins=skins, **moved)  # type: ignore[arg-type]
