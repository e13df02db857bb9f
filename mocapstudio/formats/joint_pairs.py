"""Tables of joints in pairs: a map from a clip's to a character's, and a list of new names."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from mocapstudio.formats import tables
from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.formats.joint_lists import JointFinder
from mocapstudio.formats.json_text import checked, parse_json
from mocapstudio.formats.names import as_text, from_text
from mocapstudio.model.matches import Match, Pair
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import MocapError, counted, near_match, printable, quoted, warn

Table = PathLike | Sequence[Sequence[str]]  # a file, or its rows

NONE = "-"
_NOTHING = {"", NONE, "–", "—", "none"}
_ARROW = re.compile(r"(?<=\S)(?:\s*(?:-+>|=>?|→)\s*|:\s+)")
_HEADINGS = (  # words in the heading of each column
    {"source", "clip", "from", "old", "original", "motion", "src", "mocap"},
    {"target", "character", "to", "new", "destination", "dst", "rig"},
    {"part", "role"},
)
_PLAIN_HEADINGS = {"joint", "bone", "name"}
_NAMED_IN_A_NOTE = 12


class _Row(NamedTuple):
    where: str  # to start a message with
    cells: list[str]


class _Header(NamedTuple):
    mark: str  # between cells
    columns: list[int]  # of the first name, the second, and any part


def read_map(table: Table, source: Skeleton, character: Skeleton, parts: Collection[str]) -> list[Pair]:
    """Each row has a joint of the clip, one of the character, and perhaps one of `parts`."""
    finders, pairs, taken = (JointFinder(source), JointFinder(character)), [], dict[str, str | None]()
    for where, cells in _rows(table, finders, "--map"):
        nodes = [finder.find(cell) for finder, cell in zip(finders, cells, strict=False)]
        for side, (finder, cell) in enumerate(zip(finders, cells, strict=False)):
            if nodes[side] is None and cell.casefold() not in _NOTHING:
                is_swapped = all(f.find(c) is not None for f, c in zip(finders[::-1], cells, strict=False))
                cause = f"in the {('clip', 'character')[side]}, {finder.why_not(cell)}"
                raise MocapError(
                    where + ("put the clip's joint first, and then the character's" if is_swapped else cause)
                )
        own, other = (
            None if n is None else s.names[n] for n, s in zip(nodes, (source, character), strict=True)
        )
        part = " ".join(" ".join(cells[2:]).partition("#")[0].replace("_", " ").casefold().split())
        if part and part not in parts:
            warn(f"{where}{quoted(part)} is not a part of the body{near_match(part, parts)}, and is ignored")
        if other is not None and taken.setdefault(other, own) != own:
            raise MocapError(f"{where}{quoted(other)} is already paired with {quoted(taken[other] or NONE)}")
        pairs += [Pair(own, other, part if part in parts else "")] * bool(own or other)
    return pairs


def read_renaming(table: Table, skeleton: Skeleton) -> list[str]:
    """Every node's name, from rows of an old name and a new one. An end site's follows its joint's."""
    finder, names, places = JointFinder(skeleton), list(skeleton.names), dict[int, str]()
    for where, (old, new, *_more) in _rows(table, (finder,), "--rename"):
        if (node := finder.find(old)) is None:
            raise MocapError(where + finder.why_not(old))
        if new in ("", NONE):
            continue
        if node in places and names[node] != new:
            raise MocapError(f"{where}{quoted(old)} is already renamed to {quoted(names[node])}")
        if printable(new) != new or {"{", "}"} & set(new):
            raise MocapError(f"{where}a name cannot have braces or control characters, as {quoted(new)} has")
        names[node], places[node] = new, where
    for node, joint in enumerate(skeleton.joints):
        if (
            joint.is_end_site
            and node not in places
            and joint.name.startswith(old := skeleton.names[joint.parent])
        ):
            names[node] = names[joint.parent] + joint.name.removeprefix(old)
    first: dict[str, int] = {}
    for node, name in enumerate(names):
        if (other := first.setdefault(name, node)) != node:
            both = " and ".join(quoted(skeleton.names[each]) for each in (other, node))
            where = places.get(node) or places.get(other, "")
            raise MocapError(f"{where}{both} would both be named {quoted(name)}")
    return names


