"""One process's part in a shared model: a thread that follows snapshots, and leads if it can."""

import logging
import os
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from winnowkit._utils.imports import _prepare_for_fork_before_logging
from winnowkit.shared import checkpoints
from winnowkit.shared.checkpoints import Progress
from winnowkit.shared.journal import Journal
from winnowkit.shared.leader import Leader

_SECONDS_BETWEEN_LOOKS = 0.04
_SECONDS_AFTER_FAILURE = 0.25
_SECONDS_A_PARENT_WAITS = 1

_log = logging.getLogger("winnowkit")
_log.addHandler(logging.NullHandler())  # or Python would print


class Served:
    """A model and its progress, which change together. Its calls are looked up only once."""

    __slots__ = (
        "decision_one",
        "explain_one",
        "model",
        "predict_one",
        "predict_proba_one",
        "progress",
    )

    def __init__(self, model: Any, progress: Progress) -> None:
        self.model, self.progress = model, progress
        self.predict_one, self.predict_proba_one = model.predict_one, model.predict_proba_one
        self.decision_one, self.explain_one = model.decision_one, model.explain_one


class Worker:
    served: Served

    def __init__(self, journal: Journal, learner: Any) -> None:
        self.journal, self._folder = journal, journal.folder
        self.problems: dict[str, str] = {}
        """Why each of the thread's tasks failed, if it did the last time."""
        self.is_closed = self.has_lost_folder = False
        self._retry_at: dict[str, float] = {}
        self._lock = self._folder.leader_lock()
        self._leader: Leader | None = None
        self._newest: Path | None = None
        self._published: Progress | None = None  # of `_newest`, if that could be read
        self._is_parent = False
        self._last_led = time.monotonic()  # when it last saw that some process had the lock
        self._busy = threading.Lock()
        self._thread: threading.Thread | None = None
        with _forking:
            _workers.add(self)
        with self._busy:
            try:
                journal.open(learner)
                self._folder.pin()
                self._serve_first()
            except BaseException:
                self._disconnect()
                raise
            self._start()

    def close(self, *, wait: bool = True) -> None:
        self.is_closed = True
        # A signal handler may have interrupted a call that holds the lock, which the thread needs.
        is_in_call = self.journal.lock._is_owned()  # type: ignore[attr-defined]
        if wait and not is_in_call and self._thread is not None:
            self._thread.join()

    # The thread

    def _start(self) -> None:
        self._thread = threading.Thread(target=self._run, name="winnowkit", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        me, has_more = self._thread, False
        while not (self.is_closed or self.has_lost_folder):
            time.sleep(0 if has_more else _SECONDS_BETWEEN_LOOKS)
            with _forking:  # a fork that waits for `_busy` goes first
                pass
            with self._busy:
                if self._thread is not me:  # under gevent, a child inherits its parent's
                    return
                has_more = not self.is_closed and self._has_folder() and self._step()
        with self._busy:
            if self._has_folder():
                self._attempt("catching up", self._catch_up)
            self._resign()
            self._disconnect()
            self._folder.unpin()

    def _has_folder(self) -> bool:
        """Once it is gone, whatever is at its path is another model's, and must be left alone."""
        if not self.has_lost_folder and self._folder.is_gone():
            self.has_lost_folder = True
            _log.error("%s was removed, so this process has stopped learning", self._folder.path)
        return not self.has_lost_folder

    def _step(self) -> bool:
        """Do a little of each task, and return whether there is more to learn at once."""
        self._attempt("following the snapshots", self._follow)
        self._attempt("tidying the journal", self.journal.tidy)
        if self._leader is None:
            self._attempt("taking the lead", self._try_to_lead)
        if (leader := self._leader) is None:
            return False
        has_learned = self._attempt("learning", leader.learn)
        self._attempt("publishing", lambda: leader.publish(self._published))
        self._attempt("following the snapshots", self._follow)
        self._attempt("saving a checkpoint", leader.checkpoint)
        return has_learned and leader.is_behind

    def _attempt(self, task: str, action: Callable[[], None]) -> bool:
        """A task that fails is tried again later, and stops no other."""
        if time.monotonic() < self._retry_at.get(task, 0):
            return False
        try:
            action()
        except Exception as error:
            if task not in self.problems:
                _log.exception("%s failed in %s, and will be retried", task, self._folder.path)
            self.problems[task] = f"{type(error).__name__}: {error}"
            self._retry_at[task] = time.monotonic() + _SECONDS_AFTER_FAILURE
            return False
        if self.problems.pop(task, None):
            _log.warning("%s works again in %s", task, self._folder.path)
        return True

    def _disconnect(self) -> None:
        with self.journal.lock:
            self.journal.disconnect()

    # Following

    def _serve_first(self) -> None:
        self._attempt("following the snapshots", self._follow)
        if self._published is None:
            learner, progress = checkpoints.read(self._folder.checkpoint)
            self.served = Served(checkpoints.for_serving(learner), progress)

    def _follow(self) -> None:
        while (newest := self._folder.newest_snapshot()) != self._newest:
            self._published = None
            try:
                if newest is not None:
                    self._serve(newest)
            except FileNotFoundError:
                if newest == self._folder.newest_snapshot():
                    raise
                continue  # a newer one has just taken its place
            self._newest = newest
            return

    def _serve(self, path: Path) -> None:
        model, progress = checkpoints.read(path, mmap=True)
        if progress.identity == self.journal.identity:
            self.served, self._published = Served(model, progress), progress

    # Leading

    def _try_to_lead(self) -> None:
        if not self._lock.try_acquire():
            self._last_led = time.monotonic()
            return
        try:
            if not self._is_parent or time.monotonic() > self._last_led + _SECONDS_A_PARENT_WAITS:
                self._leader = Leader(self.journal)
                self._attempt("following the snapshots", self._follow)  # the last leader's last
        finally:
            if self._leader is None:
                self._lock.release()

    def _catch_up(self) -> None:
        """Have all that it serves ready to save, since the last leader may not have saved it."""
        position = self.served.progress.position
        if checkpoints.progress_in(self._folder.checkpoint).position >= position:
            return
        if self._leader is None and self._lock.try_acquire():
            self._leader = Leader(self.journal)
        if self._leader is not None:
            self._leader.catch_up(position)

    def _resign(self) -> None:
        if (leader := self._leader) is not None and self._has_folder():
            self._attempt("publishing", lambda: leader.publish(self._published, now=True))
            self._attempt("following the snapshots", self._follow)
            self._attempt("saving a checkpoint", lambda: leader.checkpoint(now=True))
        self._leader = None
        self._lock.release()

    # Forking

    def pause(self) -> None:
        """Stop between two steps. A server's master leaves the lead to the workers that it forks.

        It does so only once, so that a program that keeps forking still learns.
        """
        self._busy.acquire()
        if not self._is_parent:
            self._resign()
            self._is_parent, self._last_led = True, time.monotonic()

    def resume(self, *, in_child: bool) -> None:
        if in_child:
            self._leader, self._is_parent = None, False
            if self._thread is not None and not self.is_closed:
                self._start()
        self._busy.release()


_workers: weakref.WeakSet[Worker] = weakref.WeakSet()
_paused: list[Worker] = []
_forking = threading.Lock()


def _before_fork() -> None:
    _forking.acquire()
    _paused.extend(_workers)
    for worker in _paused:
        worker.pause()
    # SQLite keeps track of its locks for the whole process, so a child must inherit no connection.
    for worker in _paused:
        worker.journal.lock.acquire()
        worker.journal.disconnect()


def _after_fork(*, in_child: bool) -> None:
    while _paused:
        worker = _paused.pop()
        worker.journal.lock.release()
        worker.resume(in_child=in_child)
    _forking.release()


if hasattr(os, "register_at_fork"):
    # The last handler to be registered runs first, and a step must end before `no_fork` closes.
    _prepare_for_fork_before_logging()
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )
