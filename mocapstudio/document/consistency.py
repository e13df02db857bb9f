"""Keeping a document's parts in step when its figure, props or length change."""

from collections.abc import Hashable
from dataclasses import replace

from msgspec import structs

from mocapstudio.document.document import Document
from mocapstudio.problems import counted, notice, quoted, warn
from mocapstudio.props.editing import set_parent, set_timing


def consistent(before: Document, after: Document) -> Document:
    """`after`, with whatever refers to a frame or a node following the edit that made it from `before`."""
    if after.original is before.original and after.scene is before.scene:
        return after
    after = _with_props_following(before, after)
    last, was_last = after.last_frame, before.last_frame
    end = last if after.end == was_last else min(after.end, last)
    keys = tuple(key for key in after.keys if key <= last)
    after = replace(
        after, start=min(after.start, end), end=end, keys=keys, hand_keys=after.hand_keys & set(keys)
    )
    if after.original is not before.original:
        after = _with_layers_following(before, after)
    return _with_nodes_following(before, after)


def _with_layers_following(before: Document, after: Document) -> Document:
    """What was made from the old motion goes, but keys that were edited by hand stay while they fit."""
    edited = after.reduced if after.reduced and after.reduced.edited else None
    starts = {each.capture.first_frame if each.capture else 0 for each in (before, after)}
    kept = edited.carried(before.original, after.original) if edited and len(starts) == 1 else None
    for layer in after.layers:
        if not layer.source.fits_any_original and not (kept and layer.source is edited):
            why = "no longer fits the motion, with its edits" if layer.source is edited else ""
            notice(f"{quoted(layer.label)} {why or 'was made from the motion as it was'}, so it is removed")
            after = after.without(layer.label)
    return after.with_reduced(kept) if kept else after


def _identities(document: Document) -> list[Hashable]:
    """For each node, what it is, in terms that survive renaming and the coming and going of others."""
    props = [("prop", prop.id) for prop in document.scene.parents_first]
    joints = document.skeleton.joints[: len(document.skeleton) - len(props)]
    return [*(("joint", joint.id) if document.has_figure else None for joint in joints), *props]


def _with_props_following(before: Document, after: Document) -> Document:
    """Props keep their joints through a rename, and go on sharing the figure's timing if they did."""
    old, new, scene = before.original, after.original, after.scene
    if not before.has_figure or new is old:
        return after
    names = {joint.id: joint.name for joint in new.skeleton.joints} if after.has_figure else {}
    for prop in scene.props:
        if isinstance(prop.parent, str) and prop.parent in old.skeleton.names:
            name = names.get(old.skeleton.joints[old.skeleton.index(prop.parent)].id)
            if name is None:
                warn(f"the joint {quoted(prop.parent)} is gone, so {quoted(prop.name)} is now in the world")
            scene = scene if name == prop.parent else set_parent(scene, prop.id, name)
    shared = scene.frame_count == old.frame_count and abs(scene.fps * old.frame_time - 1) < 1e-9
    if shared and after.has_figure and (old.frame_count, old.frame_time) != (new.frame_count, new.frame_time):
        scene = set_timing(scene, 1 / new.frame_time, new.frame_count)
    return replace(after, scene=scene)


def _with_nodes_following(before: Document, after: Document) -> Document:
    if not (after.markers or after.emitters) or after.skeleton is before.skeleton:
        return after
    now = dict(zip(_identities(after), after.skeleton.joints, strict=True))
    moves = [
        (old, now.get(what)) for what, old in zip(_identities(before), before.skeleton.joints, strict=True)
    ]
    by_id, by_name = {old.id: (old, new) for old, new in moves}, {old.name: new for old, new in moves}
    markers = []
    for marker in after.markers:
        old, new = by_id[marker.joint]
        if new is not None:
            markers.append(
                replace(marker, joint=new.id, name=new.name if marker.name == old.name else marker.name)
            )
    if gone := len(after.markers) - len(markers):
        notice(f"Removed {counted(gone, 'marker')} whose joint is gone")
    emitters = []
    for emitter in after.emitters:
        new = by_name.get(emitter.node or "")
        if emitter.node and new is None:
            warn(f"{quoted(emitter.node)} is gone, so the emitter {quoted(emitter.name)} is now in the world")
        emitters.append(structs.replace(emitter, node=new.name if new else None))
    return replace(after, markers=tuple(markers), emitters=tuple(emitters))
