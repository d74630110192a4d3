"""Pictures of models and of their results. They need matplotlib, from the extra ``plot``.

Each function draws on `ax`, or on a new pyplot figure, and returns the axes.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from winnowkit._core import no_fork
from winnowkit._utils.imports import require
from winnowkit._utils.types import Array, Examples, Targets
from winnowkit.linear import top_weights as _weights
from winnowkit.plot._plane import Plane

__all__ = ["calibration", "confusion_matrix", "decision_boundary", "learning_curve", "top_weights"]

_GRID_POINTS = 300
_MOST_CLASSES_NAMED = 40


@no_fork
def learning_curve(
    n_seen: Sequence[int], errors: Sequence[float], *, label: str | None = None, ax: Any = None
) -> Any:
    """Draw the error against the number of examples seen.

    Parameters
    ----------
    n_seen, errors : sequences of numbers
        A model's `n_seen_` and `recent_error_`, noted as it learned.
    label : str, optional
        For a legend, when several curves share the axes.
    """
    ax = _axes(ax)
    ax.plot(n_seen, errors, label=label)
    ax.set(xscale="log", xlabel="examples seen", ylabel="recent error")
    ax.autoscale()
    ax.set_ylim(bottom=0)
    ax.grid(visible=True, alpha=0.3)
    if label is not None:
        ax.legend()
    return ax


@no_fork
def decision_boundary(model: Any, X: Examples = None, y: Targets = None, *, ax: Any = None) -> Any:
    """Draw what a model of two numeric features predicts everywhere, and its support vectors.

    Parameters
    ----------
    model : a trained learner or snapshot
    X : 2-D array, sparse matrix, frame, or list of examples, optional
        Points to show. They set the region, so a linear model needs them.
    y : one target for each point, optional
        Colours the points. By default the predictions do.
    """
    plane = Plane(model, X)
    ax = _axes(ax)
    xs, ys = (np.linspace(low, high, _GRID_POINTS) for low, high in plane.bounds())
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    predicted = plane.predict(grid).reshape(_GRID_POINTS, _GRID_POINTS)
    targets = plane.predict(plane.points) if y is None else np.asarray(y)
    if len(targets) != len(plane.points):
        raise ValueError(f"X has {len(plane.points)} rows, but y has {len(targets)}")
    if hasattr(model, "classes_") or hasattr(model, "offset_"):
        _draw_classes(ax, xs, ys, predicted, plane.points, targets)
    else:
        filled = ax.contourf(xs, ys, predicted, levels=20)
        ax.figure.colorbar(filled, ax=ax, label="prediction")
        ax.scatter(*plane.points.T, c=targets, norm=filled.norm, s=10, edgecolors="w", lw=0.3)
    if len(plane.vectors):
        ring = {"s": 45, "facecolors": "none", "edgecolors": "black", "linewidths": 0.6}
        ax.scatter(*plane.vectors.T, **ring, label=f"{len(plane.vectors):,} support vectors")
    across, up = (_literal(f"feature {a}" if isinstance(a, int) else a) for a in plane.axes)
    ax.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]], xlabel=across, ylabel=up)
    _legend(ax)
    return ax


def _draw_classes(
    ax: Any, xs: Array, ys: Array, predicted: Array, points: Array, targets: Array
) -> None:
    for number, label in enumerate(sorted({*predicted.ravel().tolist(), *targets.tolist()})):
        colour, region = _colour(number), (predicted == label).astype(float)
        ax.contourf(xs, ys, region, levels=[0.5, 1.5], colors=[colour], alpha=0.18)
        if 0 < region.mean() < 1:
            ax.contour(xs, ys, region, levels=[0.5], colors="0.25", linewidths=0.6)
        ax.scatter(*points[targets == label].T, color=colour, s=8, lw=0, label=_literal(label))


@no_fork
def top_weights(model: Any, count: int = 15, *, ax: Any = None) -> Any:
    """Draw a linear classifier's `count` largest weights, coloured by the class they favour."""
    weights = _weights.top_weights(model, count)
    ax = _axes(ax)
    for number, label in enumerate(sorted({weight.label for weight in weights})):
        rows = [row for row, weight in enumerate(weights) if weight.label == label]
        lengths = [weights[row].weight for row in rows]
        ax.barh(rows, lengths, color=_colour(number), label=_literal(label))
    ax.set_yticks(range(len(weights)), [_literal(weight.feature) for weight in weights])
    ax.set(ylim=(len(weights) - 0.3, -0.7), xlabel="weight")
    ax.axvline(0, color="0.25", linewidth=0.8)
    _legend(ax, "favours")
    return ax


@no_fork
def confusion_matrix(counts: Any, classes: Iterable[Any], *, ax: Any = None) -> Any:
    """Draw a confusion matrix, shaded by each row's shares so that rare classes show too.

    Parameters
    ----------
    counts : square array
        ``counts[i, j]`` examples of class i were predicted to be of class j.
    classes : the labels, in the same order
    """
    counts, names = np.asarray(counts), [_literal(label) for label in classes]
    if counts.shape != (len(names), len(names)):
        raise ValueError(f"counts has shape {counts.shape}, but there are {len(names)} classes")
    ax = _axes(ax)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="share of the actual class")
    ax.set(xlabel="predicted", ylabel="actual")
    if len(names) <= _MOST_CLASSES_NAMED:
        size = min(10, 130 / len(names))
        is_crowded = max(map(len, names)) * len(names) > 55
        ax.set_xticks(range(len(names)), names, size=1.2 * size, rotation=90 * is_crowded)
        ax.set_yticks(range(len(names)), names, size=1.2 * size)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.6 else "black"
            text = f"{counts[row, column]:,}"
            ax.text(column, row, text, ha="center", va="center", color=colour, size=size)
    return ax


@no_fork
def calibration(
    probabilities: Sequence[float],
    frequencies: Sequence[float],
    *,
    label: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw how often predictions came true. A calibrated model's points are on the diagonal.

    Parameters
    ----------
    probabilities, frequencies : sequences of numbers
        For each group of predictions, their mean probability and the share that came true, as in
        the ``calibration`` of ``winnowkit evaluate --json``.
    label : str, optional
        For a legend, when several curves share the axes.
    """
    if len(probabilities) != len(frequencies):
        problem = f"there are {len(probabilities)} probabilities"
        raise ValueError(f"{problem}, but {len(frequencies)} frequencies")
    ax = _axes(ax)
    ax.plot(probabilities, frequencies, marker="o", label=label)
    # Only as far as the points go, so that a rare class fills the picture.
    top = max([*probabilities, *frequencies], default=1)
    ax.plot([0, top], [0, top], color="0.5", linestyle="--", linewidth=0.8, zorder=1)
    ax.set(xlabel="predicted probability", ylabel="observed frequency", aspect="equal")
    ax.grid(visible=True, alpha=0.3)
    if label is not None:
        ax.legend()
    return ax


def _axes(ax: Any) -> Any:
    return ax or require("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]


def _colour(number: int) -> Any:
    """Ten strong colours, and then their pale twins."""
    return require("matplotlib", "plot").colormaps["tab20"](2 * number % 20 + number // 10 % 2)


def _legend(ax: Any, title: str | None = None) -> None:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(title=title, loc="best" if title else "upper right", fontsize="small")


def _literal(name: object) -> str:
    """Text that matplotlib will neither typeset as mathematics nor hide from a legend."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    text = text if len(text) <= 40 else f"{text[:39]}…"
    return (f" {text}" if text.startswith("_") else text).replace("$", r"\$")
