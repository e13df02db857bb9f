"""`mocapstudio evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from mocapstudio.cli import options
from mocapstudio.cli.running import run
from mocapstudio.problems import notice

_PROTOCOL = "Protocol"


class Published(StrEnum):
    LAFAN1 = "lafan1"


def evaluate(
    clips: Annotated[
        list[Path],
        Argument(
            metavar="PATH",
            help="BVH files or folders of them; or an earlier run's manifest.json, to repeat it.",
            show_default=False,
            readable=False,
        ),
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="Where to write, or resume.", readable=False)
    ],
    methods: options.Methods = None,
    plugins: options.Plugins = None,
    translation: options.Translation = None,
    every: Annotated[
        list[str] | None,
        Option("--every", metavar="4,8,16,32", help="The spacings of the keys.", rich_help_panel=_PROTOCOL),
    ] = None,
    gaps: Annotated[
        list[str] | None,
        Option(
            "--gaps",
            metavar="5,15,30,45",
            help="In place of --every, transitions of these lengths from ten frames of context to a target.",
            rich_help_panel=_PROTOCOL,
        ),
    ] = None,
    protocol: Annotated[
        Published | None,
        Option("--protocol", help="A published setting.", case_sensitive=False, rich_help_panel=_PROTOCOL),
    ] = None,
    rank_by: Annotated[
        str | None,
        Option(
            "--rank-by",
            metavar="METRIC",
            help="A column of results.csv; position_mean by default.",
            rich_help_panel=options.SCORING,
        ),
    ] = None,
    seed: Annotated[
        int | None,
        Option(
            "--seed",
            metavar="N",
            help="For the bootstrap and for plugins; 0 by default.",
            rich_help_panel=options.SCORING,
        ),
    ] = None,
    joints: options.Joints = None,
    feet: options.Feet = None,
    floor: options.Floor = None,
    forward: options.Forward = None,
    jobs: Annotated[
        int | None, Option("--jobs", metavar="N", min=1, help="Processes to use; by default, one a core.")
    ] = None,
    scheduler: options.Scheduler = None,
    unit: options.Unit = None,
    as_json: options.Json = False,
    force: options.Force = False,
    **reading: Any,
) -> None:
    """Rank methods over many clips, and write tables, plots and a report.

    After an interruption, the same command resumes.
    """
    try:
        run("evaluate", locals(), "Evaluating")
    except KeyboardInterrupt:
        notice("stopped; the same command resumes")
        raise Exit(130) from None
