"""The time and memory of every feature, through each interface that offers it."""
