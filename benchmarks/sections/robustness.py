"""
What a disturbance costs the recommended learners, at their defaults with `Features()`. A stream is
the training rows in random order, repeated if it needs more, and is learned in one pass. The
disturbance ends at row 1,100 or 10,000, except that a timestamp and recurring outliers go on. After
2,000 further examples the model is scored on held-out rows. A figure is the mean change, in points,
from the undisturbed run of the same seed, and is bold if it is a loss of over one point. Seeds are
added, up to 30, until its standard error is under 0.25; an error that stays over that is shown.
"""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.data import Split, as_dense, chosen, data_directory, load
from benchmarks.disturbances import (
    DISTURBANCES,
    FURTHER_EXAMPLES,
    QUIET_ROWS,
    WILD_TARGETS,
    Stream,
    rarest_class,
)
from benchmarks.report import markdown_table, skipped_for_lack_of_data
from winnowkit import (
    AdaptivePerceptron,
    AdaptiveRegressor,
    AveragedPerceptron,
    BalancedWinnow,
    BudgetSVC,
    Features,
    NormaRegressor,
)

RECOMMENDED: tuple[type, ...] = (AdaptivePerceptron, AveragedPerceptron, BalancedWinnow, BudgetSVC)

_SETS = ("ijcnn1", "letter", "shuttle")
_AGES = (QUIET_ROWS, 10_000)
_LONG = 200_000
_TEST_ROWS = 5000
_MOST_ERROR = 0.25
_FEWEST_SEEDS, _MOST_SEEDS = 4, 30
_LATE_EXAMPLES, _LEAST_RECALL = 200, 80
_RARE = 0.001


class _Mean(NamedTuple):
    value: float
    error: float

    def shown(self, form: str = ".1f", *, met: bool = True) -> str:
        text = f"{self.value:{form}}" + (f" ± {self.error:.1f}" if self.error > _MOST_ERROR else "")
        return text if met else f"**{text}**"

    def as_change(self) -> str:
        return self.shown("+z.1f", met=self.value >= -1)


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("all but the 60 classes")
    for name in chosen(*_SETS):
        yield _by_age(f"{name}: accuracy", _disturbed_column, name)
    if names := chosen(*_SETS):
        yield _late_classes(names)
        yield _rare_positives(names)
    for name in [*chosen("20news"), "60 Gaussian classes"]:
        yield _by_age(f"{name}: one example of a new class", _stray_class_column, name)
    for name in chosen("20news"):
        yield _by_age(f"{name} as tf-idf, with the idf of the training rows", _tfidf_column, name)
    for name in chosen("abalone"):
        kinds = [AdaptiveRegressor, NormaRegressor]
        yield _by_age(f"{name}: R², in percent", _wild_target_column, name, kinds)


def _means(trial: Callable[[int], Sequence[float]], most_seeds: int = _MOST_SEEDS) -> list[_Mean]:
    """Average each figure of a trial, over as many seeds as the first of them needs."""
    results = []
    for seed in range(most_seeds):
        results.append(trial(seed))
        if len(results) >= _FEWEST_SEEDS:
            errors = np.std(results, axis=0, ddof=1) / len(results) ** 0.5
            if errors[0] <= _MOST_ERROR:
                break
    return list(map(_Mean, np.mean(results, axis=0), errors))


