"""Writing an ONNX graph as arithmetic, so that an exporter reads like its formula."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from winnowkit._utils.imports import require

OPSET = 17
IR_VERSION = 8  # the one that came with that opset, so that older runtimes open the file
MOST_BYTES = 2**31 - 2**24  # a protocol buffer holds 2 GiB


class Graph:
    def __init__(self, names: Iterator[str] | None = None) -> None:
        self.onnx = require("onnx", "onnx")
        self._names = names or (f"t{number}" for number in count())
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        self._n_bytes = 0

    def input(self, name: str, dtype: Any, shape: list[int | str] | None) -> "Value":
        self._inputs.append(self._declared(name, dtype, shape))
        return Value(self, name)

    def output(self, name: str, value: "Value", dtype: Any, shape: list[int | str] | None) -> None:
        self._nodes.append(self.onnx.helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(self._declared(name, dtype, shape))

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> "Value":
        """An input that is not a `Value` becomes a constant."""
        names = [(x if isinstance(x, Value) else self.constant(x)).name for x in inputs]
        result = Value(self, next(self._names))
        self._nodes.append(self.onnx.helper.make_node(operator, names, [result.name], **attributes))
        return result

    def constant(self, given: Any) -> "Value":
        """Floats become float64. Those that were float32 are still stored as that."""
        array, value = np.asarray(given), Value(self, next(self._names))
        self._n_bytes += array.nbytes
        if self._n_bytes > MOST_BYTES:
            raise ValueError("cannot export this model: an ONNX file holds 2 GiB at most")
        self._constants.append(self.onnx.numpy_helper.from_array(array, value.name))
        return value.cast(np.float64) if array.dtype == np.float32 else value

    def for_each_row(self, rows: "Value", function: Callable[["Value"], "Value"]) -> "Value":
        """For work that would take too much memory if it were done for all rows at once.

        The function may use values of this graph as second operands.
        """
        body = Graph(self._names)
        result = function(body.input(next(self._names), np.float64, None))
        body.output(next(self._names), result, np.float64, None)
        # ONNX Runtime cannot scan zero rows, so an empty batch gets one, whose result is dropped.
        n_rows, zero = rows.then("Shape", end=1), np.zeros(1, np.int64)
        n_added = n_rows.then("Equal", zero).cast(np.int64)
        padded = rows.then("Pad", n_added * np.array([0, 0, 1, 0], np.int64))
        results = self.node("Scan", padded, body=body._proto("row"), num_scan_inputs=1)
        return results.then("Slice", zero, n_rows, zero)

    def refusing(self, value: "Value", faults: "Value", message: str) -> "Value":
        """The float64 value, unless any fault is true. Then the run fails with the message.

        ONNX has no assertion, but an index out of bounds is an error, which names its node.
        """
        n_faults = faults.cast(np.int64).then("ReduceSum", keepdims=0)
        return value + self.node("Gather", np.zeros(1), n_faults, name=message)

    def model(self, name: str, **properties: Any) -> Any:
        helper = self.onnx.helper
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(
            self._proto(name), opset_imports=opsets, ir_version=IR_VERSION, **properties
        )

    def type_of(self, dtype: Any) -> int:
        return int(self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def _declared(self, name: str, dtype: Any, shape: list[int | str] | None) -> Any:
        return self.onnx.helper.make_tensor_value_info(name, self.type_of(dtype), shape)

    def _proto(self, name: str) -> Any:
        parts = self._nodes, name, self._inputs, self._outputs, self._constants
        return self.onnx.helper.make_graph(*parts)


def _operator(name: str) -> Callable[["Value", Any], "Value"]:
    return lambda value, other: value.then(name, other)


@dataclass(frozen=True)
class Value:
    """A tensor. ONNX converts nothing, so a number beside a float tensor must be a float."""

    graph: Graph
    name: str

    def then(self, operator: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.node(operator, self, *others, **attributes)

    def cast(self, dtype: Any) -> "Value":
        return self.then("Cast", to=self.graph.type_of(dtype))

    def columns(self, chosen: Any) -> "Value":
        return self.then("Gather", np.asarray(chosen, np.int64), axis=1)

    def sum(self, *, keepdims: bool = True) -> "Value":
        """Of each row. Older runtimes mistake axis -1 when there are no rows."""
        return self.then("ReduceSum", np.array([1], np.int64), keepdims=int(keepdims))

    def __abs__(self) -> "Value":
        return self.then("Abs")

    __add__ = _operator("Add")
    __sub__ = _operator("Sub")
    __mul__ = _operator("Mul")
    __truediv__ = _operator("Div")
    __pow__ = _operator("Pow")
    __matmul__ = _operator("MatMul")
    __gt__ = _operator("Greater")
    __ge__ = _operator("GreaterOrEqual")
