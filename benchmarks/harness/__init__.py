"""Start and measure real servers and services. The tests use these too."""
