"""Synthetic people who last: who they are, and on which dates each of them travels."""
