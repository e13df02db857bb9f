"""Putting other clips on the stage."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.files.changes import free_label, read_second_clip
from mocapstudio.formats.table import readable
from mocapstudio.problems import notice
from mocapstudio.studio.files import Files


def change(document: Document, name: str, **changes: Any) -> Document:
    seconds = (
        replace(each, **changes) if each.name == name else each for each in document.sources(SecondClip)
    )
    return document.with_sources(SecondClip, seconds)


def ask_to_add(files: Files) -> None:
    files.reading = Reading()
    formats = readable(clips_only=True)
    files.ask("Add a second clip", formats, lambda path: add(files, path, files.reading), options="reading")


def add(files: Files, path: Path, reading: Reading) -> None:
    studio, asked_of = files.studio, files.studio.document

    def take(second: SecondClip) -> None:
        document = studio.document
        seconds = [*document.sources(SecondClip), replace(second, name=free_label(document, path.stem))]
        studio.edit("Add a second clip", document.with_sources(SecondClip, seconds))
        notice(f"Added {path.name}")

    studio.tasks.start(
        "layer", f"Reading {path.name}", lambda _: read_second_clip(asked_of, path, reading), take
    )
