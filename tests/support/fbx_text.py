"""Small ASCII FBX files, and what the format's own rules make of them, by SciPy."""

from dataclasses import dataclass, field

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

TICKS = 46_186_158_000
ORDERS = ["XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX"]
BY_AXIS, WHOLE, UNSCALED = range(3)  # ways of inheriting scale: RrSs, RSrs and Rrs
T, R, S = "Lcl Translation", "Lcl Rotation", "Lcl Scaling"
_FLAGS = {
    "hold": 0x2,
    "linear": 0x4,
    "cubic": 0x8 | 0x400 | 0x800,
    "weighted": 0x8 | 0x400 | 0x800 | 0x3000000,
}


@dataclass
class Curve:
    seconds: list
    values: list
    kind: str = "linear"
    slopes: list | None = None  # a second

    def at(self, seconds):
        seconds = np.clip(seconds, self.seconds[0], self.seconds[-1])
        if self.kind == "hold":
            return np.array(self.values)[np.searchsorted(self.seconds, seconds + 1e-9) - 1]
        if self.kind == "linear":
            return np.interp(seconds, self.seconds, self.values)
        return CubicHermiteSpline(self.seconds, self.values, self.slopes)(seconds)


@dataclass
class Model:
    name: str
    parent: str | None = None
    kind: str = "LimbNode"
    vectors: dict = field(default_factory=dict)  # by property
    order: str = "XYZ"
    inherit: int = WHOLE


@dataclass
class Take:
    name: str
    span: tuple | None  # seconds
    curves: dict  # by model, property and axis
    added: dict = field(default_factory=dict)  # those of an additive layer


def _array(name, values):
    return f"  {name}: *{len(values)} {{\n   a: {','.join(map(str, values))}\n  }}\n"


def _curve(curve):
    slopes = [0.0] * len(curve.values) if curve.slopes is None else list(curve.slopes)
    weight = 6000 if curve.kind == "weighted" else 3333
    bits = np.array([slopes, [*slopes[1:], 0.0]], "<f4").view("<i4").T.tolist()
    return (
        _array("KeyTime", [round(second * TICKS) for second in curve.seconds])
        + _array("KeyValueFloat", [float(value) for value in curve.values])
        + _array("KeyAttrFlags", [_FLAGS[curve.kind]] * len(slopes))
        + _array("KeyAttrDataFloat", [n for pair in bits for n in (*pair, weight << 16 | weight, 0)])
        + _array("KeyAttrRefCount", [1] * len(slopes))
    )


