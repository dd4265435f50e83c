"""Training recipes for ChoreoMamba, by the config's `listens_to` unless it `is_choreographed`."""

from dataclasses import replace

from ..recipe import Recipe, Stage

RECIPES = {
    "audio": Recipe(
        optimizer="adamw",
        learning_rate=1e-3,
        epochs=15,
        stages=(
            Stage(end_fraction=2 / 3, frame_count=1800, batch_size=8),
            Stage(end_fraction=1, frame_count=4500, batch_size=8),
        ),
    ),
    "rhythm": Recipe(
        optimizer="muon",
        learning_rate=3e-3,
        epochs=150,
        stages=(
            Stage(end_fraction=0.4, frame_count=256, batch_size=40),
            Stage(end_fraction=0.75, frame_count=512, batch_size=24),
            Stage(end_fraction=1, frame_count=1536, batch_size=10),
        ),
        gpu_batch_multiplier=3,
    ),
}
# Lengths alternate to the end, because short takes and redone ranges matter as much as songs.
RECIPES["choreography"] = replace(
    RECIPES["rhythm"],
    stages=(
        Stage(end_fraction=0.4, frame_count=256, batch_size=40),
        Stage(end_fraction=1, frame_count=256, batch_size=40),
        Stage(end_fraction=1, frame_count=512, batch_size=24),
        Stage(end_fraction=1, frame_count=128, batch_size=72),
        Stage(end_fraction=1, frame_count=1280, batch_size=10),
    ),
)
