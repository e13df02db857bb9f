"""Walking through a folder of clips."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.evaluation.manifest import NAME
from mocapstudio.evaluation.worst_cases import Results, manifest_of
from mocapstudio.files.folders import is_folder
from mocapstudio.files.opening import open_document
from mocapstudio.formats.table import readable
from mocapstudio.problems import MocapError, counted, notice
from mocapstudio.rendering.preparing import Prepared, prepare
from mocapstudio.studio.carrying import carried, carried_reading, is_all_carried
from mocapstudio.studio.files import Files
from mocapstudio.studio.folders import Folder
from mocapstudio.studio.reviewing import Reviewer
from mocapstudio.studio.tasks import Progress


class Browser:
    def __init__(self, files: Files) -> None:
        self._files, self._studio = files, files.studio
        self.folder: Folder | None = None
        self.reviewer = Reviewer(files)
        self.lists_cases = False  # or else the folder's clips
        self.listings = 0  # how many folders and results have been chosen
        self._heading_for: Path | None = None
        self._followed: Path | None = None
        self._unedited: tuple[int, Document] | None = None  # which opening, and as it was last saved
        files.open_many = self.open_many

    @property
    def clip(self) -> Path | None:
        """The one on show."""
        capture = self._studio.document.capture
        return capture.path if capture else None

    def follow(self) -> None:
        """Once a clip from elsewhere is opened, its neighbours are the ones to walk through."""
        studio = self._studio
        if not studio.has_unsaved_work:
            self._unedited = studio.openings, studio.document
        capture, folder = studio.document.capture, self.folder
        if capture is None or capture.path == self._followed:
            return
        self._followed = capture.path
        self.lists_cases &= self.reviewer.case is not None
        if folder and capture.path in folder.clips:
            return
        # A rate or a repair was meant for that one file, but arrays cannot be read without their skeleton.
        reading = Reading(skeleton=capture.reading.skeleton, layout=capture.reading.layout)

        def scan(_: Progress) -> Folder | None:
            try:
                return Folder.scan(capture.path.parent, reading, is_chosen=False)
            except MocapError:
                return None

        def take(found: Folder | None) -> None:
            self.folder = found if self.folder is folder else self.folder

        self._studio.tasks.cancel("neighbours")
        self._studio.tasks.start("neighbours", "", scan, take)

    def ask_for_folder(self) -> None:
        files = self._files
        files.reading = Reading()

        def chosen(path: Path) -> None:
            if manifest := manifest_of(path):
                self.open_results(manifest)
            else:
                self.open(path if is_folder(path) else path.parent, files.reading, path)

        formats = {"": "Folder"} | readable(clips_only=True)
        files.ask(
            "Open a folder of clips, or of an evaluation's results",
            formats,
            chosen,
            verb="Browse",
            options="reading",
        )

    def take_folder(self, folder: Folder) -> None:
        self.folder, self.lists_cases = folder, False
        self.listings += 1

    def take_results(self, results: Results) -> None:
        self.reviewer.take(results)
        self.lists_cases = True
        self.listings += 1

    def open_results(self, manifest: Path) -> None:
        """List them, and show the worst unless that would take a question about unsaved work."""
        studio = self._studio

        def take(results: Results) -> None:
            self.take_results(results)
            studio.remember(
                studio.settings.with_recent(manifest.parent if manifest.name == NAME else manifest)
            )
            if not studio.has_unsaved_work:
                self.reviewer.show(results.cases[0], keeps_alerts=True)

        studio.tasks.start(
            "results", f"Reading {manifest.parent.name}", lambda _: Results.read(manifest), take
        )

    @property
    def walk(self) -> "Browser | Reviewer":
        """What next and previous go through."""
        return self.reviewer if self.lists_cases else self

    @property
    def count(self) -> int:
        return len(self.folder.clips) if self.folder else 0

    def open_many(self, path: Path) -> bool:
        """Opens `path` if it stands for many clips, and says whether it does."""
        if manifest := manifest_of(path):
            self.open_results(manifest)
        elif is_folder(path):
            self.open(path, Reading())
        else:
            return False
        return True

    def open(self, path: Path, reading: Reading, first: Path | None = None) -> None:
        studio = self._studio

        def take(folder: Folder) -> None:
            self.take_folder(folder)
            clips = list(folder.clips)
            studio.remember(studio.settings.with_recent(path))
            self._go(
                clips[clips.index(real) :] if first and (real := first.resolve()) in clips else clips, True
            )

        studio.tasks.cancel("open")
        studio.tasks.start("open", f"Looking through {path.name}", lambda _: Folder.scan(path, reading), take)

    @property
    def place(self) -> int | None:
        """Of the clip on show, or on its way, among the folder's."""
        clip = self._heading_for if self._studio.tasks.find("open") else None
        places = self.folder.places if self.folder else {}
        return next((places[each] for each in (clip, self.clip) if each in places), None)

    def ahead(self, direction: int) -> bool:
        return self.count > 0 if (place := self.place) is None else 0 <= place + direction < self.count

    def step(self, direction: int) -> None:
        clips, place = list(self.folder.clips if self.folder else ()), self.place
        if place is not None:
            clips = clips[place + 1 :] if direction > 0 else clips[:place]
        self._go(clips[::direction])

    def show(self, clip: Path) -> None:
        self._go([clip])

    def _go(self, clips: Sequence[Path], is_new_folder: bool = False) -> None:
        """Open the first of these that can be read."""
        studio, folder = self._studio, self.folder
        if not clips or folder is None:
            return
        before, seen = studio.document, studio.document_as_seen
        reading = folder.reading if is_new_folder else carried_reading(before, folder.reading)
        if is_new_folder:  # markers, units and other clips were for other material
            seen = replace(seen, markers=(), unit=None).without(*(x.name for x in seen.sources(SecondClip)))

        def read(clip: Path) -> Prepared:
            return prepare(carried(seen, open_document(clip, reading)))

        def arrive(prepared: Prepared | None) -> None:
            if prepared is None:
                notice(f"Still on {studio.name}: {counted(len(clips), 'clip')} could not be opened")
            elif studio.document is not before:  # it was edited meanwhile
                self._go(clips, is_new_folder)
            elif not (is_new_folder or studio.path) and self._loses_nothing(prepared.document):
                self._begin(prepared)
            else:
                self._files.after_saving(lambda: self._begin(prepared))

        self._heading_for = clips[0]
        studio.messages.dismiss()
        studio.tasks.cancel("open")
        studio.tasks.start(
            "open", f"Opening {clips[0].name}", partial(folder.first_that_opens, clips, read), arrive
        )

    def _loses_nothing(self, following: Document) -> bool:
        studio = self._studio
        opening, unedited = self._unedited or (None, studio.document)
        return opening == studio.openings and is_all_carried(studio.document, unedited, following)

    def _begin(self, prepared: Prepared) -> None:
        studio = self._studio
        was_playing = studio.playback.playing
        studio.begin(prepared, None)
        self.follow()
        self._files.present(was_playing)
