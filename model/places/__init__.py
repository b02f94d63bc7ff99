"""Trips between coordinates. An engine draws the nodes, and this draws the points within them."""
