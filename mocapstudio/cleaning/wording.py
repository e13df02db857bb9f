"""What was changed, in words, for the command line and the window alike."""

from mocapstudio.cleaning.steps import Change, Cleaned, Step
from mocapstudio.problems import counted

_NAMED = 3


def frames_in_words(start: int, end: int) -> str:
    return f"frame {start}" if start == end else f"frames {start} to {end}"


def change_cells(change: Change, centimetres: float | None) -> tuple[str, str, str, str]:
    """Its step, joint, frames and size. `centimetres` are those in a file unit, where known."""
    frames = frames_in_words(change.start, change.end).partition(" ")[2]
    return change.step, change.joint, frames, _size(change, centimetres)


def _size(change: Change, centimetres: float | None) -> str:
    if change.size is None:
        return "filled"
    if change.part == "position":
        return f"{change.size * centimetres:.3g} cm" if centimetres else f"{change.size:.3g} units"
    return f"{change.size:.3g}°" if change.part == "rotation" else f"{change.size:.3g} in scale"


def step_lines(done: Cleaned, centimetres: float | None) -> dict[str, str]:
    """A line for each step that was asked for, and for what could not be repaired."""

    def extent(step: Step) -> str:
        if not (changes := [change for change in done.changes if change.step == step]):
            return "nothing changed"
        part = (
            "rotation"
            if step != "floor" and any(it.part == "rotation" for it in changes)
            else changes[0].part
        )
        worst = max((it for it in changes if it.part == part), key=lambda it: it.size or 0.0)
        noun = "marker" if done.source.skeleton.is_marker_set else "joint"
        joints, size = counted(len({it.joint for it in changes}), noun), _size(worst, centimetres)
        if step == "floor":
            return f"moved by {size}"
        return f"{joints} changed, by up to {size} ({worst.joint}, frame {worst.frame})"

    steps, lines = done.steps, {}
    if steps.clean:
        glitches, gaps = (sum(it.step == step for it in done.changes) for step in ("glitch", "gap"))
        lines["glitches"] = f"{glitches:,} repaired" if glitches else "none found"
        if gaps or done.source.skeleton.is_marker_set:
            lines["gaps"] = f"{gaps:,} filled" if gaps or done.gaps_left else "none found"
    if lost := [frames_in_words(*run) for run in done.dropouts]:
        lines["dropouts"] = f"every joint bridged on {_first_few(lost)}"
    if jumps := [f"{it.joint} on frame {it.frame}" for it in done.jumps_left]:
        lines["jumps left"] = _first_few(jumps)
    if unfilled := [f"{it.marker} on {frames_in_words(it.start, it.end)}" for it in done.gaps_left]:
        lines["gaps left"] = _first_few(unfilled)
    if done.cutoff:
        lines["filter"] = f"{done.cutoff:g} Hz{' (auto)' * (steps.filter == 'auto')}; {extent('filter')}"
    if steps.lock_feet:
        lines["lock feet"] = extent("lock feet")
    if steps.in_place:
        lines["in place"] = extent("in place")
    if cycle := done.cycle:
        seconds = (cycle[1] - cycle[0]) * done.clip.frame_time
        lines["loop"] = f"{frames_in_words(*cycle)}, {seconds:.2f} s; {extent('loop')}"
    if steps.floor is not None:
        lines["floor"] = f"at {steps.floor:g}; {extent('floor')}"
    return lines


def _first_few(texts: list[str]) -> str:
    return ", ".join(texts[:_NAMED]) + f" and {len(texts) - _NAMED:,} more" * (len(texts) > _NAMED)
