"""The commands. Each declares its options, calls the verb of its name, and prints."""

import contextlib
import inspect
import json
import os
import sys
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Any

import typer

import mocapstudio
from mocapstudio.cli import console, options as shared
from mocapstudio.cli.options import FILE, FORCE, JSON, KEYS, METHODS, PLUGINS, READING, SCORING, Texts, option
from mocapstudio.formats.table import CONVERTED_TO, holding, listed, output_format
from mocapstudio.gui.display import missing_display, missing_toolkit
from mocapstudio.problems import MocapError, UsageError, counted, notice

_MOTION_OUTPUT = f"A {listed('motion')} file, or for markers .trc, .c3d or .csv. For many, a folder."
_PICTURE_OUTPUT = f"A {listed('movie')} file, a {listed('drawing')} drawing, or a folder for PNGs."
COMMANDS: dict[str, Callable[..., None]] = {}
_CHANGES, _PROTOCOL, _GOAL, _BOUNDS = "Changes", "Protocol", "How far to reduce (give one)", "More bounds"
_STEPS, _GAIT, _FIGURE = "What is traced, step by step", "Gait", "What the picture shows"
_ELSEWHERE = "A model that runs elsewhere"
_TABLE = "Tables and plots (changing these reuses the scores)"


def _command(*declared: inspect.Parameter) -> Callable[[Callable[[dict[str, Any]], None]], None]:
    """The function is given the options that were typed. Of two with one name, the first stands."""
    by_name = {each.name: next(p for p in declared if p.name == each.name) for each in declared}

    def register(function: Callable[[dict[str, Any]], None]) -> None:
        def parsed(**values: Any) -> None:
            given = {name: value for name, value in values.items() if value is not None}
            function({name: v.value if isinstance(v, Enum) else v for name, v in given.items()})

        parsed.__doc__ = function.__doc__
        parsed.__annotations__ = {n: p.annotation for n, p in by_name.items()}
        parsed.__signature__ = inspect.Signature(list(by_name.values()))  # type: ignore[attr-defined]
        COMMANDS[function.__name__] = parsed

    return register


def _run(verb: str, given: dict[str, Any], doing: str = "", writes: bool = False) -> Any:
    """A job that only `writes` says so as a notice."""
    as_json = given.pop("as_json")
    # What a plugin prints is no result.
    with contextlib.redirect_stdout(sys.stderr), console.progress_bar(doing) as progress:
        result = getattr(mocapstudio, verb)(**given, **({"progress": progress} if doing else {}))
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False))
    elif writes:
        for line in result._shown():
            notice(line)
        for line in result._printed():
            print(line)
    elif text := result._text(styled=sys.stdout.isatty()):
        print(text)
    if isinstance(failed := getattr(result, "failed", 0), int) and failed:
        done = "reduced" if verb == "reduce" else "read" if verb == "info" else "written"
        files = counted(len(result.to_dict()["files"]), "file")
        raise MocapError(f"{failed:,} of {files} could not be {done}")
    return result


def _is_many(given: dict[str, Any]) -> bool:
    return len(given["clip"]) > 1 or os.path.isdir(given["clip"][0])  # noqa: PTH112 - this never raises


@_command(shared.FILES, shared.JOBS, JSON, *shared.READING_OPTIONS)
def info(given: dict[str, Any]) -> None:
    """Show a clip's joint tree, frames, rate and size, and what in it would spoil an analysis.

    Several files, or a folder, give a row each.
    """
    _run("info", given, "Reading" * _is_many(given))


@_command(PLUGINS, JSON)
def methods(given: dict[str, Any]) -> None:
    """List the interpolation methods, with their options and continuity."""
    _run("methods", given)


@_command(
    *(FILE, METHODS, PLUGINS, shared.PREDICTIONS, shared.LABELS, JSON),
    option("--report OUT.html", Path, "Write a report with plots."),
    *(*shared.KEYING, *shared.KEYING_BY_ERROR),
    option("--metrics all|A,B", Texts, "More columns, such as jerk or l2p. The JSON has all.", SCORING),
    option("--per-joint", bool, "Also give each joint's metrics.", SCORING),
    *(*shared.SCORE_OPTIONS, *shared.READING_OPTIONS, shared.UP, shared.SOURCE),
)
def compare(given: dict[str, Any]) -> None:
    """Rank interpolators by their error on the frames between keys.

    By default every method runs, with every 10th frame as a key. A saved document brings its own keys,
    methods and range.
    """
    _run("compare", given)


