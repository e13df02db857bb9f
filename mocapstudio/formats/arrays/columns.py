"""What a table's columns are, by headings such as Hips.x, Hips_qw or Hips Xrotation."""

import re
from collections import defaultdict

import numpy as np

from mocapstudio.formats.arrays.archives import ALONE
from mocapstudio.formats.arrays.layouts import Layout
from mocapstudio.formats.names import from_text
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import Channel
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import rest_coordinates
from mocapstudio.model.joint_names import own_name
from mocapstudio.model.roots import main_root
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import UNIT_WORDS, parse_unit
from mocapstudio.problems import UsageError, counted, quoted, warn

_HEADING = re.compile(
    r"(?P<joint>.+?)(?:[._ :/-]+|(?-i:(?<=[a-z\d])(?=[XYZW])))"
    r"(?:(?P<channel>[xyz](?:position|rotation|scale))"
    r"|(?P<kind>[qrtp]|[va]r?|(?:quat(?:ernion)?|rot(?:ation)?|pos(?:ition)?|trans(?:lation)?)[._ :-]?)?"
    r"(?P<axis>[xyzw])|[a-z]{0,4}[._]?(?P<number>\d{1,2}))(?:\s*[(\[](?P<unit>[^)\]]*)[)\]])?",
    re.I,
)
_MOST_OTHER_COLUMNS = 3
_ROOT_NAMES = {"root", "trans", "translation", "position", "pos", "global"}
_QUALITY = re.compile(r"[._ :-](visibility|presence|confidence|likelihood|score|residual|error)$", re.I)

Arrays = dict[str, np.ndarray]


def arrays_by_heading(
    header: list[str], table: Floats, rig: Clip | None, layout: Layout | None
) -> tuple[Arrays, Layout | None]:
    """Named as in a .npz file, with any layout that the headings state."""
    kept = [column for column, cell in enumerate(header) if not _QUALITY.search(cell)]
    header, table = [from_text(header[column].strip())[:500] for column in kept], table[:, kept]
    found = [_HEADING.fullmatch(cell) for cell in header]
    parsed = [each for each in found if each]
    known = {_bare(name): name for name in (rig.skeleton.names if rig else ())}
    known |= {name.casefold(): name for name in (rig.skeleton.names if rig else ())}

    def own_name(each: re.Match[str]) -> str:
        return known.get(each["joint"].casefold()) or known.get(_bare(each["joint"])) or each["joint"]

    are_points = layout.kind == "positions" if layout else rig is None
    are_named = are_points or sum(own_name(each).casefold() in known for each in parsed) > len(parsed) / 2
    if not (parsed and are_named) and not all(cell.isdigit() for cell in header):
        warn("the headings name no joints of the skeleton, so the columns are taken in their order")
    if not parsed or (not are_named and (None in found or any(each["number"] for each in parsed))):
        return {ALONE: table}, layout
    is_in_radians = [bool(each and (each["unit"] or "").lower().startswith("rad")) for each in found]
    if any(is_in_radians) and (layout is None or (layout.kind == "euler" and not layout.is_in_radians)):
        table = np.where(is_in_radians, np.degrees(table), table)
    if None in found:
        cause = (
            f"the heading {quoted(header[found.index(None)])} is not like Hips.x, Hips.qw or Hips.Xrotation"
        )
        if found.count(None) > _MOST_OTHER_COLUMNS:
            raise UsageError(cause)
        warn(f"{cause}, so its column is left out")
        header, table = [each[0] for each in parsed], table[:, [each is not None for each in found]]
    if rig and are_named and all(each["channel"] for each in parsed):
        return {ALONE: _channels(parsed, list(map(own_name, parsed)), table, rig.skeleton)}, Layout(
            "channels"
        )
    turns, moves = defaultdict[str, dict[str, int]](dict), defaultdict[str, dict[str, int]](dict)
    has_turns = {own_name(each) for each in parsed if (each["kind"] or "").lower()[:1] in ("q", "r")}
    for column, each in enumerate(parsed):
        joint, channel = own_name(each), (each["channel"] or "").lower()
        kind, axis = (
            (channel[1:2] or each["kind"] or "").lower()[:1],
            (channel[:1] or each["axis"] or each["number"]).lower(),
        )
        if not (rig or are_points) or (are_points and (kind in ("q", "r") or axis == "w")):
            raise UsageError("its rotations need a skeleton (--skeleton names a file that has one)")
        is_place = not kind and (joint in has_turns or joint.casefold() in _ROOT_NAMES - known.keys())
        if kind not in ("v", "a"):  # a trace's rates
            group = moves if kind in ("t", "p") or is_place or are_points else turns
            if axis in group[joint]:
                raise UsageError(f"two columns are called {quoted(header[column])}")
            group[joint][axis] = column
    if are_points:
        return _points(parsed, moves, table), Layout("positions")
    assert rig
    arrays, layout = _rotations(turns, moves, table, rig.skeleton, layout)
    return {key: array for key, array in arrays.items() if are_named or key != "names"}, layout


