"""The child process: all the code that touches ufbx. It answers one `Request` on its standard streams."""

import contextlib
import faulthandler
import math
import os
import pickle
import re
import sys
from array import array
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import ufbx

from mocapstudio.formats.animations import animation_names, chosen_animation
from mocapstudio.formats.fbx.take import (
    END_SITE,
    PROPERTIES,
    ROTATION_ORDERS,
    SPARSE,
    Node,
    Reply,
    Request,
    Take,
)
from mocapstudio.formats.files import located
from mocapstudio.formats.limits import check_size
from mocapstudio.model.sizes import MAX_NODES
from mocapstudio.problems import Level, MocapError, counted, notice, quoted, reporting_to, warn

_LEAST_MEMORY, _MEMORY_A_BYTE = 256 << 20, 64  # that ufbx may take; packed keys grow about 20 times
_BYTES_A_SECOND, _POSES_A_SECOND = 1e6, 1e4  # dozens of times slower than any machine
_RATES = (1e-3, 1e6)
_CAUSES = {
    "EmptyFileError": "the file is empty",
    "UnrecognizedFileFormatError": "this is not an FBX file",
    "TruncatedFileError": "the file is cut short",
    "UnsupportedVersionError": "this version of FBX cannot be read",
    "OutOfMemoryError": f"it is damaged, or unpacks past the limit of {_MEMORY_A_BYTE} times its size",
    "NodeDepthLimitError": f"its nodes are nested deeper than the limit of {MAX_NODES:,}",
}

Curves = dict[tuple[int, int], Any]  # by property and axis

_kept: list[Any] = []


def _keep(wrapper: Any) -> Any:
    """ufbx hands out its objects without counting the reference, so none may ever be let go."""
    _kept.append(wrapper)
    return wrapper


def _items(wrappers: Any) -> list[Any]:
    return _keep(list(_keep(wrappers)))


class _Layers:
    """The curves with which one take drives nodes."""

    def __init__(self, stack: Any) -> None:
        self.stack, self.curves, self.is_empty = stack, dict[int, Curves](), True
        self.moving: set[int] = set()
        self.mixed: set[int] = set()  # nodes whose motion is more than their three properties' own curves
        seen: set[tuple[int, str]] = set()
        for layer in _items(stack.layers):
            for driven in _items(layer.anim_props):
                element, name = _keep(driven.element), driven.prop_name
                curves = _keep(_keep(driven.anim_value).curves)
                keyed = {a: c for a, c in enumerate(curves) if c and len(_keep(c.keyframes))}
                self.is_empty &= not keyed
                if not isinstance(element, ufbx.Node) or not keyed:
                    continue
                node = element.typed_id
                if not any(word in name for word in ("Translation", "Rotation", "Scaling")):
                    continue
                if name not in PROPERTIES or (node, name) in seen or layer.weight_is_animated:
                    self.mixed.add(node)
                seen.add((node, name))
                if layer.weight_is_animated or any(map(_moves, keyed.values())):
                    self.moving.add(node)
                part = PROPERTIES.index(name) if name in PROPERTIES else -1
                self.curves.setdefault(node, {}).update({(part, axis): c for axis, c in keyed.items()})


def _moves(curve: Any) -> bool:
    if curve.min_value != curve.max_value:
        return True
    # Between equal keys, only a cubic's slopes can carry it anywhere.
    keys = _keep(curve.keyframes)
    ends = (keys[0], keys[len(keys) - 1]) if len(keys) > 16 else keys
    return len(keys) > 1 and any(key.left.dy or key.right.dy for key in ends)


