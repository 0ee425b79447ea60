"""Wimmelbench: finding objects in crowded pictures."""
