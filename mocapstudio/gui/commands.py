"""Everything that a menu, a button or a shortcut can do, listed once."""

from dataclasses import replace
from functools import partial

from msgspec import structs

from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.desktop import desktop
from mocapstudio.gui.state import WindowState
from mocapstudio.problems import notice
from mocapstudio.rig.figure import Figure
from mocapstudio.studio import edits, gestures, second_clips
from mocapstudio.studio.manual import show_manual
from mocapstudio.studio.settings import UI_SCALES, fitting_scale


def all_commands(app: WindowState) -> dict[str, Command]:
    commands = _file_commands(app) | _figure_commands(app) | _time_commands(app) | _view_commands(app)
    return {name: replace(command, name=name) for name, command in commands.items()}


def _file_commands(app: WindowState) -> dict[str, Command]:
    studio, files, exports, browser = app.studio, app.files, app.exports, app.browser

    def evaluate() -> None:
        app.evaluator.suggest()
        app.page = "evaluate"

    def add_clip() -> None:
        app.side_tab = "layers"
        second_clips.ask_to_add(files)

    return {
        "open": Command("Open…", files.ask_to_open, ("Ctrl+O",)),
        "open_folder": Command("Open a folder…", browser.ask_for_folder, ("Ctrl+Shift+O",)),
        "previous_clip": Command(
            "Previous clip", lambda: browser.walk.step(-1), ("PageUp",), lambda: browser.walk.ahead(-1)
        ),
        "next_clip": Command(
            "Next clip", lambda: browser.walk.step(1), ("PageDown",), lambda: browser.walk.ahead(1)
        ),
        "evaluate": Command("Evaluate the folder…", evaluate, (), lambda: browser.folder),
        "download": Command("Download CMU takes…", lambda: setattr(app, "page", "download")),
        "character": Command(
            "Put onto a character…",
            lambda: setattr(app, "page", "character"),
            enabled=lambda: app.document.capture,
        ),
        "save": Command("Save", files.save, ("Ctrl+S",)),
        "save_as": Command("Save as…", files.ask_to_save, ("Ctrl+Shift+S",)),
        "add_clip": Command("Add a second clip…", add_clip, (), lambda: app.document.has_figure),
        "load_prediction": Command("Add a prediction…", files.ask_to_load_prediction),
        "load_markers": Command("Load markers…", files.ask_to_load_markers, ("Ctrl+L", "Ctrl+M")),
        "save_markers": Command("Save markers…", files.ask_to_save_markers, (), lambda: app.document.markers),
        "export_traces": Command("Export traces…", exports.ask_for_traces, ("Ctrl+E",)),
        "export_report": Command(
            "Export the comparison…", exports.ask_for_report, (), lambda: studio.prepared.scores
        ),
        "export_motion": Command("Export motion…", exports.ask_for_motion, ("Ctrl+Shift+E",)),
        "export_reduced": Command(
            "Export reduced keys…", exports.ask_for_reduced, (), lambda: app.document.reduced
        ),
        "picture": Command("Export a picture…", exports.ask_for_picture),
        "movie": Command("Render a movie…", exports.ask_for_movie, ("Ctrl+R",)),
        "quit": Command("Quit", files.quit, ("Ctrl+Q",)),
        "undo": Command("Undo", studio.undo, ("Ctrl+Z",), lambda: studio.history.undo_name, True),
        "redo": Command(
            "Redo", studio.redo, ("Ctrl+Shift+Z", "Ctrl+Y"), lambda: studio.history.redo_name, True
        ),
    }


def _figure_commands(app: WindowState) -> dict[str, Command]:
    files, modelling = app.figure_files, app.modelling

    def is_drawing() -> bool:
        return app.workshop is modelling and modelling.step != "select"

    def new_figure() -> None:
        app.side_tab = "model"
        files.new_figure()

    return {
        "new_figure": Command("New figure", new_figure, ("Ctrl+N",)),
        "new_scene": Command("New scene of props", files.new_scene),
        "figure_from_clip": Command(
            "Animate this clip's skeleton", files.figure_from_clip, (), lambda: app.document.capture
        ),
        "save_figure": Command("Save figure…", files.ask_to_save_figure),
        "load_figure": Command("Load figure…", files.ask_to_load_figure),
        "remove_figure": Command("Remove the figure…", files.remove_figure),
        "save_animation": Command("Save animation…", files.ask_to_save_animation),
        "load_animation": Command("Load animation…", files.ask_to_load_animation),
        "save_props": Command("Save props…", files.ask_to_save_props),
        "load_props": Command("Load props…", files.ask_to_load_props),
        "finish": Command("Finish the chain", modelling.finish, ("Enter",), is_drawing),
        "take_back": Command("Take back a point", modelling.take_back_point, ("Backspace",), is_drawing),
    }


