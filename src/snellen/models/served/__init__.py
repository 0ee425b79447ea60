"""Models behind an inference server that Snellen starts on loopback, and stops."""
