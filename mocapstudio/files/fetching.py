"""Getting one file from a web server, whole or not at all."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

import pooch
import requests

from mocapstudio.problems import MocapError, Tick, printable

MAX_BYTES = 256 << 20
_PATIENCE_SECONDS = 30.0
_CHUNK_BYTES = 1 << 15


class NotFound(MocapError):
    """The server answers that it has no such file."""


class Fetched(NamedTuple):
    content: bytes
    is_counted: bool  # whether the server stated its length; if not, a cut-off transfer looks like an end


class _Transfer:
    """Both the file and the progress bar that pooch is given."""

    def __init__(self, url: str, tick: Tick) -> None:
        self._url, self._tick, self.content, self.total = url, tick, bytearray(), 0

    def write(self, chunk: bytes) -> None:
        self.content += chunk
        if max(len(self.content), self.total) > MAX_BYTES:
            raise MocapError(f"{self._url}: the file is larger than the limit of {MAX_BYTES >> 20} MiB")
        self._tick(min(len(self.content) / self.total, 0.99) if self.total else 0.0)

    def update(self, *_: int) -> None:
        pass

    flush = reset = close = update


def shown_url(url: str) -> str:
    """Without any user name and password."""
    parts = urlsplit(url)
    return printable(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())


def fetch(url: str, tick: Tick) -> Fetched:
    transfer = _Transfer(shown := shown_url(url), tick)
    try:
        pooch.HTTPDownloader(transfer, _CHUNK_BYTES, timeout=_PATIENCE_SECONDS)(url, transfer, None)
    except requests.HTTPError as error:
        assert error.response is not None
        status, reason = error.response.status_code, printable(error.response.reason or "")
        kind = NotFound if status in (404, 410) else MocapError
        raise kind(f"{shown}: the server answers {status} {reason}".strip()) from None
    except (requests.RequestException, ValueError) as error:
        raise MocapError(f"{shown}: {_cause(error)}") from None
    return Fetched(bytes(transfer.content), transfer.total > 0)


def _cause(error: BaseException) -> str:
    """In plain words. The libraries wrap the system's own error several times over."""
    chain = list(_causes(error))
    if any(isinstance(each, TimeoutError | requests.Timeout) for each in chain):
        return f"the server was silent for {_PATIENCE_SECONDS:g} seconds"
    if isinstance(error, requests.exceptions.ChunkedEncodingError) or isinstance(
        chain[-1], ConnectionResetError
    ):
        return "the transfer was cut off; try again"
    reason = getattr(chain[-1], "strerror", None) or str(chain[-1])
    what = (
        "the server cannot be reached"
        if isinstance(error, requests.ConnectionError)
        else "the transfer failed"
    )
    return f"{what}: {printable(reason[:1].lower() + reason[1:])}"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
