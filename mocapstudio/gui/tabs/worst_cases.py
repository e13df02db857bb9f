"""An evaluation's ranking and worst cases, on the Clips tab."""

from functools import lru_cache, partial

from mocapstudio.comparison.columns import length_format
from mocapstudio.comparison.metrics import METRICS
from mocapstudio.evaluation.worst_cases import Results, WorstCase
from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.lists import Row, row_list
from mocapstudio.gui.controls.widgets import Widgets, attribute
from mocapstudio.gui.state import WindowState
from mocapstudio.studio.manual import show_page
from mocapstudio.studio.reviewing import MOST_METHODS

_UNITS = {"cm": "cm", "file": "units"}


def build_worst_cases(app: WindowState, ui: Widgets, results: Results) -> None:
    reviewer, options = app.browser.reviewer, results.record.options

    def narrow(method: str) -> None:
        reviewer.method = None if reviewer.method == method else method

    @lru_cache(maxsize=1)
    def rows(cases: tuple[WorstCase, ...]) -> dict[WorstCase, Row]:
        spec = length_format(case.error for case in cases)
        return {case: Row(case.clip, f"{case.error:{spec}} {_UNITS.get(case.unit, '')}") for case in cases}

    def details() -> str:
        if (case := reviewer.case) is None:
            return "Click a clip to see its worst frame."
        keys = f"{options.spacing_name} {options.shown(case.spacing)}"
        return f"{results.label(case.method)}, {keys}: {case.joint} on frame {case.frame}."

    metric = METRICS[options.rank_by]
    unit, spec = (
        metric.unit.format(_UNITS.get(results.cases[0].unit, "")),
        length_format(results.ranking.values() or [1]),
    )
    means = {method: f"{mean:{spec}} {unit}" for method, mean in results.ranking.items()}
    ranking = {
        method: Row(results.label(method), means.get(method, "not ranked")) for method in results.methods
    }
    with ui.row():
        ui.heading("Ranking", first=True)
        report = results.path.with_name("report.html")
        show = partial(app.studio.tasks.start, "page", "", lambda _: show_page(report, "the report"))
        ui.button(
            "Report…", show, "Open its tables and plots in your web browser", "cases.report", report.exists
        )
    row_list(ui, lambda: ranking, lambda: [reviewer.method], narrow, "cases.method", 4, 0.3)
    ui.hint(f"By {metric.title}. Click one for its own cases.")
    with ui.row():
        ui.heading("Worst cases", first=True)
        if options.spacings[1:]:
            ui.text(" Keys every" if options.protocol == "every" else " Gaps of", theme.DIM)
            spacings: dict[int | None, str] = {None: "any number"} | {
                n: f"{n} frames" for n in options.spacings
            }
            ui.combo(spacings, *attribute(reviewer, "spacing"), name="cases.spacing")
    row_list(ui, lambda: rows(reviewer.cases), lambda: [reviewer.case], reviewer.show, "case", 10, 0.7)
    with ui.slot(1.3):
        ui.hint(details)
    if len(results.methods) > MOST_METHODS:

        def show_all(on: bool) -> None:
            reviewer.shows_all_methods = on
            if reviewer.case:
                reviewer.show(reviewer.case)

        tip = "Otherwise a case shows its own method, the baseline and the best"
        ui.checkbox(
            f"Show all {len(results.methods)} methods",
            lambda: reviewer.shows_all_methods,
            show_all,
            tip,
            "cases.all",
        )
