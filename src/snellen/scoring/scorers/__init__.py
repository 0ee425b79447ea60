"""Rules that mark an answer against the gold answer."""
