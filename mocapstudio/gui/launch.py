"""Starting the studio from the command line."""

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import made_document
from mocapstudio.document.storage import SourceProblem
from mocapstudio.evaluation.worst_cases import Results, manifest_of
from mocapstudio.files.changes import Changes, changed
from mocapstudio.files.folders import is_folder
from mocapstudio.files.opening import open_document, open_sample
from mocapstudio.formats.table import input_format
from mocapstudio.gui.window import open_window
from mocapstudio.interpolation.keying import DEFAULT_EVERY, frame_range
from mocapstudio.interpolation.plugin_loading import load_installed_plugins, load_plugin_file
from mocapstudio.problems import Level, UsageError, reporting_to
from mocapstudio.studio.files import announce, save_path_for
from mocapstudio.studio.folders import Folder
from mocapstudio.studio.studio import Studio
from mocapstudio.verbs.arguments import key_frames


def launch(
    file: Path | None = None,
    source: Path | None = None,
    frame: int | None = None,
    screenshot: Path | None = None,
    plugins: Sequence[Path] = (),
    keys: Sequence[str] | None = None,
    **options: Any,
) -> None:
    """A bad file raises before any window shows. A document whose clip is lost is asked about in it.

    `options` are the fields of `Reading` and of `Changes`.
    """
    reading = Reading(**{name: options.pop(name) for name in Reading.__struct_fields__ if name in options})
    changes = Changes(keys=key_frames(keys)[0], **options)
    heard: list[tuple[Level, str]] = []

    def hear(level: Level, message: str) -> None:
        heard.append((level, message))
        print(f"{level}: {message}", file=sys.stderr)

    lost = folder = results = None
    with reporting_to(hear):
        with contextlib.redirect_stdout(sys.stderr):
            for plugin in plugins:
                load_plugin_file(plugin)
        load_installed_plugins()
        try:
            if manifest := file and manifest_of(file):
                results, file = Results.read(manifest), None
                if (reading, changes, source, frame) != (Reading(), Changes(), None, None):
                    raise UsageError("an evaluation brings its own keys, methods and reading options")
                opened = made_document()  # until a case is read, which may have moved
            elif file and is_folder(file):
                folder = Folder.scan(file, reading)
                opened = folder.first_clip(partial(open_document, reading=reading, source=source))
                file = opened.capture.path if opened.capture else None
            else:
                opened = open_sample() if file is None else open_document(file, reading, source)
            if file and input_format(file).read and changes.every is None and changes.keys is None:
                changes = replace(changes, every=DEFAULT_EVERY)  # so that there is something to compare
            document = changed(opened, changes)
        except SourceProblem as problem:
            if screenshot:
                raise
            document = opened = open_sample()
            file, lost = None, problem
        if frame is not None and not lost:
            frame_range(document.original, frame)
        path = file and save_path_for(file)
        studio = Studio(document, path, is_saved=path is None or (document == opened and source is None))
        studio.origin = studio.origin or (file and file.resolve())

    with open_window(studio) as window:
        if results:
            window.app.browser.take_results(results)
        if folder:
            window.app.browser.take_folder(folder)
        with studio.messages.guard():
            for level, message in heard:
                if level == "warning":
                    studio.messages.tell(level, message)
            announce(document)
            if results:
                window.app.browser.reviewer.show(results.cases[0], keeps_alerts=True)
                studio.settle()
        if frame is not None:
            studio.playback.pause_at(document, frame)
        elif (screenshot or folder) and not results and studio.prepared.scores:
            studio.go_to_worst()
        elif file is None and not (lost or results):
            studio.playback.toggle(document)
        if document.emitters:
            studio.simulation.running = True
        if screenshot:
            window.screenshot(screenshot)
            studio.has_quit = True
            return
        if file:
            studio.remember(studio.settings.with_recent(folder.path if folder else file))
        if lost:
            window.app.files.ask_for_source(lost)
        else:
            window.app.files.offer_recovery()
        window.run()
