"""Importing this makes the checkout importable as `mambo`, whatever its directory is called."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[1].absolute()

runpy.run_path(str(ROOT / "backend" / "runtime" / "launch.py"))["register_package"]()
