"""A run's figures, computed from its scored items."""
