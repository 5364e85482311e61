"""Start the server from its folder, with nothing of Atlas on `sys.path`."""

import importlib
import os
import runpy
import sys

if __name__ == "__main__":
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    package = runpy.run_path(os.path.join(folder, "recorder.py"))["load_package"]()
    importlib.import_module(f"{package}.server").serve()
