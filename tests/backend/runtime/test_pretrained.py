import errno
from http import HTTPStatus

import pytest
from huggingface_hub import constants

from mambo.backend.encoders import pretrained
from mambo.backend.encoders.text_encoder import DEFAULT_TEXT_ENCODER, fetch_text_encoder
from mambo.backend.encoders.transcriber import fetch_whisper
from mambo.backend.errors import MamboError
from support.local_server import serve_http


def test_default_models_are_pinned_to_a_revision():
    directories = [fetch_text_encoder(DEFAULT_TEXT_ENCODER, True), fetch_whisper(True)]
    assert {path.name for path in directories} == set(pretrained.PINNED_REVISIONS.values())


def test_failed_download_names_the_server_error(tmp_path, monkeypatch):
    monkeypatch.setenv("MAMBO_ENCODERS", str(tmp_path))
    download = pretrained.snapshot_download
    with serve_http(lambda _path: (HTTPStatus.FORBIDDEN, b"")) as server:
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(
            pretrained,
            "snapshot_download",
            lambda name, **options: download(name, endpoint=server.url, **options),
        )
        with pytest.raises(MamboError, match=r"could not be downloaded.*403 Forbidden"):
            fetch_text_encoder(DEFAULT_TEXT_ENCODER, online=True)
    assert pretrained.PINNED_REVISIONS[DEFAULT_TEXT_ENCODER] in server.requested_paths[-1]


def test_download_to_a_full_disk_names_the_disk(tmp_path, monkeypatch):
    def download(_name, local_files_only, **_options):
        if local_files_only:
            return tmp_path
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pretrained, "snapshot_download", download)
    with pytest.raises(MamboError, match=r"the disk that holds .* is full"):
        fetch_text_encoder(DEFAULT_TEXT_ENCODER, online=True)
