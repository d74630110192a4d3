"""
Each cell is the time of the fastest peer that does the same work, over ours. The target is 2. "L"
marks a cell below that whose time is within 25% of the machine's limit: that of reading the input
or the model once, or of BLAS for the products, whichever is longer. A linear model's products are
counted in float64, as its weights are. `--match` chooses cells.

Linear learners have 10,000 rows of 100 features as the usual size, and kernel learners 2,000.
"Long" has ten times the rows, "wide" ten times the features, and "tiny" 400 rows of 10. `fit` makes
one pass, and `partial_fit` takes 32 rows. An averaging learner faces averaging peers.
"""

from collections.abc import Iterator

from benchmarks.matrix import commands, kernel, linear, storage
from benchmarks.matrix.cells import tables


def run() -> Iterator[str]:
    families = {"Linear": linear, "Kernel": kernel, "Files": storage, "Command": commands}
    for family, module in families.items():
        yield from tables(family, list(module.cells()))
