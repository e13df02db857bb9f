"""The Inspect tab."""

from functools import partial

import dearpygui.dearpygui as dpg

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.command import Command
from mocapstudio.gui.controls.widgets import Widgets
from mocapstudio.gui.state import WindowState
from mocapstudio.problems import counted
from mocapstudio.studio.inspecting import Finding, Inspection

_FEW_ROWS, _MOST_ROWS = 5, 300
_BUTTON_WIDTH = 78


def build_inspect_tab(ui: Widgets, app: WindowState, commands: dict[str, Command]) -> None:
    def shown() -> tuple[Inspection | None, object] | None:
        if app.side_tab != "inspect":
            return None
        d = app.document
        return app.inspector.inspection, (d.capture, d.keys, d.start, d.end, app.inspector.unfolded)

    ui.rebuilt(shown, lambda part, value: _build(part, app, value[0]))


def _build(ui: Widgets, app: WindowState, inspection: Inspection | None) -> None:
    cleaned = app.document.cleaned
    ui.heading("The clip, as cleaned" if cleaned else "The clip", first=True)
    if inspection is None:
        is_capture = app.document.capture
        ui.hint(
            "Looking through it…" if is_capture else "Open a clip to see what would spoil an analysis of it."
        )
        return
    with dpg.table(header_row=False, policy=dpg.mvTable_SizingFixedFit) as table:
        dpg.bind_item_theme(table, ui.look.compact)
        dpg.bind_item_font(table, ui.look.small)
        dpg.add_table_column()
        dpg.add_table_column(width_stretch=True)
        for what, line in (inspection.facts | ({"cleaned": cleaned.in_words()} if cleaned else {})).items():
            with dpg.table_row():
                ui.text(what.capitalize(), theme.DIM)
                ui.text(line, wrap=0)
    for check, findings in inspection.findings.items():
        if findings:
            ui.heading(f"{check}: {len(findings):,}" if len(findings) > 1 else check)
            _findings(ui, app, check, findings)
    if clear := [check for check, findings in inspection.findings.items() if not findings]:
        ui.heading("Not found")
        ui.hint(", ".join(c if c.startswith("Euler") else c[0].lower() + c[1:] for c in clear))
    if unused := inspection.unused:
        ui.heading(f"Channels that never move, in {counted(len(unused), 'joint')}")
        ui.hint(", ".join(unused))


def _findings(ui: Widgets, app: WindowState, check: str, findings: list[Finding]) -> None:
    inspector, name = app.inspector, f"inspect.{check.split()[-1].lower()}"
    is_unfolded = check in inspector.unfolded or len(findings) == _FEW_ROWS + 1
    rows = findings[: _MOST_ROWS if is_unfolded else _FEW_ROWS]
    with dpg.table(header_row=False, policy=dpg.mvTable_SizingFixedFit, row_background=True) as table:
        dpg.bind_item_theme(table, ui.look.compact)
        dpg.bind_item_font(table, ui.look.small)
        for stretches in (True, False, False):
            dpg.add_table_column(width_stretch=stretches)
        for row, finding in enumerate(rows):
            joint, start, end, note, _ = finding
            with dpg.table_row():
                go, words = partial(inspector.go_to, finding), ", ".join(filter(None, (joint, note)))
                frames = f"frame {start}" if start == end else f"frames {start}–{end}"
                for cell, suffix in ((words or "All joints", ""), (frames, ".frames")):
                    item = ui.selectable(cell, lambda: False, go, f"{name}.{row}{suffix}")
                    ui.every_frame(partial(_hint, app, item, f"Click: go to {words or 'it'}, on {frames}"))
                if repair := inspector.repair_for(finding):
                    is_open = partial(bool, repair.run)
                    run = repair.run or bool
                    ui.button(repair.label, run, repair.tip, f"{name}.{row}.repair", is_open, _BUTTON_WIDTH)
    if len(findings) > _FEW_ROWS + 1:
        more = len(findings) - len(rows)
        if is_unfolded and more:
            ui.hint(f"And {more:,} more, which `mocapstudio info --json` lists.")
        fold = partial(setattr, inspector, "unfolded", inspector.unfolded ^ {check})
        button = ui.button("Show fewer" if is_unfolded else f"Show {more:,} more", fold, name=f"{name}.more")
        dpg.bind_item_theme(button, ui.look.compact)
        dpg.bind_item_font(button, ui.look.small)


def _hint(app: WindowState, item: theme.Item, hint: str) -> None:
    if dpg.is_item_hovered(item):
        app.mouse_hint = hint
