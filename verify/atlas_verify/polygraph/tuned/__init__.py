"""The tuned path: pytest and unittest suites, collected once and forked for each mutant."""
