"""Node embeddings and link forecasts from a sequence of snapshots."""
