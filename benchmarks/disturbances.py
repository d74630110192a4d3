"""What goes wrong in real streams, as changes to a clean one.

Each disturbance is over by row `Stream.settled`, except the timestamp and those that recur. A
disturbance of one field takes the one that says most about the label.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FURTHER_EXAMPLES = 2000
QUIET_ROWS = 1100


class Stream(NamedTuple):
    X: NDArray[Any]
    y: NDArray[Any]
    X_test: NDArray[Any]
    y_test: NDArray[Any]

    @property
    def settled(self) -> int:
        return len(self.y) - FURTHER_EXAMPLES

    def accuracy(self, model: Any) -> float:
        """In percent, after one pass."""
        return 100 * float(model.partial_fit(self.X, self.y).score(self.X_test, self.y_test))


def rarest_class(y: NDArray[Any]) -> Any:
    labels, counts = np.unique(y, return_counts=True)
    return labels[counts.argmin()]


def _strongest_field(stream: Stream) -> int:
    """By the share of its variance that lies between the classes."""
    labels, counts = np.unique(stream.y, return_counts=True)
    means = np.array([stream.X[stream.y == label].mean(axis=0) for label in labels])
    between = counts @ (means - stream.X.mean(axis=0)) ** 2
    return int(np.argmax(between / (stream.X.var(axis=0) + 1e-300)))


def _changed(
    stream: Stream, rows: Any, change: Callable[[Any], Any], *, every: bool = False
) -> Stream:
    X = stream.X.copy()
    columns = slice(None) if every else _strongest_field(stream)
    X[rows, columns] = change(X[rows, columns])
    return stream._replace(X=X)


def _outlier(stream: Stream, row: int) -> Stream:
    size = 1e4 * np.abs(stream.X).max()
    return _changed(stream, row, lambda _: size)


def _timestamp(stream: Stream) -> Stream:
    """The test rows are spread over the time of the next 2,000."""
    seconds = 1.7e9 + 60.0 * np.arange(len(stream.y))
    later = np.linspace(seconds[-1], seconds[-1] + 60 * FURTHER_EXAMPLES, len(stream.y_test))
    return stream._replace(X=np.c_[stream.X, seconds], X_test=np.c_[stream.X_test, later])


def _stray_class(stream: Stream) -> Stream:
    y = stream.y.copy()
    y[stream.settled - 1] = y.max() + 1
    return stream._replace(y=y)


def _late_class(stream: Stream) -> Stream:
    """The rarest class has no example until the stream has settled."""
    kept = (stream.y != rarest_class(stream.y)) | (np.arange(len(stream.y)) >= stream.settled)
    return stream._replace(X=stream.X[kept], y=stream.y[kept])


def _wild_target(stream: Stream, rows: Any) -> Stream:
    y = stream.y.astype(float)
    y[rows] = 1e6
    return stream._replace(y=y)


DISTURBANCES: dict[str, Callable[[Stream], Stream]] = {
    "An outlier in the first rows": lambda s: _outlier(s, 5),
    "An outlier later": lambda s: _outlier(s, s.settled - 1),
    "An outlier in every 100 rows": lambda s: _outlier(s, slice(50, None, 100)),
    "One field starts quiet": lambda s: _changed(s, slice(s.settled), lambda x: x / 1e3),
    "All fields start quiet": lambda s: _changed(
        s, slice(s.settled), lambda x: x / 1e3, every=True
    ),
    "One field starts loud": lambda s: _changed(s, slice(s.settled), lambda x: x * 1e3),
    "A timestamp among the fields": _timestamp,
    "A field comes late": lambda s: _changed(s, slice(s.settled), lambda x: np.nan),
    "One example of a new class": _stray_class,
    "A class comes late": _late_class,
}
WILD_TARGETS: dict[str, Callable[[Stream], Stream]] = {
    "A target of a million in the first rows": lambda s: _wild_target(s, 5),
    "One later": lambda s: _wild_target(s, s.settled - 1),
    "One in every 100 rows": lambda s: _wild_target(s, slice(50, None, 100)),
}
