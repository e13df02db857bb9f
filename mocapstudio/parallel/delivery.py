"""Sending options' files to a cluster: once to each worker, also to one that joins late. It needs Dask."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from distributed import WorkerPlugin

from mocapstudio.formats.files import read_bytes
from mocapstudio.interpolation.options import files_under
from mocapstudio.parallel.option_files import MOST_BYTES_SENT, OptionFile, copies


class Delivery(WorkerPlugin):  # type: ignore[misc]
    def __init__(self, files: Iterable[OptionFile]) -> None:
        self._names, self._contents = dict[str, str](), dict[str, bytes]()
        for file in files:
            parts = files_under(file.path)
            if sum(part.stat().st_size for part in parts.values()) <= MOST_BYTES_SENT:
                self._names[file.key] = file.path.name
                for place, part in parts.items():
                    self._contents[f"{file.key}/{place}"] = read_bytes(part, MOST_BYTES_SENT)

    def setup(self, worker: Any) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="mocapstudio-", dir=worker.local_directory))
        for place, content in self._contents.items():
            (self._folder / place).parent.mkdir(parents=True, exist_ok=True)
            (self._folder / place).write_bytes(content)
        self._contents = {}
        copies.update({key: self._folder / key / name for key, name in self._names.items()})

    def teardown(self, worker: Any) -> None:
        for key in self._names:
            copies.pop(key, None)
        shutil.rmtree(self._folder, ignore_errors=True)
