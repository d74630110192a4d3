"""What a journal does: it puts every worker's entries in one order, and keeps them until learned.

An entry is one line: a random token, and then an encoded example or `REPLACE`.
"""

import os
import threading
from pathlib import Path
from typing import Any, ClassVar

from winnowkit.shared import checkpoints
from winnowkit.shared.checkpoints import Progress
from winnowkit.shared.folder import Folder, private_writer

REPLACE = b"replace"
TOKEN_LENGTH = 16
BATCH_ENTRIES, BATCH_BYTES = 2048, 1 << 22
"""About the most that one read brings."""


class LostPlaceError(OSError):
    """The journal does not have the entry that the reader stopped at."""


def new_token() -> str:
    return os.urandom(TOKEN_LENGTH // 2).hex()


class Journal:
    """Any thread may call it. If the storage fails, a call raises OSError."""

    kind: ClassVar[str]
    identity: str

    def __init__(self, folder: Folder, max_backlog: int) -> None:
        self.folder, self.max_backlog = folder, max_backlog
        self.lock = threading.RLock()
        """Keeps other threads from connecting."""

    def open(self, learner: Any) -> None:
        """Leave the folder with a checkpoint of this journal, made of `learner` if need be."""
        self.folder.path.mkdir(0o700, parents=True, exist_ok=True)
        with self.folder.writer_lock():
            if not self.folder.checkpoint.exists():
                self._make_checkpoint(learner)
            self.identity = checkpoints.progress_in(self.folder.checkpoint).identity
            if (kind := self.identity.partition(":")[0]) != self.kind:
                raise ValueError(
                    f"the model in {str(self.folder.path)!r} keeps its journal in {kind}, not "
                    f"{self.kind}: to move it, start a new folder from its checkpoint"
                )
            self._join()

    def append(self, token: str, data: bytes, replacement: Path | None = None) -> int:
        """Add an entry that no process's death can lose, and return its position."""
        size = TOKEN_LENGTH + len(data)
        if replacement is not None:  # a model of any size must leave room for feedback
            size += min(replacement.stat().st_size, self.max_backlog // 4)
        position = self._append(token, data, size, replacement)
        if position is None:
            raise OSError(
                f"the journal is full: it holds max_backlog={self.max_backlog:,} bytes. Feedback "
                "is coming faster than it is learned, or checkpoints cannot be written"
            )
        return position

    def read(self, progress: Progress) -> list[tuple[str, bytes]]:
        """The tokens and data of the next few entries."""
        if self.end() == (progress.position, progress.token):
            return []
        token, *lines = self._read(progress.position).split(b"\n")
        if token != progress.token.encode():
            raise LostPlaceError(f"the journal does not go on from entry {progress.position:,}")
        return [(line[:TOKEN_LENGTH].decode("latin-1"), line[TOKEN_LENGTH:]) for line in lines]

    def _write_first_checkpoint(self, path: Path, learner: Any) -> None:
        if learner is None:
            raise ValueError(f"{str(self.folder.path)!r} holds no model yet, so it needs a learner")
        checkpoints.check_can_share(learner)
        progress = Progress(f"{self.kind}:{new_token()}", 0, new_token(), 0)
        with private_writer(path) as file:
            checkpoints.write(file, learner, progress)

    # Each kind of journal has its own of these.

    def end(self) -> tuple[int, str]:
        """The position and token of the last entry."""
        raise NotImplementedError

    def rejoin(self) -> None:
        """After `LostPlaceError`, make the folder's checkpoint one that it goes on from."""
        raise NotImplementedError

    def trim(self, progress: Progress) -> None:
        """Drop what it can, now that the folder's checkpoint has this progress."""
        raise NotImplementedError

    def fetch_replacement(self, token: str) -> None:
        """Put an entry's model in the folder, if it is not there."""

    def needs_replacement(self, token: str) -> bool:
        """Whether the folder has the only copy of a model that an entry may yet swap in."""
        return False

    def flush(self) -> None:
        """Make the entries so far survive a power cut."""

    def tidy(self) -> None:
        """Every worker's thread calls it now and then."""

    def disconnect(self) -> None:
        """The next call connects again. The caller holds `lock`."""
        raise NotImplementedError

    def _make_checkpoint(self, learner: Any) -> None:
        raise NotImplementedError

    def _join(self) -> None:
        """Begin at the folder's checkpoint if the journal is new. Refuse another model's."""
        raise NotImplementedError

    def _append(self, token: str, data: bytes, size: int, replacement: Path | None) -> int | None:
        """None if the journal is full."""
        raise NotImplementedError

    def _read(self, position: int) -> bytes:
        """The token at this position, and then a line for each later entry; or else nothing."""
        raise NotImplementedError
