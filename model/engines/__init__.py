"""The engines that learn from samples, and their shared parts. They import only numpy and torch."""
