"""Layered settings: the schemas' defaults, then the user's, the repository's and this clone's."""

from atlas_store.config.layers import Base, Config, Layer, Withheld, config_path, load_config

__all__ = ["Base", "Config", "Layer", "Withheld", "config_path", "load_config"]
