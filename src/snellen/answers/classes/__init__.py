"""The kind `class`: the answer is one label of a list of any length."""
