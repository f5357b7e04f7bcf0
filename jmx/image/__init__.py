"""Reading, resizing and augmenting images."""
