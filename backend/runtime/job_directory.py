"""The temporary files through which Blender and a backend process communicate about one job."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class JobDirectory:
    path: Path

    @classmethod
    def create(cls, parent: Path | None = None) -> "JobDirectory":
        directory = cls(Path(tempfile.mkdtemp(prefix="mambo-", dir=parent)))
        directory._active_marker_path.touch()
        return directory

    @property
    def request_path(self) -> Path:
        return self.path / "request.bin"

    @property
    def events_path(self) -> Path:
        return self.path / "events.jsonl"

    @property
    def result_path(self) -> Path:
        return self.path / "result.bin"

    @property
    def _active_marker_path(self) -> Path:
        """No process keeps this file open, so Windows can always delete it."""
        return self.path / "active"

    @property
    def is_cancelled(self) -> bool:
        return not self._active_marker_path.exists()

    def remove(self) -> None:
        """Cancels the job, if it is still running."""
        shutil.rmtree(self.path, ignore_errors=True)
