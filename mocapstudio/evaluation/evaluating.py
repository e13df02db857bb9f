"""The whole job, from the clips to the output folder."""

import contextlib
import importlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import filelock
from msgspec import structs

from mocapstudio.comparison.audit import WHY_KEYS_ARE_MISSED
from mocapstudio.comparison.findings import Findings
from mocapstudio.document.capture import file_hash
from mocapstudio.document.json_files import write_json
from mocapstudio.evaluation import manifest, store, tables
from mocapstudio.evaluation.inputs import Entry, split_by_subject
from mocapstudio.evaluation.options import Options
from mocapstudio.evaluation.pooling import Pool
from mocapstudio.evaluation.presentation import Presentation
from mocapstudio.evaluation.replaying import replays
from mocapstudio.evaluation.running import Run
from mocapstudio.evaluation.tasks import Facts
from mocapstudio.files.outputs import check_outputs, make_folder
from mocapstudio.formats.files import PathLike, check_writable, located, replacing, write_file
from mocapstudio.formats.table import is_ours
from mocapstudio.interpolation.choices import Choice
from mocapstudio.interpolation.labels import relabelled
from mocapstudio.interpolation.plugins import Plugin
from mocapstudio.maths.threads import core_count
from mocapstudio.parallel.workers import Processes, ThisProcess, Workers, can_fork
from mocapstudio.problems import MocapError, Tick, counted, notice, quoted, reason_of, warn
from mocapstudio.report.latex import beyond_pdflatex, latex_table
from mocapstudio.report.page import report_page

PLOTS = ("ranking", "spacing", "joints")
_BY_GROUP = "by_group.csv"
_TABLES = ("results.csv", "ranking.csv", "joints.csv", _BY_GROUP, "table.tex", "report.html")
_MOST_TOLD = 10  # of the bad answers: a wrong folder has thousands
_UNSIGNED = re.compile(
    rb"\A\\begin{table\*?}\n  \\providecommand{\\toprule}|'none'; img-src data:;|Matplotlib v"
)


@dataclass(frozen=True)
class Finished:
    findings: Findings
    manifest: manifest.Manifest


def check_folder(folder: Path, inputs: Iterable[PathLike | None], force: bool) -> None:
    """Refuses a folder in which an evaluation would replace what is not its own."""
    record, report = folder / manifest.NAME, folder / "report.html"
    # An earlier release did not sign its plots and pages, but it wrote the manifest after them.
    is_unsigned = is_ours(record) and not is_ours(report)

    def may_replace(file: Path) -> bool:
        is_older = is_unsigned and file.stat().st_mtime <= record.stat().st_mtime
        return is_ours(file) or (is_older and bool(_UNSIGNED.search(file.read_bytes())))

    names = *_TABLES, manifest.NAME, *(f"{plot}.{kind}" for plot in PLOTS for kind in ("png", "pdf"))
    check_outputs(inputs, derived=[folder / name for name in names], force=force, may_replace=may_replace)


def evaluate(
    entries: Sequence[Entry],
    folder: Path,
    options: Options,
    choices: Mapping[str, Choice],
    jobs: int | None,
    scheduler: str | None,
    tick: Tick,
    presentation: Presentation,
) -> Finished:
    """Run, or resume, and write every output. It fails only if no method could be ranked on any clip."""
    versions = manifest.versions()
    cautions = [caution] if options.protocol == "lafan1" and (caution := split_by_subject(entries)) else []
    make_folder(folder)
    check_writable(folder / manifest.NAME)
    for entry in entries:
        entry.identify(options.reading)
    kept = store.Store(folder, options, choices, versions, options.protocol == "lafan1" and not cautions)
    with _alone_in(folder):
        kept.sweep()
        run = Run(entries, options, choices, kept)
        pool = Pool(run, presentation)
        with contextlib.ExitStack() as outputs:
            with run.completed(jobs, scheduler, partial(_tick_and_prepare, tick)) as workers:
                results = outputs.enter_context(replacing(folder / "results.csv"))
                facts = _write_results(results, pool, options)
                findings = _announced(pool, run, cautions, versions)
                played = replays(run, workers, findings.cases)
            record = _manifest(run, folder, facts, findings, pool, file_hash(results))
            pictures = _pictures(findings, jobs, may_fork=not run.bundle.has_plugins)
            # The manifest goes first and comes back last, so a folder that has one is all of one run.
            with contextlib.suppress(OSError):
                (folder / manifest.NAME).unlink()
        tables.write_ranking(folder / "ranking.csv", findings)
        tables.write_joints(folder / "joints.csv", options, pool.joint_rows(), presentation)
        if findings.groups:
            tables.write_groups(folder / _BY_GROUP, findings)
        elif is_ours(folder / _BY_GROUP):  # an earlier run's, which would pass for this one's
            with contextlib.suppress(OSError):
                (folder / _BY_GROUP).unlink()
        page = report_page(findings, {name: pictures[f"{name}.png"] for name in PLOTS}, played)
        texts = {"table.tex": latex_table(findings).encode(), "report.html": page.encode()}
        for name, content in (pictures | texts).items():
            write_file(folder / name, content)
        write_json(record, folder / manifest.NAME)
    return Finished(findings, record)


