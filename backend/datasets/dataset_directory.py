"""Finds the files of an unpacked data set by name, at any depth."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..audio.segments import AUDIO_SUFFIXES
from .file_io import read_text_file


def _walk_files(directory: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield the files under `directory` that are not hidden, following symbolic links.

    `ancestors` holds the resolved directories being walked. A link to one of them is a cycle.
    """
    resolved = directory.resolve()
    if resolved in ancestors or not os.access(directory, os.R_OK | os.X_OK):
        return
    for path in directory.iterdir():
        if path.is_dir():
            yield from _walk_files(path, ancestors | {resolved})
        elif path.is_file() and not path.name.startswith("."):
            yield path


class DatasetDirectory:
    """An index of the files under `root`. File names are matched in any letter case."""

    def __init__(self, root: Path) -> None:
        self._paths_by_name: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(_walk_files(root)):
            self._paths_by_name[path.name.lower()].append(path)

    def list_files(self, suffix: str, parent: str = "") -> list[Path]:
        """Return the files that end in `suffix`, and are in a directory named `parent` if given.

        A file that links make reachable by several paths is listed once.
        """
        unique_paths: dict[tuple[str, Path], Path] = {}
        for name, paths in self._paths_by_name.items():
            for path in paths:
                if name.endswith(suffix) and parent in ("", path.parent.name):
                    unique_paths.setdefault((name, path.resolve()), path)
        return list(unique_paths.values())

    def find_file(self, *names: str, parent: str = "") -> Path | None:
        """Return the first file with one of `names` whose directory's path ends in `parent`."""
        for name in names:
            for path in self._paths_by_name.get(name.lower(), []):
                if path.parent.as_posix().endswith(parent):
                    return path
        return None

    def find_audio(self, *stems: str) -> Path | None:
        """Return the first audio file with one of `stems`."""
        return self.find_file(*(stem + suffix for stem in stems for suffix in AUDIO_SUFFIXES))

    def read_name_lists(self, *file_names: str) -> set[str]:
        """Return the whitespace-separated names in those of the files that exist."""
        names: set[str] = set()
        for file_name in file_names:
            if path := self.find_file(file_name):
                names.update(read_text_file(path).split())
        return names
