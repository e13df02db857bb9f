"""What a joint's name says, in the schemes of CMU, Mixamo, Unreal, VRM, SMPL, Rokoko and the like."""

import re
import unicodedata
from typing import NamedTuple

from mocapstudio.model.joint_names import own_name

SIDES = ("left", "right")
FINGERS = ("thumb", "index", "middle", "ring", "little")

# Each part's names, the surest first. A "shoulder" is the upper arm in SMPL and the clavicle in Mixamo, a
# "leg" the thigh or the shin, and a "foot" the toes where there is also an "ankle".
TERMS = {
    "thigh": ("upperleg", "upleg", "legupper", "thigh", "femur", "hip", "leg"),
    "shin": ("lowerleg", "lowleg", "leglower", "shin", "calf", "tibia", "shank", "knee", "leg"),
    "foot": ("ankle", "talus", "foot"),
    "toes": ("toebase", "toes", "toe", "ball", "forefoot", "foot"),
    "clavicle": ("clavicle", "collar", "clav", "shoulder"),
    "upper arm": ("upperarm", "uparm", "armupper", "humerus", "bicep", "shldr", "arm", "shoulder"),
    "forearm": ("lowerarm", "lowarm", "armlower", "forearm", "radius", "ulna", "elbow", "arm"),
    "hand": ("wrist", "hand"),
    "hips": ("hips", "pelvis", "hip"),
    "neck": ("neck", "lowerneck", "upperneck"),
    "head": ("head",),
}
_SAME = {"mid": "middle", "pinky": "little", "pinkie": "little", "small": "little"}
_FINGER_WORDS = {*FINGERS, *_SAME}
_KNOWN = {term for terms in TERMS.values() for term in terms} | _FINGER_WORDS | {"fingers", "hipjoint"}
_TIPS = {"end", "nub", "tip", "top", "site"}
_TWISTS = {"twist", "roll"}
_CONTROLS = {"ik", "fk", "pole", "ctrl", "control", "target", "dummy", "mch", "tweak", "helper", "share"}
_PALM = {"metacarpal", "meta", "palm", "in", "carpal"}
_MMD = {
    "左": " left ", "右": " right ", "足首": "ankle", "手首": "wrist", "つま先": "toe", "ひざ": "knee",
    "ひじ": "elbow", "親指": "thumb", "人指": "index", "中指": "middle", "薬指": "ring", "小指": "little",
    "捩": " twist", "先": " end", "肩": "clavicle", "腕": "arm", "足": "thigh", "首": "neck", "頭": "head",
}  # fmt: skip
_IN_MMD = re.compile("|".join(_MMD))


class Name(NamedTuple):
    side: str  # or ''
    term: str  # one of `TERMS`' names, or ''
    finger: str
    words: frozenset[str]

    @property
    def is_tip(self) -> bool:
        return bool(self.words & _TIPS)

    @property
    def is_twist(self) -> bool:
        return bool(self.words & _TWISTS) and not self.is_control

    @property
    def is_control(self) -> bool:
        return bool(self.words & _CONTROLS)

    @property
    def is_palm(self) -> bool:
        return bool(self.words & _PALM)


def read_name(name: str) -> Name:
    """'mixamorig:LeftUpLeg', 'thigh_l', 'lfemur' and 'J_Bip_L_UpperLeg' are all on the left."""
    text = _IN_MMD.sub(lambda found: _MMD[found[0]], unicodedata.normalize("NFKC", own_name(name)))
    words = list[str]()
    for word in map(str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", _mended_case(text))):
        fused = re.fullmatch("(left|right)(.+)", word) or re.fullmatch("([lr])(.+)", word)
        words += fused.groups() if fused and fused[2] in _KNOWN else [word]
    words += ["dummy"] * text.startswith("__")  # MakeHuman's links between bones
    side = next((s for s in SIDES if s in words), "") or next((s for s in SIDES if s[0] in words), "")
    words = [word for word in words if word not in (side, side[:1])]
    runs = ["".join(words[at : at + size]) for size in (2, 1) for at in range(len(words))]
    fingers = [_SAME.get(word, word) for word in words if word in _FINGER_WORDS]
    is_other = fingers or {*words} & (_TIPS | _TWISTS | _CONTROLS | {"finger", "fingers"})
    term = "" if is_other else max((run for run in runs if run in _KNOWN), key=len, default="")
    return Name(side, term, fingers[-1] if fingers else "", frozenset(words))


def _mended_case(text: str) -> str:
    """A slip such as 'HEad' is one word."""
    return text.lower() if text.lower() in _KNOWN else text
