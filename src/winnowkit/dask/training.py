"""Iterative parameter mixing (McDonald, Hall and Mann 2010).

In each round every shard makes one pass from the same weights, and the results are averaged. Sums
are taken in the order of the shards, so the model does not depend on which worker did what.
"""

from functools import partial
from typing import Any, TypeVar

import numpy as np

from winnowkit._core import Model
from winnowkit._utils.imports import require
from winnowkit._utils.progress import ProgressBar
from winnowkit._utils.types import Array, Floats
from winnowkit.base import calibration, epochs, parameters
from winnowkit.base.classifier import check_class_weight
from winnowkit.dask import mixing, tasks
from winnowkit.dask.cluster import Cluster
from winnowkit.dask.shards import Read, delayed_shards
from winnowkit.linear._base import LinearModel

Linear = TypeVar("Linear", bound=LinearModel)


def fit(
    model: Linear,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    read: Read | None = None,
    client: Any = None,
) -> Linear:
    """Forget everything, and train a linear learner on a cluster in up to `max_iter` rounds.

    Each block of rows, partition or file is a shard, which is loaded once and stays on the workers.
    Only weights travel. Shards should be alike, so shuffle data that is sorted.

    Parameters
    ----------
    model : linear learner
        It is trained in place, and returned. If training fails, it keeps the model that it had.
    X : Dask array, Dask frame, or list of files that the workers can open
    y : Dask array or series, or the name of a column
        None for svmlight files.
    sample_weight : Dask array or series, or the name of a column, optional
    read : function, optional
        Turns an item of the list into ``(X, y)`` or ``(X, y, sample_weight)``, on a worker. It must
        give the same each time.
    client : distributed.Client, optional
        By default the current one.

    Examples
    --------
    >>> import dask.array as da
    >>> from distributed import Client, LocalCluster
    >>> from winnowkit import AveragedPerceptron
    >>> from winnowkit.datasets import make_separable
    >>> X, y = make_separable(4000, 20)
    >>> cluster = LocalCluster(
    ...     n_workers=2, processes=True, host="127.0.0.1", dashboard_address=None
    ... )
    >>> with cluster, Client(cluster):
    ...     model = fit(AveragedPerceptron(), da.from_array(X, chunks=1000), y)
    >>> model.score(X, y) > 0.99
    True
    """
    if not isinstance(model, LinearModel):
        raise TypeError(
            f"only linear learners can be mixed, and a {type(model).__name__} is not one"
        )
    learner = model._untrained()
    class_weight = learner._checked_settings().get("class_weight")
    if class_weight == "balanced":
        raise ValueError("class_weight='balanced' needs all the labels in one place: give a dict")
    loading = delayed_shards(X, y, sample_weight, read, learner)
    client = client or require("distributed", "dask").get_client()
    cluster = Cluster(client, client.compute(loading))
    # Workers get a number: a generator would be in another state after a task was redone.
    seed = learner._shuffle_seed()
    learner.random_state = 0

    width = max(cluster.gather(cluster.on_shards(tasks.sparse_width)))
    rounds = _Rounds(cluster, learner, width, seed)
    if class_weight:
        classes = cluster.result(partial(mixing.classes, learner), rounds.state)
        if not classes.issuperset(class_weight):
            labels = classes.union(*cluster.gather(cluster.on_shards(tasks.labels)))
            check_class_weight(class_weight, labels)
    model._start_over_with(epochs.train(rounds))
    return model


class _Rounds:
    """Rounds of mixing, as an `epochs.Source`."""

    is_stream = False

    def __init__(
        self, cluster: Cluster, learner: LinearModel, width: int, seed: int | None
    ) -> None:
        self.learner, self.single_pass = learner, learner._sees_each_row_once()
        self.max_passes, self._n_rounds = learner.max_iter, 0
        self._cluster, self._width, self._seed = cluster, width, seed
        self.state = cluster.mixed(learner, None, self._on_shards(tasks.blank_model))
        blank = cluster.gather(self.state)
        if blank is None:
            raise ValueError("there are no rows with a weight above zero: there is nothing to fit")
        # The weights stay on the cluster. This model only adds up the rounds' counters.
        self._totals = learner._restored_model(blank)
        self.n_rows = self._totals.counters.n_seen
        for name in mixing.TALLIED:
            setattr(self._totals.counters, name, 0)
        self._calibrates_online = True
        self._states: dict[Model, Any] = {}  # the cluster's copies of models, until they are scored
        self._sampled: dict[int, Array] = {}  # the sample's rows, by shard

    def _on_shards(self, task: Any, *arguments: Any) -> list[Any]:
        return self._cluster.on_shards(task, self.learner, self._width, *arguments)

    def _round(self, number: int, report: epochs.Report | None) -> int:
        seeds = None if self._seed is None else (self._seed, self._n_rounds)
        self._n_rounds += 1
        states = self._on_shards(tasks.run_pass, self.state, seeds, self._calibrates_online)
        self.state = self._cluster.mixed(self.learner, self.state, states)
        before, counters = self._totals.n_changes, self._totals.counters
        for name, count in self._cluster.result(mixing.tally, self.state).items():
            setattr(counters, name, getattr(counters, name) + count)
        return self._totals.n_changes - before

    def _status(self, n_passes: int) -> str:
        return f"round {self._n_rounds}, {self._totals.counters.n_updates:,} updates"

    def learn(self, *, calibrates_online: bool, n_passes: int | None = None) -> Model:
        learner, self._calibrates_online = self.learner, calibrates_online
        with ProgressBar(type(learner).__name__, learner.verbose) as bar:
            most = n_passes or self.max_passes
            _, converged = epochs.run_passes(self._round, self._status, most, bar)
        model = learner._restored_model(self._cluster.gather(self.state))
        model.counters.n_passes, model.counters.converged = self._n_rounds, converged
        for name in mixing.TALLIED:
            setattr(model.counters, name, getattr(self._totals.counters, name))
        self._states[model] = self.state
        return model

    def sample(self, model: Model, rng: np.random.Generator) -> calibration.Sample:
        share = calibration.sample_size(model) / self.n_rows
        found = self._on_shards(tasks.sample, self.state, share, parameters.seed(rng))
        parts = {n: part for n, part in enumerate(self._cluster.gather(found)) if part is not None}
        self._sampled = {number: rows for number, (rows, _) in parts.items()}
        return calibration.joined([sample for _, sample in parts.values()])

    def scores(self, model: Model) -> Floats:
        arguments = self.learner, self._width, self._states.pop(model)
        found = self._cluster.on_some(tasks.scores, self._sampled, *arguments)
        return np.concatenate(self._cluster.gather(found))

    def without(self, rows: Array) -> "_Rounds":
        numbers, parts = zip(*self._sampled.items(), strict=True)
        owners, places = np.repeat(numbers, [*map(len, parts)])[rows], np.concatenate(parts)[rows]
        held_out = {number: places[owners == number] for number in numbers}
        shards = self._cluster.on_some(tasks.without, held_out)
        cluster = Cluster(self._cluster.client, shards)
        twin = _Rounds(cluster, self.learner._uncalibrated(), self._width, self._seed)
        twin._states = self._states
        return twin

    def fit_without(self, rows: Array, start: Model | None) -> Model:
        return self.without(rows).learn(calibrates_online=False)
