"""The studio's state. The window draws this and calls its methods; it keeps nothing of its own."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import platformdirs
from msgspec import structs

from mocapstudio.comparison.columns import amount, length_unit
from mocapstudio.comparison.compare import Score
from mocapstudio.document.consistency import consistent
from mocapstudio.document.document import Document
from mocapstudio.document.layers import Reduced
from mocapstudio.document.viewing import Camera, CameraMode
from mocapstudio.interpolation.choices import REDUCED
from mocapstudio.problems import MocapError
from mocapstudio.reduction.result import FittedKeys
from mocapstudio.rendering.cameras import FilmCamera
from mocapstudio.rendering.framing import Framing
from mocapstudio.rendering.preparing import Prepared, prepare
from mocapstudio.rendering.shot import Rectangle, View
from mocapstudio.studio import floors, losses
from mocapstudio.studio.autosave import Autosave
from mocapstudio.studio.focus import Focus
from mocapstudio.studio.history import History
from mocapstudio.studio.memory import release_freed_memory
from mocapstudio.studio.messages import Messages
from mocapstudio.studio.playback import Playback
from mocapstudio.studio.prompts import FileRequest, Question
from mocapstudio.studio.settings import Settings, read_settings, write_settings
from mocapstudio.studio.simulation import Simulation
from mocapstudio.studio.tasks import Tasks

_AUTOSAVE_SECONDS = 1.0  # after the first edit that is not yet copied
_PATIENCE_SECONDS = 0.08  # an edit's results are waited for this long, so that most show in the same picture


class Studio:
    """`home` is where settings and autosaves go; by default, the user's own folders."""

    def __init__(
        self, document: Document, path: Path | None = None, is_saved: bool = True, home: Path | None = None
    ) -> None:
        self._settings_file = (home or platformdirs.user_config_path("mocapstudio")) / "settings.json"
        self.autosave_folder = (home or platformdirs.user_state_path("mocapstudio")) / "autosave"
        self.settings = read_settings(self._settings_file)
        self.messages = Messages()
        self.tasks = Tasks(self.messages)
        self.playback, self.focus = Playback(), Focus()
        self.simulation = Simulation(self.tasks)
        self.openings = 0  # how many documents have been begun
        self.prompt: Question | FileRequest | None = None
        self.has_quit = False
        self._given_up: Reduced | None = None  # edited keys that the user has agreed to lose
        self._autosave = Autosave(self.autosave_folder)
        self._autosaved: Document | None = None
        self._autosave_due: float | None = None
        self.view_size = (960, 400)
        self.begin(prepare(document), path, is_saved)

    def begin(
        self, prepared: Prepared, path: Path | None, is_saved: bool = True, origin: Path | None = None
    ) -> None:
        """Start afresh on another document."""
        document = prepared.document
        for kind in ("prepare", "reduce", "clean"):
            self.tasks.cancel(kind)
        self.history, self.prepared = History(document), prepared
        self.path, self._saved = path, document if is_saved else None
        self._asked_for = document
        self.origin = document.capture.path if document.capture else origin  # the file it was made from
        self.openings += 1
        self.simulation.reset()
        # Looking around is no edit: the camera is saved with the document, but is outside undo.
        self.camera: Camera = document.camera
        self.playback.pause_at(document, document.start)
        release_freed_memory()

    @property
    def document(self) -> Document:
        return self.history.document

    @property
    def document_as_seen(self) -> Document:
        return replace(self.document, camera=self.camera)

    @property
    def name(self) -> str:
        return (self.path or self.origin or Path("Untitled")).name

    @property
    def has_unsaved_work(self) -> bool:
        return self.document != self._saved

    def mark_saved(self, document: Document, path: Path) -> None:
        self._saved, self.path = document, path

    def edit(
        self,
        name: str,
        document: Document,
        is_gesture: bool = False,
        fits_floor: bool = False,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Make `document` the present one, and `then` go on. `name` is what Undo calls the change.

        If work done by hand would go with it, the user is asked first.
        """
        before, document = self.document, consistent(self.document, document)
        if fits_floor:
            document = floors.fitted(document)
        elif document.original is not before.original:
            document = floors.held(document, self.prepared.cast.framing)

        def record() -> None:
            self.history.record(name, document, is_gesture)
            self._given_up = self._given_up if self._given_up is document.reduced else None
            self.playback.seek_within(self.document)
            if then:
                then()

        def go_on() -> None:
            if self.document is not before:
                raise MocapError("the work changed while you were asked, so nothing was done; try again")
            record()

        if loss := losses.of_edit(before, document, self._given_up):
            self.messages.status = ""
            self.prompt = loss.question(name, go_on)
        else:
            record()

    def after_giving_up_keys(self, name: str, proceed: Callable[[], object]) -> None:
        """Ask now, before long work whose result is to replace reduced keys that were edited by hand."""

        def agree() -> None:
            self._given_up = reduced
            proceed()

        reduced = self.document.reduced
        if reduced and reduced.edited and not (reduced is self._given_up and self.tasks.find("reduce")):
            self.prompt = losses.EDITED_KEYS.question(name, agree)
        else:
            proceed()

    def undo(self) -> None:
        if name := self.history.undo_name:
            self.history.step(-1)
            self.playback.seek_within(self.document)
            self.messages.tell("note", f"Undid: {name}")

    def redo(self) -> None:
        if name := self.history.redo_name:
            self.history.step(1)
            self.playback.seek_within(self.document)
            self.messages.tell("note", f"Redid: {name}")

    def answer(self, action: Callable[[], object] | None) -> None:
        """Close the prompt and do what was chosen, which may open another."""
        self.prompt = None
        if action:
            action()

    def remember(self, settings: Settings) -> None:
        self.settings = settings
        write_settings(settings, self._settings_file)

    def use_camera(self, mode: CameraMode) -> None:
        """A free camera that has not been placed yet takes over the present view."""
        if mode == "free" and self.camera.free is None:
            rig, pane = self._rig()
            self.camera = structs.replace(self.camera, free=rig.as_free(self.playback.frame, pane))
        self.camera = structs.replace(self.camera, mode=mode)

    def look_from(self, yaw: float, pitch: float, flat: bool, framing: Framing | None = None) -> None:
        """Orbit, seeing from this side the whole motion, or else the one pose of `framing`."""
        self.use_camera("orbit")
        rig, pane = self._rig()
        if framing:
            rig = FilmCamera(self.camera, framing, 0, 0)
            pane = rig.panes(1, *self.view_size)[0]
        self.camera = structs.replace(self.camera, orbit=rig.as_orbit(pane, yaw, pitch, flat))

    @property
    def placed_camera(self) -> Camera:
        """The camera, with a place for a free or orbiting one that has none, so that it can be moved."""
        if getattr(self.camera, self.camera.mode) is not None:
            return self.camera
        rig, pane = self._rig()
        place = rig.as_orbit(pane) if self.camera.mode == "orbit" else rig.as_free(self.playback.frame, pane)
        return structs.replace(self.camera, **{self.camera.mode: place})

    @property
    def pane(self) -> Rectangle:
        return self._rig()[1]

    @property
    def view(self) -> View:
        rig, pane = self._rig()
        return rig.view(self.playback.frame, pane)

    def _rig(self) -> tuple[FilmCamera, Rectangle]:
        document, cast = self.prepared.document, self.prepared.cast
        rig = FilmCamera(self.camera, cast.framing, document.start, document.end)
        panes = 1 if self.document.display.layout == "overlaid" else len(cast.actors)
        return rig, rig.panes(panes, *self.view_size)[0]

    def go_to_worst(self, label: str | None = None) -> None:
        """Pause on the largest position error, of one figure or of any."""
        scores = self.prepared.scores
        if not scores:
            self.messages.tell(
                "note", "Nothing is scored yet: set at least two keys with a frame between them"
            )
            return
        label = label or max(scores, key=lambda label: scores[label].position_max)
        self._go_to_worst_of(label, scores[label])

    def go_to_worst_reduced(self) -> None:
        """Of all the reduced frames, and not just those between the comparison's keys."""
        if reduction := self.prepared.reduction:
            self._go_to_worst_of(REDUCED, reduction)

    def _go_to_worst_of(self, label: str, errors: Score | FittedKeys) -> None:
        self.go_to_error(label, errors.worst_joint, errors.worst_frame)
        size = amount(errors.position_max, length_unit(self.prepared.document.unit)[1])
        self.messages.tell("note", f"The worst error of {label} is {size}, at {errors.worst_joint}")

    def go_to_error(self, label: str, joint: str, frame: int) -> None:
        self.focus = Focus(label, joint)
        self.playback.pause_at(self.document, frame)

    @property
    def is_busy(self) -> bool:
        """Whether anything will change without the user's doing."""
        return self.playback.playing or bool(self.tasks.running) or self._autosave_due is not None

    def tick(self, now: float) -> None:
        """Move time on, and take in what background work has finished. `now` is in seconds."""
        self.tasks.collect()
        self._keep_prepared()
        self._keep_autosaved(now)
        self.playback.advance(self.document, now)
        self.simulation.follow(self.document, self.playback.frame)

    def settle(self) -> None:
        """Wait until all background work is done and taken in."""
        self._keep_prepared()
        while self.tasks.running:
            self.tasks.wait()
            self.tasks.collect()
            self._keep_prepared()

    def wait_for_picture(self) -> None:
        """Until `prepared` is that of the present document."""
        self._keep_prepared()
        while self.tasks.find("prepare"):
            self.tasks.wait(kind="prepare")
            self.tasks.collect()

    def _keep_prepared(self) -> None:
        document, earlier = self.document, self.prepared
        # A document whose preparation failed is not tried again.
        if document is self._asked_for or self.tasks.find("prepare"):
            return
        self._asked_for = document
        if not earlier.suits(document):
            self.tasks.start("prepare", "", lambda _: prepare(document, earlier), self._take_prepared)
            self.tasks.wait(_PATIENCE_SECONDS, "prepare")
            self.tasks.collect()

    def _take_prepared(self, prepared: Prepared) -> None:
        self.prepared = prepared
        self._keep_prepared()

    def _keep_autosaved(self, now: float) -> None:
        wanted = self.document if self.has_unsaved_work else None
        if wanted is self._autosaved:
            self._autosave_due = None
        elif self.tasks.find("autosave"):
            pass
        elif wanted is None:
            self._autosaved = None
            self._autosave.discard()
        elif self._autosave_due is None:
            self._autosave_due = now + _AUTOSAVE_SECONDS
        elif now >= self._autosave_due:
            self._autosaved, self._autosave_due, copy, path = wanted, None, self.document_as_seen, self.path
            self.tasks.start("autosave", "", lambda _: self._autosave.write(copy, path))

    def adopt_autosave(self, autosave: Autosave) -> None:
        """Go on with a recovered copy as this studio's own, so that the work is on disk throughout."""
        self.tasks.wait(kind="autosave")
        self._autosave.discard()
        self._autosave, self._autosaved = autosave, self.document

    def close(self) -> None:
        """Stop all work. Unless the user chose to quit, unsaved work is left for the next run to recover."""
        self.tasks.cancel()
        self.tasks.wait(10)
        if self.has_unsaved_work and not self.has_quit:
            with self.messages.guard():
                self._autosave.write(self.document_as_seen, self.path)
            self._autosave.release()
        else:
            self._autosave.discard()
