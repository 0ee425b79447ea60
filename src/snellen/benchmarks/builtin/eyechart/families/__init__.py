"""One module a kind of picture: its tasks, its facts and how they are painted."""
