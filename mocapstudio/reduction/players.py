"""The programs that play glTF files, and what each really does with their keys.

To add one, give it an entry in `PLAYERS`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from mocapstudio.interpolation import curves
from mocapstudio.interpolation.baking import CUBIC, LINEAR
from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms
from mocapstudio.model.rates import frame_rate
from mocapstudio.problems import one_of

Rule = Callable[[Track], curves.Fitted]  # for a LINEAR or CUBICSPLINE track with two keys or more


def _three_js(track: Track) -> curves.Fitted:
    """The specification. Its slerp does not normalise, which shows once keys are quantised."""
    if track.curve != LINEAR[Part.ROTATION]:
        return curves.of_track(track)
    keys = quaternions.sign_aligned(track.values)
    cosines = quaternions.dot(keys[:-1], keys[1:])
    is_short, arcs = cosines >= 0.9995, np.arccos(np.minimum(cosines, 0.9995))

    def fitted(at: Floats) -> Floats:
        span, u = splines.locate(track.times, at)
        weights, arc = np.stack([1 - u, u]), arcs[span]
        weights = np.where(is_short[span], weights, np.sin(weights * arc) / np.sin(arc))[..., None]
        blend = weights[0] * keys[span] + weights[1] * keys[span + 1]
        return np.where(is_short[span, None], quaternions.normalised(blend), blend)

    return fitted


def _by_component(track: Track) -> curves.Fitted:
    """Straight lines through a quaternion's components, normalised afterwards."""
    return curves.of_track(replace(track, curve=Curve("nlerp")) if track.target is Part.ROTATION else track)


def _blender(track: Track) -> curves.Fitted:
    """It drops a cubic's tangents. Its automatic handles then make the clamped cubic spline."""
    if track.curve != CUBIC:
        return _by_component(track)
    values = quaternions.sign_aligned(track.values) if track.target is Part.ROTATION else track.values
    slopes = splines.natural_slopes(track.times, values, clamped=True)
    return curves.of_track(replace(track, values=values, tangents=np.stack([slopes, slopes], axis=1)))


def _godot(track: Track) -> curves.Fitted:
    """It slerps between rotation keys, whatever their tangents."""
    return curves.of_track(replace(track, curve=Curve("slerp")) if track.target is Part.ROTATION else track)


def _unity(track: Track) -> curves.Fitted:
    """glTFast makes a cubic's handles half a span long, where the specification's are a third."""
    if track.tangents is None or track.curve != CUBIC:
        return _by_component(track)
    values, tangents, gaps = track.values, track.tangents, np.diff(track.times)[:, None]

    def fitted(at: Floats) -> Floats:
        span, u = splines.locate(track.times, at)
        # The Bézier's time is ½ + ¾ r + r³, where r is its parameter less a half.
        s = (0.5 + np.sinh(np.arcsinh(4 * (u - 0.5)) / 3))[:, None]
        start, end = values[span], values[span + 1]
        early, late = start + gaps[span] / 2 * tangents[span, 1], end - gaps[span] / 2 * tangents[span + 1, 0]
        point = (1 - s) ** 3 * start + 3 * s * (1 - s) * ((1 - s) * early + s * late) + s**3 * end
        return quaternions.normalised(point) if track.target is Part.ROTATION else point

    return fitted


class Player(NamedTuple):
    program: str
    evidence: Literal["run", "modelled"]  # whether the tests hold `rule` to the program itself
    rule: Rule
    curves: tuple[str, ...]  # those that it plays within their bounds, the most suitable first
    advice: str  # with {rate} for the frame rate
    suffixes: tuple[str, ...] = (".glb", ".gltf")  # of the files that it reads
    reads_meshopt: bool = False
    fastest_bake: int | None = None  # where its importer samples the curves at a whole rate of its own

    def rate_for(self, rate: float) -> float:
        """The nearest frame rate to `rate` that it can keep."""
        return rate if self.fastest_bake is None else min(max(round(rate), 1), self.fastest_bake)

    def advice_for(self, frame_time: float) -> str:
        rate = self.rate_for(frame_rate(frame_time))
        return self.advice.format(rate=f"{rate:.6g}")


PLAYERS = {
    "blender": Player(
        "Blender",
        "run",
        _blender,
        ("smooth", "linear"),
        "Set the scene's Frame Rate to {rate} before importing, so that the keys fall on whole frames.",
        (".glb", ".gltf", ".fbx", ".bvh"),
    ),
    "web": Player(
        "three.js",
        "run",
        _three_js,
        ("linear", "smooth", "cubic"),
        "Call loader.setMeshoptDecoder(MeshoptDecoder) before loading.",
        reads_meshopt=True,
    ),
    "godot": Player(
        "Godot 4",
        "modelled",
        _godot,
        ("linear",),
        "Set Animation > FPS to {rate} in the Import dock, and turn the AnimationPlayer's Optimizer off "
        "in Advanced Import Settings.",
        fastest_bake=120,
    ),
    "unity": Player(
        "Unity",
        "modelled",
        _unity,
        ("linear",),
        "Import it with the glTFast package, whose settings need no change.",
        (".glb", ".gltf", ".fbx"),
    ),
}


def programs(curve: str, holding: bool = True) -> str:
    """The programs that play this curve within its bounds, or those that do not, for a sentence."""
    return one_of((p.program for p in PLAYERS.values() if (curve in p.curves) == holding), "and")


class Played:
    """An animation whose tracks glTF can hold, as a player shows it."""

    def __init__(self, animation: Animation, player: Player) -> None:
        skeleton = animation.skeleton
        self._skeleton, self._frame_time = skeleton, animation.frame_time
        self._still = {
            Part.ROTATION: skeleton.rest_rotations.copy(),
            Part.TRANSLATION: skeleton.offsets.copy(),
        }
        self._moving: list[tuple[Part, int, curves.Fitted]] = []
        rate = frame_rate(animation.frame_time)
        step = max(rate / player.rate_for(rate), 1 / 64)  # a finer bake shows nothing more, and has no bound
        grid = np.union1d(np.arange(0, animation.period, step), animation.period)
        for track in animation.tracks:
            part, node = Part(track.target), skeleton.index_of_id(track.joint)
            self._still.setdefault(part, np.ones((len(skeleton), 3)))[node] = track.values[0]
            if len(track.times) > 1:
                fitted = player.rule(track)
                if player.fastest_bake:
                    fitted = curves.of_track(Track(track.joint, part, grid, fitted(grid), LINEAR[part]))
                self._moving.append((part, node, fitted))

    def at(self, frames: Floats) -> Clip:
        parts = {part: np.repeat(values[None], len(frames), axis=0) for part, values in self._still.items()}
        for part, node, fitted in self._moving:
            parts[part][:, node] = fitted(frames)
        transforms = Transforms(parts[Part.ROTATION], parts[Part.TRANSLATION], parts.get(Part.SCALE))
        return Clip.from_transforms(self._skeleton, self._frame_time, transforms)
