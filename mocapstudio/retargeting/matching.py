"""Which of a clip's joints drives each of a character's."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mocapstudio.model.joint_names import own_name
from mocapstudio.model.matches import Match, Pair
from mocapstudio.model.roots import main_root
from mocapstudio.model.skeleton import lineage
from mocapstudio.problems import MocapError, notice, one_of, quoted
from mocapstudio.retargeting.anatomy import HANGS_FROM, Anatomy
from mocapstudio.retargeting.limb_finding import LIMBS, Parts, find_limbs, is_mirrored, limb_parts
from mocapstudio.retargeting.naming import FINGERS, SIDES
from mocapstudio.retargeting.rigs import Rig, below
from mocapstudio.retargeting.twins import Twins, find_twins

_RUNS = {"chest": "spine", "head": "neck"}
PARTS = (*HANGS_FROM, *_RUNS.values())


class Driver(NamedTuple):
    """One of the clip's joints, or a blend of two where a spine or a neck has another number of them."""

    source: int
    part: str = ""
    other: int = -1
    share: float = 0.0  # of the other, which is at most a half


class _Row(NamedTuple):
    source: int | None
    character: int | None
    part: str


class _Found(NamedTuple):
    rig: Rig
    limbs: Parts
    by_shape: set[str]


class Matching:
    """`drivers` go by the character's nodes. `twins` is set if both are one skeleton."""

    twins: Twins | None

    def __init__(self, source: Rig, character: Rig, corrections: Sequence[Pair] = ()) -> None:
        self._found = _find(source), _find(character)
        rows = [
            _Row(_node(source, pair.source), _node(character, pair.character), pair.part)
            for pair in corrections
        ]
        try:
            self._match([])
        except MocapError:
            if not rows:
                raise
        else:  # a printed match that is given back says nothing new, but for the lines that were changed
            rows = [row for row in rows if not self._agrees(row)]
        if rows:
            self._match(rows)

    def _agrees(self, row: _Row) -> bool:
        if row.character is None:
            return row.source not in {driver.source for driver in self.drivers.values()}
        if (driver := self.drivers.get(row.character)) is None:
            return row.source is None
        return driver.source == row.source and row.part in ("", driver.part)

    def _match(self, rows: list[_Row]) -> None:
        self._rows, rows = rows, self._with_parts(rows)
        self.source, self.character = (
            Anatomy(found.rig, _corrected(found.limbs, [(row.part, row[:2][side]) for row in rows]))
            for side, found in enumerate(self._found)
        )
        source, character = self.source, self.character
        sizes = [(source.length_of(limb), character.length_of(limb)) for limb in LIMBS]
        self.scale = next((own / other for other, own in sizes if own and other), 0.0)
        likely = {character.parts[p]: source.parts[p] for p in HANGS_FROM if p in self._shared(waived=False)}
        self.twins = twins = find_twins(source.rig, character.rig, likely, self.scale)
        if twins:
            named = {node: part for part, node in source.parts.items()}
            self.drivers = {
                node: Driver(other, named.get(other, ""))
                for node, other in twins.sources.items()
                if not character.rig.is_tip(node)
            }
            if all(self._agrees(row._replace(part="")) for row in rows):
                if not twins.is_whole:
                    self._check_limbs()
                self.scale = twins.scale
                return
        self.twins = None
        self._check_limbs()
        self.drivers = self._body_drivers() if character.limbs and source.limbs else {}
        self.drivers |= self._namesakes()
        for row in rows:
            if row.character is None:
                self.drivers = {n: d for n, d in self.drivers.items() if d.source != row.source}
            elif row.source is None:
                self.drivers.pop(row.character, None)
            else:
                self.drivers[row.character] = Driver(row.source, row.part)
        if not (character.limbs and source.limbs):
            self._root_without_limbs()
        self.used = {driver.part for driver in self.drivers.values()}
        self.drivers.setdefault(character.parts["hips"], Driver(source.parts["hips"], "hips"))
        self.drivers = {node: driver for node, driver in self.drivers.items() if node in character.order}
        for row in rows:
            if row.character is not None and row.source is not None and row.character not in self.drivers:
                name = quoted(character.rig.skeleton.names[row.character])
                raise MocapError(
                    f"{name} is not below the hips of {character.rig.title}, so it cannot be driven"
                )

    def _with_parts(self, rows: list[_Row]) -> list[_Row]:
        """A row that names no part takes that of one of its joints, and names are trusted over shape."""
        bodies = [Anatomy(found.rig, found.limbs) for found in self._found]
        known = [{node: part for part, node in body.parts.items()} for body in bodies]
        is_guess = [bool(found.by_shape) for found in self._found]
        made, own = [], bodies[1].parts
        spine = below(bodies[1].rig.parents, own["hips"], own["chest"]) if {"hips", "chest"} <= {*own} else []
        for row in rows:
            if row.source is None or row.character is None:
                row = row._replace(part="")
            elif not row.part:
                parts = [known[0].get(row.source, ""), known[1].get(row.character, "")]
                if parts[0] in ("hips", "chest") and row.character in spine:
                    parts[0] = ""  # they may drive several joints of a longer spine
                trusted = parts[::-1] if is_guess == [True, False] else parts
                row = row._replace(part=trusted[0] or trusted[1])
            made.append(row)
        return made

    def _is_waived(self, part: str) -> bool:
        nodes = self.source.parts.get(part, -1), self.character.parts.get(part, -1)
        return any(row[:2] in ((nodes[0], None), (None, nodes[1])) for row in self._rows)

    def _shared(self, waived: bool) -> set[str]:
        shared = set(self.source.parts) & set(self.character.parts)
        return {part for part in shared if not (waived and self._is_waived(part))}

    def _check_limbs(self) -> None:
        for has, lacks in ((self.source, self.character), (self.character, self.source)):
            unmatched = [limb for limb in has.limbs if limb not in lacks.limbs]
            if unmatched := [limb for limb in unmatched if not self._is_waived(limb_parts(*limb)[0])]:
                joints = [has.parts[part] for part in limb_parts(*unmatched[0]) if part in has.parts]
                names = [quoted(has.rig.skeleton.names[node]) for node in joints]
                raise MocapError(
                    f"the {one_of(map(' '.join, unmatched), 'and')} of {has.rig.title} "
                    f"{'have' if unmatched[1:] else 'has'} no match in {lacks.rig.title} "
                    f"(--map pairs {one_of(names, 'and')} with its joints, "
                    f"or {names[0]} with '-' to leave that limb out)"
                )
        for body in (self.source, self.character):
            if body.limbs and "hips" not in body.parts:
                raise MocapError(f"no hips were found in {body.rig.title} (--map names them)")

    def _body_drivers(self) -> dict[int, Driver]:
        source, character, shared = self.source, self.character, self._shared(waived=True)
        for side in SIDES:
            for finger in FINGERS:
                parts = {f"{side} {finger} {number}" for number in (1, 2, 3)}
                counts = sorted(len(parts & set(body.parts)) for body in (source, character))
                # One joint, as in CMU's, stands for a mitten and was not captured.
                if counts[0] == 1 < counts[1]:
                    shared -= parts
            for limb in LIMBS:
                if (top := limb_parts(side, limb)[0]) not in shared:
                    shared = {part for part in shared if top not in _upwards(part)}
        drivers: dict[int, Driver] = {}
        for part in HANGS_FROM:
            if part in _RUNS:
                drivers |= self._run_drivers(part)
            elif part in shared:
                drivers[character.parts[part]] = Driver(source.parts[part], part)
        return drivers

    def _run_drivers(self, part: str) -> dict[int, Driver]:
        """Each bone of a spine or a neck turns as the clip's does at the same share of its length."""
        own, other = self.character.run_to(part), self.source.run_to(part)
        if not own or not other:
            return {}
        base = self.source.parts[self.source.above(part)]
        places = np.arange(1.0, len(own) + 1)
        if len(own) != len(other):
            along = _along(self.source, other, part)
            places = np.interp(_along(self.character, own, part), [0, *along], np.arange(len(other) + 1))
            places[-1] = len(other)
        drivers, joints = {}, [base, *other]
        for node, place in zip(own, places.tolist(), strict=True):
            near = round(place)
            far = near + int(np.sign(place - near))
            name = part if node == own[-1] else _RUNS[part]
            drivers[node] = Driver(joints[near], name, joints[far], abs(place - near))
        return drivers

    def _namesakes(self) -> dict[int, Driver]:
        """Tails, eyes and the like, which have one name in both and hang from one part."""

        def extras(body: Anatomy) -> dict[tuple[str, str], int]:
            rig, parts = body.rig, {node: part for part, node in body.parts.items()}
            bearing = {node for part in parts for node in lineage(rig.parents, part)}
            found = {}
            for node, name in enumerate(rig.skeleton.names):
                above = [parts[each] for each in lineage(rig.parents, node) if each in parts] or [""]
                is_extra = not (node in bearing or rig.is_tip(node) or rig.names[node].is_twist)
                if is_extra and not name.startswith("#") and not above[-1].endswith(("hand", "1", "2", "3")):
                    found[above[-1], own_name(name).casefold()] = node
            return found

        others = extras(self.source)
        return {node: Driver(others[key]) for key, node in extras(self.character).items() if key in others}

    def _root_without_limbs(self) -> None:
        source, character = self.source, self.character
        if not self.drivers:
            raise MocapError(
                f"nothing in {character.rig.title} matches {source.rig.title}: they have no legs, arms or "
                "joint names in common (--map pairs their joints)"
            )
        top = min(self.drivers, key=lambda node: (node < main_root(character.rig.skeleton), node))
        character.parts["hips"], source.parts["hips"] = top, self.drivers[top].source
        own, other = (
            b.rig.reach[b.parts["hips"]] - b.rig.lengths[b.parts["hips"]] for b in (character, source)
        )
        self.scale = float(own / other) if own and other else 1.0

    def described(self) -> Match:
        source, character = self.source.rig, self.character.rig
        pairs = [
            Pair(source.skeleton.names[driver.source], character.skeleton.names[node], driver.part)
            for node, driver in self.drivers.items()
        ]
        for row in self._rows:
            if row.source is None and row.character is not None:
                pairs.append(Pair(None, character.skeleton.names[row.character]))
            elif row.character is None and row.source is not None:
                pairs.append(Pair(source.skeleton.names[row.source], None))
        ways = {"shape" if part in f.by_shape else "names" for f in self._found for part in f.limbs}
        driving = [node for driver in self.drivers.values() for node in (driver.source, driver.other)]
        return Match(
            tuple(pairs),
            self.scale,
            "same skeleton" if self.twins else " and ".join(sorted(ways)) or "names",
            _others(source, driving),
            _others(character, self.drivers),
        )


