"""Every form of examples and labels that a learner accepts, and those it refuses."""
