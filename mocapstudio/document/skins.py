"""The skin of a clip that was read from a glTF character, or put onto one."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec import structs

from mocapstudio.document.capture import Reading
from mocapstudio.formats.table import input_format
from mocapstudio.model.caching import cached_by_motion
from mocapstudio.model.clip import Clip
from mocapstudio.model.skins import Skin
from mocapstudio.problems import MocapError, reporting_to, silent, warn


@cached_by_motion
def skin_of(clip: Clip, path: Path, reading: Reading) -> Skin | None:
    """`clip` is what `reading` made of the file. Meshes that cannot be drawn are a warning and no more."""
    file = Path(reading.onto) if reading.onto else path
    if "character" not in input_format(file).holds:
        return None
    try:
        skin, ids = _read(file, file.stat().st_mtime_ns)
        if skin is None or ids != [joint.id for joint in clip.skeleton.joints]:
            return None
        if reading.rest_frame is None or reading.onto:
            return skin
        with reporting_to(silent):  # all of it has been said
            before = structs.replace(reading.raw, rest_frame=None).clip(path)
            after = reading.raw.rigged(before)
    except (MocapError, OSError) as error:
        warn(f"{error}, so the character is drawn as bones")
        return None
    old, new = (each.at(np.array([reading.rest_frame])).world_matrices()[0] for each in (before, after))
    changes = np.tile(np.eye(4), (len(old), 1, 1))
    changes[:, :3, :3] = new[..., :3].transpose(0, 2, 1) @ old[..., :3]
    return skin.rebound(changes)


@lru_cache(maxsize=2)
def _read(file: Path, changed: int) -> tuple[Skin | None, list[int]]:
    """With the ids of the joints that it is for."""
    # Most clips are drawn without these.
    from mocapstudio.formats.gltf.asset import Asset
    from mocapstudio.formats.gltf.hierarchy import Hierarchy
    from mocapstudio.formats.gltf.meshes import read_skin

    asset = Asset(file)
    with reporting_to(silent):
        hierarchy = Hierarchy(asset)
    return read_skin(asset, hierarchy), hierarchy.nodes
