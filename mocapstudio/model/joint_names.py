"""The parts of a joint's name."""

import re


def split_namespace(name: str) -> tuple[str, str]:
    """'mixamorig:Hips' is Hips in mixamorig, and so is Maya's path 'mixamorig|Hips'."""
    *namespaces, own = re.split("[:|]", name)
    return ":".join(namespaces), own


def own_name(name: str) -> str:
    return split_namespace(name)[1]
