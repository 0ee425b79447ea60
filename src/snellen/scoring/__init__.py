"""Reads and scores replies, by rules or by a judge."""
