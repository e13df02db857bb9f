"""Scores that are quick enough to follow every edit in the window."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.comparison.compare import Score, score_of
from mocapstudio.comparison.metrics import POSE_ERRORS
from mocapstudio.comparison.options import ScoreOptions, find_body
from mocapstudio.comparison.protocols import require_cover
from mocapstudio.comparison.tally import Stretch, Tally
from mocapstudio.maths.arrays import CHUNK_POSES, Floats, Ints
from mocapstudio.maths.threads import worked_ahead
from mocapstudio.model.clip import Clip, Motion

_LEAST_BLOCK = 128  # frames


class Block(NamedTuple):
    """Sums over the scored frames in one fixed stretch of the clip. An edit elsewhere leaves them true."""

    frames: Ints
    tally: Tally


class LiveScore(NamedTuple):
    """A motion's score, and its position error by frame and by node. All lengths are in one unit."""

    score: Score  # only the position and rotation errors, and the worst joint and frame
    frames: Ints  # those scored
    frame_means: Floats  # for each of `frames`, over the nodes
    frame_maxima: Floats
    node_means: Floats  # for each node of the skeleton, over `frames`
    node_maxima: Floats
    node_worst_frames: Ints
    blocks: Sequence[Block]

    def outside(self, spans: Floats) -> list[Block]:
        """The blocks clear of `spans`, which are rows of a first and a last frame."""
        firsts, lasts = spans.T
        return [it for it in self.blocks if not ((firsts <= it.frames[-1]) & (lasts >= it.frames[0])).any()]


def score_live(
    clip: Clip,
    motions: Mapping[str, Motion],
    frames: Ints,
    unit: str | None = None,
    known: Mapping[str, Sequence[Block]] | None = None,
) -> dict[str, LiveScore]:
    """How far each of `motions` is from `clip` on `frames`, with the numbers that `compare` gives.

    `frames` increase: `Keying.scored_frames`, or every frame of a range. With none, nothing is scored.
    With the file's `unit`, lengths are in centimetres. The result is in the order given; `ranked` sorts.
    `known` are blocks of earlier scores, in that unit, on which a motion has not changed since.
    Raises MocapError for a motion that does not cover the frames, which `why_not_covered` tells beforehand.
    """
    if not len(frames) or not motions:
        return {}
    require_cover(motions, frames)
    body = find_body(clip, int(frames[0]), int(frames[-1]), ScoreOptions(unit=unit))
    numbers = frames // max(CHUNK_POSES // 2 // len(clip.skeleton), _LEAST_BLOCK)
    runs = np.split(frames, np.flatnonzero(np.diff(numbers)) + 1)
    tallies = {
        (label, block.frames.tobytes()): block.tally
        for label in motions
        for block in (known or {}).get(label, ())
    }

    @np.errstate(all="ignore")
    def tallied(work: tuple[Ints, list[str]]) -> dict[tuple[str, bytes], Tally]:
        run, labels = work
        truth = Stretch(clip.at(run), run, np.ones(len(run), np.bool_), 0, body)
        made = {(label, run.tobytes()): Tally(body, POSE_ERRORS, None) for label in labels}
        for (label, _), tally in made.items():
            tally.add(truth, motions[label].at(run))
        return made

    wanted = [(run, [label for label in motions if (label, run.tobytes()) not in tallies]) for run in runs]
    for part in worked_ahead(tallied, [work for work in wanted if work[1]]):
        tallies |= part
    scores = {}
    for label in motions:
        blocks, whole = (
            [Block(run, tallies[label, run.tobytes()]) for run in runs],
            Tally(body, POSE_ERRORS, None),
        )
        for block in blocks:
            whole.extend(block.tally)
        score, nodes, (means, maxima) = score_of(whole.scores()), whole.by_node(), whole.by_frame()
        by_node = nodes["position_mean"], nodes["position_max"], whole.worst_frames
        seen = ~np.isnan(means)
        scores[label] = LiveScore(score, frames[seen], means[seen], maxima[seen], *by_node, blocks)
    return scores
