"""Keeping compiled kernels between runs. The cache is only ever a saving: no fault in it stops a job.

Numba's own cache trusts its files, raises on a full disk, and imports the whole compiler before each first
load, which takes longer than most commands do. Doing better takes its private parts. Where those are not as
expected, its own cache takes over.
"""

import contextlib
import hashlib
import pickle
import secrets
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numba

PRECOMPILED = Path(__file__).with_name("precompiled")  # filled while the package is built

_SEAL_BYTES = hashlib.sha256().digest_size
_X86_64_V3 = "+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe"
_CHANGED_INTERNALS = AttributeError, ImportError, TypeError


class Target(NamedTuple):
    """What code is compiled for, in LLVM's words."""

    system: str
    processor: str
    features: str

    def portable(self) -> "Target":
        """What the build compiles for, so that a wheel serves Intel's and AMD's processors alike."""
        if set(_X86_64_V3.split(",")) <= set(self.features.split(",")):
            return Target(self.system, "x86-64-v3", _X86_64_V3)
        return self


@cache
def _digest_of(source: Path) -> bytes:
    return hashlib.sha256(source.read_bytes()).digest()


class KernelCache:
    """One file for each kernel, signature and target: precompiled, or in the folder that Numba chooses.

    A file starts with a hash of its content and of the sources, so a damaged or stale one is never loaded.
    """

    def __init__(
        self, function: Callable[..., Any], helpers: Iterable[str], options: object, stock: Any
    ) -> None:
        """`helpers` are the other source files that go into the kernel. `stock` is Numba's cache for it."""
        self._stock, self._is_understood = stock, True
        self._folder = Path(stock.cache_path) if stock.cache_path else None
        sources = [function.__code__.co_filename, *sorted(helpers)]
        digests = [_digest_of(Path(source)) for source in sources]
        self._origin = repr((digests, options, numba.__version__)).encode()
        module = function.__module__.removeprefix("mocapstudio.")
        self._stem = f"{module}.{function.__name__}.{sys.implementation.cache_tag}"

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stock, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            if (loaded := self._load(signature, context)) is not None:
                return loaded
        except _CHANGED_INTERNALS:
            self._is_understood = False
        with contextlib.suppress(OSError):
            return self._stock.load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):
            if self._is_understood:
                with contextlib.suppress(*_CHANGED_INTERNALS):
                    self._save(signature, result)
                    return
            self._stock.save_overload(signature, result)

    def _name(self, signature: Any, target: Target) -> str:
        variant = repr((signature, *target, numba.config.BOUNDSCHECK)).encode()
        return f"{self._stem}.{hashlib.sha256(variant).hexdigest()[:16]}.nbc"

    def _seal(self, file: Path, content: bytes) -> bytes:
        return hashlib.sha256(self._origin + file.name.encode() + content).digest()

    def _unsealed(self, file: Path) -> Any:
        # The last two are for a file that names a type which has since moved.
        with contextlib.suppress(OSError, AttributeError, ImportError):
            sealed = file.read_bytes()
            seal, content = sealed[:_SEAL_BYTES], sealed[_SEAL_BYTES:]
            return pickle.loads(content) if seal == self._seal(file, content) else None

    def _load(self, signature: Any, context: Any) -> Any:
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        target = Target(*context.codegen().magic_tuple())
        parts = self._unsealed(PRECOMPILED / self._name(signature, target.portable()))
        if not parts and self._folder:
            parts = self._unsealed(self._folder / self._name(signature, target))
        if not parts:
            return None
        rtsys.initialize(context)  # all that compiled code needs of the compiler
        return CompileResult._rebuild(context, *parts)

    def _save(self, signature: Any, result: Any) -> None:
        from numba.core.serialize import dumps

        if not self._folder or result.library.has_dynamic_globals:  # addresses that only this process has
            return
        file = self._folder / self._name(signature, Target(*result.codegen.magic_tuple()))
        content, temporary = dumps(result._reduce()), file.with_suffix(f".{secrets.token_hex(4)}")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(self._seal(file, content) + content)
            temporary.replace(file)
        finally:
            temporary.unlink(missing_ok=True)
