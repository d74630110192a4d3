"""Every learner, call and form of input, each beside the fastest peer that does the same work."""
