"""Switching a document's cleaning steps, while the rest of it stays in step with its clip."""

from dataclasses import replace

from mocapstudio.document.capture import Capture
from mocapstudio.document.consistency import consistent
from mocapstudio.document.document import Document
from mocapstudio.document.layers import Predicted
from mocapstudio.files.changes import keyed
from mocapstudio.files.predictions import Prediction
from mocapstudio.model.t_pose import has_added_t_pose


def with_capture(document: Document, capture: Capture) -> Document:
    """`document` on the same file, cleaned in another way. Predictions stay just as they were made."""
    assert document.capture
    old, clip = document.capture, capture.clip
    if clip is old.clip:
        return replace(document, capture=capture)
    if (old.first_frame, old.clip.frame_count) == (capture.first_frame, clip.frame_count):
        kept = [
            replace(made, poses=made.poses.beside(clip))
            for made in document.predictions
            if isinstance(made.poses, Prediction)
        ]
        after = replace(document, capture=capture).with_sources(Predicted, ())
        return consistent(document, after).with_sources(Predicted, kept)
    # A loop has other frames.
    moved = (key + old.first_frame - capture.first_frame for key in document.hand_keys)
    by_hand = frozenset(key for key in moved if 0 <= key < clip.frame_count)
    after = consistent(document, replace(document, capture=capture))
    start, end = int(has_added_t_pose(clip)), clip.frame_count - 1
    after = replace(after, start=start, end=end, keys=tuple(sorted(by_hand)), hand_keys=by_hand)
    return keyed(after, document.every) if set(document.keys) - document.hand_keys else after