def fbx_text(models, takes=(), *, unit=1.0, axes=("+X", "+Y", "+Z"), rate=30.0, objects=""):
    """`axes` are right, up and front."""
    body, links, ids = [objects], [], {None: 0}

    def add(kind, name, subclass="", rows=(), more=""):
        properties = "".join(f"   P: {row}\n" for row in rows)
        head = f' {kind}: {len(body) + 100}, "{name}", "{subclass}"'
        body.append(f"{head} {{\n  Properties70:  {{\n{properties}  }}\n{more} }}\n")
        return len(body) + 99

    for model in models:
        rows = [f'"{name}", "Vector3D", "", "A",{",".join(map(str, v))}' for name, v in model.vectors.items()]
        rows += ['"RotationActive", "bool", "", "",1', f'"InheritType", "enum", "", "",{model.inherit}']
        rows += [f'"RotationOrder", "enum", "", "",{ORDERS.index(model.order)}']
        number = add("Model", f"Model::{model.name}", model.kind, rows)
        kind, family = ("Geometry",) * 2 if model.kind == "Mesh" else ("NodeAttribute",) * 2
        links += [
            f'"OO",{number},{ids[model.parent]}',
            f'"OO",{add(kind, f"{family}::", model.kind)},{number}',
        ]
        ids[model.name] = number
    by_name = {model.name: model for model in models}
    for take in takes:
        span = zip(("LocalStart", "LocalStop"), take.span or (), strict=False)
        rows = [f'"{name}", "KTime", "Time", "",{round(second * TICKS)}' for name, second in span]
        stack = add("AnimationStack", f"AnimStack::{take.name}", "", rows)
        for place, curves in enumerate([take.curves, take.added][: 1 + bool(take.added)]):
            rows = [
                f'"BlendMode", "enum", "", "",{1 - place}',
                '"RotationAccumulationMode", "enum", "", "",1',
            ]
            links.append(f'"OO",{(layer := add("AnimationLayer", f"AnimLayer::{place}", "", rows))},{stack}')
            drivers = {}
            for (name, target, axis), curve in curves.items():
                if (name, target) not in drivers:
                    usual = (0, 0, 0) if place else _stated(by_name[name], target)
                    rows = [
                        f'"d|{letter}", "Number", "", "A",{x}' for letter, x in zip("XYZ", usual, strict=True)
                    ]
                    drivers[name, target] = driver = add("AnimationCurveNode", "AnimCurveNode::", "", rows)
                    links += [f'"OO",{driver},{layer}', f'"OP",{driver},{ids[name]}, "{target}"']
                number = add("AnimationCurve", "AnimCurve::", more=_curve(curve))
                links.append(f'"OP",{number},{drivers[name, target]}, "d|{"XYZ"[axis]}"')
    settings = [f'"UnitScaleFactor", "double", "Number", "",{unit}', '"TimeMode", "enum", "", "",14']
    settings.append(f'"CustomFrameRate", "double", "Number", "",{rate}')
    for name, (sign, letter) in zip(("CoordAxis", "UpAxis", "FrontAxis"), axes, strict=True):
        settings += [f'"{name}", "int", "", "",{"XYZ".index(letter)}', f'"{name}Sign", "int", "", "",{sign}1']
    return (
        "; FBX 7.4.0 project file\nFBXHeaderExtension:  {\n FBXHeaderVersion: 1003\n FBXVersion: 7400\n}\n"
        "GlobalSettings:  {\n Properties70:  {\n"
        + "".join(f"  P: {row}\n" for row in settings).replace(",+", ",")
        + f" }}\n}}\nObjects:  {{\n{''.join(body)}}}\nConnections:  {{\n"
        + "".join(f" C: {link}\n" for link in links)
        + "}\n"
    )


def _stated(model, name):
    return model.vectors.get(name, (1, 1, 1) if name == S else (0, 0, 0))


def world_positions(models, take, seconds, *, unit=1.0, axes=("+X", "+Y", "+Z")):
    """By name, `(times, 3)`, in centimetres along right, up and front."""
    turn = np.array([np.eye(3)["XYZ".index(letter)] * int(f"{sign}1") for sign, letter in axes])
    eye = np.tile(np.eye(3), (len(seconds), 1, 1))
    placed = {None: (np.zeros((len(seconds), 3)), eye, eye, np.ones((len(seconds), 3)))}
    for model in models:

        def value(name, model=model):
            values = np.tile(np.array(_stated(model, name), float), (len(seconds), 1))
            for axis in range(3):
                key = model.name, name, axis
                values[:, axis] = take.curves[key].at(seconds) if key in take.curves else values[:, axis]
                values[:, axis] += take.added[key].at(seconds) if key in take.added else 0
            return values

        def rotation(name, order="XYZ", value=value):
            angles = value(name)[:, ["XYZ".index(letter) for letter in order]]
            return Rotation.from_euler(order.lower(), angles, degrees=True)

        turned = rotation("PreRotation") * rotation(R, model.order) * rotation("PostRotation").inv()
        pivot, centre, scale = value("RotationPivot"), value("ScalingPivot"), value(S)
        inside = value("ScalingOffset") + centre - scale * centre - pivot
        local = value(T) + value("RotationOffset") + pivot + turned.apply(inside)
        # Autodesk's rule: the parent's matrix is split into its rotation, and its scale and shear.
        origin, linear, orientation, own_scale = placed[model.parent]
        stretch, turned, scaled = (
            np.linalg.inv(orientation) @ linear,
            turned.as_matrix(),
            eye * scale[:, None],
        )
        whole = {
            WHOLE: linear @ turned @ scaled,
            BY_AXIS: orientation @ turned @ stretch @ scaled,
            UNSCALED: orientation @ turned @ stretch @ (eye / own_scale[:, None]) @ scaled,
        }[model.inherit]
        placed[model.name] = origin + (linear @ local[..., None])[..., 0], whole, orientation @ turned, scale
    return {name: unit * entry[0] @ turn.T for name, entry in placed.items() if name}
