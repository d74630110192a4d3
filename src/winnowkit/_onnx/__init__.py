"""Exporting a model as an ONNX graph."""
