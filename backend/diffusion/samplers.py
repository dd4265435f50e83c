"""Samplers over x = clean + sigma * noise. `denoise(x, step)` estimates the clean signal.

`sigmas` is in descending order, and `step` is an index into it.
"""

import math
from collections.abc import Callable

from torch import Tensor

Denoiser = Callable[[Tensor, int], Tensor]
NoiseSampler = Callable[[], Tensor]  # standard normal, in the shape of the result


def sample_ddpm(denoise: Denoiser, sample_noise: NoiseSampler, sigmas: list[float]) -> Tensor:
    """Ancestral sampling (Ho et al. 2020)."""
    x = sample_noise() * math.hypot(1, sigmas[0])
    for step, (sigma, next_sigma) in enumerate(zip(sigmas, [*sigmas[1:], 0.0], strict=True)):
        variance_ratio = (next_sigma / sigma) ** 2
        posterior_mean = denoise(x, step).lerp(x, variance_ratio)
        x = posterior_mean + next_sigma * math.sqrt(1 - variance_ratio) * sample_noise()
    return x


def sample_dpmpp_2m(denoise: Denoiser, sample_noise: NoiseSampler, sigmas: list[float]) -> Tensor:
    """DPM-Solver++(2M) (Lu et al. 2022). Its first step is of first order."""
    x = sample_noise() * math.hypot(1, sigmas[0])
    denoised = previous_denoised = denoise(x, 0)
    for step in range(1, len(sigmas)):
        sigma_ratio = sigmas[step] / sigmas[step - 1]
        extrapolated = denoised
        if step > 1:
            step_ratio = math.log(sigma_ratio) / math.log(sigmas[step - 1] / sigmas[step - 2])
            extrapolated = denoised + step_ratio / 2 * (denoised - previous_denoised)
        x = extrapolated.lerp(x, sigma_ratio)
        previous_denoised = denoised
        denoised = denoise(x, step)
    return denoised


# Model files store these keys.
SAMPLERS = {"ddpm": sample_ddpm, "dpm_solver": sample_dpmpp_2m}
