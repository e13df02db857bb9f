"""Working out all that a document shows: its motions, their errors, and how to frame them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from mocapstudio.comparison.columns import length_format
from mocapstudio.comparison.compare import Score, ranked
from mocapstudio.comparison.live import Block, LiveScore, score_live
from mocapstudio.document.document import Document
from mocapstudio.document.layers import Interpolated, Layer, ReducedMotion, Source, Unscored
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.document.skins import skin_of
from mocapstudio.interpolation.reach import EVERYWHERE, changed_spans
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.skins import Skin
from mocapstudio.problems import MocapError, counted, notice, warn
from mocapstudio.reduction.result import FittedKeys
from mocapstudio.rendering.cast import Actor, Cast
from mocapstudio.rendering.figures import Mannequin
from mocapstudio.rendering.framing import for_drawing, frame_motion
from mocapstudio.rendering.textures import decoded_texture

_FINE_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_MOST_POSES_KEPT = 1_000_000  # of single nodes, at 56 bytes each


@dataclass(frozen=True, eq=False)
class Prepared:
    document: Document  # the one that this was worked out for
    cast: Cast
    errors: Mapping[str, LiveScore]  # in stage order, and in centimetres if the unit is known
    scores: Mapping[str, Score]  # the best first
    unscored: Mapping[str, Unscored]

    @property
    def reduction(self) -> FittedKeys | None:
        """The size and worst errors of the document's reduced keys."""
        motions = (actor.motion for actor in self.cast.actors)
        return next((motion.reduction for motion in motions if isinstance(motion, ReducedMotion)), None)

    def suits(self, document: Document) -> bool:
        """Whether `document` differs only in ways that need no new work, such as its markers."""
        return _inputs(self.document) == _inputs(document)

    def changes(self, document: Document, layer: Layer, motion: Motion) -> Floats:
        """The spans of frames outside which `motion`, of a later document, is as this layer's is here."""
        was = next((actor.motion for actor in self.cast.actors if actor.layer == layer), None)
        if was is None or self.document.original is not document.original:
            return EVERYWHERE
        if was is motion:
            return EVERYWHERE[:0]
        if not isinstance(layer.source, Interpolated):
            return EVERYWHERE
        keys = self.document.keying.keys, document.keying.keys
        return changed_spans(layer.source.choice, motion.skeleton, *keys)


def _inputs(document: Document) -> tuple[object, ...]:
    d = document
    return d.original, d.keys, d.start, d.end, d.layers, d.unit, d.stage.up


def prepare(document: Document, earlier: Prepared | None = None) -> Prepared:
    """Whatever in `earlier` still holds is used again."""
    clip = document.clip
    earlier = earlier if earlier and earlier.document.original is document.original else None
    if clip.frame_count * len(clip.skeleton) <= _MOST_POSES_KEPT:
        clip.transforms  # noqa: B018  (worked out once and kept, so that each edit is scored sooner)
    shown = clip if clip.frame_count else Clip.at_rest(clip.skeleton)
    cast = (
        earlier.cast if earlier and earlier.document.stage.up == document.stage.up else _cast(document, shown)
    )
    motions = _motions(document, earlier) if clip.frame_count else {document.layers[0]: shown}
    wanted = {layer: _scored_on(document, layer, motion) for layer, motion in motions.items()}
    unscored = {layer.label: why for layer, why in wanted.items() if isinstance(why, Unscored)}
    for label, why in unscored.items():
        if why.warning and not (earlier and earlier.unscored.get(label) == why):
            warn(why.warning)
    scored = {layer: frames for layer, frames in wanted.items() if not isinstance(frames, Unscored)}
    errors = _errors(document, motions, scored, earlier)
    scores = ranked({label: live.score for label, live in errors.items()})
    length, unit = length_format(s.position_mean for s in scores.values()), "cm" if document.unit else "units"

    def caption(layer: Layer) -> str:
        if layer.label in unscored:
            return unscored[layer.label].caption
        return layer.source.caption(motions[layer], f"{scores[layer.label].position_mean:{length}} {unit}")

    middle, top = _error_scale(document, errors, cast.framing.size)
    cast = replace(
        cast,
        actors=tuple(
            Actor(x, motion, caption(x), _skin(document, x.source)) for x, motion in motions.items()
        ),
        error_scale=top,
        error_middle=middle / top,
    )
    return Prepared(document, cast, errors, scores, unscored)


