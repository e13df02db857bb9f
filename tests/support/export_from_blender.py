"""Run by Blender's own Python: `export_from_blender.py EXPORTS.json`.

Animates a small rig, and writes it beside that file as NAME.fbx for each name's export settings, with its own
positions in centimetres in NAME.json. The settings `fps` and `stretch` change the scene instead.
"""

import json
import math
import sys
from pathlib import Path

import bpy
import numpy as np

BONES = {
    "Hips": (None, (0, 0, 1), (0, 0.02, 1.2)),
    "Spine": ("Hips", (0, 0.02, 1.2), (0, 0, 1.6)),
    "Arm.L": ("Spine", (0.2, 0, 1.5), (0.5, 0.05, 1.5)),
    "Hand.L": ("Arm.L", (0.5, 0.05, 1.5), (0.7, 0, 1.45)),
    "Thigh.L": ("Hips", (0.1, 0, 1), (0.1, -0.01, 0.5)),
    "Shin.L": ("Thigh.L", (0.1, -0.01, 0.5), (0.1, 0, 0.1)),
}
FRAMES = range(1, 26)

listed = Path(sys.argv[1])
for name, settings in json.loads(listed.read_text()).items():
    bpy.ops.wm.read_homefile(use_factory_startup=True)  # with its cube, camera and light
    scene, rate, stretch = bpy.context.scene, settings.pop("fps", 30), settings.pop("stretch", 0)
    scene.render.fps, scene.render.fps_base = round(rate), round(rate) / rate
    scene.frame_start, scene.frame_end = FRAMES[0], FRAMES[-1]
    bpy.ops.object.armature_add(enter_editmode=True, location=(0.3, -0.2, 0.1), rotation=(0.1, 0.2, 0.7))
    rig = bpy.context.object
    rig.scale = (1.25,) * 3
    bones = rig.data.edit_bones
    bones.remove(bones[0])
    for bone, (parent, head, tail) in BONES.items():
        made = bones.new(bone)
        made.head, made.tail, made.roll, made.parent = head, tail, 0.4, parent and bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    for frame in FRAMES[::6]:
        for number, bone in enumerate(rig.pose.bones):
            bone.rotation_mode = "XYZ"
            bone.rotation_euler = [math.sin(frame / 7 + number + 2 * axis) for axis in range(3)]
            bone.scale = [1 + stretch * math.sin(frame / 5 + number + axis) for axis in range(3)]
            bone.location = (frame / 20, 0, math.sin(frame / 4) / 10) if number == 0 else (0, 0, 0)
            for path in ("rotation_euler", "scale", "location"):
                bone.keyframe_insert(path, frame=frame)
    places = {bone: [] for bone in BONES}
    for frame in FRAMES:
        scene.frame_set(frame)
        for bone in BONES:
            x, y, z = np.array(rig.matrix_world @ rig.pose.bones[bone].head, float) * 100
            places[bone].append([x, y, z])
    bpy.ops.export_scene.fbx(
        filepath=str(listed.with_name(f"{name}.fbx")), **{"bake_anim_simplify_factor": 0, **settings}
    )
    listed.with_name(f"{name}.json").write_text(json.dumps(places))
