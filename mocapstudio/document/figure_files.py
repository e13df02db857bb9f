"""The `*.figure.json` file. A change to its layout needs a new version, and a way up from the old one."""

from itertools import count
from typing import Final, Literal

from mocapstudio.document.json_files import read_json, write_json
from mocapstudio.document.viewing import Point, Saved
from mocapstudio.formats.files import PathLike, located
from mocapstudio.model.channels import Channel
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.sizes import too_large
from mocapstudio.model.skeleton import JointKind
from mocapstudio.problems import MocapError, UsageError, near_match, quoted, warn
from mocapstudio.rig.arguments import direction, numbers
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.links import CHANNELS, End, Link

FORMAT, SUFFIX = "mocapstudio figure", ".figure.json"
VERSION: Final = 1


class SavedLink(Saved, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    root: bool = False
    parent: str | None = None
    continues: bool = False
    offset: Point
    ends: tuple[Point, ...] = ()
    kind: JointKind
    channels: tuple[Channel, ...] | None = None  # where they are not the usual ones for the kind
    axis: Point = (0.0, 1.0, 0.0)
    travel: tuple[float, float] | None = None
    swing: float | None = None
    twist: tuple[float, float] | None = None
    pose: tuple[float, ...] | None = None


class SavedFigure(Saved, frozen=True):
    format: str
    version: Literal[1]
    links: tuple[SavedLink, ...]


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write the figure's links, limits and pose, by custom as `*.figure.json`."""
    if not figure.links:
        raise UsageError("there is nothing to save: the figure has no links yet")
    write_json(saved_figure(figure), path)


def load_figure(path: PathLike) -> Figure:
    """Read a figure that `save_figure` wrote. A bad file raises `MocapError`."""
    saved = read_json(path, SavedFigure, FORMAT, VERSION)
    if not saved.links:
        raise MocapError(located(path, None, "the figure has no links"))
    try:
        return restored_figure(saved)
    except UsageError as error:
        raise MocapError(located(path, None, str(error))) from None


def saved_figure(figure: Figure) -> SavedFigure:
    return SavedFigure(FORMAT, VERSION, tuple(_saved_link(figure, link) for link in figure.links))


def restored_figure(saved: SavedFigure) -> Figure:
    """Raises `UsageError`, for the caller to say which file it was."""
    if cause := too_large(1, sum(1 + len(link.ends) for link in saved.links)):
        raise UsageError(cause)
    ids = {link.name: index for index, link in enumerate(saved.links)}
    end_ids = count(len(saved.links))
    links, values = [], {}
    for index, entry in enumerate(saved.links):
        try:
            ends = tuple(End(next(end_ids), offset) for offset in entry.ends)
            links.append(link := _restored_link(entry, index, ids, ends))
            if entry.pose is not None:
                values[index] = numbers(entry.pose, len(link.channels), "its pose").tolist()
        except UsageError as error:
            raise UsageError(f"in link {quoted(entry.name)}, {error}") from None
    figure = Figure().rebuilt(links, values)
    if held := [links[index].name for index, pose in values.items() if list(figure.values(index)) != pose]:
        warn(f"the saved pose of link {quoted(held[0])} was outside its limits, and is brought within them")
    return figure


def _saved_link(figure: Figure, link: Link) -> SavedLink:
    limits = link.limits
    return SavedLink(
        name=link.name,
        root=link.is_root,
        parent=None if link.parent is None else figure.link(link.parent).name,
        continues=link.continues,
        offset=link.offset,
        ends=tuple(end.offset for end in link.ends),
        kind=link.kind,
        channels=None if link.channels == CHANNELS[link.kind] else link.channels,
        axis=link.axis,
        travel=(limits.low, limits.high) if isinstance(limits, Range) else None,
        swing=limits.swing if isinstance(limits, Cone) else None,
        twist=(limits.twist.low, limits.twist.high) if isinstance(limits, Cone) else None,
        pose=figure.values(link.id),
    )


def _restored_link(saved: SavedLink, link_id: int, ids: dict[str, int], ends: tuple[End, ...]) -> Link:
    if not saved.name.strip():
        raise UsageError("the name is blank")
    if saved.parent is not None and saved.parent not in ids:
        raise UsageError(f"the parent {quoted(saved.parent)} is no link{near_match(saved.parent, ids)}")
    limits: Range | Cone | None = None if saved.travel is None else Range(*saved.travel)
    if saved.swing is not None or saved.twist is not None:
        if limits:
            raise UsageError("the limits are either a travel, or a swing and a twist")
        limits = Cone(180.0 if saved.swing is None else saved.swing, Range(*(saved.twist or (-180.0, 180.0))))
    link = Link(
        link_id,
        saved.name,
        None if saved.parent is None else ids[saved.parent],
        saved.offset,
        CHANNELS[saved.kind] if saved.channels is None else saved.channels,
        direction(saved.axis),
        limits,
        ends,
        saved.continues,
        saved.root,
    )
    if link.kind is not saved.kind:
        raise UsageError(f"the channels are those of a {link.kind} joint, and the kind is {saved.kind}")
    return link
