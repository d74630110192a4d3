"""
`AdaptivePerceptron` and `AdaptiveRegressor` at their defaults, on raw input: matrices as the files
have them (MNIST is divided by 255), tables as records less their identifiers, and messages as lists
of words. † marks the sets that were kept out when the defaults were tuned.

Classification is one shuffled pass, except for `fit` and the batch model. A set with no test part
gives up 30% of its rows, and the small ones are means of five seeds. A multi-label row is right
only if all its labels are. The peers get categories as indicators and words as counts.
Where one has several settings, it is credited with the best on the test rows.

- Vowpal Wabbit: its defaults with enough bits, under squared or logistic loss.
- River: logistic or softmax regression, behind its scaler except on text. It is too slow for
  MNIST, 20news and reuters21578, and is left out there.
- `SGDClassifier(average=True)`: on standardised columns, or on tf-idf.
- `AveragedPerceptron`: its defaults, on raw input.
- Batch: `LogisticRegression` on standardised columns, or `LinearSVC` on tf-idf, at three to five
  values of C.

On streams, each example is predicted and then learned. River's regressors run raw and with their
numbers scaled, and its `LinearRegression` at five pairs of step sizes.
"""

from collections.abc import Iterator

from benchmarks.accuracy import drift, held_out, rare_clicks, regression
from benchmarks.accuracy.problems import PROBLEMS
from benchmarks.data import GENERATED, chosen, data_directory
from benchmarks.report import skipped_for_lack_of_data


def run() -> Iterator[str]:
    if data_directory() is None:
        yield skipped_for_lack_of_data("all but the generated logs")
    if problems := [problem for problem in PROBLEMS if chosen(problem.data)]:
        yield from held_out.tables(problems)
    if chosen(GENERATED):
        yield rare_clicks.table()
    if chosen("elec2"):
        yield drift.table()
    if names := chosen("abalone", "ames", GENERATED):
        yield regression.table(names)
