"""``winnowkit export``: a model file as an ONNX file."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from winnowkit import load, to_onnx
from winnowkit.io.atomic import atomic_writer


def register(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the subcommand to the command line."""
    summary = "write a model as an ONNX file, for services in other languages"
    parser = subparsers.add_parser("export", help=summary, description=f"W{summary[1:]}.")
    parser.add_argument("model", type=Path, help="a model file")
    parser.add_argument(
        "-o", "--output", type=Path, help="the file to write (default: the model's, as .onnx)"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """Export the model, and say what the file takes and gives."""
    try:
        exported = to_onnx(load(arguments.model))
        output = arguments.output or arguments.model.with_suffix(".onnx")
        if output.exists() and output.samefile(arguments.model):
            raise ValueError(f"writing {output} would replace the model: choose another --output")
        with atomic_writer(output) as file:
            file.write(exported.SerializeToString())
    except (ImportError, OSError, ValueError) as error:
        print(f"winnowkit: {error}", file=sys.stderr)
        return 1
    width = exported.graph.input[0].type.tensor_type.shape.dim[1].dim_value
    outputs = ", ".join(value.name for value in exported.graph.output)
    print(f"Wrote {output}: X (float32, {width} columns) -> {outputs}")
    return 0
