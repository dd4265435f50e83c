"""Training hyperparameters, and the schedules that they define."""

from dataclasses import dataclass, replace
from typing import Literal

# A trained model is fine-tuned with gentler settings when the clips have fewer frames than this.
FINE_TUNING_MAX_FRAMES = 100_000
FINE_TUNING_BATCH_DIVISOR = 4
FINE_TUNING_RATE_DIVISOR = 3

WARMUP_STEP_COUNT = 40
DECAY_FRACTION = 0.65  # the final part of a Muon run, over which the learning rate falls to 0

OptimizerName = Literal["adamw", "muon"]


@dataclass(frozen=True, kw_only=True)
class Stage:
    """The batch shape for part of a run. Stages with the same `end_fraction` alternate."""

    end_fraction: float  # of the run
    frame_count: int  # per example
    batch_size: int


@dataclass(frozen=True, kw_only=True)
class Recipe:
    optimizer: OptimizerName  # AdamW has a constant learning rate, and Muon a decaying one
    learning_rate: float
    epochs: float  # the length of a run that has no time limit
    stages: tuple[Stage, ...]
    gpu_batch_multiplier: int = 1

    def adapt_for_fine_tuning(self) -> "Recipe":
        """Smaller batches give more steps a minute, and a lower rate limits forgetting."""
        stages = tuple(
            replace(stage, batch_size=max(stage.batch_size // FINE_TUNING_BATCH_DIVISOR, 1))
            for stage in self.stages
        )
        learning_rate = self.learning_rate / FINE_TUNING_RATE_DIVISOR
        return replace(self, learning_rate=learning_rate, stages=stages, gpu_batch_multiplier=1)

    def get_stage(self, fraction: float, step: int) -> Stage:
        """Return the stage of `step`, when `fraction` of the run is complete."""
        ends = [stage.end_fraction for stage in self.stages if fraction < stage.end_fraction]
        active = [stage for stage in self.stages if stage.end_fraction == min(ends, default=1)]
        return active[step % len(active)]

    def compute_learning_rate(self, fraction: float, step: int) -> float:
        """Return the learning rate of `step`, when `fraction` of the run is complete."""
        learning_rate = self.learning_rate * min(1.0, (step + 1) / WARMUP_STEP_COUNT)
        if self.optimizer == "muon":
            learning_rate *= min(1.0, (1 - fraction) / DECAY_FRACTION)
        return learning_rate
