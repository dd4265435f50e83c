"""The models obey constraints before any post-processing.

Post-processing makes a take satisfy its constraints whatever the model did, so these tests measure
the raw take. Each compares its error with that of the same seed without the constraint.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from mambo.backend.audio import synthesis
from mambo.backend.audio.segments import AudioSegment
from mambo.backend.constraints.motion_constraints import MotionConstraints
from mambo.backend.constraints.pins import Pin
from mambo.backend.dance.request import DanceOptions
from mambo.backend.gesture.request import GestureOptions
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.inference.timeline import TimelineGenerator
from mambo.backend.inference.timeline_request import TimelineBlock, TimelineRequest
from mambo.backend.metrics.motion import ANKLES, MEASURED_ROLES, JointTrack
from mambo.backend.motion import filters
from mambo.backend.motion.heading import compute_heading
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.text.request import TextOptions
from support import speech
from support.source import ROOT

FPS = 30
SECONDS = 5
FRAME_COUNT = SECONDS * FPS
SEED = 0
REFERENCE_SEED = 1  # of the take that supplies the poses to keep
OTHER_TEXT_MODEL = ROOT / "tests" / "fixtures" / "format1" / "text.safetensors"


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    """A raw, unconstrained request for each task."""
    directory = tmp_path_factory.mktemp("audio")

    def write_audio(name, samples):
        path = synthesis.write_wav(directory / name, samples[: SECONDS * synthesis.SAMPLE_RATE])
        return (AudioSegment(str(path)),)

    tune = synthesis.synthesize_tune(synthesis.compute_beat_times([(120, SECONDS + 1)]))
    song = write_audio("song.wav", tune)
    sentence = write_audio("speech.wav", speech.synthesize_speech(speech.SENTENCE * 2))
    inputs = {
        "dance": (DanceOptions(style="house", seed=SEED), song),
        "text": (TextOptions(prompt="a person dances hip hop", seconds=SECONDS, seed=SEED), ()),
        "walk": (TextOptions(prompt="a person walks", seconds=SECONDS, seed=SEED), ()),
        "gesture": (GestureOptions(emotion="anger", seed=SEED), sentence),
    }
    return {
        name: GenerationRequest(options=options, audio=audio, fps=FPS, post_process=False)
        for name, (options, audio) in inputs.items()
    }


@cache
def generate_unconstrained(request, seed=SEED):
    options = replace(request.options, seed=seed)
    return MotionGenerator().generate(replace(request, options=options))


def generate_constrained(request, **constraints):
    return MotionGenerator().generate(
        replace(request, constraints=MotionConstraints(**constraints))
    )


def get_local_joints(take, frames):
    """(frames, joints, 3) positions about the hips, with the heading removed."""
    return JointTrack.from_poses(take.poses).local_positions[np.asarray(frames) - take.start_frame]


def compute_pose_error(take, reference, frames, joints=slice(None)):
    """The mean distance between the joints of two takes, in metres."""
    errors = get_local_joints(take, frames) - get_local_joints(reference, frames)
    return np.linalg.norm(errors[:, joints], axis=-1).mean()


def assert_constraint_obeyed(error, unconstrained_error, limit):
    """`limit` must separate the two, or the test could pass with the constraint ignored."""
    assert error < limit < unconstrained_error


@pytest.mark.parametrize("task, limit", [("dance", 0.05), ("text", 0.135), ("gesture", 0.06)])
def test_model_reaches_key_poses(requests, task, limit):
    request = requests[task]
    reference = generate_unconstrained(request, REFERENCE_SEED)
    frames = np.array([20, 60, 100, 140])
    take = generate_constrained(
        request, poses=reference.poses.select_frames(frames), pose_frames=frames, keyframes=frames
    )
    assert_constraint_obeyed(
        compute_pose_error(take, reference, frames),
        compute_pose_error(generate_unconstrained(request), reference, frames),
        limit,
    )


@pytest.mark.parametrize("task, limit", [("dance", 0.15), ("text", 0.12), ("gesture", 0.04)])
def test_model_continues_from_and_into_context(requests, task, limit):
    request = requests[task]
    reference = generate_unconstrained(request, REFERENCE_SEED)
    first_frame, last_frame = 40, 110
    frames = np.r_[first_frame - FPS : first_frame + 1, last_frame : last_frame + FPS + 1]
    take = generate_constrained(
        request,
        first_frame=first_frame,
        last_frame=last_frame,
        poses=reference.poses.select_frames(frames),
        pose_frames=frames,
        keyframes=frames,
    )
    # These frames are not given to the model, so copying its input is not enough.
    adjacent_frames = [first_frame + 1, first_frame + 2, last_frame - 2, last_frame - 1]
    assert_constraint_obeyed(
        compute_pose_error(take, reference, adjacent_frames),
        compute_pose_error(generate_unconstrained(request), reference, adjacent_frames),
        limit,
    )


@pytest.mark.parametrize("task, limit", [("dance", 0.04), ("text", 0.04), ("gesture", 0.02)])
def test_model_keeps_the_parts_that_are_not_redone(requests, task, limit):
    request = requests[task]
    reference = generate_unconstrained(request, REFERENCE_SEED)
    frames = np.arange(FRAME_COUNT)
    take = generate_constrained(
        request, poses=reference.poses, pose_frames=frames, parts="left_arm"
    )
    left_arm = [
        MEASURED_ROLES.index(role) for role in ("left_upper_arm", "left_forearm", "left_hand")
    ]
    kept_joints = np.delete(np.arange(len(MEASURED_ROLES)), left_arm)
    assert_constraint_obeyed(
        compute_pose_error(take, reference, frames, kept_joints),
        compute_pose_error(generate_unconstrained(request), reference, frames, kept_joints),
        limit,
    )
    assert compute_pose_error(take, reference, frames, left_arm[-1:]) > 2 * limit


@pytest.mark.parametrize(
    "role, position", [("right_hand", (-0.25, 1.55, 0.4)), ("left_foot", (0.15, 0.3, 0.25))]
)
def test_text_model_reaches_a_pin(requests, role, position):
    request, frames = requests["text"], np.arange(70, 80)
    pin = Pin(role=role, frames=frames, positions=np.tile(position, (len(frames), 1)))

    def compute_pin_error(take):
        positions = take.poses.compute_positions()[take.poses.body.joints[role]]
        return np.linalg.norm(positions[frames] - position, axis=1).mean()

    assert_constraint_obeyed(
        compute_pin_error(generate_constrained(request, pins=(pin,))),
        compute_pin_error(generate_unconstrained(request)),
        0.08,
    )


def test_action_that_constraints_prevent_gets_a_note(requests):
    standing = generate_unconstrained(requests["walk"])
    request = replace(requests["walk"], options=TextOptions(prompt="cowers", seconds=SECONDS))
    frames = np.arange(FRAME_COUNT)
    take = generate_constrained(request, poses=standing.poses, pose_frames=frames, parts="head")
    assert [note for note in take.notes if 'may not show "cowers"' in note]
    assert not generate_unconstrained(request).notes


def create_arc_path():
    """A half circle of radius 1.2 m that starts at the origin, towards +Z."""
    return 1.2j * (1 - np.exp(1j * np.linspace(0, np.pi, FRAME_COUNT)))


@pytest.mark.parametrize("task, limit", [("dance", 0.8), ("walk", 0.8), ("gesture", 0.8)])
def test_model_follows_a_path(requests, task, limit):
    path = create_arc_path()

    def compute_path_error(take):
        positions = filters.to_floor(take.poses.pelvis)
        return np.abs(positions - positions[0] - path).mean()

    assert_constraint_obeyed(
        compute_path_error(generate_constrained(requests[task], path=path)),
        compute_path_error(generate_unconstrained(requests[task])),
        limit,
    )


# The gesture model has no heading channels: only post-processing turns a speaker.
@pytest.mark.parametrize("task, limit", [("dance", 30), ("text", 30)])
def test_model_turns_to_face_a_moving_target(requests, task, limit):
    """A fixed target could be faced by rotating the whole take."""
    frames = np.arange(FRAME_COUNT)
    target = 20 * np.exp(1j * np.linspace(0, np.pi, FRAME_COUNT))

    def compute_facing_degrees(take):
        directions = target - filters.to_floor(take.poses.pelvis)
        errors = np.angle(directions * np.exp(-1j * compute_heading(take.poses)))
        return np.degrees(np.abs(errors)).mean()

    take = generate_constrained(requests[task], target=target, target_frames=frames)
    assert_constraint_obeyed(
        compute_facing_degrees(take),
        compute_facing_degrees(generate_unconstrained(requests[task])),
        limit,
    )


@pytest.mark.parametrize("task, limit", [("dance", 0.1), ("text", 0.1), ("gesture", 0.04)])
def test_model_ends_a_loop_in_its_first_pose(requests, task, limit):
    loop = generate_constrained(requests[task], loop=True)

    def compute_seam_error(take):
        first_pose, last_pose = get_local_joints(take, [loop.first_frame, loop.last_frame])
        return np.linalg.norm(last_pose - first_pose, axis=-1).mean()

    assert_constraint_obeyed(
        compute_seam_error(loop), compute_seam_error(generate_unconstrained(requests[task])), limit
    )


@pytest.mark.parametrize("task, limit", [("dance", 0.4), ("text", 0.4), ("gesture", 0.15)])
def test_model_holds_a_pose(requests, task, limit):
    first_frame, seconds = 60, 1.5

    def compute_hold_speed(take):
        """The mean joint speed in m/s."""
        last_frame = first_frame + round(seconds * FPS)
        return JointTrack.from_poses(take.poses).speeds[first_frame:last_frame].mean()

    assert_constraint_obeyed(
        compute_hold_speed(generate_constrained(requests[task], holds=((first_frame, seconds),))),
        compute_hold_speed(generate_unconstrained(requests[task])),
        limit,
    )


@pytest.fixture
def loaded_text_models(monkeypatch):
    """The prompt and model path of each run of the text pipeline."""
    from mambo.backend.text import pipeline

    load_model = pipeline.load_model
    runs = []

    def record_load(model_type, options, device):
        runs.append((options.prompt, Path(options.model_path)))
        return load_model(model_type, options, device)

    monkeypatch.setattr(pipeline, "load_model", record_load)
    return runs


def test_timeline_joins_and_idles_use_the_chosen_text_model(loaded_text_models):
    block_frames = 2 * FPS
    blocks = tuple(
        TimelineBlock(
            request=GenerationRequest(
                options=TextOptions(prompt=prompt, seconds=2),
                constraints=MotionConstraints(last_frame=block_frames - 1),
            ),
            origin_frame=origin_frame,
        )
        for prompt, origin_frame in (("walks", 0), ("jumps", 2 * block_frames))
    )

    def generate_timeline(text_model):
        request = TimelineRequest(blocks=blocks, fps=FPS, text_model=text_model)
        return TimelineGenerator(MotionGenerator(), request).generate()

    default_take = generate_timeline("")
    loaded_text_models.clear()
    take = generate_timeline(str(OTHER_TEXT_MODEL))
    # The blocks are cached; the idle and the join on each side of it are generated again.
    assert loaded_text_models == [(prompt, OTHER_TEXT_MODEL) for prompt in ("stands still", "", "")]
    assert compute_pose_error(take, default_take, range(FPS)) < 1e-6
    assert compute_pose_error(take, default_take, [block_frames]) > 0.01


def test_legs_of_a_travelling_speaker_use_the_chosen_text_model(requests, loaded_text_models):
    request = requests["gesture"]
    default_take = generate_constrained(request, path=create_arc_path())
    loaded_text_models.clear()
    options = replace(request.options, text_model=str(OTHER_TEXT_MODEL))
    take = generate_constrained(replace(request, options=options), path=create_arc_path())
    assert loaded_text_models == [("walks", OTHER_TEXT_MODEL)]
    assert compute_pose_error(take, default_take, range(FRAME_COUNT), ANKLES) > 0.01
