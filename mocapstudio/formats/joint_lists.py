"""Joint names, and lists of them, as people type them."""

import fnmatch
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

from mocapstudio.model.joint_names import own_name
from mocapstudio.model.marker_angles import MarkerAngle
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, near_match, quoted

_QUOTES = "\"'“”‘’"
_WILDCARD = re.compile(r"[*?]|\[.+\]")


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class JointFinder:
    """Finds nodes by name. Case, spacing and a prefix like `mixamorig:` matter only between look-alikes."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._names = skeleton.names
        self._exact = {name: node for node, name in enumerate(skeleton.names)}
        self._alike: dict[str, list[int]] = defaultdict(list)
        self._unprefixed: dict[str, list[int]] = defaultdict(list)
        for name, node in self._exact.items():
            self._alike[_folded(name)].append(node)
            if own_name(name) != name:
                self._unprefixed[_folded(own_name(name))].append(node)

    def _candidates(self, name: str) -> list[int]:
        if name in self._exact:
            return [self._exact[name]]
        return self._alike.get(folded := _folded(name)) or self._unprefixed.get(folded, [])

    def find(self, name: str) -> int | None:
        nodes = self._candidates(name)
        return nodes[0] if len(nodes) == 1 else None

    def matching(self, pattern: str) -> list[int]:
        """The nodes that a pattern with *, ? or [LR] fits, with or without their prefix, in file order."""
        if not _WILDCARD.search(pattern):
            return []
        named = (self._alike, self._unprefixed)
        return sorted({n for by in named for name in fnmatch.filter(by, _folded(pattern)) for n in by[name]})

    def why_not(self, name: str) -> str:
        if nodes := self._candidates(name):
            return f"{quoted(name)} could be {' or '.join(quoted(self._names[node]) for node in nodes[:3])}"
        if _WILDCARD.search(name):
            return f"no joint matches {quoted(name)}{near_match(name.strip('*?')[:100], self._names)}"
        return f"there is no joint {quoted(name)}{near_match(name[:100], self._names)}"


def choose_nodes(skeleton: Skeleton, joints: str | Iterable[str]) -> list[int]:
    """The nodes of 'all', 'ends' or 'NAME,Left*', each once. A name may itself hold commas, spaces or *."""
    return list(dict.fromkeys(_nodes_as_listed(skeleton, joints)))


def choose_marker_angles(
    skeleton: Skeleton, typed: Mapping[str, str | Iterable[str]] | str | Iterable[str]
) -> tuple[MarkerAngle, ...]:
    """From points by name, or from texts such as 'knee=HIP,KNEE,ANKLE; ankle=KNEE,ANKLE,TOE'."""
    if isinstance(typed, Mapping):
        pairs = list(typed.items())
    else:
        texts = [typed] if isinstance(typed, str) else typed
        parts = (part for text in texts for part in re.split(r"[;\n](?=[^;\n]*=)", text) if part.strip())
        pairs = [part.partition("=")[::2] for part in parts]
    angles: dict[str, MarkerAngle] = {}
    for name, points in pairs or [("", "")]:
        if not (name := name.strip()) or (isinstance(points, str) and not points.strip()):
            raise UsageError("an angle is a name and its points, such as knee=HIP,KNEE,ANKLE")
        if name in angles:
            raise UsageError(f"two angles are called {quoted(name)}")
        nodes = tuple(_nodes_as_listed(skeleton, points))
        if len(nodes) not in (3, 6):
            raise UsageError(f"the angle {quoted(name)} takes three points or six, not {len(nodes)}")
        if any(len(set(three)) < 3 for three in (nodes[:3], nodes[-3:])):
            raise UsageError(f"the angle {quoted(name)} has the same point twice among three")
        angles[name] = MarkerAngle(name, skeleton.joints[nodes[1]].id, points=nodes)
    return tuple(angles.values())


def _nodes_as_listed(skeleton: Skeleton, joints: str | Iterable[str]) -> list[int]:
    finder = JointFinder(skeleton)

    def named(text: str) -> list[int] | None:
        name = text.strip().strip(_QUOTES)
        groups = {"all": list(range(len(skeleton))), "ends": skeleton.tips.tolist()}
        if name.lower() in groups and name not in skeleton.names:
            return groups[name.lower()]
        node = next((node for node in map(finder.find, (text.strip(), name)) if node is not None), None)
        return (finder.matching(name) or None) if node is None else [node]

    def split(text: str, separator: str, finer: bool) -> list[int]:
        """Takes the longest run of pieces that is a name, again and again."""
        pieces, found = re.split(f"({separator})", text), []
        longest = 2 * max(len(re.findall(separator, name)) for name in skeleton.names) + 1
        while pieces:
            runs = ((size, named("".join(pieces[:size]))) for size in range(longest, 0, -2))
            size, nodes = next(((size, nodes) for size, nodes in runs if nodes is not None), (1, None))
            if nodes is None and pieces[0].strip():
                if not finer:
                    raise UsageError(finder.why_not(text.strip().strip(_QUOTES)))
                nodes = split(pieces[0].strip(), r"\s+", finer=False)
            found += nodes or []
            del pieces[: size + 1]
        return found

    texts = [joints] if isinstance(joints, str) else map(str, joints)
    nodes = [node for text in texts for node in split(text, r"[,;\n]", finer=True)]
    if not nodes:
        raise UsageError("no joint is named; give all, ends, or names with commas between them")
    return nodes
