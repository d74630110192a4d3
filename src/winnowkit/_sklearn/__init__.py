"""scikit-learn's metadata routing, and importing its models."""