def _bare(name: str) -> str:
    return own_name(name).casefold()


def _points(headings: list[re.Match[str]], moves: dict[str, dict[str, int]], table: Floats) -> Arrays:
    """In centimetres, and with a `unit` that says so, if the headings have units."""
    columns = _columns(moves, "xyz")
    arrays: Arrays = {"positions": table[:, columns], "names": np.array(list(moves), str)}
    units = [(headings[column]["unit"] or "").strip().lower() for column in columns.flat]
    if units and set(units).issubset(UNIT_WORDS):
        sizes = np.reshape([parse_unit(unit).centimetres for unit in units], columns.shape)
        arrays |= {"positions": arrays["positions"] * sizes, "unit": np.array("cm")}
    return arrays


def _columns(groups: dict[str, dict[str, int]], axes: str | list[str]) -> np.ndarray:
    for joint, own in groups.items():
        if sorted(own) != sorted(axes):
            raise UsageError(f"{quoted(joint)} has the columns {', '.join(own)}, and needs {', '.join(axes)}")
    return np.array([[own[axis] for axis in axes] for own in groups.values()], np.int64).reshape(
        -1, len(axes)
    )


def _rotations(
    turns: dict[str, dict[str, int]],
    moves: dict[str, dict[str, int]],
    table: Floats,
    skeleton: Skeleton,
    layout: Layout | None,
) -> tuple[Arrays, Layout | None]:
    if not turns:
        raise UsageError("no column holds a rotation; for positions, leave --skeleton out")
    axes = list(next(iter(turns.values())))
    if "w" in axes:  # the headings say which is which
        axes, layout = list("xyzw"), Layout("xyzw")
    elif axes[0].isdigit():
        axes.sort(key=lambda axis: axis.zfill(2))
    elif layout and layout.order:
        axes = list(layout.order.lower()[:: -1 if layout.is_reversed else 1])
    elif layout and layout.kind == "euler":
        raise UsageError(
            "columns named x, y and z need the order in which they turn, as in --layout euler-ZXY"
        )
    else:
        axes.sort()
    arrays = {"rotations": table[:, _columns(turns, axes)], "names": np.array(list(turns), str)}
    places = table[:, _columns(moves, "xyz")]
    is_limb = [name in skeleton.names and skeleton.index(name) > main_root(skeleton) for name in moves]
    if is_limb == [False]:
        arrays["translations"] = places[:, 0]
    elif moves:
        arrays["translations"] = np.tile(
            skeleton.offsets[list(map(skeleton.index, turns))], (len(table), 1, 1)
        )
        if stray := [joint for joint in moves if joint not in turns]:
            raise UsageError(f"{quoted(stray[0])} has columns for a position and none for a rotation")
        arrays["translations"][:, [list(turns).index(joint) for joint in moves]] = places
    return arrays, layout


def _channels(headings: list[re.Match[str]], joints: list[str], table: Floats, skeleton: Skeleton) -> Floats:
    coordinates, filled = np.tile(rest_coordinates(skeleton), (len(table), 1)), set()
    for each, joint, values in zip(headings, joints, table.T, strict=True):
        node, channel = skeleton.index(joint), Channel(each["channel"].capitalize())
        if (column := skeleton.column_of.get((node, channel))) is None:
            raise UsageError(f"the skeleton's joint {quoted(each['joint'])} has no {channel} channel")
        if column in filled:
            raise UsageError(f"two columns are called {quoted(each[0])}")
        coordinates[:, column] = values
        filled.add(column)
    if resting := len(skeleton.columns) - len(filled):
        warn(f"there is no column for {counted(resting, 'channel')} of the skeleton, which stay at rest")
    return coordinates
