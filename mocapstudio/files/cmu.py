"""The CMU motion capture database: what its takes are called, where they lie, and what one looks like."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from mocapstudio.problems import UsageError, quoted

SITE = "http://mocap.cs.cmu.edu"
CREDIT = (
    "The data was obtained from mocap.cs.cmu.edu. The database was created with funding from NSF EIA-0196217."
)

_TAKE = re.compile(r"(\d{1,3})_(\d{1,3})(?:\.amc)?", re.I | re.ASCII)
_FRAME_NUMBER = re.compile(rb"^[ \t]*\d+[ \t]*\r?$", re.M)
_HEAD_BYTES = 1 << 12


class Take(NamedTuple):
    subject: str  # two digits or three, as the site writes it
    name: str

    @property
    def files(self) -> tuple[str, str]:
        """Its motion and its skeleton."""
        return f"{self.name}.amc", f"{self.subject}.asf"


def parse_takes(texts: Iterable[object]) -> list[Take]:
    """Each once, in order. 2_2 is 02_02."""
    takes = []
    for word in re.findall(r"[^\s,;]+", " ".join(map(str, texts))):
        if not (found := _TAKE.fullmatch(word)):
            raise UsageError(
                f"a take is named by its subject and its number, such as 02_02, not {quoted(word)}"
            )
        subject, number = (f"{int(part):02}" for part in found.groups())
        takes.append(Take(subject, f"{subject}_{number}"))
    if not takes:
        raise UsageError("name at least one take, such as 02_02")
    return list(dict.fromkeys(takes))


def parse_mirror(mirror: str | None) -> str:
    """The address that `/subjects` lies below."""
    if mirror is None:
        return SITE
    try:
        parts = urlsplit(text := str(mirror).strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not {*"?#"} & {*text}:
            return text.rstrip("/")
    except ValueError:
        pass
    raise UsageError(
        f"a mirror is an http:// or https:// address with /subjects below it, not {quoted(text)}"
    )


def file_url(site: str, name: str) -> str:
    return f"{site}/subjects/{re.split('[_.]', name)[0]}/{name}"


def why_unfit(name: str, content: bytes, is_counted: bool) -> str | None:
    """What is wrong with what a server sent for this file, if anything."""
    head, is_motion = content[:_HEAD_BYTES].lower(), name.endswith(".amc")
    if not content.strip():
        return "the server sent an empty file"
    if re.search(rb"<(!doctype|html|head|body|\?xml)", head):
        return "the server sent a web page in the file's place"
    if not (
        _FRAME_NUMBER.search(head) if is_motion else re.search(rb"^\s*:(version|units|root)\b", head, re.M)
    ):
        return f"what the server sent is not an {'AMC motion' if is_motion else 'ASF skeleton'}"
    if not is_counted and not (
        _ends_a_frame(content) if is_motion else content.split()[-1].lower() == b"end"
    ):
        return "the transfer was cut off; try again"
    return None


def _ends_a_frame(motion: bytes) -> bool:
    _, first, *others = _FRAME_NUMBER.split(motion)
    return motion.endswith(b"\n") and len((others or [first])[-1].split()) == len(first.split()) > 0
