from contextlib import contextmanager

import numpy as np
import pytest

pytest.register_assert_rewrite("support.interface", "support.played")

from support import armatures, blender, speech, walk  # noqa: E402

synthesis = blender.import_add_on_module("backend.audio.synthesis")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "smoke: quick, sensitive to the Blender version, and needs no audio support"
    )


def pytest_sessionfinish(session, exitstatus):
    session.config.exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    blender.exit_blender(getattr(config, "exit_status", 1))


@pytest.fixture(autouse=True)
def scene():
    return blender.create_scene()


@pytest.fixture
def write_song(tmp_path):
    """A function that writes a synthesised song and returns its path."""

    def write_tune(seconds=4.0, bpm=120, name="song.wav"):
        samples = synthesis.synthesize_tune(synthesis.compute_beat_times([(bpm, seconds + 1)]))
        sample_count = round(seconds * synthesis.SAMPLE_RATE)
        return synthesis.write_wav(tmp_path / name, samples[:sample_count])

    return write_tune


@pytest.fixture
def write_walk(tmp_path):
    """A function that writes a procedural walk as BVH and returns its path."""
    return lambda **options: walk.write_bvh(tmp_path / "take.bvh", **options)


@pytest.fixture(scope="session")
def text_encoder():
    """Downloads the text encoder if necessary, so that tests can run with online access off."""
    with allow_downloads():
        blender.api.generate_text(armatures.create_bare_mannequin(), "walks", seconds=1)


@pytest.fixture(scope="session")
def sentence_path(tmp_path_factory):
    """About 5 s of speech. Downloads the speech recogniser if necessary."""
    path = tmp_path_factory.mktemp("speech") / "sentence.wav"
    synthesis.write_wav(path, speech.synthesize_speech(speech.SENTENCE))
    with allow_downloads():
        blender.api.generate_gesture(armatures.create_bare_mannequin(), path)
    return str(path)


@pytest.fixture(scope="session")
def line_path(sentence_path, tmp_path_factory):
    """The path of about 11 s of speech followed by 9 s of silence."""
    samples = np.concatenate(
        [speech.synthesize_speech(speech.SENTENCE * 2), speech.create_silence(9)]
    )
    return str(synthesis.write_wav(tmp_path_factory.mktemp("speech") / "line.wav", samples))


@contextmanager
def allow_downloads():
    """Turns online access on, in an empty scene. A failed download raises MamboError."""
    blender.create_scene()
    system = blender.bpy.context.preferences.system
    system.use_online_access = True
    try:
        yield
    finally:
        system.use_online_access = False
