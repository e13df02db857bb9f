"""`mocapstudio info`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mocapstudio.cli import console, options
from mocapstudio.problems import counted, printable

if TYPE_CHECKING:
    from mocapstudio.model.skeleton import Joint, Skeleton

_DEEPEST_INDENT = 40


def info(
    file: options.File,
    unit: options.Unit = None,
    fps: options.Fps = None,
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
    as_json: options.Json = False,
) -> None:
    """Show a clip's joint tree, frames, rate and size, and what in it would spoil an analysis."""
    from mocapstudio.files.opening import unit_of
    from mocapstudio.model.units import CENTIMETRES
    from mocapstudio.verbs.info import describe, fault_lines

    clip = options.load_clip(file, fps, positions, encoding, repair)
    unit = unit or unit_of(file)
    facts = describe(clip, unit)
    if as_json:
        console.show_json(facts)
        return
    motion = "none"
    if clip.frame_count:
        motion = f"{counted(clip.frame_count, 'frame')} at {facts['fps']:.5g} fps, {facts['duration']:.2f} s"
    size = " × ".join(f"{length:.4g}" for length in facts["size"])
    print(
        f"{printable(file.name)}\n"
        f"  motion    {motion}\n"
        f"  skeleton  {counted(facts['joints'], 'joint')}, {counted(facts['end_sites'], 'end site')}, "
        f"{counted(facts['channels'], 'channel')}\n"
        f"  size      {size} {'cm' if unit else 'file units'} at rest (X × Y × Z)\n"
        f"  guessed   unit {facts['guessed_unit']} ({CENTIMETRES[facts['guessed_unit']]:g} cm, if this is an "
        f"adult), {facts['guessed_up_axis']} up\n"
    )
    print("\n".join(_tree_lines(clip.skeleton)))
    # Last, so that a long tree does not scroll it away.
    print("\nChecks (--json lists every finding)")
    for check, findings in fault_lines(facts).items():
        for line, finding in enumerate(findings):
            print(f"  {'' if line else check:<20}{printable(finding)}")


def _tree_lines(skeleton: "Skeleton") -> Iterator[str]:
    indents = {-1: ""}
    for node in skeleton.depth_first():
        joint = skeleton.joints[node]
        indent = indents[joint.parent]
        is_last = joint.parent < 0 or skeleton.children[joint.parent][-1] == node
        branch = "" if joint.parent < 0 else "└─ " if is_last else "├─ "
        deeper = "" if joint.parent < 0 else "   " if is_last else "│  "
        indents[node] = (indent + deeper)[: 3 * _DEEPEST_INDENT]
        yield f"{indent}{branch}{printable(joint.name)}  {_channel_summary(joint)}".rstrip()


def _channel_summary(joint: "Joint") -> str:
    """Such as '(position XYZ, rotation ZXY)'."""
    axes: dict[str, str] = {}
    for channel in joint.channels:
        letter, kind = (channel[0], channel[1:]) if channel.axis >= 0 else ("", str(channel))
        axes[kind] = axes.get(kind, "") + letter
    return f"({', '.join(f'{kind} {letters}'.strip() for kind, letters in axes.items())})" if axes else ""
