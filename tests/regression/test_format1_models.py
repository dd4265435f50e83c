"""Model files and a checkpoint in format 1 still load and give the recorded output."""

import json
import shutil

import pytest
from safetensors import safe_open

from mambo.backend.postprocess import stage
from support import fingerprints
from support.fingerprints import FORMAT1_DIRECTORY, generate_motion, run_command

EXPECTED = fingerprints.ExpectedMotions(FORMAT1_DIRECTORY / "models.json", recordable=False)
DANCE_MODEL = FORMAT1_DIRECTORY / "dance.safetensors"
TEXT_MODEL = FORMAT1_DIRECTORY / "text.safetensors"
GESTURE_MODEL = FORMAT1_DIRECTORY / "gesture.safetensors"
TAUGHT_MODEL = FORMAT1_DIRECTORY / "taught.safetensors"
INTERRUPTED_MODEL = FORMAT1_DIRECTORY / "interrupted.safetensors"
CHECKPOINT = FORMAT1_DIRECTORY / "interrupted.safetensors.checkpoint"
RESUMED_RUN_STEP_COUNT = 41

# Each of these selects an input channel by its index, so a change of order changes the output.
EMOTIONS = ["neutral", "anger", "happiness", "fear", "disgust", "sadness", "contempt", "surprise"]
CUE_WORDS = [
    *("left", "right", "both", "forward", "backward", "sideways", "up", "down"),
    *("clockwise", "counterclockwise", "slowly", "quickly"),
]
SENTENCE_WITH_EVERY_MEANING = (
    "I think you should never go together with everyone. However, stop, please, there, maybe."
)


def read_metadata(model_path):
    with safe_open(model_path, "np") as file:
        return json.loads(file.metadata()["mambo"])


def generate_dance(output_path, song_path, model_path, style):
    options = ["--model", model_path, "--style", style, "--bpm", 120, "--first-beat", 0]
    return generate_motion(output_path, "dance", song_path, *options)


@pytest.fixture(autouse=True)
def format1_post_processing(monkeypatch):
    """Only the steps of the recording. The others read no model file, and have their own tests."""
    monkeypatch.delitem(stage.CONSTRAINT_STEPS, "wrist speed")
    monkeypatch.setattr(stage, "CONTACT_STEPS", {})


@pytest.fixture
def interrupted_model_path(tmp_path):
    shutil.copy(CHECKPOINT, tmp_path)
    shutil.copy(INTERRUPTED_MODEL, tmp_path)
    return tmp_path / INTERRUPTED_MODEL.name


def resume_training(clip_directory, output_path):
    # The interrupted run used seed 5, so a run that ignores the checkpoint gives other weights.
    options = ["--name", "sway", "--bpm", 120, "--seed", 0, "--device", "cpu"]
    run_command(
        "train", "dance", clip_directory, "--from", DANCE_MODEL, "-o", output_path, *options
    )


@pytest.mark.parametrize(
    "model_path",
    [DANCE_MODEL, TEXT_MODEL, GESTURE_MODEL, TAUGHT_MODEL, INTERRUPTED_MODEL],
    ids=lambda path: path.stem,
)
def test_info_prints_stored_card(model_path, capsys):
    run_command("info", "--model", model_path)
    printed, stored = json.loads(capsys.readouterr().out), read_metadata(model_path)
    assert stored["format"] == 1
    assert printed["card"]["training"]["steps"] > 0
    for key in ("task", "styles", "card"):
        assert printed[key] == stored[key]


@pytest.mark.parametrize("style", ["bounce", "glide"])
def test_dance_model_gives_recorded_motion(style, song_path, output_path):
    motion = generate_dance(output_path, song_path, DANCE_MODEL, style)
    EXPECTED.assert_matches(f"dance_{style}", motion)


@pytest.mark.parametrize(
    ("style", "case"),
    [
        ("bounce", "dance_bounce"),  # kept0: the weights of DANCE_MODEL
        ("glide", "dance_glide"),
        ("sway", "taught_sway"),  # kept1: the first fine-tuning run
        ("stomp", "taught_stomp"),  # no prefix: the second fine-tuning run
    ],
)
def test_taught_model_gives_recorded_motion(style, case, song_path, output_path):
    EXPECTED.assert_matches(case, generate_dance(output_path, song_path, TAUGHT_MODEL, style))


def test_text_model_gives_recorded_motion(output_path):
    options = ["--model", TEXT_MODEL, "--seconds", 4]
    motion = generate_motion(output_path, "text", "walks, then jumps", *options)
    EXPECTED.assert_matches("text", motion)


@pytest.mark.parametrize("cue_word", CUE_WORDS)
def test_cue_word_keeps_its_channel(cue_word, output_path):
    options = ["--model", TEXT_MODEL, "--seconds", 1]
    motion = generate_motion(output_path, "text", f"moves {cue_word}", *options)
    EXPECTED.assert_matches(f"cue_{cue_word}", motion)


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("gesture_second_speaker", ["--speaker", "second"]),
        ("gesture_listening", ["--listening"]),
        *[(f"emotion_{emotion}", ["--emotion", emotion]) for emotion in EMOTIONS],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_gesture_model_gives_recorded_motion(case, options, tmp_path, output_path):
    speech_path = fingerprints.write_speech(tmp_path / "speech.wav", "Good morning to you.")
    motion = generate_motion(
        output_path, "gesture", speech_path, "--model", GESTURE_MODEL, *options
    )
    EXPECTED.assert_matches(case, motion, speech_path=speech_path)


def test_word_meanings_keep_their_channels(tmp_path, output_path):
    speech_path = fingerprints.write_speech(tmp_path / "speech.wav", SENTENCE_WITH_EVERY_MEANING)
    options = ["--model", GESTURE_MODEL, "--transcript", SENTENCE_WITH_EVERY_MEANING]
    motion = generate_motion(output_path, "gesture", speech_path, *options)
    # A word affects about 0.3 s, so frames are sampled more densely than that.
    EXPECTED.assert_matches("meanings", motion, speech_path=speech_path, sampled_frame_count=40)


def test_model_beside_checkpoint_gives_recorded_motion(song_path, output_path):
    motion = generate_dance(output_path, song_path, INTERRUPTED_MODEL, "sway")
    EXPECTED.assert_matches("interrupted", motion)


def test_checkpoint_resumes_to_recorded_model(
    interrupted_model_path, tmp_path, song_path, output_path
):
    clip_directory = fingerprints.write_sine_clips(tmp_path / "clips", clip_count=3)
    resume_training(clip_directory, interrupted_model_path)
    assert not (tmp_path / CHECKPOINT.name).exists()
    training_record = read_metadata(interrupted_model_path)["card"]["training"]
    assert training_record["steps"] == RESUMED_RUN_STEP_COUNT
    for style, case in (("sway", "resumed"), ("glide", "dance_glide")):
        motion = generate_dance(output_path, song_path, interrupted_model_path, style)
        EXPECTED.assert_matches(case, motion)


def test_checkpoint_is_rejected_with_other_clips(interrupted_model_path, tmp_path):
    clip_directory = fingerprints.write_sine_clips(tmp_path / "clips", clip_count=2)
    with pytest.raises(SystemExit, match=CHECKPOINT.name):
        resume_training(clip_directory, interrupted_model_path)
    assert (tmp_path / CHECKPOINT.name).read_bytes() == CHECKPOINT.read_bytes()
