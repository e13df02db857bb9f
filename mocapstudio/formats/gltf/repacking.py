"""Taking unused accessors out of a document and adding new ones, with no change to the bytes of the rest."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mocapstudio.formats.gltf import schema
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.container import Buffer, Content, Json
from mocapstudio.formats.gltf.packing import compressed

Slot = tuple[Json, str]  # where in the JSON an index stands

# Any other extension might refer to an accessor or a buffer view.
_WITHOUT_ACCESSORS = re.compile(
    r"VRMC?(_.*)?|(KHR|EXT)_(materials?_|texture_|lights_|xmp|meshopt_|mesh_quantization|animation_pointer).*"
)


def sampler_slots(animations: Iterable[Json]) -> list[Slot]:
    return [(s, end) for each in animations for s in each.get("samplers", ()) for end in ("input", "output")]


def repacked(
    asset: Asset, document: Json, added: Buffer, new_slots: Sequence[Slot], compress: bool
) -> bytearray:
    """Gives `document`, a copy of the asset's with other animations, one buffer. Returns its content.

    `new_slots` hold indices of the accessors in `added`. What only the old animations used is left out.
    """
    listed = zip(document.get("images", ()), asset.meshes.images, strict=True)
    images = [(image, "bufferView") for image, known in listed if known.buffer_view is not None]
    accessors, views = document.setdefault("accessors", []), document.setdefault("bufferViews", [])
    slots = [*sampler_slots(document.get("animations", ())), *_mesh_slots(document)]
    old_count, is_new = len(accessors), {id(holder) for holder, _ in new_slots}
    for holder, key in slots:
        holder[key] = asset.checked(holder[key], int)
        if id(holder) in is_new:
            holder[key] += old_count
        else:
            asset.accessor(holder[key])
    pinned = set(_numbers_in_unknown_extensions(document))
    unused = {
        index for each in asset.document.animations for s in each.samplers for index in (s.input, s.output)
    }
    unused = (
        {index for index in unused if index < old_count} - pinned - {holder[key] for holder, key in slots}
    )
    for holder, key in images:
        asset.entry(views, index := asset.checked(holder[key], int), "buffer view")
        holder[key] = index

    users: dict[int, list[tuple[Json, int, int | None]]] = defaultdict(list)
    emptied = set[int]()
    for index, accessor in enumerate(accessors):
        for holder, view, start, size in _ranges(asset, index, accessor):
            holder["bufferView"] = view
            if index in unused:
                emptied.add(view)
            else:
                users[view].append((holder, start, size))
    emptied -= {holder[key] for holder, key in images}
    layout = _Layout(asset)
    for index, view in enumerate(views):
        if index not in emptied or index in users:
            layout.keep(index, view, users[index] if index in emptied else None)
    content, new_views, _ = added.laid_out(compress)
    layout.add(content, new_views)
    accessors += (new | {"bufferView": new["bufferView"] + len(views)} for new in added.accessors)
    views += new_views
    view_slots = [(holder, "bufferView") for held in users.values() for holder, _, _ in held]
    view_slots += [*images, *((accessor, "bufferView") for accessor in accessors[old_count:])]
    _close_up(accessors, unused, slots, pinned, {"componentType": 5121, "count": 1, "type": "SCALAR"})
    _close_up(
        views, {v for v in emptied if not users.get(v)}, view_slots, pinned, {"buffer": 0, "byteLength": 1}
    )
    return layout.joined(document)


def _mesh_slots(document: Json) -> Iterator[Slot]:
    primitives = [primitive for mesh in document.get("meshes", ()) for primitive in mesh["primitives"]]
    for primitive in primitives:
        for attributes in (primitive["attributes"], *primitive.get("targets", ())):
            yield from ((attributes, name) for name in attributes)
    for holders, key in ((primitives, "indices"), (document.get("skins", ()), "inverseBindMatrices")):
        yield from ((holder, key) for holder in holders if holder.get(key) is not None)


def _numbers_in_unknown_extensions(document: Json) -> Iterator[int]:
    pending: list[tuple[Any, bool]] = [(document, False)]
    while pending:
        item, is_unknown = pending.pop()
        if isinstance(item, dict):
            for key, value in item.items():
                if key == "extensions" and isinstance(value, dict) and not is_unknown:
                    pending += (
                        (v, True) for name, v in value.items() if not _WITHOUT_ACCESSORS.fullmatch(name)
                    )
                elif is_unknown or (key != "extras" and isinstance(value, dict | list)):
                    pending.append((value, is_unknown))
        elif isinstance(item, list):
            pending += ((value, is_unknown) for value in item)
        elif is_unknown and isinstance(item, int):
            yield item


def _ranges(asset: Asset, index: int, holder: Json) -> Iterator[tuple[Json, int, int, int | None]]:
    """Each part of an accessor that is in a view, with that view, its offset there and any known size."""
    accessor = asset.accessor(index)
    if accessor.buffer_view is not None:
        view, size = asset.entry(asset.document.buffer_views, accessor.buffer_view, "buffer view"), None
        if element := asset.element_bytes(accessor):
            size = max(accessor.count - 1, 0) * (view.byte_stride or element) + element
        yield holder, accessor.buffer_view, accessor.byte_offset, size
    if sparse := accessor.sparse:
        for name, part in (("indices", sparse.indices), ("values", sparse.values)):
            asset.entry(asset.document.buffer_views, part.buffer_view, "buffer view")
            yield holder["sparse"][name], part.buffer_view, part.byte_offset, None


def _close_up(
    entries: list[Json], gone: set[int], slots: Sequence[Slot], pinned: set[int], filler: Json
) -> None:
    """The last entries move into the places of those that are `gone`, so the rest keep their indices."""
    staying = [index for index in range(len(entries)) if index not in gone]
    length = max([len(staying), *(index + 1 for index in staying if index in pinned)])
    holes = sorted(index for index in gone if index < length)
    moved = dict(zip((index for index in staying if index >= length), holes, strict=False))
    for hole in holes:
        entries[hole] = filler
    for old, new in moved.items():
        entries[new] = entries[old]
    del entries[length:]
    for holder, key in slots:
        holder[key] = moved.get(holder[key], holder[key])


def _squeezed(content: Content, ranges: Sequence[tuple[Json, int, int]], unit: int, out: bytearray) -> None:
    """Appends just these ranges, given as start and size, and sets their `byteOffset`. Alignment is kept."""
    copied, shift = -1, 0
    for holder, start, size in sorted(ranges, key=lambda entry: entry[1]):
        if start > copied:
            out += bytes((start - len(out)) % unit)
            copied, shift = start, len(out) - start
        out += content[copied : start + size]
        copied = max(copied, start + size)
        holder["byteOffset"] = start + shift
        if not start + shift:
            del holder["byteOffset"]


class _Layout:
    """Gathers what the views need of each source of bytes, and then joins that in one buffer."""

    def __init__(self, asset: Asset) -> None:
        self._asset = asset
        self._sources: dict[int, tuple[Content, list[tuple[Json, int, int]]]] = {}
        self._expanded: list[Json] = []  # views that have no bytes until they are decompressed

    def _place(self, holder: Json, content: Content, start: int, size: int) -> None:
        holder |= {"buffer": 0, "byteLength": size}
        self._sources.setdefault(id(content), (content, []))[1].append((holder, start, size))

    def keep(self, index: int, view: Json, users: Sequence[tuple[Json, int, int | None]] | None) -> None:
        """With `users`, the rest of the view is no longer needed."""
        asset, described = self._asset, self._asset.document.buffer_views[index]
        packed = asset.compression(index)
        places: list[tuple[Json, schema.View | schema.Compressed]] = [(view, described)]
        if packed:
            places.append(
                (next(view["extensions"][n] for n in schema.MESHOPT if n in view["extensions"]), packed)
            )
            if not asset.has_content(described.buffer):
                view["byteLength"] = described.byte_length
                self._expanded.append(places.pop(0)[0])
        ranges = [(holder, start, size) for holder, start, size in users or () if size is not None]
        if (
            users
            and len(ranges) == len(users)
            and len(places) == 1
            and (not packed or packed.mode == "ATTRIBUTES")
        ):
            content, kept = asset.view(index, filtered=False), bytearray()
            if any(start + size > len(content) for _, start, size in ranges):
                raise asset.refusal(f"an accessor does not fit in buffer view {index}")
            asset.take(len(content))
            _squeezed(content, ranges, packed.byte_stride if packed else 4, kept)
            if packed:
                kept += bytes(-len(kept) % packed.byte_stride)
                rows = np.frombuffer(kept, np.uint8).reshape(-1, packed.byte_stride)
                view["byteLength"], places[0][0]["count"] = len(kept), len(rows)
                kept = bytearray(compressed(rows))
            self._place(places[0][0], kept, 0, len(kept))
            return
        for holder, place in places:
            self._place(holder, asset.buffer(place.buffer), place.byte_offset, len(asset.stored(place)))

    def add(self, content: Content, views: Sequence[Json]) -> None:
        for view in views:
            holder = next(iter(view.get("extensions", {}).values()), view)
            self._expanded += [view] if holder is not view else []
            self._place(holder, content, holder["byteOffset"], holder["byteLength"])

    def joined(self, document: Json) -> bytearray:
        out, length = bytearray(), 0
        for content, ranges in self._sources.values():
            _squeezed(content, ranges, 8, out)
        first: Json = next(iter(document.get("buffers", ())), {})
        first = {key: value for key, value in first.items() if key in ("name", "extras")}
        document["buffers"] = [first | {"byteLength": len(out)}] if out else []
        for view in self._expanded:
            view.pop("byteOffset", None)
            view |= {"buffer": 1} | ({"byteOffset": length} if length else {})
            length += view["byteLength"] + -view["byteLength"] % 4
        if names := list(
            dict.fromkeys(n for v in self._expanded for n in schema.MESHOPT if n in v["extensions"])
        ):
            document["buffers"].append({"byteLength": length, "extensions": {names[0]: {"fallback": True}}})
            for key in ("extensionsUsed", "extensionsRequired"):
                document[key] = list(dict.fromkeys([*document.get(key, ()), *names]))
        for key in ("accessors", "bufferViews", "buffers"):
            if not document[key]:
                del document[key]
        return out
