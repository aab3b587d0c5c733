"""The first code to run in a sandbox. It loads the runners under a name that no agent would use."""

import importlib
import os
import sys

if __name__ == "__main__":
    _package = type(sys)("_tiltyard")
    _package.__path__ = [os.path.dirname(__file__)]  # noqa: PTH120 (pathlib is slow to import)
    sys.modules["_tiltyard"] = _package
    importlib.import_module("_tiltyard.serving").main()
