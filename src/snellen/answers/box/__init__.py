"""The kind whose answer is an object's box in a picture, or that the object is absent."""
