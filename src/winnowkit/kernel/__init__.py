"""Learners whose model is a set of support vectors."""
