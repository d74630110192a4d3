"""Tests of the kernel engine and the kernel learners."""
