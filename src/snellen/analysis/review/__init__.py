"""`snellen review`: what several runs show of the benchmark itself."""
