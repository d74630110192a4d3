"""The one process in a folder that learns: from the journal, into snapshots and checkpoints."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from winnowkit.shared import checkpoints, encoding
from winnowkit.shared.checkpoints import Progress
from winnowkit.shared.folder import private_writer
from winnowkit.shared.journal import (
    BATCH_BYTES,
    BATCH_ENTRIES,
    REPLACE,
    TOKEN_LENGTH,
    Journal,
    LostPlaceError,
)

_MOST_TRIES = 3


class Pace:
    """After each run of a task, a rest that is so many times as long as the run."""

    def __init__(self, least_seconds: float, factor: float) -> None:
        self._least_seconds, self._factor = least_seconds, factor
        self._due = 0.0

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    @contextmanager
    def run(self) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            end = time.monotonic()
            self._due = end + max(self._least_seconds, self._factor * (end - start))


class Leader:
    """Its process holds the folder's `leader_lock`. A method that raises can be called again."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._folder = journal, journal.folder
        self._publishing, self._saving = Pace(0.04, 2), Pace(1, 20)
        self._memory_errors: Counter[str] = Counter()  # by token, since the last checkpoint
        self._is_caught_up = False
        self.is_behind = False
        """Whether the last read was so large that there may be much more."""
        self._load()

    def _load(self) -> None:
        self._learner = None  # or there would be two in memory
        self._learner, self._progress = checkpoints.read(self._folder.checkpoint)
        self._saved, self._n_unsaved_bytes = self._progress, 0
        self._is_trimmed = False  # the last leader may have died before it could

    def learn(self) -> None:
        """Learn from the next few entries."""
        if self._learner is None:
            self._load()
        self._is_caught_up, self.is_behind = False, True
        try:
            entries = self._journal.read(self._progress)
            for token, data in entries:
                is_taken = self._take(token, data)
                identity, position, _, n_rejected = self._progress
                self._progress = Progress(identity, position + 1, token, n_rejected + 1 - is_taken)
                self._n_unsaved_bytes += TOKEN_LENGTH + len(data)
            self._is_caught_up = not entries
            n_bytes = sum(len(data) for _, data in entries)
            self.is_behind = len(entries) >= BATCH_ENTRIES or n_bytes > BATCH_BYTES // 2
        except LostPlaceError:
            self._save()  # if the journal is gone, it begins again with all that was learned
            self._journal.rejoin()
            self._load()

    def catch_up(self, position: int) -> None:
        while self._progress.position < position and not self._is_caught_up:
            self.learn()

    def _take(self, token: str, data: bytes) -> bool:
        """Whether the entry was learned, or its model swapped in."""
        if self._memory_errors[token] >= _MOST_TRIES:
            return False
        try:
            return self._replace(token) if data == REPLACE else self._learn_one(data)
        except (MemoryError, ImportError) as error:
            self._learner = None  # it may be half updated
            self._memory_errors[token] += isinstance(error, MemoryError)
            raise

    def _learn_one(self, data: bytes) -> bool:
        assert self._learner is not None
        try:
            self._learner.learn_one(*encoding.decode(data))
        except (MemoryError, ImportError):
            raise  # the fault is this process's, and may pass
        except Exception:
            return False
        return True

    def _replace(self, token: str) -> bool:
        self._journal.fetch_replacement(token)
        try:
            self._learner = checkpoints.read(self._folder.replacement(token))[0]
        except (FileNotFoundError, ValueError):
            self._journal.read(self._progress)  # which raises if it was only trimmed meanwhile
            return False
        self._n_unsaved_bytes += self._journal.max_backlog  # so that it is saved at once
        return True

    def publish(self, published: Progress | None, *, now: bool = False) -> None:
        """Write a snapshot if one is due. `published` is of the newest, if that can be read."""
        if self._learner is None or self._progress == published:
            return
        # While it replays what the last leader had learned, the workers have a better model.
        is_replaying = published is not None and self._progress.position < published.position
        if (self._is_caught_up or not is_replaying) and (now or self._publishing.is_due()):
            with self._publishing.run(), self._folder.publishing() as file:
                self._journal.flush()
                checkpoints.write(file, checkpoints.for_serving(self._learner), self._progress)

    def checkpoint(self, *, now: bool = False) -> None:
        """Save the model if that is due, and drop what is then no longer needed."""
        if now or self._saving.is_due() or self._n_unsaved_bytes > self._journal.max_backlog // 4:
            self._save()
        if not self._is_trimmed:
            self._journal.trim(self._saved)
            self._folder.sweep(self._journal.needs_replacement)
            self._is_trimmed = True

    def _save(self) -> None:
        if self._learner is None or self._progress == self._saved:
            return
        self._n_unsaved_bytes = 0
        with self._saving.run(), private_writer(self._folder.checkpoint) as file:
            self._journal.flush()  # so that no power cut leaves the checkpoint ahead of it
            checkpoints.write(file, self._learner, self._progress)
        self._saved, self._is_trimmed = self._progress, False
        self._memory_errors.clear()
