"""Reading the HIERARCHY section into a skeleton, with a stack and not by recursion."""

import re
from dataclasses import dataclass
from functools import lru_cache

from mocapstudio.formats.bvh.source import Source, to_number
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel
from mocapstudio.model.skeleton import Joint, Skeleton, Vector
from mocapstudio.problems import counted, near_match, notice, quoted, warn

MAX_JOINTS = 4096  # and as many end sites

_CHANNELS = {channel.lower().encode(): channel for channel in (*POSITIONS, *ROTATIONS, *SCALES)}
_KEYWORDS = ("ROOT", "JOINT", "End Site", "OFFSET", "CHANNELS", "MOTION")
_TITLE_BYTES = 1 << 20
# A title may mention a hierarchy; the real one is followed by ROOT.
_LINE_START = rb"(?:^|(?<=[\r\n])|(?<=^\xef\xbb\xbf))[ \t]*+"
_OPENINGS = (
    re.compile(_LINE_START + rb"HIERARCHY:?(?=(?:\s|\xc2\xa0|(?:#|//)[^\r\n]*)++ROOT\b)", re.I),
    re.compile(_LINE_START + rb"HIERARCHY\b:?", re.I),
    re.compile(_LINE_START + rb"(?=ROOT\b[^\r\n{]{0,4096}+\s*+\{)", re.I),
)
# A name may contain braces. The one that opens the joint ends the line or is followed by a keyword.
_OPENING_BRACE = re.compile(rb"\{(?:\s|\xc2\xa0)*+(?:$|#|//|(?:OFFSET|CHANNELS|JOINT|END)\b)", re.I)
_CHANNEL = re.compile(rb"[XYZ](?:position|rotation|scale)(?=[\s{}]|\xc2\xa0|\Z)", re.I)
# A node as nearly every program spells it, with the braces that close after it.
_USUAL_NODE = re.compile(
    rb"\s*+(?:(ROOT|JOINT)[ \t]++([\w:.|-]{1,200}+)|End Site)[ \t]*+[\r\n]\s*+\{\s++OFFSET"
    + rb"[ \t]++(-?+\d{1,20}+(?:\.\d{0,40}+)?+(?:[eE][+-]?+0?\d\d?)?+)" * 3
    + rb"(?:\s++CHANNELS([^\r\n{}]{1,200}+))?+(?=\s)([\s}]*+)"
)
_BEFORE_FUSED_MINUS = re.compile(r"(?<=[\d.])(?=-)")
_MOTION = re.compile(rb"MOTION\b:?|(?=FRAMES?\b)", re.I)


@dataclass
class _Node:
    name: str
    parent: int
    position: int  # in the file, for messages
    is_end_site: bool
    offset: Vector | None = None
    channels: tuple[Channel, ...] | None = None
    has_long_offset: bool = False

    @property
    def described(self) -> str:
        return "an End Site" if self.is_end_site else f"joint {quoted(self.name)}"


def read_hierarchy(source: Source) -> Skeleton:
    """Leaves the cursor after MOTION, or at the end of a file that has none."""
    _find_opening(source)
    start = source.word_start, source.cursor
    if not (nodes := _usual_nodes(source)):
        source.word_start, source.cursor = start
        nodes = _nodes_word_by_word(source)
    return _skeleton(source, nodes)


def _usual_nodes(source: Source) -> list[_Node]:
    """A node at a step. Empty if anything is unusual or wrong, which is for the slower reader to judge."""
    nodes: list[_Node] = []
    stack = [-1]
    while len(nodes) < MAX_JOINTS and (found := _USUAL_NODE.match(source.content, source.cursor)):
        keyword, name, x, y, z, listed, closing = found.groups(b"")
        channels, closed, is_end_site = _usual_channels(listed), closing.count(b"}"), not keyword
        is_misplaced = (keyword == b"ROOT") != (len(stack) == 1) or closed > len(stack)
        if channels is None or is_misplaced or (is_end_site and (channels or not closed)):
            return []
        offset = float(x), float(y), float(z)
        nodes.append(_Node(name.decode(), stack[-1], found.start(1), is_end_site, offset, channels))
        stack.append(len(nodes) - 1)
        del stack[len(stack) - closed :]
        source.cursor = found.end()
    return nodes if len(stack) == 1 and source.match(_MOTION) else []


