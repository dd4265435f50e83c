"""Importers of HumanML3D and KIT-ML. Mirrored copies are omitted: training mirrors every clip."""

import csv
import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from ..errors import MamboError
from ..motion import quaternions as quat
from ..motion.humanoid import mirror_role
from ..motion.poses import Poses
from ..motion.quaternions import X
from .array_files import validate_array
from .dataset_directory import DatasetDirectory
from .file_io import read_text_file
from .importer import Caption, ClipLoaders, ClipMetadata, ImportedClip
from .smpl import SMPL_ROLES, convert_joint_positions, convert_smpl_rotations, has_swapped_sides

MIRRORED_PREFIX = "M"
HELD_OUT_LISTS = ("val.txt", "test.txt")

HUMANML3D_FPS = 20
HUMANACT12_JOINT_COUNT = 24
# Frames at 20 fps that HumanML3D drops from these AMASS subsets before it applies its index.
LEAD_IN_FRAMES = {
    "Eyes_Japan_Dataset": 60,
    "MPI_HDM05": 60,
    "TotalCapture": 20,
    "MPI_Limits": 20,
    "Transitions_mocap": 10,
}

KIT_FPS = 12.5
KIT_JOINT_COUNT = 21
KIT_JOINTS = {
    "middle_spine": 2,
    "neck": 3,
    "head": 4,
    "left_upper_arm": 5,
    "left_forearm": 6,
    "left_hand": 7,
    "right_upper_arm": 8,
    "right_forearm": 9,
    "right_hand": 10,
    "left_thigh": 11,
    "left_shin": 12,
    "left_foot": 13,
    "left_toe": 15,
    "right_thigh": 16,
    "right_shin": 17,
    "right_foot": 18,
    "right_toe": 20,
}


@dataclass(frozen=True, kw_only=True)
class IndexRow:
    """A row of HumanML3D's index.csv: the origin of one clip."""

    source_path: PurePosixPath
    frames: slice  # at 20 fps, after the lead-in


def _read_captions(path: Path, time_scale: float) -> list[Caption]:
    """Parse lines of the form caption#tagged words#start#end, where 0 or nan is unspecified."""
    captions = []
    for line_number, line in enumerate(read_text_file(path).splitlines(), 1):
        if not line.strip():
            continue
        try:
            text, _, *time_fields = line.rsplit("#", 3)
            start, end = (0 if math.isnan(t) else t * time_scale for t in map(float, time_fields))
        except ValueError as error:
            raise MamboError(
                f"{path.name}, line {line_number}: expected caption#tokens#start#end."
            ) from error
        captions.append(Caption(text=text, start=start, end=end))
    return captions


def _create_metadata(
    dataset: DatasetDirectory, name: str, held_out_names: set[str], time_scale: float = 1
) -> ClipMetadata:
    path = dataset.find_file(f"{name}.txt")
    if path is None:
        raise MamboError(f"texts/{name}.txt is missing.")
    return ClipMetadata(
        split="val" if name in held_out_names else "train",
        captions=_read_captions(path, time_scale),
    )


