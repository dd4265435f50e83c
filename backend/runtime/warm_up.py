"""Generates short takes, so that kernels are compiled and models downloaded before the first click.

python -P launch.py warm_up JOB_DIRECTORY

The job's request is a `RuntimeSettings`.
"""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

from ..errors import MamboError
from ..reporting import ProgressCallback, ignore_progress
from ..settings import RuntimeSettings
from .job_directory import JobDirectory
from .job_runner import run_single_job
from .kernel_cache import configure_kernel_cache

TUNE_BPM = 120
DANCE_SECONDS = 6
SPEECH_SECONDS = 2

logger = logging.getLogger(__name__)

# Each function imports what it needs, so that a missing dependency is reported as a job's error.


def _warm_up_dance(settings: RuntimeSettings) -> None:
    from ..audio import synthesis
    from ..audio.segments import AudioSegment
    from ..dance.request import DanceOptions
    from ..inference.generator import MotionGenerator
    from ..pipeline.request import GenerationRequest

    samples = synthesis.synthesize_tune(synthesis.compute_beat_times([(TUNE_BPM, DANCE_SECONDS)]))
    with tempfile.TemporaryDirectory() as directory:
        audio = (AudioSegment(str(synthesis.write_wav(Path(directory, "tune.wav"), samples))),)
        MotionGenerator(settings).generate(GenerationRequest(options=DanceOptions(), audio=audio))


def _warm_up_text(settings: RuntimeSettings) -> None:
    from ..inference.generator import MotionGenerator
    from ..pipeline.request import GenerationRequest
    from ..text.request import TextOptions

    MotionGenerator(settings).generate(GenerationRequest(options=TextOptions(prompt="walks")))


def _warm_up_speech(settings: RuntimeSettings) -> None:
    from ..audio import synthesis
    from ..encoders.transcriber import load_transcriber
    from ..gesture.recording import Recording

    samples = synthesis.synthesize_tune(synthesis.compute_beat_times([(TUNE_BPM, SPEECH_SECONDS)]))
    Recording(samples.astype("float32"))
    load_transcriber(settings)


WARM_UP_STEPS = {
    "Compiling the kernels": _warm_up_dance,
    "Fetching the text encoder": _warm_up_text,
    "Fetching the speech recogniser": _warm_up_speech,
}


def warm_up_all(settings: RuntimeSettings, progress: ProgressCallback = ignore_progress) -> None:
    configure_kernel_cache()
    for index, (label, warm_up) in enumerate(WARM_UP_STEPS.items()):
        progress(index / len(WARM_UP_STEPS), label)
        warm_up(settings)


def _warm_up_gpu(settings: RuntimeSettings) -> None:
    """A GPU that does not work is only a note, because the CUDA build also runs on the CPU."""
    from ..inference.devices import choose_device

    try:
        if choose_device("cuda") == "cuda":
            _warm_up_dance(settings)
    except MamboError as error:
        logger.warning("%s Mambo will use the CPU.", error)


def _run_warm_up_job(directory: JobDirectory, progress: ProgressCallback) -> None:
    configure_kernel_cache()
    from .serialization import read_record

    settings = read_record(directory.request_path)
    cpu_settings = replace(settings, device="cpu")
    if settings.online:
        warm_up_all(cpu_settings, progress)
    else:
        _warm_up_dance(cpu_settings)
    if settings.device == "cuda":
        progress(1.0, "Testing the GPU")
        _warm_up_gpu(settings)


def main() -> None:
    run_single_job(_run_warm_up_job)
