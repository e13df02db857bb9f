"""The file of weights: plain half-precision arrays, which `numpy.load` reads with no pickle."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mocapstudio.learned import network
from mocapstudio.learned.bodies import Singles
from mocapstudio.problems import MocapError, printable, reason_of

SHIPPED = Path(__file__).with_name("weights.npz")
FORMAT = "mocapstudio in-betweener"
FORMAT_VERSION = 1  # goes up when the features or the network change their meaning

_MAX_BYTES = 256 << 20


def write_weights(stream: BinaryIO, weights: Mapping[str, Singles], **provenance: Any) -> None:
    """`provenance` says how they were made. It is for people, and is never read back."""
    arrays: dict[str, Any] = {name: array.astype(np.float16) for name, array in weights.items()}
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise MocapError("the training diverged, so no weights were written; try another --seed")
    np.savez_compressed(stream, format=FORMAT, format_version=FORMAT_VERSION, **provenance, **arrays)


def content_of(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(_MAX_BYTES)
    except (OSError, ValueError) as error:
        cause = reason_of(error)
        raise MocapError(f"{printable(str(path))}: the weights cannot be read: {cause}") from None


def read_weights(path: Path = SHIPPED) -> Mapping[str, Singles]:
    content = content_of(path)
    try:
        return _parsed(content)
    except MocapError as error:
        raise MocapError(f"{printable(str(path))}: {error}") from None


@lru_cache(maxsize=4)  # by content, so that new weights under an old name are noticed
def _parsed(content: bytes) -> Mapping[str, Singles]:
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(content)) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except (ValueError, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise MocapError("this is not a whole .npz file of plain arrays") from None
    if str(arrays.get("format")) != FORMAT:
        raise MocapError("this holds no weights; `mocapstudio train` makes them")
    if (version := str(arrays.get("format_version"))) != str(FORMAT_VERSION):
        raise MocapError(
            f"these weights are of format version {printable(version)}, and need a later mocapstudio"
        )
    weights = {}
    for name, shape in network.shapes(np.size(arrays.get("in.bias", 0)), network.layer_count(arrays)).items():
        array = arrays.get(name)
        if array is None or array.shape != shape or array.dtype.kind != "f" or not np.isfinite(array).all():
            raise MocapError(f"the weights are damaged: '{name}' must be finite numbers of the shape {shape}")
        weights[name] = array.astype(np.float32)
    return weights
