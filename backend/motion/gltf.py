"""Reads the skeletal animations of a glTF, GLB or VRM Animation file."""

import json
import struct
from base64 import b64decode
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ..arrays import Array
from ..audio.segments import check_duration
from ..errors import MamboError
from ..files import check_input_file
from . import quaternions as quat
from .skeleton import Motion, Skeleton

GLTF_SUFFIXES = (".glb", ".gltf", ".vrma")
SAMPLE_RATES = (24, 120)  # the limits of the rate that a file's keys are sampled at
COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5126: "<f4"}
COMPONENT_COUNTS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
DEFAULTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
FORMAT_ERRORS = (ValueError, LookupError, TypeError, AttributeError, struct.error, RecursionError)


class GltfFile:
    """Raises MamboError, naming the file, if it is damaged."""

    def __init__(self, path: Path) -> None:
        check_input_file(path)
        self._path, data = path, path.read_bytes()
        self._read_buffer = cache(self._load_buffer)
        try:
            self._binary = b""
            if data.startswith(b"glTF"):
                (length,) = struct.unpack_from("<I", data, 12)
                data, self._binary = data[20 : 20 + length], data[28 + length :]
            self._document = json.loads(data)
            self._animations = self._document.get("animations", [])
            self.names = [item.get("name") or str(i + 1) for i, item in enumerate(self._animations)]
        except FORMAT_ERRORS as error:
            raise MamboError(f"{path.name} is not a valid glTF file.") from error

    def read_motion(self, index: int) -> Motion:
        """Return the animation at this index of `names`."""
        try:
            return self._sample_animation(self._animations[index])
        except FORMAT_ERRORS as error:
            raise MamboError(
                f"{self._path.name} is damaged, or its keys are compressed."
            ) from error

    def _load_buffer(self, index: int) -> bytes:
        uri = self._document["buffers"][index].get("uri", "")
        if not uri:
            return self._binary
        if uri.startswith("data:"):
            return b64decode(uri.partition(",")[2])
        check_input_file(path := self._path.parent / unquote(uri))
        return path.read_bytes()

    def _read_accessor(self, index: int) -> Array:
        accessor = self._document["accessors"][index]
        view = self._document["bufferViews"][accessor["bufferView"]]
        dtype = np.dtype(COMPONENT_TYPES[accessor["componentType"]])
        width = COMPONENT_COUNTS[accessor["type"]]
        values = np.ndarray(
            (accessor["count"], width),
            dtype,
            self._read_buffer(view["buffer"]),
            view.get("byteOffset", 0) + accessor.get("byteOffset", 0),
            (view.get("byteStride", width * dtype.itemsize), dtype.itemsize),
        ).astype(float)
        if not np.isfinite(values).all():
            raise ValueError("an accessor has a value that is not finite")
        return values / np.iinfo(dtype).max if accessor.get("normalized") else values

    def _sample_animation(self, animation: Any) -> Motion:
        nodes = self._document["nodes"]
        samplers = {
            (channel["target"].get("node"), channel["target"]["path"]): animation["samplers"][
                channel["sampler"]
            ]
            for channel in animation["channels"]
            if channel["target"]["path"] in DEFAULTS
        }
        if not samplers:
            raise MamboError(f"That animation in {self._path.name} moves no bones.")
        inputs = [self._read_accessor(sampler["input"])[:, 0] for sampler in samplers.values()]
        start, end = min(times[0] for times in inputs), max(times[-1] for times in inputs)
        check_duration(self._path.name, end - start)
        interval_count = max(map(len, inputs)) - 1
        fps = float(np.clip(interval_count / max(end - start, 1e-6), *SAMPLE_RATES))
        times = np.linspace(start, end, round((end - start) * fps) + 1)

        order, parents = _order_nodes(nodes)
        rest_matrices, matrices = [np.eye(4)], [np.eye(4)[None]]
        for index, parent in zip(order, parents, strict=True):
            node = nodes[index]
            rest = {
                name: np.array(node.get(name, value), float) for name, value in DEFAULTS.items()
            }
            animated = {
                name: self._sample_channel(samplers[index, name], name, times)
                for name in DEFAULTS
                if (index, name) in samplers
            }
            local_rest, local = _compose_matrix(**rest), _compose_matrix(**rest | animated)
            if "matrix" in node:
                local = local_rest = np.reshape(node["matrix"], (4, 4)).T
            rest_matrices.append(rest_matrices[parent + 1] @ local_rest)
            matrices.append(np.broadcast_to(matrices[parent + 1] @ local, (len(times), 4, 4)))
        names = tuple(str(nodes[index].get("name", index)) for index in order)
        world = np.stack(matrices[1:], axis=1)
        return _create_motion(names, tuple(parents), np.array(rest_matrices[1:]), world, fps)

    def _sample_channel(self, sampler: Any, name: str, times: Array) -> Array:
        key_times = self._read_accessor(sampler["input"])[:, 0]
        values, kind = self._read_accessor(sampler["output"]), sampler.get("interpolation")
        previous = (np.searchsorted(key_times, times + 1e-6) - 1).clip(0)
        following = np.minimum(previous + 1, len(key_times) - 1)
        durations = (key_times[following] - key_times[previous])[:, None]
        t = ((times - key_times[previous])[:, None] / np.maximum(durations, 1e-9)).clip(0, 1)
        if kind == "CUBICSPLINE":
            in_slopes, values, out_slopes = values.reshape(len(key_times), 3, -1).swapaxes(0, 1)
            bulge = (
                durations
                * t
                * (1 - t)
                * ((1 - t) * out_slopes[previous] - t * in_slopes[following])
            )
            return (
                values[previous]
                + t * t * (3 - 2 * t) * (values[following] - values[previous])
                + bulge
            )
        if kind == "STEP":
            return values[previous]
        if name == "rotation":
            values = quat.make_continuous(values)
        return values[previous] + t * (values[following] - values[previous])


