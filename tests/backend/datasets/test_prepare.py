"""Each importer, on files that are laid out and encoded as the data set's authors publish them."""

import errno
import json
import os
import pickle
import shutil

import numpy as np
import pytest

from mambo.backend.cli.main import main
from mambo.backend.datasets.clips import Clip, read_clips
from mambo.backend.datasets.smpl import SMPL_ROLES
from mambo.backend.metrics.motion import JointTrack
from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.bodies import SMPL
from mambo.backend.motion.poses import Poses
from support import walk

CAPTIONS = (
    "a man walks.#a/DET man/NOUN#0.0#0.0\r\nhe waves#he/PRON#nan#nan\r\nhe goes on#x/X#1.0#2.5\r\n"
)
INDEX_HEADER = "source_path,start_frame,end_frame,new_name\n"
KIT_ROLES = (
    *("hips", "spine", "middle_spine", "neck", "head"),
    *("left_upper_arm", "left_forearm", "left_hand"),
    *("right_upper_arm", "right_forearm", "right_hand"),
    *("left_thigh", "left_shin", "left_foot", "left_toe", "left_toe"),
    *("right_thigh", "right_shin", "right_foot", "right_toe", "right_toe"),
)
MAX_JOINT_ERROR = 0.08  # metres


@pytest.fixture
def reference(tmp_path):
    """A walk with the left arm out to the side, so that it differs from its mirror image."""
    walk.write_bvh(tmp_path / "walk.bvh", seconds=6)
    poses = Clip(tmp_path, 1, {"file": "walk.bvh"}).load_poses(SMPL)
    for role in ("left_upper_arm", "left_forearm", "left_hand"):
        poses.rotations[SMPL.joints[role]] = poses.get_rotation("chest")
    poses.rotate(quat.from_axis_angle(quat.Y, 0.7))
    return Poses.from_motion(poses.to_motion(), SMPL)


def export_rotations(poses, fps, joint_count):
    motion = poses.to_motion().resample(fps)
    rotations = np.tile(quat.IDENTITY, (len(motion), joint_count, 1))
    rotations[:, :22] = motion.rotations[:, [SMPL.joints[role] for role in SMPL_ROLES]]
    return rotations, motion.translations[0]


def export_rotation_vectors(poses, fps, joint_count):
    rotations, translations = export_rotations(poses, fps, joint_count)
    return quat.to_rotation_vector(rotations).reshape(len(rotations), -1), translations


def export_positions(poses, fps, roles):
    _, positions = poses.to_motion().resample(fps).world_transforms
    return positions[:, [SMPL.joints[role] for role in roles]]


def write_source_file(directory, name, content=b"placeholder"):
    path = directory / "source" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_finedance_clip(directory, name, poses):
    rotations, translations = export_rotations(poses, 30, 52)
    rows = quat.to_matrix(rotations)[:, :, :2].reshape(len(rotations), -1)
    np.save(write_source_file(directory, f"motion/{name}.npy"), np.hstack([translations, rows]))
    np.save(write_source_file(directory, f"music_npy/{name}.npy"), np.zeros((9, 35)))
    label = json.dumps({"style1": "Street", "style2": "Jazz"})
    write_source_file(directory, f"label_json/{name}.json", label)
    write_source_file(directory, f"music_wav/{name}.wav")


def write_bvh_clip(directory, name, seconds=3):
    write_source_file(directory, f"wav/{name}.wav")
    return walk.write_bvh(write_source_file(directory, f"bvh/{name}.bvh"), seconds=seconds)


def prepare_clips(directory, dataset_name):
    main(["prepare", dataset_name, str(directory / "source"), "-o", str(directory / "clips")])
    return read_clips(directory / "clips")


def prepare_splits(directory, dataset_name):
    clips = prepare_clips(directory, dataset_name)
    return {clip.get_path("file").stem: clip.get_text("split") for clip in clips}


def prepare_and_compare(directory, dataset_name, reference, start_seconds=0):
    """Assert that the only imported clip has the motion of `reference`, and return its fields."""
    (clip,) = prepare_clips(directory, dataset_name)
    actual = JointTrack.from_poses(clip.load_poses(SMPL))
    expected = JointTrack.from_poses(reference).cut(start_seconds, 9)
    frames = slice(min(len(actual.joints), len(expected.joints)) - 3)
    errors = (actual.joints - actual.hips[0])[frames] - (expected.joints - expected.hips[0])[frames]
    assert quat.norm(errors).mean(0).max() < MAX_JOINT_ERROR
    assert all(clip.get_path(name).exists() for name in ("audio", "words") if clip.has_field(name))
    return clip.fields


