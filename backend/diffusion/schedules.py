"""Noise schedules: (step_count,) ascending sigmas, the ratio of noise to signal at each step."""

import math

import torch
from torch import Tensor

# DDPM's betas, multiplied by its 1,000 steps.
MIN_BETA = 0.1
MAX_BETA = 20.0
COSINE_NOISE_SCALE = 3
# The cosine schedule's time range, short of 0 and 1, where sigma is zero and infinite.
MIN_COSINE_TIME = 0.015
MAX_COSINE_TIME = 0.98
LOG_UNIFORM_SIGMAS = (0.2, 200)


def create_linear_schedule(step_count: int) -> Tensor:
    """DDPM's linear betas (Ho et al. 2020), scaled so that any `step_count` ends in pure noise."""
    betas = torch.linspace(MIN_BETA, MAX_BETA, step_count, dtype=torch.float64) / step_count
    return (1 / (1 - betas).cumprod(0) - 1).sqrt().float()


def create_shifted_cosine_schedule(step_count: int) -> Tensor:
    """The cosine schedule, shifted towards more noise (Hoogeboom et al. 2023).

    Adjacent frames and joints are strongly correlated, so high sigmas decide a take's content.
    """
    times = torch.linspace(MIN_COSINE_TIME, MAX_COSINE_TIME, step_count)
    return COSINE_NOISE_SCALE * torch.tan(times * math.pi / 2)


def create_log_uniform_schedule(step_count: int) -> Tensor:
    """Equal time for each octave of noise.

    A whole take's content is decided above a sigma of about 15, which the cosine schedule reaches
    in only an eighth of its steps.
    """
    low, high = map(math.log10, LOG_UNIFORM_SIGMAS)
    return torch.logspace(low, high, step_count)


# Model files store these keys.
SCHEDULES = {
    "linear": create_linear_schedule,
    "shifted_cosine": create_shifted_cosine_schedule,
    "log_uniform": create_log_uniform_schedule,
}