def _order_nodes(nodes: list[Any]) -> tuple[list[int], list[int]]:
    """Return the nodes with parents first, and each one's parent as an index into that list."""
    children = [child for node in nodes for child in node.get("children", ())]
    if len(set(children)) < len(children):
        raise ValueError("a node has two parents")
    order = [index for index in range(len(nodes)) if index not in set(children)]
    parents = [-1] * len(order)
    for position, index in enumerate(order):  # `order` is also the queue of the traversal
        order += nodes[index].get("children", [])
        parents += [position] * (len(order) - len(parents))
    return order, parents


def _compose_matrix(translation: Array, rotation: Array, scale: Array) -> Array:
    axes = quat.to_matrix(quat.normalize(np.roll(rotation, 1, axis=-1))) * scale[..., None, :]
    matrix = np.zeros((*np.broadcast_shapes(axes.shape[:-2], translation.shape[:-1]), 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = axes, translation, 1
    return matrix


def _create_motion(
    names: tuple[str, ...], parents: tuple[int, ...], rest: Array, world: Array, fps: float
) -> Motion:
    """From world matrices: (joints, 4, 4) at rest, and (frames, joints, 4, 4)."""
    rest_positions, positions = rest[:, :3, 3], world[..., :3, 3]
    has_parent = (np.array(parents) >= 0)[:, None]
    offsets = rest_positions - has_parent * rest_positions[list(parents)]
    rest_rotations = quat.from_scaled_matrix(rest[:, :3, :3])
    rotations = quat.multiply(
        quat.from_scaled_matrix(world[..., :3, :3]), quat.invert(rest_rotations)
    )
    to_parent = np.where(has_parent, quat.invert(rotations[:, list(parents)]), quat.IDENTITY)
    translations = quat.rotate(to_parent, positions - has_parent * positions[:, list(parents)])
    moving = np.flatnonzero(~np.isclose(translations, offsets, atol=1e-6).all((0, 2))).tolist()
    return Motion(
        Skeleton(names, parents, offsets, np.zeros_like(offsets)),
        fps,
        quat.multiply(to_parent, rotations),
        {joint: translations[:, joint] for joint in moving},
    )