@_command(
    option(
        "PATH",
        list[Path],
        "Clips or folders of them; or a manifest.json, to repeat its run.",
        None,
        "clips",
        True,
    ),
    option("--output -o FOLDER", Path, "Where to write the results, or resume them."),
    option("--strict", bool, "Exit with 1 if any clip or method is left out."),
    option("--export-tasks FOLDER", Path, "Write each clip's keys, for a model to fill in.", _ELSEWHERE),
    option(
        "--prediction NAME=FOLDER",
        Texts,
        "Score a model's answers to those tasks. May be repeated.",
        _ELSEWHERE,
        "predictions",
    ),
    *(METHODS, PLUGINS, shared.LABELS, *shared.WORKERS, FORCE, JSON),
    option("--every 4,8,16,32", Texts, "The spacings of the keys; these by default.", _PROTOCOL),
    option(
        "--gaps 5,15,30,45",
        Texts,
        "In place of --every, hide this many frames between ten of context and a target.",
        _PROTOCOL,
    ),
    option("--protocol", ("lafan1",), "The LaFAN1 benchmark's gaps, split and statistics.", _PROTOCOL),
    option(
        "--tolerance 1cm", str, "In place of --every, the fewest keys that keep joints this close.", _PROTOCOL
    ),
    option("--start S", int, "Each clip's first frame, from 0.", _PROTOCOL),
    option("--end E", int, "Each clip's last frame, included.", _PROTOCOL),
    option("--baseline M", str, "Test each method's paired difference from this one.", _TABLE),
    option(
        "--group folder|PATTERN|CSV",
        str,
        "Split the results by subfolder, by a regular expression on the name, or by a table of labels.",
        _TABLE,
    ),
    option(
        "--bootstrap",
        ("clips", "groups"),
        "What counts as independent in intervals and tests; clips by default.",
        _TABLE,
    ),
    option("--rank-by METRIC", str, "A column of results.csv; position_mean by default.", _TABLE),
    option("--seed N", int, "For the bootstrap and for plugins; 0 by default.", SCORING),
    *(*shared.SCORE_OPTIONS, *shared.READING_OPTIONS, shared.UP),
)
def evaluate(given: dict[str, Any]) -> None:
    """Rank methods over many clips, and write tables, plots and a report.

    After an interruption, the same command resumes.
    """
    from mocapstudio.verbs.evaluate import require_all

    if not {"output", "export_tasks"} & set(given):
        raise UsageError("give -o FOLDER for the results, or --export-tasks FOLDER")
    is_strict, only_exports = given.pop("strict"), not {"output", "predictions"} & set(given)
    try:
        result = _run("evaluate", given, "Exporting" if only_exports else "Evaluating", only_exports)
    except KeyboardInterrupt:
        notice("stopped; the same command resumes")
        raise typer.Exit(130) from None
    if is_strict:  # here, so that the results are printed first
        require_all(result)


@_command(
    shared.FILES,
    option("--output -o OUT", str, f"A {listed('keys')} file; for many, a folder."),
    *shared.into_a_folder(holding("keys"), "glb by default"),
    option("--for blender|web|godot|unity", str, "Suit this program, and say how to import.", name="player"),
    option("--plot OUT.png", Path, "Draw keys kept against tolerance."),
    *(*shared.WORKERS, PLUGINS, FORCE, JSON),
    option("--tolerance 1cm", str, "How far any joint may be off. A bare number is in file units.", _GOAL),
    option("--count N", int, "At most this many keys.", _GOAL),
    option("--ratio 5%", str, "At most this share of keys.", _GOAL),
    option("--max-angle DEG", float, "How far a rotation may be off: 10 by default, 180 for any.", _BOUNDS),
    option("--shell 3cm", str, "Bound points this far around each joint.", _BOUNDS),
    option(
        "--joint-tolerance A,B=2mm",
        Texts,
        "A tighter bound for these joints and all below.",
        _BOUNDS,
        "joint_tolerances",
    ),
    option("--planted 2mm", str, "A tighter bound for feet while they are planted.", _BOUNDS),
    option("--resample FPS", float, "Reduce at this rate, such as an engine's own.", KEYS),
    option("--mode tracks|poses", str, "Fitted keys for each joint (the default), or whole poses.", KEYS),
    option(
        "--curve linear|smooth|cubic",
        str,
        "Linear holds in every player that keeps the rate; smooth in Blender and three.js; "
        "cubic in three.js alone. By default linear, or cubic for .bvh and .csv.",
        KEYS,
    ),
    option("--method M", str, "What joins poses; quat-slerp by default.", KEYS),
    option("--pin 10,50", Texts, "Frames to keep exactly, as keys.", KEYS),
    *(*shared.RANGE, *shared.READING_OPTIONS, shared.UP),
)
def reduce(given: dict[str, Any]) -> None:
    """Reduce a clip to few keys that stay within a tolerance of it.

    The bound is checked on the output as it will be played.
    A glTF character keeps its meshes and all else, and the bound covers its skin.
    """
    if not {"output", "plot"} & set(given):
        notice("nothing is written without -o OUT")
    _run("reduce", given, "Reducing")


