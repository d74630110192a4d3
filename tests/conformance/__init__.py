"""What every learner must do. A learner joins by one line in ``registry.py``."""
