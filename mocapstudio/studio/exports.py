"""Exporting traces, motion, reduced keys and movies, in the background."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mocapstudio.document.document import Document, dense
from mocapstudio.files.reductions import write_reduction
from mocapstudio.formats.files import refuse_to_replace
from mocapstudio.interpolation.choices import ORIGINAL
from mocapstudio.interpolation.keying import frame_range
from mocapstudio.interpolation.splicing import Spliced
from mocapstudio.maths.arrays import Ints
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.traces import Traces
from mocapstudio.problems import MocapError, UsageError, counted, notice, reporting_to, warn
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.renderer import Renderer
from mocapstudio.studio.files import Files
from mocapstudio.studio.prompts import FileRequest
from mocapstudio.studio.tasks import Progress
from mocapstudio.verbs import render as rendering
from mocapstudio.verbs import trace as tracing
from mocapstudio.verbs.convert import ConvertOptions, export_clip

_TRACES = {".csv": "CSV table", ".trc": "TRC for OpenSim", ".c3d": "C3D", ".png": "Plot"}
_MOTION = {".bvh": "BVH", ".glb": "glTF, binary", ".gltf": "glTF, text", ".npz": "NumPy arrays"}
_REDUCED = {".glb": "glTF, binary", ".gltf": "glTF, text", ".bvh": "BVH, resampled", ".csv": "Table of keys"}
_MOVIES = {".mp4": "MP4 movie", ".gif": "Animated GIF", ".png": "Still of this frame", "": "Folder of PNGs"}
_NO_REDUCTION = "there is no reduction to export; make one on the Reduce tab"


@dataclass
class ExportChoices:
    """What the export dialogs set. They last from one export to the next."""

    traces: tracing.TraceOptions
    left_out: frozenset[str] = frozenset()  # figures whose traces are not exported
    figure: str = ORIGINAL  # whose motion is exported
    size: tuple[int, int] = (1280, 720)
    fps: float | None = None


class Exports:
    def __init__(self, files: Files, renderer: Renderer) -> None:
        self._files, self._studio, self._renderer = files, files.studio, renderer
        self.choices = ExportChoices(tracing.TraceOptions())

    def ask_for_traces(self) -> None:
        name = f"{self._files.stem}_traces"
        request = FileRequest(
            "Export traces", "Export", _TRACES, self._files.folder, self.traces, name, "traces"
        )
        request.targets = lambda path: tracing.trace_paths(self._traced_labels(), path)
        self._ask(request)

    def _traced_labels(self) -> list[str]:
        return [label for label in self._studio.document.exportable if label not in self.choices.left_out]

    def ask_for_report(self) -> None:
        name, formats = f"{self._files.stem}_comparison", {".html": "Web page"}
        self._ask(
            FileRequest("Export the comparison", "Export", formats, self._files.folder, self.report, name)
        )

    def report(self, path: Path) -> None:
        subject = self._studio.origin or self._studio.path or Path(self._studio.name)

        def work(document: Document, _: Progress) -> str:
            from mocapstudio.evaluation.clip_report import (
                write_document_report,  # matplotlib is slow to import
            )

            write_document_report(path, subject, document.without_unscorable())
            return f"Wrote {path.name}"

        self._start(path, work)

    def ask_for_motion(self) -> None:
        if self.choices.figure not in self._studio.document.exportable:
            self.choices.figure = ORIGINAL
        name = f"{self._files.stem}_export"
        self._ask(
            FileRequest("Export motion", "Export", _MOTION, self._files.folder, self.motion, name, "motion")
        )

    def ask_for_reduced(self) -> None:
        if self._studio.document.reduced is None:
            raise MocapError(_NO_REDUCTION)
        name = f"{self._files.stem}_reduced"
        self._ask(
            FileRequest("Export reduced keys", "Export", _REDUCED, self._files.folder, self.reduced, name)
        )

    def ask_for_movie(self) -> None:
        name = self._files.stem
        self._ask(
            FileRequest("Render a movie", "Render", _MOVIES, self._files.folder, self.movie, name, "movie")
        )

    def _ask(self, request: FileRequest) -> None:
        if self._studio.document.is_empty:
            raise MocapError("there is nothing to export yet: draw a figure, add a prop or open a clip")
        frame_range(self._studio.document.original)  # refuses a skeleton with no motion
        request.name = f"{request.name}{next(iter(request.formats))}"
        self._files.ask(request)

    def _start(self, path: Path, work: Callable[[Document, Progress], str]) -> None:
        """`work` sees the document as it is now, whatever is edited meanwhile."""
        document = self._studio.document_as_seen
        refuse_to_replace(path, [self._studio.origin, self._studio.path])
        if document.drawn and (drafts := document.drawn.drafts):
            warn(f"{path.name} has the keyed motion only, without {counted(len(drafts), 'unkeyed pose')}")

        def tell(level: str, message: str) -> None:
            # A guessed unit, say, must not vanish under the news that the file is written.
            self._studio.messages.tell(level if message.startswith("compiling") else "warning", message)

        def run(progress: Progress) -> str:
            with reporting_to(tell):
                return work(document, progress)

        self._studio.tasks.start("export", f"Writing {path.name}", run, notice)

    def traces(self, path: Path) -> None:
        if not (labels := self._traced_labels()):
            raise UsageError("nothing was exported: tick at least one figure in the export dialog")
        options = self.choices.traces

        def work(document: Document, progress: Progress) -> str:
            watch = _Watch(len(labels) * (document.end - document.start + 1), progress)
            motions = {label: _Watched(document.dressed(document.motion(label)), watch) for label in labels}
            traces = Traces(motions, document.traced, document.start, document.end, document.file_unit)
            names = ", ".join(file.name for file in tracing.export_traces(traces, path, options))
            markers, frames = counted(len(traces.markers), "marker"), counted(traces.frame_count, "frame")
            return f"Wrote {names}: {markers} on {frames}"

        self._start(path, work)

    def motion(self, path: Path) -> None:
        label = self.choices.figure

        def work(document: Document, _: Progress) -> str:
            motion = document.motion(label)
            clip = dense(document.dressed(motion.whole() if isinstance(motion, Spliced) else motion))
            clip = clip.at(slice(None))
            clip.origin = clip.origin._replace(name=self._files.stem)
            is_gltf = path.suffix.lower() in (".glb", ".gltf")
            options = ConvertOptions(
                start=document.start,
                end=document.end,
                unit=None if path.suffix.lower() == ".bvh" else document.unit,
                from_up=document.stage.up if is_gltf else None,
            )
            written = export_clip(clip, path, options)
            return f"Wrote {path.name}: {counted(written.frame_count, 'frame')} of {label}"

        self._start(path, work)

    def reduced(self, path: Path) -> None:
        prepared = self._studio.prepared

        def work(document: Document, progress: Progress) -> str:
            if (reduction := prepare(document, prepared).reduction) is None:
                raise MocapError(_NO_REDUCTION)
            write_reduction(reduction, path, progress=progress)
            return f"Wrote {path.name}: {counted(reduction.keys, 'key')}, {path.stat().st_size:,} bytes"

        self._start(path, work)

    def movie(self, path: Path) -> None:
        size, fps, frame = self.choices.size, self.choices.fps, self._studio.playback.frame
        prepared = self._studio.prepared

        def work(document: Document, progress: Progress) -> str:
            written = rendering.render(document, path, self._renderer, size, fps, frame, prepared, progress)
            return f"Wrote {path.name}: {written}"

        self._start(path, work)


class _Watch:
    def __init__(self, frames: int, progress: Progress) -> None:
        self._total, self._done, self._progress = frames, 0, progress

    def count(self, frames: int) -> None:
        self._progress(min(self._done / self._total, 1.0))
        self._done += frames


class _Watched:
    """A motion that reports the frames taken from it, which gives any exporter progress and cancel."""

    def __init__(self, motion: Motion, watch: _Watch) -> None:
        self._motion, self._watch = motion, watch
        self.skeleton, self.frame_time, self.frame_count = (
            motion.skeleton,
            motion.frame_time,
            motion.frame_count,
        )

    def at(self, frames: Ints) -> Clip:
        self._watch.count(len(frames))
        return self._motion.at(frames)
