"""Predict the time of the next edge."""
