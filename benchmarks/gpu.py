"""Checks the GPU kernels against the reference, and times them.

It needs only torch, Triton, NumPy and safetensors. If mamba-ssm's CUDA scan is installed, that is
timed too.
"""

import os
import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from unittest.mock import patch

from support import kernel_trials  # isort: skip

import torch

from mambo.backend.dance.conditioning import CUE_GAINS, RHYTHM_CHANNEL_COUNT
from mambo.backend.dance.model import DanceModel
from mambo.backend.diffusion.cuda_graphs import CudaGraphCache
from mambo.backend.ssm.layers import BidirectionalMamba
from mambo.backend.ssm.precision import enable_autocast
from mambo.backend.weights.model_file import get_shipped_model_path

LAYER_FRAME_COUNT = 5400
LAYER_WIDTH = 256
STATE_COUNT = 16
DANCE_FRAME_COUNT = 5760  # 3 minutes at 120 BPM
WARM_UP_COUNT = 2  # the second call captures the CUDA graph
REPEAT_COUNT = 25


def format_timing(function: Callable[[], object]) -> str:
    def run_synchronously() -> None:
        function()
        torch.cuda.synchronize()

    seconds = timeit.repeat(run_synchronously, number=1, repeat=WARM_UP_COUNT + REPEAT_COUNT)
    milliseconds = [1000 * value for value in seconds[WARM_UP_COUNT:]]
    return f"median {statistics.median(milliseconds):.3f} ms, worst {max(milliseconds):.3f} ms"


@torch.inference_mode()
def report_layer_times() -> None:
    layer = BidirectionalMamba(LAYER_WIDTH, STATE_COUNT).cuda()
    inputs = torch.randn(1, LAYER_FRAME_COUNT, LAYER_WIDTH).cuda()

    def run_layer(x: torch.Tensor) -> torch.Tensor:
        with enable_autocast(x.device):
            return layer(x)

    backends = ["triton"]
    if find_spec("selective_scan_cuda"):
        backends.append("mamba-ssm")
    for backend in backends:
        with patch.dict(os.environ, MAMBO_SCAN=backend):
            timing = format_timing(partial(CudaGraphCache().call, run_layer, inputs))
        print(f"A bidirectional layer of {LAYER_FRAME_COUNT} frames, on {backend}: {timing}")


def report_dance_time() -> None:
    model = DanceModel.load(get_shipped_model_path("dance"))
    model.move_to("cuda")
    shape = (1, DANCE_FRAME_COUNT, RHYTHM_CHANNEL_COUNT + len(CUE_GAINS) + len(model.styles))
    conditioning = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    unconditional = torch.zeros_like(conditioning)
    sample = partial(
        model.sample, conditioning, unconditional, frame_count=DANCE_FRAME_COUNT, seed=0
    )
    assert sample().isfinite().all()
    print(f"Sampling 3 minutes of dance: {format_timing(sample)}")


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("This PyTorch finds no CUDA GPU.")
    print(torch.cuda.get_device_name())
    kernel_trials.check("cuda")
    report_layer_times()
    report_dance_time()


if __name__ == "__main__":
    main()
