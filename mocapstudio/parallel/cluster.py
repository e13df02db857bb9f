"""Running tasks on a Dask cluster."""

import contextlib
import logging
import secrets
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any

from mocapstudio.parallel.option_files import OptionFile
from mocapstudio.parallel.workers import Result, Task
from mocapstudio.problems import MocapError, UsageError, notice, printable, quoted

_CONNECT_SECONDS = 10


class Cluster:
    """`Workers` that share no files with this process. Dask gives a dead worker's tasks to the others."""

    shares_files = False

    def __init__(self, address: str, files: Collection[OptionFile] = ()) -> None:
        try:
            import distributed
        except ImportError:
            raise MocapError(
                '--scheduler needs Dask: in mocapstudio\'s folder, run pip install ".[cluster]"'
            ) from None
        if not address.strip():  # Dask would start a cluster of its own
            raise UsageError("--scheduler needs an address, such as tcp://host:8786")
        self._address = quoted(address)
        # Dask logs a traceback for each lost connection, which `_explaining` puts in one sentence.
        for name in ("distributed", "distributed.client"):
            log = logging.getLogger(name)
            log.handlers, log.propagate = [logging.NullHandler()], False
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except OSError:
            raise MocapError(f"no Dask scheduler answers at {self._address}") from None
        except (ValueError, TypeError, RuntimeError, AssertionError) as error:
            raise UsageError(f"{self._address} is no scheduler's address: {printable(str(error))}") from None
        if not self._client.nthreads():
            notice("the cluster has no workers yet; the work waits for one")
        self._files, self._delivery = files, ""

    def run(
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[tuple[Task, Result | None]]:
        from distributed import KilledWorker, as_completed

        from mocapstudio.parallel.delivery import Delivery

        waiting, running = iter(tasks), dict[Any, Task]()
        with self._explaining():
            if self._files and not self._delivery:
                self._delivery = f"mocapstudio-{secrets.token_hex(8)}"
                self._client.register_plugin(Delivery(self._files), self._delivery)
            finished = as_completed(loop=self._client.loop)
        while True:
            with self._explaining():
                room = 2 * sum(self._client.nthreads().values()) + 1 - len(running)
            for task in islice(waiting, max(room, 0)):
                with self._explaining(), warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")  # a clip goes to just one worker
                    future = self._client.submit(_Call(function, task), pure=False)
                running[future] = task
                finished.add(future)
            if not running:
                return
            with self._explaining():
                future, result = next(finished), None
                with contextlib.suppress(KilledWorker):
                    result = future.result()
            yield running.pop(future), result

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except MocapError:
            raise
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise MocapError(
                    f"the scheduler at {self._address} was lost; run the command again"
                ) from None
            raise MocapError(
                f"the cluster failed ({type(error).__name__}: {printable(str(error)[:200])}); "
                "its scheduler and workers need the same mocapstudio installed"
            ) from None

    def close(self) -> None:
        with contextlib.suppress(MocapError), self._explaining():
            if self._delivery and self._client.status == "running":
                self._client.unregister_worker_plugin(self._delivery)
        with contextlib.suppress(OSError):
            self._client.close()


class _Call:
    """Keeps Dask from searching a task's tuples and lists for tasks of its own."""

    def __init__(self, function: Callable[[Any], Any], task: Any) -> None:
        self._function, self._task = function, task

    def __call__(self) -> Any:
        return self._function(self._task)
