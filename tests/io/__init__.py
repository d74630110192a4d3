"""Model files, and readers of data files."""
