"""Image bytes to the picture that a person would see."""
