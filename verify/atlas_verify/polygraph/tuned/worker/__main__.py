"""Start the worker from its folder, with nothing of Atlas on `sys.path`."""

import importlib
import os
import sys
import types

_NAME = "atlas_polygraph_worker"

if __name__ == "__main__":
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != os.path.realpath(folder)]
    package = sys.modules[_NAME] = types.ModuleType(_NAME)
    package.__path__ = [folder]
    importlib.import_module(f"{_NAME}.journey").main(int(sys.argv[1]))
