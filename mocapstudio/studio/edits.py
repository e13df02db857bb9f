"""Edits of keys, methods, markers and the range. Each takes a document and returns another."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from msgspec import structs

from mocapstudio.document.document import Document
from mocapstudio.formats.names import unique
from mocapstudio.interpolation.choices import Choice, choose
from mocapstudio.interpolation.keying import choose_keys, frame_range
from mocapstudio.interpolation.methods import FAMILIES, METHODS, Family
from mocapstudio.model.markers import Marker, markers_on


def toggle_key(document: Document, frame: int) -> Document:
    frame_range(document.clip, frame)
    keys = set(document.keys) ^ {frame}
    return replace(document, keys=tuple(sorted(keys)), hand_keys=(document.hand_keys | {frame}) & keys)


def set_keys(document: Document, frames: Iterable[int]) -> Document:
    """Exactly these keys. Those that are new count as set by hand."""
    keys = set(frames)
    if keys:
        choose_keys(document.clip, keys=keys, start=0)  # refuses a frame outside the clip
    by_hand = (document.hand_keys & keys) | (keys - set(document.keys))
    return replace(document, keys=tuple(sorted(keys)), hand_keys=by_hand)


def set_range(document: Document, start: int | None = None, end: int | None = None) -> Document:
    """Move either end, within the clip. The other end gives way if they would cross."""
    last = max(document.clip.frame_count - 1, 0)
    if start is not None:
        start = min(max(start, 0), last)
        document = replace(document, start=start, end=max(document.end, start))
    if end is not None:
        end = min(max(end, 0), last)
        document = replace(document, start=min(document.start, end), end=end)
    return document


def chosen(document: Document, method: str) -> Choice | None:
    """The first choice of this method, with its options, if it is shown."""
    return next((choice for choice in document.choices if choice.method.name == method), None)


def show_method(document: Document, method: str, shown: bool) -> Document:
    labels = [label for label in document.methods if label.partition(":")[0] != method]
    labels += [method] if shown else []
    order = list(METHODS)
    return replace(document, methods=tuple(sorted(labels, key=lambda x: order.index(x.partition(":")[0]))))


def set_option(document: Document, method: str, option: str, value: float | bool) -> Document:
    if (old := chosen(document, method)) is None:
        return document
    settings = old.settings | {option: value}
    given = tuple((o.name, settings[o.name]) for o in old.method.options if settings[o.name] != o.default)
    new = choose(Choice(old.method, given).label)  # checks the value
    labels = (new.label if label == old.label else label for label in document.methods)
    return replace(document, methods=tuple(dict.fromkeys(labels)))


def show_uninterpolated(document: Document, family: Family, shown: bool) -> Document:
    families = (f for f in FAMILIES if (shown if f == family else f in document.uninterpolated))
    return replace(document, uninterpolated=tuple(families))


def shows_family(document: Document, family: Family) -> bool:
    return family in document.uninterpolated or any(
        choice.method.family == family for choice in document.choices
    )


def show_family(document: Document, family: Family, shown: bool) -> Document:
    """Hide all of a family's figures, or show its plainest method."""
    if shown:
        return show_method(document, FAMILIES[family][1], True)
    others = tuple(choice.label for choice in document.choices if choice.method.family != family)
    return show_uninterpolated(replace(document, methods=others), family, False)


def marked_nodes(document: Document) -> set[int]:
    """The nodes that have a marker exactly on them."""
    return {document.clip.skeleton.index_of_id(m.joint) for m in document.markers if not any(m.offset)}


def mark_nodes(document: Document, wanted: Iterable[int], among: Iterable[int]) -> Document:
    """Of the nodes `among`, leave markers on just those `wanted`. Markers elsewhere stay."""
    skeleton, wanted = document.clip.skeleton, set(wanted)
    unwanted = {skeleton.joints[node].id for node in set(among) - wanted}
    markers = [marker for marker in document.markers if any(marker.offset) or marker.joint not in unwanted]
    markers += markers_on(skeleton, sorted(wanted - marked_nodes(document)))
    names = unique(marker.name for marker in markers)
    return replace(document, markers=tuple(replace(m, name=n) for m, n in zip(markers, names, strict=True)))


def toggle_marker(document: Document, node: int) -> Document:
    return mark_nodes(document, [] if node in marked_nodes(document) else [node], [node])


def remove_marker(document: Document, marker: Marker) -> Document:
    return replace(document, markers=tuple(other for other in document.markers if other != marker))


def set_display(document: Document, **changes: Any) -> Document:
    return replace(document, display=structs.replace(document.display, **changes))


def set_stage(document: Document, **changes: Any) -> Document:
    return replace(document, stage=structs.replace(document.stage, **changes))
