"""A small synthetic BVH file as text, for tests to spoil, with its positions worked out by hand."""

import numpy as np

HIERARCHY = """HIERARCHY
ROOT Hips
{
  OFFSET 0 5 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Arm
  {
    OFFSET 2 0 0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {
      OFFSET 0 3 0
    }
  }
}
"""
ROWS = ["0.5 1.0 0 0 0 0 0 0 0", "1.5 1.0 0 90 0 0 0 0 0", "2.5 1.0 0 90 0 0 0 90 0"]
FIRST_ROW_LINE = 19
POSITIONS = np.array(
    [
        [[0.5, 1, 0], [2.5, 1, 0], [2.5, 4, 0]],
        [[1.5, 1, 0], [1.5, 3, 0], [-1.5, 3, 0]],
        [[2.5, 1, 0], [2.5, 3, 0], [2.5, 3, 3]],
    ]
)


def bvh_text(rows=ROWS, frames=None, hierarchy=HIERARCHY, frame_time="0.04"):
    header = f"MOTION\nFrames: {len(rows) if frames is None else frames}\nFrame Time: {frame_time}\n"
    return hierarchy + header + "".join(f"{row}\n" for row in rows)


def chain_text(joints, frames=3):
    """A chain along Y, one unit a joint, whose root turns a quarter about Z on each frame."""
    joint = "\n{\nOFFSET 0 1 0\nCHANNELS 1 Zrotation\n"
    opened = "".join(f"{'JOINT' if n else 'ROOT'} j{n}{joint}" for n in range(joints))
    hierarchy = f"HIERARCHY\n{opened}End Site\n{{\nOFFSET 0 1 0\n" + "}\n" * (joints + 1)
    return bvh_text([f"{90 * frame}" + " 0" * (joints - 1) for frame in range(frames)], hierarchy=hierarchy)


def written(folder, content, name="clip.bvh"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
