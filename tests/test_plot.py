"""The pictures show the right numbers."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.cli.samples import blobs
from tests.support import assert_close
from winnowkit import SVC, AveragedPerceptron, Features, NormaRegressor, Perceptron, plot

Figure = pytest.importorskip("matplotlib.figure").Figure


@pytest.fixture
def ax():
    return Figure().add_subplot()


def texts(labels):
    return [label.get_text() for label in labels]


def test_learning_curve(ax):
    plot.learning_curve([10, 100], [0.5, 0.1], label="run", ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[10, 0.5], [100, 0.1]]
    assert ax.get_ylim()[0] == 0


def test_calibration(ax):
    plot.calibration([0.01, 0.04], [0.02, 0.03], ax=ax)
    points, diagonal = (line.get_xydata().tolist() for line in ax.lines)
    assert (points, diagonal) == ([[0.01, 0.02], [0.04, 0.03]], [[0, 0], [0.04, 0.04]])
    with pytest.raises(ValueError, match="2 probabilities, but 1"):
        plot.calibration([0.1, 0.2], [0.1], ax=ax)


def test_support_vectors_are_drawn_in_the_units_of_the_data(ax):
    X, y = blobs(60)
    frame = pd.DataFrame(X, columns=["price", "rate"])
    model = SVC(features=Features()).fit(frame, y)
    plot.decision_boundary(model.snapshot(), frame[["rate", "price"]], y, ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("price", "rate")
    assert_close(ax.collections[-1].get_offsets().data, X[model.support_])
    assert_close(ax.collections[-2].get_offsets().data, X[y == 1])


def test_the_boundary_is_where_the_score_is_zero(ax):
    X = np.array([[0.0, 1], [1, 0], [-3, -2], [3, 2]])
    model = Perceptron().fit(X, [0, 1, 0, 1])
    plot.decision_boundary(model, X, ax=ax)
    line = ax.collections[1].get_paths()[0].vertices
    assert np.abs(model.decision_function(line)).max() < 0.03 * np.linalg.norm(model.coef_)


def test_a_regressor_is_drawn_as_a_surface(ax):
    X, y = blobs(40)
    plot.decision_boundary(NormaRegressor(features=Features()).fit(X, y), ax=ax)
    assert ax.figure.axes[1].get_ylabel() == "prediction"


def test_a_boundary_needs_two_features_and_a_region(ax):
    with pytest.raises(ValueError, match="two numeric features"):
        plot.decision_boundary(Perceptron().fit(*blobs(20, width=3)), ax=ax)
    with pytest.raises(ValueError, match="which region"):
        plot.decision_boundary(Perceptron().fit(*blobs(20)), ax=ax)


def test_top_weights_take_names_literally(ax):
    model = AveragedPerceptron().fit([{r"$\oops$": 1, "b": 0.1}, {"c": 1}], ["_yes", "no"])
    plot.top_weights(model, 2, ax=ax)
    assert set(texts(ax.get_yticklabels())) == {r"\$\oops\$", "c"}
    assert sorted(bar.get_width() for bar in ax.patches) == sorted(model.coef_[0, [0, 2]])
    assert texts(ax.get_legend().get_texts()) == [" _yes", "no"]
    ax.figure.savefig(io.BytesIO(), format="svg")


def test_confusion_matrix(ax):
    plot.confusion_matrix([[3000, 1000], [0, 2]], ["ham", "spam"], ax=ax)
    assert ax.images[0].get_array().tolist() == [[0.75, 0.25], [0, 1]]
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells == {(0, 0): "3,000", (1, 0): "1,000", (1, 1): "2"}
