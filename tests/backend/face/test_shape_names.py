"""The roles of shape keys, as their exporters name them."""

import pytest

from mambo.backend.face.shape_names import match_shape_names


@pytest.mark.parametrize(
    "name, role",
    [
        ("jawOpen", "jawOpen"),
        ("blendShape1.eyeBlink_L", "eyeBlinkLeft"),
        ("AK_45_MouthSmileRight", "mouthSmileRight"),
        ("A01_Brow_Inner_Up", "browInnerUp"),
        ("Brow_Raise_Inner_L", "browInnerUpLeft"),
        ("AA_VI_12_I", "viseme_ih"),
        ("vrc.v_ou", "viseme_ou"),
        ("vrc.blink_left", "eyeBlinkLeft"),
        ("Face.M_F00_000_00_Fcl_MTH_A", "viseme_aa"),
        ("Fcl_BRW_Angry", "browDown"),
        ("Fcl_ALL_Sorrow", "sadness"),
        ("B_M_P", "viseme_PP"),
        ("Tight-O", "viseme_ou"),
        ("お", "viseme_oh"),
        ("にやり", "mouthSmile"),
    ],
)
def test_name_has_its_role(name, role):
    assert match_shape_names([name]) == {role: name}


@pytest.mark.parametrize(
    "name",
    ["Body_A", "Breast_Wide", "Coat_Open", "mouthRight", "Mouth_Smile_Sharp_L", "1", "L", ""],
)
def test_other_shapes_have_no_role(name):
    assert match_shape_names([name]) == {}


def test_own_name_is_preferred_to_an_alias():
    assert match_shape_names(["mouthOpen", "jawOpen", "fix_jawOpen"]) == {"jawOpen": "jawOpen"}
