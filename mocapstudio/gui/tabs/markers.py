"""The Trace tab: which points are traced, their trails, and export."""

from functools import partial

from mocapstudio.gui.controls import forms
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.lists import Row, row_list
from mocapstudio.gui.controls.widgets import Widgets, fields_of
from mocapstudio.gui.state import WindowState
from mocapstudio.model.markers import Marker
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import counted
from mocapstudio.studio import edits


def build_markers_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    tip = "Positions, joint angles or gait, as a table, for OpenSim, or as a plot (Ctrl+E)"
    ui.command(commands["export_traces"], tip=tip, width=-1, primary=True)
    ui.heading("End sites", first=True)
    ui.rebuilt(lambda: app.document.skeleton, partial(_end_sites, app))
    ui.hint(
        lambda: (
            "Ctrl adds one, Shift a run."
            if app.document.markers
            else "With no markers, all of these are traced."
        )
    )
    _trails(ui, app)
    ui.heading("Other markers")
    forms.command_row(ui, commands, load_markers="Load…", save_markers="Save…", clear_markers="Clear all")
    ui.rebuilt(lambda: (app.document.skeleton, app.document.markers), partial(_other_markers, app))


def _end_sites(app: WindowState, ui: Widgets, skeleton: Skeleton) -> None:
    tips, anchor, marked = skeleton.tips.tolist(), 0, frozenset[int]()

    def click(row: int) -> None:
        nonlocal anchor
        pointer, kept = app.pointer, set(marked.intersection(tips))
        if pointer.shift:
            run = set(tips[min(anchor, row) : max(anchor, row) + 1])
            wanted = kept | run if pointer.ctrl else run
        else:
            anchor, wanted = row, kept ^ {tips[row]} if pointer.ctrl else {tips[row]}
        app.edit("Choose end sites", edits.mark_nodes, wanted, tips)

    def note_marked(_: object) -> None:
        nonlocal marked
        marked = frozenset(edits.marked_nodes(app.document))

    ui.watch(lambda: app.document.markers, note_marked)
    rows = {node: Row(skeleton.names[node]) for node in tips}
    row_list(ui, lambda: rows, lambda: marked, lambda node: click(tips.index(node)), "end_site", 7, 0.6)


def _other_markers(app: WindowState, ui: Widgets, shown: tuple[Skeleton, tuple[Marker, ...]]) -> None:
    skeleton, markers = shown
    tips = {skeleton.joints[node].id for node in skeleton.tips}
    others = [marker for marker in markers if any(marker.offset) or marker.joint not in tips]
    if not others:
        ui.hint("Click a joint in the view to mark it, or load a file of lines like “name joint x y z”.")
        return
    joints = {marker: skeleton.names[skeleton.index_of_id(marker.joint)] for marker in others}
    rows = {
        m: Row(m.name, "×" if on == m.name else f"{ui.fitted(f'on {on}', ui.px(130))}  ×")
        for m, on in joints.items()
    }
    remove = partial(app.edit, "Remove a marker", edits.remove_marker)
    row_list(ui, lambda: rows, tuple, remove, "marker.remove", 4, 0.4)
    ui.hint("Click one to remove it.")


def _trails(ui: Widgets, app: WindowState) -> None:
    set_display = partial(app.edit, "Change the trails", edits.set_display)
    display = fields_of(lambda: app.document.display, set_display)

    def length_slider(ui: Widgets, frames: int) -> None:
        # Logarithmic in frames + 1, so that the left end is no trail.
        ui.slider(
            lambda: app.document.display.trail_frames + 1,
            lambda value: set_display(trail_frames=round(value) - 1, whole_trails=False),
            (1, max(frames, 21) + 1),
            lambda value: "off" if value < 1.5 else f"last {counted(round(value) - 1, 'frame')}",
            "How far back the trails reach",
            "trail.frames",
            logarithmic=True,
            width=180,
        )

    def figures() -> dict[str | None, str]:
        return {None: "all figures shown"} | {label: label for label in app.document.labels}

    ui.heading("Trails")
    with ui.row():
        ui.rebuilt(lambda: app.document.original.frame_count, length_slider)
        tip = "Draw each marker's path over the whole viewing range"
        ui.checkbox("Whole path", *display("whole_trails"), tip, "trail.whole")
    with ui.row("On"):
        ui.combo(
            figures,
            lambda: label if (label := app.document.display.trail_method) in figures() else None,
            lambda label: set_display(trail_method=label),
            "Which figures have trails",
            "trail.method",
        )
