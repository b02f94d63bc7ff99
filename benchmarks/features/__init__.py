"""The time and memory of every feature."""
