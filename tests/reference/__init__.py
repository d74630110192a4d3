"""Each algorithm in a few lines of plain NumPy: the oracle for the compiled learners."""
