"""The parts of the accuracy section, one for each kind of work."""
