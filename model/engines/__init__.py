"""The engines and what they share. They need only torch and numpy."""
