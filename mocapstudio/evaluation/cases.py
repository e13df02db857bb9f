"""What `compare` and `evaluate` share: joints as people type them, and the command that shows a case."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from mocapstudio.comparison.options import ScoreOptions
from mocapstudio.document.capture import Reading
from mocapstudio.formats.joint_lists import choose_nodes
from mocapstudio.interpolation.choices import Choice
from mocapstudio.interpolation.plugin_loading import file_of
from mocapstudio.model.skeleton import Skeleton


def with_exact_names(scoring: ScoreOptions, skeleton: Skeleton) -> ScoreOptions:
    def names(typed: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return tuple(skeleton.names[node] for node in choose_nodes(skeleton, typed)) if typed else None

    return structs.replace(scoring, joints=names(scoring.joints), feet=names(scoring.feet))


def method_flags(choice: Choice) -> dict[str, object]:
    file = file_of(choice.method.name)
    choice = choice.reading({name: file.absolute() for name, file in choice.files.items()})
    return {"methods": choice.label, "plugin": file and file.path}


def studio_command(file: Path, reading: Reading, flags: dict[str, object]) -> str:
    """A line for this system's shell that works from any folder. Flags that are None are left out."""
    words = ["mocapstudio", "studio", str(file.absolute())]
    changed = {
        name.replace("_", "-"): True if name == "loop" else value
        for name, value in structs.asdict(reading).items()
        if value != getattr(Reading(), name)
    }
    for name, value in (flags | changed).items():
        if value is not None:
            words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    return _joined(words)


def _joined(words: Iterable[str]) -> str:
    if os.name == "nt":  # cmd reads & and | inside a word unless it is quoted
        return " ".join(w if shlex.quote(w) == w else f'"{w}"' for w in words)
    return shlex.join(words)
