"""The options of Generate Timeline."""

from dataclasses import dataclass

from ..options import MAX_SEED, Options, declare_model_option, declare_option


@dataclass(frozen=True, kw_only=True)
class TimelineOptions(Options):
    seed: int = declare_option(0, "Seed", "Added to each block's seed", limits=(0, MAX_SEED))
    dance_model: str = declare_model_option("Dance Model", "The model of the dance blocks")
    text_model: str = declare_model_option("Text Model", "The model of prompts, joins and idles")
    gesture_model: str = declare_model_option("Gesture Model", "The model of the dialogue blocks")