def _scored_on(document: Document, layer: Layer, motion: Motion) -> Ints | Unscored:
    frames = layer.source.scored_on(document)
    if isinstance(frames, Unscored) or not motion.skeleton.is_marker_set:
        return frames
    errors = motion.at(frames).translations - document.clip.at(frames).translations
    return Unscored("no marker to score") if np.isnan(errors).all() else frames


def _cast(document: Document, clip: Clip) -> Cast:
    """The framing and the mannequin, with no actors yet."""
    extents = None
    if document.scene.props and not document.has_figure:
        props = document.scene.parents_first
        extents = np.array([prop.size if prop.shape != "group" else (0.0, 0.0, 0.0) for prop in props])
    framing = frame_motion(clip, document.stage.up, extents, _skin(document, document.layers[0].source))
    if document.capture is None:
        framing = for_drawing(framing, document.is_empty)
    middle = slice(clip.frame_count // 2, clip.frame_count // 2 + 1)
    return Cast((), framing, Mannequin(clip.at(middle), framing.size) if document.has_figure else None, 1.0)


def _skin(document: Document, source: Source) -> Skin | None:
    if isinstance(source, SecondClip):
        own = _with_images(skin_of(source.clip, source.path, source.reading), source.path)
        return own and _scaled(own, source.shown_scale(document))
    if (capture := document.capture) is None:
        return None
    return _with_images(skin_of(capture.clip, capture.path, capture.reading), capture.path)


@lru_cache(maxsize=4)
def _with_images(skin: Skin | None, path: Path) -> Skin | None:
    """They are decoded here, in the background, and not while the first picture waits."""
    images = {surface.material.image for surface in skin.surfaces} if skin else set()
    if unread := sum(image is not None and decoded_texture(image) is None for image in images):
        notice(f"{path.name} is drawn without {counted(unread, 'texture')} that cannot be read")
    return skin


@lru_cache(maxsize=4)
def _scaled(skin: Skin, factor: float) -> Skin:
    return skin.rebound(np.diag([factor, factor, factor, 1.0]))


def _motions(document: Document, earlier: Prepared | None) -> dict[Layer, Motion]:
    motions = {}
    known = {
        actor.layer: actor.motion
        for actor in (earlier.cast.actors if earlier else ())
        if earlier and actor.layer.source.inputs(earlier.document) == actor.layer.source.inputs(document)
    }
    for layer in document.layers:
        try:
            motions[layer] = known[layer] if layer in known else layer.source.motion(document)
        except MocapError as error:  # a plugin's, say; the other methods go on
            warn(str(error))
    return motions


def _errors(
    document: Document,
    motions: Mapping[Layer, Motion],
    scored: Mapping[Layer, Ints],
    earlier: Prepared | None,
) -> dict[str, LiveScore]:
    known = {layer.label: _still_true(earlier, document, layer, motions[layer]) for layer in scored}
    errors: dict[str, LiveScore] = {}
    # Layers that are scored on the same frames share the work on the original.
    for frames in {id(frames): frames for frames in scored.values()}.values():
        wanted = {layer.label: motions[layer] for layer in scored if scored[layer] is frames}
        errors |= score_live(document.clip, wanted, frames, document.unit, known)
    return {layer.label: errors[layer.label] for layer in scored}


def _still_true(earlier: Prepared | None, document: Document, layer: Layer, motion: Motion) -> list[Block]:
    """The parts of a layer's earlier score that this edit cannot have changed."""
    if not earlier or earlier.document.unit != document.unit or not (old := earlier.errors.get(layer.label)):
        return []
    return old.outside(earlier.changes(document, layer, motion))


def _error_scale(document: Document, errors: Mapping[str, LiveScore], size: float) -> tuple[float, float]:
    """Round errors for the middle and the top: the worst joint's usual one, and the largest of all."""
    shown = document.file_unit.centimetres if document.file_unit else 1.0  # for each file unit
    maxima = [live.frame_maxima for live in errors.values()] or [np.zeros(1)]
    least = 1e-5 * size * shown
    top = round_up(max(float(max(map(np.max, maxima))), least), _FINE_STEPS)
    usual = round_up(max(float(max(map(np.median, maxima))), top / 20), _FINE_STEPS)
    return min(usual, top / 2) / shown, top / shown


def round_up(value: float, steps: tuple[float, ...] = (1, 2, 5)) -> float:
    """The least of these steps times a power of ten that is no smaller than `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (*steps, 10, 20) if step * power >= value)
