import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mambo.backend.errors import MamboError
from mambo.backend.motion import quaternions as quat
from mambo.backend.motion.bvh import format_bvh, read_bvh
from mambo.backend.motion.skeleton import Motion, Skeleton
from support import walk
from support.motions import EULER_ORDERS, load_joint_positions

WALK_BVH = walk.format_bvh(*walk.synthesize_walk(seconds=1, spin=30))
FORMAT_VARIANTS = {
    "bom_and_crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n",
    "tabs_and_inline_braces": lambda text: text.replace(" ", "\t").replace("\n{", " {"),
    "spaces_in_names": lambda text: re.sub("(Left|Right)", r"Bip 01 \1 ", text),
    "wrong_frame_count": lambda text: text.replace("Frames: 31", "Frames: 500"),
    "upper_case_channels": lambda text: text.replace("rotation", "ROTATION"),
    "rounded_frame_time": lambda text: text.replace("0.033333", ".0333"),
}


@pytest.fixture
def expected_positions(tmp_path):
    return load_joint_positions(tmp_path, WALK_BVH)


@pytest.mark.parametrize("variant", FORMAT_VARIANTS)
def test_format_variant_gives_the_same_motion(tmp_path, expected_positions, variant):
    text = FORMAT_VARIANTS[variant](WALK_BVH)
    assert text != WALK_BVH
    assert load_joint_positions(tmp_path, text) == pytest.approx(expected_positions)


@pytest.mark.parametrize("order", EULER_ORDERS)
def test_rotation_order_does_not_change_the_motion(tmp_path, expected_positions, order):
    hips, angles = walk.synthesize_walk(seconds=1, spin=30)
    for name, degrees in angles.items():
        rotation = quat.from_euler(np.radians(degrees).T, "ZYX")
        angles[name] = np.degrees(quat.to_euler(rotation, order)).T
    channels = " ".join(f"{axis}rotation" for axis in order)
    text = walk.format_bvh(hips, angles).replace("Zrotation Yrotation Xrotation", channels)
    assert load_joint_positions(tmp_path, text) == pytest.approx(expected_positions, abs=1e-4)


Z_UP = quat.from_axis_angle(quat.X, np.pi / 2)
FACING_X = quat.from_axis_angle(quat.Y, np.pi / 2)


@pytest.mark.parametrize(
    "scale, world_rotation, rest_rotation",
    [
        pytest.param(0.01, quat.IDENTITY, quat.IDENTITY, id="metres"),
        pytest.param(1 / 2.54, quat.IDENTITY, quat.IDENTITY, id="inches"),
        pytest.param(1, Z_UP, Z_UP, id="z_up"),
        pytest.param(1, Z_UP, quat.IDENTITY, id="z_up_motion_on_y_up_rest_pose"),
        pytest.param(1, FACING_X, FACING_X, id="facing_x"),
    ],
)
def test_unit_and_orientation_do_not_change_the_motion(
    tmp_path, expected_positions, scale, world_rotation, rest_rotation
):
    motion = read_bvh(walk.write_bvh(tmp_path / "walk.bvh", seconds=1, spin=30))
    rotations = quat.change_basis(quat.invert(rest_rotation), motion.rotations)
    root_correction = quat.multiply(world_rotation, quat.invert(rest_rotation))
    rotations[:, 0] = quat.multiply(root_correction, rotations[:, 0])
    skeleton = Skeleton(
        motion.skeleton.names,
        motion.skeleton.parents,
        scale * quat.rotate(rest_rotation, motion.skeleton.offsets),
        scale * quat.rotate(rest_rotation, motion.skeleton.tips),
    )
    translations = {0: scale * quat.rotate(world_rotation, motion.translations[0])}
    text = format_bvh(Motion(skeleton, 30, rotations, translations))
    assert load_joint_positions(tmp_path, text) == pytest.approx(expected_positions, abs=2e-3)


@pytest.mark.parametrize(
    "original, replacement, cause",
    [
        ("HIERARCHY", "solid", "starts with HIERARCHY"),
        ("OFFSET 0 16 0", "OFFSET 0 16", "expected 3 numbers"),
        ("OFFSET 0 22 0", "OFFSET 0 nan 0", "finite"),
        ("0.033333", "0", "frame time"),
        ("CHANNELS 6", "CHANNELS 5", "count"),
    ],
)
def test_syntax_error_names_the_line_and_the_cause(tmp_path, original, replacement, cause):
    line_number = WALK_BVH[: WALK_BVH.index(original)].count("\n") + 1
    with pytest.raises(MamboError, match=f"line {line_number}: .*{re.escape(cause)}"):
        load_joint_positions(tmp_path, WALK_BVH.replace(original, replacement))


@given(start=st.integers(0, 3000), length=st.integers(1, 200), replacement=st.text(max_size=5))
def test_corrupted_file_gives_finite_motion_or_a_mambo_error(
    tmp_path_factory, start, length, replacement
):
    text = WALK_BVH[:start] + replacement + WALK_BVH[start + length :]
    try:
        positions = load_joint_positions(tmp_path_factory.getbasetemp(), text)
    except MamboError:
        return
    assert np.isfinite(positions).all()
