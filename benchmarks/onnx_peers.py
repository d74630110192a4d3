"""ONNX Runtime, scoring one example at a time on one thread."""

import copy
import warnings
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper
from skl2onnx import to_onnx

from benchmarks.timing import Timer, calls

_OPSET = helper.make_opsetid("", 17)


def exported_model(sklearn_model: Any, X: NDArray[Any]) -> Timer:
    """Time the usual route: skl2onnx's graph under ``run``, asked for the label only."""
    rows = _as_tensors(X)
    session = _single_threaded_session(_export(sklearn_model, rows[0]))
    return calls(session.run, [["label"]] * len(rows), [{"X": row} for row in rows])


def tuned_linear_model(sklearn_model: Any, X: NDArray[Any]) -> Timer:
    """Time the fastest route we found: a two-node graph with its input and output bound once."""
    graph = _linear_graph(sklearn_model.coef_, sklearn_model.intercept_)
    return _bound(graph, _as_tensors(X), np.empty((1, 1), dtype=np.bool_))


def linear_batch(sklearn_model: Any, X: NDArray[np.float32]) -> Timer:
    """Time that graph on a whole batch."""
    graph = _linear_graph(sklearn_model.coef_, sklearn_model.intercept_, len(X))
    return calls(_single_threaded_session(graph).run, [["label"]], [{"X": X}])


def bound_svm(svc: Any, X: NDArray[Any]) -> Timer:
    """Time ONNX Runtime's SVM operator alone, with its input and output bound once."""
    rows = _as_tensors(X)
    # With "ovr", the graph would go on to turn the pairs' scores into a score for each class.
    graph = _export(copy.copy(svc).set_params(decision_function_shape="ovo"), rows[0])
    return _bound(graph, rows, np.empty(1, dtype=np.int64))


def _export(sklearn_model: Any, row: NDArray[np.float32]) -> ModelProto:
    # skl2onnx reads attributes that scikit-learn has deprecated.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        graph: ModelProto = to_onnx(sklearn_model, row, options={"zipmap": False})
    return graph


def _bound(graph: ModelProto, rows: list[NDArray[np.float32]], label: NDArray[Any]) -> Timer:
    session, example = _single_threaded_session(graph), np.empty_like(rows[0])
    binding = session.io_binding()
    binding.bind_cpu_input("X", example)
    binding.bind_ortvalue_output("label", onnxruntime.OrtValue.ortvalue_from_numpy(label))

    def predict_one(row: NDArray[np.float32]) -> object:
        example[...] = row
        session.run_with_iobinding(binding)
        return label.item()

    return calls(predict_one, rows)


def _as_tensors(X: NDArray[Any]) -> list[NDArray[np.float32]]:
    """Convert and reshape off the clock, to the type that ONNX Runtime is fastest with."""
    return list(X.astype(np.float32)[:, None, :])


def _linear_graph(coef: NDArray[Any], intercept: NDArray[Any], n_rows: int = 1) -> ModelProto:
    if len(coef) == 1:
        offsets, label_type = -intercept, TensorProto.BOOL
        nodes = [
            helper.make_node("MatMul", ["X", "weights"], ["score"]),
            helper.make_node("Greater", ["score", "offsets"], ["label"]),
        ]
    else:
        offsets, label_type = intercept, TensorProto.INT64
        nodes = [
            helper.make_node("Gemm", ["X", "weights", "offsets"], ["score"]),
            helper.make_node("ArgMax", ["score"], ["label"], axis=1),
        ]
    graph = helper.make_graph(
        nodes,
        name="linear",
        inputs=[helper.make_tensor_value_info("X", TensorProto.FLOAT, (n_rows, coef.shape[1]))],
        outputs=[helper.make_tensor_value_info("label", label_type, (n_rows, 1))],
        initializer=[
            numpy_helper.from_array(coef.T.astype(np.float32), "weights"),
            numpy_helper.from_array(offsets.astype(np.float32), "offsets"),
        ],
    )
    return helper.make_model_gen_version(graph, opset_imports=[_OPSET])


def _single_threaded_session(model: ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