def _read_index(dataset: DatasetDirectory) -> dict[str, IndexRow]:
    """Return the rows of index.csv by clip name, or none if the file is absent."""
    path = dataset.find_file("index.csv")
    if path is None:
        return {}
    rows = {}
    reader = csv.DictReader(read_text_file(path).splitlines())
    for row in reader:
        try:
            rows[Path(row["new_name"]).stem] = IndexRow(
                source_path=PurePosixPath(row["source_path"]),
                frames=slice(int(row["start_frame"]), int(row["end_frame"])),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise MamboError(
                f"{path.name}, line {reader.line_num}: "
                "expected source_path,start_frame,end_frame,new_name."
            ) from error
    return rows


def _load_amass_poses(path: Path, row: IndexRow) -> Poses:
    """Subsample by a whole stride, as HumanML3D does, so the rate may not be exactly 20 fps."""
    joint_count = len(SMPL_ROLES)
    with np.load(path) as archive:
        fps_key = "mocap_framerate" if "mocap_framerate" in archive else "mocap_frame_rate"
        fps = float(archive[fps_key])
        rotation_vectors = validate_array(archive["poses"][:, : joint_count * 3], joint_count * 3)
        translations = validate_array(archive["trans"], 3)
    stride = int(fps / HUMANML3D_FPS)
    lead_in = sum(LEAD_IN_FRAMES.get(part, 0) for part in row.source_path.parts)
    frames = np.arange(0, len(translations), stride)[lead_in:][row.frames]
    selected = validate_array(rotation_vectors[frames].reshape(-1, joint_count, 3), joint_count, 3)
    poses = convert_smpl_rotations(
        quat.from_rotation_vector(selected), translations[frames], fps / stride
    )
    poses.rotate(quat.from_axis_angle(X, -np.pi / 2))  # from Z up to Y up
    return poses


def _load_smpl_positions(path: Path, joint_count: int) -> Poses:
    joints = validate_array(np.load(path), joint_count, 3).swapaxes(0, 1)
    positions = dict(zip(SMPL_ROLES, joints, strict=False))
    # HumanAct12's axes are left-handed. Its joint names agree with the captions, so keep those.
    if has_swapped_sides(positions):
        positions = {role: points * [-1, 1, 1] for role, points in positions.items()}
    return convert_joint_positions(positions, HUMANML3D_FPS)


def _load_humanml3d_poses(dataset: DatasetDirectory, name: str, row: IndexRow | None) -> Poses:
    missing = f"new_joints/{name}.npy"
    if row is not None and "humanact12" in row.source_path.parts:
        if path := dataset.find_file(row.source_path.name):
            return _load_smpl_positions(path, HUMANACT12_JOINT_COUNT)
        missing += f" or {row.source_path.name} from humanact12.zip"
    elif row is not None:
        file_name = f"{row.source_path.stem}.npz"
        if path := dataset.find_file(file_name, parent="/".join(row.source_path.parts[-3:-1])):
            return _load_amass_poses(path, row)
        missing += f" or {file_name} from AMASS"
    if path := dataset.find_file(f"{name}.npy", parent="new_joints"):
        return _load_smpl_positions(path, len(SMPL_ROLES))
    raise MamboError(f"Cannot find {missing}.")


def import_humanml3d(dataset: DatasetDirectory) -> ClipLoaders:
    """Read the AMASS and HumanAct12 files that `index.csv` names, or else `new_joints`."""
    held_out_names = dataset.read_name_lists(*HELD_OUT_LISTS)
    index = _read_index(dataset)

    def load_clip(name: str) -> ImportedClip:
        poses = _load_humanml3d_poses(dataset, name, index.get(name))
        metadata = _create_metadata(dataset, name, held_out_names, HUMANML3D_FPS / poses.fps)
        return ImportedClip(poses=poses, metadata=metadata)

    names = {*index, *(path.stem for path in dataset.list_files(".npy", "new_joints"))}
    for name in sorted(names):
        if not name.startswith(MIRRORED_PREFIX):
            yield name, partial(load_clip, name)


def import_kitml(dataset: DatasetDirectory) -> ClipLoaders:
    """Read `new_joints` and `texts`, as HumanML3D's authors publish them."""
    held_out_names = dataset.read_name_lists(*HELD_OUT_LISTS)

    def load_clip(path: Path) -> ImportedClip:
        joints = validate_array(np.load(path), KIT_JOINT_COUNT, 3)
        positions = {role: joints[:, index] for role, index in KIT_JOINTS.items()}
        # Published loaders disagree on which side comes first.
        if has_swapped_sides(positions):
            positions = {mirror_role(role): points for role, points in positions.items()}
        return ImportedClip(
            poses=convert_joint_positions(positions, KIT_FPS),
            metadata=_create_metadata(dataset, path.stem, held_out_names),
        )

    for path in dataset.list_files(".npy", "new_joints"):
        if not path.stem.startswith(MIRRORED_PREFIX):
            yield path.stem, partial(load_clip, path)
