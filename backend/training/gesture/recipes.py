"""Training recipes for MambaGesture, by the config's `recipe`."""

from ..recipe import Recipe, Stage

RECIPES = {
    "paper": Recipe(
        optimizer="adamw",
        learning_rate=3e-5,
        epochs=2000,  # about 40,000 steps on the paper's 21 hours of data
        stages=(Stage(end_fraction=1, frame_count=300, batch_size=400),),
    ),
    "shipped": Recipe(
        optimizer="muon",
        learning_rate=3e-3,
        epochs=2000,
        stages=(
            Stage(end_fraction=0.7, frame_count=160, batch_size=48),
            Stage(end_fraction=1, frame_count=256, batch_size=32),
            Stage(end_fraction=1, frame_count=1024, batch_size=8),
        ),
        gpu_batch_multiplier=3,
    ),
}
