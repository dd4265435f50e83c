"""Makes the installed add-on's Set Up small: real uv and real processes, but a one-package lock.

A local server is both package indexes, and a stub replaces the warm-up, which needs PyTorch.
"""

import hashlib
import io
import json
import threading
import zipfile
from contextlib import contextmanager
from http import HTTPStatus

from support.blender import ADD_ON_DIRECTORY, ROOT, import_add_on_module
from support.local_server import serve_http

lock = import_add_on_module("backend.runtime.lock")

WARM_UP_PATH = ADD_ON_DIRECTORY / "backend" / "runtime" / "warm_up.py"
WARM_UP_STUB = """
import os
from .job_runner import run_single_job

def warm_up(directory, progress):
    import sample, torch
    if os.environ.get("FAIL_WARM_UP"):
        raise RuntimeError(os.environ["FAIL_WARM_UP"])

def main():
    run_single_job(warm_up)
"""
HOLD_TIMEOUT_SECONDS = 300


def create_archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def create_wheel(name, version):
    """Returns its file name and content. Its one module has a `version`."""
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": f"version = {version!r}",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    return f"{name}-{version}-py3-none-any.whl", create_archive(files)


class MockIndex:
    def __init__(self):
        self.files = {}  # by URL path
        self.dead_prefixes = []
        self.is_holding = threading.Event()  # set while a download waits for `released`
        self.released = threading.Event()
        self.released.set()

    def add_file(self, project_path, file_name, content):
        """Returns the file's SHA-256 hash."""
        self.files[f"{project_path}/"] = f'<a href="{file_name}">{file_name}</a>'.encode()
        self.files[f"{project_path}/{file_name}"] = content
        return hashlib.sha256(content).hexdigest()

    def respond(self, path):
        path = path.replace("%2B", "+")
        if "sample-" in path and not self.released.is_set():
            self.is_holding.set()
            self.released.wait(HOLD_TIMEOUT_SECONDS)
        if path.startswith(tuple(self.dead_prefixes)) or path not in self.files:
            return HTTPStatus.NOT_FOUND, b""
        return HTTPStatus.OK, self.files[path]


def clear_lock_caches():
    lock.read_manifest.cache_clear()
    lock.compute_lock_fingerprint.cache_clear()
    import_add_on_module("jobs.worker").is_installed.cache_clear()


def _create_lock_files(index):
    manifest = json.loads(json.dumps(lock.read_manifest()))
    uv_path = import_add_on_module("backend.runtime.uv_tool").fetch_uv(ROOT / "build")
    member_name = f"uv-{manifest['uv']}.data/scripts/{uv_path.name}"
    uv_hash = index.add_file(
        "/simple/uv", "uv.whl", create_archive({member_name: uv_path.read_bytes()})
    )
    for description in manifest["platforms"].values():
        description["uv_wheel"] = {"file_name": "uv.whl", "sha256": uv_hash}
        for size in description["sizes"].values():
            size["unpacked"] = 1000
    version = manifest["torch"]
    sample_hash = index.add_file("/simple/sample", *create_wheel("sample", "1.0"))
    torch_hash = index.add_file("/simple/torch", *create_wheel("torch", version))
    for build in ("cpu", lock.CUDA_BUILD):
        index.add_file(f"/whl/{build}/torch", *create_wheel("torch", f"{version}+{build}"))
    return {
        lock.MANIFEST: json.dumps(manifest),
        lock.BASE_REQUIREMENTS: f"sample==1.0 --hash=sha256:{sample_hash}\n",
        lock.PYPI_TORCH_REQUIREMENTS: f"torch=={version} --hash=sha256:{torch_hash}\n",
        lock.GPU_REQUIREMENTS: "",
    }


@contextmanager
def use_mock_index(monkeypatch):
    index = MockIndex()
    files = {lock.LOCK_DIRECTORY / name: text for name, text in _create_lock_files(index).items()}
    files[WARM_UP_PATH] = WARM_UP_STUB
    originals = {path: path.read_bytes() for path in files}
    try:
        for path, text in files.items():
            path.write_text(text)
        clear_lock_caches()
        with serve_http(index.respond) as server, monkeypatch.context() as patch:
            index.requested_paths = server.requested_paths
            patch.setenv("UV_DEFAULT_INDEX", f"{server.url}/simple")
            patch.setenv("MAMBO_TORCH_INDEX", f"{server.url}/whl")
            patch.setenv("UV_PYTHON_DOWNLOADS", "never")
            patch.delenv("UV_CACHE_DIR", raising=False)
            yield index
    finally:
        index.released.set()
        for path, content in originals.items():
            path.write_bytes(content)
        clear_lock_caches()
