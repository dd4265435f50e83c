"""The package indexes that Set Up uses, and the one download that it makes without uv."""

import hashlib
import html
import os
import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from ..errors import MamboError

PYPI_URL = "https://pypi.org/simple"
PYTORCH_URL = "https://download.pytorch.org/whl"
NETWORK_TIMEOUT_SECONDS = 60


def get_package_index() -> str:
    url = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("PIP_INDEX_URL") or PYPI_URL
    return url.rstrip("/")


def get_torch_index() -> str | None:
    """None if `MAMBO_TORCH_INDEX` is `pypi`, which selects PyPI's build on every platform."""
    url = os.environ.get("MAMBO_TORCH_INDEX") or PYTORCH_URL
    return None if url == "pypi" else url.rstrip("/")


def list_files(index: str, project: str) -> dict[str, str]:
    """The URL of each file of `project`, by file name. Raises MamboError if the index is down."""
    page_url = f"{index}/{project}/"
    links = re.findall(r'href="([^"]+)"', _read_url(page_url).decode(errors="replace"))
    urls = [urljoin(page_url, html.unescape(link)) for link in links]
    if not urls:
        raise MamboError(f"The package index {index} lists no files for {project}.")
    return {urlsplit(url).path.rpartition("/")[2]: url for url in urls}


def download_file(index: str, project: str, file_name: str, sha256: str) -> bytes:
    url = list_files(index, project).get(file_name)
    if url is None:
        raise MamboError(f"The package index {index} does not have {file_name}.")
    content = _read_url(url)
    if hashlib.sha256(content).hexdigest() != sha256:
        raise MamboError(f"{file_name} from {index} does not have the expected SHA-256 hash.")
    return content


def _read_url(url: str) -> bytes:
    # Imported here, because enabling the add-on imports this module and these are slow to load.
    import http.client
    import ssl
    from urllib.request import urlopen

    context = ssl.create_default_context()
    with suppress(ImportError):  # Blender's Python has certifi, and may not find the system's store
        import certifi

        context.load_verify_locations(certifi.where())
    try:
        with urlopen(url, timeout=NETWORK_TIMEOUT_SECONDS, context=context) as response:
            return bytes(response.read())
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise MamboError(
            f"The package index does not answer at {url} ({getattr(error, 'reason', error)}). "
            "Check the network and any proxy, then try again."
        ) from error
