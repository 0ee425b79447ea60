"""CharXiv: one reasoning question and four descriptive ones about each chart."""
