"""The `mocapstudio` program: its commands, and the one place where errors become exit codes."""

import importlib
import io
import pkgutil
import sys
from typing import Annotated

import typer

from mocapstudio.cli import commands, console
from mocapstudio.problems import MocapError, UsageError, reporting_to

app = typer.Typer(
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]
for name in COMMANDS:
    app.command()(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))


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
    """Key motion capture, compare interpolators side by side, and export marker traces."""


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console that cannot show a name is no reason to fail
    try:
        with reporting_to(console.tell):
            app(sys.argv[1:] if arguments is None else arguments, prog_name="mocapstudio")
    except MocapError as error:
        console.tell("error", str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        console.tell("error", "there is not enough memory for this job")
        sys.exit(1)
