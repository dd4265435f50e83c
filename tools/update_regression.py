"""Re-records tests/fixtures/regression, after an intended change of weights or of output.

The default interpreters are those that tools/test.py installs. The expected values in
tests/fixtures/format1 are never re-recorded.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1].absolute()
INTERPRETER = "Scripts/python.exe" if os.name == "nt" else "bin/python"
EXTENSION_TOOL = "**/site-packages/bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py"


def run_command(*command: str | Path, variables: dict[str, str] | None = None) -> None:
    exit_status = subprocess.call(command, cwd=ROOT, env=os.environ | (variables or {}))
    if exit_status:
        sys.exit(exit_status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("--backend-python", type=Path, default=ROOT / ".venv" / INTERPRETER)
    parser.add_argument(
        "--blender-python", type=Path, default=ROOT / ".venv-blender4.5" / INTERPRETER
    )
    options, pytest_arguments = parser.parse_known_args()
    backend_python = options.backend_python.absolute()
    blender_python = options.blender_python.absolute()
    for python in (backend_python, blender_python):
        if not python.exists():
            parser.error(f"{python} does not exist. Run tools/test.py, or name an interpreter.")
    extension_tool = next(blender_python.parents[1].glob(EXTENSION_TOOL), None)
    if extension_tool is None:
        parser.error(f"The environment of {blender_python} has no bpy module.")

    zip_path = ROOT / "dist" / "mambo.zip"
    zip_path.parent.mkdir(exist_ok=True)
    run_command(blender_python, extension_tool, "build", "--output-filepath", zip_path)
    variables = {
        "RECORD_EXPECTED_MOTION": "1",
        "MAMBO_PYTHON": str(backend_python),
        "PYTHONPATH": str(ROOT / "tests"),
    }
    for python, test_path in (
        (backend_python, "tests/regression/test_generators.py"),
        (blender_python, "tests/blender/test_regression.py"),
        (blender_python, "tests/blender/test_format1.py"),
    ):
        run_command(python, "-m", "pytest", test_path, *pytest_arguments, variables=variables)


if __name__ == "__main__":
    main()
