"""`snellen check --against`: finding a benchmark in training data."""