@lru_cache(maxsize=64)
def _usual_channels(listed: bytes) -> tuple[Channel, ...] | None:
    """From what follows CHANNELS, if that is a count and so many different channels."""
    count, *words = listed.lower().split() or [b"" if listed else b"0"]
    channels = tuple(_CHANNELS[word] for word in dict.fromkeys(words) if word in _CHANNELS)
    is_usual = len(channels) == len(words) and count == b"%d" % len(words) and not listed[:1].strip()
    return channels if is_usual else None


def _nodes_word_by_word(source: Source) -> list[_Node]:
    nodes: list[_Node] = []
    stack: list[int] = []
    counts = {"joint": 0, "end site": 0}
    while not source.match(_MOTION) and (word := source.word()):
        keyword, node = word.upper(), nodes[stack[-1]] if stack else None
        if keyword in ("ROOT", "JOINT", "END", "ENDSITE", "END_SITE"):
            opened = _open_node(source, keyword, node, stack[-1] if stack else -1, bool(nodes))
            kind = "end site" if opened.is_end_site else "joint"
            counts[kind] += 1
            if counts[kind] > MAX_JOINTS:
                raise source.error_here(
                    f"the skeleton has more than the limit of {counted(MAX_JOINTS, kind)}"
                )
            stack.append(len(nodes))
            nodes.append(opened)
        elif node is None:
            cause = "the braces are unbalanced: this '}' closes nothing" if word == "}" else None
            expected = f"expected {'MOTION' if nodes else 'ROOT'}, not {quoted(word)}"
            raise source.error_here(cause or expected + near_match(word, _KEYWORDS))
        elif keyword == "OFFSET":
            _read_offset(source, node)
        elif keyword == "CHANNELS":
            _read_channels(source, node)
        elif word == "}":
            if node.offset is None:
                raise source.error(f"{node.described} has no OFFSET", node.position)
            stack.pop()
        elif word == "{":
            raise source.error_here("the braces are unbalanced: this '{' follows no joint's name")
        else:
            raise source.error_here(
                f"unexpected {quoted(word)} in {node.described}{near_match(word, _KEYWORDS)}"
            )
    if stack:
        node = nodes[stack[-1]]
        raise source.error_here(
            f"the braces are unbalanced: {node.described}, from line {source.line_at(node.position)}, "
            "is never closed"
        )
    if not nodes:
        raise source.error_here("the hierarchy has no ROOT")
    return nodes


def _find_opening(source: Source) -> None:
    if error := source.not_bvh():
        raise error
    for pattern in _OPENINGS:
        if found := pattern.search(source.content, 0, _TITLE_BYTES):
            source.word_start, source.cursor = found.span()
            return
    source.word()
    raise source.error_here("this is not a whole BVH file: it has no HIERARCHY and no ROOT")


def _open_node(source: Source, keyword: str, inside: _Node | None, parent: int, has_root: bool) -> _Node:
    position, is_end_site = source.word_start, keyword.startswith("END")
    if keyword == "ROOT" and inside:
        raise source.error_here(f"the braces are unbalanced: a ROOT opens inside {inside.described}")
    if keyword != "ROOT" and not inside:
        cause = "the braces are unbalanced" if has_root else "the hierarchy has no ROOT"
        raise source.error_here(f"{cause}: this {'End Site' if is_end_site else 'JOINT'} is inside no joint")
    if inside and inside.is_end_site:
        raise source.error_here("the braces are unbalanced: an End Site cannot have children")
    name = _read_name(source)
    if not name and source.peek() not in ("{", "") and source.peek().upper() not in _KEYWORDS:
        source.word()  # the name is on a line of its own
        source.cursor = source.word_start
        name = _read_name(source)
    node = _Node("" if is_end_site else source.name(name), parent, position, is_end_site)
    if node.name.endswith("{"):
        raise source.error_here(f"the braces are unbalanced: {node.described} opens twice")
    if source.word() != "{":
        raise source.error_here(f"the braces are unbalanced: {node.described} has no opening brace")
    return node


