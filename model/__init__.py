"""The science: reading edge lists, walks, engines, privacy, evaluation and forecasting."""
