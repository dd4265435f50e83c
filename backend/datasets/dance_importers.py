"""Importers of AIST++, Motorica and FineDance."""

import json
import logging
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import MamboError
from ..motion import quaternions as quat
from ..motion.bvh import read_bvh
from ..motion.bvh_import import convert_motion_to_poses
from .array_files import read_pickled_arrays, validate_array
from .dataset_directory import DatasetDirectory
from .file_io import read_text_file
from .importer import ClipLoaders, ClipMetadata, ImportedClip, Split
from .smpl import SMPL_ROLES, convert_smpl_rotations

logger = logging.getLogger(__name__)

AIST_FPS = 60
AIST_STYLES = {
    "gBR": "break",
    "gPO": "pop",
    "gLO": "lock",
    "gMH": "middle_hip_hop",
    "gLH": "la_hip_hop",
    "gHO": "house",
    "gWA": "waack",
    "gKR": "krump",
    "gJS": "street_jazz",
    "gJB": "ballet_jazz",
}

MOTORICA_STYLES = {
    "gLH": "hiphop",
    "gKR": "krumping",
    "gPO": "popping",
    "gLO": "locking",
    "gJZ": "jazz",
    "gCH": "charleston",
    "gTP": "tapping",
    "gCA": "casual",
}
MOTORICA_VALIDATION_INTERVAL = 10

FINEDANCE_FPS = 30
FINEDANCE_JOINT_COUNT = 52
# The cross-genre split of FineDance's authors. An ignored recording is in neither of its sets.
FINEDANCE_TEST_IDS = frozenset(
    {12, 36, 37, 63, 65, 92, 98, 109, 120, 130, 132, 137, 143, 144, 161, 179, 193, 198, 204, 211}
)
FINEDANCE_IGNORED_IDS = frozenset({*range(116, 124), 130, 202})


def _parse_style(name: str, styles_by_code: dict[str, str]) -> str:
    for code in name.split("_"):
        if code in styles_by_code:
            return styles_by_code[code]
    raise MamboError(f"The file name has none of the style codes {', '.join(styles_by_code)}.")


def _exclude_ignored(paths: list[Path], ignored_stems: set[str]) -> list[Path]:
    remaining = [path for path in paths if path.stem not in ignored_stems]
    if ignored_count := len(paths) - len(remaining):
        logger.info("Excluded %d clips that are on the data set's ignore list.", ignored_count)
    return remaining


def _parse_aist_bpm(music_id: str) -> int:
    """A music ID such as mHO2 is a genre code and a tempo index."""
    genre, tempo_index = music_id[1:3], int(music_id[3])
    if genre == "HO":
        return 110 + 5 * tempo_index
    return 80 + 10 * tempo_index


def import_aistpp(dataset: DatasetDirectory) -> ClipLoaders:
    """Read `motions/*.pkl`, with `ignore_list.txt` and `crossmodal_train.txt` if present."""
    train_names = dataset.read_name_lists("crossmodal_train.txt")

    def load_clip(path: Path) -> ImportedClip:
        genre, situation, _, dancer, music_id, choreography = path.stem.split("_")
        arrays = read_pickled_arrays(path)
        rotation_vectors = validate_array(arrays["smpl_poses"], 24 * 3).reshape(-1, 24, 3)
        translations = validate_array(arrays["smpl_trans"] / arrays["smpl_scaling"], 3)
        rotations = quat.from_rotation_vector(rotation_vectors)
        return ImportedClip(
            poses=convert_smpl_rotations(rotations, translations, AIST_FPS),
            metadata=ClipMetadata(
                split="val" if train_names and path.stem not in train_names else "train",
                style=_parse_style(path.stem, AIST_STYLES),
                bpm=_parse_aist_bpm(music_id),
                audio=dataset.find_audio(path.stem, music_id),
                performer=dancer,
                routine=f"{genre}_{situation}_{choreography}",
            ),
        )

    # The keypoint directories hold pickles with the same names.
    paths = dataset.list_files(".pkl", "motions") or dataset.list_files(".pkl")
    for path in _exclude_ignored(paths, dataset.read_name_lists("ignore_list.txt")):
        yield path.stem, partial(load_clip, path)


def import_motorica(dataset: DatasetDirectory) -> ClipLoaders:
    """Read BVH and audio files that share a stem. Every tenth clip is for validation."""

    def load_clip(path: Path, split: Split) -> ImportedClip:
        metadata = ClipMetadata(
            split=split,
            style=_parse_style(path.stem, MOTORICA_STYLES),
            audio=dataset.find_audio(path.stem),
        )
        return ImportedClip(poses=convert_motion_to_poses(read_bvh(path)), metadata=metadata)

    for number, path in enumerate(dataset.list_files(".bvh"), 1):
        split: Split = "val" if number % MOTORICA_VALIDATION_INTERVAL == 0 else "train"
        yield path.stem, partial(load_clip, path, split)


def import_finedance(dataset: DatasetDirectory) -> ClipLoaders:
    """Read `motion`, `label_json` and `music_wav`."""

    def load_clip(path: Path) -> ImportedClip:
        # A frame is the root translation, then the first two rows of each rotation matrix.
        frames = validate_array(np.load(path), 3 + FINEDANCE_JOINT_COUNT * 6)
        rows = frames[:, 3:].reshape(-1, FINEDANCE_JOINT_COUNT, 2, 3)[:, : len(SMPL_ROLES)]
        rotations = quat.invert(quat.from_axes(rows[:, :, 0], rows[:, :, 1]))
        label_path = dataset.find_file(f"{path.stem}.json")
        if label_path is None:
            raise MamboError(f"label_json/{path.stem}.json is missing.")
        return ImportedClip(
            poses=convert_smpl_rotations(rotations, frames[:, :3], FINEDANCE_FPS),
            metadata=ClipMetadata(
                split="val" if int(path.stem) in FINEDANCE_TEST_IDS else "train",
                style=json.loads(read_text_file(label_path))["style2"],
                audio=dataset.find_audio(path.stem),
            ),
        )

    ignored_stems = {f"{number:03d}" for number in FINEDANCE_IGNORED_IDS}
    for path in _exclude_ignored(dataset.list_files(".npy", "motion"), ignored_stems):
        yield path.stem, partial(load_clip, path)
