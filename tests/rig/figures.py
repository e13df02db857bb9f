"""Random figures and poses, for the tests and the benchmark of posing."""

import numpy as np
from scipy.spatial.transform import Rotation

from mocapstudio.model.limits import Cone
from mocapstudio.rig.figure import Figure

KINDS = ("ball", "revolute", "prismatic", "mixed")


def with_random_chain(figure, rng, kind, links, prefix="link", parent=None):
    """Links of 5 to 15 units that wander upwards, each with its own axis and limits."""
    steps = rng.normal([0, 1.5, 0], 1, (links, 3))
    steps *= rng.uniform(5, 15, (links, 1)) / np.linalg.norm(steps, axis=1, keepdims=True)
    names = [f"{prefix}{n}" for n in range(links)]
    figure = figure.add_chain(np.cumsum([rng.normal(0, 5, 3), *steps], axis=0), names, parent)
    for name in names:
        joint = rng.choice(KINDS[:3]) if kind == "mixed" else kind
        if joint == "ball":
            twist = -rng.uniform(0, 90), rng.uniform(0, 90)
            figure = figure.set_limits(name, swing=rng.uniform(15, 100), twist=twist)
        else:
            most = 120 if joint == "revolute" else 8
            figure = figure.set_joint(name, joint, rng.normal(size=3))
            figure = figure.set_limits(name, (-rng.uniform(0, most), rng.uniform(0, most)))
    return figure


def planar_chain(travels):
    """Upright links of 10 units, on hinges about Z with these limits."""
    names = [f"link{n}" for n in range(len(travels))]
    figure = Figure().add_chain([(0, 10 * n, 0) for n in range(len(names) + 1)], names)
    for name, travel in zip(names, travels, strict=True):
        figure = figure.set_joint(name, "revolute", (0, 0, 1)).set_limits(name, travel)
    return figure


def random_pose(figure, rng):
    """Every link that has limits, anywhere within them."""
    pose = figure.pose.copy()
    for link in figure.links:
        limits, columns = link.limits, figure.structure.columns[link.id]
        if isinstance(limits, Cone):
            across = np.cross(link.axis, rng.normal(size=3))
            swing = across / np.linalg.norm(across) * limits.swing * np.sqrt(rng.random())
            twist = np.array(link.axis) * rng.uniform(limits.twist.low, limits.twist.high)
            turned = Rotation.from_rotvec(swing, degrees=True) * Rotation.from_rotvec(twist, degrees=True)
            pose[columns] = turned.as_euler("ZXY", degrees=True)
        elif limits:
            pose[columns] = rng.uniform(limits.low, limits.high)
    return figure.with_pose(pose)


def random_figure(seed, kind="mixed"):
    """A root with chains a and d, chain b on a1, and chain c on b1, in a random pose."""
    rng = np.random.default_rng(seed)
    figure = Figure().set_root((-10, 0, 0), (10, 4, 0))
    for prefix, links, parent in (("a", 3, "Root"), ("b", 4, "a1"), ("c", 2, "b1"), ("d", 2, "Root")):
        figure = with_random_chain(figure, rng, kind, links, prefix, parent)
    return random_pose(figure, rng).set_values("Root", rng.uniform(-60, 60, 6))


def assert_within_limits(clip):
    """Judged by SciPy, from the clip's rotations and coordinates."""
    for node, joint in enumerate(clip.skeleton.joints):
        limits, axis = joint.limits, np.array(joint.axis)
        if isinstance(limits, Cone):
            turned = Rotation.from_quat(clip.rotations[:, node].copy())
            swung = np.degrees(np.arccos(np.clip(turned.apply(axis) @ axis, -1, 1)))
            q = turned.as_quat(canonical=True)
            twist = 2 * np.degrees(np.arctan2(q[:, :3] @ axis, q[:, 3]))
            assert swung.max() <= limits.swing + 1e-5
            assert limits.twist.low - 1e-5 <= twist.min() and twist.max() <= limits.twist.high + 1e-5
        elif limits:
            values = clip.coordinates[:, clip.skeleton.column_of[node, joint.channels[0]]]
            assert limits.low <= values.min() and values.max() <= limits.high
