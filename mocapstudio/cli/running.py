"""What every command does: it parses, calls the verb of its name, and prints."""

import contextlib
import inspect
import json
import sys
from collections.abc import Callable
from enum import Enum
from typing import Any

import mocapstudio
from mocapstudio.cli import console
from mocapstudio.cli.options import READING_OPTIONS
from mocapstudio.problems import notice


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Spells a command's `**reading` out as options, for Typer."""
    signature = inspect.signature(command)
    own = [parameter for parameter in signature.parameters.values() if parameter.name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        for name, (annotation, default) in READING_OPTIONS.items()
        if "reading" in signature.parameters and name not in signature.parameters
    ]
    command.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return command


def plain(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value.value if isinstance(value, Enum) else value for name, value in arguments.items()}


def run(verb: str, arguments: dict[str, Any], doing: str = "", writes: bool = False) -> Any:
    """`arguments` are the command's `locals()`. A job that only `writes` says so as a notice."""
    arguments = plain(arguments | arguments.get("reading", {}))
    as_json, _ = arguments.pop("as_json"), arguments.pop("reading", None)
    # What a plugin prints is no result.
    with contextlib.redirect_stdout(sys.stderr), console.progress_bar(doing) as progress:
        result = getattr(mocapstudio, verb)(**arguments, **({"progress": progress} if doing else {}))
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False))
    elif writes:
        for line in result._shown():
            notice(line)
    elif text := result._text(styled=sys.stdout.isatty()):
        print(text)
    return result
