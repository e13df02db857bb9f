"""From a pane of a shot to the flat shapes that draw it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.rendering.paper.facets import LIGHT, prop_marks, prop_shadow
from mocapstudio.rendering.paper.marks import Marks, around_circles, polygons, rounded
from mocapstudio.rendering.paper.skins import silhouette, skin_marks, triangles_of
from mocapstudio.rendering.shot import TILE, Pane, Shot
from mocapstudio.rendering.strobe import points_of

GHOST = (0.83, 0.84, 0.86, 1.0)
_GHOST_EDGE, _INK = (0.6, 0.62, 0.66, 1.0), (0.2, 0.24, 0.32)
_FLOOR, _SHADOWS = 3e30, 2e30  # depths behind all else
_EDGE = 0.003  # in figure sizes
_SLANT = (0.22, -0.2)  # how far a shadow falls to the right, and toward the camera, for each unit of height


def flattened(shot: Shot, pane: Pane) -> Iterator[Marks]:
    shot = replace(shot, view=pane.view or shot.view)
    view, size = shot.view, shot.figure_size
    figure_pixels = view.focal * size / max(float(np.linalg.norm(view.target - view.eye)), 0.2 * size)
    edge = max(_EDGE * figure_pixels, 0.6)
    solids, ghosts = (np.concatenate([np.empty((0, 16)), *group]) for group in (pane.solids, pane.ghosts))
    if shot.stage.floor and view.eye[1] > shot.floor_height:
        yield _floor(shot, pane)
        if shot.stage.shadows:
            yield from _shadows(shot, pane, solids)
    for mesh in pane.meshes:
        yield from prop_marks(mesh, view, pane.area, size, edge)
    for skin in (skin for skin in pane.skins if skin.opacity == 1):
        yield from skin_marks(skin, view, pane.area, edge)
    yield from _ghosts(shot, pane, _Seen(shot, pane, ghosts), edge)
    yield from _solids(_Seen(shot, pane, solids), edge, size)
    for lines in pane.lines:
        yield _lines(shot, pane, lines)
    for sparks in pane.sparks:
        # Light that adds up on a dark stage is ink here.
        rows = np.column_stack([sparks[:, :7], 0.4 * sparks[:, 3], *[sparks[:, 8:] * [0.9, 0.8, 0.8, 1]] * 2])
        seen = _Seen(shot, pane, rows)
        yield rounded(seen.outlines(), seen.colours, seen.depths)


class _Seen:
    """Capsules, in pixels."""

    def __init__(self, shot: Shot, pane: Pane, rows: Floats) -> None:
        self.ends = shot.view.project(rows[:, :8].reshape(-1, 2, 4)[..., :3], pane.area)
        self.radii = rows[:, [3, 7]] * shot.view.focal / np.maximum(self.ends[..., 2], 1e-300)
        self.colours, self.girths = (rows[:, 8:12] + rows[:, 12:16]) / 2, rows[:, [3, 7]].max(axis=1)
        self.depths = self.ends[..., 2].mean(axis=1)
        self.is_ball = (rows[:, 0:3] == rows[:, 4:7]).all(axis=1)

    def outlines(self, share: float = 1.0, grown: float = 0.0, toward_light: float = 0.0) -> Floats:
        centres = self.ends[..., :2] + toward_light * self.radii[..., None] * LIGHT[:2] * [1, -1]
        return around_circles(centres[:, 0], centres[:, 1], *(share * self.radii + grown).T)


def _solids(seen: _Seen, edge: float, size: float) -> Iterator[Marks]:
    """A dark edge, a shaded side, a lit side and a gleam.

    The edge lies a little behind, so that it parts limbs that cross, but not bones that join.
    """
    paint, depths = seen.colours, seen.depths - seen.girths * (1 + 0.6 * seen.is_ball)

    def mixed(light: float, white: float = 0.0) -> Floats:
        return np.column_stack([paint[:, :3] * light * (1 - white) + white, np.ones(len(paint))])

    yield rounded(seen.outlines(grown=edge), mixed(0.42), depths + 0.04 * size)
    yield rounded(seen.outlines(), mixed(0.82), depths)
    for share, shift, colours in ((0.74, 0.3, mixed(1.0, 0.1)), (0.3, 0.6, mixed(1.0, 0.38))):
        shown = seen.radii.max(axis=1) * share > 0.6
        yield rounded(seen.outlines(share, toward_light=shift)[shown], colours[shown], depths[shown])


def _ghosts(shot: Shot, pane: Pane, seen: _Seen, edge: float) -> Iterator[Marks]:
    """One pale silhouette, behind every figure: translucency would muddy their colours in print."""
    figures = points_of(replace(pane, meshes=()))[:, :3]
    behind = float(np.max((shot.view.eye - figures) @ shot.view.axes[2], initial=0)) + 0.1 * shot.figure_size
    yield rounded(seen.outlines(grown=edge), _GHOST_EDGE, behind).merged()
    yield rounded(seen.outlines(), GHOST, behind).merged()
    for skin in (skin for skin in pane.skins if skin.opacity < 1):
        corners = shot.view.project(skin.points, pane.area)[triangles_of(skin), :2]
        yield silhouette(corners, _GHOST_EDGE, behind, 2 * edge + 1)
        yield silhouette(corners, GHOST, behind, 1.0)


def _lines(shot: Shot, pane: Pane, rows: Floats) -> Marks:
    """With square ends: round ones would overlap, and show as beads where they fade."""
    seen = _Seen(shot, pane, rows)
    start, end = seen.ends[:, 0, :2], seen.ends[:, 1, :2]
    with np.errstate(invalid="ignore"):  # one of no length is left out
        aside = (end - start)[:, ::-1] * [1, -1] / np.linalg.norm(end - start, axis=1, keepdims=True)
    first, last = aside * rows[:, 3:4], aside * rows[:, 7:8]
    corners = np.stack([start + first, end + last, end - last, start - first], axis=1)
    return polygons(corners, seen.colours * [0.85, 0.85, 0.85, 1], seen.depths)


def _on_floor(shot: Shot, pane: Pane, places: Floats) -> Floats:
    return shot.view.project(np.insert(places, 1, shot.floor_height, axis=-1), pane.area)[..., :2]


def _floor(shot: Shot, pane: Pane) -> Marks:
    """A plain strip where the shot has one, or else tiles that fade away, by which travel shows."""
    if shot.ground is not None:
        return polygons(_on_floor(shot, pane, shot.ground[None]), (*_INK, 0.07), _FLOOR)
    view, tile = shot.view, TILE * (shot.floor_size or shot.figure_size)
    half_width = np.linalg.norm(view.target - view.eye) * pane.area.width / 2 / view.focal
    reach = np.clip(1.3 * half_width / tile, 6, 30)
    steps = np.arange(-np.ceil(reach), np.ceil(reach) + 1)
    cells = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) + np.floor(view.target[::2] / tile)
    away = np.linalg.norm(cells + 0.5 - view.target[::2] / tile, axis=1) / reach
    strength = np.maximum(1 - away**2, 0) ** 2 * np.where(cells.sum(axis=1) % 2, 0.11, 0.035)
    corners = (cells[:, None] + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])) * tile
    colours, shown = np.column_stack([np.tile(_INK, (len(cells), 1)), strength]), strength > 0.003
    return polygons(_on_floor(shot, pane, corners[shown]), colours[shown], _FLOOR)


def _shadows(shot: Shot, pane: Pane, rows: Floats) -> Iterator[Marks]:
    turn, size = np.radians(shot.heading), shot.figure_size
    slant = _SLANT @ np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    ends = rows[:, :8].reshape(-1, 2, 4)
    fallen = ends[..., 0:3:2] + slant * np.maximum(ends[..., 1:2] - shot.floor_height, 0)
    for grown, darkness in ((0.012, 0.05), (0.0, 0.1)):  # a soft edge
        outlines = around_circles(fallen[:, 0], fallen[:, 1], *(ends[..., 3] + grown * size).T)
        yield rounded(_on_floor(shot, pane, outlines), (*_INK, darkness), _SHADOWS).merged()
    for skin in (skin for skin in pane.skins if skin.opacity == 1):
        fallen = skin.points[:, ::2] + slant * np.maximum(skin.points[:, 1:2] - shot.floor_height, 0)
        yield silhouette(_on_floor(shot, pane, fallen)[triangles_of(skin)], (*_INK, 0.14), _SHADOWS)
    for mesh in pane.meshes:
        outline = prop_shadow(mesh, shot.floor_height, slant)
        yield polygons(_on_floor(shot, pane, outline[None]), (*_INK, 0.14 * (1 - mesh.glow)), _SHADOWS)
