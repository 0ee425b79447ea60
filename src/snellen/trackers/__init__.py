"""Sends runs' figures to experiment trackers. Each tracker has a module of its own."""
