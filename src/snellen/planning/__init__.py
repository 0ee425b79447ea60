"""Turns a benchmark and the user's options into a protocol and its items."""