@pytest.mark.parametrize("protocol", [3, 4])
def test_aistpp_imports_arrays_and_skips_other_pickles(tmp_path, reference, capsys, protocol):
    class CreatesFileWhenLoaded:
        def __reduce__(self):
            return open, (str(tmp_path / "executed"), "w")

    rotation_vectors, translations = export_rotation_vectors(reference, 60, 24)
    arrays = {
        "smpl_loss": 1.5,
        "smpl_poses": rotation_vectors.astype(np.float32),
        "smpl_scaling": np.float32([90]),
        "smpl_trans": np.asfortranarray(90 * translations),
    }
    for name, content in {
        "mHO2_ch03": pickle.dumps(arrays, protocol),
        "mHO2_ch04": pickle.dumps(arrays, protocol),
        "mHO3_ch04": pickle.dumps(CreatesFileWhenLoaded()),
        "mHO4_ch05": b"",
    }.items():
        write_source_file(tmp_path, f"motions/gHO_sFM_cAll_d19_{name}.pkl", content)
    write_source_file(tmp_path, "ignore_list.txt", "gHO_sFM_cAll_d19_mHO2_ch04\n")
    write_source_file(tmp_path, "music/mHO2.mp3")
    fields = prepare_and_compare(tmp_path, "aist++", reference)
    assert (fields["style"], fields["bpm"], fields["audio"]) == ("house", 120, "mHO2.mp3")
    assert not (tmp_path / "executed").exists()
    assert capsys.readouterr().err.count("Skipped gHO_sFM_cAll_d19_mHO") == 2
    with pytest.raises(SystemExit, match="not empty"):
        prepare_clips(tmp_path, "aistpp")


def test_finedance_imports_motion_and_style(tmp_path, reference):
    write_finedance_clip(tmp_path, "012", reference)
    fields = prepare_and_compare(tmp_path, "finedance", reference)
    assert fields == {"file": "012.bvh", "style": "Jazz", "audio": "012.wav", "split": "val"}


def test_finedance_omits_ignored_recordings_from_both_splits(tmp_path, reference):
    for name in ("115", "116", "120", "123", "124", "130", "132", "202"):
        write_finedance_clip(tmp_path, name, reference.select_frames(slice(30)))
    assert prepare_splits(tmp_path, "finedance") == {"115": "train", "124": "train", "132": "val"}


@pytest.mark.parametrize(
    ("dataset_name", "name", "expected"),
    [
        ("motorica", "kthjazz_gCH_sFM_cAll_d02_mCH_ch01", {"style": "charleston"}),
        ("beat", "2_scott_0_73_73", {"performer": "scott", "emotion": "anger"}),
        ("beat", "2_scott_1_73_73", {"performer": "scott", "emotion": "neutral"}),
    ],
)
def test_bvh_dataset_takes_fields_from_file_name(tmp_path, dataset_name, name, expected):
    path = write_bvh_clip(tmp_path, name)
    reference = Clip(path.parent, 1, {"file": path.name}).load_poses(SMPL)
    fields = prepare_and_compare(tmp_path, dataset_name, reference)
    assert fields.items() >= (expected | {"audio": f"{name}.wav"}).items()


def test_beat_uses_published_split(tmp_path):
    expected = {
        "2_scott_0_8_8": "val",  # recorded for four hours
        "2_scott_0_9_9": "train",
        "2_scott_0_57_57": "val",
        "2_scott_0_118_118": "val",
        "2_scott_1_2_2": "train",
        "2_scott_1_12_12": "val",
        "5_stewart_0_5_5": "val",  # recorded for one hour
        "5_stewart_0_65_65": "val",
        "5_stewart_0_66_66": "train",
        "5_stewart_0_118_118": "train",
        "5_stewart_1_1_1": "val",
    }
    for name in expected:
        write_bvh_clip(tmp_path, name, seconds=1)
    assert prepare_splits(tmp_path, "beat") == expected


