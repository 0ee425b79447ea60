"""Declaring, finding and loading benchmarks. The benchmarks themselves are in `builtin`."""
