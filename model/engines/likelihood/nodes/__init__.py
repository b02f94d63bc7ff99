"""Predict the source and the target of the next edge."""
