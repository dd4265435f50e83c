"""Mambo's scan and sampler beside their peers, in one process. Needs no Blender.

It also plots a dance's time and memory against its length, each measured in a new process.
"""

import argparse
import runpy
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from unittest.mock import MagicMock, patch

from support import source  # noqa: F401  # isort: skip

import torch
from mambapy.mamba import MambaBlock
from matplotlib import pyplot
from tables import print_header, print_row
from torch import nn

from mambo.backend.audio.segments import AudioSegment
from mambo.backend.audio.synthesis import compute_beat_times, synthesize_tune, write_wav
from mambo.backend.dance.request import DanceOptions
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.settings import RuntimeSettings
from mambo.backend.ssm.scan import selective_scan

CHANNEL_COUNT = 512
STATE_COUNT = 16
# 14 for the exponential's polynomial and its argument, 3 to update the state and 2 to read it.
FLOPS_PER_STATE = 19
MATRIX_SIZE = 2048
# EDGE samples windows that overlap by half, with two passes a step for classifier-free guidance.
EDGE_WINDOW_SECONDS = 5
EDGE_STEP_COUNT = 50
SONG_LENGTH_SCRIPT = """
import re, sys, time
from support import source
from mambo.backend.cli.main import main
warm_up_song, song = sys.argv[1:]
main(["dance", warm_up_song, "-o", song + ".bvh", "--force"])
start_time = time.perf_counter()
main(["dance", song, "-o", song + ".bvh", "--force"])
seconds = time.perf_counter() - start_time
peak_kibibytes = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
print(seconds, peak_kibibytes * 1024 / 1e9)
"""


def measure_median_seconds(function: Callable[[], object], repeat_count: int) -> float:
    """After one untimed call."""
    function()
    return statistics.median(timeit.repeat(function, number=1, repeat=repeat_count))


def load_mamba_ssm_reference() -> Callable[..., torch.Tensor]:
    """Its reference scan is plain PyTorch, in a file that also imports its CUDA code."""
    path = distribution("mamba-ssm").locate_file("mamba_ssm/ops/selective_scan_interface.py")
    names = ("selective_scan_cuda", "mamba_ssm.utils.torch", "mamba_ssm.ops.triton.layer_norm")
    with patch.dict(sys.modules, {name: MagicMock() for name in names}):
        return runpy.run_path(str(path))["selective_scan_ref"]


def report_scans(frame_count: int) -> None:
    reference_scan = load_mamba_ssm_reference()
    u, delta = torch.randn(2, 1, frame_count, CHANNEL_COUNT)
    B, C = torch.randn(2, 1, frame_count, STATE_COUNT)
    A = -torch.rand(CHANNEL_COUNT, STATE_COUNT)
    D, bias = torch.ones(CHANNEL_COUNT), torch.zeros(CHANNEL_COUNT)
    transposed = [tensor.mT.contiguous() for tensor in (u, delta, B, C)]
    scans = {
        "Mambo": lambda: selective_scan(u.mT, delta.mT, A, B.mT, C.mT, D, bias).mT,
        "mamba-ssm's reference": lambda: (
            reference_scan(*transposed[:2], A, *transposed[2:], D, None, bias, True).mT
        ),
        "mambapy's parallel scan": lambda: MambaBlock.selective_scan(
            None, u, nn.functional.softplus(delta), A, B, C, D
        ),
    }
    seconds = {
        name: measure_median_seconds(scan, 21 if name == "Mambo" else 3)
        for name, scan in scans.items()
    }
    print_header("Scan", "Seconds", "Slower than Mambo")
    for name, scan in scans.items():
        torch.testing.assert_close(scan(), scans["Mambo"](), atol=0.05, rtol=0.01)
        print_row(name, f"{seconds[name]:.4f}", f"{seconds[name] / seconds['Mambo']:.0f}x")
    matrix = torch.randn(MATRIX_SIZE, MATRIX_SIZE)
    matmul_rate = 2 * MATRIX_SIZE**3 / measure_median_seconds(lambda: matrix @ matrix, 5)
    rate = FLOPS_PER_STATE * frame_count * CHANNEL_COUNT * STATE_COUNT / seconds["Mambo"]
    print(f"\n{rate / 1e9:.0f} GFLOP/s, {rate / matmul_rate:.0%} of a float32 matrix product's.")


def write_song(directory: Path, seconds: int) -> Path:
    samples = synthesize_tune(compute_beat_times([(121, seconds)]))
    return write_wav(directory / f"{seconds}.wav", samples)


def report_transformer(directory: Path, song_seconds: int) -> None:
    """Against a decoder of EDGE's size, 8 layers 512 wide, with random weights."""
    layer = nn.TransformerDecoderLayer(512, 8, 1024, activation="gelu", batch_first=True)
    network = nn.TransformerDecoder(layer, 8).eval()
    window_count = 2 * song_seconds // EDGE_WINDOW_SECONDS - 1
    batches = torch.randn(2 * window_count, 30 * EDGE_WINDOW_SECONDS, 512).split(16)
    step_seconds = measure_median_seconds(lambda: [network(batch, batch) for batch in batches], 1)
    transformer_seconds = EDGE_STEP_COUNT * step_seconds

    generator = MotionGenerator(RuntimeSettings(device="cpu"))
    timings = []
    for index in range(4):  # a new file each time, so that its analysis is not cached
        path = write_song(directory, song_seconds).rename(directory / f"copy{index}.wav")
        audio = (AudioSegment(str(path)),)
        request = GenerationRequest(options=DanceOptions(), audio=audio)
        timings.append(timeit.timeit(lambda request=request: generator.generate(request), number=1))
    mambo_seconds = statistics.median(timings[1:])
    print_header(f"{song_seconds} s of dance", "Seconds", "Slower than Mambo")
    print_row("Mambo, without keying", mambo_seconds, "")
    print_row(
        f"A transformer of EDGE's size (extrapolated from 1 of {EDGE_STEP_COUNT} steps)",
        transformer_seconds,
        f"{transformer_seconds / mambo_seconds:.0f}x (extrapolated)",
    )


def report_song_lengths(directory: Path, lengths: list[int], plot_path: Path) -> None:
    warm_up_song = write_song(directory, 6)
    rows = []
    print_header("Song, s", "Seconds", "Peak memory, GB")
    for length in lengths:
        songs = warm_up_song, write_song(directory, length)
        output = subprocess.check_output([sys.executable, "-c", SONG_LENGTH_SCRIPT, *songs])
        rows.append([float(word) for word in output.split()[-2:]])
        print_row(length, *rows[-1])
    figure, all_axes = pyplot.subplots(1, 2, figsize=(8, 2.8), layout="constrained")
    minutes = [length / 60 for length in lengths]
    for column, label in enumerate(("Seconds", "Peak memory, GB")):
        all_axes[column].plot(minutes, [row[column] for row in rows], "o-")
        all_axes[column].set(xlabel="Minutes of music", ylabel=label, ylim=0)
    figure.savefig(plot_path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", type=Path, nargs="?", default=Path("lengths.png"))
    parser.add_argument("--quick", action="store_true", help="a smoke test on a tiny input")
    arguments = parser.parse_args()
    song_seconds, lengths = 180, [10, 60, 180, 600, 1800, 3600]
    if arguments.quick:
        song_seconds, lengths = 5, [10]
    with torch.inference_mode(), tempfile.TemporaryDirectory() as directory:
        report_scans(30 * song_seconds)
        report_transformer(Path(directory), song_seconds)
        report_song_lengths(Path(directory), lengths, arguments.plot)


if __name__ == "__main__":
    main()