def _tick_and_prepare(tick: Tick, done: float) -> None:
    tick(done)
    for module in ("mocapstudio.report.bench_plots", "matplotlib.backends.backend_pdf", "fontTools.subset"):
        importlib.import_module(module)  # slow, so best done while the workers are busy


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / store.FOLDER / "lock")
    try:
        lock.acquire(timeout=2)  # a killed run's workers take a moment to follow it
    except filelock.Timeout:
        raise MocapError(located(folder, None, "another evaluation is writing to this folder")) from None
    except OSError as error:
        raise MocapError(located(folder, None, f"the folder cannot be written: {reason_of(error)}")) from None
    try:
        yield
    finally:
        lock.release()


def _write_results(path: Path, pool: Pool, options: Options) -> dict[str, manifest.ClipRecord]:
    records = {}
    with tables.writing(path, tables.result_header(options, pool.presentation)) as write:
        for entry, facts, trials in pool.clips():
            write(tables.result_rows(entry.name, facts, trials, pool.presentation))
            records[entry.sha256] = _record(facts)
            for message in facts.warnings:
                warn(f"{entry.name}: {message}")
    return records


def _record(facts: Facts) -> manifest.ClipRecord:
    return manifest.ClipRecord(
        name="",
        path="",
        sha256="",
        frames=facts.frames,
        start=facts.start,
        end=facts.end,
        fps=facts.fps,
        body=facts.body,
        cleaning=facts.cleaning,
    )


def _announced(pool: Pool, run: Run, cautions: list[str], versions: dict[str, str]) -> Findings:
    """The findings, once the user has been told of all that they leave out or gloss over."""
    for name, why in pool.left_out:
        warn(f"{name} is skipped: {why}")
    for name, why in pool.failed_methods():
        warn(f"{relabelled(name, pool.presentation.labels)} is not ranked: {why}")
    for name, why in pool.doubts.bad_answers[1:_MOST_TOLD]:  # that named the first
        warn(f"{relabelled(name, pool.presentation.labels)} is not scored: {why}")
    if untold := len(pool.doubts.bad_answers[_MOST_TOLD:]):
        warn(f"{counted(untold, 'more answer')} cannot be scored; the report lists them all")
    if not pool.has_findings:
        raise MocapError("every method failed" if pool.census.clips else "no clip could be scored")
    findings = pool.findings()
    if run.self_scaled:
        cautions.append(
            f"no training clip has the skeleton of {counted(len(run.self_scaled), 'clip')}, such as "
            f"{run.self_scaled[0]}, whose L2P is scaled by the clip's own statistics"
        )
    cautions += [relabelled(caution, findings.labels) for caution in findings.cautions]
    for caution in cautions:
        warn(caution)
    if pool.doubts.off_keys:
        notice(WHY_KEYS_ARE_MISSED)
    if pool.census.t_poses:
        notice(f"frame 0 is an added T-pose in {counted(pool.census.t_poses, 'clip')}, and is left out")
    if findings.unit == "file":
        notice(f"lengths are in file units, as the unit is {findings.settings['file unit']} (--unit sets it)")
    for remedy in pool.census.remedies():
        notice(remedy)
    if names := [n for n in (*map(findings.label, findings.methods), *findings.groups) if beyond_pdflatex(n)]:
        notice(f"pdfLaTeX prints {quoted(names[0])} in table.tex as code points; XeLaTeX and LuaLaTeX do not")
    if findings.bootstrap == "clips" and (advice := pool.census.advice()):
        notice(advice)
        cautions.append(advice)
    software = ", ".join(f"{name} {number}" for name, number in versions.items() if name != "code")
    return replace(findings, cautions=cautions, settings=findings.settings | {"software": software})


def _manifest(
    run: Run,
    folder: Path,
    known: dict[str, manifest.ClipRecord],
    findings: Findings,
    pool: Pool,
    results_sha256: str,
) -> manifest.Manifest:
    blank = manifest.ClipRecord(name="", path="", sha256="")
    plugins = [choice.method.name for choice in run.choices.values() if isinstance(choice.method, Plugin)]
    return manifest.Manifest(
        versions=manifest.versions(),
        options=manifest.portable(run.options, folder),
        presentation=pool.presentation,
        cleaning={k: v for k, v in findings.cleaning.items() if k != "clips"} if findings.cleaning else None,
        plugins={name: manifest.plugin_record(name, folder) for name in plugins},
        weights=run.bundle.digests,
        option_files={
            label: {name: manifest.relative(file.path, folder) for name, file in files.items()}
            for label, files in run.bundle.option_files.items()
        },
        clips=[
            structs.replace(
                known.get(entry.sha256, blank),
                name=entry.name,
                path=manifest.relative(entry.path, folder),
                sha256=entry.sha256,
                error=entry.error,
                answers=manifest.answer_hashes(entry, run.options),
            )
            for entry in run.entries
        ],
        cautions=findings.cautions,
        failed_methods=pool.failures,
        results_sha256=results_sha256,
    )


def _pictures(findings: Findings, jobs: int | None, may_fork: bool) -> dict[str, bytes]:
    """By file name. Only a forked process is worth starting for so little."""
    from mocapstudio.report.bench_plots import pictures

    count = min(jobs or core_count(), len(PLOTS))
    workers: Workers = Processes(count, may_fork) if count > 1 and may_fork and can_fork() else ThisProcess()
    with contextlib.closing(workers):
        drawn = workers.run(partial(pictures, findings, kinds=("png", "pdf")), reversed(PLOTS))
        return {
            f"{name}.{kind}": content
            for name, files in drawn
            for kind, content in (files or pictures(findings, name, ("png", "pdf"))).items()
        }
