"""Run by Blender's own Python: `play_in_blender.py JOBS.json`. Saves each file's world positions."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

for job in json.loads(Path(sys.argv[1]).read_text()):
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = job["scene_fps"]
    rate, first = job["scene_fps"], 0
    if job["file"].endswith(".fbx"):
        scene.render.fps = 7  # so that the rate found is the importer's
        (bpy.ops.import_scene.fbx if job["legacy"] else bpy.ops.wm.fbx_import)(filepath=job["file"])
        rate, first = scene.render.fps / scene.render.fps_base, 1
    elif job["file"].endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=job["file"], global_scale=0.01)
        first = 1
    else:
        bpy.ops.import_scene.gltf(filepath=job["file"])
    armatures = [thing for thing in scene.objects if thing.type == "ARMATURE"]
    for thing in scene.objects:
        thing.modifiers.clear()  # skinning would take most of the time
    places = []
    for seconds in job["seconds"]:
        frame, part = divmod(round(first + seconds * rate, 4), 1)
        scene.frame_set(int(frame), subframe=part)
        if armatures:
            (armature,) = armatures
            places.append([armature.matrix_world @ armature.pose.bones[name].head for name in job["names"]])
        else:  # props alone are plain objects
            places.append([scene.objects[name].matrix_world.to_translation() for name in job["names"]])
    (action,) = bpy.data.actions
    curves = [curve for bag in action.layers[0].strips[0].channelbags for curve in bag.fcurves]
    key_frames = [point.co[0] for curve in curves for point in curve.keyframe_points]
    positions = np.array(places)[..., [0, 2, 1]] * [1, 1, -1]
    result = {"positions": positions.tolist(), "name": action.name, "key_frames": key_frames}
    result |= {"fps": rate, "seconds": (max(key_frames) - first) / rate}
    Path(job["result"]).write_text(json.dumps(result))
