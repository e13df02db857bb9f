"""A picture laid out for a page: its panes fitted closely round their figures, with labels beside them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mocapstudio.interpolation.colours import Colour
from mocapstudio.maths.arrays import Floats
from mocapstudio.rendering.lettering import width_of
from mocapstudio.rendering.overlay import BRIGHT, DIM
from mocapstudio.rendering.shot import Patch, Rectangle, Shot, Text, View
from mocapstudio.rendering.strobe import Strobe, points_of

# In pixels, at 300 to the inch: a page's text block, and the tallest that one figure is drawn on it.
PAGE, _TALLEST = (2100, 2400), 560
_LINE, _MARGIN = 20.0, 7.0  # times the scale
_MOST_IN_A_ROW, _GAP = 6, 2
_STRAY, _GROUND = 0.5, 0.22  # figure sizes: how far a method may widen the picture, and the floor's margin


class Title(NamedTuple):
    name: str
    caption: str
    colour: Colour


class Wording(NamedTuple):
    """All of it may be empty."""

    titles: Sequence[Sequence[Title]] = ()  # of each pane's figures
    frames: Sequence[int] = ()  # of a strobe's poses
    ghost: Title | None = None
    foot: float = 0.0  # pixels to leave clear at the bottom


def plate(shot: Shot, strobe: Strobe, wording: Wording, scale: float, size: tuple[int, int] | None) -> Shot:
    """`shot` with the strobe's panes: in rows, or side by side for a single moment.

    With no `size`, the picture is as large as its content needs, within a page.
    """
    count, is_strobe, line = len(strobe.panes), len(strobe.places) > 1, _LINE * scale
    ground = _ground(shot, strobe)
    view, low, high = _aimed(shot, strobe, ground)
    extent, titles = high - low, [title for pane in wording.titles for title in pane]
    has_legend = len(titles) > count
    widths = [max(width_of(t.name, line), width_of(t.caption, 0.85 * line)) + 1.5 * line for t in titles]
    # What each pane needs on its left, top, right and bottom.
    around = np.full(4, _MARGIN * scale)
    if titles and is_strobe:
        around[1] += 1.1 * line
    elif has_legend:
        around[2] += min(max(widths), (size or PAGE)[0] / 2)
    elif titles:
        around[3] += line * (1.2 + any(title.caption for title in titles))
    foot, spare = wording.foot + line * bool(wording.frames), around[:2] + around[2:]

    def grid(columns: int) -> Floats:
        return np.array([columns, math.ceil(count / columns)])

    def focal(columns: int, room: tuple[int, int]) -> float:
        cell = np.subtract(room, (0, foot)) / grid(columns)
        return float((np.maximum(cell - spare, 0.2 * np.abs(cell) + 1) / extent).min())

    if size is None:
        columns = 1 if is_strobe else math.ceil(count / math.ceil(count / _MOST_IN_A_ROW))
        distance = float(np.linalg.norm(view.target - view.eye))
        cell = extent * min(focal(columns, PAGE), _TALLEST * distance / shot.figure_size) + spare
        if titles and not has_legend:
            cell[0] = max(cell[0], min(max(widths) * (1 + 1.5 * is_strobe), PAGE[0] / columns))
        if has_legend:
            cell[1] = max(cell[1], 2.3 * line * len(titles) + spare[1])
        width, height = np.ceil(cell * grid(columns) + (0, foot) - 1e-6).astype(int).tolist()
        size = width, height
    else:
        room = size
        columns = 1 if is_strobe else max(range(count, 0, -1), key=lambda columns: focal(columns, room))
    cell = np.maximum(np.subtract(size, (0, foot)) / grid(columns), 1)
    areas = [
        Rectangle(*(cell * (i % columns, i // columns)).tolist(), *np.maximum(cell - _GAP, 1).tolist())
        for i in range(count)
    ]
    view = view._replace(focal=focal(columns, size))
    for _ in range(3):  # a pane is centred on the line of sight, so the camera steps aside for the labels
        low, high = _bounds(view, _framed(shot, strobe, ground))
        off = (low + high) / 2 - (around[:2] - around[2:]) / 2 / view.focal
        step = off * [1, -1] @ view.axes[:2] * np.linalg.norm(view.target - view.eye)
        view = view._replace(eye=view.eye + step, target=view.target + step)
    blocks = [_inside(area, around, extent * view.focal) for area in areas]
    lettering = [
        *_titles(wording, blocks, areas, is_strobe, line),
        *_frames(wording, view, strobe, areas[-1], line),
    ]
    panes = [replace(pane, area=area) for pane, area in zip(strobe.panes, areas, strict=True)]
    return replace(
        shot, size=size, view=view, panes=panes, overlay=lettering, ground=ground, heading=_heading(view)
    )


def _heading(view: View) -> float:
    return math.degrees(math.atan2(-view.axes[0, 2], view.axes[0, 0]))


def _content(shot: Shot, strobe: Strobe) -> Floats:
    """Points and radii. A method that has flown apart is cut off, or all the rest would be tiny."""
    trails = [rows[:, :4] * [1, 1, 1, 0] for pane in strobe.panes for rows in pane.lines]
    sparks = [rows[:, :4] for pane in strobe.panes for rows in pane.sparks]
    points = np.concatenate([*map(points_of, strobe.panes), *trails, *sparks])
    reach = _STRAY * shot.figure_size
    points[:, :3] = np.clip(points[:, :3], strobe.box[0] - reach, strobe.box[1] + reach)
    return points


def _ground(shot: Shot, strobe: Strobe) -> Floats:
    """A strip of floor under everything, square to the view."""
    right = strobe.axes[0, ::2] / (np.linalg.norm(strobe.axes[0, ::2]) or 1.0)
    sides = np.array([right, [-right[1], right[0]]])
    places, margin = _content(shot, strobe)[:, 0:3:2] @ sides.T, _GROUND * shot.figure_size
    (left, far), (end, near) = places.min(axis=0) - margin * np.array([0.5, 1.3]), places.max(axis=0) + margin
    return np.array([[left, far], [end, far], [end, near], [left, near]]) @ sides


def _framed(shot: Shot, strobe: Strobe, ground: Floats) -> Floats:
    floor = np.insert(ground, [1, 2], [shot.floor_height, 0.0], axis=1)
    return np.concatenate([_content(shot, strobe), floor[: 4 * shot.stage.floor]])


def _aimed(shot: Shot, strobe: Strobe, ground: Floats) -> tuple[View, Floats, Floats]:
    """From far enough that the first pose and the last are seen alike. Also the corners of what it sees."""
    points = _framed(shot, strobe, ground)
    seen = points[:, :3] @ strobe.axes.T
    target = (seen.min(axis=0) + seen.max(axis=0)) / 2 @ strobe.axes
    distance = 4 * max(float(np.ptp(seen, axis=0).max()), shot.figure_size)
    view = View(target + distance * strobe.axes[2], strobe.axes, 1.0, target)
    return view, *_bounds(view, points)


def _bounds(view: View, points: Floats) -> tuple[Floats, Floats]:
    """For a focal length of one."""
    seen = view._replace(focal=1.0).project(points[:, :3], Rectangle(0, 0, 0, 0))
    radii = np.maximum(points[:, 3:] / seen[:, 2:], 1e-4)
    return (seen[:, :2] - radii).min(axis=0), (seen[:, :2] + radii).max(axis=0)


def _inside(area: Rectangle, around: Floats, sides: Floats) -> Rectangle:
    corner = area.centre + (around[:2] - around[2:]) / 2 - sides / 2
    return Rectangle(*corner.tolist(), *sides.tolist())


def _titles(
    wording: Wording, blocks: Sequence[Rectangle], areas: Sequence[Rectangle], is_strobe: bool, line: float
) -> Iterator[Text | Patch]:
    """Over a strobe's row, under a single figure, and beside several that are overlaid."""

    def chipped(title: Title, x: float, y: float, room: float) -> Iterator[Text | Patch]:
        yield Patch(
            Rectangle(x, y + 0.22 * line, 0.55 * line, 0.55 * line), (*title.colour, 1.0), 0.14 * line
        )
        yield Text(title.name, x + 0.85 * line, y, line, BRIGHT, most_width=room - 0.85 * line)

    for titles, block, area in zip(wording.titles, blocks, areas, strict=False):
        if is_strobe:
            left, y, title = area.x + 0.35 * line, block.y - 1.2 * line, titles[0]
            right = area.x + area.width - 0.35 * line
            if wording.ghost and area is areas[0]:
                right -= min(width_of(wording.ghost.name, line) + line, room := area.width / 3)
                yield from chipped(wording.ghost, right, y, room)
            yield from chipped(title, left, y, right - left)
            left += width_of(title.name, line) + 1.5 * line
            if title.caption and right - left > 3 * line:
                yield Text(title.caption, left, y + 0.12 * line, 0.85 * line, DIM, most_width=right - left)
        elif len(titles) > 1:
            x, step = block.x + block.width + 0.3 * line, min(2.3 * line, area.height / len(titles))
            room = area.x + area.width - x
            for row, title in enumerate(titles):
                yield from chipped(title, x, y := area.centre[1] + step * (row - len(titles) / 2), room)
                if step > 1.8 * line:
                    yield Text(
                        title.caption, x + 0.85 * line, y + line, 0.85 * line, DIM, "left", room - line
                    )
        else:
            x, y, room = area.centre[0], block.y + block.height + 0.25 * line, area.width - 0.3 * line
            yield Text(titles[0].name, x, y, line, BRIGHT, "centre", room)
            yield Text(titles[0].caption, x, y + 1.05 * line, 0.85 * line, DIM, "centre", room)


def _frames(wording: Wording, view: View, strobe: Strobe, area: Rectangle, line: float) -> Iterator[Text]:
    """Under the last row, as many as have room."""
    size, free_from, y = 0.85 * line, 0.0, area.y + area.height - 0.15 * line
    places = view.project(strobe.places, area)[:, 0]
    if wording.frames and not (np.diff(places) > 0).all():  # props that go round, say
        listed = ", ".join(map(str, wording.frames))
        yield Text(f"frames {listed}", area.centre[0], y, size, DIM, "centre", area.width)
        return
    for frame, x in zip(wording.frames, places.tolist(), strict=False):
        text = str(frame) if free_from else f"frame {frame}"
        half = width_of(text, size) / 2
        if not free_from:  # the word stands to the left of its number, as far as there is room
            x = max(x + width_of(str(frame), size) / 2 - half, half + 0.3 * line)
        if x - half >= free_from and x + half <= area.width:
            yield Text(text, x, y, size, DIM, "centre")
            free_from = x + half + 0.4 * line
