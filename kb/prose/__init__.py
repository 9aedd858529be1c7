"""Finding threads by what they say in words."""