def _find(rig: Rig) -> _Found:
    limbs, by_shape = find_limbs(rig)
    if "left thigh" not in by_shape and is_mirrored(rig, limbs):
        notice(f"{rig.title} has its left and right as in a mirror, so its sides are swapped")
        other = dict(zip(SIDES, SIDES[::-1], strict=True))
        limbs = {f"{other[part.split()[0]]} {part.split(' ', 1)[1]}": node for part, node in limbs.items()}
    return _Found(rig, limbs, by_shape)


def _node(rig: Rig, name: str | None) -> int | None:
    return None if name is None else rig.skeleton.index(name)


def _corrected(found: Parts, given: Sequence[tuple[str, int | None]]) -> Parts:
    parts = dict(found)
    for part, node in given:
        if part in HANGS_FROM and node is not None:
            parts = {name: each for name, each in parts.items() if each != node} | {part: node}
    return parts


def _upwards(part: str) -> list[str]:
    return [part, *_upwards(HANGS_FROM[part])] if part else []


def _along(body: Anatomy, run: list[int], part: str) -> np.ndarray:
    """The middle of each bone of a run, from 0 at the part before it to 1 at the middle of its last."""
    rig = body.rig
    lengths = [rig.distance(a, b) for a, b in itertools.pairwise(run)]
    arms = body.both("upper arm") if part == "chest" else []
    top = np.linalg.norm(rig.positions[arms].mean(axis=0) - rig.positions[run[-1]]) if arms else 0.0
    bones = np.array([*lengths, top]) + 1e-6 * body.size
    before = rig.distance(body.parts[body.above(part)], run[0]) / 2 if part == "chest" else 0.0
    middles = before + np.cumsum(bones) - bones / 2
    return middles / middles[-1]


def _others(rig: Rig, nodes: Iterable[int]) -> tuple[str, ...]:
    taken = set(nodes)
    return tuple(name for n, name in enumerate(rig.skeleton.names) if n not in taken and not rig.is_tip(n))
