"""Weights that a fine-tuned model file retains for the styles or speakers that it did not train.

A network that is fine-tuned on one style forgets the others, so those keep their earlier weights.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from ..weights.model_file import read_model_info

KEY_PREFIX = "kept"  # stored: the tensors of set n are named kept<n>.<name>


@dataclass(frozen=True, kw_only=True)
class FrozenWeights:
    descriptions: list[dict[str, Any]] = field(default_factory=list)  # stored as `ModelInfo.kept`
    tensors: dict[str, Tensor] = field(default_factory=dict)


def load_frozen_weights(path: Path, trained_styles: list[str]) -> FrozenWeights:
    """Collect, from the model at `path`, the weights of every style not in `trained_styles`."""
    info = read_model_info(path, None)
    stored_tensors = load_file(path)
    trained_names = {style.casefold() for style in trained_styles}
    frozen_styles = [style for style in info.styles if style.casefold() not in trained_names]
    infos_by_prefix = dict(map(info.resolve_weights, frozen_styles))
    descriptions, tensors = [], {}
    for index, (prefix, set_info) in enumerate(infos_by_prefix.items()):
        served = [style for style in frozen_styles if info.resolve_weights(style)[0] == prefix]
        descriptions.append(
            {"config": set_info.config, "styles": set_info.styles, "serves": served}
        )
        for key, tensor in stored_tensors.items():
            name = key.removeprefix(prefix)
            if key.startswith(prefix) and not name.startswith(KEY_PREFIX):
                tensors[f"{KEY_PREFIX}{index}.{name}"] = tensor
    return FrozenWeights(descriptions=descriptions, tensors=tensors)
