"""With a fixed seed, each command writes the recorded motion from the shipped weights."""

import pytest

from support.fingerprints import FIXTURE_DIRECTORY, ExpectedMotions, generate_motion

EXPECTED = ExpectedMotions(FIXTURE_DIRECTORY / "regression" / "command_line.json")
DANCE_OPTIONS = {
    "dance_detected_tempo": "--style house --seed 1",
    "dance_given_tempo": "--style pop --bpm 100 --first-beat 0.3 --energy 1.3 --fps 24",
}
TEXT_ARGUMENTS = {
    "text_one_step": ["a person kicks with the left leg", "--seconds", 3, "--seed", 1],
    # One window is at most 8 s long.
    "text_two_windows": ["walks forward, then turns right, then sits down", "--seconds", 13],
    "text_literal": ["jumps", "--seconds", 2, "--literal", 1.5, "--fps", 24],
}
GESTURE_OPTIONS = {
    "gesture_speaking": "--emotion anger --strength 1.2 --speaker lively --seed 1",
    "gesture_listening": "--listening --fps 24",
}


@pytest.mark.parametrize("case", DANCE_OPTIONS)
def test_dance_matches_recorded_motion(case, song_path, output_path):
    motion = generate_motion(output_path, "dance", song_path, *DANCE_OPTIONS[case].split())
    EXPECTED.assert_matches(case, motion, ["dance"])


@pytest.mark.parametrize("case", TEXT_ARGUMENTS)
def test_text_matches_recorded_motion(case, output_path):
    motion = generate_motion(output_path, "text", *TEXT_ARGUMENTS[case])
    EXPECTED.assert_matches(case, motion, ["text"])


@pytest.mark.parametrize("case", GESTURE_OPTIONS)
def test_gesture_matches_recorded_motion(case, speech_path, output_path):
    motion = generate_motion(output_path, "gesture", speech_path, *GESTURE_OPTIONS[case].split())
    EXPECTED.assert_matches(case, motion, ["gesture"], speech_path)
