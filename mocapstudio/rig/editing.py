"""Modelling. These are methods of `Figure`, and their points are in the rest figure."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.sizes import too_large
from mocapstudio.model.skeleton import JointKind, Vector
from mocapstudio.problems import UsageError, counted, near_match, notice, quoted
from mocapstudio.rig.arguments import direction, link_name, number, numbers, vector
from mocapstudio.rig.linkage import AnyFigure
from mocapstudio.rig.links import CHANNELS, End, Link, LinkRef, Structure, unused_name

KINDS = (JointKind.BALL, JointKind.REVOLUTE, JointKind.PRISMATIC, JointKind.FIXED)
_SHORTEST = 1e-9


def add_chain(
    figure: AnyFigure,
    points: Iterable[ArrayLike],
    names: Sequence[str] | None = None,
    parent: LinkRef | None = None,
) -> AnyFigure:
    """Add ball-jointed links from each point to the next. A `parent` takes the chain at its first point.

    The first new link's id is the old figure's `structure.next_id`.
    """
    if cause := too_large(1, len(points := list(points))):
        raise UsageError(f"the chain is too long: {cause}")
    places = np.array([numbers(point, 3, "each point of a chain") for point in points])
    if len(places) < 2:
        raise UsageError("a chain needs at least two points")
    steps, first = np.diff(places, axis=0), figure.structure.next_id
    if names is None:
        taken = {link.name for link in figure.links}
        names = list(islice((f"Link{n}" for n in count(1) if f"Link{n}" not in taken), len(steps)))
    if isinstance(names, str) or len(names) != len(steps):
        raise UsageError(
            f"{len(places)} points make a chain that needs a list of {counted(len(steps), 'name')}"
        )
    links = [
        Link(
            first + i,
            link_name(name),
            first + i - 1 if i else None,
            vector(steps[i - 1] if i else places[0]),
            CHANNELS[JointKind.BALL],
            _along(steps[i]),
            continues=i > 0,
        )
        for i, name in enumerate(names)
    ]
    links[-1] = replace(links[-1], ends=(End(first + len(links), vector(steps[-1])),))
    grown = figure.rebuilt([*figure.links, *links])
    return grown if parent is None else attach(grown, first, parent, places[0])


def set_root(figure: AnyFigure, start: ArrayLike, end: ArrayLike, name: str | None = None) -> AnyFigure:
    """Define the root link, or define it anew. Attached chains keep their places along it."""
    a, b = (numbers(point, 3, "each end of the root link") for point in (start, end))
    half, first, root = (b - a) / 2, figure.structure.next_id, figure.root
    axis = _along(half)
    ends = End(first + 1, vector(half)), End(first + 2, vector(-half))
    changed: list[Link] = []
    if root is None:
        free_name = unused_name("Root", {link.name for link in figure.links})
        root = Link(first, free_name, None, vector(a), CHANNELS[JointKind.FREE], is_root=True)
    elif figure.structure.tail(root).any():
        root, *changed = _reshaped(figure.structure, root, half)
        ends = ends[0]._replace(id=root.ends[0].id), ends[1]._replace(id=root.ends[1].id)
    name = root.name if name is None else link_name(name)
    return _with(figure, replace(root, name=name, offset=vector(a + half), axis=axis, ends=ends), *changed)


def attach(figure: AnyFigure, chain: LinkRef, to: LinkRef, point: ArrayLike | None = None) -> AnyFigure:
    """Move a chain so that it pivots on link `to`: where that is nearest to `point`, or else at its tip."""
    structure, first, parent = figure.structure, figure.chain(chain)[0], figure.link(to)
    if parent in structure.below(first):
        raise UsageError(
            f"attaching {quoted(first.name)} to {quoted(parent.name)} would make a cycle: "
            "pick a link that is neither in this chain nor hangs from it"
        )
    offset = structure.tip(parent)
    if point is not None:
        wanted = numbers(point, 3, "the point to attach to") - structure.pivot(parent)
        bones = [offset, *(end.offset for end in parent.ends)]
        bones += [child.offset for child in structure.children[parent.id] if child is not first]
        places = [np.clip(_share(wanted, np.array(bone)), 0, 1) * np.array(bone) for bone in bones]
        offset = min(places, key=lambda place: float(np.linalg.norm(place - wanted)))
    return _rehung(figure, [replace(first, parent=parent.id, offset=vector(offset))])


def detach(figure: AnyFigure, chain: LinkRef) -> AnyFigure:
    """Leave a chain fixed in the world, where it is in the rest figure."""
    first = figure.chain(chain)[0]
    if first.parent is None:
        raise UsageError(f"the chain of {quoted(first.name)} is not attached to anything")
    return _rehung(figure, [_loose(figure.structure, first)])


def set_joint(figure: AnyFigure, link: LinkRef, kind: str, axis: ArrayLike | str | None = None) -> AnyFigure:
    """Make the link's joint 'ball', 'revolute', 'prismatic' or 'fixed', about or along `axis`.

    A new kind starts at rest with no limits. By default a hinge is square to the link, and a slide or a
    ball's twist is along it.
    """
    old = figure.link(link)
    if old.is_root:
        raise UsageError(f"the root link {quoted(old.name)} is always free, so pick a link of a chain")
    if kind not in KINDS:
        hint = near_match(str(kind), KINDS)
        raise UsageError(f"a joint is ball, revolute, prismatic or fixed, not {quoted(str(kind))}{hint}")
    new = old
    if kind != old.kind or (kind == JointKind.BALL and not old.turns_freely):
        tip = figure.structure.tip(old)
        along = np.array(_along(tip) if np.linalg.norm(tip) >= _SHORTEST else old.axis)
        default = square_to(along) if kind == JointKind.REVOLUTE else along
        new = replace(old, channels=CHANNELS[JointKind(kind)], limits=None, axis=vector(default))
    changed = _with(figure, new if axis is None else replace(new, axis=direction(axis)))
    if old.limits and not new.limits:
        notice(f"{quoted(old.name)} loses its limits, which only suit a {old.kind} joint")
    return changed


def set_limits(
    figure: AnyFigure,
    link: LinkRef,
    travel: tuple[float, float] | None = None,
    *,
    swing: float | None = None,
    twist: tuple[float, float] | None = None,
) -> AnyFigure:
    """Replace the link's limits, and bring its pose within them. With none given, it has none.

    A hinge or a slide takes `travel`, from low to high. A ball takes how far it may `swing` from its axis,
    and how far it may `twist` about it.
    """
    old = figure.link(link)
    has_travel = old.kind in (JointKind.REVOLUTE, JointKind.PRISMATIC)
    limits: Range | Cone | None = None
    if travel is not None:
        if not has_travel:
            raise UsageError(f"only a hinge or a slide has a travel, and {quoted(old.name)} is {old.kind}")
        limits = Range(*numbers(travel, 2, "a travel").tolist())
    if swing is not None or twist is not None:
        if has_travel:
            raise UsageError(f"link {quoted(old.name)} is {old.kind}, so give it a travel from low to high")
        twists = Range(*numbers((-180, 180) if twist is None else twist, 2, "a twist limit").tolist())
        limits = Cone(180.0 if swing is None else number(swing, "a swing limit"), twists)
    return _with(figure, replace(old, limits=limits))


def move_joint(figure: AnyFigure, link: LinkRef, position: ArrayLike) -> AnyFigure:
    """Move the link's joint, while the other joints of its chain stay. The root link moves as a whole."""
    structure, old = figure.structure, figure.link(link)
    shift = numbers(position, 3, "a joint's position") - structure.pivot(old)
    tip = structure.tip(old)
    moved, *changed = [old] if old.is_root or not tip.any() else _reshaped(structure, old, tip - shift)
    if old.continues and old.parent is not None:
        changed += _reshaped(structure, structure.by_id[old.parent], old.offset + shift)
    return _with(figure, *changed, replace(moved, offset=vector(old.offset + shift)))


