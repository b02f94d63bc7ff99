"""Made-up temporal graphs, for the demo, tests and benchmarks."""
