"""A plain `pip install` of the package runs every generator."""

import os
import shutil
import subprocess
import sys

import pytest

from mambo.backend.audio.synthesis import write_wav
from mambo.backend.motion.bvh import read_bvh
from support import speech
from support.source import ROOT

PIP_INSTALL = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    source_directory = directory / "any name"
    ignore = shutil.ignore_patterns(".*", "build", "dist", "demo")
    shutil.copytree(ROOT, source_directory, ignore=ignore)
    subprocess.run([*PIP_INSTALL, "--target", directory / "site", source_directory], check=True)
    return directory / "site"


def run_installed_command(site_directory, working_directory, *arguments):
    subprocess.run(
        [sys.executable, site_directory / "bin/mambo", *arguments],
        cwd=working_directory,
        env=os.environ | {"PYTHONPATH": str(site_directory)},
        check=True,
    )


def test_installed_wheel_generates_a_dance(site_directory, tmp_path, song):
    run_installed_command(site_directory, tmp_path, "dance", song)
    assert len(read_bvh(tmp_path / "song.bvh")) == 240


def test_installed_wheel_generates_motion_from_text(site_directory, tmp_path):
    run_installed_command(site_directory, tmp_path, "text", "walks", "--seconds", "2")
    assert len(read_bvh(tmp_path / "take.bvh")) == 60


def test_installed_wheel_generates_gestures(site_directory, tmp_path):
    speech_path = write_wav(
        tmp_path / "line.wav", speech.synthesize_speech(speech.SENTENCE)[: 3 * speech.SAMPLE_RATE]
    )
    run_installed_command(site_directory, tmp_path, "gesture", speech_path)
    assert len(read_bvh(tmp_path / "line.bvh")) == 90
