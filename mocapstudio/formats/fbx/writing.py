"""Writing a skeleton and its motion as binary FBX 7.4, in centimetres with Y up."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import starmap
from pathlib import Path

import numpy as np

from mocapstudio.formats.fbx.records import CREATION_TIME, FILE_ID, VERSION, Record, Value, encoded
from mocapstudio.formats.fbx.take import END_SITE, PROPERTIES, ROTATION_ORDERS
from mocapstudio.formats.files import PathLike, write_file
from mocapstudio.formats.names import unique
from mocapstudio.interpolation.baking import baked_tracks
from mocapstudio.interpolation.sampling import sample
from mocapstudio.maths import splines
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES
from mocapstudio.model.clip import Clip
from mocapstudio.model.rates import frame_rate
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.units import Unit
from mocapstudio.problems import MocapError, quoted, warn
from mocapstudio.reduction.euler_keys import euler_angles, euler_skeleton, euler_tracks, own_order

_TICKS = 46_186_158_000  # a second
_TIME_MODES = {120: 1, 100: 2, 60: 3, 50: 4, 48: 5, 30: 6, 25: 10, 24: 11}  # any other rate is custom
_CUSTOM_RATE = 14
_LINEAR_KEY = 0x4
_WHOLE_MATRIX = 1  # the way of inheriting scale
# Blender connects a bone that rests on its parent's tail, along Y, and then ignores its position keys.
_OFF_THE_TAIL = 2e-3  # centimetres
_AXES = ("d|X", "d|Y", "d|Z")

_Row = tuple[Value, ...]
_Curves = dict[tuple[int, int], tuple[Floats, Floats]]  # frames and `(keys, 3)`, by node and property


def write_motion(
    motion: Animation | Clip, path: PathLike, unit: Unit, first_frame: int, name: str = ""
) -> None:
    """A key on every frame, in each joint's own rotation order."""
    clip = sample(motion) if isinstance(motion, Animation) else motion
    skeleton = clip.skeleton
    if not clip.frame_count:
        write_fbx(skeleton, None, path, unit.centimetres, name)
        return
    needed = [track for track in baked_tracks(clip) if _is_needed(skeleton, track)]
    orders, start = {joint.id: own_order(joint) for joint in skeleton.joints}, clip.at(slice(0, 1))
    tracks: list[Track] = []
    for track in needed:
        joint = skeleton.joints[node := skeleton.index_of_id(track.joint)]
        first = [start.coordinates[0, skeleton.column_of[node, c]] for c in joint.channels if c in ROTATIONS]
        tracks += euler_tracks(
            orders[joint.id], track, unit.centimetres, () if any(joint.rest_rotation[:3]) else first
        )
    keys = Animation(
        euler_skeleton(skeleton, needed, orders), clip.frame_time, clip.frame_count, tuple(tracks)
    )
    write_fbx(skeleton, keys, path, unit.centimetres, name)


def _is_needed(skeleton: Skeleton, track: Track) -> bool:
    """Whether it says more than the rest pose does. A joint that can turn always has its curves."""
    joint = skeleton.joints[skeleton.index_of_id(track.joint)]
    if track.target is Part.ROTATION:
        rest: tuple[float, ...] = joint.rest_rotation
        is_held = any(channel.turns for channel in joint.channels)
    else:
        rest, is_held = joint.offset if track.target is Part.TRANSLATION else (1, 1, 1), False
    return is_held or not np.allclose(track.values, rest, rtol=1e-12, atol=1e-12)


def write_fbx(
    skeleton: Skeleton, keys: Animation | None, path: PathLike, centimetres: float, name: str = ""
) -> None:
    """`keys` are as `reduction.euler_keys` makes them. A skeleton alone gets no take."""
    scene, rate, stop, takes = _Scene(centimetres), 30.0, np.int64(0), list[Record]()
    if keys is None:
        scene.add_skeleton(skeleton, {})
        name = ""
    else:
        rate, name = frame_rate(keys.frame_time), _storable(name or Path(path).stem)
        (stop,) = _ticks(np.array([keys.period]), keys.frame_time)
        skeleton, curves = _curves(skeleton, keys)
        _warn_of_flattening(skeleton, curves)
        scene.add_take(name, stop, scene.add_skeleton(skeleton, curves), curves, keys.frame_time)
        spans = [Record(f"{kind}Time", [np.int64(0), stop]) for kind in ("Local", "Reference")]
        takes.append(Record("Take", [name], spans))
    records = [
        *_header(),
        _settings(rate, stop),
        Record("Documents", (), [Record("Count", [1]), _document(name)]),
        Record("References", (), []),
        scene.definitions(),
        Record("Objects", (), scene.objects),
        Record("Connections", (), scene.connections),
        Record("Takes", (), [Record("Current", [name]), *takes]),
    ]
    write_file(path, encoded(records))


