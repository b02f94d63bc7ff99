"""One module for each resource. A route says what happens, and leaves the how to others."""
