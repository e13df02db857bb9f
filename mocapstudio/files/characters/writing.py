"""Writing a character with the files that go with it."""

import contextlib
import filecmp
import os
from collections.abc import Mapping
from pathlib import Path

from mocapstudio.files.outputs import check_outputs, make_folder
from mocapstudio.formats.files import located, read_bytes, replacing
from mocapstudio.formats.gltf.asset import Asset, is_file
from mocapstudio.formats.limits import MAX_FILE_BYTES
from mocapstudio.formats.table import input_format, is_ours
from mocapstudio.problems import MocapError, quoted, warn


def is_character(path: object) -> bool:
    """Whether this names a format whose files can be written again with other animations."""
    return isinstance(path, str | os.PathLike) and "character" in input_format(path).holds


def may_hold_meshes(path: Path | None) -> bool:
    return path is not None and (is_character(path) or input_format(path).suffix == ".fbx")


def is_copy(file: Path, of: Path) -> bool:
    with contextlib.suppress(OSError):
        return filecmp.cmp(file, of, shallow=False)
    return False


def write_character(asset: Asset, files: Mapping[Path, bytes], force: bool = False) -> None:
    """`files` ends with the character itself. In another folder, it gets copies of its textures."""
    *buffers, path = files
    textures = _textures(asset, path.parent)
    copies = {copy: file for copy, file in textures.items() if not is_copy(copy, file) and copy not in files}
    earlier: tuple[Path, ...] = ()
    with contextlib.suppress(MocapError):
        earlier = Asset(path).buffer_files if buffers and is_ours(path) else ()
    inputs = [asset.path, *asset.buffer_files, *textures.values()]
    check_outputs(inputs, [path], [*buffers, *copies], force, earlier.__contains__)
    with contextlib.ExitStack() as finishing:  # so that none is replaced unless all could be written
        for file in (path, *buffers, *copies):
            if file in copies:
                make_folder(file.parent)
            content = files[file] if file in files else read_bytes(copies[file], MAX_FILE_BYTES)
            finishing.enter_context(replacing(file)).write_bytes(content)


def _textures(asset: Asset, folder: Path) -> dict[Path, Path]:
    """For each image file that is there, where the output will look for it."""
    found, home = dict[Path, Path](), asset.path.parent
    for uri in (image.uri for image in asset.meshes.images if image.uri and ":" not in image.uri[:8]):
        file = asset.beside(uri)
        name = file and Path(os.path.normpath(file.relative_to(home)))
        if file and name and ".." not in name.parts:
            found |= {folder / name: file} if is_file(file) else {}
        elif os.path.realpath(folder) != os.path.realpath(home):
            warn(
                located(
                    asset.path, None, f"its texture {quoted(uri)} is outside its folder, so it is not copied"
                )
            )
    return found
