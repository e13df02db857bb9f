"""Scores that are quick enough to follow every edit in the window."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mocapstudio.comparison.compare import Score, score_of
from mocapstudio.comparison.metrics import POSE_ERRORS
from mocapstudio.comparison.options import ScoreOptions, find_body
from mocapstudio.comparison.protocols import Scorer
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.clip import Clip, Motion


class LiveScore(NamedTuple):
    """A motion's score, and its position error by frame and by node. All lengths are in one unit."""

    score: Score  # only the position and rotation errors, and the worst joint and frame
    frames: Ints  # those scored
    frame_means: Floats  # for each of `frames`, over the nodes
    frame_maxima: Floats
    node_means: Floats  # for each node of the skeleton, over `frames`
    node_maxima: Floats
    node_worst_frames: Ints


def score_live(
    clip: Clip, motions: Mapping[str, Motion], frames: Ints, unit: str | None = None
) -> dict[str, LiveScore]:
    """How far each of `motions` is from `clip` on `frames`, with the numbers that `compare` gives.

    `frames` increase: `Keying.scored_frames`, or every frame of a range. With none, nothing is scored.
    With the file's `unit`, lengths are in centimetres. The result is in the order given; `ranked` sorts.
    Raises MocapError for a motion that does not cover the frames, which `why_not_covered` tells beforehand.
    """
    if not len(frames) or not motions:
        return {}
    start, end = int(frames[0]), int(frames[-1])
    scorer = Scorer(
        clip, start, end, find_body(clip, start, end, ScoreOptions(unit=unit)), metrics=POSE_ERRORS
    )
    scores = {}
    for label, tally in scorer.on_frames(frames, motions).items():
        score, nodes, (means, maxima) = score_of(tally.scores()), tally.by_node(), tally.by_frame()
        by_node = nodes["position_mean"], nodes["position_max"], tally.worst_frames
        seen = ~np.isnan(means)
        scores[label] = LiveScore(score, frames[seen], means[seen], maxima[seen], *by_node)
    return scores