def _read_name(source: Source) -> bytes:
    line = source.rest_of_line()
    brace = _OPENING_BRACE.search(line)
    name = line[: brace.start()] if brace else line
    if b"\0" in name:
        raise source.error_here("the file is damaged: this joint's name has a zero byte in it")
    source.cursor += len(name)
    return name.strip(b" \t\v\f")


def _read_offset(source: Source, node: _Node) -> None:
    if node.offset is not None:
        # Two joints run together repeat both lines, and it is the channels that make the rows unreadable.
        position, twice = source.word_start, "OFFSET"
        if [source.word().upper() for _ in range(4)][-1] == "CHANNELS" and node.channels is not None:
            position, twice = source.word_start, "CHANNELS"
        raise source.error(f"{node.described} has two {twice} lines", position)
    position = source.word_start
    values: list[float] = []
    while len(values) < 3 or (len(values) <= 6 and re.match(r"[+-]?[.,]?\d", source.peek())):
        for part in _BEFORE_FUSED_MINUS.split(word := source.word()):
            if (value := to_number(part)) is None:
                cause = f"the OFFSET of {node.described} needs three numbers, and {quoted(word)} is not one"
                raise source.error(cause, position)
            values.append(value)
    if len(values) not in (3, 6):
        raise source.error(f"the OFFSET of {node.described} has more than three numbers", position)
    if any(values[3:]):
        raise source.error(
            f"the OFFSET of {node.described} has six numbers; the last three may be a rest rotation, which "
            "BVH does not define (export the file again without it)",
            position,
        )
    node.offset, node.has_long_offset = (values[0], values[1], values[2]), len(values) > 3


def _read_channels(source: Source, node: _Node) -> None:
    position = source.word_start
    if node.channels is not None:
        raise source.error_here(f"{node.described} has two CHANNELS lines")
    if not re.fullmatch(r"0*\d", count := source.word(), re.ASCII):
        raise source.error_here(f"CHANNELS needs a count from 0 to 9, not {quoted(count)}")
    channels: list[Channel] = []
    while found := source.match(_CHANNEL):
        if (channel := _CHANNELS[found[0].lower()]) in channels:
            raise source.error_here(f"{node.described} lists {channel} twice")
        channels.append(channel)
    if len(channels) != int(count[-1]):
        word = source.word()
        if len(channels) < int(count[-1]) and word.upper() not in (*_KEYWORDS, "END", "}", ""):
            raise source.error_here(
                f"there is no channel {quoted(word)}{near_match(word, _CHANNELS.values())}"
            )
        raise source.error(
            f"{node.described} declares {count[-1]} channels but lists {len(channels)}", position
        )
    if channels and node.is_end_site:
        raise source.error("an End Site cannot have channels", position)
    node.channels = tuple(channels)


def _skeleton(source: Source, nodes: list[_Node]) -> Skeleton:
    taken = {node.name for node in nodes}
    last_number: dict[str, int] = {}

    def unused(name: str) -> str:
        candidate = name
        while candidate in taken:
            last_number[name] = last_number.get(name, 1) + 1
            candidate = f"{name}_{last_number[name]}"
        taken.add(candidate)
        return candidate

    joints: list[Joint] = []
    seen, renamed = {""}, []
    for index, node in enumerate(nodes):
        name = node.name
        if node.is_end_site:
            name = unused(f"{joints[node.parent].name}_End")
        elif name in seen:
            name = unused(name or "Joint")
            renamed.append((node, name))
        seen.add(name)
        assert node.offset is not None
        joints.append(Joint(index, name, node.parent, node.offset, node.channels or (), node.is_end_site))
    if renamed:
        node, name = renamed[0]
        fault = f"a second joint is named {quoted(node.name)}" if node.name else "a joint has no name"
        others = f" ({counted(len(renamed) - 1, 'more joint')} renamed alike)" if renamed[1:] else ""
        warn(source.message(f"{fault}, so it is called {quoted(name)}{others}", node.position))
    if long := next((node for node in nodes if node.has_long_offset), None):
        notice(source.message("three zeros follow the numbers of an OFFSET, and are left out", long.position))
    return Skeleton(tuple(joints))
