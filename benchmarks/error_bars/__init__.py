"""Whether the intervals, the plausible versions and "fit for" are true."""
