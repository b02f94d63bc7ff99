"""Parse columns of numbers and of names."""
