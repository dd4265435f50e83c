"""Runs ruff, mypy and import-linter. Run it in the backend's environment."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from package import ROOT

NOT_SOURCE = (".*", "build", "dist", "demo", "docs", "tests", "benchmarks", "tools")
IMPORT_LINTER = "from importlinter.cli import lint_imports_command; lint_imports_command()"


def copy_source(directory: Path) -> None:
    """mypy and import-linter need the package in a directory that is called `mambo`."""

    def list_ignored_names(parent: str, names: list[str]) -> set[str]:
        patterns = NOT_SOURCE if Path(parent) == ROOT else ("__pycache__", "*.safetensors")
        return shutil.ignore_patterns(*patterns)(parent, names)

    shutil.copytree(ROOT, directory / "mambo", ignore=list_ignored_names)
    shutil.copytree(ROOT / "tools", directory / "tools")
    shutil.copy(ROOT / "pyproject.toml", directory)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        copy_source(Path(directory))
        checks: list[tuple[list[str], Path | str]] = [
            (["-m", "ruff", "check"], ROOT),
            (["-m", "ruff", "format", "--check"], ROOT),
            (["-c", IMPORT_LINTER, "--no-cache", "--no-logo"], directory),
            (["-m", "mypy", "--cache-dir", str(ROOT / ".mypy_cache"), "mambo", "tools"], directory),
        ]
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        statuses = [
            subprocess.call([sys.executable, *arguments], cwd=working_directory, env=variables)
            for arguments, working_directory in checks
        ]
    sys.exit(1 if any(statuses) else 0)


if __name__ == "__main__":
    main()
