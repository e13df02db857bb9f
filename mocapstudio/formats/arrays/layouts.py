"""The ways in which an array can hold rotations. Where several fit its shape, the user says which."""

import re
from typing import NamedTuple

import numpy as np

from mocapstudio.maths import euler, quaternions, six_d
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.problems import UsageError, near_match, notice, one_of, quoted, warn

_KINDS = {  # the numbers for one joint, and what they are
    "xyzw": (4, "quaternions, xyzw"),
    "wxyz": (4, "quaternions, wxyz"),
    "matrix": (9, "matrices"),
    "6d": (6, "6D: two columns"),
    "6d-rows": (6, "6D: two rows, as in PyTorch3D"),
    "6d-pairs": (6, "6D: a flattened 3×2"),
    "axis-angle": (3, "axis-angle vectors, in radians"),
    "positions": (3, "positions of free points"),
    "channels": (1, "rows as BVH has them"),
    "euler": (3, "Euler angles in each joint's order"),
}
WIDTHS = {kind: width for kind, (width, _) in _KINDS.items()}
LAYOUTS = {kind: text for kind, (_, text) in _KINDS.items()}
_SYNONYMS = {"rotvec": "axis-angle", "6d-columns": "6d", "matrices": "matrix"}
_EULER = re.compile(r"euler(?:-([xyz]{3}))?(-extrinsic)?(?:-(deg)(?:rees)?|-(rad)(?:ians)?)?", re.I)
_CHOICES = {
    4: ("quaternions", "xyzw", "wxyz"),
    6: ("6D rotations", "6d for two columns", "6d-rows as in PyTorch3D", "6d-pairs for a flattened 3×2"),
    3: ("triples", "axis-angle", "euler-ZXY or another order", "positions"),
}
_NEAR_A_ROTATION = 0.05


class Layout(NamedTuple):
    kind: str
    order: str | None = None  # of intrinsic Euler angles; None for each joint's own
    is_reversed: bool = False  # the array has them the other way round
    is_in_radians: bool = False

    @property
    def width(self) -> int:
        return WIDTHS[self.kind]


def parse_layout(text: str) -> Layout:
    typed = re.sub(r"[_ :]", "-", str(text).strip())
    if (kind := _SYNONYMS.get(typed.lower(), typed.lower())) in WIDTHS:
        return Layout(kind)
    found = _EULER.fullmatch(typed)
    if not found or (found[1] and len(set(found[1].lower())) < 3) or (found[2] and not found[1]):
        known = one_of([*WIDTHS, "one like euler-ZXY-radians"])
        raise UsageError(f"the layout is {known}, not {quoted(typed)}{near_match(typed, WIDTHS)}")
    if found[1] and found[1].islower() and not found[2]:
        notice(f"the angles are intrinsic, as in BVH; SciPy's '{found[1]}' is euler-{found[1]}-extrinsic")
    order = found[1] and found[1].upper()
    return Layout("euler", order[::-1] if found[2] else order, bool(found[2]), bool(found[4]))


def layout_by_shape(shape: tuple[int, ...]) -> Layout:
    """Of the numbers for one joint on one frame, if only one layout can have them."""
    if shape in ((3, 3), (9,), (3, 2)):
        return Layout("6d-pairs" if shape == (3, 2) else "matrix")
    if (width := int(np.prod(shape))) not in _CHOICES:
        raise UsageError(f"a rotation has 3, 4, 6 or 9 numbers, and these have the shape {shape}")
    raise ambiguity(width)


def ambiguity(width: int) -> UsageError:
    what, *choices = _CHOICES[width]
    return UsageError(
        f"these {what} can be read in more than one way; --layout says which: {one_of(choices)}"
    )


def to_quaternions(values: Floats, layout: Layout, own_axes: Ints) -> Floats:
    """`xyzw` from `(frames, joints, width)`. `own_axes` are each joint's Euler order, `(joints, 3)`."""
    kind = layout.kind
    if kind in ("xyzw", "wxyz"):
        lengths = np.linalg.norm(values, axis=-1, keepdims=True)
        if (np.abs(lengths - 1) > 2 * _NEAR_A_ROTATION).any():
            warn("some quaternions are far from unit length, and are normalised; check --layout")
        rotations = np.roll(values, -1 if kind == "wxyz" else 0, axis=-1) / np.where(lengths, lengths, np.nan)
    elif kind == "axis-angle":
        if np.abs(values).max(initial=0) > 8 * np.pi:
            warn("axis-angle vectors are in radians, and these are large enough to be degrees")
        rotations = quaternions.from_rotation_vectors(values)
    elif kind == "euler":
        if not layout.is_in_radians and 0 < np.abs(values).max(initial=0) < 2 * np.pi + 0.01:
            warn("the angles are read as degrees, but look like radians; for those, end --layout in -radians")
        angles = values[..., ::-1] if layout.is_reversed else values
        axes = np.array(["XYZ".index(letter) for letter in layout.order]) if layout.order else own_axes
        rotations = euler.to_quaternions(angles if layout.is_in_radians else np.radians(angles), axes)
    else:
        rotations = _from_matrices(values, kind)
    if len(bad := np.argwhere(np.isnan(rotations[..., 0]))):
        raise UsageError(f"rotation {bad[0, 1]} on frame {bad[0, 0]} is zero, or names no rotation")
    return rotations


def _from_matrices(values: Floats, kind: str) -> Floats:
    if kind == "matrix":
        matrices = values.reshape(*values.shape[:-1], 3, 3)
        if len(bad := np.argwhere(np.linalg.det(matrices) <= 0)):
            raise UsageError(
                f"matrix {bad[0, 1]} on frame {bad[0, 0]} mirrors or flattens, so it is no rotation"
            )
        if np.abs(matrices @ matrices.swapaxes(-1, -2) - np.eye(3)).max(initial=0) > _NEAR_A_ROTATION:
            warn("some matrices are far from rotations, and are made orthonormal; check --layout")
    picked = {"matrix": [0, 3, 6, 1, 4, 7], "6d-pairs": [0, 2, 4, 1, 3, 5]}.get(kind, slice(None))
    rotations = six_d.to_quaternions(values[..., picked])
    return quaternions.conjugate(rotations) if kind == "6d-rows" else rotations
