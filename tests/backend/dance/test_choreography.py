"""The shipped dance model follows a song's structure, and the animator's sections."""

from dataclasses import replace

import numpy as np
import pytest

from mambo.backend.audio import synthesis
from mambo.backend.audio.segments import AudioSegment
from mambo.backend.constraints.motion_constraints import MotionConstraints
from mambo.backend.dance.request import DanceOptions
from mambo.backend.errors import MamboError
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.metrics import motion as metrics
from mambo.backend.metrics.motion import FPS, JointTrack
from mambo.backend.motion.finger_curls import measure_curls
from mambo.backend.motion.heading import compute_heading
from mambo.backend.pipeline.request import GenerationRequest
from support import songs

SECTION_SECONDS = 16
TUNE = synthesis.synthesize_tune(synthesis.compute_beat_times([(120, 24)]))


@pytest.fixture(scope="module")
def generate(tmp_path_factory):
    def generate_take(samples, style="house", seed=0, **constraints):
        path = synthesis.write_wav(tmp_path_factory.mktemp("song") / "song.wav", samples)
        request = GenerationRequest(
            options=DanceOptions(style=style, seed=seed),
            audio=(AudioSegment(str(path)),),
            constraints=MotionConstraints(**constraints),
        )
        return MotionGenerator().generate(request)

    return generate_take


@pytest.fixture(scope="module")
def song():
    return songs.synthesize_form(synthesis, "ABABB")


@pytest.fixture(scope="module")
def take(generate, song):
    return generate(song)


def compute_distance(first_poses, first_index, second_poses, second_index):
    """In centimetres a joint, between two whole sections."""
    first, second = (
        JointTrack.from_poses(poses).cut(index * SECTION_SECONDS, (index + 1) * SECTION_SECONDS)
        for poses, index in ((first_poses, first_index), (second_poses, second_index))
    )
    return metrics.compute_pose_distance(first, second)


def test_sections_return_plain_or_mirrored_and_differ_from_each_other(take):
    poses, mirrored = take.poses, take.poses.mirror()
    assert [section.mirrored for section in take.sections] == [False] * 4 + [True]
    assert compute_distance(poses, 0, poses, 2) < 8
    assert compute_distance(poses, 1, poses, 3) < 8
    assert compute_distance(poses, 1, mirrored, 4) < 8 < compute_distance(poses, 1, poses, 4)
    assert min(compute_distance(poses, 0, other, 1) for other in (poses, mirrored)) > 14


def test_detected_sections_given_as_markers_change_nothing(generate, song, take):
    marked = generate(song, sections=take.sections)
    assert np.array_equal(marked.poses.pelvis, take.poses.pelvis)


@pytest.mark.parametrize("edit", [{"seed": 1}, {"style": "Waack"}, {"name": "Solo"}])
def test_edited_section_changes_alone(generate, song, take, edit):
    sections = list(take.sections)
    sections[2] = replace(sections[2], **edit)
    edited = generate(song, sections=tuple(sections))
    distances = [compute_distance(take.poses, index, edited.poses, index) for index in range(5)]
    assert distances.pop(2) > 14
    assert max(distances) < 5


def test_section_with_an_unknown_style_is_rejected(generate, song, take):
    with pytest.raises(MamboError, match="no style 'tango'"):
        generate(song, sections=(replace(take.sections[0], style="tango"),))


@pytest.mark.parametrize("style", ["break", "krump", "waack"])
@pytest.mark.parametrize("frames", [{}, {"first_frame": 97, "last_frame": 391}])
def test_take_opens_from_a_stance_and_lands_a_pose(generate, style, frames):
    speeds = JointTrack.from_poses(generate(TUNE[:-7000], style, **frames).poses).speeds
    assert speeds[[0, -1]].max() < 0.3
    assert speeds[2 * FPS : -2 * FPS].mean() > 0.7


def test_break_in_the_music_is_held(generate):
    samples = TUNE.copy()
    samples[12 * synthesis.SAMPLE_RATE : 14 * synthesis.SAMPLE_RATE] *= 0.02
    track = JointTrack.from_poses(generate(samples).poses)
    held, before, after = (
        metrics.compute_mean_speed(track.cut(*seconds))
        for seconds in ((12.2, 13.8), (8, 12), (14, 18))
    )
    assert held < min(before, after) / 6


def test_hands_suit_the_style(generate):
    krump, lock, ballet = (
        measure_curls(generate(TUNE, style).poses, "right")[2 * FPS :]
        for style in ("krump", "lock", "ballet_jazz")
    )
    assert np.median(krump[:, 1:]) > 0.8
    assert np.median(ballet[:, 1:]) < 0.25
    is_pointing = (lock[:, 1] < 0.35) & (lock[:, 2] > 0.7)
    assert is_pointing.mean() > 0.03


def test_only_a_floor_style_goes_to_the_floor(generate):
    break_height, pop_height = (
        JointTrack.from_poses(generate(TUNE, style).poses).joints[:, metrics.WRISTS, 1].min()
        for style in ("break", "pop")
    )
    assert break_height < 0.2 < 0.35 < pop_height


def test_dancer_plays_to_the_front(take):
    assert np.mean(np.cos(compute_heading(take.poses)) > 0.5) > 0.9


@pytest.mark.parametrize("style", ["lock", "waack"])
def test_dancer_stops_on_accents(generate, style):
    times = np.array([3, 7.5, 11.75, 16, 20.5])
    accented, plain = (
        JointTrack.from_poses(generate(samples, style).poses).speeds
        for samples in (songs.add_crashes(synthesis, TUNE, times), TUNE)
    )
    frames = np.round(times * FPS).astype(int)[:, None] + [0, 1]
    assert accented[frames].mean() < 0.6 * plain[frames].mean()