def _curves(skeleton: Skeleton, keys: Animation) -> tuple[Skeleton, _Curves]:
    """A position that never changes becomes its joint's offset, unless that is a root."""
    tracks = {(track.joint, track.target): track for track in keys.tracks}
    joints, curves = [], _Curves()
    for node, (resting, keyed) in enumerate(zip(skeleton.joints, keys.skeleton.joints, strict=True)):
        joint = replace(keyed, rest_rotation=resting.rest_rotation)
        for part, channels in enumerate((POSITIONS, ROTATIONS, SCALES)):
            if own := [tracks[joint.id, c] for c in channels if (joint.id, c) in tracks]:
                curves[node, part] = own[0].times, np.hstack([track.values for track in own])
        if joint.parent >= 0 and (node, 0) in curves and not np.ptp(curves[node, 0][1], axis=0).any():
            joint = replace(joint, offset=tuple(curves.pop((node, 0))[1][0].tolist()))
        joints.append(joint)
    # Most programs take a clip's length from its keys, so there must be one at each end.
    ends = np.unique([0.0, keys.period])
    if not any(np.isin(ends, times).all() for times, _ in curves.values()):
        times, values = curves.get((0, 0), (ends[:1], np.array([joints[0].offset])))
        curves[0, 0] = (ends := np.union1d(times, ends)), splines.linear(times, values, ends)
    return Skeleton(tuple(joints)), curves


def _warn_of_flattening(skeleton: Skeleton, curves: _Curves) -> None:
    """Blender works a key's rotation out from its matrix, which then no longer tells it."""
    for (node, part), (_, scales) in curves.items():
        if part != 2 or not skeleton.children[node]:
            continue
        signs = np.sign(scales)
        is_flat = (signs.any(axis=1) & ~signs.all(axis=1)).any()
        if is_flat or (signs[1:] * signs[:-1] < 0).any():
            cause = f"the scale of {quoted(skeleton.names[node])} passes through zero along an axis"
            warn(f"{cause}, and there Blender may misplace the joints below it")
            return


def _storable(name: str) -> str:
    return name.replace("\0", " ")  # which ends a name


def _ticks(frames: Floats, frame_time: float) -> np.ndarray:
    if not frames[-1] * frame_time * _TICKS < 2**62 or frame_time * _TICKS < 1e3:
        raise MocapError(f"FBX's clock cannot count {frames[-1]:,g} frames of {frame_time:g} seconds")
    return np.rint(frames * (_TICKS / frame_rate(frame_time))).astype("<i8")


def _properties(*rows: _Row) -> Record:
    """Each row is a name, two names of its type, flags, and then its values."""
    return Record("Properties70", (), [Record("P", row) for row in rows])


def _whole(name: str, value: int) -> _Row:
    return name, "int", "Integer", "", value


def _real(name: str, value: float) -> _Row:
    return name, "double", "Number", "", float(value)


def _time(name: str, ticks: np.int64 | int) -> _Row:
    return name, "KTime", "Time", "", np.int64(ticks)


def _records(fields: Mapping[str, Value]) -> list[Record]:
    return [Record(name, [value]) for name, value in fields.items()]


def _header() -> list[Record]:
    fields = {"Year": 1970, "Month": 1, "Day": 1, "Hour": 10, "Minute": 0, "Second": 0, "Millisecond": 0}
    stamp = Record("CreationTimeStamp", (), _records({"Version": 1000, **fields}))
    versions = {"FBXHeaderVersion": 1003, "FBXVersion": VERSION, "EncryptionType": 0}
    creator = Record("Creator", ["mocapstudio"])
    return [
        Record("FBXHeaderExtension", (), [*_records(versions), stamp, creator]),
        Record("FileId", [FILE_ID]),
        Record("CreationTime", [CREATION_TIME]),
        creator,
    ]


def _settings(rate: float, stop: np.int64) -> Record:
    axes = {"UpAxis": 1, "FrontAxis": 2, "CoordAxis": 0, "OriginalUpAxis": 1}
    properties = _properties(
        *(row for name, axis in axes.items() for row in (_whole(name, axis), _whole(f"{name}Sign", 1))),
        _real("UnitScaleFactor", 1),
        _real("OriginalUnitScaleFactor", 1),
        ("TimeMode", "enum", "", "", _TIME_MODES.get(int(rate) if rate.is_integer() else 0, _CUSTOM_RATE)),
        _time("TimeSpanStart", 0),
        _time("TimeSpanStop", stop),
        _real("CustomFrameRate", rate),
    )
    return Record("GlobalSettings", (), [Record("Version", [1000]), properties])


def _document(take: str) -> Record:
    properties = _properties(
        ("SourceObject", "object", "", ""), ("ActiveAnimStackName", "KString", "", "", take)
    )
    return Record(
        "Document", [np.int64(1), "Scene", "Scene"], [properties, Record("RootNode", [np.int64(0)])]
    )