def move_start(figure: AnyFigure, link: LinkRef, position: ArrayLike) -> AnyFigure:
    """Move the link's near end. That is its joint, unless it is a drawn root link."""
    if figure.structure.tail(figure.link(link)).any():
        return set_root(figure, position, figure.rest_ends(link)[1])
    return move_joint(figure, link, position)


def move_tip(figure: AnyFigure, link: LinkRef, position: ArrayLike) -> AnyFigure:
    """Move the link's far end, while its start and the other joints of its chain stay."""
    structure, old = figure.structure, figure.link(link)
    if following := structure.next_in_chain(old):
        return move_joint(figure, following.id, position)
    if structure.tail(old).any():
        return set_root(figure, figure.rest_ends(link)[0], position)
    tip = numbers(position, 3, "a link's end") - structure.pivot(old)
    if not structure.tip(old).any():
        end_id = old.ends[0].id if old.ends else structure.next_id
        return _with(figure, replace(old, ends=(End(end_id, vector(tip)), *old.ends[1:])))
    return _with(figure, *_reshaped(structure, old, tip))


def set_length(figure: AnyFigure, link: LinkRef, length: float) -> AnyFigure:
    """Stretch the link from its pivot. All that is beyond it moves along."""
    old, present = figure.link(link), figure.length(link)
    if (length := number(length, "a link's length")) <= 0:
        raise UsageError(f"a link's length must be above zero, not {length:g}")
    if present < _SHORTEST:
        raise UsageError(f"link {quoted(old.name)} has no direction to grow in, so move its end instead")
    return _with(figure, *_reshaped(figure.structure, old, figure.structure.tip(old) * (length / present)))


