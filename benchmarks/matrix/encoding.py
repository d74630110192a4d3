"""How the peers get a matrix from dicts and tokens. It is on their clock, as it is on ours."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.matrix.cases import Inputs
from benchmarks.workloads import feature_names


def encoder_for(inputs: Inputs) -> Callable[[Any], Any]:
    """From a batch to an array or a CSR matrix.

    It knows all the names beforehand, and is faster than `DictVectorizer` and `FeatureHasher`.
    """
    if inputs.is_frame:
        return lambda frame: frame.to_numpy()
    if not inputs.is_named:
        return lambda X: X
    column_of = columns_by_name(inputs).__getitem__

    def encode(examples: list[Any]) -> Any:
        columns, values, ends = [], [], [0]
        for example in examples:
            columns += map(column_of, example)
            ends.append(len(columns))
        for example in examples if isinstance(examples[0], dict) else ():
            values += example.values()
        arrays = (
            np.fromiter(values, float, len(values)) if values else np.ones(len(columns)),
            np.fromiter(columns, np.int32, len(columns)),
            np.array(ends, np.int32),
        )
        return sparse.csr_matrix(arrays, shape=(len(examples), inputs.numbers.shape[1]))

    return encode


def splitter_for(inputs: Inputs) -> Callable[[Any], tuple[Any, Any]]:
    """From one sparse example to its columns and its values."""
    if not inputs.is_named:
        return lambda row: (row.indices, row.data)
    column_of = columns_by_name(inputs).__getitem__
    if isinstance(inputs.X[0], dict):
        return lambda x: (list(map(column_of, x)), np.fromiter(x.values(), float, len(x)))
    ones = np.ones(len(inputs.X[0]))
    return lambda tokens: (list(map(column_of, tokens)), ones)


def columns_by_name(inputs: Inputs) -> dict[str, int]:
    columns = {name: column for column, name in enumerate(feature_names(inputs.numbers))}
    # The examples' own key objects, which a dict finds fastest.
    return {name: columns[name] for example in inputs.X for name in example}
