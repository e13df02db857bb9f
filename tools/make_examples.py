"""Makes the example animations in data/examples. Run it as `.venv/bin/python tools/make_examples.py`.

Lengths are in centimetres, with Y up.
"""

import math
from dataclasses import replace

from scipy.spatial.transform import Rotation

from mocapstudio.document.document import made_document
from mocapstudio.document.drawn import DrawnFigure
from mocapstudio.document.storage import save_document
from mocapstudio.document.viewing import Camera, Display, Orbit
from mocapstudio.files.samples import DATA
from mocapstudio.interpolation.choices import choose
from mocapstudio.interpolation.curve_editing import set_curve
from mocapstudio.model.markers import markers_on
from mocapstudio.particles.settings import Emitter
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.performance import Performance

PICK, PLACE = (48, 2, 30), (-40, 2, 46)
_HOVER = 26  # above the floor, while it carries
_OPEN, _SHUT = 1.5, -2.5


def robot_arm():
    """A turntable, two hinges, a telescope, a ball wrist and two sliding jaws, which pick and place."""
    figure = Figure().add_chain(
        [(0, 0, 0), (0, 24, 0), (0, 68, 0), (0, 68, 26), (0, 68, 38), (0, 58, 38)],
        ["Base", "UpperArm", "Forearm", "Telescope", "Wrist"],
    )
    for name, kind, axis, travel in (
        ("Base", "revolute", "Y", (-170, 170)),
        ("UpperArm", "revolute", "X", (-30, 80)),
        ("Forearm", "revolute", "X", (-60, 70)),
        ("Telescope", "prismatic", "Z", (0, 20)),
    ):
        figure = figure.set_joint(name, kind, axis).set_limits(name, travel)
    figure = figure.set_limits("Wrist", swing=100, twist=(-120, 120))
    figure = figure.add_chain([(0, 58, 38), (5, 58, 38), (5, 50, 38)], ["LeftPalm", "LeftJaw"], "Wrist")
    figure = figure.set_joint("LeftPalm", "fixed").set_joint("LeftJaw", "prismatic", "X")
    figure = figure.set_limits("LeftJaw", (-4, 2)).mirror("LeftPalm")

    def gripping(figure, place, height, jaws):
        """With the point between the jaws over `place`, and the gripper straight down."""
        heading = math.atan2(place[0], place[2])
        figure = figure.set_values("Base", math.degrees(heading))
        figure = figure.set_values("Telescope", 12 if height < _HOVER else 4)
        down = Rotation.from_euler("Y", heading).as_quat()
        figure = figure.reach("Wrist", (place[0], height, place[2]), (0, 50, 38), down)
        return figure.set_values("LeftJaw", jaws).set_values("RightJaw", jaws)

    performance, posed = Performance(145, method="euler-cardinal:tension=1").record(figure, 0), figure
    for frame, *grip in (
        (22, PICK, _HOVER, _OPEN),
        (36, PICK, PICK[1], _OPEN),
        (44, PICK, PICK[1], _SHUT),
        (58, PICK, _HOVER, _SHUT),
        (86, PLACE, _HOVER, _SHUT),
        (100, PLACE, PLACE[1], _SHUT),
        (108, PLACE, PLACE[1], _OPEN),
        (122, PLACE, _HOVER, _OPEN),
    ):
        posed = gripping(posed, *grip)
        performance = performance.record(posed, frame)
    return figure, performance.record(figure, 144)


def _humanoid():
    """In a T-pose, facing +Z, so that its left is +X."""
    figure = Figure().set_root((-9, 94, 0), (9, 94, 0), "Hips")
    spine = [(0, 94, 0), (0, 116, 0), (0, 144, 0), (0, 153, 0), (0, 175, 0)]
    arm = [(0, 142, 0), (18, 142, 0), (47, 142, 0), (73, 142, 0), (90, 142, 0)]
    leg = [(9, 94, 0), (9, 50, 0), (9, 7, 0), (9, 0, 13), (9, 0, 20)]
    figure = figure.add_chain(spine, ["Spine", "Chest", "Neck", "Head"], "Hips")
    figure = figure.add_chain(arm, ["LeftShoulder", "LeftArm", "LeftForeArm", "LeftHand"], "Chest")
    figure = figure.add_chain(leg, ["LeftUpLeg", "LeftLeg", "LeftFoot", "LeftToe"], "Hips")
    for name, swing, twist in (
        ("Spine", 35, 30),
        ("Chest", 25, 25),
        ("Neck", 35, 45),
        ("Head", 30, 35),
        ("LeftShoulder", 20, 5),
        ("LeftArm", 120, 110),
        ("LeftHand", 70, 90),
        ("LeftUpLeg", 100, 45),
        ("LeftFoot", 40, 20),
    ):
        figure = figure.set_limits(name, swing=swing, twist=(-twist, twist))
    for name, axis, travel in (
        ("LeftForeArm", (0, -1, 0), (0, 145)),
        ("LeftLeg", "X", (0, 145)),
        ("LeftToe", "X", (-60, 20)),
    ):
        figure = figure.set_joint(name, "revolute", axis).set_limits(name, travel)
    return figure.mirror("LeftShoulder").mirror("LeftUpLeg")


def waving_humanoid():
    """It raises its right hand, waves three times and lowers it."""
    standing = _humanoid()
    for side, sign in (("Left", -1), ("Right", 1)):
        standing = standing.set_values(f"{side}Arm", (78 * sign, 0, 0)).set_values(f"{side}ForeArm", 14)
    raised = standing.set_values("RightArm", (24, -80, 18)).set_values("RightShoulder", (-8, 0, 0))
    raised = raised.set_values("Chest", (-3, 0, -5)).set_values("Head", (6, 0, -8))

    performance = Performance(97, method="euler-cardinal:tension=0.3").record(standing, 0)
    for number, frame in enumerate(range(20, 75, 9)):
        elbow, wrist = (92, 14) if number % 2 else (48, -14)
        waving = raised.set_values("RightForeArm", elbow).set_values("RightHand", (0, 0, wrist))
        performance = performance.record(waving, frame)
    return standing, performance.record(standing, 96)


def with_own_curves(figure, performance):
    """The same motion from each channel's own curve, so that the graph editor shows what plays."""
    tension = choose(performance.method).settings["tension"]
    tracks = tuple(set_curve(track, "catmull-rom", tension) for track in performance.tracks)
    return DrawnFigure(figure, replace(performance, method=None, tracks=tracks))


def examples():
    arm, waver = (made_document(with_own_curves(*make()), unit="cm") for make in (robot_arm, waving_humanoid))
    hand = waver.skeleton.index("RightHand")
    fingers = waver.skeleton.children[hand][0]
    sparks = Emitter(
        waver.skeleton.names[fingers], direction=(-1.0, 0.0, 0.0), rate=900.0, speed=230.0, spread=35.0
    )
    wide = Camera("orbit", orbit=Orbit((-60.0, 112.0, 0.0), 285.0, 15.0, -10.0))
    return {
        "arm": arm,
        "wave": replace(waver, markers=markers_on(waver.skeleton, [fingers])),
        "sparks": replace(waver, emitters=(sparks,), camera=wide, display=Display(trail_frames=0)),
    }


if __name__ == "__main__":
    for name, document in examples().items():
        save_document(document, DATA / "examples" / f"{name}.mocap.json")
