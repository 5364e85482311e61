"""Compiling, keeping and running codemods. What they are is in `atlas_miners.codemods`."""
