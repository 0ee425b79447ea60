"""The kind whose answer is one place in a picture, such as a click, or that there is none."""