def rename(figure: AnyFigure, link: LinkRef, name: str) -> AnyFigure:
    return _with(figure, replace(figure.link(link), name=link_name(name)))


def delete_link(figure: AnyFigure, link: LinkRef) -> AnyFigure:
    """Delete one link, or the root. Its chain closes the gap, and chains attached to it come loose."""
    return _without(figure, [figure.link(link)])


def delete_chain(figure: AnyFigure, chain: LinkRef) -> AnyFigure:
    """Delete a chain's links. Chains attached to them come loose."""
    return _without(figure, figure.chain(chain))


def square_to(axis: Floats) -> Floats:
    """A unit vector at right angles to the unit `axis`: as near as can be to Z, or failing that to X."""
    near = np.eye(3)[2 if abs(axis[2]) < 0.9 else 0]
    square = near - axis * (near @ axis)
    return square / np.linalg.norm(square)


def lies_on(structure: Structure, link: Link, offset: ArrayLike) -> bool:
    """Whether a point, given from the link's pivot, is on the link."""
    tail, tip, point = structure.tail(link), structure.tip(link), np.asarray(offset)
    nearest = tail + np.clip(_share(point - tail, tip - tail), 0, 1) * (tip - tail)
    return bool(np.linalg.norm(point - nearest) <= 1e-9 * np.linalg.norm(tip))


def _share(point: Floats, bone: Floats) -> float:
    return float(point @ bone / (bone @ bone)) if bone @ bone else 0.0


def _along(step: Floats) -> Vector:
    if np.linalg.norm(step) < _SHORTEST:
        raise UsageError("a link cannot start and end at the same point, so move one of its ends")
    return direction(step)


def _with(figure: AnyFigure, *changed: Link) -> AnyFigure:
    return figure.rebuilt((figure.structure.by_id | {link.id: link for link in changed}).values())


def _loose(structure: Structure, link: Link) -> Link:
    return replace(link, parent=None, offset=vector(structure.pivot(link)))


def _reshaped(structure: Structure, link: Link, tip: Floats) -> list[Link]:
    """The link with another tip, then its children. Whatever is on it keeps its share of the way along."""
    old_tip, along = structure.tip(link), _along(tip)

    def carried(offset: Vector) -> Vector:
        is_on_it = lies_on(structure, link, offset)
        return vector(_share(np.array(offset), old_tip) * tip) if is_on_it else offset

    following = structure.next_in_chain(link)
    children = [
        replace(child, offset=vector(tip) if child is following else carried(child.offset))
        for child in structure.children[link.id]
    ]
    was_along = old_tip.any() and np.allclose(link.axis, old_tip / np.linalg.norm(old_tip))
    ends = tuple(End(end.id, carried(end.offset)) for end in link.ends)
    return [replace(link, ends=ends, axis=along if was_along else link.axis), *children]


def _without(figure: AnyFigure, doomed: Sequence[Link]) -> AnyFigure:
    structure, first, ids = figure.structure, doomed[0], {link.id for link in doomed}
    orphans = [
        replace(child, parent=first.parent, offset=first.offset, continues=first.continues)
        if child.continues
        else _loose(structure, child)
        for link in doomed
        for child in structure.children[link.id]
        if child.id not in ids
    ]
    return _rehung(figure, orphans, ids)


def _rehung(figure: AnyFigure, changed: Sequence[Link], deleted: Iterable[int] = ()) -> AnyFigure:
    """With links moved to other parents or deleted. A link whose tip one of them marked gets an end there."""
    old, gone = figure.structure, set(deleted)
    links = {i: k for i, k in (old.by_id | {link.id: link for link in changed}).items() if i not in gone}
    new, ids = Structure(tuple(links.values())), count(old.next_id)
    for link in new.links:
        tip = old.tip(old.by_id[link.id])
        if not np.array_equal(tip, new.tip(link)) or not (link.ends or new.children[link.id]):
            links[link.id] = replace(link, ends=(End(next(ids), vector(tip)), *link.ends))
    return figure.rebuilt(links.values())
