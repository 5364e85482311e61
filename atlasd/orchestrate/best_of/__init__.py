"""Best-of-N: candidates from different plans, ranked by evidence, of which one lands."""
