"""The built-in benchmarks: one TOML file each, with Python beside it where rows need code."""
