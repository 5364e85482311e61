"""A ranked map of the repository that fits a budget of tokens."""

from atlas_miners.repo_map.drawing import MIN_TOKENS, RepoMap, draw_map

__all__ = ["MIN_TOKENS", "RepoMap", "draw_map"]
