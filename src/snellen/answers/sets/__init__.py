"""The kind `set`: the answer is several options or tags, and all of them are wanted."""
