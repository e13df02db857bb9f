"""A glTF file again, with other animations in place of its own and all else as it was."""

import base64
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec
import numpy as np

from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.container import DATA_URI, Buffer, Json, glb_pieces
from mocapstudio.formats.gltf.hierarchy import Hierarchy, moved_by
from mocapstudio.formats.gltf.reading import is_at_rest
from mocapstudio.formats.gltf.repacking import repacked, sampler_slots
from mocapstudio.formats.gltf.samplers import PackedKeys, packed_keys, packed_times
from mocapstudio.formats.table import REWRITTEN_GLTF_MARK
from mocapstudio.interpolation.baking import LINEAR, baked_tracks, playable_tracks
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.clip import Clip
from mocapstudio.model.rates import frame_rate


class NewAnimation(NamedTuple):
    channels: Mapping[tuple[int, Part], PackedKeys]  # by the file's node
    name: str | None = None  # by default, that of the one replaced
    replaces: int | None = None  # the file's animation, whose extras and extensions it takes
    carried: Collection[int] = ()  # channels of that one which stay as they are
    fps: float | None = None  # to state in its extras, if it has none


def new_animation(
    hierarchy: Hierarchy,
    motion: Animation | Clip,
    name: str | None = None,
    start: float = 0.0,
    always: Collection[tuple[int, Part]] = (),
) -> NewAnimation:
    """From motion on the skeleton that reading the file gives, with frame 0 at `start` seconds.

    A part that stays at rest gets no channel, unless it is among those to have one `always`.
    """
    tracks = baked_tracks(motion) if isinstance(motion, Clip) else playable_tracks(motion, with_steps=True)
    needed = [t for t in tracks if (t.joint, t.target) in always or not is_at_rest(hierarchy, t)]
    if not needed:
        node, part = hierarchy.nodes[0], Part.ROTATION
        needed = [Track(node, part, np.zeros(1), hierarchy.rest[part][:1], LINEAR[part])]
    channels = {}
    for track in spanning(needed, motion.frame_count):
        part, times = Part(track.target), packed_times(start + track.times * motion.frame_time)
        scale = 1 / hierarchy.factors[part][hierarchy.place[track.joint]]
        channels[track.joint, part] = packed_keys(track, times, motion.frame_time, scale)
    return NewAnimation(channels, name, fps=frame_rate(motion.frame_time))


def spanning(tracks: Sequence[Track], frame_count: int, reached: Collection[float] = ()) -> list[Track]:
    """An animation lasts as long as its keys, so one track is held to any end that none has `reached`."""
    ends = {0.0, frame_count - 1.0}
    if not tracks or ends <= {*reached, *(float(time) for t in tracks for time in t.times[[0, -1]])}:
        return list(tracks)
    shortest = min(tracks, key=lambda track: (track.tangents is not None, len(track.times)))
    times, tangents = np.union1d(shortest.times, list(ends)), None
    own = np.searchsorted(times, shortest.times)
    if shortest.tangents is not None:
        tangents = np.zeros((len(times), *shortest.tangents.shape[1:]))
        tangents[own[1:], 0], tangents[own[:-1], 1] = shortest.tangents[1:, 0], shortest.tangents[:-1, 1]
    values = shortest.values[np.clip(np.arange(len(times)) - own[0], 0, len(own) - 1)]
    held = replace(shortest, times=times, values=values, tangents=tangents)
    return [held if track is shortest else track for track in tracks]


def with_animations(
    asset: Asset,
    animations: Sequence[NewAnimation | int],
    path: Path,
    compress: bool = False,
    names: Mapping[int, str] | None = None,
) -> dict[Path, bytes]:
    """The content of the file `path`, last, and of any buffer beside it. A number is one of the asset's own.

    A .gltf gets a buffer of its own name, unless the asset is a .gltf that embeds its data. `names` are
    new ones, by node.
    """
    try:
        document: Json = msgspec.json.decode(msgspec.json.encode(asset.json))
        for node, name in (names or {}).items():
            document["nodes"][node]["name"] = name
        added, written, new_samplers = Buffer(), list[Json](), list[Json]()
        for each in animations:
            if isinstance(each, int):
                written.append(document["animations"][each])
            else:
                written.append(_animation(asset, document, each, added, new_samplers))
        if written or "animations" in document:
            document["animations"] = written
        _decompose(
            asset, document, {n for new in animations if not isinstance(new, int) for n, _ in new.channels}
        )
        content = repacked(asset, document, added, sampler_slots([{"samplers": new_samplers}]), compress)
        files, is_text = dict[Path, bytes](), path.suffix.lower() == ".gltf"
        if is_text and content and (asset.is_binary or asset.buffer_files):
            files[path.with_suffix(".bin")] = bytes(content)
            document["buffers"][0]["uri"] = quote(path.with_suffix(".bin").name, errors="replace")
        elif is_text and content:
            document["buffers"][0]["uri"] = DATA_URI + base64.b64encode(content).decode()
        text = REWRITTEN_GLTF_MARK + msgspec.json.encode(document)[1:]
    except RecursionError:
        raise asset.refusal("the JSON is nested too deeply") from None
    others = [(kind, chunk) for kind, chunk in asset.chunks if kind != b"BIN\0"]
    return files | {path: text if is_text else b"".join(glb_pieces(text, content, others))}


def _animation(
    asset: Asset, document: Json, new: NewAnimation, added: Buffer, new_samplers: list[Json]
) -> Json:
    """Channels keep their order, and they and their samplers keep their extras."""
    old: Json = {"channels": []} if new.replaces is None else document["animations"][new.replaces]
    typed = [] if new.replaces is None else asset.document.animations[new.replaces].channels
    waiting, carried = dict(new.channels), set(new.carried)
    channels, samplers, reused = list[Json](), list[Json](), dict[int, int]()

    def add(channel: Json, sampler: Json, keys: PackedKeys) -> None:
        channels.append(channel | {"sampler": len(samplers)})
        samplers.append({k: v for k, v in sampler.items() if k != "interpolation"} | keys.added_to(added))
        new_samplers.append(samplers[-1])

    for index, (channel, known) in enumerate(zip(old.get("channels", ()), typed, strict=True)):
        sampler = old["samplers"][known.sampler]
        if index in carried:
            if known.sampler not in reused:
                reused[known.sampler] = len(samplers)
                samplers.append(sampler)
            channels.append(channel | {"sampler": reused[known.sampler]})
        elif (target := moved_by(known)) is not None and target in waiting:
            add(channel, sampler, waiting.pop(target))
    for (node, part), keys in waiting.items():
        add({"target": {"node": node, "path": part.value}}, {}, keys)
    stated = ({} if new.fps is None else {"extras": {"fps": new.fps}}) | old
    return (
        stated
        | ({} if new.name is None else {"name": new.name})
        | {"channels": channels, "samplers": samplers}
    )


def _decompose(asset: Asset, document: Json, nodes: set[int]) -> None:
    """An animated node may not have a matrix."""
    if with_matrix := [node for node in nodes if asset.document.nodes[node].matrix is not None]:
        hierarchy = Hierarchy(asset)
        for node in set(with_matrix) - hierarchy.animated:
            del document["nodes"][node]["matrix"]
            for part, values in hierarchy.stated.items():
                document["nodes"][node][part.value] = values[hierarchy.place[node]].tolist()
