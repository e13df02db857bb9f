"""What a material says of a surface's plain colour. Metalness, bumps and light of its own are passed over."""

import binascii
from functools import cached_property
from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from msgspec import Meta, field

from mocapstudio.formats.files import located, read_bytes
from mocapstudio.formats.gltf.asset import Asset, is_file
from mocapstudio.formats.gltf.schema import Entry, Image, Index, Number
from mocapstudio.formats.limits import MAX_FILE_BYTES
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.skins import Material
from mocapstudio.problems import notice, quoted

_Rgba = Annotated[list[Number], Meta(min_length=4, max_length=4)]
_REPEATS = {33071: "clamp", 33648: "mirror"}
_UNPAINTED = 0.55  # grey shows a shape better than glTF's default of white
_SEE_THROUGH = 0.3  # a blended surface is drawn where it is at least this opaque


class _Placing(Entry):
    offset: tuple[Number, Number] = (0.0, 0.0)
    rotation: Number = 0.0
    scale: tuple[Number, Number] = (1.0, 1.0)
    tex_coord: Index | None = None


class _Use(Entry):
    index: Index
    tex_coord: Index = 0


class _Colouring(Entry):
    """Either model of a material: metal and roughness, or the older gloss."""

    base_color_factor: _Rgba | None = None
    base_color_texture: _Use | None = None
    diffuse_factor: _Rgba | None = None
    diffuse_texture: _Use | None = None


class _Material(Entry):
    pbr_metallic_roughness: _Colouring = field(default_factory=_Colouring)
    alpha_mode: str = "OPAQUE"
    alpha_cutoff: Number = 0.5


class _Sampler(Entry):
    wrap_s: int = 0
    wrap_t: int = 0


class _Texture(Entry):
    source: Index | None = None
    sampler: Index | None = None


class _Listed(Entry):
    materials: list[_Material] = field(default_factory=list)
    textures: list[_Texture] = field(default_factory=list)
    samplers: list[_Sampler] = field(default_factory=list)


class Paint(NamedTuple):
    material: Material
    colour: Floats  # linear RGBA
    attribute: str = ""  # that holds the places in its image
    placing: Floats | None = None  # (2, 3), which maps those


class Paints:
    def __init__(self, asset: Asset) -> None:
        self._asset, self._images = asset, dict[Any, bytes | None]()

    @cached_property
    def _listed(self) -> _Listed:
        return self._asset.checked(self._asset.json, _Listed)

    def of(self, index: int | None) -> Paint:
        if index is None:
            return Paint(Material(), np.array([*[_UNPAINTED] * 3, 1.0]))
        asset, listed = self._asset, self._listed
        described = asset.entry(listed.materials, index, "material")
        glossy = described.extension("KHR_materials_pbrSpecularGlossiness")
        own = asset.checked(glossy, _Colouring) if glossy else described.pbr_metallic_roughness
        colour = np.array(own.base_color_factor or own.diffuse_factor or [1.0] * 4)
        cutoff = {"MASK": described.alpha_cutoff, "BLEND": _SEE_THROUGH}.get(described.alpha_mode, 0.0)
        if (use := own.base_color_texture or own.diffuse_texture) is None:
            return Paint(Material(cutoff=cutoff), colour)
        texture = asset.entry(listed.textures, use.index, "texture")
        sampler = _Sampler()
        if texture.sampler is not None:
            sampler = asset.entry(listed.samplers, texture.sampler, "sampler")
        repeats = _REPEATS.get(sampler.wrap_s, "repeat"), _REPEATS.get(sampler.wrap_t, "repeat")
        moved = asset.checked(use.extension("KHR_texture_transform") or {}, _Placing)
        cos, sin = np.cos(moved.rotation), np.sin(moved.rotation)
        placing = np.column_stack([np.array([[cos, sin], [-sin, cos]]) * moved.scale, moved.offset])
        attribute = f"TEXCOORD_{use.tex_coord if moved.tex_coord is None else moved.tex_coord}"
        return Paint(Material(self._image(texture), cutoff, repeats), colour, attribute, placing)

    def _image(self, texture: _Texture) -> bytes | None:
        asset, source = self._asset, texture.source
        if source is None and (other := texture.extension("EXT_texture_webp", "KHR_texture_basisu")):
            source = asset.checked(other, _Texture).source
        if source is not None and source not in self._images:
            self._images[source] = self._content(asset.entry(asset.meshes.images, source, "image"))
        return self._images.get(source)

    def _content(self, image: Image) -> bytes | None:
        asset, uri = self._asset, image.uri or ""
        if image.buffer_view is not None:
            return bytes(asset.view(image.buffer_view))
        if uri.startswith("data:"):
            try:
                return binascii.a2b_base64(unquote(uri.partition(",")[2]) + "==")
            except ValueError:
                return b""  # told of as any image that cannot be read
        if (file := asset.beside(uri)) and is_file(file):
            return read_bytes(file, MAX_FILE_BYTES)
        notice(
            located(asset.path, None, f"its texture {quoted(uri)} is not in its folder, so it is not drawn")
        )
        return None
