"""Finds the option that a reply chooses."""
