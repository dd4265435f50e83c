"""Deterministic inputs, and compact summaries of motion that are compared with recorded ones.

This module uses only documented interfaces, so it is independent of the package's layout. It is
imported both in the backend environment and in Blender.
"""

import hashlib
import importlib
import json
import os
import re
import subprocess
import tomllib
import wave
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

ROOT = Path(__file__).parents[2]
FIXTURE_DIRECTORY = ROOT / "tests" / "fixtures"
FORMAT1_DIRECTORY = FIXTURE_DIRECTORY / "format1"
# When this variable is "1", results are written to the expected files instead of being compared.
RECORD_VARIABLE = "RECORD_EXPECTED_MOTION"
# bfloat16 matrix products, which some processors use by default, exceed the tolerance.
FLOAT32_ENVIRONMENT = {"MAMBO_PRECISION": "float32"}
TOLERANCE_METRES = 0.002
SAMPLED_JOINT_PATTERN = re.compile(r"(hips|pelvis|head|hand|wrist|foot|ankle)$", re.IGNORECASE)
SAMPLE_RATE = 22050
SENTENCE = "I think you should never open that door."


@dataclass(frozen=True)
class JointPositions:
    names: list[str]
    positions: np.ndarray  # (frames, joints, 3), in metres


def write_drum_pattern(path, seconds, bpm=120, seed=0):
    """Write a kick, snare and hi-hat pattern in 4/4 with an accent on each downbeat."""
    rng = np.random.RandomState(seed)  # unlike Generator, its stream is stable across versions
    times = np.arange(SAMPLE_RATE // 5) / SAMPLE_RATE
    kick = np.sin(2 * np.pi * 60 * times) * np.exp(-20 * times)
    snare = 0.4 * rng.uniform(-1, 1, len(times)) * np.exp(-30 * times)
    hi_hat = 0.05 * np.diff(rng.uniform(-1, 1, len(times) + 1)) * np.exp(-90 * times)
    bar = [0.9 * kick, hi_hat, snare, hi_hat, 0.5 * kick, hi_hat, snare, hi_hat]
    sample_count = round(seconds * SAMPLE_RATE)
    samples = np.zeros(sample_count + len(times))
    onsets = np.arange(0, sample_count, 30 / bpm * SAMPLE_RATE).astype(int)
    for index, onset in enumerate(onsets):
        samples[onset : onset + len(times)] += bar[index % len(bar)]
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(np.round(samples[:sample_count] * 32767).astype("<i2").tobytes())
    return path


def write_speech(path, text=SENTENCE):
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", str(path), text], check=True)
    return path


def write_sine_clips(directory, clip_count):
    """Write 8 s BVH clips of a humanoid whose joints oscillate at multiples of 0.5 Hz."""
    directory.mkdir()
    joints = [(0, "Hips", 0, 0, 0), (1, "Spine", 0, 10, 0), (2, "Chest", 0, 20, 0)]
    joints += [(3, "Neck", 0, 22, 0), (4, "Head", 0, 10, 0), (5, "", 0, 18, 0)]
    for side, sign in (("Left", 1), ("Right", -1)):
        joints += [(3, f"{side}Shoulder", 4 * sign, 17, 0), (4, f"{side}Arm", 14 * sign, 0, 0)]
        joints += [(5, f"{side}ForeArm", 28 * sign, 0, 0), (6, f"{side}Hand", 25 * sign, 0, 0)]
        joints += [(7, "", 16 * sign, 0, 0)]
    for side, sign in (("Left", 1), ("Right", -1)):
        joints += [(1, f"{side}UpLeg", 9 * sign, -5, 0), (2, f"{side}Leg", 0, -43, 0)]
        joints += [(3, f"{side}Foot", 0, -42, 0), (4, f"{side}Toe", 0, -6, 13), (5, "", 0, 0, 7)]

    lines, open_count = ["HIERARCHY"], 0
    for depth, name, x, y, z in joints:
        lines += ["}"] * (open_count - depth)
        open_count = depth + 1
        offset = f"OFFSET {x} {y} {z}"
        if depth == 0:
            channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
            lines += [f"ROOT {name}", "{", offset, channels]
        elif name:
            lines += [f"JOINT {name}", "{", offset, "CHANNELS 3 Zrotation Xrotation Yrotation"]
        else:
            lines += ["End Site", "{", offset]
    times = np.arange(240)[:, None] / 30
    lines += ["}"] * open_count + ["MOTION", f"Frames: {len(times)}", "Frame Time: 0.0333333"]

    columns = np.arange(3 + 3 * sum(1 for joint in joints if joint[1]))
    for clip_index in range(clip_count):
        frequencies = 0.5 * (1 + (columns + clip_index) % 2)
        amplitudes = np.where(columns < 6, 3, 12)
        rows = amplitudes * np.sin(2 * np.pi * frequencies * times + columns * (1 + clip_index))
        rows[:, 1] += 95  # the height of the hips, in centimetres
        path = directory / f"clip{clip_index}.bvh"
        np.savetxt(path, rows, fmt="%.4f", header="\n".join(lines), comments="")
    return directory


def run_command(*arguments):
    """Run the `mambo` command in this process, through the entry point in pyproject.toml."""
    importlib.import_module("support.source")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    module_name, function_name = project["project"]["scripts"]["mambo"].split(":")
    main = getattr(importlib.import_module(module_name), function_name)
    exit_status = main([str(argument) for argument in arguments])
    assert not exit_status, f"mambo {arguments[0]} returned exit status {exit_status}"


def generate_motion(output_path, *arguments):
    """Run a generating command on the CPU, and read the BVH file that it writes."""
    run_command(*arguments, "--device", "cpu", "--force", "-o", output_path)
    return read_bvh_positions(output_path)


def read_bvh_positions(path):
    """Compute forward kinematics, end sites included, for a BVH file in centimetres."""
    hierarchy, motion = Path(path).read_text("utf-8").split("MOTION")
    rows = np.loadtxt(motion.strip().splitlines()[2:])
    columns = iter(rows.T)
    names, transforms, ancestors = [], [], []
    for keyword, *values in (line.split() for line in hierarchy.splitlines() if line.strip()):
        if keyword in ("ROOT", "JOINT", "End"):
            names.append(f"{names[ancestors[-1]]}_end" if keyword == "End" else values[0])
            identity = np.tile(np.eye(4), (len(rows), 1, 1))
            transforms.append(transforms[ancestors[-1]] if ancestors else identity)
            ancestors.append(len(names) - 1)
        elif keyword == "OFFSET":
            offset = np.eye(4)
            offset[:3, 3] = [float(value) for value in values]
            transforms[-1] = transforms[-1] @ offset
        elif keyword == "CHANNELS":
            for channel in values[1:]:
                transforms[-1] = transforms[-1] @ _build_channel_matrices(channel, next(columns))
        elif keyword == "}":
            ancestors.pop()
    return JointPositions(names, np.stack(transforms, axis=1)[..., :3, 3] / 100)


def _build_channel_matrices(channel, values):
    matrices = np.tile(np.eye(4), (len(values), 1, 1))
    axis = "XYZ".index(channel[0])
    if channel.endswith("position"):
        matrices[:, axis, 3] = values
        return matrices
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices[:, first, first] = matrices[:, second, second] = np.cos(np.radians(values))
    matrices[:, second, first] = np.sin(np.radians(values))
    matrices[:, first, second] = -np.sin(np.radians(values))
    return matrices


@contextmanager
def use_float32_worker(api, preferences):
    """In Blender, run a worker that computes in float32 and may download pretrained models."""
    was_online = preferences.system.use_online_access
    api.stop_worker()  # a worker inherits the environment when it starts
    preferences.system.use_online_access = True
    try:
        with mock.patch.dict(os.environ, FLOAT32_ENVIRONMENT):
            yield
    finally:
        api.stop_worker()
        preferences.system.use_online_access = was_online


def evaluate_joint_positions(scene, armature, bone_map, frames=None):
    """Return world positions by role, as Blender evaluates them. Default: the action's range."""
    if frames is None:
        first_frame, last_frame = armature.animation_data.action.frame_range
        frames = range(round(first_frame), round(last_frame) + 1)
    roles = sorted(bone_map)
    bones = [armature.pose.bones[bone_map[role]] for role in roles]
    original_frame, rows = scene.frame_current, []
    for frame in frames:
        scene.frame_set(frame)
        rows.append([armature.matrix_world @ bone.head for bone in bones])
    scene.frame_set(original_frame)
    return JointPositions(roles, np.array(rows))


def compute_fingerprint(motion, sampled_frame_count):
    """Summarise a motion: a few joints at a few frames, and statistics of every joint."""
    frame_count = len(motion.positions)
    frames = np.linspace(0, frame_count - 1, sampled_frame_count).astype(int)
    joints = [i for i, name in enumerate(motion.names) if SAMPLED_JOINT_PATTERN.search(name)]
    statistics = {
        "samples": motion.positions[frames][:, joints],
        "means": motion.positions.mean(axis=0),
        "deviations": np.linalg.norm(motion.positions.std(axis=0), axis=-1),
    }
    fingerprint = {"frame_count": frame_count, "joints": " ".join(motion.names)}
    return fingerprint | {name: values.round(4).tolist() for name, values in statistics.items()}


def compute_sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def find_shipped_model(task):
    (path,) = (ROOT / "backend").rglob(f"{task}.safetensors")
    return path


class ExpectedMotions:
    """A JSON file of fingerprints by case name, each with the SHA-256 of its input files."""

    def __init__(self, path, recordable=True):
        self.path = path
        self.recordable = recordable

    def assert_matches(
        self, case, motion, shipped_models=(), speech_path=None, sampled_frame_count=5
    ):
        """Compare `motion` with the fingerprint of `case`.

        `shipped_models` are the tasks whose shipped weights it depends on, and `speech_path` is
        its espeak-ng input, if any.
        """
        actual = compute_fingerprint(motion, sampled_frame_count)
        actual["weights"] = {
            task: compute_sha256(find_shipped_model(task)) for task in shipped_models
        }
        actual["speech"] = compute_sha256(speech_path) if speech_path else None
        if self.recordable and os.environ.get(RECORD_VARIABLE) == "1":
            self.write_fingerprint(case, actual)
        fingerprints = self.read_fingerprints()
        assert case in fingerprints, f"{self.path.name} has no case {case!r}."
        expected = fingerprints[case]
        assert actual["weights"] == expected["weights"], (
            f"{case} was recorded with the weights {expected['weights']}, but the shipped weights "
            f"are {actual['weights']}. If that is intended, run tools/update_regression.py."
        )
        assert actual["speech"] == expected["speech"], (
            f"The speech input of {case} differs from the recorded one, which espeak-ng 1.51 "
            "synthesised. Check `espeak-ng --version`."
        )
        for name in ("frame_count", "joints"):
            assert actual[name] == expected[name], (
                f"{case}: {name} is {actual[name]}; expected {expected[name]}."
            )
        for name in ("samples", "means", "deviations"):
            error = np.abs(np.subtract(actual[name], expected[name])).max()
            assert error <= TOLERANCE_METRES, (
                f"{case}: {name} differ from {self.path.name} by up to {error:.4f} m; "
                f"the tolerance is {TOLERANCE_METRES} m."
            )

    def read_fingerprints(self):
        return json.loads(self.path.read_text("utf-8"))

    def write_fingerprint(self, case, fingerprint):
        fingerprints = self.read_fingerprints() if self.path.exists() else {}
        fingerprints[case] = fingerprint
        text = json.dumps(dict(sorted(fingerprints.items())), indent=1)
        # One line for each array.
        text = re.sub(r"\n {3,}(?=[-\d\[\]])|\n {2}(?=\])", "", text)
        self.path.write_text(text + "\n", "utf-8")
