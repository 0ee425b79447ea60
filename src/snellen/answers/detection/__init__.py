"""The kind whose answer is every object in a picture, each with its label and box."""
