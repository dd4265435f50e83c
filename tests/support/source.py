"""Importing this registers the checkout as the package `mambo`, whatever its directory name."""

import importlib.util
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
_spec = importlib.util.spec_from_file_location("mambo", ROOT / "__init__.py")
sys.modules["mambo"] = importlib.util.module_from_spec(_spec)
