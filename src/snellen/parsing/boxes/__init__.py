"""Finds a box in a reply, in the model's own convention."""
