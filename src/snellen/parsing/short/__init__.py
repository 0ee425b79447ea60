"""Finds a short answer in a reply: yes or no, a number, or text."""
