"""Finding named objects in an image."""