def test_beat2_imports_motion_transcript_and_split(tmp_path, reference):
    name = "1_wayne_0_81_81"
    rotation_vectors, translations = export_rotation_vectors(reference, 30, 55)
    path = write_source_file(tmp_path, f"smplxflame_30/{name}.npz")
    np.savez(path, poses=rotation_vectors, trans=translations)
    write_source_file(tmp_path, f"wave16k/{name}.wav")
    write_source_file(tmp_path, f"textgrid/{name}.TextGrid")
    write_source_file(tmp_path, "train_test_split.csv", f"id,type\n{name},test\n")
    fields = prepare_and_compare(tmp_path, "beat2", reference)
    assert (fields["emotion"], fields["split"]) == ("sadness", "val")
    assert fields["words"] == f"{name}.TextGrid"


def test_humanml3d_imports_indexed_amass_frames(tmp_path, reference):
    z_up = reference.select_frames(slice(None))
    z_up.rotate(quat.from_axis_angle(quat.X, np.pi / 2))
    rotation_vectors, translations = export_rotation_vectors(z_up, 120, 52)
    path = write_source_file(tmp_path, "amass_data/TotalCapture/s1/walk_poses.npz")
    np.savez(path, poses=rotation_vectors, trans=translations, mocap_framerate=120)
    row = "./pose_data/TotalCapture/s1/walk_poses.npy,10,90,000004.npy"
    write_source_file(tmp_path, "index.csv", INDEX_HEADER + row)
    write_source_file(tmp_path, "texts/000004.txt", CAPTIONS)
    captions = prepare_and_compare(tmp_path, "humanml3d", reference, start_seconds=1.5)["captions"]
    assert [(item["start"], item["end"]) for item in captions] == [(0, 0), (0, 0), (1, 2.5)]


def test_humanml3d_imports_left_handed_humanact12_positions(tmp_path, reference):
    source_path = "pose_data/humanact12/humanact12/P11G01R02F1812T1847A0402.npy"
    positions = export_positions(reference, 20, (*SMPL_ROLES, "left_hand", "right_hand"))
    np.save(write_source_file(tmp_path, source_path), positions * [-1, 1, 1])
    write_source_file(tmp_path, "index.csv", f"{INDEX_HEADER}./{source_path},0,-1,000001.npy")
    write_source_file(tmp_path, "texts/000001.txt", CAPTIONS)
    fields = prepare_and_compare(tmp_path, "humanml3d", reference)
    assert (fields["file"], fields["captions"][0]["text"]) == ("000001.bvh", "a man walks.")


@pytest.mark.parametrize(
    ("dataset_name", "roles", "fps", "units_per_metre"),
    [("humanml3d", SMPL_ROLES, 20, 1), ("kit-ml", KIT_ROLES, 12.5, 1000)],
)
def test_joint_positions_are_imported_without_mirrored_copies(
    tmp_path, reference, dataset_name, roles, fps, units_per_metre
):
    positions = units_per_metre * export_positions(reference, fps, roles)
    for name in ("00001", "M00001"):
        np.save(write_source_file(tmp_path, f"new_joints/{name}.npy"), positions)
        write_source_file(tmp_path, f"texts/{name}.txt", CAPTIONS)
    write_source_file(tmp_path, "test.txt", "00001\nM00001\n")
    assert prepare_and_compare(tmp_path, dataset_name, reference)["split"] == "val"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("walks to the café#x/X#0.0#0.0".encode("cp1252"), "the text is not UTF-8"),
        (b"walks#0.0", "expected caption#tokens#start#end"),
    ],
)
def test_unreadable_caption_is_named_and_skipped(tmp_path, reference, capsys, line, message):
    positions = export_positions(reference, 20, SMPL_ROLES)
    for name, content in (("00001", CAPTIONS), ("00002", CAPTIONS.encode() + line)):
        np.save(write_source_file(tmp_path, f"new_joints/{name}.npy"), positions)
        write_source_file(tmp_path, f"texts/{name}.txt", content)
    assert prepare_splits(tmp_path, "humanml3d") == {"00001": "train"}
    assert f"00002.txt, line 4: {message}" in capsys.readouterr().err


def test_full_disk_stops_import_with_its_cause(tmp_path, monkeypatch):
    def raise_no_space(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_bvh_clip(tmp_path, "2_scott_0_1_1")
    monkeypatch.setattr(shutil, "copyfile", raise_no_space)
    with pytest.raises(SystemExit, match=r"Cannot write .*clips: No space left on device"):
        prepare_clips(tmp_path, "beat")
