"""Writing pictures as an MP4, a GIF, a PNG or a folder of numbered PNGs."""

import contextlib
import os
import re
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL.Image import Image
from PIL.PngImagePlugin import PngInfo

from mocapstudio.formats.files import located, replacing, write_file
from mocapstudio.formats.scratch import scratch_folder
from mocapstudio.problems import MocapError, reason_of

PRINT_DPI = 300

_NUMBERED = re.compile(r"frame_\d{5,}\.png")
_IN_SEQUENCE = "one of a mocapstudio sequence"
_GIF_END = b"\0;"
_H264 = [
    *("-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709"),
    *("-crf", "18", "-preset", "veryfast", "-movflags", "+faststart"),
]


def write_still(picture: Image, path: Path, is_for_print: bool = False) -> None:
    write_file(path, _png(picture, 6, dpi=(PRINT_DPI, PRINT_DPI) if is_for_print else None))


def _png(picture: Image, compression: int, title: str = "", **options: Any) -> bytes:
    import imageio.v3 as iio

    info = PngInfo()
    info.add_text("Software", "mocapstudio")  # by which a later run knows that it may replace the file
    if title:
        info.add_text("Title", title)
    return iio.imwrite(
        "<bytes>", np.asarray(picture), extension=".png", pnginfo=info, compress_level=compression, **options
    )


def write_mp4(pictures: Iterable[Image], path: Path, size: tuple[int, int], fps: float) -> None:
    """Both sides of `size` must be even."""
    import imageio.v3 as iio

    with replacing(path) as temporary, _ffmpeg_writing(temporary):
        _encode(pictures, temporary, fps, "libx264", "yuv420p", _H264)
        # The index is written last, so only a whole movie opens.
        if iio.immeta(temporary, plugin="FFMPEG")["size"] != size:
            raise OSError


def write_gif(pictures: Iterable[Image], path: Path, size: tuple[int, int], fps: float) -> None:
    """`fps` must divide 100. The pictures go through a lossless file, and so are never all in memory."""
    import imageio.v3 as iio

    with replacing(path) as temporary, scratch_folder() as scratch:
        lossless, palette = scratch / "all.mkv", scratch / "palette.bmp"
        with _ffmpeg_writing(lossless, temporary):
            both = ["-vf", "palettegen=reserve_transparent=0", "-update", "1", str(palette), "-c:v", "ffv1"]
            count = _encode(pictures, lossless, fps, "bmp", "bgra", both)
            escaped = re.sub(r"\W", r"\\\\\\\g<0>", str(palette))  # once for the graph, once for its filter
            dither = f"movie={escaped}[palette];[in][palette]paletteuse=dither=bayer:bayer_scale=4"
            kept = iio.imiter(lossless, plugin="FFMPEG")
            sent = _encode(kept, temporary, fps, "gif", "pal8", ["-vf", dither, "-loop", "0"])
            with temporary.open("rb") as gif:
                sides = struct.unpack("<6xHH", gif.read(10).ljust(10))
                gif.seek(-2, os.SEEK_END)
                if (sent, sides, gif.read()) != (count, size, _GIF_END):
                    raise OSError


def _encode(
    pictures: Iterable[Image | ArrayLike], file: Path, fps: float, codec: str, pixels: str, options: list[str]
) -> int:
    """Returns how many pictures ffmpeg was given."""
    import imageio.v3 as iio

    # imageio does not know that its ffmpeg writes GIFs. ffmpeg itself goes by the file's real name.
    movie: Any = iio.imopen(file, "w", plugin="FFMPEG", extension=".mp4", legacy_mode=True)
    count, how = 0, {"fps": fps, "codec": codec, "pixelformat": pixels, "output_params": options}
    writer = movie.legacy_get_writer(**how, quality=None, ffmpeg_log_level="error", macro_block_size=1)
    with movie, contextlib.closing(writer):  # its own `with` leaves ffmpeg writing after an exception
        for picture in pictures:
            writer.append_data(np.asarray(picture))
            count += 1
    return count


@contextlib.contextmanager
def _ffmpeg_writing(*files: Path) -> Iterator[None]:
    """Names the cause of a failure, which imageio does not pass on from ffmpeg."""
    import imageio_ffmpeg

    try:
        imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError:
        raise MocapError(
            "ffmpeg is missing; `pip install --force-reinstall imageio-ffmpeg` brings it"
        ) from None
    try:
        yield
    except (OSError, RuntimeError):
        for file in files:  # a full disk refuses us as it refused ffmpeg, and says so
            with file.open("ab") as stream:
                stream.write(bytes(1 << 20))
        raise OSError("ffmpeg stopped before the end of the movie") from None


def numbered_path(folder: Path, number: int) -> Path:
    return folder / f"frame_{number:05}.png"


def write_numbered(pictures: Iterable[Image], folder: Path, first: int | None = None) -> None:
    """frame_00000.png and on. An earlier sequence there is replaced only once the new one is complete.

    The tail of a longer one would play as part of this one, so it is deleted. Pictures that keep a clip's
    numbers, from `first`, are parts of one sequence: they delete nothing, and are never deleted.
    """
    existed = folder.exists()
    try:
        folder.mkdir(exist_ok=True)
        with scratch_folder(folder) as scratch:
            for number, picture in enumerate(pictures, first or 0):
                numbered_path(scratch, number).write_bytes(_png(picture, 2, _IN_SEQUENCE * (first is None)))
            earlier = [file for file in folder.iterdir() if first is None and _NUMBERED.fullmatch(file.name)]
            stale = [file for file in earlier if not (scratch / file.name).exists() and _is_in_sequence(file)]
            try:
                _move_in(scratch, folder, stale)
            except KeyboardInterrupt:  # half of one sequence and half of another would be neither
                _move_in(scratch, folder, stale)
                raise
    except OSError as error:
        raise MocapError(located(folder, None, f"the folder cannot be written: {reason_of(error)}")) from None
    finally:
        if not existed:
            with contextlib.suppress(OSError):
                folder.rmdir()  # succeeds only if nothing was written


def _is_in_sequence(file: Path) -> bool:
    with contextlib.suppress(OSError), file.open("rb") as stream:
        return b"tEXtTitle\0" + _IN_SEQUENCE.encode() in stream.read(256)
    return False


def _move_in(scratch: Path, folder: Path, stale: list[Path]) -> None:
    for file in list(scratch.iterdir()):
        file.replace(folder / file.name)
    for file in stale:
        file.unlink(missing_ok=True)
