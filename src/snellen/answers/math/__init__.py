"""The kind whose answer is a number or a formula, and formulas among short answers."""
