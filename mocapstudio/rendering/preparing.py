"""Working out all that a document shows: its motions, their errors, and how to frame them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mocapstudio.comparison.columns import length_format
from mocapstudio.comparison.compare import Score, ranked, score
from mocapstudio.comparison.errors import Errors, measure
from mocapstudio.document.document import Document
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED
from mocapstudio.maths.arrays import Ints
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.problems import MocapError, warn
from mocapstudio.reduction.reduce import reassess
from mocapstudio.reduction.result import Reduction
from mocapstudio.rendering.cast import Cast
from mocapstudio.rendering.figures import Mannequin
from mocapstudio.rendering.framing import for_drawing, frame_motion

_MOST_POSES_KEPT = 1_000_000  # of single nodes, at 56 bytes each


class Measured(NamedTuple):
    distances: Errors
    angles: Errors


@dataclass(frozen=True, eq=False)
class Prepared:
    document: Document  # the one that this was worked out for
    cast: Cast
    errors: Mapping[str, Measured]  # in file units, for the figures that are scored
    scores: Mapping[str, Score]  # the best first, in centimetres if the unit is known
    reduction: Reduction | None  # the size and worst errors of the document's reduced keys

    def suits(self, document: Document) -> bool:
        """Whether `document` differs only in ways that need no new work, such as its markers."""
        return _inputs(self.document) == _inputs(document)


def _inputs(document: Document) -> tuple[object, ...]:
    d = document
    return (
        d.original,
        d.keys,
        d.start,
        d.end,
        d.methods,
        d.uninterpolated,
        d.reduced,
        d.predictions,
        d.unit,
        d.stage.up,
    )


def scored_frames(document: Document) -> Ints:
    """The frames between keys. With no such frames, a reduction is scored on the whole range."""
    frames = document.keying.scored_frames
    return frames if len(frames) or not document.reduced else np.arange(document.start, document.end + 1)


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
    motions = {}
    for label in document.labels if clip.frame_count else ():
        try:
            motions[label] = _motion(document, label, earlier)
        except MocapError as error:  # a plugin's, say; the other methods go on
            warn(str(error))
    errors = _errors(document, motions, earlier)
    scores = ranked({label: score(clip.skeleton, *errors[label], document.file_unit) for label in errors})
    length, unit = length_format(s.position_mean for s in scores.values()), "cm" if document.unit else "units"
    captions = dict.fromkeys(document.methods, "no frames between keys" if document.keys else "no keys yet")
    captions |= {label: f"{scores[label].position_mean:{length}} {unit} mean error" for label in scores}
    if reduction := _reduction(document, earlier):
        captions[REDUCED] = f"{reduction.key_share:.1%} kept, within {reduction.position_max:.3g} {unit}"
    cast = replace(
        cast,
        motions=motions or {ORIGINAL: shown},
        captions=captions,
        error_scale=_error_scale(document, errors, cast.framing.size),
    )
    return Prepared(document, cast, errors, scores, reduction)


def _cast(document: Document, clip: Clip) -> Cast:
    """The framing and the mannequin, with no motions yet."""
    extents = None
    if document.scene.props and not document.has_figure:
        props = document.scene.parents_first
        extents = np.array([prop.size if prop.shape != "group" else (0.0, 0.0, 0.0) for prop in props])
    framing = frame_motion(clip, document.stage.up, extents)
    if document.capture is None:
        framing = for_drawing(framing, document.is_empty)
    middle = slice(clip.frame_count // 2, clip.frame_count // 2 + 1)
    return Cast(
        {}, {}, framing, Mannequin(clip.at(middle), framing.size) if document.has_figure else None, 1.0
    )


def _reduction(document: Document, earlier: Prepared | None) -> Reduction | None:
    if (reduced := document.reduced) is None:
        return None
    if earlier and (earlier.document.reduced, earlier.document.unit) == (reduced, document.unit):
        return earlier.reduction
    settings = reduced.asked.settings(reduced.start, reduced.end, document.unit)
    if reduced.edited:  # measured, but no longer held to a bound
        settings = replace(settings, tolerance=None, count=1, planted=None)
    reduction = reassess(reduced.animation, document.clip, settings)
    reduction.to_dict()  # works out here, in the background, all that the window will show
    return reduction


def _motion(document: Document, label: str, earlier: Prepared | None) -> Motion:
    if earlier and label in earlier.cast.motions and (label == REDUCED or label in document.methods):
        before = earlier.document
        if before.reduced is document.reduced if label == REDUCED else before.keys == document.keys:
            return earlier.cast.motions[label]
    return document.motion(label)


def _errors(
    document: Document, motions: Mapping[str, Motion], earlier: Prepared | None
) -> dict[str, Measured]:
    frames, has_inbetweens = scored_frames(document), len(document.keying.scored_frames) > 0
    made = [prediction.name for prediction in document.predictions]
    scored = [
        label
        for label in motions
        if label == REDUCED or (has_inbetweens and label in (*document.methods, *made))
    ]
    known = {
        label: measured
        for label, measured in (earlier.errors.items() if earlier else ())
        if earlier
        and earlier.cast.motions[label] is motions.get(label)
        and np.array_equal(measured.distances.frames, frames)
    }
    if wanted := [label for label in scored if label not in known]:
        measured = measure(document.clip, [motions[label] for label in wanted], frames)
        known |= {label: Measured(*pair) for label, pair in zip(wanted, measured, strict=True)}
    return {label: known[label] for label in scored}


def _error_scale(document: Document, errors: Mapping[str, Measured], figure_size: float) -> float:
    """A round error that the worst joint usually stays within. The maximum would let one glitch set it."""
    high = max(
        (np.percentile(measured.distances.frame_maxima, 60) for measured in errors.values()), default=0
    )
    shown_per_file_unit = document.file_unit.centimetres if document.file_unit else 1.0
    return round_up(max(float(high), 1e-5 * figure_size) * shown_per_file_unit) / shown_per_file_unit


def round_up(value: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that is no smaller than `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10, 20) if step * power >= value)
