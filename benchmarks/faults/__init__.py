"""Mixed jobs under `kill -9`, and then a full disk. It checks correctness, and times nothing."""
