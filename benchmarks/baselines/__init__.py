"""Two cheap generators that an engine should beat. They serve benchmarks, and protect nobody."""
