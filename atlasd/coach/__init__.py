"""The Coach: a rare tip, with its evidence, on how the user works with agents."""
