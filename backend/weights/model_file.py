"""A model file's metadata, read without torch so that Blender can list its styles."""

import json
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import MamboError

FORMAT_VERSION = 1
MAX_HEADER_BYTES = 16_000_000
HEADER_LENGTH_BYTES = 8  # a safetensors file starts with its header's length, little-endian


@dataclass(frozen=True)
class ModelInfo:
    """The metadata of a model file, which stores these field names."""

    task: str
    config: dict[str, Any]
    skeleton: dict[str, Any]
    styles: list[str]  # or a gesture model's speakers
    card: dict[str, Any]
    # Weight sets frozen before fine-tuning. Each has its `config`, the `styles` that it was trained
    # with, and the styles that it `serves` in this file.
    kept: list[dict[str, Any]] = field(default_factory=list)

    def resolve_weights(self, style: str) -> tuple[str, "ModelInfo"]:
        """The tensor name prefix and the metadata of the weight set that serves `style`."""
        for index, weight_set in enumerate(self.kept):
            if self.styles[self.get_style_index(style)] in weight_set["serves"]:
                info = replace(self, config=weight_set["config"], styles=weight_set["styles"])
                return f"kept{index}.", info
        return "", self

    def to_metadata(self) -> dict[str, str]:
        """The `__metadata__` entry of the safetensors header."""
        return {"mambo": json.dumps({"format": FORMAT_VERSION, **asdict(self)})}

    def get_style_index(self, style: str) -> int:
        """Letter case and word separators are ignored. An empty name means the first style."""
        if not style.strip():
            return 0
        if name := match_style_name(style, self.styles):
            return self.styles.index(name)
        kind = "speaker" if self.task == "gesture" else "style"
        raise MamboError(f"There is no {kind} {style!r}. Choose from {', '.join(self.styles)}.")


def match_style_name(style: str, names: list[str]) -> str | None:
    """The one of `names` that differs from `style` only in case, or else in word separators."""
    for normalize in (str.casefold, _normalize_style_name):
        for name in names:
            if normalize(name) == normalize(style.strip()):
                return name
    return None


def _normalize_style_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())


def get_shipped_model_path(task: str) -> Path:
    """The model file that the package includes for `task`."""
    return Path(__file__).parent / f"{task}.safetensors"


def read_model_info(path: Path, task: str | None) -> ModelInfo:
    """Reads only the header of `path`.

    Raises MamboError if the file is damaged, or if `task` is given and differs from the file's.
    """
    try:
        with path.open("rb") as file:
            header_size = int.from_bytes(file.read(HEADER_LENGTH_BYTES), "little")
            header_size = min(header_size, MAX_HEADER_BYTES)
            header = json.loads(file.read(header_size))
        fields = json.loads(header.pop("__metadata__")["mambo"])
        if fields.pop("format") > FORMAT_VERSION:
            raise MamboError(f"{path.name} was made by a newer Mambo. Update Mambo to use it.")
        info = ModelInfo(**fields)
        if info.task != "text" and not (info.styles and all(name.strip() for name in info.styles)):
            raise ValueError("`styles` is empty or contains a blank name")
        data_size = max(tensor["data_offsets"][1] for tensor in header.values())
    except OSError as error:
        raise MamboError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise MamboError(f"{path.name} is not a Mambo model, or is damaged.") from error
    if path.stat().st_size < HEADER_LENGTH_BYTES + header_size + data_size:
        raise MamboError(f"The model {path.name} is truncated. Copy or download it again.")
    if task and info.task != task:
        raise MamboError(f"{path.name} is a {info.task} model, and this needs a {task} model.")
    return info
