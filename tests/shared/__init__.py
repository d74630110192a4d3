"""Tests of `SharedModel`."""
