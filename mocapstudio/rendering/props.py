"""From a scene's pose to the meshes that draw it."""

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.props.motion import prop_nodes
from mocapstudio.props.scene import Prop, Scene
from mocapstudio.rendering.shot import Mesh
from mocapstudio.rendering.textures import load_texture

_DISK_THICKNESS = 0.004  # of its width: enough to show edge on


def prop_meshes(scene: Scene, pose: Clip, upright: Floats) -> list[Mesh]:
    """`pose` is one frame of `scene_animation(scene)` or of `with_props(host, scene)`."""
    if not scene.props:
        return []
    matrices, nodes = upright @ pose.world_matrices()[0], prop_nodes(scene, pose.skeleton)
    return [
        Mesh(
            prop.shape,
            matrices[nodes[prop.id]] @ _sized(prop),
            prop.colour,
            None if prop.texture is None else load_texture(prop.texture),
            prop.glow,
        )
        for prop in scene.props
        if prop.shape != "group"
    ]


def _sized(prop: Prop) -> Floats:
    matrix = np.diag([*prop.size, 1.0])
    if prop.shape == "disk":
        matrix[1, 1] = _DISK_THICKNESS * min(prop.size[::2])
    if prop.shape == "sphere":  # its image has its poles on the axis, so that a globe spins without wobbling
        pole = np.array(prop.unit_axis)
        east = np.cross(pole, (0.0, 0.0, 1.0) if abs(pole[2]) < 0.99 else (0.0, -1.0, 0.0))
        east /= np.linalg.norm(east)
        matrix[:3, :3] = matrix[:3, :3] @ np.column_stack([east, pole, np.cross(east, pole)])
    return matrix
