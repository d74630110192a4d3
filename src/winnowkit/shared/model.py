"""The public face of a model that many processes share."""

import os
import time
import weakref
from functools import partial
from typing import Any, Self

from winnowkit._core import check_example
from winnowkit._utils.types import Example
from winnowkit.base import parameters
from winnowkit.shared import checkpoints, encoding
from winnowkit.shared.folder import Folder, private_writer, remove
from winnowkit.shared.journal import REPLACE, Journal, new_token
from winnowkit.shared.redis_journal import RedisJournal
from winnowkit.shared.sqlite_journal import SQLiteJournal
from winnowkit.shared.worker import Served, Worker
from winnowkit.snapshot import Snapshot, _only_reads, learner_of

_SECONDS_BETWEEN_LOOKS = 0.005


class SharedModel:
    """One model for all the workers of a service. Each can score, and each can take feedback.

    Feedback goes into a journal. One worker learns from that in a background thread, and publishes
    snapshots that all of them map. Every acknowledged example is learned once, whichever process is
    killed. It has the scoring methods and fitted attributes of the snapshot that it serves.

    Parameters
    ----------
    folder : path
        On a local disk, and the same in every worker of a machine. It is made if need be.
    learner : a learner with `learn_one`, optional
        What to start from, trained or not. It is used only if there is no model yet, and is copied.
    journal : str, optional
        A Redis URL, which joins several machines. By default the journal is in the folder.
    stream : str, default="winnowkit"
        The journal's key in Redis. Each model needs its own.
    max_backlog : int, default=2**28
        The bytes that the journal may hold. Past them, feedback raises OSError.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from winnowkit import AdaptivePerceptron
    >>> folder = TemporaryDirectory(ignore_cleanup_errors=True)
    >>> with SharedModel(folder.name, AdaptivePerceptron()) as model:
    ...     model.learn_one(["free", "prize"], "spam")
    ...     model.learn_one(["lunch"], "ham")
    ...     model.sync()
    >>> with SharedModel(folder.name) as model:
    ...     model.predict_one(["lunch"]), model.n_seen_, model.lag_
    ('ham', 2, 0)
    >>> folder.cleanup()
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        learner: Any = None,
        journal: str | None = None,
        *,
        stream: str = "winnowkit",
        max_backlog: int = 2**28,
    ) -> None:
        parameters.check("max_backlog", max_backlog, parameters.integer(1))
        if not (isinstance(stream, str) and stream):
            raise ValueError(f"stream must be a name, not {stream!r:.60}")
        place, max_backlog = Folder(folder), int(max_backlog)
        self._open_again = partial(
            type(self), place.path, None, journal, stream=stream, max_backlog=max_backlog
        )
        self._replacement: Served | None = None  # this process's, until it is served
        self._worker = Worker(
            SQLiteJournal(place, max_backlog)
            if journal is None
            else RedisJournal(place, max_backlog, str(journal), stream),
            learner,
        )
        weakref.finalize(self, self._worker.close, wait=False).atexit = False

    # Scoring

    def predict_one(self, x: Example) -> Any:
        """Predict for one example. Returns None before any learning."""
        return self._worker.served.predict_one(x)

    def predict_proba_one(self, x: Example, top: int | None = None) -> Any:
        """Each class's probability, as a dict."""
        return self._worker.served.predict_proba_one(x, top)

    def decision_one(self, x: Example) -> Any:
        """Score one example. Returns None before any learning."""
        return self._worker.served.decision_one(x)

    def explain_one(self, x: Example, label: Any = None, top: int | None = None) -> Any:
        """Say what drove one example's score. Returns None before any learning."""
        return self._worker.served.explain_one(x, label, top)

    def snapshot(self, dtype: Any = None) -> Snapshot:
        """The snapshot that it serves now, for several calls that must agree."""
        snapshot: Snapshot = self._worker.served.model.snapshot(dtype)
        return snapshot

    def __getattr__(self, name: str) -> Any:
        if not _only_reads(name):
            raise AttributeError(f"a SharedModel has no {name!r}")
        found = getattr(self._worker.served.model, name)
        # A method that the caller keeps must follow the snapshots too.
        return found if name.endswith("_") else partial(self._call, name)

    def _call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        return getattr(self._worker.served.model, name)(*arguments, **options)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(_only_reads, dir(self._worker.served.model))]

    # Learning

    def learn_one(self, x: Example, y: Any = None, weight: float = 1.0) -> None:
        """Check an example, and return once it is in the journal.

        Bad input raises what a learner would. If the journal cannot take it, it raises OSError.
        """
        journal, learner = self._journal(), learner_of(self._latest().model)
        if learner._model is None:
            learner._untrained().learn_one(x, y, weight)
        else:
            check_example(learner._model, x, y, weight)
        journal.append(new_token(), encoding.encode(x, y, weight))

    def replace(self, learner: Any) -> None:
        """Have every worker go on with a copy of this learner, from this point in the journal."""
        checkpoints.check_can_share(learner)
        journal, token = self._journal(), new_token()
        path, progress = journal.folder.replacement(token), self._worker.served.progress
        with journal.folder.writer_lock():
            try:
                with private_writer(path) as file:
                    checkpoints.write(file, learner, progress)
                model = checkpoints.for_serving(checkpoints.read(path)[0])
                position = journal.append(token, REPLACE, path)
            except Exception:
                remove(path)
                raise
        self._replacement = Served(model, progress._replace(position=position))

    def _latest(self) -> Served:
        """The nearest that this process has to the model that will learn the next example."""
        served, replacement = self._worker.served, self._replacement
        if replacement is None:
            return served
        if replacement.progress.position > served.progress.position:
            return replacement
        self._replacement = None
        return served

    def sync(self, timeout: float | None = 10) -> None:
        """Wait until this process serves all that is now in the journal, or raise TimeoutError."""
        start, end, problems = time.monotonic(), None, list[str]()
        while True:
            journal = self._journal()
            try:
                end, problems = journal.end()[0] if end is None else end, []
            except OSError as error:
                problems = [str(error)]
            if end is not None and self._worker.served.progress.position >= end:
                return
            if timeout is not None and not time.monotonic() - start < timeout:
                problems += (f"{t} failed: {e}" for t, e in self._worker.problems.copy().items())
                raise TimeoutError(
                    "; ".join([f"the model has not caught up after {timeout} s", *problems])
                )
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    @property
    def lag_(self) -> int:
        """How many entries of the journal this process does not serve yet."""
        return max(self._journal().end()[0] - self._worker.served.progress.position, 0)

    @property
    def n_rejected_(self) -> int:
        """How many acknowledged examples the learner refused after all."""
        return self._worker.served.progress.n_rejected

    # Opening and closing

    def close(self) -> None:
        """Stop this process's thread, and leave the learning to another. Scoring still works."""
        self._worker.close()

    def _journal(self) -> Journal:
        if self._worker.is_closed:
            raise RuntimeError("this SharedModel is closed")
        journal = self._worker.journal
        if self._worker.has_lost_folder:
            raise FileNotFoundError(
                f"{str(journal.folder.path)!r} was removed while in use: open the model again"
            )
        return journal

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._open_again, ()

    def __repr__(self) -> str:
        path, model = self._worker.journal.folder.path, self._worker.served.model
        return f"SharedModel({str(path)!r}, {learner_of(model)!r})"