@contextlib.contextmanager
def _memory_limited(most: int) -> Iterator[None]:
    """By the system, where that can: the binding takes ufbx's own `memory_limit` and ignores it."""
    if sys.platform != "linux":
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_AS)
    most += int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (min(n for n in (most, *before) if n >= 0), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def _load(request: Request) -> Any:
    try:
        scene = ufbx.load_memory(
            request.content,
            file_format=ufbx.FileFormat.FBX if request.content else ufbx.FileFormat.UNKNOWN,
            ignore_geometry=True,
            ignore_embedded=True,
            load_external_files=False,
            node_depth_limit=MAX_NODES,
        )
    except ufbx.UfbxError as error:
        kind = "UnrecognizedFileFormatError" if "Not an FBX" in str(error) else type(error).__name__
        cause = _CAUSES.get(kind, f"the file is damaged (ufbx says {quoted(str(error))})")
        raise MocapError(located(request.path, None, cause)) from None
    # ufbx takes the end of a text for the end of whatever is open there.
    if _keep(_keep(scene).metadata).ascii:
        bare = re.sub(rb'"[^"\n]*"|;[^\n]*', b"", request.content)
        if bare.count(b"{") > bare.count(b"}"):
            raise MocapError(located(request.path, None, _CAUSES["TruncatedFileError"]))
    return scene


def _skeleton(scene: Any, nodes: list[Any], takes: list[_Layers]) -> tuple[list[tuple[int, int]], set[int]]:
    """The skeleton's nodes in depth-first order, each with its parent's place; and those that are joints."""
    children = [[child.typed_id for child in _items(node.children)] for node in nodes]
    kinds = [node.attrib_type for node in nodes]
    empties = {
        n for n, kind in enumerate(kinds) if kind in (ufbx.ElementType.EMPTY, ufbx.ElementType.UNKNOWN)
    }
    skinning = (_keep(cluster.bone_node) for cluster in _items(scene.skin_clusters))
    joints = {n for n, kind in enumerate(kinds) if kind == ufbx.ElementType.BONE}
    joints |= {node.typed_id for node in skinning if node}
    top = _keep(scene.root_node).typed_id
    for others in ({n for take in takes for n in take.moving}, {n for take in takes for n in take.curves}):
        joints = joints - {top} or others
    joints = joints - {top} or {n for n in empties - {top} if empties & {*children[n]}}

    order, pending = [], [(n, top) for n in reversed(children[top])]
    while pending:
        order.append(entry := pending.pop())
        pending += [(child, entry[0]) for child in reversed(children[entry[0]])]
    for node, parent in order:
        if parent in joints and node in empties:  # such as the tip of a finger
            joints.add(node)
    wanted = set(joints)
    for node, parent in reversed(order):
        if node in wanted:
            wanted.add(parent)
    order = [entry for entry in order if entry[0] in wanted]
    places = {node: place for place, (node, _) in enumerate(order)}
    return [(node, places.get(parent, -1)) for node, parent in order], joints


def _rate(request: Request, stated: float) -> float:
    if request.fps:
        return request.fps
    if not _RATES[0] <= stated <= _RATES[1]:
        raise MocapError(located(request.path, None, f"its frame rate is {stated:g} (--fps gives the rate)"))
    ntsc = round(stated * 1.001) / 1.001  # which files round to 29.97
    if abs(stated - ntsc) < 2e-5 * stated:
        return ntsc
    return float(f"{stated:.7g}") if array("f", [stated])[0] == stated else stated


def _span(request: Request, take: _Layers, curves: list[Any], rate: float) -> tuple[float, int]:
    """Its start in seconds, and its count of frames."""
    start, end = take.stack.time_begin, take.stack.time_end
    if curves:
        first, last = min(curve.min_time for curve in curves), max(curve.max_time for curve in curves)
        if end <= start or (first < last and (last <= start or end <= first)):  # it states none of use
            start, end = first, last
    if not math.isfinite(frames := max(end - start, 0) * rate):
        raise MocapError(located(request.path, None, "the take's span is not a number"))
    return start, math.ceil(frames - 0.05) + 1


def _keys(curve: Any) -> "array[float]":
    keys = array("d")
    for time, value, interpolation, left, right in _keep(curve.keyframes):
        slopes = (handle.dy / handle.dx if handle.dx else 0.0 for handle in (left, right))
        keys.extend((time, value, interpolation, *slopes))
    return keys


def _tell_of_losses(request: Request, scene: Any, used: set[int], moving: list[Any], rate: float) -> None:
    targets = (_keep(each.node) for each in _items(scene.constraints) if each.active and each.weight)
    if constrained := [node.name for node in targets if node and node.typed_id in used]:
        cause = f"the constraint on {quoted(constrained[0])} is not solved; only keys are read"
        notice(located(request.path, None, f"{cause}, so bake the motion before exporting it"))
    keyed = [(len(_keep(curve.keyframes)), curve.max_time - curve.min_time) for curve in moving]
    count, seconds = max(keyed, default=(0, 0))
    if not request.fps and count > 8 and seconds > 0 and (finer := (count - 1) / seconds) > 1.2 * rate:
        cause = f"it states {rate:.5g} frames a second, but has {counted(round(finer), 'key')} a second"
        warn(located(request.path, None, f"{cause} (--fps {round(finer)} reads them all)"))


def _read(request: Request) -> Take:
    faulthandler.dump_traceback_later(request.patience + len(request.content) / _BYTES_A_SECOND, exit=True)
    with _memory_limited(_LEAST_MEMORY + _MEMORY_A_BYTE * len(request.content)):
        scene = _load(request)
    settings, nodes = _keep(scene.settings), _items(scene.nodes)
    # Many exporters add a take with nothing in it.
    takes = [take for take in map(_Layers, _items(scene.anim_stacks)) if not take.is_empty]
    order, joints = _skeleton(scene, nodes, takes)
    if not order:
        raise MocapError(located(request.path, None, "it has no skeleton, and nothing in it is animated"))
    names = animation_names([take.stack.name for take in takes])
    usual = next((n for n, take in enumerate(takes) if joints & take.curves.keys()), 0)  # and not a camera's
    index = chosen_animation(request.path, names, request.animation, usual)
    take = None if index is None else takes[index]
    curves = {n: take.curves.get(n, {}) if take else {} for n, _ in order}
    every = [curve for own in curves.values() for curve in own.values()]
    rate = _rate(request, settings.frames_per_second) if take else request.fps or 0.0
    start, frame_count = _span(request, take, every, rate) if take else (0.0, 0)
    check_size(request.path, frame_count, len(order))
    faulthandler.dump_traceback_later(
        request.patience + frame_count * len(order) / _POSES_A_SECOND, exit=True
    )

    moving = list(filter(_moves, every))
    _tell_of_losses(request, scene, set(curves), moving, rate)
    # One key stands for a whole still curve, so those do not count.
    is_sparse = sum(len(_keep(curve.keyframes)) for curve in moving) <= SPARSE * frame_count * len(moving)
    times = [start + frame / rate for frame in range(frame_count)]
    ever_moving = {n for each in takes for n in each.moving}
    anim, found = take and _keep(take.stack.anim), []
    for n, parent in order:
        node, own = nodes[n], curves[n]
        stated = tuple(chain.from_iterable(node.local_transform))
        poses = array("d", () if take else stated)
        for translation, rotation, scale in map(
            node.evaluate_transform, repeat(anim), times if take and n in take.moving else times[:1]
        ):
            poses.extend(translation + rotation + scale)
        angles = tuple(
            own[1, axis].evaluate(start, angle) if (1, axis) in own else angle
            for axis, angle in enumerate(node.euler_rotation)
        )
        is_plain = is_sparse and take and n not in take.mixed
        name = node.name
        is_tip = parent >= 0 and name.casefold() == f"{nodes[order[parent][0]].name}_end".casefold()
        found.append(
            Node(
                name,
                parent,
                n not in joints and n not in ever_moving,
                is_tip or _keep(node.props).find_bool(END_SITE, False),
                int(node.inherit_mode),
                ROTATION_ORDERS[node.rotation_order % len(ROTATION_ORDERS)],
                stated,
                poses,
                angles,
                {slot: _keys(curve) for slot, curve in own.items() if is_plain and _moves(curve)},
            )
        )
    axes, centimetres = tuple(map(int, settings.axes)), settings.unit_meters * 100
    return Take(
        found, axes, centimetres, rate, start, frame_count, names, None if index is None else names[index]
    )


def serve() -> None:
    told: list[tuple[Level, str]] = []
    outcome: Take | Exception
    with reporting_to(lambda level, message: told.append((level, message))):
        try:
            outcome = _read(pickle.load(sys.stdin.buffer))
        except MocapError as error:
            outcome = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(Reply(told, outcome), sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # an ordinary exit would let go of ufbx's objects
