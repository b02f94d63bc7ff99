"""The generator, the critic and their shared layers."""
