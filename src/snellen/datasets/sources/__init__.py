"""Where data comes from: the Hub, local copies, archives and URLs."""
