"""Runs plans on models, and opens and re-scores stored runs."""
