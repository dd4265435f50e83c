"""The worker's Python environments in the data directory.

Each installation gets a new directory and writes its receipt last, so a failed or cancelled one is
never used and never harms another. A process holds a lease on its environment, which prevents its
removal.
"""

import json
import os
import secrets
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

from ..files import write_atomically
from .data_directory import get_data_directory
from .disk_usage import format_size
from .file_locks import lock_shared, try_lock_exclusive
from .lock import compute_lock_fingerprint, create_install_plan
from .platforms import LINUX_X86, find_platform

NAME_BYTES = 4  # a name is twice as many hexadecimal digits


@dataclass(frozen=True, kw_only=True)
class Receipt:
    lock_fingerprint: str
    platform: str | None
    gpu: bool
    base_directory: str  # of the interpreter that the environment runs on
    install_time: float


@dataclass(frozen=True)
class Environment:
    path: Path

    @classmethod
    def allocate(cls) -> "Environment":
        return cls(get_data_directory().environments / secrets.token_hex(NAME_BYTES))

    @property
    def python(self) -> Path:
        return self.path / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def receipt_path(self) -> Path:
        return self.path / "receipt.json"

    @property
    def lease_path(self) -> Path:
        return self.path / "mambo.lease"

    @property
    def has_gpu_build(self) -> bool:
        receipt = self.read_receipt()
        return receipt is not None and receipt.gpu

    def read_receipt(self) -> Receipt | None:
        """None unless the environment is complete, current and able to start."""
        try:
            receipt = Receipt(**json.loads(self.receipt_path.read_text("utf-8")))
        except (OSError, ValueError, TypeError):
            return None
        is_usable = (
            receipt.lock_fingerprint == compute_lock_fingerprint()
            and receipt.platform == find_platform()
            and self.python.exists()
            and Path(receipt.base_directory).exists()
        )
        return receipt if is_usable else None

    def write_receipt(self, gpu: bool) -> None:
        config_lines = (self.path / "pyvenv.cfg").read_text("utf-8").splitlines()
        config = dict(line.split(" = ", 1) for line in config_lines if " = " in line)
        receipt = Receipt(
            lock_fingerprint=compute_lock_fingerprint(),
            platform=find_platform(),
            gpu=gpu,
            base_directory=config["home"],
            install_time=time.time(),
        )
        self.lease_path.touch()
        with write_atomically(self.receipt_path) as temporary_path:
            temporary_path.write_text(json.dumps(asdict(receipt)), "utf-8")

    def remove(self) -> bool:
        """Returns False, and changes nothing, if a process holds a lease."""
        try:
            with suppress(FileNotFoundError):
                with self.lease_path.open("r+b") as lease:
                    if not try_lock_exclusive(lease):
                        return False
                self.lease_path.unlink()
            self.receipt_path.unlink(missing_ok=True)
        except PermissionError:  # on Windows, the file is open
            return False
        shutil.rmtree(self.path, ignore_errors=True)
        return True


def list_environments() -> list[Environment]:
    """Includes those that are incomplete or outdated."""
    pattern = "[0-9a-f]" * (2 * NAME_BYTES)
    return [Environment(path) for path in get_data_directory().environments.glob(pattern)]


def find_environment() -> Environment | None:
    """The newest usable environment."""
    install_times = {
        environment: receipt.install_time
        for environment in list_environments()
        if (receipt := environment.read_receipt())
    }
    return max(install_times, key=install_times.__getitem__, default=None)


def lease_own_environment() -> IO[bytes] | None:
    """The lease lasts while the returned file is open. None on any other interpreter."""
    try:
        lease = Environment(Path(sys.prefix)).lease_path.open("rb")
    except FileNotFoundError:
        return None
    with suppress(OSError):  # some network file systems have no locks
        lock_shared(lease)
    return lease


def get_download_size(gpu: bool = False) -> str:
    """Everything that a first Set Up downloads, such as "520 MB"."""
    return format_size(create_install_plan(find_platform() or LINUX_X86, gpu).download_bytes)
