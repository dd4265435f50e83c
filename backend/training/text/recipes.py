"""Training recipes for SFM, by the config's `recipe`."""

from ...text.config import MAX_ACTION_WINDOW_FRAMES, MAX_WINDOW_FRAMES
from ..recipe import Recipe, Stage

FRAME_COUNTS = (
    128,
    64,
    96,
    128,
    MAX_WINDOW_FRAMES,
    48,
    160,
)  # successive steps cycle through these

ACTION_FRAME_COUNTS = (96, 144, 72, 120, MAX_ACTION_WINDOW_FRAMES, 60, 180)

RECIPES = {
    "actions": Recipe(
        optimizer="muon",
        learning_rate=3e-3,
        epochs=500,
        # Early training gains more from steps than from frames.
        stages=tuple(
            Stage(end_fraction=end, frame_count=count, batch_size=frames // count * 2)
            for end, frames in ((0.2, 2400), (1, 4320))
            for count in ACTION_FRAME_COUNTS
        ),
        gpu_batch_multiplier=3,
    ),
    "paper": Recipe(
        optimizer="adamw",
        learning_rate=1e-4,
        epochs=500,  # about 200,000 steps on HumanML3D and its mirror image
        stages=tuple(
            Stage(end_fraction=1, frame_count=count, batch_size=64) for count in FRAME_COUNTS
        ),
    ),
    "shipped": Recipe(
        optimizer="muon",
        learning_rate=3e-3,
        epochs=150,
        # An even batch size that gives about 8,192 frames a step.
        stages=tuple(
            Stage(end_fraction=1, frame_count=count, batch_size=4096 // count * 2)
            for count in FRAME_COUNTS
        ),
        gpu_batch_multiplier=3,
    ),
}
