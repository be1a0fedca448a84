"""A user's function: finding it by name, and calling it on floats whatever it does."""