@functools.cache
def _split(name: str) -> Split:
    if name == "60 Gaussian classes":
        rng = np.random.default_rng(0)
        y = rng.integers(60, size=20_000)
        X, X_test, y_test = rng.normal(size=(60, 20))[y] + rng.normal(size=(len(y), 20)), None, None
    else:
        X, y, X_test, y_test = load(name)
    if X_test is None:
        test, train = np.split(np.random.default_rng(0).permutation(len(y)), [len(y) // 4])
        X, y, X_test, y_test = X[train], y[train], X[test], y[test]
    if name != "20news":
        X, X_test = as_dense(X), as_dense(X_test)
    return Split(X, y, X_test, y_test)


def _drawn(rows: NDArray[Any], n_rows: int, rng: np.random.Generator) -> NDArray[Any]:
    passes = [rng.permutation(rows) for _ in range(n_rows // len(rows) + 1)]
    return np.concatenate(passes)[:n_rows]


def _stream(split: Split, age: int, seed: int) -> Stream:
    X, y, X_test, y_test = split
    rng = np.random.default_rng(seed)
    rows = _drawn(np.arange(len(y)), age + FURTHER_EXAMPLES, rng)
    test = rng.permutation(len(y_test))[:_TEST_ROWS]
    return Stream(X[rows], y[rows], X_test[test], y_test[test])


def _part(stream: Stream, rows: Any) -> Stream:
    return stream._replace(X=stream.X[rows], y=stream.y[rows])


def _by_age(
    title: str,
    column: Callable[[Split, type, int], dict[str, str]],
    name: str,
    kinds: Sequence[type] = RECOMMENDED,
) -> str:
    columns = {
        f"{kind.__name__}, {age:,}": column(_split(name), kind, age)
        for age, kind in itertools.product(_AGES, kinds)
    }
    labels = next(iter(columns.values()))
    rows = [(label, *(cells[label] for cells in columns.values())) for label in labels]
    return markdown_table(title, ("", *columns), rows)


def _costs(
    split: Split,
    age: int,
    make: Callable[[], Any],
    disturbances: Mapping[str, Callable[[Stream], Stream]],
) -> dict[str, _Mean]:
    """Return the undisturbed score, and what each disturbance changes."""
    stream = functools.cache(functools.partial(_stream, split, age))
    clean = functools.cache(lambda seed: stream(seed).accuracy(make()))

    def change(disturb: Callable[[Stream], Stream]) -> _Mean:
        return _means(lambda seed: [disturb(stream(seed)).accuracy(make()) - clean(seed)])[0]

    changes = {label: change(disturb) for label, disturb in disturbances.items()}
    undisturbed = np.mean([clean(seed) for seed in range(clean.cache_info().currsize)])
    return {"Undisturbed": _Mean(float(undisturbed), 0), **changes}


def _disturbed_column(split: Split, kind: type, age: int) -> dict[str, str]:
    restart = "For comparison, a new model of the last 2,000"
    disturbances = DISTURBANCES | {restart: lambda s: _part(s, slice(s.settled, None))}
    costs = _costs(split, age, lambda: kind(features=Features()), disturbances)
    undisturbed, restarted = costs.pop("Undisturbed"), costs.pop(restart)
    calibrated = functools.partial(kind, features=Features(), probability=True)
    label, outlier = "An outlier, with `probability=True`", DISTURBANCES["An outlier later"]
    costs[label] = _costs(split, age, calibrated, {label: outlier})[label]
    changes = {label: cost.as_change() for label, cost in costs.items()}
    return {"Undisturbed": undisturbed.shown(), **changes, restart: restarted.shown("+z.1f")}


def _wild_target_column(split: Split, kind: type, age: int) -> dict[str, str]:
    costs = _costs(split, age, lambda: kind(features=Features()), WILD_TARGETS)
    changes = {label: costs[label].as_change() for label in WILD_TARGETS}
    return {"Undisturbed": costs["Undisturbed"].shown(), **changes}


def _stray_class_column(split: Split, kind: type, age: int) -> dict[str, str]:
    """The example is a real one, of a class that is otherwise left out."""
    X, y, X_test, y_test = split
    new = y.max()
    others = Split(X[y != new], y[y != new], X_test[y_test != new], y_test[y_test != new])

    def trial(seed: int) -> Sequence[float]:
        stream, clean = _stream(others, age, seed), kind(features=Features())
        before = _part(stream, slice(age)).accuracy(clean)
        disturbed, further = copy.deepcopy(clean), _part(stream, slice(age, None))
        at_once = stream._replace(X=X[np.flatnonzero(y == new)[[seed]]], y=np.array([new]))
        first_cost, after = at_once.accuracy(disturbed) - before, further.accuracy(clean)
        return further.accuracy(disturbed) - after, first_cost, after

    later, at_once, undisturbed = _means(trial)
    return {
        "Undisturbed": f"{undisturbed.value:.1f}",
        "At once": at_once.as_change(),
        "After 2,000 further examples": later.as_change(),
    }


def _tfidf_column(split: Split, kind: type, age: int) -> dict[str, str]:
    weighted = TfidfTransformer().fit(split.X_train).transform
    split = split._replace(X_train=weighted(split.X_train), X_test=weighted(split.X_test))

    def trial(seed: int) -> Sequence[float]:
        stream = _stream(split, age, seed)
        unscaled = stream.accuracy(kind())
        return stream.accuracy(kind(features=Features())) - unscaled, unscaled

    change, unscaled = _means(trial, 6)
    return {"Without `Features`": f"{unscaled.value:.1f}", "With `Features()`": change.as_change()}


def _late_classes(names: Sequence[str]) -> str:
    rows = []
    for name, kind in itertools.product(names, RECOMMENDED):
        trial = functools.partial(_late_class_trial, _split(name), kind)
        recall, young, undisturbed, change = _means(trial, _FEWEST_SEEDS)
        recalls = (
            recall.shown(met=recall.value >= _LEAST_RECALL),
            young.shown(),
            undisturbed.shown(),
        )
        rows.append((name, kind.__name__, *recalls, change.as_change()))
    title = (
        f"The rarest class comes after {_LONG:,} rows. "
        f"Where it is separable, {_LATE_EXAMPLES} examples should give {_LEAST_RECALL}% recall"
    )
    header = ("Recall", "Of a new model", "Undisturbed", "Accuracy after 2,000 further examples")
    return markdown_table(title, ("Data", "Learner", *header), rows)


def _late_class_trial(split: Split, kind: type, seed: int) -> Sequence[float]:
    X, y, X_test, y_test = split
    late, rng = rarest_class(y), np.random.default_rng(seed)
    further = _stream(split, _LONG, seed)
    last = np.flatnonzero(further.y == late)[_LATE_EXAMPLES - 1]
    of_class = further._replace(X_test=X_test[y_test == late], y_test=y_test[y_test == late])

    def recall(model: Any) -> float:
        return _part(of_class, slice(last + 1)).accuracy(copy.deepcopy(model))

    pasts = [_drawn(rows, _LONG, rng) for rows in (np.flatnonzero(y != late), np.arange(len(y)))]
    models = [kind(features=Features()).partial_fit(X[rows], y[rows]) for rows in pasts]
    disturbed, undisturbed = map(recall, models)
    after, clean = map(_part(further, slice(FURTHER_EXAMPLES)).accuracy, models)
    return disturbed, recall(kind(features=Features())), undisturbed, after - clean


def _rare_positives(names: Sequence[str]) -> str:
    rows = []
    for name, kind in itertools.product(names, RECOMMENDED):
        gap, said, true = _means(functools.partial(_rare_trial, _split(name), kind), 6)
        figures = f"{said.value:.1f}", f"{true.value:.1f}"
        rows.append((name, kind.__name__, *figures, gap.shown("+z.1f", met=abs(gap.value) <= 1)))
    title = (
        f"The rarest class is {_RARE:.1%} of {_LONG:,} rows, with `probability=True`: "
        f"its chance in percent, among the riskiest {_RARE:.1%} of test rows"
    )
    return markdown_table(title, ("Data", "Learner", "Said", "True", "Difference"), rows)


def _rare_trial(split: Split, kind: type, seed: int) -> Sequence[float]:
    X, y, X_test, y_test = split
    rare, rng = rarest_class(y), np.random.default_rng(seed)
    rows = _drawn(np.flatnonzero(y != rare), _LONG, rng)
    is_positive = rng.random(_LONG) < _RARE
    rows[is_positive] = _drawn(np.flatnonzero(y == rare), is_positive.sum(), rng)
    model = kind(features=Features(), probability=True).partial_fit(X[rows], is_positive)

    # Weights make the test rows as lopsided as the stream, and keep all their positives.
    said, truth = model.predict_proba(X_test)[:, 1], y_test == rare
    weights = np.where(truth, _RARE / truth.sum(), (1 - _RARE) / (~truth).sum())
    order = np.argsort(-said, kind="stable")
    riskiest = np.diff(np.minimum(weights[order].cumsum(), _RARE), prepend=0)
    chance, rate = (100 * np.average(values[order], weights=riskiest) for values in (said, truth))
    return chance - rate, chance, rate
