"""The kind `fields`: the answer is a JSON object, and each of its fields is scored."""
