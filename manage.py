#!/usr/bin/env python
"""The `replab` command, from a checkout that need not be installed."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).resolve().parent
    folders = [str(package.parents[1]) for package in root.glob("*/replab*/__init__.py")]
    sys.path[:0] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, os.environ.get("PYTHONPATH")]))
    from replab.cli import main

    main()
