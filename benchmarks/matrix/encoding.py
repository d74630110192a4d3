"""How the peers get a matrix from dicts and tokens. It is on their clock, as it is on ours."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.matrix.cases import Inputs


def encoder_for(inputs: Inputs, *, learns_names: bool = False) -> Callable[[Any], Any]:
    """From a batch to an array or a CSR matrix, faster than `DictVectorizer` or `FeatureHasher`."""
    if inputs.is_frame:
        return lambda frame: frame.to_numpy()
    if not inputs.is_named:
        return lambda X: X

    def encode(examples: list[Any]) -> Any:
        known = defaultdict(itertools.count().__next__) if learns_names else inputs.columns
        column_of = known.__getitem__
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
    column_of = inputs.columns.__getitem__
    if isinstance(inputs.X[0], dict):
        return lambda x: (list(map(column_of, x)), np.fromiter(x.values(), float, len(x)))
    ones = np.ones(len(inputs.X[0]))
    return lambda tokens: (list(map(column_of, tokens)), ones)
