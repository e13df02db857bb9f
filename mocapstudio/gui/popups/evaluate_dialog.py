"""The form that runs `evaluate` on the browsed folder."""

from functools import partial
from typing import Any

import dearpygui.dearpygui as dpg

from mocapstudio.comparison.metrics import METRICS
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.widgets import Widgets, attribute
from mocapstudio.gui.state import WindowState
from mocapstudio.gui.tabs.compare import UNITS
from mocapstudio.problems import MocapError, capitalised, counted
from mocapstudio.studio.evaluating import Task

_LABELS = 116
_TASKS: dict[Task, tuple[str, str]] = {
    "every": ("Keys every", "frames"),
    "tolerance": ("Fewest keys within", ""),
    "gaps": ("Gaps of", "frames"),
    "lafan1": ("LaFAN1, gaps of", "frames"),
}
# Each field's label, what it shows while empty, and its tooltip.
_FIELDS = {
    "methods": ("Methods", "all", "With any options, as in quat-slerp, euler-cardinal:tension=0.5"),
    "plugins": ("Plugins", "none; or my_method.py", "Python files with methods of your own. They are run."),
    "predictions": ("Predictions", "none; or ours=answers; theirs=other", "Folders of a model's answers"),
    "export_tasks": ("Export tasks to", "nowhere; or a folder", "What a model that runs elsewhere may see"),
    "labels": ("Labels", "none; or quat-slerp=Slerp; ours=Ours", "The names in the tables and plots"),
    "baseline": ("Baseline", "none; or a method", "Every other method is tested against this one"),
    "group": ("Group by", "folder, a pattern or a CSV file", "Also rank within each group of clips"),
    "output": ("Results to", "nowhere: only export the tasks", "An interrupted run resumes there"),
}


class EvaluateDialog:
    def __init__(self, ui: Widgets, app: WindowState) -> None:
        self._app, self._form = app, app.evaluator.form
        form, evaluator, folder = self._form, app.evaluator, app.browser.folder
        assert folder
        ui.hint(f"Ranks the methods over the {counted(len(folder.clips), 'clip')} in {folder.path.name}.")
        with ui.row("Task", _LABELS):
            tasks = {task: label for task, (label, _) in _TASKS.items()}
            ui.combo(tasks, *attribute(form, "task"), name="evaluate.task", width=190)
            for task, (_, unit) in _TASKS.items():
                with ui.shown_while(partial(lambda task: form.task == task, task), horizontal=True):
                    self._text(ui, task, "", "", 170)
                    ui.unit(unit)
        for name in ("methods", "plugins", "predictions", "export_tasks"):
            self._row(ui, name)
        with ui.row("Files' unit", _LABELS):
            units: dict[Any, str] = {None: "their own"} | UNITS
            tip = "Set it, and errors are in centimetres"
            ui.combo(units, *attribute(form, "unit"), tip, "evaluate.unit", 190)
            ui.text("  Rank by", theme.DIM)
            titles = {name: metric.title for name, metric in METRICS.items()}
            ui.combo(titles, *attribute(form, "rank_by"), name="evaluate.rank_by")
        for name in ("labels", "baseline"):
            self._row(ui, name)
        with ui.row("Group by", _LABELS):
            self._text(ui, "group", *_FIELDS["group"][1:], 330)
            tip = "Intervals and tests take groups as their units, as one performer's takes need"
            is_grouped = lambda: form.group.strip()  # noqa: E731
            ui.checkbox(
                "Resample groups", *attribute(form, "resamples_groups"), tip, "evaluate.bootstrap", is_grouped
            )
        with ui.row("Results to", _LABELS):
            self._text(ui, "output", *_FIELDS["output"][1:], 330)
            tip = "It is an error if any clip or method is left out"
            ui.checkbox("Strict", *attribute(form, "strict"), tip, "evaluate.strict")
        ui.hint(f"Paths start from {ui.fitted(str(evaluator.base), ui.px(560))}")
        ui.text(lambda: capitalised(evaluator.problem) or " ", theme.WARNING, wrap=0)
        with ui.row():
            ui.button("Evaluate", self.accept, name="dialog.accept", width=96, primary=True)
            ui.button("Cancel", self.cancel, name="dialog.cancel", width=96)

    def _row(self, ui: Widgets, name: str) -> None:
        label, hint, tip = _FIELDS[name]
        with ui.row(label, _LABELS):
            self._text(ui, name, hint, tip)

    def _text(self, ui: Widgets, name: str, hint: str, tip: str, width: float = -1) -> None:
        get, put = attribute(self._form, name)
        # Put as it is typed, so that a click on Evaluate finds the last field's text.
        dpg.set_item_callback(ui.field(get, put, tip, f"evaluate.{name}", width, hint=hint), put)

    def accept(self) -> None:
        app = self._app
        try:
            app.evaluator.start(partial(setattr, app, "page", "evaluate"))
            app.page = None
        except MocapError as error:
            app.evaluator.problem = str(error)

    def cancel(self) -> None:
        self._app.page = None
