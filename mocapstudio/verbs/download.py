"""`download`: named takes of a public database, with their skeletons."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mocapstudio.files import cmu
from mocapstudio.files.outputs import check_outputs, make_folder
from mocapstudio.formats.files import PathLike, read_bytes, write_file
from mocapstudio.problems import MocapError, Tick, UsageError, counted, printable, quoted, silent, within
from mocapstudio.verbs.arguments import Names, listed
from mocapstudio.verbs.results import Result, Row


@dataclass(frozen=True, repr=False)
class Downloaded(Result):
    """What `download` gives. Its table has a row for each take."""

    output: Path
    site: str
    takes: list[Row]

    def to_dict(self) -> dict[str, Any]:
        return {"output": str(self.output), "site": self.site, "takes": self.takes, "credit": cmu.CREDIT}

    def __iter__(self) -> Iterator[Row]:
        return iter(self.takes)

    def _shown(self) -> Iterator[str]:
        for take in self.takes:
            yield printable(f"{take['motion']}  {take['bytes']:,} bytes, on {Path(take['skeleton']).name}")
        yield f"The site asks for this credit: “{cmu.CREDIT}”"


def download(
    database: str,
    takes: Names,
    output: PathLike,
    *,
    mirror: str | None = None,
    force: bool = False,
    progress: Tick = silent,
) -> Downloaded:
    """Get these takes of a database, which so far is 'cmu', and their skeletons, into the folder `output`.

    Only the files named are asked for, once each. `mirror` is another server with the same layout.

    >>> mocapstudio.download("cmu", ["02_02", "13_12"], "clips")
    """
    from mocapstudio.files import fetching  # the window starts without the web libraries

    if str(database).strip().lower() != "cmu":
        raise UsageError(f"the database comes first, and the only one is cmu, not {quoted(str(database))}")
    wanted, site, folder = cmu.parse_takes(listed(takes)), cmu.parse_mirror(mirror), Path(output)
    if folder.is_file():
        make_folder(folder)  # which says why not, before anything is fetched
    names = list(dict.fromkeys(name for take in wanted for name in take.files))
    asked: list[str] = []

    def fetch(name: str) -> bytes:
        tick = within(progress, len(asked) / len(names), (len(asked) + 1) / len(names))
        tick(0.0)
        asked.append(name)
        try:
            content, is_counted = fetching.fetch(url := cmu.file_url(site, name), tick)
        except fetching.NotFound as error:
            what = "take" if name.endswith(".amc") else "skeleton for subject"
            raise MocapError(f"there is no {what} {Path(name).stem} ({error})") from None
        if cause := cmu.why_unfit(name, content, is_counted):
            raise MocapError(f"{fetching.shown_url(url)}: {cause}")
        return content

    # The files bear no mark of ours, so an earlier download is known by being the same as the server's.
    check_outputs(
        [],
        derived=[folder / name for name in names],
        force=force,
        may_replace=lambda path: fetch(path.name) == read_bytes(path, fetching.MAX_BYTES),
    )
    rows: list[Row] = []
    for take in wanted:
        try:
            contents = {name: fetch(name) for name in take.files if name not in asked}
        except MocapError as error:
            kept = f"; {counted(len(rows), 'take')} before it arrived whole" if rows else ""
            raise MocapError(f"{error}{kept}") from None
        make_folder(folder)
        for name in reversed(contents):  # a motion is never there without its skeleton
            write_file(folder / name, contents[name])
        motion, skeleton = (folder / name for name in take.files)
        rows.append(
            {
                "take": take.name,
                "motion": str(motion),
                "skeleton": str(skeleton),
                "bytes": motion.stat().st_size,
            }
        )
    progress(1.0)
    return Downloaded(folder, fetching.shown_url(site), rows)
