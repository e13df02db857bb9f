"""Putting the open clip onto a character, or giving it another rest pose or names, in the background."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from mocapstudio.document.capture import Capture, Reading, read_capture
from mocapstudio.document.document import Document
from mocapstudio.document.viewing import Camera
from mocapstudio.files.outputs import check_outputs
from mocapstudio.formats.files import replacing
from mocapstudio.formats.joint_pairs import described, match_lines
from mocapstudio.formats.table import readable
from mocapstudio.model.matches import Match, Pair
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.problems import MocapError, counted, notice, reworded
from mocapstudio.props.editing import set_parent
from mocapstudio.studio.files import Files

_TABLES = dict.fromkeys((".txt", ".csv", ".tsv", ".json"), "Pairs of names")
_FILES = {
    "onto": ("Choose a character", readable(clips_only=True)),
    "map": ("Choose a map", _TABLES),
    "rename": ("Choose new names", _TABLES),
}
_TITLES = {"onto": "the character", "map": "the match", "rename": "the names", "rest_frame": "the rest pose"}
_CONTROLS = {"map": "a map", "onto": "a character", "rest-frame": "a rest frame", "rename": "a renaming"}


class Rigger:
    """What was asked for stays while it fails, so that a map can be added to a character that needs one."""

    def __init__(self, files: Files) -> None:
        self._files, self._studio = files, files.studio
        self._asked: tuple[Capture, Reading] | None = None  # and what it was asked of
        self._problem = ""

    @property
    def _is_pending(self) -> bool:
        return bool(self._asked and self._asked[0] is self._studio.document.capture)

    @property
    def reading(self) -> Reading:
        capture = self._studio.document.capture
        return (
            self._asked[1] if self._asked and self._is_pending else capture.reading if capture else Reading()
        )

    @property
    def problem(self) -> str:
        return self._problem if self._is_pending else ""

    @property
    def match(self) -> Match | None:
        capture = self._studio.document.capture
        return capture.clip.origin.match if capture and not self.problem else None

    def give_up(self) -> None:
        """Forget what could not be done."""
        self._asked = None if self.problem else self._asked

    def ask_for(self, name: str) -> None:
        self._files.ask(*_FILES[name], lambda path: self.change(**{name: path}), verb="Use")

    def pair(self, character: str, source: str | None) -> None:
        """Drive one of the character's joints by another of the clip's, or by none."""
        if match := self.match:
            part = next((pair.part for pair in match.pairs if pair.character == character), "")
            rows = match.pairs if isinstance(self.reading.map, str) else self.reading.map or ()
            kept = [row for row in rows if row[1] != character]
            self.change(map=[*kept, Pair(source, character, part if source else "")])

    def change(self, **changes: Any) -> None:
        """One edit, once it is worked out. It takes the place of any that is under way."""
        studio = self._studio
        if (capture := studio.document.capture) is None:
            raise MocapError("only captured motion can be put onto a character; open a clip")
        title = f"Change {_TITLES[next(iter(changes))]}"
        if "onto" in changes:  # these were for the character as it was
            changes |= {"map": None, "up": None}
        reading = structs.replace(self.reading, **changes)

        def work(_: object) -> Capture | str:
            try:
                made = read_capture(capture.path, reading)
            except MocapError as error:
                return reworded(str(error), lambda flag, _: _CONTROLS.get(flag, flag))
            is_same = made.sha256 == capture.sha256
            return made if is_same else f"{capture.path.name} has changed since it was opened; open it again"

        def take(made: Capture | str) -> None:
            if isinstance(made, str):
                self._problem = made
            elif studio.document.capture is capture:  # and not undone, or another clip, meanwhile
                self._asked = None
                studio.edit(title, _with_rig(studio.document, made), then=lambda: tell(made))

        def tell(made: Capture) -> None:
            if made.reading.onto != capture.reading.onto:
                studio.camera = Camera(studio.camera.mode)
            if match := made.clip.origin.match:
                notice(described(match))

        for kind in ("rig", "clean", "reduce"):
            studio.tasks.cancel(kind)
        self._asked, self._problem = (capture, reading), ""
        studio.tasks.start("rig", "Matching", work, take)

    def ask_to_save_match(self) -> None:
        self._files.ask("Save the match", {".txt": "Map"}, self.save_match, f"{self._files.stem}_map.txt")

    def save_match(self, path: Path) -> None:
        if (capture := self._studio.document.capture) and (match := self.match):
            read = [file for file in capture.clip.origin.files if str(file) != capture.reading.map]
            check_outputs([capture.path, *read], [path])
            with replacing(path) as draft:
                draft.write_text("\n".join(match_lines(match, capture.path.name)) + "\n", "utf-8")
            notice(f"Saved the match to {path.name}")


def _with_rig(document: Document, capture: Capture) -> Document:
    assert document.capture
    old, new = document.capture.reading, capture.reading
    after = replace(document, capture=capture)
    if old.onto == new.onto:
        if old.rest_frame != new.rest_frame and any(any(marker.offset) for marker in document.markers):
            notice("Markers keep their offsets, which are now along the new rest pose's axes")
        return after
    scene = document.scene
    held = [prop for prop in scene.props if isinstance(prop.parent, str)]
    for prop in held:
        scene = set_parent(scene, prop.id, None)
    if count := len(held) + len(document.markers) + sum(bool(each.node) for each in document.emitters):
        notice(f"{counted(count, 'thing')} sat on the old joints: markers are removed, and the rest let go")
    return replace(
        after,
        scene=scene,
        markers=(),
        emitters=tuple(structs.replace(emitter, node=None) for emitter in document.emitters),
        unit=capture.clip.origin.unit,
    ).with_stage(up=guess_up_axis(capture.clip))