def _rows(table: Table, finders: Sequence[JointFinder], flag: str) -> Iterator[_Row]:
    """With two cells or more, and without titles, headings and comments."""
    if isinstance(table, list | tuple):
        yield from (_Row(f"{flag}: ", list(cells)) for cells in table)
        return
    assert not isinstance(table, Sequence) or isinstance(table, str)
    lines = list(tables.read_lines(table))
    if lines and lines[0][1].lstrip().startswith("{"):
        entries = checked(
            parse_json(read_bytes(table, tables.MAX_BYTES), table), dict[str, str | None], table, "table"
        )
        yield from (_Row(located(table, None, ""), [old, new or NONE]) for old, new in entries.items())
        return
    header: _Header | None = None
    has_rows, skipped = False, list[_Row]()
    for number, line in lines:
        where, (cells, known) = located(table, number, ""), _split(line, finders)
        if header and header.mark in line:
            whole = [from_text(cell) for cell in tables.split_cells(line, header.mark)]
            cells = [(*whole, "")[min(column, len(whole))] for column in header.columns]
        is_comment = tables.is_comment(line) or line.lstrip('" \t').startswith("//")
        if not any(cells) or (is_comment and not _is_joint(cells[0], finders)):
            continue
        for cell in cells[:2]:
            if tables.is_error(cell) and not _is_joint(cell, finders):
                raise MocapError(f"{where}the cell {quoted(cell)} is a spreadsheet's error, not a name")
        if not (header or has_rows or known):
            header = _header(line)
            skipped = [] if header else [*skipped, _Row(where, cells)]  # above a heading is a title
            continue
        if len(cells) < 2:
            raise MocapError(f"{where}{quoted(line.strip())} is not a pair of names")
        for above, title in (row for row in skipped if len(row.cells) > 1):
            warn(f"{above}{finders[0].why_not(title[0])}, so this line is taken for a title")
        has_rows, skipped = True, []
        yield _Row(where, cells)
    if skipped:
        raise MocapError(skipped[0].where + finders[0].why_not(skipped[0].cells[0]))
    if not has_rows:
        raise MocapError(located(table, None, "there are no pairs of joints in it"))


def _header(line: str) -> _Header | None:
    mark = next((mark for mark in tables.SEPARATORS[:-1] if mark in line), tables.SPACES)
    cells = [set(tables.heading(cell).split()) for cell in tables.split_cells(line, mark)]
    places = [next((n for n, words in enumerate(cells) if words & known), None) for known in _HEADINGS]
    if places[0] is None or places[1] is None or places[0] == places[1]:
        if len(cells) < 2 or mark == tables.SPACES or not cells[0] & (_HEADINGS[0] | _PLAIN_HEADINGS):
            return None
        places = [0, 1]
    # Names may have spaces, so rows that are split by those are each worked out alone.
    return _Header("\n" if mark == tables.SPACES else mark, [place for place in places if place is not None])


def _is_joint(cell: str, finders: Sequence[JointFinder]) -> bool:
    return any(finder.find(cell) is not None for finder in finders)


def _split(line: str, finders: Sequence[JointFinder]) -> tuple[list[str], int]:
    """The cells of whichever reading names the most joints, and how many that is."""
    texts = [(line, mark) for mark in tables.SEPARATORS[:-1] if mark in line]
    texts += [
        (re.sub(r"\s{2,}", "\t", _ARROW.sub("\t", line.strip(), count=1)), "\t"),
        (_ARROW.sub(" ", line, count=1), " "),
        (line, " "),
    ]
    best: tuple[tuple[int, bool], list[str]] = (-1, False), []
    for text, mark in texts:
        cells = [from_text(cell) for cell in tables.split_cells(text, mark)]
        while len(cells) > 2 and not cells[0] and _is_joint(cells[1], finders[:1]) and cells[2]:
            cells = cells[1:]  # a table that starts in a later column
        if mark == " " and len(finders) == 1:  # a new name may have spaces
            cells = [cells[0], " ".join(cells[1:]).partition(" #")[0]][: len(cells)]
        known = sum(_is_joint(cell, finders) for cell in cells[: len(finders)])
        if (score := (known, len(cells) > 1)) > best[0]:
            best = score, cells
    return best[1], best[0][0]


def match_lines(match: Match, source: str) -> list[str]:
    """A table for a person, which `read_map` reads too."""
    rows = [(_cell(pair.source), _cell(pair.character), pair.part) for pair in match.pairs]
    rows.insert(0, ("# clip", "character", "part"))
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    lines = [
        f"# {source} onto {match.character.name if match.character else 'the character'}, {described(match)}"
    ]
    lines += [f"{own:{widths[0]}}  {other:{widths[1]}}  {part}".rstrip() for own, other, part in rows]
    for names, what in (
        (match.unused, "Not used from the clip"),
        (match.still, "Not driven in the character"),
    ):
        more = f" and {len(names) - _NAMED_IN_A_NOTE:,} more" if names[_NAMED_IN_A_NOTE:] else ""
        lines += [f"# {what}: {', '.join(names[:_NAMED_IN_A_NOTE])}{more}"] * bool(names)
    return [printable(line) for line in lines]


def described(match: Match) -> str:
    joints = counted(sum(bool(pair.source and pair.character) for pair in match.pairs), "joint")
    how = "as one skeleton" if match.found_by == "same skeleton" else f"by {match.found_by}"
    return f"{joints} matched {how}, lengths × {match.scale:.4g}"


def _cell(name: str | None) -> str:
    if name is None:
        return NONE
    name = as_text(name)
    return name if re.fullmatch(r"[\w.:#]+(-[\w.]+)*", name) else '"' + name.replace('"', '""') + '"'
