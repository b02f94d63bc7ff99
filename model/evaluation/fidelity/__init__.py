"""Fidelity metrics: how close the synthetic edges are to the real ones."""
