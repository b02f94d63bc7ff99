"""Worker processes: claiming work, heartbeats, wake-ups and supervision."""