class _Scene:
    """Objects, and the connections between them."""

    def __init__(self, centimetres: float) -> None:
        self._centimetres = centimetres
        self.objects: list[Record] = []
        self.connections: list[Record] = []

    def _add(self, kind: str, name: str, family: str, subclass: str, *children: Record) -> np.int64:
        number = np.int64(1_000_000 + len(self.objects))
        self.objects.append(Record(kind, [number, f"{name}\0\x01{family}", subclass], children))
        return number

    def _connect(self, child: np.int64, parent: np.int64, *to_property: str) -> None:
        self.connections.append(Record("C", ["OP" if to_property else "OO", child, parent, *to_property]))

    def definitions(self) -> Record:
        counts = Counter(["GlobalSettings", *(record.name for record in self.objects)])
        kinds = [Record("ObjectType", [kind], [Record("Count", [count])]) for kind, count in counts.items()]
        return Record(
            "Definitions", (), [Record("Version", [100]), Record("Count", [counts.total()]), *kinds]
        )

    def _add_model(self, name: str, kind: str, flags: str, parent: np.int64, *rows: _Row) -> np.int64:
        inheriting = ("InheritType", "enum", "", "", _WHOLE_MATRIX)
        properties = _properties(inheriting, _whole("DefaultAttributeIndex", 0), *rows)
        looks = Record("Shading", [True]), Record("Culling", ["CullingOff"])
        model = self._add("Model", name, "Model", kind, Record("Version", [232]), properties, *looks)
        self._connect(model, parent)
        self._connect(
            self._add("NodeAttribute", name, "NodeAttribute", kind, Record("TypeFlags", [flags])), model
        )
        return model

    def add_skeleton(self, skeleton: Skeleton, curves: _Curves) -> list[np.int64]:
        *names, group = unique([*map(_storable, skeleton.names), "Armature"])
        top, models = np.int64(0), list[np.int64]()
        # Blender misplaces a bone that has neither a parent node nor a child.
        if (skeleton.parents[skeleton.tips] < 0).any():
            top = self._add_model(group, "Null", "Null", top)
        for node, (joint, name) in enumerate(zip(skeleton.joints, names, strict=True)):
            rows = self._transform(joint, slides=joint.parent >= 0 and (node, 0) in curves)
            parent = models[joint.parent] if joint.parent >= 0 else top
            models.append(self._add_model(name, "LimbNode", "Skeleton", parent, *rows))
        return models

    def _transform(self, joint: Joint, slides: bool) -> Iterator[_Row]:
        x, y, z = (length * self._centimetres for length in joint.offset)
        if not math.hypot(x, y, z) < 1e30:
            raise MocapError("the clip's lengths are too large for FBX")
        if slides and math.hypot(x, z) < _OFF_THE_TAIL:
            x = _OFF_THE_TAIL
        order = own_order(joint)
        yield "RotationActive", "bool", "", "", 1
        yield (
            "RotationOrder",
            "enum",
            "",
            "",
            ROTATION_ORDERS.index("".join(channel[0] for channel in order[::-1])),
        )
        (angles,) = np.round(euler_angles(order, np.array([joint.rest_rotation])), 10).tolist()
        by_axis = [angles[order.index(channel)] + 0.0 for channel in ROTATIONS]
        for name, values in zip(PROPERTIES, ((x, y, z), by_axis, [1.0] * 3), strict=True):
            yield name, name, "", "A", *values
        if joint.is_end_site:
            yield END_SITE, "bool", "", "", 1

    def add_take(
        self, name: str, stop: np.int64, models: list[np.int64], curves: _Curves, frame_time: float
    ) -> None:
        span = {"LocalStart": 0, "LocalStop": stop, "ReferenceStart": 0, "ReferenceStop": stop}
        stack = self._add("AnimationStack", name, "AnimStack", "", _properties(*starmap(_time, span.items())))
        self._connect(layer := self._add("AnimationLayer", name, "AnimLayer", ""), stack)
        for (node, part), (times, values) in curves.items():
            ticks, values = _ticks(times, frame_time), values * (1 if part else self._centimetres)
            firsts = (
                (axis, "Number", "", "A", first)
                for axis, first in zip(_AXES, values[0].tolist(), strict=True)
            )
            driver = self._add("AnimationCurveNode", "TRS"[part], "AnimCurveNode", "", _properties(*firsts))
            self._connect(driver, layer)
            self._connect(driver, models[node], PROPERTIES[part])
            for axis, column in zip(_AXES, values.T, strict=True):
                self._connect(self._add_curve(ticks, column), driver, axis)

    def _add_curve(self, ticks: np.ndarray, values: Floats) -> np.int64:
        fields: dict[str, Value] = {
            "Default": float(values[0]),
            "KeyVer": 4008,
            "KeyTime": ticks,
            "KeyValueFloat": values.astype("<f4"),
            "KeyAttrFlags": np.array([_LINEAR_KEY], "<i4"),
            "KeyAttrDataFloat": np.zeros(4, "<f4"),
            "KeyAttrRefCount": np.array([len(ticks)], "<i4"),
        }
        return self._add("AnimationCurve", "", "AnimCurve", "", *_records(fields))
