"""The two engines and their shared parts. They import only torch and numpy."""
