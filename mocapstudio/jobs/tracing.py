"""Exporting marker traces."""

from collections.abc import Iterable

from mocapstudio.formats.files import PathLike, output_suffix
from mocapstudio.formats.markers import read_markers
from mocapstudio.formats.trace_csv import write_trace_csv
from mocapstudio.interpolation.choices import ORIGINAL, choose_all, split_methods
from mocapstudio.interpolation.keying import DEFAULT_EVERY, KeyedMotion, choose_keys
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.markers import Marker, markers_on
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.traces import Traces
from mocapstudio.problems import UsageError, notice

TRACE_SUFFIXES = (".csv",)


def choose_nodes(skeleton: Skeleton, joints: str) -> list[int]:
    """The nodes of 'all', 'ends' or 'NAME,NAME', each once."""
    nodes: list[int] = []
    for name in [joints] if joints in skeleton.names else filter(None, map(str.strip, joints.split(","))):
        if name.lower() == "all" and name not in skeleton.names:
            nodes += range(len(skeleton))
        elif name.lower() == "ends" and name not in skeleton.names:
            nodes += skeleton.tips.tolist()
        else:
            nodes.append(skeleton.index(name))
    if not nodes:
        raise UsageError("no joint is named; give all, ends, or names with commas between them")
    return list(dict.fromkeys(nodes))


def choose_markers(
    skeleton: Skeleton, joints: str | None, marker_file: PathLike | None, encoding: str | None = None
) -> tuple[Marker, ...]:
    """The joints named and then the file's markers; with neither, the end sites."""
    from_file = () if marker_file is None else read_markers(marker_file, skeleton, encoding)
    if joints is None and from_file:
        return from_file
    return markers_on(skeleton, choose_nodes(skeleton, "ends" if joints is None else joints)) + from_file


def choose_motions(
    clip: Clip,
    methods: str | Iterable[str] | None,
    every: int | None = None,
    keys: Iterable[int] | None = None,
    start: int | None = None,
    end: int | None = None,
) -> dict[str, Motion]:
    """The motion of each method listed, `original` among them. With no methods and no keys, the original."""
    has_keys = every is not None or keys is not None
    if methods is None and has_keys:
        notice(f"the keys are joined by {DEFAULT_METHOD} (--methods chooses others)")
    texts = [DEFAULT_METHOD if has_keys else ORIGINAL] if methods is None else split_methods(methods)
    motions: dict[str, Motion] = {}
    keying = None
    for text in texts:
        if text.lower() == ORIGINAL:
            motions[ORIGINAL] = clip
            continue
        for choice in choose_all([text]):
            if keying is None and not has_keys:
                notice(f"every {DEFAULT_EVERY}th frame is a key (--every or --keys chooses others)")
            keying = keying or choose_keys(clip, every, keys, start, end)
            motions[choice.label] = KeyedMotion(clip, keying.keys, choice)
    return motions


def export_traces(traces: Traces, path: PathLike) -> None:
    output_suffix(path, TRACE_SUFFIXES)
    write_trace_csv(traces, path)
