"""Receive an upload, parse it in a subprocess and store it."""
