"""File locks that the operating system releases when their process exits, however it exits."""

import sys
from typing import IO

if sys.platform == "win32":
    import msvcrt

    def try_lock_exclusive(file: IO[bytes]) -> bool:
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def lock_shared(file: IO[bytes]) -> None:
        """Windows has no shared lock, but it refuses to delete a file that is open."""

else:
    import fcntl

    def try_lock_exclusive(file: IO[bytes]) -> bool:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def lock_shared(file: IO[bytes]) -> None:
        fcntl.flock(file, fcntl.LOCK_SH)
