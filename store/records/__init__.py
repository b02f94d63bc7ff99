"""What users create: datasets, models, releases, keys and the privacy ledger."""
