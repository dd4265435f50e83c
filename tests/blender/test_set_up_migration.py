"""Taught models outlive an uninstall, and those of Mambo 0.1 are brought along."""

import os
import subprocess
import sys

import pytest

from support.blender import ROOT

SCRIPT = """
import os, shutil, sys
from pathlib import Path
import bpy

NAME = "bl_ext.user_default.mambo"
zip_path, model_path = sys.argv[1:]

def install():
    bpy.ops.extensions.package_install_files(
        filepath=zip_path, repo="user_default", enable_on_install=True
    )
    return sys.modules[f"{NAME}.api"]

def uninstall():
    repositories = bpy.context.preferences.extensions.repos
    directory = next(r.directory for r in repositories if r.module == "user_default")
    bpy.ops.extensions.package_uninstall(repo_directory=directory, pkg_id="mambo")

legacy_path = Path(bpy.utils.extension_path_user(NAME, path="models", create=True), "a.safetensors")
shutil.copy(model_path, legacy_path)
import numpy
sys.modules["numpy"] = None  # enabling the add-on must not import it
install()
assert NAME in bpy.context.preferences.addons
sys.modules["numpy"] = numpy
uninstall()
assert not legacy_path.exists()
api = install()
taught_style = api.styles(legacy_path)[-1]  # by the path that a .blend file has stored
assert api.styles()[10:] == [taught_style]
print("passed", flush=True)
os._exit(0)
"""


@pytest.mark.smoke
def test_taught_model_survives_an_update_and_an_uninstall(tmp_path):
    model_path = ROOT / "tests" / "fixtures" / "format1" / "taught.safetensors"
    variables = {
        "BLENDER_USER_RESOURCES": str(tmp_path / "blender"),
        "MAMBO_HOME": str(tmp_path / "data"),
    }
    (tmp_path / "blender").mkdir()
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, ROOT / "dist" / "mambo.zip", model_path],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert "passed" in result.stdout, result.stderr
    assert (tmp_path / "data" / "models" / "a.safetensors").read_bytes() == model_path.read_bytes()
