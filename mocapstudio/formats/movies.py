"""Writing pictures as an MP4, a GIF, a PNG or a folder of numbered PNGs."""

import contextlib
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from PIL.Image import Image

from mocapstudio.formats.files import located, replacing
from mocapstudio.problems import MocapError

_NUMBERED = re.compile(r"frame_\d{5,}\.png")
_H264 = [
    *("-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709", "-pix_fmt", "yuv420p"),
    *("-c:v", "libx264", "-crf", "18", "-preset", "veryfast", "-movflags", "+faststart"),
]


def write_still(picture: Image, path: Path) -> None:
    with replacing(path) as temporary:
        picture.save(temporary, "PNG")


def write_mp4(pictures: Iterable[Image], path: Path, size: tuple[int, int], fps: float) -> None:
    """Both sides of `size` must be even."""
    with replacing(path) as temporary:
        _ffmpeg(path, [*_piped(size, fps), *_H264, str(temporary)], pictures)


def write_gif(pictures: Iterable[Image], path: Path, size: tuple[int, int], fps: float) -> None:
    """`fps` must divide 100. The pictures go through a lossless file, and so are never all in memory."""
    with replacing(path) as temporary, tempfile.TemporaryDirectory() as scratch:
        lossless, palette = str(Path(scratch, "all.nut")), str(Path(scratch, "palette.bmp"))
        _ffmpeg(path, [*_piped(size, fps), "-c:v", "ffv1", lossless], pictures)
        _ffmpeg(path, ["-i", lossless, "-vf", "palettegen=reserve_transparent=0", "-update", "1", palette])
        dither = "paletteuse=dither=bayer:bayer_scale=4"
        _ffmpeg(path, ["-i", lossless, "-i", palette, "-lavfi", dither, "-loop", "0", str(temporary)])


def _piped(size: tuple[int, int], fps: float) -> list[str]:
    return [
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-s",
        f"{size[0]}x{size[1]}",
        "-r",
        f"{fps:.6f}",
        "-i",
        "-",
    ]


def _ffmpeg(path: Path, arguments: list[str], pictures: Iterable[Image] = ()) -> None:
    """The last argument is the output, which is checked: ffmpeg can fail and leave it empty."""
    import imageio_ffmpeg

    try:
        program = imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError:
        raise MocapError(
            "ffmpeg is missing; `pip install --force-reinstall imageio-ffmpeg` brings it"
        ) from None
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [program, "-y", "-v", "error", *arguments], stdin=subprocess.PIPE, stderr=log
        )
        assert process.stdin
        try:
            with contextlib.suppress(BrokenPipeError), process.stdin:  # its log says why it stopped
                for picture in pictures:
                    process.stdin.write(picture.tobytes())
            process.wait()
        except BaseException:
            process.kill()
            raise
        finally:
            process.wait()
        log.seek(0)
        complaint = log.read().decode(errors="replace").strip()
    if process.returncode or complaint or not Path(arguments[-1]).stat().st_size:
        cause = complaint.splitlines()[0] if complaint else "ffmpeg wrote nothing"
        if process.returncode < 0:
            cause = f"ffmpeg was stopped ({signal.strsignal(-process.returncode)})"
        raise MocapError(located(path, None, f"the movie cannot be written: {cause}"))


def write_numbered(pictures: Iterable[Image], folder: Path) -> None:
    """frame_00000.png and on. An earlier sequence there is replaced only once the new one is complete."""
    existed = folder.exists()
    try:
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".mocapstudio-") as scratch:
            names = set()
            for number, picture in enumerate(pictures):
                names.add(name := f"frame_{number:05}.png")
                picture.save(Path(scratch, name), compress_level=2)
            try:
                _move_in(Path(scratch), folder, names)
            except KeyboardInterrupt:  # half of one sequence and half of another would be neither
                _move_in(Path(scratch), folder, names)
                raise
    except OSError as error:
        raise MocapError(located(folder, None, f"the folder cannot be written: {error.strerror}")) from None
    finally:
        if not existed:
            with contextlib.suppress(OSError):
                folder.rmdir()  # succeeds only if nothing was written


def _move_in(scratch: Path, folder: Path, names: set[str]) -> None:
    for file in list(scratch.iterdir()):
        file.replace(folder / file.name)
    # The tail of a longer sequence would play as part of this one.
    for stale in [file for file in folder.iterdir() if _NUMBERED.fullmatch(file.name)]:
        if stale.name not in names:
            stale.unlink()