@_command(
    shared.FILES,
    option(
        "--output -o OUT", str, f"A {listed('traces')} file; for many, a folder, or with --long one .csv."
    ),
    *shared.into_a_folder(holding("traces"), "csv by default"),
    option("--plot OUT.png", Path, "Draw the traces; for many clips, into this folder."),
    option("--joints all|ends|NAME,…", Texts, "Joints to trace, such as 'Left*'; the end sites by default."),
    option("--markers FILE", Path, "Markers, one a line: name joint x y z."),
    *(METHODS, PLUGINS, FORCE, JSON),
    option("--angles", bool, "Trace joint angles, in degrees and unwrapped, in place of positions.", _STEPS),
    option(
        "--marker-angles NAME=A,B,C",
        Texts,
        "Trace the bend at B; or with six points, the turn between two segments. May be repeated.",
        _STEPS,
    ),
    option("--order ZXY", str, "The angles' order; by default, each joint's own.", _STEPS),
    option(
        "--relative-to JOINT", Texts, "Measure in this joint's frame, or in that of three points.", _STEPS
    ),
    option(
        "--filter HZ|auto",
        str,
        "Low-pass the traced values, before any rates: a zero-lag Butterworth.",
        _STEPS,
    ),
    option("--resample FPS", float, "Write at this frame rate.", _STEPS),
    option("--events OUT.csv", Path, "Write foot contacts, with stride time, length and cadence.", _GAIT),
    option(
        "--cycles", bool, "Trace over 0 to 100% of each gait cycle; a plot shows their mean and SD.", _GAIT
    ),
    option("--mean", bool, "With --cycles, write their mean and SD in place of each.", _GAIT),
    option("--feet A,B", Texts, "The feet's joints or markers, in place of a guess.", _GAIT),
    option("--velocities", bool, "Add vx, vy and vz, per second.", "CSV"),
    option("--accelerations", bool, "Add ax, ay and az, per second².", "CSV"),
    option("--long", bool, "A row for each marker and frame, for pandas and R.", "CSV"),
    option("--header-units", bool, "Put units in the header, as in Hips.x (cm).", "CSV"),
    option("--decimal-comma", bool, "Decimal commas, and semicolons between cells.", "CSV"),
    option("--decimals N", int, "Decimal places, also for TRC and .mot; 6 by default.", "CSV"),
    *(*shared.KEYING, *shared.KEYING_BY_ERROR, *shared.READING_OPTIONS, shared.UP, shared.SOURCE),
)
def trace(given: dict[str, Any]) -> None:
    """Write or draw the positions of joints or markers, joint angles, and gait.

    They follow the original motion, or any methods; "original" may be one of those.
    A saved document brings its own keys, methods, markers and range.
    """
    if not {"output", "plot", "events"} & set(given):
        raise UsageError("name a file to write, with -o OUT.csv or --plot OUT.png, or --events OUT.csv")
    _run("trace", given, "Tracing" * _is_many(given), writes=True)


@_command(
    shared.FILES,
    option(
        "--output -o OUT",
        str,
        _MOTION_OUTPUT,
    ),
    *shared.into_a_folder(CONVERTED_TO, "by default each file's own"),
    JSON,
    option("--keep-glitches", bool, "Leave glitches and gaps as they are.", shared.CLEANING),
    *(each for each in shared.READING_OPTIONS if each is not shared.CLEAN),
    *(*shared.STEPS_OF_CLEAN, shared.SOURCE),
)
def clean(given: dict[str, Any]) -> None:
    """Repair a clip's glitches and gaps, and tell what changed, by joint and frame.

    Every other value stays as it is, unless more steps are asked for.
    """
    if "output" not in given:
        notice("nothing is written without -o OUT")
    _run("clean", given, "Cleaning" * _is_many(given))


@_command(
    option(
        "FILE",
        list[str],
        f"Any {listed()} files or folders; and then OUT, unless -o names it.",
        name="clip",
        required=True,
    ),
    option("--output -o OUT", str, _MOTION_OUTPUT),
    *shared.into_a_folder(CONVERTED_TO, "glb by default"),
    *(PLUGINS, JSON),
    option("--resample FPS", float, "A new frame rate.", _CHANGES),
    option("--order ZXY", str, "A new rotation order, for the same poses.", _CHANGES),
    option("--to-unit U", str, "A new unit, spelled as for --unit.", _CHANGES),
    option("--to-up X|Y|Z", str, "A new up axis. It may be negative.", _CHANGES),
    option(
        "--from-up X|Y|Z",
        str,
        "The file's up axis, such as -Y, in place of a guess. Alone, it turns the clip to Y up.",
        _CHANGES,
    ),
    option("--method M", str, "Replace the frames between keys by this method's.", _CHANGES),
    option(
        "--unit U",
        str,
        "The unit of a file that states none: mm, cm, dm, m, in, cmu or a number of centimetres.",
        READING,
    ),
    *(*shared.KEYING, *shared.READING_OPTIONS),
)
def convert(given: dict[str, Any]) -> None:
    """Write a clip as BVH, glTF, FBX or NumPy arrays.

    With no options, BVH to BVH keeps every value, name and channel layout.
    With --onto it prints the match, which can be saved and edited as a start for --map.
    Many clips --onto a glTF character, into one .glb, become its animations.
    """
    if "output" not in given:
        if len(given["clip"]) < 2:
            raise UsageError("name the file to write after the one to read, or with -o OUT")
        given["output"] = given["clip"].pop()
    _run("convert", given, "Converting" * _is_many(given), writes=True)


