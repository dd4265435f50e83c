"""Reads an animation from a BVH or a glTF file."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import MamboError
from .bvh import read_bvh
from .gltf import GLTF_SUFFIXES, GltfFile
from .skeleton import Motion

MOTION_SUFFIXES = (".bvh", *GLTF_SUFFIXES)
MAX_LISTED_NAMES = 12


def read_motion(path: Path, animation: str = "") -> Motion:
    """Return the animation of this name, or else the file's only one."""
    if path.suffix.lower() not in GLTF_SUFFIXES:
        return read_bvh(path)
    file = GltfFile(path)
    return file.read_motion(find_animation(file.names, animation, path.name))


def list_animations(path: Path) -> list[str]:
    return GltfFile(path).names if path.suffix.lower() in GLTF_SUFFIXES else [""]


def find_animation(names: Sequence[str], name: str, source_name: str) -> int:
    """Return the index of `name`, in any case. It may be empty if there is only one."""
    if not names:
        raise MamboError(f"{source_name} has no animation.")
    if not name and len(names) == 1:
        return 0
    for candidates in (list(names), [item.casefold() for item in names]):
        for spelling in (name, name.casefold()):
            if spelling in candidates:
                return candidates.index(spelling)
    listed = ", ".join(names[:MAX_LISTED_NAMES]) + (", …" if len(names) > MAX_LISTED_NAMES else "")
    problem = f"no animation named {name!r}" if name else f"{len(names)} animations"
    raise MamboError(f"{source_name} has {problem}. Set Animation to one of: {listed}.")
