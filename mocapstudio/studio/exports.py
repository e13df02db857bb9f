"""Exporting traces, motion, reduced keys and movies, in the background."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec import structs

import mocapstudio
from mocapstudio.document.capture import Capture, Reading, read_capture
from mocapstudio.document.document import Document, dense
from mocapstudio.document.layers import Reduced
from mocapstudio.files.characters.editing import write_edited, write_renamed
from mocapstudio.files.characters.retargeted import write_onto_character
from mocapstudio.files.characters.writing import is_character, may_hold_meshes
from mocapstudio.files.losses import tell_of_limits
from mocapstudio.files.opening import Opened, open_source
from mocapstudio.files.outputs import check_outputs
from mocapstudio.files.traces import trace_paths
from mocapstudio.formats.scratch import scratch_folder
from mocapstudio.formats.table import holding, input_format, output_format
from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.interpolation.keying import frame_range, require_frames_to_score
from mocapstudio.interpolation.splicing import Spliced
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip
from mocapstudio.model.matches import Match
from mocapstudio.problems import MocapError, UsageError, counted, notice, quoted, reporting_to, silent, warn
from mocapstudio.rendering.preparing import prepare
from mocapstudio.studio.files import Files
from mocapstudio.studio.picture_choices import PictureChoices
from mocapstudio.studio.tasks import Progress
from mocapstudio.studio.trace_choices import TraceChoices
from mocapstudio.verbs.character_reduction import reduce_in_place
from mocapstudio.verbs.render_plan import FOLDER, STILLS

_NO_REDUCTION = "there is no reduction to export; make one on the Reduce tab"


@dataclass
class ExportChoices:
    """What the export dialogs set. They last from one export to the next."""

    traces: TraceChoices = field(default_factory=TraceChoices)
    left_out: frozenset[str] = frozenset()  # figures whose traces are not exported
    figure: str = ORIGINAL  # whose motion is exported
    picture: PictureChoices = field(default_factory=PictureChoices)
    size: tuple[int, int] | None = None
    fps: float | None = None
    every_animation: bool = True  # of a character, or else only the one on show


class Exports:
    def __init__(self, files: Files) -> None:
        self._files, self._studio = files, files.studio
        self.choices = ExportChoices()

    def ask_for_traces(self) -> None:
        def targets(path: Path) -> list[Path]:
            events = self.choices.traces.events_path(path)
            return [*trace_paths(self._traced_labels(), path), *([events] if events else [])]

        self._ask(
            "Export traces", holding("traces"), self.traces, "_traces", options="traces", targets=targets
        )

    def _traced_labels(self) -> list[str]:
        return [label for label in self._studio.document.exportable if label not in self.choices.left_out]

    def ask_for_report(self) -> None:
        self._ask("Export the comparison", holding("report"), self.report, "_comparison")

    def ask_for_motion(self) -> None:
        if self.choices.figure not in self._studio.document.exportable:
            self.choices.figure = ORIGINAL
        self._ask("Export motion", holding("motion"), self.motion, "_export", options="motion")

    def ask_for_reduced(self) -> None:
        if self._studio.document.reduced is None:
            raise MocapError(_NO_REDUCTION)
        formats = sorted(holding("keys").items(), key=lambda entry: entry[0] == ".bvh")  # it has no keys
        capture, match = self._studio.document.capture, self._studio.document.clip.origin.match
        if (character := match.character if match else capture and capture.path) and is_character(character):
            own = input_format(character)
            formats = [(own.suffix, own.title), *formats]
        self._ask("Export reduced keys", dict(formats), self.reduced, "_reduced", options="reduced")

    def is_in_place(self, suffix: str) -> bool:
        """Whether motion in this format goes into a copy of the character that was opened."""
        document = self._studio.document
        is_alone = bool(
            document.capture and document.capture.reading.keeps_bones and not document.scene.props
        )
        return (
            is_alone
            and is_character(document.capture and document.capture.path)
            and is_character(f"a{suffix}")
        )

    def keeps_meshes(self, suffix: str) -> bool:
        """Whether exported motion goes into a character: the one opened, or the one that it was put onto."""
        document = self._studio.document
        if match := document.clip.origin.match:
            return is_character(match.character) and is_character(f"a{suffix}") and not document.scene.props
        return self.is_in_place(suffix) and document.stage.up == "Y"

    @property
    def can_reduce_others(self) -> bool:
        """Whether the reduction's settings can apply to the file's other animations too."""
        document = self._studio.document
        origin = document.clip.origin
        if not (reduced := document.reduced) or reduced.edited or origin.match or not origin.animations[1:]:
            return False
        # Cleaning steps were chosen for this one animation.
        return (reduced.start, reduced.end) == (0, document.last_frame) and not document.cleaned

    def ask_for_movie(self) -> None:
        formats = holding("movie") | holding("drawing") | {FOLDER: "Folder of PNGs"}
        self._ask("Render a movie", formats, self.movie, "", options="movie")

    def ask_for_picture(self) -> None:
        formats = holding("drawing") | {".png": holding("movie")[".png"]}
        self._ask("Export a picture", formats, self.movie, "", options="movie")

    def has_rate(self, suffix: str) -> bool:
        return suffix not in STILLS and not (suffix == FOLDER and self.choices.picture.keep_numbers)

    def _ask(
        self, title: str, formats: dict[str, str], then: Callable[[Path], None], ending: str, **details: Any
    ) -> None:
        if self._studio.document.is_empty:
            raise MocapError("there is nothing to export yet: draw a figure, add a prop or open a clip")
        frame_range(self._studio.document.original)  # refuses a skeleton with no motion
        self._files.ask(title, formats, then, f"{self._files.stem}{ending}{next(iter(formats))}", **details)

    def _start(self, path: Path, work: Callable[[Opened, Document, Progress], str]) -> None:
        """`work` sees the document as it is now, whatever is edited meanwhile."""
        document, file = self._studio.document_as_seen, self._studio.origin or self._studio.path
        if document.drawn and (drafts := document.drawn.drafts):
            warn(f"{path.name} has the keyed motion only, without {counted(len(drafts), 'unkeyed pose')}")

        def tell(level: str, message: str) -> None:
            # A guessed unit, say, must not vanish under the news that the file is written.
            is_passing = message.startswith(("compiling", "wrote", "the output holds the skeleton"))
            self._studio.messages.tell(level if is_passing else "warning", message)

        def run(progress: Progress) -> str:
            opened = replace(open_source(document, Reading()), path=file or Path(self._studio.name))
            check_outputs(opened.files, [path])
            with reporting_to(tell):
                return f"Wrote {work(opened, document, progress)}"

        self._studio.tasks.start("export", f"Writing {path.name}", run, notice)

    def report(self, path: Path) -> None:
        def work(opened: Opened, document: Document, _: Progress) -> str:
            # Or the verb would choose keys of its own.
            require_frames_to_score(document.clip, document.keying)
            ranked = document.without_unscorable()
            mocapstudio.compare(
                replace(opened, document=ranked), [*ranked.methods, *ranked.other_motions()], report=path
            )
            return path.name

        self._start(path, work)

    def traces(self, path: Path) -> None:
        if not (labels := self._traced_labels()):
            raise UsageError("nothing was exported: tick at least one figure in the export dialog")
        left_out = self.choices.left_out - {ORIGINAL}
        options = self.choices.traces.arguments(path, self._studio.document.skeleton)

        def work(opened: Opened, document: Document, progress: Progress) -> str:
            marked = document.markers if options["angles"] else document.traced
            shown = replace(opened, document=replace(document.without(*left_out), markers=marked))
            # The dialog has asked about every file that this replaces.
            made = mocapstudio.trace(shown, path, methods=labels, force=True, progress=progress, **options)
            return f"{', '.join(file.name for file in made.outputs)}: {made._summary}"

        self._start(path, work)

    def motion(self, path: Path) -> None:
        label, is_in_place = self.choices.figure, self.is_in_place(path.suffix)

        def work(opened: Opened, document: Document, _: Progress) -> str:
            motion, known = document.motion(label), output_format(path, "motion")
            clip = dense(document.dressed(motion.whole() if isinstance(motion, Spliced) else motion)).at(
                slice(None)
            )
            capture, is_own = document.capture, clip.skeleton == document.original.skeleton
            if is_in_place and is_own and capture and document.stage.up == "Y" and _is_unchanged(capture):
                frames = clip.at(slice(document.start, document.end + 1))
                _write_in_character(capture, frames, (document.start, document.end), path)
                return f"{path.name}: the character, with {counted(frames.frame_count, 'frame')} of {label}"
            clip.origin = clip.origin._replace(name=self._files.stem, match=document.clip.origin.match)
            written = mocapstudio.convert(
                clip,
                path,
                start=document.start,
                end=document.end,
                unit=document.unit if known.unit else None,
                from_up=document.stage.up if known.needs_real_lengths else None,
            )
            return f"{path.name}: {counted(written.figures['frames'], 'frame')} of {label}"

        self._start(path, work)

    def reduced(self, path: Path) -> None:
        prepared, is_in_place = self._studio.prepared, self.is_in_place(path.suffix)
        keeps_meshes, name = self.keeps_meshes(path.suffix), self._files.stem
        is_every = self.choices.every_animation and self.can_reduce_others

        def work(opened: Opened, document: Document, progress: Progress) -> str:
            if (reduced := document.reduced) is None:
                raise MocapError(_NO_REDUCTION)
            if (match := document.clip.origin.match) and keeps_meshes:
                if what := _write_onto(match, document, reduced, name, path, progress):
                    return f"{path.name}: {what}"
            elif match and may_hold_meshes(match.character):
                warn(f"{path.name} has the skeleton and its keys, without the character's meshes")
            elif is_in_place and document.capture and _is_unchanged(document.capture):
                what = _write_character(document.capture, reduced, document.unit, is_every, path, progress)
                return f"{path.name}: {what}"
            if reduced.edited or (document.capture and not document.scene.props):
                reduction = prepare(document, prepared).reduction
                assert reduction
                mocapstudio.save(reduction, path)
                tell_of_limits(document.original.skeleton, path)
                if document.has_figure and document.scene.props:
                    warn(f"{path.name} has the edited keys alone, without the props")
            else:  # the keys on show are the figure's alone, and its props go too
                options = reduced.asked.arguments(reduced.start, reduced.end, document.unit)
                reduction = mocapstudio.reduce(opened, **options, output=path, progress=progress)
            return f"{path.name}: {counted(reduction.keys, 'key')}, {path.stat().st_size:,} bytes"

        self._start(path, work)

    def movie(self, path: Path) -> None:
        choices, suffix = self.choices, path.suffix.lower()
        options = choices.picture.arguments(suffix, self._studio.document, self._studio.playback.frame)
        options |= {"size": choices.size, "fps": choices.fps if self.has_rate(suffix) else None}

        def work(opened: Opened, document: Document, progress: Progress) -> str:
            written = mocapstudio.render(opened, path, progress=progress, **options)
            return f"{path.name}: {written.summary}"

        self._start(path, work)


def _is_unchanged(capture: Capture) -> bool:
    with reporting_to(silent), contextlib.suppress(MocapError):
        if read_capture(capture.path, capture.reading.raw).sha256 == capture.sha256:
            return True
    warn(f"{capture.path.name} has changed or gone since it was opened, so the export has none of its meshes")
    return False


def _is_cut(capture: Capture, frames: tuple[int, int]) -> bool:
    return frames != (0, capture.clip.frame_count - 1) or bool(capture.reading.loop)


def _write_in_character(
    capture: Capture, keys: Animation | Clip, frames: tuple[int, int], path: Path
) -> None:
    write_edited(capture.path, capture.clip.origin, keys, _is_cut(capture, frames), path)


def _write_onto(
    match: Match, document: Document, reduced: Reduced, name: str, path: Path, progress: Progress
) -> str | None:
    """Into the character that the motion was put onto. None, with a warning, if that cannot hold it."""
    if reduced.edited:
        is_written = write_onto_character({name: reduced.animation}, match, path)
        return "the character, with the edited keys" if is_written else None
    frames = document.clip.at(slice(reduced.start, reduced.end + 1))
    settings = replace(
        reduced.asked.settings(reduced.start, reduced.end, document.unit), start=None, end=None
    )
    with scratch_folder() as folder:
        if not write_onto_character({name: frames}, match, every_frame := folder / path.name):
            return None
        made = reduce_in_place(every_frame, Reading(), settings, path, False, progress)
    return f"the character, with {counted(made.keys, 'key')}, {made.bytes:,} bytes"


def _write_character(
    capture: Capture, reduced: Reduced, unit: str | None, is_every: bool, path: Path, progress: Progress
) -> str:
    """The keys on show bound the joints alone, so they are fitted again, for the skin."""
    animation = capture.clip.origin.animation
    if reduced.edited:
        _write_in_character(capture, reduced.animation, (reduced.start, reduced.end), path)
        return f"the character, with the edited keys of {quoted(animation or '')}"
    settings = reduced.asked.settings(reduced.start, reduced.end, unit)
    settings = replace(settings, start=None, end=None) if is_every else settings
    reading = structs.replace(capture.reading, animation=None if is_every else animation, rename=None)
    with scratch_folder() as folder:
        source = capture.path
        if capture.reading.rename:
            write_renamed(capture.path, capture.clip.skeleton, source := folder / capture.path.name)
        made = reduce_in_place(source, reading, settings, path, False, progress)
    sizes = f"{made.bytes:,} bytes from {made.source_bytes:,}"
    return f"the character, with {counted(len(made.animations), 'animation')} reduced, {sizes}"
