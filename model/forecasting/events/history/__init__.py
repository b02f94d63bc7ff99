"""What the edges before a time say about a pair of nodes, as features."""
