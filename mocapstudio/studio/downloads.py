"""Getting CMU takes in the background, and opening the first."""

from pathlib import Path

from mocapstudio.files import cmu
from mocapstudio.problems import MocapError, UsageError, counted, notice
from mocapstudio.studio.files import Files
from mocapstudio.verbs.download import Downloaded, download


class Downloads:
    """What was last typed into the dialog stays, so that a failed download is quickly tried again."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.takes = self.folder = self.mirror = ""

    @property
    def usual_folder(self) -> Path:
        return self._files.folder if self._files.folder.name == "cmu" else self._files.folder / "cmu"

    def start(self) -> None:
        """Raises at once for what is mistyped. Anything that fails later becomes a message."""
        takes, mirror = [take.name for take in cmu.parse_takes([self.takes])], self.mirror.strip() or None
        cmu.parse_mirror(mirror)
        try:
            typed = self.folder.strip().strip("\"'")
            folder = self._files.folder / Path(typed).expanduser() if typed else self.usual_folder
        except RuntimeError:
            raise UsageError("there is no such home folder") from None
        if (tasks := self._files.studio.tasks).find("download"):
            raise MocapError("a download is still running")

        def finish(result: Downloaded) -> None:
            notice(f"Downloaded {counted(len(takes), 'take')} to {folder}. {cmu.CREDIT}")
            self._files.open(Path(result.takes[0]["motion"]))

        tasks.start(
            "download",
            f"Downloading {counted(len(takes), 'take')}",
            lambda progress: download("cmu", takes, folder, mirror=mirror, progress=progress),
            finish,
        )