def _time_commands(app: WindowState) -> dict[str, Command]:
    studio, playback = app.studio, app.studio.playback
    set_range = partial(app.edit, "Set the range", edits.set_range)

    def delete() -> None:
        if app.shown_lower_tab == "curves" and app.graph.selected:
            app.graph.delete()
        elif app.workshop is app.modelling:
            app.modelling.change_link("Delete a link", Figure.delete_link)
        else:
            app.erase_key()

    def jump(direction: int) -> None:
        playback.jump_to_key(app.document, app.keyset.frames, direction)

    def has_keys() -> bool:
        return bool(app.keyset.frames)

    return {
        "play": Command("Play or pause", lambda: playback.toggle(app.document), ("Space",)),
        "stop": Command("Stop and go to the beginning", lambda: app.go_to(app.document.start), ("Home",)),
        "end": Command("Go to the end", lambda: app.go_to(app.document.end), ("End",)),
        "back": Command("Previous frame", lambda: app.go_to(playback.frame - 1), ("Left",), repeats=True),
        "forward": Command("Next frame", lambda: app.go_to(playback.frame + 1), ("Right",), repeats=True),
        "loop": Command("Loop", lambda: setattr(playback, "looping", not playback.looping), ("L",)),
        "worst": Command("Go to worst frame", app.go_to_worst, ("W",), lambda: studio.prepared.scores),
        "range_start": Command("Begin the range here", lambda: set_range(start=playback.frame), ("[",)),
        "range_end": Command("End the range here", lambda: set_range(end=playback.frame), ("]",)),
        "range_all": Command("Whole clip as the range", lambda: set_range(0, 2**31)),
        "key": Command(
            "Key this frame", lambda: app.keyset.key(), ("K",), lambda: app.document.original.frame_count
        ),
        "previous_key": Command("Previous key", partial(jump, -1), (",", "Down"), has_keys, True),
        "next_key": Command("Next key", partial(jump, 1), (".", "Up"), has_keys, True),
        "delete": Command("Delete the key or selection", delete, ("Delete", "Backspace")),
        "list_keys": Command("List keys…", lambda: setattr(app, "page", "keys")),
        "clear_keys": Command("Clear keys", lambda: app.keyset.clear(), (), has_keys),
        "clear_markers": Command(
            "Clear markers",
            lambda: app.edit("Clear markers", replace, markers=()),
            (),
            lambda: app.document.markers,
        ),
    }


def _view_commands(app: WindowState) -> dict[str, Command]:
    studio = app.studio

    def rescale(step: int) -> None:
        size = desktop().room()
        now = UI_SCALES.index(fitting_scale(studio.settings.ui_scale, *size))
        scale = UI_SCALES[min(max(now + step, 0), len(UI_SCALES) - 1)] if step else 1.0
        studio.remember(structs.replace(studio.settings, ui_scale=scale))
        if fitting_scale(scale, *size) < scale:
            notice("The interface grows further when the window has room for it")

    def reset_camera() -> None:
        studio.camera = gestures.reset(studio.camera)
        if app.workshop:
            studio.camera = studio.placed_camera
            app.editor.keep_in_view(app.workshop.figure)

    def escape() -> None:
        if not studio.messages.alerts:
            app.modelling.cancel()
        studio.messages.dismiss()

    def overlay() -> None:
        layout = "overlaid" if app.document.display.layout == "side-by-side" else "side-by-side"
        app.edit("Change the layout", edits.set_display, layout=layout)

    def colour() -> None:
        app.edit(
            "Colour by error", edits.set_display, colour_by_error=not app.document.display.colour_by_error
        )

    return {
        "follow": Command("Follow camera", partial(studio.use_camera, "follow"), ("1",)),
        "omniscient": Command("Omniscient camera", partial(studio.use_camera, "omniscient"), ("2",)),
        "free": Command("Free camera", partial(studio.use_camera, "free"), ("3",)),
        "orbit": Command("Orbit camera", partial(studio.use_camera, "orbit"), ("4",)),
        "reset_camera": Command("Reset the camera", reset_camera, ("F",)),
        "overlay": Command("Side by side or overlaid", overlay, ("O",)),
        "colour": Command("Colour bones by error", colour, ("E",)),
        "larger": Command("Larger interface", partial(rescale, 1), ("Ctrl+=",)),
        "smaller": Command("Smaller interface", partial(rescale, -1), ("Ctrl+-",)),
        "normal_size": Command("Normal interface size", partial(rescale, 0), ("Ctrl+0",)),
        "dismiss": Command("Dismiss warnings; stop drawing", escape, ("Esc",)),
        "manual": Command(
            "Manual", lambda: studio.tasks.start("manual", "", lambda _: show_manual()), ("Shift+F1",)
        ),
        "about": Command("About mocapstudio…", lambda: setattr(app, "page", "about")),
        "help": Command("Shortcuts and mouse…", lambda: setattr(app, "page", "help"), ("F1",)),
        "messages": Command("Messages…", lambda: setattr(app, "page", "messages")),
    }
