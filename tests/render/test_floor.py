from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from mocapstudio.document.document import made_document
from mocapstudio.document.viewing import Camera, Orbit
from mocapstudio.rendering.preparing import prepare
from mocapstudio.rendering.staging import stage


def test_tiles_too_far_to_resolve_leave_no_pattern(renderer):
    document, camera = made_document(), Camera("orbit", orbit=Orbit((0, 0, 0), 1500, 20, -8))
    shot = stage(document, prepare(document).cast, camera, 0, (480, 270))
    pixels = renderer.draw(replace(shot, overlay=()))[..., 2].astype(float)
    ripple = np.abs(pixels - uniform_filter1d(pixels, 25, axis=1))[:, 15:-15].max(axis=1)

    # How many rows of the picture one tile is deep, down its middle.
    ahead = -shot.view.axes[2] * [1, 0, 1] / np.linalg.norm(shot.view.axes[2, ::2])
    places = shot.view.eye * [1, 0, 1] + 0.3 * shot.figure_size * np.arange(5, 200)[:, None] * ahead
    rows = shot.view.project(places, shot.panes[0].area)[:, 1]
    unresolved = int(rows[np.argmax(-np.diff(rows) < 2.5)])
    assert unresolved > 100 and ripple[:unresolved].max() < 1 and ripple[-20:].max() > 2
