import pytest

from mambo.backend.datasets.clips import Clip
from mambo.backend.motion.bodies import SMPL
from mambo.backend.training.text.cleaning import clean_clip
from mambo.backend.training.text.events import find_events
from mambo.backend.training.text.paraphrases import generate_paraphrases
from mambo.backend.training.text.phrases import PHRASES
from mambo.backend.training.text.segments import mirror_caption
from mambo.backend.training.text.signals import BodySignals
from support import walk


@pytest.mark.parametrize(
    "options, mirrored, expected",
    [
        ({"speed": 100}, False, ("walk", "")),
        ({"speed": 60}, False, ("walk slowly", "")),
        ({"speed": -70}, False, ("back", "")),
        ({"speed": 0, "spin": 90}, False, ("turn", "left")),
        ({"speed": 0, "spin": 90}, True, ("turn", "right")),
    ],
)
def test_events_are_detected_from_the_motion(tmp_path, options, mirrored, expected):
    walk.write_bvh(tmp_path / "take.bvh", arms=85, seconds=3.05, **options)
    poses, _ = clean_clip(Clip(tmp_path, 1, {"file": "take.bvh"}), SMPL)
    events = find_events(BodySignals(poses.mirror() if mirrored else poses))
    assert {(event.kind, event.side) for event in events} == {expected}


def test_mirror_caption_swaps_whole_words_only():
    mirrored = mirror_caption("upright, leftwards, right arm, clockwise")
    assert mirrored == "upright, rightwards, left arm, counterclockwise"


@pytest.mark.parametrize("kind", PHRASES)
def test_computed_captions_mirror_each_other(kind):
    left, right = (generate_paraphrases(kind, side) for side in ("left", "right"))
    assert [[mirror_caption(caption) for caption in group] for group in left] == right
