"""The test suite. It reaches winnowkit through its public API only."""
