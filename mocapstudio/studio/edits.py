"""Edits of keys, methods, markers and the range. Each takes a document and returns another."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from msgspec import structs

from mocapstudio.document.document import Document
from mocapstudio.document.layers import RoundTrip
from mocapstudio.files.changes import check_keys
from mocapstudio.formats.names import unique
from mocapstudio.interpolation.choices import Choice, choose, choose_all
from mocapstudio.interpolation.keying import frame_range
from mocapstudio.interpolation.methods import FAMILIES, METHODS, Family
from mocapstudio.interpolation.options import Setting
from mocapstudio.model.markers import Marker, markers_on
from mocapstudio.model.units import Unit
from mocapstudio.particles.settings import default_emitter, default_forces
from mocapstudio.props import editing as prop_editing


def toggle_key(document: Document, frame: int) -> Document:
    frame_range(document.original, frame)
    keys = set(document.keys) ^ {frame}
    return replace(document, keys=tuple(sorted(keys)), hand_keys=(document.hand_keys | {frame}) & keys)


def set_keys(document: Document, frames: Iterable[int]) -> Document:
    """Exactly these keys. Those that are new count as set by hand."""
    keys = set(frames)
    check_keys(document.original, keys)
    by_hand = (document.hand_keys & keys) | (keys - set(document.keys))
    return replace(document, keys=tuple(sorted(keys)), hand_keys=by_hand)


def set_range(document: Document, start: int | None = None, end: int | None = None) -> Document:
    """Move either end, within the clip. The other end gives way if they would cross."""
    last = document.last_frame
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
    return document.with_methods(sorted(labels, key=lambda x: order.index(x.partition(":")[0])))


def set_option(document: Document, method: str, option: str, value: Setting) -> Document:
    if (old := chosen(document, method)) is None:
        return document
    settings = old.settings | {option: value}
    given = tuple((o.name, settings[o.name]) for o in old.method.options if settings[o.name] != o.default)
    new = choose(replace(old, given=given).label)  # checks the value
    return document.with_methods(new if choice == old else choice for choice in document.choices)


def set_options(document: Document, method: str, label: str, typed: str) -> Document:
    """The method under the options typed, in place of `label`; or, if that is empty, as well."""
    typed, labels = typed.strip(" ,:"), list(document.methods)
    (new, *_) = choose_all(f"{method}:{typed}" if typed else method)
    if label and not typed and sum(choice.method is new.method for choice in document.choices) > 1:
        return document.with_methods(each for each in labels if each != label)
    labels = [new.label if each == label else each for each in labels]
    return document.with_methods(dict.fromkeys([*labels, new.label]))


def show_uninterpolated(document: Document, family: Family, shown: bool) -> Document:
    source = RoundTrip(family)
    if shown:
        return document.with_sources(RoundTrip, [*document.sources(RoundTrip), source])
    return document.without(source.label)


def shows_family(document: Document, family: Family) -> bool:
    has_method = any(choice.method.family == family for choice in document.choices)
    return has_method or RoundTrip(family) in document.sources(RoundTrip)


def show_family(document: Document, family: Family, shown: bool) -> Document:
    """Hide all of a family's figures, or show its plainest method."""
    if shown:
        return show_method(document, FAMILIES[family][1], True)
    others = (choice for choice in document.choices if choice.method.family != family)
    return show_uninterpolated(document.with_methods(others), family, False)


def marked_nodes(document: Document) -> set[int]:
    """The nodes that have a marker exactly on them."""
    return {document.skeleton.index_of_id(m.joint) for m in document.markers if not any(m.offset)}


def mark_nodes(document: Document, wanted: Iterable[int], among: Iterable[int]) -> Document:
    """Of the nodes `among`, leave markers on just those `wanted`. Markers elsewhere stay."""
    skeleton, wanted = document.skeleton, set(wanted)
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
    return document.with_stage(**changes)


def add_prop(document: Document, shape: str, size: float) -> Document:
    """The first prop takes the timing of whatever is there, so that their frames are the same."""
    scene, original = document.scene, document.original
    if not scene.props and original.frame_count:
        scene = prop_editing.set_timing(scene, 1 / original.frame_time, original.frame_count)
    return replace(document, scene=prop_editing.add_prop(scene, shape, size=size))


def add_emitter(document: Document, figure_size: float, floor: float, unit: Unit) -> Document:
    """On the last marker, or else a hand or the last prop. The first emitter also sets the forces."""
    names, offset = document.skeleton.names * (not document.is_empty), (0.0, 0.0, 0.0)
    node = next((name for name in names if name.lower().endswith("righthand")), names[-1] if names else None)
    if document.markers:
        marker = document.markers[-1]
        node, offset = names[document.skeleton.index_of_id(marker.joint)], marker.offset
    emitter = default_emitter(node, figure_size, offset, document.stage.up)
    emitter = structs.replace(emitter, name=unique([*(e.name for e in document.emitters), emitter.name])[-1])
    forces = (
        document.forces if document.emitters else default_forces(unit.centimetres, document.stage.up, floor)
    )
    return replace(document, emitters=(*document.emitters, emitter), forces=forces)


def set_emitter(document: Document, index: int, **changes: Any) -> Document:
    emitters = list(document.emitters)
    emitters[index] = structs.replace(emitters[index], **changes)
    emitters[index].check()
    return replace(document, emitters=tuple(emitters))


def set_forces(document: Document, **changes: Any) -> Document:
    (forces := structs.replace(document.forces, **changes)).check()
    return replace(document, forces=forces)
