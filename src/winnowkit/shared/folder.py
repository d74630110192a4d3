"""The files of a shared model, all of which only their owner can read."""

import os
import re
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from winnowkit.io.atomic import atomic_writer
from winnowkit.shared.locks import FileLock

_SNAPSHOT = re.compile(r"snapshot-(\d+)\.npz")
_REPLACEMENT = re.compile(r"replacement-(\w+)\.npz")
_TEMPORARY = re.compile(r"\.winnowkit-\w+\.tmp")


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.checkpoint = self.path / "checkpoint.npz"
        self.journal = self.path / "journal.db"
        self._writer_lock = self.path / "writer.lock"

    def pin(self) -> None:
        """Remember which folder this is. While a file is open, no new one can take its inode."""
        descriptor = os.open(self._writer_lock, os.O_RDONLY)
        self.unpin = weakref.finalize(self, os.close, descriptor)
        self._pinned = os.fstat(descriptor)

    def is_gone(self) -> bool:
        """Whether it has been removed or moved, even if there is a new one at its path."""
        try:
            return not os.path.samestat(self._pinned, os.stat(self._writer_lock))
        except OSError as error:
            return isinstance(error, FileNotFoundError)

    def leader_lock(self) -> FileLock:
        return FileLock(self.path / "leader.lock")

    def writer_lock(self) -> FileLock:
        """Any process but the leader holds it to write a file, which `sweep` then leaves alone."""
        return FileLock(self._writer_lock)

    def replacement(self, token: str) -> Path:
        """The model that the journal's entry with this token swaps in."""
        return self.path / f"replacement-{token}.npz"

    def newest_snapshot(self) -> Path | None:
        numbers = self._snapshot_numbers()
        return self._snapshot(max(numbers)) if numbers else None

    @contextmanager
    def publishing(self) -> Iterator[BinaryIO]:
        """A file that becomes the newest snapshot. It has a new name, since others are mapped.

        It is not synced: it can be made again, and is often gone before it would reach the disk.
        """
        number = max(self._snapshot_numbers(), default=0) + 1
        temporary = self.path / f".winnowkit-{os.urandom(8).hex()}.tmp"
        try:
            with open(temporary, "xb", opener=private_opener) as file:
                yield file
            os.replace(temporary, self._snapshot(number))
        finally:
            remove(temporary)
        self.remove_snapshots(but=number)

    def remove_snapshots(self, but: int | None = None) -> None:
        for number in self._snapshot_numbers():
            if number != but:
                remove(self._snapshot(number))

    def sweep(self, is_needed: Callable[[str], bool]) -> None:
        """Remove what killed processes left, and used replacements. Only the leader may call it."""
        lock = self.writer_lock()
        if not lock.try_acquire():
            return
        try:
            for name in os.listdir(self.path):
                replacement = _REPLACEMENT.fullmatch(name)
                if _TEMPORARY.fullmatch(name) or (replacement and not is_needed(replacement[1])):
                    remove(self.path / name)
        finally:
            lock.release()

    def _snapshot(self, number: int) -> Path:
        return self.path / f"snapshot-{number}.npz"

    def _snapshot_numbers(self) -> list[int]:
        return [int(found[1]) for found in map(_SNAPSHOT.fullmatch, os.listdir(self.path)) if found]


def private_opener(path: str | Path, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def private_writer(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, durably."""
    with atomic_writer(path) as file:
        with suppress(OSError):  # some mounts have no permissions to change
            os.chmod(file.name, 0o600)
        yield file


def remove(path: Path) -> None:
    """Windows cannot remove a file that is mapped. A later call will."""
    with suppress(FileNotFoundError, PermissionError):
        path.unlink()
