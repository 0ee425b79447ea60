"""Makes model calls: records and reuses them, with retries, pacing, budgets and batches."""
