"""Pretrained models, which are downloaded from Hugging Face or read from a directory."""

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from ..errors import MamboError

# The commits that the shipped models were trained and tested with. Other names follow `main`.
PINNED_REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}


def fetch_pretrained_model(name: str, files: Sequence[str], description: str, online: bool) -> Path:
    """The directory that holds `files` of the model `name`. A cached model needs no network."""
    cache_directory = os.environ.get("MAMBO_ENCODERS") or constants.HF_HUB_CACHE

    def fetch_snapshot(local_files_only: bool) -> Path:
        return Path(
            snapshot_download(
                name,
                revision=PINNED_REVISIONS.get(name),
                allow_patterns=list(files),
                local_files_only=local_files_only,
                cache_dir=cache_directory,
            )
        )

    with suppress(LocalEntryNotFoundError):
        directory = fetch_snapshot(local_files_only=True)
        if not _find_missing_files(directory, files):
            return directory
    if not online:
        raise MamboError(
            f"The {description} {name} has to be downloaded once. Turn on Allow Online Access in "
            "the preferences, or name a directory that holds it."
        )
    try:
        directory = fetch_snapshot(local_files_only=False)
    except Exception as error:  # the client raises the errors of several transports
        cause = _describe_download_error(error, cache_directory)
        raise MamboError(f"The {description} {name} could not be downloaded: {cause}") from error
    check_model_directory(directory, files, description)
    return directory


def _describe_download_error(error: BaseException, cache_directory: str) -> str:
    """The client wraps a network error in a cache miss, which hides the cause."""
    if isinstance(error, LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return f"the disk that holds {cache_directory} is full."
    detail = " ".join(str(error).split()).rstrip(".")
    return f"{type(error).__name__} with {constants.ENDPOINT}: {detail}."


def check_model_directory(directory: Path, files: Sequence[str], description: str) -> None:
    if missing_files := _find_missing_files(directory, files):
        raise MamboError(
            f"The {description}'s directory {directory} has no {', '.join(missing_files)}."
        )


def _find_missing_files(directory: Path, files: Sequence[str]) -> list[str]:
    return [file for file in files if not (directory / file).is_file()]
