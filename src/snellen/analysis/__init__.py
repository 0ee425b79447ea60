"""Comparisons, leaderboards and other analyses of finished runs."""
