"""Opening, saving, recovering and quitting, with the questions that keep work from being lost."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import structs

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.document.layers import Predicted
from mocapstudio.document.storage import DOCUMENT_SUFFIX, SourceProblem, save_document
from mocapstudio.files.changes import free_label, keyed, with_predictions
from mocapstudio.files.opening import open_document, open_sample
from mocapstudio.files.samples import DATA
from mocapstudio.formats.markers import read_markers, write_markers
from mocapstudio.formats.table import format_of, holding, input_format, readable
from mocapstudio.interpolation.keying import DEFAULT_EVERY
from mocapstudio.interpolation.methods import WEIGHTS
from mocapstudio.learned.weights import read_weights
from mocapstudio.problems import MocapError, counted, notice, warn
from mocapstudio.rendering.preparing import Prepared, prepare
from mocapstudio.studio.autosave import Autosave, claim_abandoned
from mocapstudio.studio.edits import set_option
from mocapstudio.studio.prompts import FileRequest, Question
from mocapstudio.studio.studio import Studio

_CLIPS, _DOCUMENTS = readable(clips_only=True), holding("document")
FIGURES, SCENES = holding("figure"), holding("scene")


def announce(document: Document) -> None:
    """Say what a user would otherwise wonder at in a document just opened."""
    if document.capture is None:
        return
    if (frames := document.original.frame_count) < 3:
        warn(f"the clip has too few frames to compare ({counted(frames, 'frame')}), but you can look at it")
    elif document.start == 1 and not document.hand_keys:
        notice("The range starts at frame 1, leaving out the added T-pose on frame 0")
    elif document.stage.up != "Y":
        notice(f"The clip is shown with its {document.stage.up} axis up; the View tab changes that")


def save_path_for(opened: Path) -> Path | None:
    """Where Save writes without asking: to a document that was opened, unless it is one of the examples."""
    path = opened.resolve()
    return path if input_format(path).suffix in _DOCUMENTS and not path.is_relative_to(DATA) else None


class Files:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        self.reading = Reading()  # as set in the Open dialog
        self._last_folder: Path | None = None
        self.open_many: Callable[[Path], bool] = lambda path: False  # the browser takes these

    @property
    def folder(self) -> Path:
        """Where a dialog starts: the last folder used, or the work's own, but not among the samples."""
        own = (self.studio.path or self.studio.origin or DATA / "nothing").parent
        return self._last_folder or (Path.cwd() if own.is_relative_to(DATA) else own)

    @property
    def stem(self) -> str:
        name = self.studio.name
        return name[: -len(known.suffix)] if (known := format_of(name)) else name

    def ask(
        self,
        title: str,
        formats: Mapping[str, str],
        proceed: Callable[[Path], object],
        name: str | None = None,
        verb: str = "",
        folder: Path | None = None,
        **details: Any,
    ) -> None:
        """Show a file dialog. Replacing a file is confirmed first. `verb` is by default the title's."""
        studio = self.studio

        def go_back() -> None:
            studio.prompt = request

        def chosen(path: Path) -> None:
            self._last_folder = path.parent
            written = request.targets(path) if request.saving else []
            if taken := [file for file in written if file != studio.path and file.exists()]:
                request.name = path.name
                what = "They" if taken[1:] else "It"
                what = "Pictures from an earlier render there" if path.is_dir() else what
                names = ", ".join(file.name for file in taken)
                text = f"{names} already {'exist' if taken[1:] else 'exists'}. {what} will be replaced."
                studio.prompt = Question(
                    "Replace it?", text, {"Replace": lambda: proceed(path), "Back": go_back}
                )
            else:
                proceed(path)

        verb, folder = verb or title.split()[0], folder or self.folder
        studio.prompt = request = FileRequest(title, verb, formats, folder, chosen, name, **details)

    def after_saving(self, proceed: Callable[[], object]) -> None:
        """Do something that would lose the present work, once it is saved or given up."""
        if not self.studio.has_unsaved_work:
            proceed()
            return
        self.studio.prompt = Question(
            "Save your work?",
            f"{self.studio.name} has changes that are not saved.",
            {"Save": lambda: self.save(proceed), "Don't save": proceed, "Cancel": None},
        )

    def ask_to_open(self) -> None:
        self.reading = Reading()
        self.ask("Open", readable(), self._open_chosen, options="reading")

    def _open_chosen(self, path: Path) -> None:
        if not self.open_many(path):
            self.open(path, self.reading if input_format(path).read else None)

    def open(self, path: Path, reading: Reading | None = None) -> None:
        if not self.open_many(path):
            self.after_saving(lambda: self._load(path, reading))

    def open_animation(self, name: str) -> None:
        """Another of the open file's animations."""
        if capture := self.studio.document.capture:
            self.open(capture.path, structs.replace(capture.reading.raw, animation=name))

    def begin_anew(self, document: Document) -> None:
        def begin() -> None:
            self.studio.messages.dismiss()  # they were about the work that is left
            self.studio.begin(prepare(document), None, is_saved=document.is_empty)

        self.after_saving(begin)

    def open_example(self, path: Path) -> None:
        self._open_and_play(path.name, lambda: open_document(path), path)

    def open_sample(self, name: str) -> None:
        self._open_and_play(name, lambda: open_sample(name), None)

    def _open_and_play(self, name: str, read: Callable[[], Document], origin: Path | None) -> None:
        def begin(prepared: Prepared) -> None:
            self.studio.begin(prepared, None, origin=origin)
            self.studio.simulation.running = bool(prepared.document.emitters)
            self.studio.playback.toggle(prepared.document)

        self.after_saving(lambda: self._start_opening(name, lambda: prepare(read()), begin))

    def _start_opening(
        self, name: str, work: Callable[[], Prepared | SourceProblem], then: Callable[..., object]
    ) -> None:
        studio, before = self.studio, self.studio.document

        def finish(result: Prepared | SourceProblem) -> None:
            # The user may have gone on editing while a long file was read.
            if studio.document is before:
                then(result)
            else:
                self.after_saving(lambda: then(result))

        studio.messages.dismiss()
        studio.tasks.cancel("open")
        studio.tasks.start("open", f"Opening {name}", lambda _: work(), finish)

    def _load(
        self, path: Path, reading: Reading | None, source: Path | None = None, copy: Autosave | None = None
    ) -> None:
        studio = self.studio

        def work() -> Prepared | SourceProblem:
            try:
                document = open_document(path, reading, source)
                return prepare(keyed(document, DEFAULT_EVERY) if input_format(path).read else document)
            except SourceProblem as problem:
                return problem

        def begin(result: Prepared | SourceProblem) -> None:
            if isinstance(result, SourceProblem):
                self.ask_for_source(result, copy)
                return
            own_path = copy.origin if copy else save_path_for(path)
            studio.begin(result, own_path, not copy and not source, None if copy else path.resolve())
            if copy:
                studio.adopt_autosave(copy)
                notice("Recovered your unsaved work; save it to keep it")
                return
            studio.remember(studio.settings.with_recent(path))
            notice(f"Opened {path.name}")
            self.present(False) if input_format(path).read else announce(result.document)

        self._start_opening("unsaved work" if copy else path.name, work, begin)

    def present(self, plays: bool) -> None:
        """A clip that has just been opened plays, or stands where its methods differ most from it."""
        studio = self.studio
        if plays:
            studio.playback.toggle(studio.document)
        elif studio.prepared.scores:
            studio.go_to_worst()
        announce(studio.document)

    def ask_for_source(self, problem: SourceProblem, copy: Autosave | None = None) -> None:
        def use(source: Path) -> None:
            self._load(problem.document, None, source, copy)

        def locate() -> None:
            folder = problem.source.parent if problem.source.parent.is_dir() else self.folder
            self.ask(f"Locate {problem.source.name}", _CLIPS, use, verb="Use", folder=folder)

        answers: dict[str, Callable[[], object] | None] = {"Locate…": locate}
        if problem.changed:
            answers["Use it as it is now"] = lambda: use(problem.source)
        self.studio.prompt = Question(
            "The clip has changed" if problem.changed else "The clip has moved",
            f"{'The recovered work' if copy else problem.document.name} holds keys and settings, "
            f"not the motion itself, and {problem.cause}.",
            answers | {"Cancel": None},
        )

    def save(self, then: Callable[[], object] | None = None) -> None:
        if self.studio.path is None:
            self.ask_to_save(then)
        else:
            self.save_to(self.studio.path, then)

    def ask_to_save(self, then: Callable[[], object] | None = None) -> None:
        if self.studio.document.is_empty and not self.studio.document.emitters and not then:
            raise MocapError("there is nothing to save yet, so nothing was written")
        self.ask("Save as", _DOCUMENTS, lambda path: self.save_to(path, then), self.stem + DOCUMENT_SUFFIX)

    def save_to(self, path: Path, then: Callable[[], object] | None = None) -> None:
        studio = self.studio
        save_document(studio.document_as_seen, path)
        studio.mark_saved(studio.document, path.resolve())
        studio.remember(studio.settings.with_recent(path))
        notice(f"Saved {path.name}")
        if then:
            then()

    def offer_recovery(self) -> None:
        if (copy := claim_abandoned(self.studio.autosave_folder)) is None:
            return

        def discard() -> None:
            copy.discard()
            self.offer_recovery()

        when = datetime.fromtimestamp(copy.path.stat().st_mtime).strftime("%Y-%m-%d at %H:%M")
        subject = f" on {copy.origin.name}" if copy.origin else ""
        self.studio.prompt = Question(
            "Recover unsaved work?",
            f"The studio ended before your work{subject} was saved. There is a copy from {when}.",
            {
                "Recover": lambda: self._load(copy.path, None, copy=copy),
                "Discard": discard,
                "Later": copy.release,
            },
        )

    def quit(self) -> None:
        def leave() -> None:
            self.studio.has_quit = True

        if task := self.studio.tasks.find("export"):
            self.studio.prompt = Question(
                "Stop and quit?",
                f"{task.title} is not finished, and nothing of it will be written.",
                {"Quit": lambda: self.after_saving(leave), "Keep going": None},
            )
        else:
            self.after_saving(leave)

    def ask_to_load_prediction(self) -> None:
        self.ask("Add motion made elsewhere", _CLIPS, self.load_prediction)

    def load_prediction(self, path: Path) -> None:
        studio, document = self.studio, self.studio.document
        name = free_label(document.with_sources(Predicted, ()), path.stem.replace("=", "-"))

        def take(read: Document) -> None:
            if studio.document.original is document.original:
                studio.edit("Add a prediction", studio.document.with_sources(Predicted, read.predictions))

        studio.tasks.start(
            "prediction",
            f"Reading {path.name}",
            lambda _: with_predictions(document, [f"{name}={path}"]),
            take,
        )

    def ask_to_load_weights(self) -> None:
        self.ask("Choose the learned method's weights", {".npz": "Weights"}, self.load_weights)

    def load_weights(self, path: Path) -> None:
        read_weights(path)
        changed = set_option(self.studio.document, "learned", WEIGHTS.name, str(path.absolute()))
        self.studio.edit("Choose weights", changed)

    def ask_to_load_markers(self) -> None:
        formats = dict.fromkeys((".txt", ".csv", ".tsv", ".markers", ".mrk"), "Marker file")
        self.ask("Load markers", formats, self.load_markers)

    def load_markers(self, path: Path) -> None:
        document = self.studio.document
        self.studio.messages.dismiss()
        encoding = document.capture.reading.encoding if document.capture else None
        markers = read_markers(path, document.dressed(document.original), encoding, document.unit)
        self.studio.edit("Load markers", replace(document, markers=markers))
        notice(f"Loaded {counted(len(markers), 'marker')} from {path.name}")

    def ask_to_save_markers(self) -> None:
        if not self.studio.document.markers:
            raise MocapError("there are no markers to save; click a joint in the view to add one")
        self.ask("Save markers", {".txt": "Marker file"}, self.save_markers, f"{self.stem}_markers.txt")

    def save_markers(self, path: Path) -> None:
        document = self.studio.document
        write_markers(document.markers, document.skeleton, path)
        notice(f"Saved {counted(len(document.markers), 'marker')} to {path.name}")
