"""Importers of BEAT and BEAT2."""

import csv
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import MamboError
from ..motion import quaternions as quat
from ..motion.bvh import read_bvh
from ..motion.bvh_import import convert_motion_to_poses
from .array_files import validate_array
from .dataset_directory import DatasetDirectory
from .file_io import read_text_file
from .importer import ClipLoaders, ClipMetadata, ImportedClip, Split
from .smpl import convert_smpl_rotations

BEAT2_FPS = 30
SMPLX_JOINT_COUNT = 55
SMPLX_FIRST_FINGER_JOINT = 25

# The number of the first scripted recording of each emotion. Conversations are neutral.
FIRST_RECORDINGS = {
    "neutral": 0,
    "happiness": 65,
    "anger": 73,
    "sadness": 81,
    "contempt": 87,
    "surprise": 95,
    "fear": 103,
    "disgust": 111,
}

# The validation and test sets of BEAT's authors, for English, by recording number. Speakers who
# were recorded for four hours have more in addition to those that all speakers share.
SCRIPTED, CONVERSATION = 0, 1
FOUR_HOUR_SPEAKER_IDS = frozenset({1, 2, 3, 4, 6, 7, 8, 9, 11, 21})
HELD_OUT_RECORDINGS = {
    SCRIPTED: {*range(1, 9), 65, 73, 81, 87, 95, 103, 111},
    CONVERSATION: {1},
}
FOUR_HOUR_HELD_OUT_RECORDINGS = {
    SCRIPTED: {*range(57, 65), 72, 80, 86, 94, 102, 110, 118},
    CONVERSATION: {12},
}


@dataclass(frozen=True, kw_only=True)
class RecordingName:
    """The parts of a file stem such as 2_scott_0_73_73."""

    speaker_id: int
    speaker: str
    recording_type: int
    number: int

    @classmethod
    def parse(cls, stem: str) -> "RecordingName":
        try:
            speaker_id, speaker, recording_type, number, *_ = stem.split("_")
            return cls(
                speaker_id=int(speaker_id),
                speaker=speaker,
                recording_type=int(recording_type),
                number=int(number),
            )
        except ValueError as error:
            raise MamboError("The file name does not have the form 2_scott_0_73_73.") from error

    @property
    def emotion(self) -> str:
        if self.recording_type != SCRIPTED:
            return "neutral"
        return [name for name, first in FIRST_RECORDINGS.items() if first <= self.number][-1]

    @property
    def beat_split(self) -> Split:
        held_out = set(HELD_OUT_RECORDINGS.get(self.recording_type, ()))
        if self.speaker_id in FOUR_HOUR_SPEAKER_IDS:
            held_out.update(FOUR_HOUR_HELD_OUT_RECORDINGS.get(self.recording_type, ()))
        return "val" if self.number in held_out else "train"


def _create_metadata(dataset: DatasetDirectory, stem: str, split: Split) -> ClipMetadata:
    name = RecordingName.parse(stem)
    audio = dataset.find_audio(stem)
    if audio is None:
        raise MamboError(f"There is no audio file named {stem}.")
    return ClipMetadata(
        split=split,
        audio=audio,
        words=dataset.find_file(f"{stem}.TextGrid"),
        performer=name.speaker,
        emotion=name.emotion,
    )


def import_beat(dataset: DatasetDirectory) -> ClipLoaders:
    """Read BVH, audio and TextGrid files that share a stem."""

    def load_clip(path: Path) -> ImportedClip:
        metadata = _create_metadata(dataset, path.stem, RecordingName.parse(path.stem).beat_split)
        return ImportedClip(poses=convert_motion_to_poses(read_bvh(path)), metadata=metadata)

    for path in dataset.list_files(".bvh"):
        yield path.stem, partial(load_clip, path)


def _read_beat2_held_out_names(dataset: DatasetDirectory) -> set[str]:
    names = set()
    for path in dataset.list_files("_split.csv"):
        reader = csv.DictReader(read_text_file(path).splitlines())
        if not {"id", "type"} <= set(reader.fieldnames or ()):
            raise MamboError(f"{path.name}, line 1: expected the columns id and type.")
        names |= {row["id"] for row in reader if row["type"] in ("val", "test")}
    return names


def import_beat2(dataset: DatasetDirectory) -> ClipLoaders:
    """Read `smplxflame_30`, `wave16k`, `textgrid` and `train_test_split.csv`."""
    held_out_names = _read_beat2_held_out_names(dataset)

    def load_clip(path: Path) -> ImportedClip:
        with np.load(path) as archive:
            rotation_vectors = validate_array(archive["poses"], SMPLX_JOINT_COUNT * 3)
            translations = validate_array(archive["trans"], 3)
        rotations = quat.from_rotation_vector(rotation_vectors.reshape(-1, SMPLX_JOINT_COUNT, 3))
        finger_rotations = rotations[:, SMPLX_FIRST_FINGER_JOINT:]
        split: Split = "val" if path.stem in held_out_names else "train"
        return ImportedClip(
            poses=convert_smpl_rotations(rotations, translations, BEAT2_FPS, finger_rotations),
            metadata=_create_metadata(dataset, path.stem, split),
        )

    for path in dataset.list_files(".npz"):
        yield path.stem, partial(load_clip, path)
