"""All that a program can lean on. `python -m tests.support.surface` prints it, to record a release."""

import contextlib
import dataclasses
import inspect
import io
import json
import tempfile

import typer

import mocapstudio
from mocapstudio.cli.app import app, main

WALK = str(mocapstudio.sample_path("walk"))
_JOBS = {
    "info": ["info", WALK],
    "methods": ["methods"],
    "compare": ["compare", WALK, "--methods", "quat-slerp", "--joints", "Head", "--per-joint", "--end", "40"],
    "reduce": ["reduce", WALK, "--tolerance", "1cm", "--end", "40"],
    "reduce many": ["reduce", WALK, f"{WALK}.absent", "--tolerance", "1cm", "--end", "40"],
    "evaluate": ["evaluate", WALK, "--methods", "quat-slerp", "--every", "32", "--jobs", "1", "-o", "{}"],
}


def _arguments(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{name}({parameter.name}=)"
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{name}(#{place} {parameter.name})"
        if parameter.default is not parameter.empty:
            yield f"{name}({parameter.name} is optional)"


def _names():
    for name in mocapstudio.__all__:
        yield name
        if inspect.isfunction(thing := getattr(mocapstudio, name)):
            yield from _arguments(name, thing)
        elif not issubclass(thing, Exception):
            fields = (
                [entry.name for entry in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
            )
            for member in (member for member in {*dir(thing), *fields} if member[0] != "_"):
                yield f"{name}.{member}"
                if callable(value := getattr(thing, member, None)):
                    yield from _arguments(f"{name}.{member}", value)


def _keys(name, value):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield f"{name}.{key}"
        yield from _keys(f"{name}.{key}", inner)
    for inner in value if isinstance(value, list) else ():
        yield from _keys(f"{name}[]", inner)


def surface():
    found = set(_names())
    for name, command in typer.main.get_command(app).commands.items():
        found |= {
            f"mocapstudio {name} {flag}"
            for option in command.params
            for flag in option.opts
            if flag[0] == "-"
        }
    for name, words in _JOBS.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.redirect_stdout(io.StringIO()) as printed,
            contextlib.suppress(SystemExit),
        ):
            main([folder if word == "{}" else word for word in (*words, "--json")])
        found |= set(_keys(f"{name} --json ", json.loads(printed.getvalue())))
    return sorted(found)


if __name__ == "__main__":
    print("\n".join(surface()))
