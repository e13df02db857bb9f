"""`mocapstudio compare`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from mocapstudio.cli import console, documents, options, reduction_options, scoring_options
from mocapstudio.problems import notice


def compare(
    file: options.File,
    methods: options.Methods = None,
    plugins: options.Plugins = None,
    predictions: options.Predictions = None,
    translation: options.Translation = None,
    report: Annotated[
        Path | None,
        Option("--report", metavar="OUT.html", help="Write a report with plots.", readable=False),
    ] = None,
    every: options.Every = None,
    keys: options.Keys = None,
    tolerance: reduction_options.KeyTolerance = None,
    count: reduction_options.KeyCount = None,
    max_angle: reduction_options.KeyMaxAngle = None,
    start: options.Start = None,
    end: options.End = None,
    metrics: Annotated[
        list[str] | None,
        Option(
            "--metrics",
            metavar="all|A,B",
            help="Also show root_relative, velocity, jerk, foot_skate, l2q, l2p or npss. The JSON has all.",
            rich_help_panel=scoring_options.PANEL,
        ),
    ] = None,
    per_joint: Annotated[
        bool,
        Option("--per-joint", help="Also give each joint's metrics.", rich_help_panel=scoring_options.PANEL),
    ] = False,
    joints: scoring_options.Joints = None,
    feet: scoring_options.Feet = None,
    floor: scoring_options.Floor = None,
    forward: scoring_options.Forward = None,
    unit: options.Unit = None,
    fps: options.Fps = None,
    positions: options.Positions = options.PositionRule.REPLACE,
    encoding: options.Encoding = None,
    repair: options.Repair = False,
    source: documents.Source = None,
    as_json: options.Json = False,
) -> None:
    """Rank interpolators by their error on the frames between keys.

    By default every method runs, with every 10th frame as a key. A saved document brings its own keys,
    methods and range.
    """
    from mocapstudio.cli import comparison_display
    from mocapstudio.comparison.compare import compare_keyed
    from mocapstudio.comparison.metrics import metrics_named
    from mocapstudio.evaluation.cases import with_exact_names
    from mocapstudio.files.changes import Changes
    from mocapstudio.files.predictions import read_predictions, require_cover
    from mocapstudio.formats.files import check_writable, output_suffix, refuse_to_replace
    from mocapstudio.interpolation.choices import choose_all
    from mocapstudio.interpolation.keying import choose_keys
    from mocapstudio.verbs.subjects import open_subject

    shown, reading = metrics_named(metrics or ()), documents.reading(fps, positions, encoding, repair)
    if report is not None:
        output_suffix(report, [".html", ".htm"])
        refuse_to_replace(report, [file])
        check_writable(report)
    flags = Changes(
        methods=methods, every=every, keys=options.key_frames(keys), start=start, end=end, unit=unit
    )
    with contextlib.redirect_stdout(sys.stderr):  # what a plugin prints is no result
        subject = open_subject(file, reading, source, flags)
        choices = () if subject.methods == [] else choose_all(subject.methods)
        subject = subject.keyed_by_error(flags, tolerance, count, max_angle)
        clip, scoring = (
            subject.clip,
            scoring_options.scoring(subject.unit, translation, joints, feet, floor, forward),
        )
        scoring = with_exact_names(scoring, clip.skeleton)
        keying = choose_keys(clip, subject.every, subject.keys, subject.start, subject.end)
        given = read_predictions(predictions, clip, subject.start, subject.end, reading)
        others = subject.others | given
        require_cover(others.values(), keying.scored_frames)
        result = compare_keyed(clip, keying, choices, scoring, others)
        if report is not None:
            from mocapstudio.evaluation.clip_report import write_report  # matplotlib is slow to import

            files = {name: prediction.path for name, prediction in given.items()}
            write_report(report, file, reading, clip, choices, scoring, files, result)
            notice(f"wrote {report}")
    if scoring.unit is None and (report or "foot_skate" in shown):
        notice(f"foot skate takes the file's unit to be {result.body['file_unit']} (--unit sets it)")
    if as_json:
        console.show_json(result.to_dict(per_joint))
        return
    comparison_display.show_comparison(file.name, result)
    if shown:
        comparison_display.show_metrics(result, shown)
    if per_joint:
        comparison_display.show_joints(result, shown)
