"""Send synthetic edges to a client."""