@_command(
    FILE,
    option("--output -o OUT", Path, _PICTURE_OUTPUT, required=True),
    option("--camera", ("follow", "omniscient"), "Follow the figure, or see the whole motion."),
    option(
        "--size WxH", str, "In pixels, 300 to the inch on paper. By default 1280x720, or to fit a figure."
    ),
    option("--fps R", float, "The movie's rate. It plays at true speed at any rate."),
    option("--keep-numbers", bool, "Name a folder's pictures by the clip's frames, and not from 0."),
    option("--style", ("studio", "paper"), "Dark as in the window, or print colours on white.", _FIGURE),
    option("--frame F|worst", str, "The frame that a still shows, or that a strobe includes.", _FIGURE),
    option("--strobe N", int, "Show N poses along the motion in one picture, a row a method.", _FIGURE),
    option("--overlay", bool, "Lay the methods over a ghost of the original.", _FIGURE),
    option("--bones", bool, "Draw a character's skeleton in place of its skin.", _FIGURE),
    option("--no-labels", bool, "Leave out all lettering.", _FIGURE),
    shared.LABELS,
    option("--markers FILE", Path, "Markers to trail, in place of the end sites."),
    *(METHODS, shared.PREDICTIONS, shared.BESIDE, PLUGINS, FORCE, JSON, *shared.KEYING),
    option("--file-fps R", float, "Override the file's wrong or missing rate.", READING),
    *(*shared.READING_OPTIONS, shared.UP, shared.SOURCE),
)
def render(given: dict[str, Any]) -> None:
    """Film a clip or a saved document, or draw it as a figure for a paper. No display is needed.

    With keys or methods, the methods are shown beside the original.
    """
    _run("render", given, "Rendering", writes=True)


@_command(
    option("DATABASE", str, "cmu, for mocap.cs.cmu.edu.", name="database", required=True),
    option("TAKE", Texts, "Such as 02_02 or 124_01: a subject and a number.", name="takes", required=True),
    option("--output -o FOLDER", Path, "Where to put them.", required=True),
    option("--mirror URL", str, "Another server that has the same /subjects folder."),
    *(FORCE, JSON),
)
def download(given: dict[str, Any]) -> None:
    """Get named takes of the CMU database, with their skeletons.

    Only the files named are asked for.
    """
    _run("download", given, "Downloading")


@_command(
    option("PATH", list[Path], "Clips, or folders of them.", name="clips", required=True),
    option("--output -o OUT.npz", Path, "For --methods learned:weights=OUT.npz.", required=True),
    option("--init shipped|scratch|FILE", str, "The weights to start from; the shipped ones by default."),
    option("--steps N", int, "How long to train; by default, two steps for each second of motion."),
    option("--seed N", int, "For every random choice; 0 by default."),
    *(JSON, *(each for each in shared.READING_OPTIONS if each.name != "unit")),
)
def train(given: dict[str, Any]) -> None:
    """Fit the learned method to your own clips, and write its weights.

    It needs PyTorch, which using the weights does not.
    """
    _run("train", given, "Training", writes=True)


@_command(
    option(
        "[FILE]",
        Path,
        f"A {listed()} file, a folder, or a result of evaluate; a sample by default.",
        name="file",
    ),
    option("--screenshot OUT.png", Path, "Save a picture of the window, and close it."),
    option("--frame F", int, "Open paused on this frame."),
    *(METHODS, shared.PREDICTIONS, shared.BESIDE, PLUGINS),
    *(*shared.KEYING, *shared.READING_OPTIONS, shared.SOURCE),
    *shared.STEPS_OF_CLEAN,
)
def studio(given: dict[str, Any]) -> None:
    """Open the window."""
    if "screenshot" in given:
        output_format(given["screenshot"], "plot")
    if reason := missing_display():
        raise MocapError(f"the window cannot open: {reason}; `mocapstudio render` and `compare` need none")
    if reason := missing_toolkit():
        raise MocapError(f"the window cannot open: {reason}")
    from mocapstudio.gui.launch import launch

    launch(**given)
