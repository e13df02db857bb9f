"""The `mocapstudio` program: its commands, and the one place where errors become exit codes."""

import atexit
import contextlib
import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from mocapstudio.cli import console
from mocapstudio.cli.commands import COMMANDS
from mocapstudio.cli.help_text import SectionedCommand
from mocapstudio.cli.stopping import stopping_in_order
from mocapstudio.cli.streams import guarded_streams
from mocapstudio.cli.windows import SPELLED_OUT
from mocapstudio.gui.display import missing_display, missing_toolkit
from mocapstudio.problems import MocapError, UsageError, reporting_to

app = typer.Typer(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name, command in COMMANDS.items():
    # Named outright, a summary is wrapped and not cut short.
    app.command(name, cls=SectionedCommand, short_help=(command.__doc__ or "").partition("\n")[0])(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"mocapstudio {version('mocapstudio')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Compare interpolators on motion capture, reduce it to few keys, clean it, and export marker traces.

    With no command, or with just a file, it opens the studio window, whose Help menu has the manual.
    """


def _with_command(arguments: list[str]) -> list[str]:
    """`mocapstudio FILE` and `mocapstudio --screenshot OUT` mean `mocapstudio studio …`."""
    first = arguments[0] if arguments else "--screenshot"
    is_file = not first.startswith("-") and (Path(first).name != Path(first).stem or os.path.lexists(first))
    means_studio = first not in COMMANDS and (is_file or first.startswith("--screenshot"))
    return ["studio", *arguments] if means_studio else arguments


def _compare_sample_instead(reason: str) -> None:
    from mocapstudio.files.samples import SAMPLE_EVERY, sample_path

    console.tell(
        "note", f"{reason}, so here is the synthetic sample's comparison (--help lists the commands)"
    )
    app(
        ["compare", str(sample_path()), "--every", str(SAMPLE_EVERY), "--unit", "cm"], prog_name="mocapstudio"
    )


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(50_000)  # importing Numba and Matplotlib makes many objects and no garbage
    atexit.register(gc.freeze)  # or a last collection would visit them all
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELLED_OUT)
    with guarded_streams(), reporting_to(console.tell):
        try:
            arguments = sys.argv[1:] if arguments is None else arguments
            is_completing = "_MOCAPSTUDIO_COMPLETE" in os.environ
            if not arguments and not is_completing and (reason := missing_display() or missing_toolkit()):
                _compare_sample_instead(reason)
            arguments = _with_command(arguments)
            # The window waits for input outside Python, where no handler of a signal would run.
            with contextlib.nullcontext() if arguments[0] == "studio" else stopping_in_order():
                app(arguments, prog_name="mocapstudio")
        except MocapError as error:
            console.tell("error", str(error))
            sys.exit(2 if isinstance(error, UsageError) else 1)
        except MemoryError:
            console.tell("error", "there is not enough memory for this job")
            sys.exit(1)
