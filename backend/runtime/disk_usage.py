"""Sizes of directories, and free space."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

MEGABYTE = 10**6
GIGABYTE = 10**9


def measure_directory(path: Path | str) -> int:
    """The bytes of all files under `path`, which may be missing or changing."""
    total = 0
    with suppress(OSError), os.scandir(path) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                total += measure_directory(entry.path)
            else:
                total += entry.stat(follow_symlinks=False).st_size
    return total


def get_free_bytes(path: Path) -> int:
    """The free space of the disk that holds `path`, which need not exist."""
    existing_path = next(p for p in (path, *path.absolute().parents) if p.exists())
    return shutil.disk_usage(existing_path).free


def format_size(byte_count: int) -> str:
    if byte_count >= GIGABYTE:
        return f"{byte_count / GIGABYTE:.1f} GB"
    return f"{byte_count / MEGABYTE:.0f} MB"
