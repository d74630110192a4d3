"""Short, complete programs. Each is run by the tests."""
