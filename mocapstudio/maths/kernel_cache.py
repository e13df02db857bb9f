"""Keeping compiled kernels between runs. The cache is only ever a saving: no fault in it stops a job.

Numba's own cache trusts its files, raises on a full disk, and imports the whole compiler before each first
load, which takes longer than most commands do.
"""

import contextlib
import hashlib
import pickle
import secrets
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_SEAL_BYTES = hashlib.sha256().digest_size


@cache
def _digest_of(source: Path) -> bytes:
    return hashlib.sha256(source.read_bytes()).digest()


class KernelCache(FunctionCache):  # type: ignore[misc]
    """One file for each kernel and signature, in the folder that Numba chooses.

    A file starts with a hash of its content and of the sources, so a damaged or stale one is never loaded.
    Raises RuntimeError if no folder can be written.
    """

    def __init__(self, function: Callable[..., Any], helpers: Iterable[str]) -> None:
        """`helpers` are the other source files that go into the kernel."""
        super().__init__(function)
        sources = [Path(function.__code__.co_filename), *map(Path, sorted(helpers))]
        self._origin = b"".join(map(_digest_of, sources)) + numba.__version__.encode()
        self._stem = f"{sources[0].stem}.{function.__name__}.{sys.implementation.cache_tag}"

    def _file(self, signature: Any, codegen: Any) -> Path:
        variant = repr((signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK)).encode()
        return Path(self.cache_path, f"{self._stem}.{hashlib.sha256(variant).hexdigest()[:16]}.nbc")

    def _seal(self, file: Path, content: bytes) -> bytes:
        return hashlib.sha256(self._origin + file.name.encode() + content).digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        file = self._file(signature, context.codegen())
        try:
            sealed = file.read_bytes()
        except OSError:
            return None
        seal, content = sealed[:_SEAL_BYTES], sealed[_SEAL_BYTES:]
        if seal != self._seal(file, content):
            return None
        rtsys.initialize(context)  # all that compiled code needs of the compiler
        try:
            return self._impl.rebuild(context, pickle.loads(content))
        except (AttributeError, ImportError):  # it names a type that has since moved
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._impl.check_cachable(result):
            return
        file, content = self._file(signature, result.codegen), dumps(self._impl.reduce(result))
        temporary = file.with_suffix(f".{secrets.token_hex(4)}")
        try:
            with contextlib.suppress(OSError):
                self._impl.locator.ensure_cache_path()
                temporary.write_bytes(self._seal(file, content) + content)
                temporary.replace(file)
        finally:
            with contextlib.suppress(OSError):
                temporary.unlink(missing_ok=True)
