"""Learners whose model is a table of weights."""
