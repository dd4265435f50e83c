"""Brings in what Mambo 0.1 kept in the extension's user directory, one for each Blender version."""

import filecmp
import hashlib
import json
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from ..files import get_file_version, write_atomically
from .data_directory import get_data_directory

RECORD_NAME_LENGTH = 32


def migrate_models(legacy_directory: Path) -> None:
    """Copies each taught model once. An older Mambo may still use the original."""
    models_directory = get_data_directory().models
    for source in sorted(legacy_directory.glob("models/*.safetensors")):
        record_path = _get_record_path(source)
        version = list(get_file_version(source))
        if record_path.exists() and json.loads(record_path.read_text())["version"] == version:
            continue
        record_path.parent.mkdir(parents=True, exist_ok=True)
        target = _choose_target_path(source, models_directory)
        if not target.exists():
            with write_atomically(target) as temporary_path:
                shutil.copy2(source, temporary_path)  # the time decides which model is newest
        with write_atomically(record_path) as temporary_path:
            temporary_path.write_text(json.dumps({"name": target.name, "version": version}))


def resolve_migrated_model(path: Path) -> Path:
    """The copy of a model whose original path, as a .blend file stores it, no longer exists."""
    record_path = _get_record_path(path)
    if path.exists() or not record_path.exists():
        return path
    return get_data_directory().models / str(json.loads(record_path.read_text())["name"])


def migrate_encoders(legacy_directory: Path) -> None:
    """Moves the pretrained models, which saves downloading them again."""
    encoders_directory = get_data_directory().encoders
    for source in legacy_directory.glob("encoders/models--*"):
        target = encoders_directory / source.name
        if not target.exists():
            encoders_directory.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # another Blender moved it, or it will be downloaded
                shutil.move(source, target)


def remove_legacy_environments(legacy_directory: Path) -> None:
    """They are tied to one Blender's Python, and their packages were not locked."""
    for pattern in ("python3.*", "kernels", "encoders"):
        for path in legacy_directory.glob(pattern):
            shutil.rmtree(path, ignore_errors=True)


def _get_record_path(legacy_path: Path) -> Path:
    """The file that records which version of `legacy_path` was copied, and under what name."""
    digest = hashlib.sha256(bytes(legacy_path.resolve())).hexdigest()
    return get_data_directory().models / ".migrated" / digest[:RECORD_NAME_LENGTH]


def _choose_target_path(source: Path, directory: Path) -> Path:
    """A path in `directory` that is unused, or that already has the same content."""
    target = directory / source.name
    for number in count(2):
        if not target.exists() or filecmp.cmp(source, target, shallow=False):
            break
        target = directory / f"{source.stem} ({number}){source.suffix}"
    return target
