"""The GPU kernels, the choice of device and the fallback to the CPU."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from mambo.backend.audio.segments import AudioSegment
from mambo.backend.dance import pipeline as dance_pipeline
from mambo.backend.dance.request import DanceOptions
from mambo.backend.errors import MamboError
from mambo.backend.inference import devices
from mambo.backend.inference.generator import MotionGenerator
from mambo.backend.pipeline.request import GenerationRequest
from mambo.backend.reporting import collect_notes
from mambo.backend.ssm import layers, scan
from mambo.backend.ssm.reference import reference_scan

needs_triton = pytest.mark.skipif(
    sys.platform != "linux", reason="Triton is published for Linux only"
)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")


def run_kernel_trials(argument, **variables):
    return subprocess.check_output(
        [sys.executable, "-m", "support.kernel_trials", argument],
        cwd=Path(__file__).parents[1],
        env=os.environ | variables,
        text=True,
    )


@needs_triton
def test_kernels_match_the_reference_in_the_interpreter():
    assert run_kernel_trials("cpu", TRITON_INTERPRET="1").count("float32") == 2


@needs_triton
@pytest.mark.parametrize("architecture", ["80", "90"])
def test_kernels_compile(architecture):
    assert run_kernel_trials(architecture).split() == [
        "conv_kernel",
        "scan_backward_kernel",
        "scan_forward_kernel",
        "state_passing_kernel",
    ]


@needs_gpu
def test_kernels_match_the_reference_on_a_gpu():
    assert run_kernel_trials("cuda").count("bfloat16") == 5
    with collect_notes() as notes:
        assert devices.choose_device(None) == "cuda"
    assert notes == []


def test_generation_falls_back_to_the_cpu_when_gpu_memory_runs_out(song, monkeypatch):
    load_model = dance_pipeline.load_model
    requested_devices = []

    def load_model_without_gpu_memory(model_type, options, device):
        requested_devices.append(device)
        if device == "cuda":
            raise torch.OutOfMemoryError
        return load_model(model_type, options, device)

    monkeypatch.setattr(devices, "choose_device", lambda _: "cuda")
    monkeypatch.setattr(dance_pipeline, "load_model", load_model_without_gpu_memory)
    request = GenerationRequest(options=DanceOptions(), audio=(AudioSegment(str(song)),))
    take = MotionGenerator().generate(request)
    assert requested_devices == ["cuda", "cpu"]
    assert len(take.poses.pelvis) == 240
    assert take.notes == ("The GPU ran out of memory, so the CPU was used.",)


@pytest.mark.parametrize("gain, expected_device", [(1, "cuda"), (1.01, "cpu")])
def test_gpu_is_used_only_if_its_kernels_match_the_reference(monkeypatch, gain, expected_device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.Tensor, "cuda", lambda tensor: gain * tensor)
    monkeypatch.setattr(devices, "check_gpu_kernels", devices.check_gpu_kernels.__wrapped__)
    with collect_notes() as notes:
        assert devices.choose_device(None) == expected_device
    if expected_device == "cpu":
        (note,) = notes
        assert "wrong answer" in note
    else:
        assert notes == []


def test_requesting_an_absent_gpu_is_rejected(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(MamboError, match="no CUDA GPU"):
        devices.choose_device("cuda")


def test_mamba_ssm_backend_matches_the_default_backend(monkeypatch):
    def fake_selective_scan(u, delta, A, B, C, D, delta_bias, delta_softplus):
        assert delta_softplus
        assert all(tensor.is_contiguous() for tensor in (u, delta, B, C))
        return reference_scan(u, delta, A, B, C, D, delta_bias)

    interface = SimpleNamespace(selective_scan_fn=fake_selective_scan)
    monkeypatch.setitem(sys.modules, "mamba_ssm.ops.selective_scan_interface", interface)
    layer = layers.BidirectionalMamba(16, 4)
    x = torch.randn(2, 9, 16)
    expected = layer(x)
    backend = import_module("mambo.backend.ssm.mamba_ssm_backend")
    for module in (layers, scan):
        monkeypatch.setattr(module, "get_backend", lambda _: backend)
    torch.testing.assert_close(layer(x), expected, atol=1e-4, rtol=1e-3)
