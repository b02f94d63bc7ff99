"""Draw days of trips from the fitted model. The same keys always give the same day."""
