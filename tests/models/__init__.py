"""Model files that earlier releases wrote."""
