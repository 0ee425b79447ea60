"""Video: which frames a protocol takes, and how they are decoded."""
