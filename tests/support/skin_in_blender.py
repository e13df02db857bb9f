"""Run by Blender's own Python: `skin_in_blender.py JOBS.json`. Saves where each file's vertices go."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

for job in json.loads(Path(sys.argv[1]).read_text()):
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
    scene, places = bpy.context.scene, []
    bpy.ops.import_scene.gltf(filepath=job["file"], disable_bone_shape=True)
    action = bpy.data.actions[job["name"]] if job["name"] else bpy.data.actions[0]
    for thing in scene.objects:
        if thing.type == "ARMATURE":
            thing.animation_data.action = action
            thing.animation_data.action_slot = thing.animation_data.action_suitable_slots[0]
    meshes = sorted((thing for thing in scene.objects if thing.type == "MESH"), key=lambda thing: thing.name)
    for seconds in job["seconds"]:
        frame, part = divmod(round(seconds * scene.render.fps, 6), 1)
        scene.frame_set(int(frame), subframe=part)
        posed = [thing.evaluated_get(bpy.context.evaluated_depsgraph_get()) for thing in meshes]
        places.append([thing.matrix_world @ vertex.co for thing in posed for vertex in thing.data.vertices])
    parts = [
        [
            thing.name,
            len(thing.data.polygons),
            *(each.name for each in (*thing.data.materials, *thing.vertex_groups)),
        ]
        for thing in meshes
    ]
    parts.append([each.name for each in (*bpy.data.images, *bpy.data.actions, *bpy.data.shape_keys)])
    Path(job["result"]).write_text(json.dumps({"vertices": np.array(places).tolist(), "parts": parts}))
