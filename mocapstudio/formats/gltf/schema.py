"""The parts of a glTF document that are read. Whatever else it holds is passed over."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Index = Annotated[int, Meta(ge=0, le=1 << 53)]
Count = Annotated[int, Meta(ge=1, le=1 << 53)]
Number = Annotated[float, Meta(ge=-3.5e38, le=3.5e38)]  # what a float32 holds

MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")


class Entry(Struct, rename="camel", kw_only=True, gc=False):
    extensions: dict[str, Any] | None = None

    def extension(self, *names: str) -> Any:
        """The first of these that it has."""
        return (
            next((self.extensions[n] for n in names if n in self.extensions), None)
            if self.extensions
            else None
        )


class Buffer(Entry):
    byte_length: Index
    uri: str | None = None


class View(Entry):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0


class Compressed(Entry):
    buffer: Index
    byte_length: Index
    byte_stride: Count
    count: Count
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Index = 0
    filter: str = "NONE"


class SparseIndices(Entry):
    buffer_view: Index
    component_type: Literal[5121, 5123, 5125]
    byte_offset: Index = 0


class SparseValues(Entry):
    buffer_view: Index
    byte_offset: Index = 0


class Sparse(Entry):
    count: Count
    indices: SparseIndices
    values: SparseValues


class Accessor(Entry):
    component_type: int
    count: Index
    type: str
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None
    min: Any = None
    max: Any = None


class Node(Entry):
    name: str | None = None
    children: list[Index] = field(default_factory=list)
    translation: tuple[Number, Number, Number] = (0.0, 0.0, 0.0)
    rotation: tuple[Number, Number, Number, Number] = (0.0, 0.0, 0.0, 1.0)
    scale: tuple[Number, Number, Number] = (1.0, 1.0, 1.0)
    matrix: Annotated[list[Number], Meta(min_length=16, max_length=16)] | None = None
    mesh: Index | None = None
    skin: Index | None = None
    camera: Any = None
    weights: Any = None  # of its mesh's morph targets; checked only if that is drawn

    @property
    def looks(self) -> bool:
        """Whether it is a camera or a light."""
        return self.camera is not None or self.extension("KHR_lights_punctual") is not None


class Scene(Entry):
    nodes: list[Index] = field(default_factory=list)


class Skin(Entry):
    joints: list[Index]
    inverse_bind_matrices: Index | None = None


class Primitive(Entry):
    attributes: dict[str, Index]
    indices: Index | None = None
    targets: list[dict[str, Index]] = field(default_factory=list)
    material: Index | None = None
    mode: int = 4


class Mesh(Entry):
    primitives: list[Primitive]
    weights: list[Number] | None = None


class Image(Entry):
    uri: str | None = None
    buffer_view: Index | None = None


class Meshes(Entry):
    """What matters only to a file that is drawn, or written again."""

    meshes: list[Mesh] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    extensions_used: list[str] = field(default_factory=list)
    extensions_required: list[str] = field(default_factory=list)


class Target(Entry):
    path: str
    node: Index | None = None


class Channel(Entry):
    sampler: Index
    target: Target


class Sampler(Entry):
    input: Index
    output: Index
    interpolation: str = "LINEAR"


class Animation(Entry):
    channels: list[Channel] = field(default_factory=list)
    samplers: list[Sampler] = field(default_factory=list)
    name: str | None = None
    extras: Any = None


class Document(Entry):
    scene: Index = 0
    scenes: list[Scene] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    skins: list[Skin] = field(default_factory=list)
    animations: list[Animation] = field(default_factory=list)
    accessors: list[Accessor] = field(default_factory=list)
    buffer_views: list[View] = field(default_factory=list)
    buffers: list[Buffer] = field(default_factory=list)
