"""The call of ezc3d. As a program it reads the arguments from standard input, and imports nothing of ours."""

import pickle
import sys
from typing import Any


def write(name: str, point_values: dict[str, Any], added: list[tuple[str, str, Any]], points: Any) -> None:
    import ezc3d

    content = ezc3d.c3d()
    for key, value in point_values.items():
        content["parameters"]["POINT"][key]["value"] = value
    for parameter in added:
        content.add_parameter(*parameter)
    content["data"]["points"] = points
    content.write(name)


if __name__ == "__main__":
    write(*pickle.load(sys.stdin.buffer))
