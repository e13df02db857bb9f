"""From a scene's pose to the meshes that draw it."""

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.props.motion import prop_nodes
from mocapstudio.props.scene import Prop, Scene
from mocapstudio.rendering.shot import Mesh
from mocapstudio.rendering.textures import load_texture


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
    matrix = np.eye(4)
    matrix[:3, :3] = prop.look.box
    return matrix
