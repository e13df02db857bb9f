"""A small synthetic ASF skeleton, and AMC motion for it."""

import numpy as np

BONES = {  # parent, direction, length, axis, order of the axis, dof
    "hip": ("root", (0.6, -0.8, 0), 2, (0, 0, 0), "XYZ", ""),
    "thigh": ("hip", (0, -1, 0), 7, (10, -5, 20), "XYZ", "rx ry rz"),
    "shin": ("thigh", (0, -0.6, 0.8), 6, (0, 30, 20), "ZXY", "rx"),
    "back": ("root", (0, 1, 0), 4, (-90, 0, 15), "YZX", "rz rx ty"),
}
CM = 2.54 / 0.45


def asf_text():
    bones = "".join(
        f"begin\n name {name}\n direction {' '.join(map(str, along))}\n length {length}\n"
        f" axis {' '.join(map(str, axis))} {order}\n"
        f"{f' dof {dof}' * bool(dof)}\n limits (-10 inf)\n  (0 1)\nend\n"
        for name, (_, along, length, axis, order, dof) in BONES.items()
    )
    return (
        "# synthetic\n:units\n length 0.45\n angle deg\n:root\n order TX TY TZ RX RY RZ\n axis XYZ\n"
        f" position 0 0 0\n orientation 0 0 0\n:bonedata\n{bones}"
        ":hierarchy\nbegin\n root hip back\n hip thigh\n thigh shin\nend\n"
    )


def motion(frames=4):
    rng = np.random.default_rng(3)
    widths = {"root": 6} | {name: len(bone[5].split()) for name, bone in BONES.items() if bone[5]}
    return [
        {name: rng.uniform(-80, 80, width).round(4) for name, width in widths.items()} for _ in range(frames)
    ]


def amc_text(frames, header=":FULLY-SPECIFIED\n:DEGREES\n"):
    return header + "".join(
        f"{number}\n" + "".join(f"{name} {' '.join(map(str, values))}\n" for name, values in frame.items())
        for number, frame in enumerate(frames, 1)
    )
