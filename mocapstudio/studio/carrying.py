"""What goes along from one clip to the next, and whether anything would be left behind."""

from dataclasses import replace

from msgspec import structs

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.document.layers import RoundTrip
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.files.changes import keyed
from mocapstudio.model.units import guess_unit
from mocapstudio.model.up_axis import guess_up_axis


def carried_reading(document: Document, folders: Reading) -> Reading:
    """The folder's way of reading, with the cleaning steps and the character that are on show."""
    if document.capture is None:
        return folders
    own = document.capture.reading
    reading = folders.with_steps(own).with_rig(own)
    return structs.replace(reading, loop=bool(own.loop))  # each clip has a best cycle of its own


def carried(source: Document, fresh: Document) -> Document:
    """`fresh`, with the key spacing, methods, markers, second clips and view of `source`."""
    if source.capture is None:
        return keyed(fresh, source.every)
    # A unit or an axis that was set for one clip suits another only if the two look alike.
    is_same_size = guess_unit(source.clip) == guess_unit(fresh.clip)
    is_same_way_up = guess_up_axis(source.clip) == guess_up_axis(fresh.clip)
    unit = source.unit if is_same_size and not (fresh.unit or source.clip.origin.unit) else fresh.unit
    old, new, camera = source.skeleton, fresh.skeleton, source.camera
    joints = [(marker, old.names[old.index_of_id(marker.joint)]) for marker in source.markers]
    markers = tuple(
        replace(marker, joint=new.joints[new.index(name)].id)
        for marker, name in joints
        if name in new.names and (is_same_size or not any(marker.offset))
    )
    document = fresh.with_methods(source.choices).with_sources(RoundTrip, source.sources(RoundTrip))
    document = replace(
        document.with_sources(SecondClip, source.sources(SecondClip)),
        unit=unit,
        markers=markers,
        display=source.display,
        stage=source.stage if is_same_way_up else structs.replace(source.stage, up=fresh.stage.up),
        camera=camera if is_same_size else structs.replace(camera, free=None, orbit=None),
    )
    return keyed(document, source.every)


def is_all_carried(document: Document, opened: Document, following: Document) -> bool:
    """Whether every edit that made `document` from `opened` lives on in `following`."""
    if document.capture is None or len(following.markers) < len(document.markers):
        return False
    bare = replace(opened, capture=document.capture, keys=(), unit=None)
    return replace(carried(document, bare), unit=document.unit) == document
