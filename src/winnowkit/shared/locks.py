"""A lock between processes, which the operating system frees when its holder dies."""

import os
import sys
import time
from pathlib import Path

from winnowkit._core import no_fork

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


_SECONDS_BETWEEN_TRIES = 0.005
_held: dict["FileLock", int] = {}


class FileLock:
    """Two of these on one path exclude each other, even in one process."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def try_acquire(self) -> bool:
        with no_fork:
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                _lock(descriptor)
            except OSError as error:
                os.close(descriptor)
                if isinstance(error, BlockingIOError | PermissionError):
                    return False
                raise
            _held[self] = descriptor
            return True

    def release(self) -> None:
        with no_fork:
            if (descriptor := _held.pop(self, None)) is not None:
                _unlock(descriptor)
                os.close(descriptor)

    def __enter__(self) -> None:
        while not self.try_acquire():
            time.sleep(_SECONDS_BETWEEN_TRIES)

    def __exit__(self, *exception: object) -> None:
        self.release()


def _disown_locks() -> None:
    """A child's copies of the descriptors would keep the locks alive after its parent died."""
    while _held:
        os.close(_held.popitem()[1])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_locks)
