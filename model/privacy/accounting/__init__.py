"""What a private training costs, and whether a population's budget allows it."""
